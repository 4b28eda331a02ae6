"""Tests, masks and exposures' links: what is read, and what is ignored with a warning."""

import pytest

from streamt_datahub.project.details import load_details
from tests.support import SHOP, write

MODELS = """
models:
  - {name: m, sql: 'SELECT a FROM {{ source("raw") }}', security: {policies: [%s]}}
  - {name: out, from: m, sink: {connector: s3-sink}}
"""
PROJECT = SHOP + MODELS % ""


def read(folder, project, files=None):
    _, details, warnings = load_details(write(folder, project, files), None)
    return details, [f"{each.location}: {each.message}" for each in warnings]


@pytest.mark.parametrize(
    ("assertion", "columns"),
    [
        ("not_null: {columns: [a, b, a]}", ("a", "b")),
        ("unique_key: {key: a, window: 1h}", ("a",)),
        ("accepted_values: {column: a, values: [x]}", ("a",)),
        ("accepted_types: {types: {a: string, b: int}}", ("a", "b")),
        ("accepted_types: {a: string}", ("a",)),
        ("throughput: {min_per_second: 1}", ()),
        ("custom_sql: {where: 'a > 1'}", ()),
        ("custom_sql: {where: 'a > 1', detail_column: a}", ("a",)),
    ],
)
def test_an_assertion_names_its_columns(tmp_path, assertion, columns):
    tests = f"tests: [{{name: t, model: m, type: schema, assertions: [{{{assertion}}}]}}]"
    details, warnings = read(tmp_path, PROJECT, {"tests/m.yaml": tests})
    [found] = details.assertions
    assert (found[:4], warnings) == (("t", assertion.partition(":")[0], "m", columns), [])
    assert found.place.file == "tests/m.yaml"


def test_a_foreign_key_and_freshness_are_read(tmp_path):
    project = PROJECT.replace("topic: orders", "topic: orders, freshness: {max_lag_seconds: 5}")
    key = "{foreign_key: {column: a, ref_model: raw, ref_key: id}}"
    details, _ = read(tmp_path, f"{project}tests: [{{name: t, model: m, assertions: [{key}]}}]")
    assert [(*each[:4], each.referenced) for each in details.assertions] == [
        ("raw", "freshness", "raw", (), None),
        ("t", "foreign_key", "m", ("a",), ("raw", "id")),
    ]


@pytest.mark.parametrize(
    ("tests", "warning"),
    [
        ("[{name: t, model: m, assertions: [{notnull: {}}]}]", "did you mean 'not_null'"),
        ("[{name: t, model: m, assertions: [{range: {min: 1}}]}]", "column is required"),
        ("[{name: t, model: n}]", "tests/t: the test is ignored: model names no source or model"),
        ("[{name: t, model: out}]", "is a sink"),
        ("[{name: t, model: m, asertions: []}]", "did you mean 'assertions'"),
        ("[{model: m}]", "name is required"),
        ("{name: t}", "must be a list"),
        ("[", "a file of tests is ignored"),
    ],
)
def test_a_faulty_test_is_ignored_with_its_cause(tmp_path, tests, warning):
    files = {"tests/a.yml": f"tests: {tests}", "tests/other.yml": "cases: []"}
    details, [message] = read(tmp_path, PROJECT, files)
    assert (details.assertions, warning in message) == ((), True)


def test_masks_are_read_and_other_policies_are_not(tmp_path):
    policies = '{allow: {roles: [a]}}, {mask: {column: a, method: "null", for_roles: [ops]}}'
    details, warnings = read(tmp_path, SHOP + MODELS % policies)
    assert [each[:3] for each in details.declarations["m"].masks] == [("a", "null", ("ops",))]
    assert warnings == []


@pytest.mark.parametrize(
    "policy",
    [
        "{mask: {column: a, method: hash, for_role: [ops]}}",
        "{mask: {column: a, method: hash}, for_roles: [ops]}",
        "{mask: {column: a, method: hash, for_roles: ops}}",
        "{mask: {column: a, method: null}}",
        "{mask: null, column: a, method: hash}",
        "{masks: {column: a, method: hash}}",
    ],
)
def test_a_faulty_mask_never_counts_as_one(tmp_path, policy):
    details, [warning] = read(tmp_path, SHOP + MODELS % policy)
    assert details.declarations["m"].masks == ()
    assert warning.startswith("models/m: a mask is ignored")


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [
        ("https://bi.example/d/7?tab=a#top", True),
        ("HTTP://[::1]:8080/d", True),
        ("https://bi.example/@team/board", True),
        ("https://ann:hunter2@bi.example/", False),
        ("https://ann:12/hunter2@bi.example/", False),
        ("https://bi.example/d?access_token=hunter2", False),
        ("https://bi.example/d password=hunter2", False),
        ("javascript:hunter2", False),
        ("${BI_URL}", False),
    ],
)
def test_only_a_plain_link_is_kept(tmp_path, url, is_kept):
    exposure = f"exposures: [{{name: e, type: dashboard, url: '{url}'}}]"
    details, warnings = read(tmp_path, SHOP + exposure)
    assert (details.exposures[0].url, len(warnings)) == ((url, 0) if is_kept else (None, 1))
    assert "hunter2" not in str(warnings)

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


def link_of(tmp_path, url):
    exposure = f"exposures: [{{name: e, type: dashboard, url: '{url}'}}]"
    details, warnings = read(tmp_path, SHOP + exposure)
    assert "hunter2" not in str(warnings)
    return details.exposures[0].url, len(warnings)


@pytest.mark.parametrize(
    "url",
    [
        "HTTP://[::1]:8080/d",
        "https://bi.example/@team/board",
        "https://bi.example/d/ddkw8fj3k2x9cb/orders-by-country-q1-2026",
        "https://bi.example/views/CustomerRevenueOverview2026/Sheet%201",
        "https://bi.example/reports/0b9f6c1e-5d2a-4e7b-9c3f-1a2b3c4d5e6f/ReportSection",
    ],
)
def test_a_plain_link_is_kept_whole(tmp_path, url):
    assert link_of(tmp_path, url) == (url, 0)


@pytest.mark.parametrize("end", ["?key=hunter2", "#hunter2", ";jsessionid=hunter2/x", "?a;b#c"])
def test_a_link_is_cut_before_its_parameters(tmp_path, end):
    assert link_of(tmp_path, f"https://bi.example/d/7{end}") == ("https://bi.example/d/7", 1)


@pytest.mark.parametrize(
    "url",
    [
        "https://ann:hunter2@bi.example/",
        "https://ann:12/hunter2@bi.example/",
        "https://ann:12#hunter2@bi.example/",
        "https://bi.example/d password=hunter2",
        "https://bi.example/d&key=hunter2",
        "https://bi.example/d%3Fhunter2",
        "https://bi.example/access_token/hunter2",
        "https://bi.example/public/dashboard/0b9f6c1e-5d2a-4e7b-9c3f-1a2b3c4d5e6f",
        "https://bi.example/view/eyJhbGciOiJub25lIn0.e30.hunter2",
        "https://bi.example/view/9f86d081884c7d659a2feaa0c55ad015",
        "https://bi.example/hooks/T01/Zk3vQ8mXw2LpR7aYc5HdN9sE",
        "javascript:hunter2",
        "${BI_URL}",
    ],
)
def test_a_link_that_may_hold_a_secret_is_left_out(tmp_path, url):
    assert link_of(tmp_path, url) == (None, 1)

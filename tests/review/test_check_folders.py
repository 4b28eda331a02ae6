"""`check` on folders of projects."""

import pytest

from tests.review import builds
from tests.review.builds import exposure, model
from tests.review.folders import assertion, declared, lay_out, source
from tests.review.support import codes

RAW = source("raw", "id INT, mail STRING")
WRITER = [RAW, model("clean", "SELECT id, mail FROM <raw>", owner="shop")]
PROCTIME = {"name": "id", "type": "TIMESTAMP_LTZ(3)", "proctime": True}


def check(desk, projects, **settings):
    lay_out(desk.folder, projects, **settings)
    return desk.envelope("check")


def test_sound_projects_need_no_settings(desk):
    result = check(
        desk,
        {"a": WRITER, "b": [source("clean", "id BIGINT"), model("out", "SELECT * FROM <clean>")]},
    )
    assert (result["exit"], result["errors"], result["warnings"]) == (0, [], [])
    assert [each["file"] for each in result["data"]["files"]] == ["a", "b"]


@pytest.mark.parametrize(
    "reader",
    [
        model("out", "SELECT mial FROM <clean>"),
        exposure("out", "clean", columns=declared("mial")),
        assertion("out", "clean", "mial"),
    ],
)
def test_a_missing_column_is_one_error_at_its_line(desk, reader):
    result = check(desk, {"a": WRITER, "b": [source("clean"), reader]})
    [error] = result["errors"]
    assert (result["exit"], error["code"], result["warnings"]) == (1, "missing-column", [])
    assert error["message"].endswith("did you mean 'mail'?")
    lines = desk.read(error["file"]).splitlines()
    assert error["line"] > lines.index(b"- name: out")
    assert f"\nb/stream_project.yml:{error['line']}: error ".encode() in desk.run("check").stdout


def test_a_missing_column_in_a_file_is_a_warning(desk):
    file = desk.save(builds.built("b", source("clean"), model("out", "SELECT x FROM <clean>")))
    for other in (
        desk.save(builds.built("a", *WRITER), "a.json"),
        lay_out(desk.folder / "p", {"a": WRITER}),
    ):
        result = desk.envelope("check", file, other)
        assert (result["exit"], codes(result["warnings"])) == (0, ["missing-column"])


@pytest.mark.parametrize(
    ("contract", "errors"),
    [
        ({"columns": declared("id INT, city STRING")}, ["broken-contract"]),
        ({"columns": declared("id SMALLINT")}, ["broken-contract"]),
        ({"columns": declared("id BIGINT")}, []),
        ({"columns": declared("city STRING"), "enforced": False}, []),
    ],
)
def test_a_contract(desk, contract, errors):
    projects = {"a": [RAW, model("clean", "SELECT id FROM <raw>", contract=contract)]}
    assert codes(check(desk, projects)["errors"]) == errors


def test_a_contract_is_not_held_to_columns_beside_it(desk):
    keys = {"contract": {"enforced": True}, "columns": [{"name": "gone"}]}
    projects = {"a": [RAW, model("clean", "SELECT id FROM <raw>", **keys)]}
    assert check(desk, projects)["errors"] == []


def test_a_source_that_differs_from_its_writer(desk):
    result = check(desk, {"a": WRITER, "b": [source("clean", "id STRING", owner="risk")]})
    assert (result["exit"], codes(result["warnings"])) == (0, ["owner-mismatch", "type-mismatch"])


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        (source("clean", "id BIGINT, mail STRING", owner="shop"), []),
        (source("clean"), []),
        (("sources", source("clean")[1] | {"columns": [PROCTIME]}), []),
        (source("other", "id STRING", owner="risk"), []),
        (source("clean", "id INT, mail INT"), ["type-mismatch"]),
        (source("clean", owner="risk"), ["owner-mismatch"]),
    ],
)
def test_only_a_real_difference_is_a_mismatch(desk, theirs, expected):
    warnings = check(desk, {"a": WRITER, "b": [source("a"), theirs]})["warnings"]
    assert codes(warnings) == expected
    words = {"type-mismatch": ["'mail'", "INT", "STRING"], "owner-mismatch": ["'risk'", "'shop'"]}
    assert all(word in each["message"] for each in warnings for word in words[each["code"]])


def test_a_writer_without_an_owner_contradicts_none(desk):
    unowned = [RAW, model("clean", "SELECT id FROM <raw>")]
    assert check(desk, {"a": unowned, "b": [source("clean", owner="risk")]})["warnings"] == []


def test_a_virtual_topic_that_the_settings_do_not_list(desk):
    virtual = [RAW, model("clean", "SELECT * FROM <raw>", materialized="virtual_topic")]
    result = check(desk, {"a": virtual, "b": [source("clean")]}, b={})
    assert codes(result["warnings"]) == ["unlinked-topic"]


def test_a_project_that_does_not_build_does_not_stop_the_others(desk):
    broken = [model("m", "SELECT 1 FROM {{ ref('none') }}")]
    result = check(desk, {"a": broken, "b": WRITER, "c": WRITER})
    assert (result["exit"], codes(result["errors"])) == (1, ["invalid-project"])
    assert codes(result["warnings"]) == ["shared-writer"]

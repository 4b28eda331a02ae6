"""What streamt deploys besides a model's SQL can break too: watermarks, keys and tests."""

import pytest

from tests.review.builds import model, sink
from tests.review.folders import assertion, diff, found, source
from tests.review.support import codes

RAW = source("raw", "id INT, at TIMESTAMP(3)")
TIMED = {"event_time": {"column": "at"}}


def writer(items="id, `at`", name="clean", **keys):
    return [RAW, model(name, f"SELECT {items} FROM <raw>", **keys)]


def timed_reader(columns=""):
    return [source("clean", columns, **TIMED), model("out", "SELECT id FROM <clean>")]


@pytest.mark.parametrize("columns", ["", "id INT, at TIMESTAMP(3)"])
def test_a_job_needs_its_source_s_event_time_without_naming_it(desk, columns):
    other = {"b": timed_reader(columns)}
    result = diff(desk, {"a": writer()} | other, {"a": writer("id")} | other)
    assert found(result) == ([("out", "missing-column", ["at"])], [])
    answer = desk.envelope("impact", "old", "--of", "a/clean", "--column", "at")["data"]
    assert [each["name"] for each in answer["certain"]] == ["out"]


def test_an_event_time_must_be_declared(desk):
    old, new = ({"b": timed_reader(columns)} for columns in ("id INT, at TIMESTAMP(3)", "id INT"))
    assert found(diff(desk, old, new)) == ([("out", "undeclared-column", ["at"])], [])
    warning, undeclared = desk.envelope("check", "new")["warnings"]
    assert undeclared["id"] == "undeclared-column/b/out/clean/at"
    assert "event_time names none of the source's columns" in warning["message"]


@pytest.mark.parametrize("key", [["id"], "id"])
def test_a_model_must_write_its_primary_key(desk, key):
    old, new = ({"a": writer(items, primary_key=key)} for items in ("id, `at`", "`at`"))
    result = diff(desk, old, new)
    assert (result["exit"], found(result)) == (1, ([("clean", "missing-key", ["id"])], []))
    assert "the primary key of topic 'clean' has column 'id'" in result["data"]["text"]
    assert codes(desk.envelope("check", "new")["errors"]) == ["missing-key"]
    assert desk.envelope("check", "old")["exit"] == 0


def foreign_key(target):
    checks = [{"foreign_key": {"column": "id", "ref_model": target, "ref_key": "id"}}]
    return "tests", {"name": "sound", "model": "raw", "assertions": checks}


@pytest.mark.parametrize("test_of", [lambda name: assertion("sound", name, "id"), foreign_key])
def test_a_test_breaks_when_its_model_is_renamed_without_it(desk, test_of):
    old = {"a": [*writer(owner="data"), test_of("clean")]}
    forgotten, careful = ({"a": [*writer(name="tidy"), test_of(e)]} for e in ("clean", "tidy"))
    result = diff(desk, old, forgotten)
    assert (result["exit"], found(result)) == (1, ([("sound", "no-model", [])], []))
    assert "no source or model is named 'clean' any more" in result["data"]["text"]
    assert found(diff(desk, old, careful)) == found(diff(desk, forgotten, forgotten)) == ([], [])


@pytest.mark.parametrize(("field", "columns"), [("ssn", ["x"]), ("id", [])])
@pytest.mark.parametrize("declared", ["", "before ROW<id~INT,ssn~INT>, after ROW<id~INT,ssn~INT>"])
def test_a_change_event_s_earlier_row_has_the_classes_of_its_later_one(
    desk, declared, field, columns
):
    classes = {"classification": {"after.ssn": "sensitive"}}
    old = [source("cdc", declared), model("now", "SELECT after.ssn FROM <cdc>", security=classes)]
    new = [*old, model("was", f"SELECT before.{field} AS x FROM <cdc>"), sink("store", "was")]
    result = diff(desk, {"a": old}, {"a": new}, "--fail-on", "sensitive")
    assert [each["column"] for each in result["data"]["sensitive"]] == columns


PEOPLE = source("people", "id INT, ssn STRING sensitive")


def flows(result):
    return [(e["reader"]["name"], e["column"], e["certain"]) for e in result["data"]["sensitive"]]


@pytest.mark.parametrize("settings", [{"kafka": {"instance": "eu"}}, {"fabric": "QA"}])
@pytest.mark.parametrize("topic", ["people", "clean"])
def test_settings_that_keep_a_reader_apart_hide_no_flow(desk, topic, settings):
    old = {"a": [PEOPLE, model("clean", "SELECT id, ssn FROM <people>")], "b": [source(topic)]}
    new = old | {"b": [source(topic), sink("store", topic)]}
    result = diff(desk, old, new, "--fail-on", "sensitive", old_settings={"a": settings, "b": {}})
    assert (result["exit"], flows(result)) == (1, [("store", "ssn", False)])
    assert desk.envelope("impact", "new", "--classified")["data"]["possible"]
    assert desk.envelope("graph", "new", "--format", "html", "--output-file", "p.html")["exit"] == 0


@pytest.mark.parametrize(("project", "expected"), [("a", []), ("b", [("out", "ssn", True)])])
def test_a_source_that_one_project_classifies_newly_reaches_another(desk, project, expected):
    old = {"a": [PEOPLE], "b": [source("people")]}
    new = old | {project: [*old[project], model("out", "SELECT ssn FROM <people>")]}
    assert flows(diff(desk, old, new, "--fail-on", "sensitive")) == expected


def test_a_project_inside_another_is_reviewed(desk):
    other = {"a/b": timed_reader()}
    result = diff(desk, {"a": writer()} | other, {"a": writer("id")} | other)
    assert found(result) == ([("out", "missing-column", ["at"])], [])


def test_a_new_warning_is_not_called_harmless(desk):
    faulty = {"security": {"policies": [{"mask": {"column": "id", "method": "sha"}}]}}
    old, new = {"a": writer()}, {"a": writer(**faulty)}
    data = diff(desk, old, new)["data"]
    assert data["text"].startswith("No break is found in 1 project, but not everything is known")
    [limit] = data["limits"]
    assert limit.startswith("the effect of a new warning, at 'new/a/stream_project.yml:")
    assert data["text"].count("a mask is ignored") == 1
    moved = {"a": [source("first"), *writer(name="tidy", **faulty)]}
    assert diff(desk, new, moved)["data"]["limits"] == []

"""Classified data that reaches a reader through a change event, or past settings."""

import pytest

from tests.review.builds import model, sink
from tests.review.folders import diff, source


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

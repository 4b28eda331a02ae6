"""streamt-review.yml: where it is found, what a slip in it does, and when an entry counts."""

import json
import re
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft202012Validator

from streamt_datahub.review.rules import RULES
from tests.review.builds import model
from tests.review.folders import diff, lay_out, source
from tests.review.support import codes

SCHEMA = files("streamt_datahub.workspace").joinpath("streamt-review.schema.json").read_bytes()
VALIDATOR = Draft202012Validator(json.loads(SCHEMA))
MAIL = "missing-column/b/out/clean/mail"


def projects(items, reads="mail, km", reader="out"):
    raw = source("raw", "id INT, mail STRING, km INT")
    return {
        "a": [raw, model("clean", f"SELECT {items} FROM <raw>")],
        "b": [source("clean", "id INT, mail STRING, km INT"), model(reader, reading(reads))],
    }


def reading(columns):
    return f"SELECT {columns} FROM <clean>"


def accepting(*ids):
    return yaml.safe_dump({"accept": [{"id": each, "reason": "Agreed."} for each in ids]})


def gate(desk, items, new_file, old_file=None):
    for side, columns, text in ("old", "id, mail, km", old_file), ("new", items, new_file):
        (desk.folder / side / "streamt-review.yml").unlink(missing_ok=True)
        lay_out(desk.folder / side, projects(columns))
        if text is not None:
            (desk.folder / side / "streamt-review.yml").write_text(text)
    return desk.envelope("diff", "old", "new", "--fail-on", "breaking")


def ids(entries):
    return [each["id"] for each in entries]


def test_the_pasted_lines_pass_only_once_they_have_a_reason(desk):
    pasted = gate(desk, "id, km", None)["data"]["text"].rpartition("\n\n")[2]
    assert pasted == f"accept:\n  - id: {MAIL}\n    reason:\n"
    refused = gate(desk, "id, km", pasted)
    assert (refused["exit"], codes(refused["errors"])) == (2, ["invalid-review-file"])
    assert refused["errors"][0]["location"] == "new/streamt-review.yml:3"
    passed = gate(desk, "id, km", pasted.replace("reason:", "reason: It retires on Monday."))
    assert (passed["exit"], passed["data"]["breaks"]) == (0, [])
    assert [each["reason"] for each in passed["data"]["accepted"]] == ["It retires on Monday."]
    assert "reason: 'It retires on Monday.'" in passed["data"]["text"]


@pytest.mark.parametrize(
    "name", ["a b", "a/b,c:d", "x #y", "100%", "é字", "'\"`{[&*!|>@", "a\u2028b", "-", "\U0001f600"]
)
def test_the_id_of_any_name_can_be_pasted(desk, name):
    old, new = (projects(each, reader=name) for each in ("id, mail, km", "id, km"))
    for each in old, new:
        each["b"][1][1]["topic"] = {"name": "out"}
    pasted = diff(desk, old, new)["data"]["text"].rpartition("\n\n")[2]
    text = pasted.replace("reason:", "reason: Agreed.")
    (desk.folder / "new/streamt-review.yml").write_text(text, encoding="utf-8")
    result = desk.envelope("diff", "old", "new", "--fail-on", "breaking")
    assert (result["exit"], len(result["data"]["accepted"])) == (0, 1)


def test_an_entry_counts_only_in_the_change_that_adds_it(desk):
    entry = accepting(MAIL)
    result = gate(desk, "id, km", entry, entry)
    assert (result["exit"], ids(result["data"]["breaks"])) == (1, [MAIL])
    assert "keep the old one too" in result["data"]["text"]
    assert gate(desk, "id, km", entry.replace("Agreed", "Reworded"), entry)["exit"] == 1
    assert gate(desk, "id, km", accepting(MAIL, MAIL), entry)["exit"] == 0


def test_no_entry_counts_while_the_old_file_is_faulty(desk):
    assert gate(desk, "id, km", accepting(MAIL), "accept: [")["exit"] == 1
    assert gate(desk, "id, mail, km", accepting(MAIL), "accept: [")["exit"] == 0


def test_an_entry_covers_only_the_columns_that_it_lists(desk):
    result = gate(desk, "id", accepting(MAIL))
    assert (result["exit"], ids(result["data"]["accepted"])) == (1, [MAIL])
    assert ids(result["data"]["breaks"]) == ["missing-column/b/out/clean/km"]


def test_check_honours_an_entry_while_its_fault_lasts(desk):
    gate(desk, "id, km", accepting(f"{MAIL},km", "no-writer/b/out/gone", "no-writer/z/out/gone"))
    result = desk.envelope("check", "new")
    assert (result["exit"], ids(result["data"]["accepted"])) == (0, [MAIL])
    assert ids(result["data"]["unused"]) == ["no-writer/b/out/gone"]
    assert b"so delete this entry" in desk.run("check", "new").stdout


def test_a_file_above_the_folder_counts_only_inside_a_repository(desk):
    lay_out(desk.folder / "top/projects", projects("id, km"))
    (desk.folder / "top/streamt-review.yml").write_text(accepting(MAIL))
    assert desk.envelope("check", "top/projects")["exit"] == 1
    (desk.folder / "top/.git").mkdir()
    assert desk.envelope("check", "top/projects")["exit"] == 0
    (desk.folder / "top/projects/streamt-review.yml").write_text("")
    assert desk.envelope("check", "top/projects")["exit"] == 1


def test_a_project_cannot_accept_for_the_folder_that_holds_it(desk):
    lay_out(desk.folder / "all", projects("id, km"))
    (desk.folder / "all/b/streamt-review.yml").write_text(accepting(MAIL))
    assert desk.envelope("check", "all")["exit"] == 1


def test_a_changed_policy_is_a_change(desk):
    same = "id, mail, km"
    assert gate(desk, same, "ignore: [no-writer]")["data"]["verdict"] == "changed"
    result = gate(desk, same, "# Why.\nignore:\n  - no-writer\n", "ignore: [no-writer]")
    assert result["data"]["verdict"] == "no change"


SLIPS = {
    "acept: []": "did you mean 'accept'",
    "Accept: []": "did you mean 'accept'",
    "allow: []": "the keys here are accept, ignore, forbid",
    f"- id: {MAIL}": "must be a mapping that starts 'accept:'",
    f"accept:\n  id: {MAIL}\n  reason: x": "must be a list",
    f"accept: [{MAIL}]": "must be a mapping",
    f"accept:\n  - id:{MAIL}": "must be a mapping",
    f"accept:\n  - id: {MAIL}": "has no reason",
    f"accept:\n  - id: {MAIL}\n    reason: ' '": "has no reason",
    f"accept:\n  - id: {MAIL}\n    resaon: x": "did you mean 'reason'",
    f"accept:\n  - id: {MAIL}\n  - reason: x": "has no reason",
    "accept: [{reason: x}]": "id is required",
    "accept: [{id: missing-column, reason: x}]": "that of one finding",
    "ignore: missing-column": "must be a list",
    "ignore: ['*']": "is no rule",
    "ignore: [{missing-column: true}]": "must be the code of a rule",
    "forbid: [{class: sensitve, platform: s3}]": "class must be one of",
    "forbid: [{platform: s3}]": "has no class",
    "forbid: [{class: sensitive}]": "exactly one of",
    "forbid: [{class: sensitive, platform: s3, project: a}]": "exactly one of",
    "forbid: [{class: sensitive, platfrom: s3}]": "did you mean 'platform'",
    "forbid: [{class: sensitive, platform: [s3, gcs]}]": "must be text",
    "forbid: {class: sensitive, platform: s3}": "must be a list",
}
# The schema cannot see these.
SUBTLE_SLIPS = {
    "accept: [{id: missing-colum/b/out/clean/mail, reason: x}]": "did you mean 'missing-column'",
    "ignore: [missing-colum]": "did you mean 'missing-column'",
    "forbid: [{class: sensitive, platform: S3}]": "did you mean 's3'",
    "forbid: [{class: sensitive, platform: snowflak}]": "did you mean 'snowflake'",
    "forbid: []\nforbid: []": "twice|repeat|duplicate",
    "<<<<<<< HEAD\nignore: []\n=======\n>>>>>>> x": "conflict",
    **{
        f"ignore: [{code}]": "cannot be ignored"
        for code, rule in RULES.items()
        if rule.in_diff == "sensitive" or code == "invalid-project"
    },
}


@pytest.mark.parametrize("text", [*SLIPS, *SUBTLE_SLIPS])
def test_a_slip_stops_the_command_and_is_named(desk, text):
    for result in gate(desk, "id, mail, km", text), desk.envelope("check", "new"):
        [error] = result["errors"]
        assert (result["exit"], error["code"]) == (2, "invalid-review-file")
        assert re.search((SLIPS | SUBTLE_SLIPS)[text], error["message"])
        assert error["location"].startswith("new/streamt-review.yml")


@pytest.mark.parametrize("text", SLIPS)
def test_the_schema_refuses_a_slip_too(text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "accept:\nignore:\nforbid:\n",
        f"x-why: &why Agreed.\naccept: [{{id: {MAIL}, reason: *why}}]",
        "ignore: [no-writer]\nforbid: [{class: highly_sensitive, platform: s3}]",
    ],
)
def test_the_schema_and_the_reader_take_a_sound_file(desk, text):
    assert VALIDATOR.is_valid(yaml.safe_load(text))
    assert gate(desk, "id, mail, km", text)["exit"] == 0

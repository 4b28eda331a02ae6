"""`impact --classified` as a spreadsheet and as JSON, and its warnings and limits."""

import csv
import io

import pytest

from streamt_datahub.classifications import walk
from streamt_datahub.workspace.inputs import load_inputs
from tests.review.test_impact_projects import HASH, PEOPLE, answer, model, project, sink
from tests.support import CORPUS, streamt


def rows(folder, *arguments):
    done = streamt(folder, "datahub", "impact", "--classified", "--format", "csv", *arguments)
    assert done.status == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout.decode())))


def test_a_row_has_an_origin_and_a_place(tmp_path):
    models = [
        model("clean", "ssn, id", "people", security=HASH),
        sink("load", "clean") | {"owner": "bi"},
    ]
    table, *topics = rows(project(tmp_path, *models, sources=[PEOPLE]))
    assert table == {
        "origin": "people",
        "origin_column": "ssn",
        "class": "highly_sensitive",
        "place": "DW.RAW.CLEAN",
        "kind": "destination",
        "platform": "snowflake",
        "project": "shop",
        "columns": "ssn",
        "mask": "hash",
        "certainty": "certain",
        "owner": "bi",
        "path": "people.ssn > clean.ssn > DW.RAW.CLEAN.ssn",
    }
    assert [(each["place"], each["mask"]) for each in topics] == [
        ("clean", "hash"),
        ("people", "none"),
    ]


def test_a_row_has_the_weakest_mask_of_its_columns_and_json_has_each(tmp_path):
    project(
        tmp_path, model("m", "ssn, LOWER(ssn) AS low", "people", security=HASH), sources=[PEOPLE]
    )
    assert [(e["columns"], e["mask"]) for e in rows(tmp_path, "--of", "m")] == [
        ("low, ssn", "none")
    ]
    flows = answer(tmp_path, "--classified", "--of", "m")["flows"]
    assert [(each["column"], each["mask"], each["copied"]) for each in flows] == [
        ("low", None, False),
        ("ssn", "hash", False),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1"])
def test_no_cell_is_a_formula(tmp_path, text):
    columns = [{"name": text, "classification": "sensitive"}]
    source = PEOPLE | {"owner": text, "columns": columns}
    [row] = rows(project(tmp_path, sources=[source]))
    assert row["owner"] == row["columns"] == row["origin_column"] == f"'{text}"


def test_a_long_path_is_given_by_its_ends(tmp_path):
    names = [f"m{number}" for number in range(30)]
    models = [model(n, "ssn", t) for n, t in zip(names, ["people", *names], strict=False)]
    steps = rows(project(tmp_path, *models, sources=[PEOPLE]))[0]["path"].split(" > ")
    assert steps == [
        *(f"{name}.ssn" for name in ["people", *names[:9]]),
        "(11 more)",
        *(f"{name}.ssn" for name in names[20:]),
    ]


def test_a_column_alone_is_looked_for_in_every_dataset(tmp_path):
    people = PEOPLE | {
        "columns": [*PEOPLE["columns"], {"name": "a", "classification": "sensitive"}]
    }
    project(tmp_path, model("m", "ssn AS code, a", "people"), sources=[people])
    assert [each["columns"] for each in rows(tmp_path, "--column", "ssn")] == ["code", "ssn"]
    done = streamt(tmp_path, "datahub", "impact", "--classified", "--column", "sssn")
    assert (done.status, b"did you mean 'ssn'?" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "is_warned"),
    [(["--classified"], True), (["--of", "people"], True), (["--of", "users"], False)],
)
def test_a_warning_is_printed_if_it_bears_on_the_answer(tmp_path, arguments, is_warned):
    sources = [PEOPLE, {"name": "users", "topic": "users"}]
    project(tmp_path, model("m", "*", "people", security=HASH), sources=sources)
    done = streamt(tmp_path, "datahub", "impact", *arguments)
    assert (done.status, b"masks nothing" in done.stderr) == (0, is_warned)


def test_too_many_ways_are_refused(tmp_path, monkeypatch):
    project(tmp_path, model("m", "ssn, ssn AS b, ssn AS c", "people"), sources=[PEOPLE])
    pipelines = load_inputs([str(tmp_path)], None)
    monkeypatch.setattr(walk, "MOST_ARRIVALS", 3)
    assert walk.follow(pipelines).held
    monkeypatch.setattr(walk, "MOST_ARRIVALS", 2)
    with pytest.raises(walk.ReviewError, match="too-large"):
        walk.follow(pipelines)


def test_the_guide_shows_the_example_s_answers():
    guide = (CORPUS.parent / "docs/how-to/sensitive-data.md").read_text(encoding="utf-8")
    command = CORPUS.parent, "datahub", "impact", "examples/shop", "--classified"
    assert streamt(*command).stdout.decode() in guide
    first_rows = streamt(*command, "--format", "csv").stdout.decode().splitlines(keepends=True)[:3]
    assert "".join(first_rows) in guide

"""`impact` on folders: fields, the way upstream, and where classified data ends up."""

import json

import pytest

from streamt_datahub import build
from tests.review.builds import format_1
from tests.support import CONFIG, streamt, write

ROW = "ROW<id INT, email STRING>"
USERS = {"name": "users", "topic": "db.users", "columns": [{"name": "after", "type": ROW}]}
SNOWFLAKE = {
    "connector": "snowflake-sink",
    "config": {
        "snowflake.database.name": "DW",
        "snowflake.schema.name": "RAW",
        "snowflake.enable.schematization": "true",
    },
}
DROP = {
    "transforms": "t",
    "transforms.t.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
    "transforms.t.exclude": "ssn",
}


def model(name, select, table, rest="", **keys):
    call = "source" if table in ("users", "people", "feed") else "ref"
    sql = f"SELECT {select} FROM {{{{ {call}('{table}') }}}} {rest}"
    return {"name": name, "materialized": "flink", "sql": sql, **keys}


def sink(name, table, **config):
    return {
        "name": name,
        "from": table,
        "sink": SNOWFLAKE | {"config": SNOWFLAKE["config"] | config},
    }


def project(folder, *models, sources=(USERS,), name="shop", **sections):
    document = {"project": {"name": name}, "sources": sources, "models": models, **sections}
    return write(folder, json.dumps(document))


def answer(folder, *arguments):
    done = streamt(folder, "datahub", "impact", *arguments, "-o", "json")
    assert done.status == 0, done.stderr
    return json.loads(done.stdout)["data"]


def columns(nodes):
    return {node["name"]: node["columns"] for node in nodes if node["columns"]}


@pytest.fixture
def stream(tmp_path):
    return project(
        tmp_path,
        model("whole", "after AS row_", "users"),
        model("mail", "row_.email AS address", "whole"),
        model("ids", "row_.id", "whole"),
        model("packed", "F(after) AS blob", "users"),
        sink("load", "mail"),
    )


def test_a_field_follows_what_holds_it_and_no_sibling(stream):
    data = answer(stream, "--of", "users", "--column", "after.email")
    assert columns(data["certain"]) == {
        "whole": ["row_.email"],
        "packed": ["blob"],
        "mail": ["address"],
        "DW.RAW.MAIL": ["address"],
    }
    assert "ids" not in [node["name"] for node in data["certain"] + data["possible"]]


def test_a_column_includes_its_fields(stream):
    assert columns(answer(stream, "--of", "users", "--column", "after")["certain"])["ids"] == ["id"]


@pytest.mark.parametrize(("of", "row", "status"), [("users", "after", 0), ("whole", "row_", 2)])
def test_a_misspelt_field_is_refused_where_the_writer_is_known(stream, of, row, status):
    done = streamt(stream, "datahub", "impact", "--of", of, "--column", f"{row}.emial")
    assert (done.status, f"did you mean '{row}.email'?".encode() in done.stderr) == (status, True)


@pytest.mark.parametrize("is_format_1", [True, False])
def test_a_build_answers_for_a_field_as_closely_as_it_can(stream, is_format_1):
    (stream / "datahub.yml").write_text(CONFIG)
    proposals = format_1("fields") if is_format_1 else build(stream).proposals
    (stream / "build.json").write_text(json.dumps(proposals))
    found = columns(
        answer(stream, "build.json", "--of", "db.users", "--column", "after.email")["certain"]
    )
    assert (found["mail"], "ids" in found) == (["address"], is_format_1)


@pytest.mark.parametrize("table", ["dw.raw.mail", "DW.RAW.MAIL", "Mail", "shop/load"])
def test_upstream_leads_from_a_table_to_the_field(stream, table):
    data = answer(stream, "--of", table, "--column", "address", "--upstream")
    assert columns(data["certain"]) == {
        "mail": ["address"],
        "whole": ["row_.email"],
        "users": ["after.email"],
    }
    assert data["possible"] == []


def test_upstream_of_a_topic_has_no_sibling(stream):
    names = [node["name"] for node in answer(stream, "--of", "mail", "--upstream")["certain"]]
    assert names == ["whole", "whole", "users"]


def test_upstream_of_sql_that_is_not_understood_is_possible(tmp_path):
    project(tmp_path, model("odd", "a ? b", "users"))
    data = answer(tmp_path, "--of", "odd", "--column", "a", "--upstream")
    assert [(node["name"], node["doubt"]) for node in data["possible"]] == [
        ("odd", "open-columns"),
        ("users", None),
    ]


def test_a_sink_keeps_its_topics_apart(tmp_path):
    both = {"name": "load", "from": [{"ref": "aa"}, {"ref": "bb"}], "sink": SNOWFLAKE}
    project(tmp_path, model("aa", "after", "users"), model("bb", "after", "users"), both)
    data = answer(tmp_path, "--of", "aa")
    assert ([node["name"] for node in data["certain"]], data["possible"]) == (
        ["load", "DW.RAW.AA"],
        [],
    )


@pytest.mark.parametrize(
    "arguments", [(), ("--of", "users", "--format", "csv"), ("--classified", "--upstream")]
)
def test_one_question_is_asked_at_a_time(stream, arguments):
    assert streamt(stream, "datahub", "impact", *arguments).status == 2


PEOPLE = {
    "name": "people",
    "topic": "people",
    "columns": [
        {"name": "id", "type": "INT"},
        {"name": "nick", "type": "STRING"},
        {"name": "ssn", "type": "STRING", "classification": "highly_sensitive"},
    ],
}
HASH = {"policies": [{"mask": {"column": "ssn", "method": "hash"}}]}


def classified(folder, *models, **keys):
    """Each node but the source, with `?` after a possible column and `#` after a masked one."""
    project(folder / "shop", *models, **{"sources": [PEOPLE], **keys})
    data = answer(folder, "--classified")
    return {
        node["name"]: " ".join(
            (each["column"] or "*") + "?" * (not each["certain"]) + "#" * each["masked"]
            for each in node["classifications"]
        )
        for node in data["certain"] + data["possible"]
        if node["name"] != "people"
    }


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ([model("m", "id", "people", "WHERE ssn <> ''")], {}),
        ([model("m", "CONCAT(nick, ssn) AS tag", "people")], {"m": "tag"}),
        ([model("m", "ssn", "people", security=HASH)], {"m": "ssn#"}),
        ([model("m", "*", "people", security=HASH)], {"m": "ssn"}),
        ([model("m", "ssn, ssn AS copy", "people", security=HASH)], {"m": "copy ssn#"}),
        ([model("m", "ssn", "people", security={"classification": {"ssn": "public"}})], {}),
        (
            [model("m", "ssn", "people", security=HASH), model("n", "UPPER(ssn) AS u", "m")],
            {"m": "ssn#", "n": "u#"},
        ),
        (
            [model("m", "ssn ? 1", "people"), model("n", "x AS y", "m")],
            {"m": "*?", "n": "y?"},
        ),
        (
            [
                model("m", "CAST(ROW(id, ssn) AS ROW<a INT, b STRING>) AS r", "people"),
                model("n", "r.a", "m"),
                model("o", "r.b", "m"),
            ],
            {"m": "r.b", "o": "b"},
        ),
        (
            [model("mm", "*", "people"), sink("s", "mm", **DROP)],
            {"mm": "ssn"},
        ),
        (
            [model("m", "*", "people"), {"name": "s", "from": "m", "sink": {"connector": "x"}}],
            {"m": "ssn", "s": "ssn"},
        ),
    ],
)
def test_a_class_goes_where_the_value_goes(tmp_path, models, expected):
    assert classified(tmp_path, *models) == expected


def test_a_mask_on_one_origin_does_not_hide_another(tmp_path):
    classes = {"classification": {"both_": "sensitive"}}
    models = (
        model("m", "ssn, nick", "people", security=HASH),
        model("n", "CONCAT(ssn, nick) AS both_", "m", security=classes),
    )
    assert classified(tmp_path, *models) == {"m": "ssn#", "n": "both_"}


def test_a_model_may_classify_a_column_that_it_only_reads(tmp_path):
    classes = {"classification": {"nick": "sensitive"}}
    found = classified(tmp_path, model("m", "LOWER(nick) AS low", "people", security=classes))
    assert found == {"m": "low"}


def test_a_sink_may_classify_a_column_of_its_input(tmp_path):
    load = sink("s", "mm") | {"security": {"classification": {"nick": "sensitive"}}}
    found = classified(tmp_path, model("mm", "nick", "people"), load)
    assert found == {"mm": "nick", "DW.RAW.MM": "nick"}


def test_an_exposure_gets_the_columns_that_it_declares_or_else_all(tmp_path):
    def exposure(name, **keys):
        return {"name": name, "type": "api", "consumes": [{"source": "people"}], **keys}

    exposures = [
        exposure("all_"),
        exposure("ids", columns=[{"name": "id"}]),
        exposure("loop", columns=[{"name": "ssn"}], produces=[{"source": "people"}]),
    ]
    found = classified(tmp_path, exposures=exposures)
    # What `loop` writes back may hold the data in any column.
    assert found == {"all_": "ssn *?", "ids": "*?", "loop": "ssn *?"}


@pytest.mark.parametrize("declared", ["public", "highly_sensitive"])
def test_another_projects_source_cannot_lower_a_class(tmp_path, declared):
    feed = {"name": "feed", "topic": "m", "columns": [{"name": "ssn", "classification": declared}]}
    project(tmp_path / "other", model("n", "ssn", "feed"), sources=[feed], name="other")
    assert classified(tmp_path, model("m", "ssn", "people")) == {"m": "ssn", "n": "ssn"}


def test_the_text_shows_the_way(tmp_path):
    project(tmp_path, model("aa", "ssn AS x", "people"), sink("s", "aa"), sources=[PEOPLE])
    line = "column 'x' (highly_sensitive), from 'people.ssn' by way of 'aa.x'"
    assert line in answer(tmp_path, "--classified", "--column", "ssn")["text"]

"""Which datasets get our schema, and what `publish` says of the edges that will not be drawn."""

import pytest

from streamt_datahub.datahub.ids import parse_field
from tests.publish.support import codes, model, topic
from tests.support import CORPUS

RAW = topic("raw")


def schema(*paths):
    return {"fields": [{"fieldPath": path, "nativeDataType": "x"} for path in paths], "hash": "1"}


def undrawn(result):
    found = (each for each in result["warnings"] if each["code"] == "undrawn-edges")
    return {each["location"]: each["message"] for each in found}


def test_the_example_has_a_schema_at_both_ends_of_every_column_edge(team):
    assert team.publish(str(CORPUS.parent / "examples/shop"))["warnings"] == []
    ends = {
        parse_field(urn)
        for aspects in team.server.catalog.aspects.values()
        for entry in aspects.get("dataJobInputOutput", {}).get("fineGrainedLineages", ())
        for urn in entry["upstreams"] + entry["downstreams"]
    }
    assert {"kafka", "postgres", "snowflake"} <= {
        urn.split(":")[6].split(",")[0] for urn, _ in ends
    }
    assert [(urn, path) for urn, path in ends if path not in team.columns(urn)] == []


@pytest.mark.parametrize("case", ["sinks/open-record", "lineage-assertions/no-values"])
def test_a_column_that_only_a_transform_or_a_test_names_is_in_the_schema(team, case):
    for _ in range(2):
        assert undrawn(team.publish(str(CORPUS / "valid" / case / "project"))) == {}
    assert any(aspect == "schemaMetadata" for _, aspect, *_ in team.facts())


def test_our_schema_follows_the_project(team):
    for columns in (["id", "n"], ["id"]):
        team.write(model("clean", f"SELECT {', '.join(columns)}"))
        team.publish()
        assert team.columns(topic("clean")) == team.columns(RAW) == columns


def test_anothers_schema_stays_and_the_edges_that_it_lacks_are_named(team):
    team.put(RAW, "schemaMetadata", theirs := schema("[version=2.0].[type=long].id"))
    team.write(model("clean", "SELECT id, n"))
    assert "will not draw the edges of n, since" in undrawn(team.publish())[RAW]
    assert team.stored(RAW, "schemaMetadata") == theirs
    team.publish("--check")


def test_our_schema_is_anothers_once_that_one_has_edited_it(team):
    team.write(model("clean"))
    team.publish()
    ours = team.stored(RAW, "schemaMetadata")
    team.put(RAW, "schemaMetadata", ours | {"fields": [ours["fields"][0] | {"description": "A."}]})
    team.write(model("clean", "SELECT id, n"))
    assert list(undrawn(team.publish())) == [RAW]
    assert team.columns(RAW) == ["id"]


@pytest.mark.parametrize(
    ("schemas", "raw", "clean"),
    [("all", ["id"], ["id"]), ("models", ["old"], ["id"]), ("none", ["old"], ["old"])],
)
def test_a_set_schemas_replaces_those_that_it_covers(team, schemas, raw, clean):
    for urn in (RAW, topic("clean")):
        team.put(urn, "schemaMetadata", schema("old"))
    team.write(model("clean"), config={"schemas": schemas})
    team.publish()
    assert (team.columns(RAW), team.columns(topic("clean"))) == (raw, clean)


def test_with_schemas_none_nothing_gets_one(team):
    team.write(model("clean"), config={"schemas": "none"})
    assert undrawn(team.publish()).keys() == {RAW, topic("clean")}
    assert "schemaMetadata" not in {aspect for _, aspect in team.sent()}


def test_a_schema_stays_ours_when_the_setting_is_removed(team):
    team.write(model("clean"), config={"schemas": "all"})
    team.publish()
    team.write(model("clean", "SELECT n"))
    team.publish()
    assert team.columns(topic("clean")) == ["n"]


def test_a_tables_own_schema_is_never_replaced(team):
    table = "urn:li:dataset:(urn:li:dataPlatform:postgres,crm.public.clean,PROD)"
    team.put(table, "schemaMetadata", schema("id", "loaded_at"))
    sink = {"connector": "jdbc-sink", "config": {"connection.url": "jdbc:postgresql://db/crm"}}
    config = {"schemas": "all", "platforms": {"postgres": {}}}
    team.write(model("clean"), {"name": "load", "from": "clean", "sink": sink}, config=config)
    assert codes(team.publish()) == []
    assert team.columns(table) == ["id", "loaded_at"]


@pytest.mark.parametrize("order", [["shop", "risk"], ["risk", "shop"]])
def test_the_writers_schema_wins_whichever_is_published_first(team, order):
    team.write(model("clean", "SELECT id, n"))
    team.write(model("copy"), name="risk", raw={"topic": "clean"})
    for name in order:
        team.publish(name)
    assert team.columns(topic("clean")) == ["id", "n"]
    for name in order:
        team.publish(name, "--check")


def test_two_readers_keep_each_others_columns_until_one_leaves(team):
    team.write(model("clean"))
    team.write(model("copy", "SELECT n"), name="risk")
    for name in ("shop", "risk", "shop"):
        assert undrawn(team.publish(name)) == {}
    assert team.columns(RAW) == ["id", "n"]
    team.publish("risk", "--check")
    team.publish("risk", "--remove")
    team.publish("shop")
    assert team.columns(RAW) == ["id"]

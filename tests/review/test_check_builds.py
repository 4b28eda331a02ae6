"""`check` on builds, across projects, and against several dumps."""

import json

import pytest

from tests.review.builds import built, exposure, model, plain, sink, source, table_urn
from tests.review.support import HERE, codes, record, topic_urn, without_datasets

RAW = source("raw", "id")
CLEAN = model("clean", "SELECT id FROM <raw>", description="Ours")
READER = source("clean", description="Theirs"), model("out", "SELECT id FROM <clean>")
STORE = RAW, sink("store", "raw")


def check(desk, *documents, dumps=()):
    files = [desk.save(each, f"{name}.json") for name, each in zip("abc", documents, strict=False)]
    for number, dump in enumerate(dumps):
        files += ["--against", desk.save(json.dumps(dump).encode(), f"dump{number}.json")]
    return desk.envelope("check", *files, "--subset")


def warnings(desk, *documents, dumps=()):
    result = check(desk, *documents, dumps=dumps)
    assert result["errors"] == []
    return result["warnings"]


def table(name, fabric="PROD"):
    return {**record(name), "entityUrn": table_urn(name, fabric)}


def schema(topic, *paths):
    return record(topic, "schemaMetadata", {"fields": [{"fieldPath": path} for path in paths]})


def test_a_broken_build_is_judged_as_a_build(desk):
    document = built("a", RAW, CLEAN)
    slot = next(proposal for proposal in document if proposal["aspectName"] == "ownership")
    slot["aspect"]["value"] = '[{"op":"frob"}]'
    [error] = check(desk, document)["errors"]
    assert error["location"].startswith(f"$[{document.index(slot)}]")
    assert codes(desk.envelope("graph", "a.json")["errors"]) == ["invalid-export"]


def test_a_long_urn_of_any_entity_but_none_inside_an_aspect(desk):
    long = "注" * 60
    declared = source("raw", long, tags=[long], owner=long), exposure(long, "raw")
    found = warnings(desk, built("a", *declared, model("m", "SELECT * FROM <raw>")))
    assert [(each["code"], each["urn"].split(":")[2]) for each in found] == [
        ("long-urn", "tag"),
        ("long-urn", "dashboard"),
    ]


def test_two_builds_that_share_a_topic_are_clean(desk):
    assert warnings(desk, built("a", RAW, CLEAN), built("b", RAW, *READER)) == []


@pytest.mark.parametrize(
    ("other", "fact"),
    [
        (lambda: built("b", *READER, descriptions="all"), "description"),
        (lambda: built("b", *READER, schemas="all"), "schema"),
        (lambda: plain("b", source("clean")), "description"),
    ],
    ids=["descriptions", "schemas", "plain"],
)
def test_a_topic_that_a_second_file_describes_too(desk, other, fact):
    typed = model("clean", "SELECT id, 1 AS one FROM <raw>", description="Ours")
    [warning] = warnings(desk, other(), built("a", RAW, typed, schemas="models"))
    assert f"a.json gives 'clean' another {fact}, and" in warning["message"]
    assert "datahub.yml" in warning["mend"]


def subset(*declared, **options):
    return without_datasets(plain(*declared, **options))


@pytest.mark.parametrize("make", [built, subset])
def test_two_writers_of_one_topic(desk, make):
    twin = model("twin", "SELECT id FROM <raw>", topic={"name": "clean"})
    [warning] = warnings(desk, built("a", RAW, CLEAN), make("b", RAW, twin))
    assert (warning["code"], warning["message"]) == (
        "shared-writer",
        "the job 'twin' writes 'clean', and so does the job 'clean' of 'a.json'",
    )


def test_sinks_and_applications_may_share_an_output(desk):
    declared = *STORE, exposure("app", type="application", produces=["raw"])
    assert warnings(desk, built("a", *declared), built("b", *declared)) == []


@pytest.mark.parametrize("is_reader_first", [False, True])
@pytest.mark.parametrize(
    ("reader", "fix"),
    [
        (lambda: built("b", *READER), "kafka.instance"),
        (lambda: built("b", *READER, kafka={"instance": "us"}), "kafka.instance"),
        (lambda: subset("b", *READER, kafka_platform_instance="us.1"), "--kafka-platform-instance"),
    ],
    ids=["none", "other", "subset"],
)
def test_a_topic_that_is_written_under_another_instance(desk, reader, fix, is_reader_first):
    files = [built("a", RAW, CLEAN, kafka={"instance": "eu"}), reader()]
    [warning] = warnings(desk, *(files[::-1] if is_reader_first else files))
    assert (warning["code"], warning["file"]) == ("unlinked-topic", "ba"[is_reader_first] + ".json")
    assert "here and 'eu' in '" in warning["message"]
    assert fix in warning["mend"]


def test_a_topic_that_is_written_in_another_case(desk):
    found = warnings(desk, built("a", RAW, CLEAN), built("b", source("Clean")))
    assert codes(found) == ["case-collision"]
    found = warnings(
        desk, built("a", RAW, CLEAN), built("b", source("Clean"), kafka={"instance": "x"})
    )
    assert codes(found) == ["unlinked-topic"]


def test_another_fabric_or_a_topic_with_its_own_writer_is_not_unlinked(desk):
    elsewhere = built("b", RAW, CLEAN, kafka={"instance": "us"})
    assert (
        warnings(desk, built("a", RAW, CLEAN), elsewhere, built("c", *READER, fabric="DEV")) == []
    )


@pytest.mark.parametrize("make", [built, plain, subset])
def test_topics_that_differ_only_in_dots_and_underscores(desk, make):
    dotted = source("fleet.positions"), sink("one", "fleet.positions")
    other = source("fleet_positions"), sink("two", "fleet_positions")
    assert codes(warnings(desk, make("a", *dotted, *other))) == ["topic-collision"]
    assert codes(warnings(desk, plain("a", *dotted), make("b", *other))) == ["topic-collision"]


def test_dots_and_underscores_collide_only_on_one_cluster(desk):
    on_fleet = built("a", source("positions"), kafka={"instance": "fleet"})
    assert warnings(desk, on_fleet, built("b", source("fleet_positions"))) == []


@pytest.mark.parametrize("form", ["simplified", "wire", "legacy-mce"])
def test_a_dump_in_place_of_an_export_is_one_error(desk, form):
    result = desk.check((HERE / "dumps" / f"{form}.json").read_bytes())
    [error] = result["errors"] + result["warnings"]
    assert (result["exit"], error["code"], "--against" in error["mend"]) == (
        1,
        "not-an-export",
        True,
    )
    assert b"not a streamt export" in desk.run("graph", "catalog.json").stderr


def test_every_dump_is_read_and_says_nothing_of_other_platforms(desk):
    def counts(*dumps):
        result = check(desk, built("a", *STORE, source("more"), column_lineage=False), dumps=dumps)
        against = result["data"]["files"][0]["against"]
        return against["matched"], against["not_found"], result["warnings"]

    assert counts([record("raw")], [record("more")], [table("db.public.raw")]) == (3, [], [])
    assert counts([table("db.public.raw")]) == (1, [], [])
    assert counts([record("raw")]) == (1, [topic_urn("more")], [])


@pytest.mark.parametrize(
    ("dump", "fix"),
    [
        ([table("acme.db.public.A")], "set platforms.postgres.instance to acme, or"),
        ([table("db.public.A", "QA")], "set platforms.postgres.fabric to QA, or"),
        ([table("db.public.a")], "set platforms.postgres.lowercase to true, or"),
        ([table("DB.PUBLIC.A")], "write"),
        ([table("acme.db.public.A"), table("db.public.B")], "write"),
        ([table("db.public.A", "QA"), table("db.public.B")], "write"),
        ([table("db.public.a"), table("db.public.B")], "write"),
    ],
)
def test_a_near_miss_of_a_destination(desk, dump, fix):
    document = built("a", source("A"), source("B"), sink("store", "A", "B"))
    [warning] = warnings(desk, document, dumps=[dump])
    assert (warning["code"], warning["urn"]) == ("near-miss", table_urn("db.public.A"))
    assert warning["mend"].startswith(f"in datahub.yml, {fix} ")


@pytest.mark.parametrize(
    ("names", "fix"),
    [
        (["eu.a", "eu.b"], "set kafka.instance to eu in datahub.yml"),
        (["eu.a"], "if the topics that were not found are on that cluster too, set kafka.instance"),
        (["eu.a", "b"], "keep the instance"),
        (["eu.a", "us.b"], "keep the instance"),
    ],
)
def test_a_change_of_instance_is_advised_only_if_it_suits_every_topic(desk, names, fix):
    dumps = [list(map(record, names))]
    first, *_ = warnings(desk, built("a", source("a"), source("b")), dumps=dumps)
    assert first["mend"].startswith(fix)
    first, *_ = warnings(desk, plain("a", source("a"), source("b")), dumps=dumps)
    assert ("export with" in first["mend"]) == ("keep" not in fix)


def test_one_cluster_of_two_gets_its_own_instance(desk):
    document = built(
        "a", source("a"), source("b", cluster="far"), kafka={"clusters": {"far": "us"}}
    )
    [warning] = warnings(desk, document, dumps=[[record("a"), record("eu.b")]])
    assert warning["mend"].startswith("set this cluster's instance (kafka.instance, or in kafka.c")


def test_a_change_of_fabric_is_advised_only_if_it_suits_every_dataset(desk):
    kafka = [record("raw", fabric="QA")]
    [warning] = warnings(desk, built("a", *STORE, column_lineage=False), dumps=[kafka])
    assert warning["mend"] == "set fabric to QA in datahub.yml"
    [warning] = warnings(
        desk, built("a", *STORE, column_lineage=False), dumps=[kafka, [table("db.public.raw")]]
    )
    assert warning["mend"].startswith("the dump has the file's datasets in several fabrics")


def test_a_build_replaces_only_a_description_or_a_schema(desk):
    def found(description, **settings):
        properties = {"name": "x", "description": description, "customProperties": {"P": "1"}}
        dump = [record("clean", "datasetProperties", properties), schema("clean", "id")]
        document = built("a", RAW, CLEAN, **settings)
        return warnings(desk, document, dumps=[[*dump, schema("raw", "id")]])

    assert found(None) == found("Ours") == found("Theirs", descriptions="none") == []
    described, typed = found("Theirs", schemas="models")
    assert described["message"].startswith("an ingest would replace 'description',")
    assert (typed["code"], typed["urn"]) == ("overwrites-schema", topic_urn("clean"))
    assert "`descriptions`" in described["mend"]


@pytest.mark.parametrize("order", [list, reversed])
def test_what_several_dumps_say_of_one_topic_adds_up(desk, order):
    described = record("clean", "datasetProperties", {"description": "Theirs"})
    dumps = order([[described], [schema("clean", "id"), schema("raw", "id")], [record("clean")]])
    found = warnings(desk, built("a", RAW, CLEAN, schemas="models"), dumps=dumps)
    assert codes(found) == ["overwrites-properties", "overwrites-schema"]


@pytest.mark.parametrize(
    ("schemas", "dump", "undrawn"),
    [
        ("none", [], ["clean", "raw"]),
        ("models", [], ["raw"]),
        ("all", [], []),
        ("models", [schema("raw", "[version=2.0].[type=Raw].[type=string].id")], []),
        ("models", [schema("raw", "ID", "nested.id")], ["raw"]),
    ],
)
def test_column_edges_need_a_schema_at_both_ends(desk, schemas, dump, undrawn):
    result = check(desk, built("a", RAW, CLEAN, schemas=schemas), dumps=[[record("raw"), *dump]])
    assert result["data"]["files"][0]["against"]["undrawn_columns"] == [
        {"urn": topic_urn(topic), "columns": ["id"]} for topic in undrawn
    ]
    assert codes(result["warnings"]) == ["undrawn-columns"] * len(undrawn)


def test_a_neighbours_schema_counts(desk):
    files = built("b", *READER, schemas="models"), built("a", RAW, CLEAN, schemas="all")
    assert warnings(desk, *files, dumps=[[record("clean")]]) == []

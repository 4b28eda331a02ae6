"""DataHub's own Kafka source crawls the example's topics, and must name them as we do."""

import functools
import json

import pytest

from tests.oracle.interop.pipelines import (
    aspects,
    export,
    ingest,
    kafka_source,
    kafka_topics,
    on_kafka,
    streamt,
)

RESERVED = "Main,EU(1)"


@pytest.fixture(scope="module")
def crawl(connection, tmp_path_factory):
    @functools.cache
    def dump(instance, wire=False, **settings):
        folder = tmp_path_factory.mktemp("crawl")
        config = {"filename": str(folder / "dump.json"), "legacy_nested_json_string": wire}
        source = kafka_source(connection, instance, **settings)
        ingest(folder, source, {"type": "file", "config": config})
        return folder / "dump.json"

    return dump


def against(ours, dump):
    (file,) = streamt("datahub", "check", ours, "--against", dump)["data"]["files"]
    return file["against"]


@pytest.mark.parametrize("instance", ["main", None, RESERVED])
def test_its_dataset_urns_are_ours(crawl, tmp_path, instance):
    records = json.loads(crawl(instance).read_bytes())
    theirs = {record["entityUrn"] for record in records if record["entityType"] == "dataset"}
    assert theirs == on_kafka(aspects(export(tmp_path, instance), "datasetProperties")).keys()
    assert len(theirs) == len(kafka_topics()) > 0


@pytest.mark.parametrize("instance", ["main", RESERVED])
def test_its_instance_aspects_are_ours(crawl, tmp_path, instance):
    theirs = aspects(crawl(instance), "dataPlatformInstance")
    assert theirs == on_kafka(aspects(export(tmp_path, instance), "dataPlatformInstance"))
    assert len(theirs) == len(kafka_topics())


@pytest.mark.parametrize("form", [{}, {"wire": True}], ids=["simplified", "wire"])
def test_check_counts_the_matches_and_names_what_an_ingest_erases(crawl, tmp_path, form):
    ours = export(tmp_path, "main")
    report = against(ours, crawl("main", **form))
    assert (report["matched"], report["near_misses"]) == (len(kafka_topics()), [])
    assert report["not_found"] == []
    erased = {each["urn"]: each["erased"] for each in report["overwrites"]}
    topics = on_kafka(aspects(ours, "datasetProperties"))
    assert erased == {urn: ["Partitions", "Replication Factor"] for urn in topics}


@pytest.mark.parametrize(
    ("ours", "theirs", "settings", "differs"),
    [
        ("main", None, {}, "instance"),
        (None, "main", {}, "instance"),
        (RESERVED, RESERVED, {"convert_urns_to_lowercase": True}, "case"),
        ("main", "main", {"env": "DEV"}, "fabric"),
    ],
)
def test_check_explains_a_near_miss(crawl, tmp_path, ours, theirs, settings, differs):
    dump = crawl(theirs, **settings)
    report = against(export(tmp_path, ours), dump)
    assert report["matched"] == 0
    near_misses = {each["dump_urn"]: each["differs"] for each in report["near_misses"]}
    assert near_misses == {urn: [differs] for urn in aspects(dump, "datasetProperties")}
    assert len(near_misses) == len(kafka_topics())

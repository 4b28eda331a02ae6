"""Our file goes into DataHub Lite, alone and beside the Kafka source, and is read back."""

import json

from tests.oracle.interop.pipelines import (
    aspects,
    export,
    file_source,
    ingest,
    kafka_source,
    kafka_topics,
    on_kafka,
    streamt,
)
from tests.oracle.support import oracle


def ingest_and_read(folder, source):
    """(URN, aspect name) to `json` and `version`, for all that the folder's database then holds."""
    database = folder / "lite.duckdb"
    config = {"file": str(database), "options": {"autoinstall_known_extensions": False}}
    ingest(folder, source, {"type": "datahub-lite", "config": {"type": "duckdb", "config": config}})
    done = oracle("lite", "--database", database)
    assert done.returncode == 0, done.stderr
    entities = json.loads(done.stdout)
    return {(urn, name): held for urn in entities for name, held in entities[urn].items()}


def as_first_versions(path):
    return {
        (record["entityUrn"], record["aspectName"]): {
            "json": record["aspect"]["json"],
            "version": 1,
        }
        for record in json.loads(path.read_bytes())
    }


def properties(stored):
    named = {
        urn: held["json"] for (urn, name), held in stored.items() if name == "datasetProperties"
    }
    return on_kafka(named)


def test_a_file_ingested_twice_reads_back_equal(tmp_path):
    ours = export(tmp_path, "main")
    assert ingest_and_read(tmp_path, file_source(ours)) == as_first_versions(ours)
    assert ingest_and_read(tmp_path, file_source(ours)) == as_first_versions(ours)


def test_the_kafka_sources_properties_survive_jobs_only_but_not_a_full_ingest(tmp_path, connection):
    full, jobs_only = export(tmp_path, "main"), tmp_path / "jobs.json"
    streamt("datahub", "select", full, "--jobs-only", "--output-file", jobs_only)

    crawled = ingest_and_read(tmp_path, kafka_source(connection, "main"))
    partitions = [each["customProperties"]["Partitions"] for each in properties(crawled).values()]
    assert len(partitions) == len(kafka_topics())

    with_jobs = ingest_and_read(tmp_path, file_source(jobs_only))
    assert with_jobs == crawled | as_first_versions(jobs_only)
    lineage = aspects(full, "dataJobInputOutput")
    assert lineage
    assert {urn: with_jobs[urn, "dataJobInputOutput"]["json"] for urn in lineage} == lineage

    overwritten = properties(ingest_and_read(tmp_path, file_source(full)))
    assert overwritten == on_kafka(aspects(full, "datasetProperties"))
    assert not any("Partitions" in each["customProperties"] for each in overwritten.values())

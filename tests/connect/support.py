"""Resolves one sink of a small project, whose input's record is given by the test."""

import json
from typing import NamedTuple

from streamt_datahub import flink_types
from streamt_datahub.model import Column, Dataset, JobColumns, Record
from streamt_datahub.workspace.load import load_project
from streamt_datahub.workspace.sinks import resolve_sinks
from tests.support import write

KAFKA = "org.apache.kafka.connect.transforms."
UNWRAP = "io.debezium.transforms.ExtractNewRecordState"
URL = "connection.url"
POSTGRES = {URL: "jdbc:postgresql://h/db"}
SNOWFLAKE = {"snowflake.database.name": "db", "snowflake.schema.name": "raw"}
# Each connector, with the least that it needs.
SINKS = {
    "aiven-elasticsearch": ("io.aiven.connect.elasticsearch.ElasticsearchSinkConnector", {}),
    "aiven-gcs": ("io.aiven.kafka.connect.gcs.GcsSinkConnector", {"gcs.bucket.name": "b"}),
    "aiven-s3": (
        "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector",
        {"aws.s3.bucket.name": "b"},
    ),
    "bigquery": ("bigquery-sink", {"project": "p", "defaultDataset": "d"}),
    "clickhouse": ("com.clickhouse.kafka.connect.ClickHouseSinkConnector", {}),
    "debezium": ("io.debezium.connector.jdbc.JdbcSinkConnector", POSTGRES),
    "elasticsearch": ("elasticsearch-sink", {}),
    "gcs": ("io.confluent.connect.gcs.GcsSinkConnector", {"gcs.bucket.name": "b"}),
    "iceberg": ("org.apache.iceberg.connect.IcebergSinkConnector", {"iceberg.tables": "n.t"}),
    "jdbc": ("jdbc-sink", POSTGRES),
    "mongodb": ("com.mongodb.kafka.connect.MongoSinkConnector", {"database": "db"}),
    "other": ("com.example.Sink", {}),
    "s3": ("s3-sink", {"s3.bucket.name": "b"}),
    "snowflake": ("snowflake-sink", SNOWFLAKE),
    "snowflake4": ("com.snowflake.kafka.connector.SnowflakeStreamingSinkConnector", SNOWFLAKE),
}
CLOUD = {
    "BigQuerySink": {"project": "p", "datasets": "d"},
    "BigQueryStorageSink": {"project": "p", "datasets": "d"},
    "ClickHouseSink": {},
    "ElasticsearchSink": {},
    "ElasticsearchSinkV2": {},
    "GcsSink": {"gcs.bucket.name": "b"},
    "MicrosoftSqlServerSink": {"db.name": "db"},
    "MongoDbAtlasSink": {"database": "db"},
    "MySqlSink": {"db.name": "db"},
    "PostgresSink": {"db.name": "db"},
    "RedshiftSink": {"aws.redshift.database": "db"},
    "S3_SINK": {"s3.bucket.name": "b"},
    "SnowflakeSink": SNOWFLAKE,
}
SINKS |= {name: (name, least) for name, least in CLOUD.items()}


class Resolved(NamedTuple):
    destinations: tuple[Dataset, ...]
    routes: dict
    columns: JobColumns
    rows: dict
    warnings: list

    @property
    def names(self):
        return [each.physical_name for each in self.destinations]

    @property
    def edges(self):
        return {out.path: paths(origins) for out, origins in self.columns.edges.items()}


def paths(refs):
    return {each.path for each in refs}


def record(is_closed=True, **types):
    columns = (Column(name, text) for name, text in types.items())
    listed = (each for column in columns for each in flink_types.with_fields(column))
    return Record({each.name: each for each in listed}, is_closed)


def chain(*steps):
    """The keys of transforms, each given as its class and its own keys."""
    config = {"transforms": ",".join(f"t{number}" for number in range(len(steps)))}
    for number, (kind, own) in enumerate(steps):
        own = {"type": kind if "." in kind else KAFKA + kind, **own}
        config |= {f"transforms.t{number}.{key}": value for key, value in own.items()}
    return config


def predicate(kind, **own):
    own = {"type": f"{KAFKA}predicates.{kind}", **own}
    return {"predicates": "p"} | {f"predicates.p.{key}": value for key, value in own.items()}


def resolve(
    folder,
    kind,
    config,
    *,
    topics=("a_b",),
    held=None,
    classes=(),
    masks=(),
    primary_key=(),
    origin="project",
    **rest,
):
    """`rest` goes into datahub.yml."""
    connector, least = SINKS[kind]
    sources = [{"name": f"in{number}", "topic": topic} for number, topic in enumerate(topics)]
    model = {
        "name": "out",
        "from": [{"source": source["name"]} for source in sources],
        "sink": {"connector": connector, "config": least | config},
        "security": {"policies": [{"mask": {"column": name, "method": "hash"}} for name in masks]},
    }
    settings = {"format": 2, "catalog_id": "c", "fabric": "PROD"} | rest
    content = {"project": {"name": "p"}, "sources": sources, "models": [model]}
    write(folder, json.dumps(content), {"datahub.yml": json.dumps(settings)})
    project, warnings = load_project(str(folder), None), []
    inputs = {
        name: Dataset(
            project.homes[name].id,
            "topic",
            topic,
            record=held or Record(),
            classifications=dict.fromkeys(classes, "sensitive"),
            primary_key=primary_key,
        )
        for name, topic in (source.values() for source in sources)
    }
    return Resolved(*resolve_sinks(project, inputs, origin, warnings)["out"], warnings)

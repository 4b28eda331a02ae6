"""Confluent Cloud's connectors, each as a self-managed connector with some keys of its own."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from streamt_datahub.connect import jdbc
from streamt_datahub.connect.config import DOTTED_NAME, Config


class Managed(NamedTuple):
    # The class, or streamt's short name, of the connector whose rules it follows.
    connector: str
    # Its own key for each key of that connector, where the two differ.
    keys: Mapping[str, str] = {}
    # Its defaults, where they differ, under its own keys.
    defaults: Mapping[str, str] = {}
    # Raises NotDerivedError for a setting that the other connector's rules do not cover.
    check: Callable[[Config], None] = lambda _config: None
    # A JDBC sink has no URL. These are its scheme, and the key that names the database.
    scheme: str | None = None
    database_key: str = "db.name"
    # Whether it has a dead letter queue with a generated name, unless one is named.
    has_default_queue: bool = True

    def translated(self, config: Config, with_database: bool = False) -> Config:
        """The configuration as the self-managed connector would have it."""
        values = {**self.defaults, **config.values}
        if self.scheme:
            database = config.name(self.database_key, form=DOTTED_NAME) if with_database else ""
            separator = ";databaseName=" if self.scheme == "sqlserver" else "/"
            values[jdbc.URL] = f"jdbc:{self.scheme}://managed{separator}{database}"
        return config._replace(values=values, own_keys=self.keys)


def _check_elasticsearch_2(config: Config) -> None:
    if config.text("resource.type", "index").lower() != "index":
        raise config.error("resource.type", "is not INDEX")


_BIGQUERY = Managed(
    "bigquery-sink",
    {
        "defaultDataset": "datasets",
        "topic2TableMap": "topic2table.map",
        "sanitizeTopics": "sanitize.topics",
        "sanitizeFieldNames": "sanitize.field.names",
    },
    {"sanitize.topics": "true"},
)
MANAGED = {
    "BigQuerySink": _BIGQUERY,
    "BigQueryStorageSink": _BIGQUERY,
    "ClickHouseSink": Managed(
        "com.clickhouse.kafka.connect.ClickHouseSinkConnector", has_default_queue=False
    ),
    "ElasticsearchSink": Managed("elasticsearch-sink"),
    "ElasticsearchSinkV2": Managed(
        "elasticsearch-sink",
        {"topic.to.external.resource.mapping": "topic.to.resource.mapping"},
        check=_check_elasticsearch_2,
    ),
    "GcsSink": Managed("io.confluent.connect.gcs.GcsSinkConnector"),
    "MicrosoftSqlServerSink": Managed("jdbc-sink", scheme="sqlserver"),
    "MongoDbAtlasSink": Managed(
        "com.mongodb.kafka.connect.MongoSinkConnector",
        {
            "change.data.capture.handler": "cdc.handler",
            "namespace.mapper": "namespace.mapper.class",
        },
    ),
    "MySqlSink": Managed("jdbc-sink", scheme="mysql"),
    "PostgresSink": Managed("jdbc-sink", scheme="postgresql"),
    "RedshiftSink": Managed(
        "jdbc-sink",
        scheme="redshift",
        database_key="aws.redshift.database",
        has_default_queue=False,
    ),
    "S3_SINK": Managed("s3-sink"),
    "SnowflakeSink": Managed("snowflake-sink"),
}

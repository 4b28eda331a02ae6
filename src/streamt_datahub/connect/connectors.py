"""Names the table or folder that a connector writes for a topic.

A name is given only where the real connector and DataHub's Kafka Connect source agree on it. A
configuration holds secrets, so a cause names keys and never a value.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from streamt_datahub.details import Sink

Config = Mapping[str, str | None]

_IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_SQL_NAME = re.compile(r"[\w$-]+")
_TOPIC = re.compile("[A-Za-z0-9._-]+")
# An older project of Google Cloud has its domain in front, as in example.com:shop.
_CLOUD_PROJECT = re.compile(r"(?:[\w-]+\.[\w.-]+:(?=[a-z]))?[\w-]+")
_JDBC_PLATFORMS = {"postgresql": "postgres", "mysql": "mysql"}
_JDBC_URL = re.compile(
    r"jdbc:\w+://(?P<server>(?:[^/?@]*@)?(?:\[[0-9A-Fa-f:]+\]|[\w.,-]+)(?::[0-9]+)?)"
    r"/(?P<database>[\w.$-]+)(?:\?(?P<query>.*))?"
)
# With these, the driver or DataHub takes another database or schema than the URL's path gives.
_JDBC_OVERRIDES = {"dbname", "PGDBNAME", "options"}
# Kafka's own transforms that change a record, and never its topic.
_KEEPS_TOPIC = re.compile(
    r"org\.apache\.kafka\.connect\.transforms\.(?:Cast|DropHeaders|ExtractField|Filter|Flatten"
    r"|HeaderFrom|HoistField|InsertField|InsertHeader|MaskField|ReplaceField|SetSchemaMetadata"
    r"|TimestampConverter|ValueToKey)(?:\$Key|\$Value)?"
)


class NotDerivedError(Exception):
    """The text says why, as a clause."""


class _Connector(NamedTuple):
    class_name: str
    # None where the URL decides it.
    platform: str | None


_CONNECTORS = {
    "snowflake-sink": _Connector(
        "com.snowflake.kafka.connector.SnowflakeSinkConnector", "snowflake"
    ),
    "jdbc-sink": _Connector("io.confluent.connect.jdbc.JdbcSinkConnector", None),
    "s3-sink": _Connector("io.confluent.connect.s3.S3SinkConnector", "s3"),
    "bigquery-sink": _Connector(
        "com.wepay.kafka.connect.bigquery.BigQuerySinkConnector", "bigquery"
    ),
}
_SHORT_NAMES = tuple(_CONNECTORS)
_CONNECTORS |= {connector.class_name: connector for connector in _CONNECTORS.values()}


def platform_of(sink: Sink) -> str:
    if sink.connector not in _CONNECTORS:
        raise NotDerivedError(f"one is derived only for {', '.join(_SHORT_NAMES)}")
    class_name, platform = _CONNECTORS[sink.connector]
    if sink.config.get("connector.class", class_name) != class_name:
        raise NotDerivedError("connector.class names another connector")
    if platform:
        return platform
    url = _value(sink.config, "connection.url")
    for driver, platform in _JDBC_PLATFORMS.items():
        if url.startswith(f"jdbc:{driver}:"):
            return platform
    raise NotDerivedError("connection.url is neither PostgreSQL's nor MySQL's")


def destination_names(platform: str, config: Config, topics: list[str]) -> list[str]:
    for key in ("topics", "topics.regex"):
        if key in config:
            raise NotDerivedError(f"the configuration sets {key}")
    for transform in _items(_value(config, "transforms", "")):
        if not _KEEPS_TOPIC.fullmatch((config.get(f"transforms.{transform}.type") or "").strip()):
            raise NotDerivedError("a transform might change the topic")
    if any("${" in topic for topic in topics):
        raise NotDerivedError("an input's topic holds a ${...} variable")
    return PLATFORMS[platform](config, topics)


def _snowflake(config: Config, topics: list[str]) -> list[str]:
    database = _plain_name(config, "snowflake.database.name")
    schema = _plain_name(config, "snowflake.schema.name")
    key = "snowflake.topic2table.map"
    tables = _topic_map(config, key)
    # The connector also reads each key of the map as a regular expression, and DataHub does not.
    patterns = [name for name in tables if not _SQL_NAME.fullmatch(name)]
    for topic in topics:
        if topic not in tables and any(_may_match(pattern, topic) for pattern in patterns):
            raise NotDerivedError(f"a pattern in {key} might match an input's topic")
    return [f"{database}.{schema}.{_table(topic, tables, key)}" for topic in topics]


def _may_match(pattern: str, topic: str) -> bool:
    # A pattern made of a topic's characters has only dots to interpret, so it is safe to run.
    return not _TOPIC.fullmatch(pattern) or bool(re.fullmatch(pattern, topic))


def _bigquery(config: Config, topics: list[str]) -> list[str]:
    project = _plain_name(config, "project", _CLOUD_PROJECT)
    dataset = _plain_name(config, "defaultDataset")
    if "topic2table.map" in config:
        raise NotDerivedError("DataHub reads topic2table.map, and the connector does not")
    key = "topic2TableMap"
    mapped = _topic_map(config, key)
    tables = [_table(topic, mapped, key) for topic in topics]
    is_plain = all(map(_IDENTIFIER.fullmatch, tables))
    if not is_plain and _value(config, "sanitizeTopics", "false").lower() != "false":
        raise NotDerivedError("sanitizeTopics might change a table's name")
    return [f"{project}.{dataset}.{table}" for table in tables]


def _s3(config: Config, topics: list[str]) -> list[str]:
    bucket = _plain_name(config, "s3.bucket.name", _TOPIC)  # A bucket has a topic's characters.
    folder = f"{bucket}/{_value(config, 'topics.dir', 'topics')}"
    if config.get("directory.delim", "/") != "/":
        raise NotDerivedError("directory.delim is not a slash")
    paths = [f"{folder}/{topic}" for topic in topics]
    if any("" in path.split("/") for path in paths):
        raise NotDerivedError("topics.dir or a topic leaves a segment of the path empty")
    return paths


def _postgres(config: Config, topics: list[str]) -> list[str]:
    database, parameters = _jdbc_url(config)
    schemas = [value for key, value in parameters if key == "currentSchema"]
    if len(schemas) > 1 or not all(map(_SQL_NAME.fullmatch, schemas)):
        raise NotDerivedError("currentSchema in connection.url is not one plain name")
    if not schemas and (
        "schema" in dict(parameters) or "schema.name" in config or "db.schema" in config
    ):
        raise NotDerivedError("the schema is set otherwise than by currentSchema in connection.url")
    schema = schemas[0] if schemas else "public"
    return [f"{database}.{schema}.{table}" for table in _jdbc_tables(config, topics)]


def _mysql(config: Config, topics: list[str]) -> list[str]:
    database, _ = _jdbc_url(config)
    return [f"{database}.{table}" for table in _jdbc_tables(config, topics)]


def _jdbc_url(config: Config) -> tuple[str, list[tuple[str, str]]]:
    """The database, and the parameters."""
    url = _JDBC_URL.fullmatch(_value(config, "connection.url"))
    query = (url and url["query"]) or ""
    # In user:pass/word?x@host, what looks like the database is part of a password.
    if not url or (":" in url["server"] and "@" in query):
        raise NotDerivedError("connection.url does not plainly name one server and one database")
    parameters = [parameter.partition("=")[::2] for parameter in query.split("&")]
    if any(key in _JDBC_OVERRIDES for key, _ in parameters):
        raise NotDerivedError("a parameter in connection.url might change the database or schema")
    return url["database"], parameters


def _jdbc_tables(config: Config, topics: list[str]) -> list[str]:
    table_format = _value(config, "table.name.format", "${topic}", allowed="${topic}")
    tables = [table_format.replace("${topic}", topic) for topic in topics]
    if any("." in table for table in tables):
        raise NotDerivedError("the table's name, from table.name.format or the topic, holds a dot")
    if not table_format or not set(table_format).isdisjoint('"`'):
        raise NotDerivedError("table.name.format is empty, or holds quotes")
    return tables


def _table(topic: str, tables: dict[str, str], key: str) -> str:
    if topic in tables:
        if not _SQL_NAME.fullmatch(tables[topic]):
            raise NotDerivedError(f"a table in {key} is no plain name")
        return tables[topic]
    if not _IDENTIFIER.fullmatch(topic):
        raise NotDerivedError(f"an input's topic is no plain identifier, and is not in {key}")
    return topic


def _topic_map(config: Config, key: str) -> dict[str, str]:
    pairs = [[side.strip() for side in item.split(":")] for item in _items(_value(config, key, ""))]
    tables = {pair[0]: pair[1] for pair in pairs if len(pair) == 2 and all(pair)}
    if len(tables) != len(pairs):
        raise NotDerivedError(f"{key} is not a list of topic:table, with each topic once")
    return tables


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _plain_name(config: Config, key: str, form: re.Pattern[str] = _SQL_NAME) -> str:
    """Anything else may be a URL or a credential under the wrong key."""
    name = _value(config, key)
    if not form.fullmatch(name):
        raise NotDerivedError(f"{key} is no plain name")
    return name


def _value(config: Config, key: str, default: str | None = None, allowed: str = "") -> str:
    """A value without variables other than `allowed`. Without a default, it is required."""
    value = config.get(key, default)
    if value is None and key in config:
        raise NotDerivedError(f"{key} is not text")
    if value is None or (default is None and not value):
        raise NotDerivedError(f"{key} is missing or empty")
    if "${" in value.replace(allowed, ""):
        raise NotDerivedError(f"{key} holds a ${{...}} variable")
    # Kafka Connect trims a value, and DataHub trims only the items of a list.
    if default != "" and value != value.strip():
        raise NotDerivedError(f"{key} starts or ends with a space")
    return value


PLATFORMS: dict[str, Callable[[Config, list[str]], list[str]]] = {
    "bigquery": _bigquery,
    "mysql": _mysql,
    "postgres": _postgres,
    "s3": _s3,
    "snowflake": _snowflake,
}

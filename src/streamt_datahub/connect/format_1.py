"""Keeps a build of format 1 to the destinations that this format has always had.

Those are the ones whose name stands in the configuration, part for part. So such a build gains no
destination, and loses one only where the connector writes another.
"""

import re

from streamt_datahub.connect import jdbc
from streamt_datahub.connect.config import PLAIN_NAME, Config, NotDerivedError
from streamt_datahub.connect.connectors import SHORT_NAMES
from streamt_datahub.connect.transforms import KAFKA

_CONNECTORS = {*SHORT_NAMES, *SHORT_NAMES.values()}
_IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_URL = re.compile(
    r"jdbc:\w+://(?:[^/?@]*@)?(?:\[[^]]*\]|[^/:]+)(?::[0-9]+)?/[^?]+"
    r"(?!.*[?&](?:dbname|PGDBNAME|options)\b)(?:\?.*)?"
)


def format_1_name(connector: str, platform: str, config: Config, topic: str, table: str) -> str:
    """The name that format 1 has for the table. `config` is as written, without streamt's masks."""
    kinds = [config.text(f"transforms.{alias}.type", "") for alias in config.items("transforms")]
    is_simple = (
        connector in _CONNECTORS
        and not config.has("topics")
        and all(kind.startswith(KAFKA) and "Router" not in kind for kind in kinds)
    )
    name = _written_name(platform, config, topic) if is_simple else ""
    if (name.upper() if platform == "snowflake" else name) != table:
        raise NotDerivedError("deriving it needs format: 2 in datahub.yml")
    return name


def _written_name(platform: str, config: Config, topic: str) -> str:
    def value(key: str, default: str = "") -> str:
        return config.values.get(key, default) or ""

    def mapped(key: str) -> str:
        tables = config.pairs(key)
        has_pattern = platform == "snowflake" and not all(
            PLAIN_NAME.fullmatch(each) or re.fullmatch("[A-Za-z0-9._-]+", each) for each in tables
        )
        return tables.get(topic, topic if _IDENTIFIER.fullmatch(topic) and not has_pattern else "")

    if platform == "snowflake":
        schema = f"{value('snowflake.database.name')}.{value('snowflake.schema.name')}"
        return f"{schema}.{mapped('snowflake.topic2table.map')}"
    if platform == "bigquery":
        table = mapped("topic2TableMap")
        if _IDENTIFIER.fullmatch(table) or not config.flag("sanitizeTopics"):
            return f"{value('project')}.{value('defaultDataset')}.{table}"
    if platform == "s3" and value("directory.delim", "/") == "/":
        return f"{value('s3.bucket.name')}/{value('topics.dir', 'topics')}/{topic}"
    table, url = value("table.name.format", "${topic}").replace("${topic}", topic), value(jdbc.URL)
    is_plain = _URL.fullmatch(url) and "${" not in url and url == url.strip() and "." not in table
    if platform in ("mysql", "postgres") and is_plain:
        database, parameters = jdbc.read_url(config)
        schemas = [text for key, text in parameters if key == "currentSchema"] or ["public"]
        return ".".join([database, *(schemas if platform == "postgres" else ()), table])
    return ""

"""Finds a misspelt key in a sink's configuration, which Connect would ignore without an error."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from streamt_datahub.base.text import intended_key
from streamt_datahub.connect.chain import MAX_TRANSFORMS
from streamt_datahub.connect.config import DOTTED_NAME
from streamt_datahub.connect.connectors import CONNECTORS, SHORT_NAMES
from streamt_datahub.connect.transforms import KAFKA, TRANSFORMS

# The keys that decide what a sink reads, what it needs of its records, and where it writes which
# columns. None of them is taken for a misspelling of another.
_OF_CONNECT = """
    connector.class errors.deadletterqueue.topic.name key.converter predicates topics.regex
    transforms value.converter
"""
_OF_KNOWN_CONNECTORS = """
    auto.evolve collection.name.format connection.uri connection.url delete.enabled
    field.exclude.list field.include.list fields.whitelist insert.mode pk.fields pk.mode
    primary.key.fields primary.key.mode quote.identifiers quote.sql.identifiers schema.evolution
    table.name.format

    snowflake.database.name snowflake.enable.schematization snowflake.schema.name
    snowflake.topic2table.map snowflake.url.name

    collection database defaultDataset project sanitize.field.names sanitize.topics
    sanitizeFieldNames sanitizeTopics topic2table.map topic2TableMap topics

    aws.s3.bucket.name file.name.prefix file.name.template format.output.fields gcs.bucket.name
    partition.field.name partitioner.class s3.bucket.name store.kafka.keys topics.dir

    iceberg.tables key.ignore topic.index.map topic.to.external.resource.mapping
"""
# The three parts of a key such as `transforms.drop.exclude` are a kind, an alias and one of these.
_KINDS = "transforms", "predicates"
_OF_KNOWN_STEPS = (
    *("blacklist", "exclude", "field", "fields", "include", "negate", "pattern", "predicate"),
    *("regex", "renames", "replacement", "spec", "type", "whitelist"),
)


def misspelt_settings(connector: object, config: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each key that is one letter away from a known key which is not set, with that key."""
    is_known = isinstance(connector, str) and SHORT_NAMES.get(connector, connector) in CONNECTORS
    aliases = [key.split(".")[1] for key in config if key.count(".") == 2 and key.endswith(".type")]
    aliases = list(filter(DOTTED_NAME.fullmatch, aliases[:MAX_TRANSFORMS]))
    for key in config:
        meant = _meant_setting(key, is_known) or _meant_key_of_step(key, config, aliases)
        if meant and meant not in config:
            yield key, meant


@lru_cache(maxsize=1024)
def _meant_setting(key: str, is_known_connector: bool) -> str | None:
    known = _OF_CONNECT + _OF_KNOWN_CONNECTORS if is_known_connector else _OF_CONNECT
    return _nearest(key, known.split())


def _meant_key_of_step(key: str, config: Mapping[str, object], aliases: list[str]) -> str | None:
    """Only for a transform or a predicate that we know, since another may have any keys."""
    if key.count(".") != 2:
        return None
    kind, alias, name = key.split(".")
    parts = _nearest(kind, _KINDS), _nearest(alias, aliases), _nearest(name, _OF_KNOWN_STEPS)
    step = f"{parts[0]}.{parts[1]}"
    class_name = config.get(f"{step}.type")
    if not isinstance(class_name, str):
        return None
    is_known = class_name in TRANSFORMS or class_name.startswith(f"{KAFKA}predicates.")
    return f"{step}.{parts[2]}" if is_known and parts[2] else None


def _nearest(typed: str, known: Sequence[str]) -> str | None:
    return typed if typed in known else intended_key(typed, tuple(known))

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
    reporter.error.topic.name transforms value.converter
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
    partition.field.name partitioner.class s3.bucket.name store.kafka.keys store.url topics.dir

    iceberg.tables key.ignore topic.index.map topic.to.external.resource.mapping
"""
_PREDICATES = f"{KAFKA}predicates."
# The last part of a key such as `transforms.drop.exclude`. The rest of it names a step.
_OF_STEPS = (
    *("blacklist", "exclude", "field", "fields", "include", "negate", "pattern", "predicate"),
    *("regex", "renames", "replacement", "spec", "type", "whitelist"),
)


def misspelt_settings(connector: object, config: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each key that is one letter away from a known key which is not set, with that key."""
    is_known = isinstance(connector, str) and SHORT_NAMES.get(connector, connector) in CONNECTORS
    steps = [key.removesuffix(".type") for key, value in config.items() if _is_step(key, value)]
    steps = steps[:MAX_TRANSFORMS]
    without_dots = {
        f"{step}{name}".replace(".", ""): f"{step}.{name}" for step in steps for name in _OF_STEPS
    }
    for key in config:
        meant = (
            _meant_setting(key, is_known)
            or without_dots.get(key.replace(".", ""))
            or _meant_key_of_step(key, config, steps)
        )
        if meant and meant not in config:
            yield key, meant


def _is_step(key: str, value: object) -> bool:
    """Whether it gives a transform or a predicate a type that we know. Another may have any key."""
    is_known = type(value) is str and (value in TRANSFORMS or value.startswith(_PREDICATES))
    return is_known and key.endswith(".type") and DOTTED_NAME.fullmatch(key) is not None


@lru_cache(maxsize=1024)
def _meant_setting(key: str, is_known_connector: bool) -> str | None:
    known = _OF_CONNECT + _OF_KNOWN_CONNECTORS if is_known_connector else _OF_CONNECT
    return _nearest(key, known.split())


def _meant_key_of_step(key: str, config: Mapping[str, object], steps: list[str]) -> str | None:
    typed, _, name = key.rpartition(".")
    if typed not in steps and f"{typed}.type" in config:
        return None
    step, meant = _nearest(typed, steps), _nearest(name, _OF_STEPS)
    return f"{step}.{meant}" if step and meant else None


def _nearest(typed: str, known: Sequence[str]) -> str | None:
    return typed if typed in known else intended_key(typed, tuple(known))

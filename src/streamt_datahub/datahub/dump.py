"""Reads what one of DataHub's sources wrote to a file sink."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from streamt_datahub.base.system import ReviewError
from streamt_datahub.datahub.entities import (
    Entity,
    Json,
    dataset_on,
    member,
    possible_instances,
    read_entities,
    recorded_instance,
    schema_fields,
    texts,
)
from streamt_datahub.datahub.ids import parse_dataset
from streamt_datahub.datahub.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.model import Dataset, DatasetId


class Dumped(NamedTuple):
    """A topic or a table, with its datasetProperties and the fields of its schemaMetadata."""

    dataset: Dataset
    properties: Json
    schema: list[Any]


def read_dumps(paths: Sequence[str]) -> dict[DatasetId, Dumped]:
    """The topics and tables that ingesting these dumps in turn would leave."""
    document: list[Any] = []
    entities: dict[str, Entity] = {}
    for path in paths:
        records, found = _read_dump(path)
        document += records
        for urn, entity in found.items():
            entities.setdefault(urn, entity).aspects.update(entity.aspects)
    # A subject may have a topic's name, and then the source gives that URN both subtypes in turn.
    subtypes = [record for record in document if record.get("aspectName") == "subTypes"]
    first_subtypes, _ = read_entities(subtypes[::-1])
    dumped = {}
    for urn, entity in entities.items():
        if (key := parse_dataset(urn)) and _holds_data(entity, first_subtypes.get(urn, entity)):
            properties = entity.aspects.get("datasetProperties", {})
            instances = recorded_instance(entity, key.name) or _instances(key, properties)
            dumped[key] = Dumped(dataset_on(instances, key), properties, schema_fields(entity))
    return dumped


def _read_dump(path: str) -> tuple[list[Any], dict[str, Entity]]:
    try:
        document = parse_json(read_file(path))
        if type(document) is not list:
            raise MalformedJsonError("$", "not an array, as DataHub's file sink writes")
        entities, unreadable = read_entities(document)
        if unreadable:
            raise unreadable[0]
    except MalformedJsonError as error:
        raise ReviewError("invalid-dump", path, str(error)) from None
    return document, entities


def _holds_data(entity: Entity, earlier: Entity) -> bool:
    """Whether a dataset is real: not soft-deleted, and no schema subject without a topic."""
    is_subject = all(
        texts(each.aspects.get("subTypes"), "typeNames") == ["Schema"] for each in (entity, earlier)
    )
    return not is_subject and not member(entity.aspects.get("status"), "removed", bool)


def _instances(key: DatasetId, properties: Json) -> tuple[str, ...]:
    """The instances that a dumped dataset may be on.

    Older Kafka sources record no instance, but their `name` is the bare topic.
    """
    topic = member(properties, "name", str) if key.platform == "kafka" else ""
    if topic and f".{key.name}".lower().endswith(f".{topic}".lower()):
        return (key.name[: -len(topic) - 1],)
    return possible_instances([key.name])

"""Reads what DataHub's Kafka source wrote to a file sink."""

from streamt_datahub.artifact import urns
from streamt_datahub.artifact.errors import ReviewError
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.artifact.model import Dataset
from streamt_datahub.artifact.parse import recorded_instance
from streamt_datahub.artifact.records import Json, member, read_entities


def read_dump(path: str) -> dict[str, Dataset]:
    """The Kafka datasets of the dump, by URN, without those that it soft-deletes."""
    try:
        document = parse_json(read_file(path))
        if type(document) is not list:
            raise MalformedJsonError("$", "not an array, as DataHub's file sink writes")
        entities, unreadable = read_entities(document)
        if unreadable:
            raise unreadable[0]
    except MalformedJsonError as error:
        raise ReviewError("invalid-dump", path, str(error)) from None
    datasets = {}
    for urn, entity in entities.items():
        parts, status = urns.parse_dataset(urn), entity.aspects.get("status", {})
        if parts and parts.platform == "kafka" and not status.get("removed"):
            properties = entity.aspects.get("datasetProperties", {})
            instances = recorded_instance(entity, parts.name) or _instances(parts, properties)
            datasets[urn] = Dataset(urn, entity.position, parts, instances, properties)
    return datasets


def _instances(parts: urns.DatasetUrn, properties: Json) -> tuple[str, ...]:
    """Older sources record no instance, but their `name` is the bare topic."""
    topic = member(properties, "name", str)
    if topic and f".{parts.name}".lower().endswith(f".{topic}".lower()):
        return (parts.name[: -len(topic) - 1],)
    return urns.possible_instances([parts.name])

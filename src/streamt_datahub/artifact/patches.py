"""Reads what a build's patches add. A patch that makes no sense adds nothing."""

from functools import lru_cache

from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_text
from streamt_datahub.artifact.model import Slots
from streamt_datahub.artifact.records import Entity, Json, member
from streamt_datahub.datahub.patches import CONTRACT_PATH, CONTRACT_STATUS, DESCRIPTION_PATH


def slots_of(entity: Entity) -> Slots | None:
    tags, owners = entity.patches.get("globalTags"), entity.patches.get("ownership")
    return None if tags is None or owners is None else Slots(_entries(tags), _entries(owners))


def patched_properties(entity: Entity) -> Json:
    """In the shape of datasetProperties."""
    properties: Json = {}
    for operation in _operations(entity.patches.get("datasetProperties", "[]")):
        path, value = member(operation, "path", str), member(operation, "value", str)
        if path == DESCRIPTION_PATH:
            properties["description"] = value
        elif path == CONTRACT_PATH:
            properties["customProperties"] = {CONTRACT_STATUS: value}
    return properties


@lru_cache(maxsize=4096)  # Most entities share their tags and their owner with many others.
def _entries(slot: str) -> tuple[str, ...]:
    return tuple(urn for operation in _operations(slot) for urn in member(operation, "value", dict))


def _operations(patch: str) -> list[object]:
    try:
        payload = parse_text(patch)
    except MalformedJsonError:
        return []
    return payload if type(payload) is list else member(payload, "patch", list)

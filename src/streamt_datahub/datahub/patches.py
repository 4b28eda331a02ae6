"""Proposals, and the patches that change our part of an aspect and leave the rest to others.

A slot is the part of `globalTags` or `ownership` that is attributed to our flow. One patch replaces
it whole, so a removal needs no memory of what was written before.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from streamt_datahub.datahub.plain import upsert

Json = dict[str, Any]

CONTRACT_STATUS = "streamt.contract.status"
DESCRIPTION_PATH = "/description"
CONTRACT_PATH = f"/customProperties/{CONTRACT_STATUS}"

_SOURCE_KEY = "attribution\u241fsource"
_ROLE = "TECHNICAL_OWNER"
# ASCII, because a payload travels as bytes, and the SDK's emitters corrupt other characters.
_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def status(entity_type: str, urn: str, removed: bool) -> Json:
    return upsert(entity_type, urn, "status", {"removed": removed})


def tag_slot(entity_type: str, urn: str, flow_urn: str, tags: tuple[str, ...]) -> Json:
    return _patch(entity_type, urn, "globalTags", _tag_slot(flow_urn, tags))


def owner_slot(entity_type: str, urn: str, flow_urn: str, owners: tuple[str, ...]) -> Json:
    return _patch(entity_type, urn, "ownership", _owner_slot(flow_urn, owners))


def empty_slots(urn: str, entity_type: str, flow_urn: str) -> list[Json]:
    return [slot(entity_type, urn, flow_urn, ()) for slot in (tag_slot, owner_slot)]


def add_properties(urn: str, values: dict[str, str]) -> Json:
    """`values` is by path."""
    operations = [{"op": "add", "path": path, "value": value} for path, value in values.items()]
    return _patch("dataset", urn, "datasetProperties", _compact(operations))


def remove_properties(urn: str, paths: Iterable[str]) -> Json:
    operations = [{"op": "remove", "path": path, "value": {}} for path in paths]
    return _patch("dataset", urn, "datasetProperties", _compact(operations))


@lru_cache(maxsize=4096)  # Most entities share their tags and their owner with many others.
def _tag_slot(flow_urn: str, tags: tuple[str, ...]) -> str:
    entries = {tag: {"attribution": _attribution(flow_urn), "tag": tag} for tag in tags}
    return _slot("tags", ["tag"], flow_urn, entries)


@lru_cache(maxsize=4096)
def _owner_slot(flow_urn: str, owners: tuple[str, ...]) -> str:
    # DataHub's own transformer keys owners by source and owner alone. That would merge two roles
    # that somebody else gave one person, so the role is a key too.
    entry = {"attribution": _attribution(flow_urn), "type": _ROLE}
    entries = {owner: {_ROLE: {"": {**entry, "owner": owner}}} for owner in owners}
    return _slot("owners", ["owner", "type", "typeUrn"], flow_urn, entries)


def _attribution(flow_urn: str) -> Json:
    return {"actor": "urn:li:corpuser:__ingestion", "source": flow_urn, "time": 0}


def _slot(array: str, keys: list[str], flow_urn: str, entries: Json) -> str:
    path = f"/{array}/{flow_urn.replace('~', '~0').replace('/', '~1')}"
    return _compact(
        {
            "arrayPrimaryKeys": {array: [_SOURCE_KEY, *keys]},
            "forceGenericPatch": True,
            "patch": [{"op": "add", "path": path, "value": entries}],
        }
    )


def _patch(entity_type: str, urn: str, aspect_name: str, payload: str) -> Json:
    """The raw form, which alone survives both of the SDK's emitters."""
    return {
        "aspect": {"contentType": "application/json-patch+json", "value": payload},
        "aspectName": aspect_name,
        "changeType": "PATCH",
        "entityType": entity_type,
        "entityUrn": urn,
    }

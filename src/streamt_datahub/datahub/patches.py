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
ROLE = "TECHNICAL_OWNER"

_SOURCE_KEY = "attribution\u241fsource"
# The keys of an entry, after its source. DataHub's own transformer keys owners by source and owner
# alone. That would merge two roles that somebody else gave one person, so the role is a key too.
_ENTRY_KEYS = {"tags": ["tag"], "owners": ["owner", "type", "typeUrn"]}
# ASCII, because a payload travels as bytes, and the SDK's emitters corrupt other characters.
_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def status(entity_type: str, urn: str, removed: bool) -> Json:
    return upsert(entity_type, urn, "status", {"removed": removed})


def tag_slot(entity_type: str, urn: str, flow_urn: str, tags: tuple[str, ...]) -> Json:
    return _patch(entity_type, urn, "globalTags", _tag_slot(flow_urn, tags))


def owner_slot(entity_type: str, urn: str, flow_urn: str, owners: tuple[str, ...]) -> Json:
    return _patch(entity_type, urn, "ownership", _owner_slot(flow_urn, owners))


def add_properties(urn: str, values: dict[str, str]) -> Json:
    """A patch that sets a dataset's properties. `values` has each under its path."""
    operations = [{"op": "add", "path": path, "value": value} for path, value in values.items()]
    return plain("dataset", urn, "datasetProperties", operations)


def remove_properties(urn: str, paths: Iterable[str]) -> Json:
    operations = [{"op": "remove", "path": path, "value": {}} for path in paths]
    return plain("dataset", urn, "datasetProperties", operations)


def plain(entity_type: str, urn: str, aspect_name: str, operations: list[Json]) -> Json:
    """A patch that the server applies with its own keys for the aspect."""
    return _patch(entity_type, urn, aspect_name, _compact(operations))


def remove_unattributed(entity_type: str, urn: str, aspect_name: str, urns: Iterable[str]) -> Json:
    """Take off the tags or owners that plain patches added, and none that is in a slot."""
    array, role = ("tags", ()) if aspect_name == "globalTags" else ("owners", (ROLE, ""))
    paths = [pointer(array, "", each, *role) for each in urns]
    operations = [{"op": "remove", "path": path, "value": {}} for path in paths]
    return _patch(entity_type, urn, aspect_name, _keyed(array, operations))


def pointer(*keys: str) -> str:
    return "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in keys)


@lru_cache(maxsize=4096)  # Most entities share their tags and their owner with many others.
def _tag_slot(flow_urn: str, tags: tuple[str, ...]) -> str:
    entries = {tag: {"attribution": _attribution(flow_urn), "tag": tag} for tag in tags}
    return _slot("tags", flow_urn, entries)


@lru_cache(maxsize=4096)
def _owner_slot(flow_urn: str, owners: tuple[str, ...]) -> str:
    entry = {"attribution": _attribution(flow_urn), "type": ROLE}
    entries = {owner: {ROLE: {"": {**entry, "owner": owner}}} for owner in owners}
    return _slot("owners", flow_urn, entries)


def _attribution(flow_urn: str) -> Json:
    return {"actor": "urn:li:corpuser:__ingestion", "source": flow_urn, "time": 0}


def _slot(array: str, flow_urn: str, entries: Json) -> str:
    return _keyed(array, [{"op": "add", "path": pointer(array, flow_urn), "value": entries}])


def _keyed(array: str, operations: list[Json]) -> str:
    keys = {array: [_SOURCE_KEY, *_ENTRY_KEYS[array]]}
    return _compact({"arrayPrimaryKeys": keys, "forceGenericPatch": True, "patch": operations})


def _patch(entity_type: str, urn: str, aspect_name: str, payload: str) -> Json:
    """A PATCH proposal in its raw form, the only one that survives both of the SDK's emitters."""
    return {
        "aspect": {"contentType": "application/json-patch+json", "value": payload},
        "aspectName": aspect_name,
        "changeType": "PATCH",
        "entityType": entity_type,
        "entityUrn": urn,
    }

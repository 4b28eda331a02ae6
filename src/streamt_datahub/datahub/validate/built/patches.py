"""Reads the payload of a patch, and accepts only those that cannot erase what others wrote."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from streamt_datahub.base.text import description_flaw
from streamt_datahub.datahub.validate.built.grammar import parse_owner, parse_tag
from streamt_datahub.datahub.validate.grammar import parse_flow

_PROPERTY_PATHS = "/description", "/customProperties/streamt.contract.status"
# What taking a payload apart raises when it has another form.
_UNEXPECTED = ValueError, LookupError, TypeError, AttributeError, RecursionError
_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


class Slot(NamedTuple):
    flow_urn: str
    urns: tuple[str, ...]


# Each reader takes from the payload what may vary, writes the one payload that says just that,
# and compares the texts. It gives None for any other payload.


@lru_cache(maxsize=4096)
def read_tag_slot(text: str) -> Slot | None:
    def entry(tag: str, attribution: Any) -> Any:
        parse_tag(tag)
        return {"attribution": attribution, "tag": tag}

    return _read_slot(text, "tags", ["tag"], entry)


@lru_cache(maxsize=4096)
def read_owner_slot(text: str) -> Slot | None:
    def entry(owner: str, attribution: Any) -> Any:
        parse_owner(owner)
        role = "TECHNICAL_OWNER"
        return {role: {"": {"attribution": attribution, "owner": owner, "type": role}}}

    return _read_slot(text, "owners", ["owner", "type", "typeUrn"], entry)


def read_additions(text: str) -> list[str] | None:
    """The paths of the properties that are set."""
    try:
        values = {each["path"]: each["value"] for each in json.loads(text)}
        description, status = map(values.get, _PROPERTY_PATHS)
        is_allowed = status in (None, "declared", "enforced") and not (
            description is not None and description_flaw(description)
        )
    except _UNEXPECTED:
        return None
    present = {path: values[path] for path in _PROPERTY_PATHS if values.get(path)}
    return _paths_if_equal(text, "add", present) if is_allowed else None


def read_removals(text: str) -> list[str] | None:
    """The paths of the properties that are removed."""
    return _paths_if_equal(text, "remove", {path: {} for path in _PROPERTY_PATHS if path in text})


def _paths_if_equal(text: str, operation: str, values: dict[str, Any]) -> list[str] | None:
    expected = [{"op": operation, "path": path, "value": value} for path, value in values.items()]
    return list(values) if values and text == _compact(expected) else None


def _read_slot(
    text: str, array: str, keys: list[str], entry: Callable[[str, Any], Any]
) -> Slot | None:
    try:
        operation = json.loads(text)["patch"][0]
        flow_urn = (
            operation["path"].removeprefix(f"/{array}/").replace("~1", "/").replace("~0", "~")
        )
        parse_flow(flow_urn)
        attribution = {"actor": "urn:li:corpuser:__ingestion", "source": flow_urn, "time": 0}
        entries = {urn: entry(urn, attribution) for urn in operation["value"]}
    except _UNEXPECTED:
        return None
    path = f"/{array}/{flow_urn.replace('~', '~0').replace('/', '~1')}"
    expected = {
        "arrayPrimaryKeys": {array: ["attribution\u241fsource", *keys]},
        "forceGenericPatch": True,
        "patch": [{"op": "add", "path": path, "value": entries}],
    }
    return Slot(flow_urn, tuple(entries)) if text == _compact(expected) else None

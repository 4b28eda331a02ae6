"""Applies one proposal to one aspect: with DataHub's Java classes, or with a model of them."""

import copy
import json
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
# From a proposal whose aspect is text, the stored value, and whether an entry may lack a key that
# a patch addresses it by, to the next value.
Engine = Callable[[Json, Json | None, bool], Json]

# The keys by which a plain patch addresses each array.
_PLAIN_KEYS = {
    "globalTags": {"tags": ["tag"]},
    "ownership": {"owners": ["owner", "type"]},
    "datasetProperties": {},
}
_DEFAULTS: dict[str, Json] = {
    "globalTags": {"tags": []},
    "ownership": {"owners": []},
    "datasetProperties": {"customProperties": {}, "tags": []},
}


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def model(proposal: Json, stored: Json | None, allows_missing_keys: bool) -> Json:
    """The engine for tests that have no Java. It checks no schema."""
    name, payload = proposal["aspectName"], json.loads(proposal["aspect"]["value"])
    if proposal["changeType"] == "UPSERT":
        return dict(payload)
    if isinstance(payload, list):
        payload = {"arrayPrimaryKeys": _PLAIN_KEYS[name], "patch": payload}
    value = copy.deepcopy(stored or _DEFAULTS[name])
    arrays = payload["arrayPrimaryKeys"]
    for array, keys in arrays.items():
        value[array] = _nest(value[array], keys, allows_missing_keys)
    for operation in payload["patch"]:
        *parents, last = [
            each.replace("~1", "/").replace("~0", "~") for each in operation["path"].split("/")[1:]
        ]
        parent = value
        for key in parents:
            parent = parent.setdefault(key, {})
        if operation["op"] == "add":
            parent[last] = operation["value"]
        else:
            parent.pop(last, None)
    for array, keys in arrays.items():
        value[array] = list(_flatten(value[array], len(keys)))
    return value


def _nest(entries: list[Json], keys: list[str], allows_missing_keys: bool) -> Json:
    """Entries whose keys are all equal are merged into one."""
    tree: Json = {}
    for entry in entries:
        node = tree
        for key in keys:
            found: Any = entry
            for step in key.split("\u241f"):
                found = (found or {}).get(step)
            if found is None and not allows_missing_keys:
                raise RefusedError(500, f"Invalid key path: {key}")
            node = node.setdefault(found or "", {})
        node.update(entry)
    return tree


def _flatten(tree: Json, depth: int) -> Iterator[Json]:
    if not depth:
        yield tree
    for child in tree.values() if depth else ():
        yield from _flatten(child, depth - 1)


def java(ask: Callable[[Json], Json]) -> Engine:
    """The engine of DataHub's own classes. `ask` comes from `oracle.server.harness.applying`."""

    def apply(proposal: Json, stored: Json | None, allows_missing_keys: bool) -> Json:
        question = {"proposal": proposal, "modelled": allows_missing_keys}
        answer = ask(question if stored is None else {**question, "stored": stored})
        if "value" not in answer:
            raise RefusedError(500 if answer["check"] == "patch" else 422, answer["message"])
        value: Json = answer["value"]
        return value

    return apply

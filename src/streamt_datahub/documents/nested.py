"""Looks for keys inside blocks that are otherwise not read."""

from collections.abc import Set
from typing import Any, NamedTuple

from streamt_datahub.documents.yaml_reader import Node

LIST_ENTRY = "-"

# Deeper than the blocks of any project go, so deeper than a slip in indentation can land.
_DEPTH = 6


class Nested(NamedTuple):
    key: str
    node: Node
    siblings: dict[str, Node]
    # The keys that lead to the mapping that holds it, with LIST_ENTRY for a step into a list.
    path: tuple[str, ...]


def value_at(value: Any, *path: str) -> Any:
    """The value under these keys, or None if the path leads through anything but mappings."""
    for key in path:
        value = value[key].value if type(value) is dict and key in value else None
    return value


def find_nested(members: dict[str, Node], blocks: Set[str], wanted: Set[str]) -> list[Nested]:
    """Each of the `wanted` keys that stands anywhere under one of the keys in `blocks`."""
    found: list[Nested] = []
    for key, node in members.items():
        if key in blocks and type(node.value) is not str:
            _search(node.value, (key,), wanted, found)
    return found


def _search(value: object, path: tuple[str, ...], wanted: Set[str], found: list[Nested]) -> None:
    if len(path) > _DEPTH:
        return
    if type(value) is dict:
        for key, node in value.items():
            if key in wanted:
                found.append(Nested(key, node, value, path))
            if node.value and type(node.value) is not str:
                _search(node.value, (*path, key), wanted, found)
    elif type(value) is list:
        path = (*path, LIST_ENTRY)
        for node in value:
            if node.value and type(node.value) is not str:
                _search(node.value, path, wanted, found)

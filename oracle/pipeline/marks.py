"""Gives each field of a source a value of its own, and finds those values again."""

import hashlib
import re
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

# A chosen value that is shorter than this would be found by chance, so it is not looked for.
_SHORTEST = 8
_MAP_KEY = "entry"
_TYPE_TOKEN = re.compile(r"`[^`]*`|\w+(?:\(\d+\))?|[<>,]")


class Origin(NamedTuple):
    topic: str
    path: str


class Marks:
    """The values that were handed out. `chosen` sets some, such as those that a join compares."""

    def __init__(self, chosen: Mapping[Origin, str | int]) -> None:
        self._values = dict(chosen)

    def value(self, origin: Origin, flink_type: str) -> Any:
        """A value of that type, as JSON has it, with a mark in each of its fields."""
        return self._read_type(origin, deque(_TYPE_TOKEN.findall(flink_type)))

    def origins(self) -> dict[str, list[Origin]]:
        """The fields that hold each mark."""
        found: dict[str, list[Origin]] = {}
        for origin, value in self._values.items():
            if len(str(value)) >= _SHORTEST:
                found.setdefault(str(value), []).append(origin)
        return found

    def _read_type(self, origin: Origin, tokens: deque[str]) -> Any:
        kind = tokens.popleft().upper()
        if kind == "ROW":
            row = {}
            while tokens.popleft() != ">":  # It is the opening bracket or a comma otherwise.
                name = tokens.popleft().strip("`")
                row[name] = self._read_type(Origin(origin.topic, f"{origin.path}.{name}"), tokens)
            return row
        if kind in ("ARRAY", "MAP"):
            while tokens.popleft() != ("," if kind == "MAP" else "<"):
                pass
            element = self._read_type(origin, tokens)
            tokens.popleft()
            return {_MAP_KEY: element} if kind == "MAP" else [element]
        return self._values.setdefault(origin, _mark(kind, len(self._values)))


def _mark(kind: str, number: int) -> str | int:
    if kind == "STRING":
        return f"mark{number:05}x"
    if kind in ("INT", "BIGINT"):
        return 900_000_000 + number * 1009
    if kind == "TIMESTAMP(3)":
        return f"{datetime(2024, 1, 1) + timedelta(seconds=number)}.777"
    raise ValueError(f"no value of the type {kind} can be told from all others")


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """The path and text of each scalar of a JSON value. Arrays and maps add nothing to a path."""
    if isinstance(value, dict):
        for name, each in value.items():
            inner = f"{path}.{name}" if path else name
            yield from leaves(each, path if name == _MAP_KEY else inner)
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, path)
    elif value is not None:
        yield path, str(value)


def forms(mark: str) -> dict[str, str]:
    """What to look for, in lower case: the mark, and what streamt's `hash` makes of a text."""
    return {"clear": mark.lower(), "hashed": hashlib.md5(mark.encode()).hexdigest()}

"""The canonical bytes: `json.dumps` with sorted keys, two-space indent and raw non-ASCII text.

`json.dumps` itself falls back to slow generators when it indents, and holds every fragment at once.
"""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from json.encoder import encode_basestring
from typing import Any

_Write = Callable[[str], None]
_ITEMS_PER_CHUNK = 100
_EMPTY = {dict: "{}", list: "[]", bool: "false", int: "0", float: "0.0", type(None): "null"}


def canonical_bytes(document: list[Any]) -> bytes:
    buffer = BytesIO()  # Unlike one join() of everything, it never holds the bytes twice.
    for start in range(0, len(document), _ITEMS_PER_CHUNK):
        parts: list[str] = []
        _write_items(document[start : start + _ITEMS_PER_CHUNK], parts.append)
        parts[0] = ",\n  " if start else "[\n  "
        buffer.write("".join(parts).encode())
    buffer.write(b"\n]\n" if document else b"[]\n")
    return buffer.getvalue()


def _write_items(items: list[Any], write: _Write) -> None:
    """Write the items of a list.

    An upsert, the shape that most items have, takes a faster way to the same text.
    """
    for item in items:
        write(",\n  ")
        try:
            aspect, urn = item["aspect"]["json"], encode_basestring(item["entityUrn"])
            names = _upsert_names(item["aspectName"], item["changeType"], item["entityType"])
            is_upsert = len(item) == 5 and len(item["aspect"]) == 1
        except (KeyError, TypeError):
            is_upsert = False
        if is_upsert:
            write('{\n    "aspect": {\n      "json": ')
            _write_value(aspect, 3, write)
            write(f"{names}{urn}\n  }}")
        else:
            _write_value(item, 1, write)


@lru_cache
def _upsert_names(*values: str) -> str:
    """The text between an upsert's aspect and its URN."""
    lines = '"aspectName": {},', '"changeType": {},', '"entityType": {},', '"entityUrn": '
    return "\n    ".join(["", "}},", *lines]).format(*map(encode_basestring, values))


def _write_value(value: Any, depth: int, write: _Write) -> None:
    kind = type(value)
    if kind is dict and value:
        members, closing = _layout(depth, *value)
        for key, opening in members:
            member = value[key]
            write(opening)
            if type(member) is str:
                write(encode_basestring(member))
            elif member:
                _write_value(member, depth + 1, write)
            else:
                write(_EMPTY[type(member)])
        write(closing)
    elif kind is list and value:
        opening, separator, closing = _brackets(depth)
        for item in value:
            write(opening)
            _write_value(item, depth + 1, write)
            opening = separator
        write(closing)
    elif kind is str:
        write(encode_basestring(value))
    else:  # Python prints a number as JSON does, and True as true but for its case.
        write(repr(value).lower() if value else _EMPTY[kind])


@lru_cache
def _brackets(depth: int) -> tuple[str, str, str]:
    newline = "\n" + "  " * depth
    return f"[{newline}  ", f",{newline}  ", f"{newline}]"


@lru_cache
def _layout(depth: int, *keys: str) -> tuple[list[tuple[str, str]], str]:
    """The text around the values of an object with these keys.

    A file has few shapes of object, so each is sorted and punctuated only once.
    """
    newline = "\n" + "  " * depth
    members = [
        (key, f"{',' if position else '{'}{newline}  {encode_basestring(key)}: ")
        for position, key in enumerate(sorted(keys))
    ]
    return members, newline + "}"

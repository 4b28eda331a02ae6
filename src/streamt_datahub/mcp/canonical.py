"""The canonical bytes: `json.dumps` with sorted keys, two-space indent and raw non-ASCII text.

`json.dumps` itself falls back to slow generators when it indents, and holds every fragment at once.
"""

from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from json.encoder import encode_basestring
from typing import Any

_Write = Callable[[str], None]
_EMPTY = {dict: "{}", list: "[]", bool: "false", int: "0", float: "0.0", type(None): "null"}


def canonical_bytes(document: list[Any]) -> bytes:
    buffer = BytesIO()  # Unlike join(), it never holds the bytes twice.
    opening = "[\n  "
    for item in document:
        parts = [opening]
        if not _write_upsert(item, parts.append):
            _write_value(item, 1, parts.append)
        buffer.write("".join(parts).encode())
        opening = ",\n  "
    buffer.write(b"\n]\n" if document else b"[]\n")
    return buffer.getvalue()


def _write_upsert(item: Any, write: _Write) -> bool:
    """A faster way to the same text, for the shape that most items have. False for any other."""
    try:
        if len(item) != 5 or len(item["aspect"]) != 1:
            return False
        aspect, urn = item["aspect"]["json"], encode_basestring(item["entityUrn"])
        names = _names(item["aspectName"], item["changeType"], item["entityType"])
    except (KeyError, TypeError):
        return False
    write('{\n    "aspect": {\n      "json": ')
    _write_value(aspect, 3, write)
    write(f'\n    }},\n    {names},\n    "entityUrn": {urn}\n  }}')
    return True


@lru_cache
def _names(*values: str) -> str:
    template = '"aspectName": {},\n    "changeType": {},\n    "entityType": {}'
    return template.format(*map(encode_basestring, values))


def _write_value(value: Any, depth: int, write: _Write) -> None:
    kind = type(value)
    if not value and kind is not str:
        write(_EMPTY[kind])
    elif kind is dict:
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
    elif kind is list:
        opening, separator, closing = _brackets(depth)
        for item in value:
            write(opening)
            _write_value(item, depth + 1, write)
            opening = separator
        write(closing)
    else:
        write(encode_basestring(value) if kind is str else repr(value).lower())  # True is true.


@lru_cache
def _brackets(depth: int) -> tuple[str, str, str]:
    newline = "\n" + "  " * depth
    return f"[{newline}  ", f",{newline}  ", f"{newline}]"


@lru_cache
def _layout(depth: int, *keys: str) -> tuple[list[tuple[str, str]], str]:
    """A file has few shapes of object, so each is sorted and punctuated only once."""
    newline = "\n" + "  " * depth
    members = [
        (key, f"{',' if position else '{'}{newline}  {encode_basestring(key)}: ")
        for position, key in enumerate(sorted(keys))
    ]
    return members, newline + "}"

"""The canonical bytes: `json.dumps` with sorted keys, two-space indent and raw non-ASCII text.

`json.dumps` itself falls back to slow generators when it indents, and holds every fragment at once.
"""

import json
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any


def canonical_bytes(document: list[Any]) -> bytes:
    if not document:
        return b"[]\n"
    # Encoding item by item keeps one emoji from widening the whole text to four bytes a character.
    items = [_text(item, "\n  ").encode() for item in document]
    items[0] = b"[\n  " + items[0]
    items[-1] += b"\n]\n"
    return b",\n  ".join(items)


def _text(value: Any, newline: str) -> str:
    """`newline` is a line feed and the indent of the line on which the value starts."""
    if type(value) is dict:
        if not value:
            return "{}"
        members, inner, closing = _layout(newline, *value)
        text = ""
        for key, opening in members:
            member = value[key]
            if type(member) is str:
                text += opening + encode_basestring(member)
            else:
                text += opening + _text(member, inner)
        return text + closing
    if type(value) is list:
        if not value:
            return "[]"
        inner = newline + "  "
        return f"[{inner}{(',' + inner).join([_text(item, inner) for item in value])}{newline}]"
    return json.dumps(value, ensure_ascii=False)


@lru_cache
def _layout(newline: str, *keys: str) -> tuple[list[tuple[str, str]], str, str]:
    """An export has a dozen shapes of object, so each is sorted and punctuated only once."""
    inner = newline + "  "
    members = [
        (key, f"{',' if position else '{'}{inner}{encode_basestring(key)}: ")
        for position, key in enumerate(sorted(keys))
    ]
    return members, inner, newline + "}"

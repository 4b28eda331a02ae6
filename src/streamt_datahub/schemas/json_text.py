"""Parses a schema's JSON, with the comments that Avro's Java library allows."""

import json
import re
from typing import Any

from streamt_datahub.schemas.errors import MOST_FIELDS, MOST_LEVELS, OverLimitError, UnreadableError

# One level of a schema is at most four of JSON, as in an optional record.
_MOST_JSON_LEVELS = 5 * MOST_LEVELS
_MOST_OBJECTS = 10 * MOST_FIELDS

# A string or a comment may be unclosed, so no match fails after it has read far.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_NEXT_BRACKET = re.compile(rf'(?:[^"/{{}}\[\]]+|{_STRING})*({_COMMENT}|.|\Z)', re.DOTALL)
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|\w+|\S)", re.DOTALL)


class JsonObject(dict[str, Any]):
    """An object, with the line on which it opens."""

    __slots__ = ("line",)
    line: int


def parse_json(text: str) -> Any:
    """The value, in which each object is a JsonObject."""
    text, lines = _without_comments(_with_line_feeds(text))
    remaining = iter(lines)

    def with_line(pairs: list[tuple[str, Any]]) -> JsonObject:
        found = JsonObject(pairs)
        found.line = next(remaining)
        return found

    try:
        return json.loads(text, object_pairs_hook=with_line)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"it is not JSON (line {error.lineno} of it)") from None
    except ValueError:
        raise UnreadableError("a number in it has too many digits") from None


def tokens(text: str) -> list[str]:
    """The words, strings and signs of JSON or Protobuf, without comments and layout."""
    return list(filter(None, _TOKEN.findall(_with_line_feeds(text))))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _without_comments(text: str) -> tuple[str, list[int]]:
    """Also gives the first line of each object, in the order in which the objects close."""
    parts, kept_from = list[str](), 0
    opened: list[int] = []
    closed: list[int] = []
    line, counted_to = 1, 0
    for match in _NEXT_BRACKET.finditer(text):
        found, start = match[1], match.start(1)
        if found in ("{", "["):
            line, counted_to = line + text.count("\n", counted_to, start), start
            opened.append(line)
            if len(opened) > _MOST_JSON_LEVELS:
                raise OverLimitError(f"{MOST_LEVELS} levels")
        elif found == "]" and opened:
            opened.pop()
        elif found == "}" and opened:
            closed.append(opened.pop())
            if len(closed) > _MOST_OBJECTS:
                raise OverLimitError(f"{_MOST_OBJECTS:,} JSON objects")
        elif found.startswith("//") or found[2:].endswith("*/"):
            parts += text[kept_from:start], " ", "\n" * found.count("\n")
            kept_from = match.end()
    return "".join([*parts, text[kept_from:]]), closed

"""Turns YAML into a tree of text, lists and mappings that remembers positions.

It works on libyaml's events, so a scalar keeps its source text and no tag builds an object.
PyYAML's pure parser is never a fallback: it accepts different files. Errors are in our own words,
since libyaml's may quote the file.
"""

import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from sys import intern
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from streamt_datahub.base.errors import ExportError, Place, error_at
from streamt_datahub.documents.content import (
    FILE_VALUES,
    OVER_BUDGET,
    TOO_DEEP,
    TOO_MANY_VALUES,
    YAML_DEPTH,
    Budget,
    place_after,
)

_NULLS = {"", "~", "null", "Null", "NULL"}
_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = {
    "!",
    *(_CORE + name for name in ("str", "int", "float", "bool", "timestamp", "merge")),
}
_MAPPING_TAGS = {None, "!", _CORE + "map"}
_LIST_TAGS = {None, "!", _CORE + "seq"}
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")

# What an alias costs beyond its text, for each event that it repeats. Tiny values are cheap to
# write and not to hold.
_ALIASED_EVENT_BYTES = 32


class Unreadable(NamedTuple):
    """A value that is an error only if something reads it."""

    problem: str
    # What was written, only so that two versions of it can be compared.
    written: object


_UNKNOWN_TAG = "has a YAML tag that is not supported; remove it, or quote the value"
_COMPLEX_KEY = "has a key that is not text; quote any value that starts with {{"


@dataclass(slots=True)
class Node:
    """A value and its position, counted from 0. In a mapping, that is its key's position."""

    value: "str | list[Node] | dict[str, Node] | Unreadable | None"
    line: int
    column: int

    def place(self, file: str) -> Place:
        return Place(file, self.line + 1, self.column + 1)


@dataclass(slots=True)
class TypedText(Node):
    """Text in a mapping from which YAML dropped something: line breaks, or a comment after it."""

    typed: str
    comment: str


def read_yaml(
    content: bytes, file: str, location: str, budget: Budget, known_keys: Collection[str] = ()
) -> Node:
    """Read the one document in UTF-8 `content`. An empty file is a null.

    A message may quote a key only if it is among `known_keys`.
    """
    if not yaml.__with_libyaml__:
        raise ExportError("project", "this PyYAML lacks libyaml; install one of its wheels")
    # libyaml refuses the other controls, but would quietly turn this one into a space.
    if (position := content.find("\x85".encode())) >= 0:
        raise _control_error(content, position, file, location)
    try:
        return _Composer(
            _join_surrogate_pairs(content), file, location, budget, known_keys
        ).stream()
    except yaml.YAMLError as error:
        raise _syntax_error(error, content, file, location) from None
    except StopIteration:
        raise error_at(location, TOO_MANY_VALUES, Place(file)) from None


class _Composer:
    def __init__(
        self, content: bytes, file: str, location: str, budget: Budget, known_keys: Collection[str]
    ):
        self.content = content
        self.has_comments = b"#" in content
        parser = yaml.CBaseLoader(content)
        # The events end at the limit, and the StopIteration that follows reports it.
        self.events: Iterator[Any] = map(type(parser).get_event, repeat(parser, FILE_VALUES))
        self.file, self.location, self.budget = file, location, budget
        self.known_keys = known_keys
        # An anchor's value and its expanded size; None while that value is still being read.
        self.anchors: dict[str, tuple[Any, int] | None] = {}
        self.members_read = 0
        # The event that ended the latest list or mapping.
        self.last_end: Any = None

    @cached_property
    def text(self) -> str:
        return self.content.decode()

    def stream(self) -> Node:
        """Read the one document that is not empty. Editors leave a stray --- behind."""
        root = None
        next(self.events)
        while type(start := next(self.events)) is not yaml.StreamEndEvent:
            event = next(self.events)
            if event.start_mark.index < event.end_mark.index or type(event) is not ScalarEvent:
                if root:
                    raise self.error("a second YAML document starts here; a file holds one", start)
                root = Node(self.value(event, 1), event.start_mark.line, event.start_mark.column)
            next(self.events)
        return root or Node(None, 0, 0)

    def value(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            return self.unanchored(event, depth)
        if type(event) is AliasEvent:
            return self.aliased(event)
        self.anchors[event.anchor] = None
        left, members = self.budget.left, self.members_read
        value = self.unanchored(event, depth)
        last: Any = event if type(event) is ScalarEvent else self.last_end
        size = last.end_mark.index - event.start_mark.index + left - self.budget.left
        size += (self.members_read - members + 1) * _ALIASED_EVENT_BYTES
        self.anchors[event.anchor] = value, size
        return value

    def unanchored(self, event: Any, depth: int) -> Any:
        if type(event) is ScalarEvent:
            return _scalar(event)
        if depth > YAML_DEPTH:
            raise self.error(TOO_DEEP, event)
        if type(event) is MappingStartEvent:
            value, tags = self.mapping(depth + 1), _MAPPING_TAGS
        else:
            value, tags = self.sequence(depth + 1), _LIST_TAGS
        return value if event.tag in tags else Unreadable(_UNKNOWN_TAG, (event.tag, value))

    def aliased(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            problem = "an alias has no anchor before it in this file; quote text that starts with *"
            raise self.error(problem, event)
        if (anchored := self.anchors[event.anchor]) is None:
            raise self.error("an alias stands inside the value that it names", event)
        value, size = anchored
        if not self.budget.spend(size):
            raise self.error(OVER_BUDGET, event)
        return value

    def sequence(self, depth: int) -> Any:
        items = []
        while type(event := next(self.events)) is not SequenceEndEvent:
            value = self.value(event, depth) if event.anchor else self.unanchored(event, depth)
            mark = event.start_mark
            items.append(Node(value, mark.line, mark.column))
        self.members_read += len(items)
        self.last_end = event
        return items

    def mapping(self, depth: int) -> Any:
        events, has_comments = self.events, self.has_comments
        members: dict[str, Node] = {}
        merge = None
        odd_members: list[tuple[Any, Node]] = []
        while type(key_event := next(events)) is not MappingEndEvent:
            # Nearly every key and value is a bare scalar, so those skip the general path.
            if type(key_event) is ScalarEvent and key_event.anchor is key_event.tag is None:
                key: Any = intern(key_event.value)
            else:
                key = self.value(key_event, depth)
            event, mark = next(events), key_event.start_mark
            if type(event) is ScalarEvent and event.anchor is event.tag is None:
                text, style, line = event.value, event.style, mark.line
                end: Any = event.end_mark
                node = Node(None if not style and text in _NULLS else text, line, mark.column)
                if style != "|" and (has_comments or end.line > line):
                    node = self.as_typed(node, event)
            else:
                node = self.as_typed(Node(self.value(event, depth), mark.line, mark.column), event)

            if key == "<<" and _is_merge_key(key_event):
                if merge:
                    raise self.repeated_key(key, merge, key_event)
                merge = node
            elif type(key) is not str:
                odd_members.append((key, node))
            elif key in members:
                raise self.repeated_key(key, members[key], key_event)
            else:
                members[key] = node
        self.members_read += len(members)
        self.last_end = key_event
        if odd_members:
            key = odd_members[-1][0]
            problem = key.problem if type(key) is Unreadable else _COMPLEX_KEY
            return Unreadable(problem, (odd_members, members, merge))
        return self.merged(merge, members) if merge else members

    def as_typed(self, node: Node, event: Any) -> Node:
        if type(node.value) is not str or type(event) is AliasEvent or event.style == "|":
            return node
        start, end = event.start_mark, event.end_mark
        comment = None if event.style else _COMMENT.match(self.text, end.index)
        if not comment and start.line == end.line:
            return node
        typed = self.text[start.index : end.index]
        return TypedText(node.value, node.line, node.column, typed, comment[0] if comment else "")

    def merged(self, merge: Node, members: dict[str, Node]) -> dict[str, Node] | Unreadable:
        for base in merge.value if type(merge.value) is list else [merge]:
            if type(base.value) is Unreadable:
                return Unreadable(base.value.problem, (merge, members))
            if type(base.value) is not dict:
                problem = "<< can merge only a mapping or a list of mappings"
                raise error_at(self.location, problem, base.place(self.file))
            for key, node in base.value.items():
                members.setdefault(key, node)
        return members

    def repeated_key(self, key: str, first: Node, event: Any) -> ExportError:
        subject = f"the key '{key}'" if key in self.known_keys or key == "<<" else "a key"
        fix = "keep one, or start a new list entry with '- '"
        problem = f"{subject} is written twice in one mapping, first on line {first.line + 1}"
        return self.error(f"{problem}; {fix}", event)

    def error(self, problem: str, event: Any) -> ExportError:
        mark = event.start_mark
        return error_at(self.location, problem, Place(self.file, mark.line + 1, mark.column + 1))


def _is_merge_key(event: Any) -> bool:
    """Say whether a << merges. A quoted one is an ordinary key, and yq writes the tag out."""
    return type(event) is ScalarEvent and (event.implicit[0] or event.tag == _CORE + "merge")


def _scalar(event: Any) -> Any:
    if event.tag is None:
        return None if event.value in _NULLS and not event.style else event.value
    if event.tag in _TEXT_TAGS:
        return event.value
    if event.tag == _CORE + "null" and event.value in _NULLS:
        return None
    return Unreadable(_UNKNOWN_TAG, (event.tag, event.value))


# An escaped backslash is matched too, so that it never starts a pair.
_ESCAPE = re.compile(rb"\\\\|\\u(d[89ab]\w\w)\\u(d[c-f]\w\w)", re.IGNORECASE)


def _join_surrogate_pairs(content: bytes) -> bytes:
    """Rewrite JSON's escaped surrogate pairs, which libyaml refuses. Other YAML is left alone."""
    if not content.startswith(b"{") or not _ESCAPE.search(content):
        return content
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        return content
    return _ESCAPE.sub(_joined, content)


def _joined(escape: re.Match[bytes]) -> bytes:
    return rb"\U%08X" % ord(json.loads(b'"%s"' % escape[0])) if escape[1] else escape[0]


ODD_SPACES = tuple("\xa0\u2002\u2003\u2007\u2009\u202f\u3000")
ODD_INDENT = "a no-break or wide space is used to indent; use ordinary spaces"

_TAB = "a tab is used to indent; use spaces"
_BRACES = "a value that starts with {{ must be quoted, or written as a | block"
_INDENT = "check the indentation here and on the line above"
_QUOTE_IT = "quote the value"

# The first entry whose fragment occurs in libyaml's context and problem gives the wording.
_WORDINGS = {
    "maximum nesting": TOO_DEEP,
    "tab character": _TAB,
    "cannot start any token": f"a value cannot start with this character; {_QUOTE_IT}",
    "mapping values are not allowed": (
        f"a colon stands where no key can; {_INDENT}, put a space after each key's colon, "
        "and quote text that holds ': '"
    ),
    "could not find expected ':'": "this line is no 'key: value'; check its colon and indentation",
    "sequence entries are not allowed": f"a list cannot start here; use a new line, or {_QUOTE_IT}",
    "escape code": "an escape names no character; write an emoji as itself or as \\U0001F600",
    "escape character": "a backslash starts an unknown escape; double it, or use single quotes",
    "hexdecimal": "a backslash starts an incomplete escape; double it, or use single quotes",
    "quoted scalar": "a quote is never closed",
    "flow sequence": "a [ list lacks a comma or its closing bracket",
    "flow mapping": "a { mapping lacks a comma or its closing brace",
    "block scalar": f"the text of a | or > block starts on the next line; move it, or {_QUOTE_IT}",
    "an alias": "text that starts with * must be quoted, or it is read as an alias",
    "an anchor": "an anchor's name is letters, digits, - and _; quote text that starts with &",
    "tag": "text that starts with ! must be quoted, or it is read as a tag",
    "block mapping": f"a key was expected; {_INDENT}",
    "block collection": f"a list entry was expected; {_INDENT}",
    "document start": f"text follows the end of the document; {_INDENT}",
}
# libyaml notices these only further on. The fault is where the construct began.
_BLAME_THE_START = ("quoted scalar", "could not find expected ':'", "flow sequence", "flow mapping")
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>")
_LINE_SEPARATOR = re.compile("[\u2028\u2029]")
_CLOSED_VALUE = re.compile(r"""[ -]*\w+: +(?:"[^"]*"|'[^']*'|\[[^][]*\]) *$""")
_ODD_SEPARATOR = re.compile(r"[ -]*\w+(?::[\xa0\u3000]|\uff1a)", re.ASCII)


def _control_error(content: bytes, position: int, file: str, location: str) -> ExportError:
    place = place_after(content[:position].decode(), file)
    return error_at(location, "invalid YAML: a control character; remove it", place)


def _syntax_error(error: Any, content: bytes, file: str, location: str) -> ExportError:
    if isinstance(error, yaml.reader.ReaderError):
        return _control_error(content, error.position, file, location)
    report = f"{error.context} {error.problem}"
    fragment = next((fragment for fragment in _WORDINGS if fragment in report), "")
    mark = error.context_mark if fragment in _BLAME_THE_START else error.problem_mark
    above, line = _lines_up_to(content, mark.line)
    wording = _common_mistake(above, line, mark.column) or _WORDINGS.get(fragment)
    problem = f"invalid YAML: {wording}" if wording else "invalid YAML"
    return error_at(location, problem, Place(file, mark.line + 1, mark.column + 1))


def _lines_up_to(content: bytes, number: int) -> tuple[str, str]:
    """The line above this one, and this one. Either may be missing, and is then empty."""
    lines = islice(
        chain([""], io.TextIOWrapper(io.BytesIO(content), "utf-8"), repeat("")), number, None
    )
    return next(lines), next(lines)


def _common_mistake(above: str, line: str, column: int) -> str | None:
    """Name a mistake that libyaml reports as something else."""
    content = line.lstrip(" ")
    value = content.partition(": ")[2].lstrip()
    if _LINE_SEPARATOR.search(above + line):
        return "an invisible U+2028 or U+2029 breaks this line or the one above; remove it"
    if content.startswith("\t") and not line[:column].strip():
        return _TAB
    if line[column : column + 1] == "\t":
        return "a tab stands where a space is needed"
    if content.startswith(ODD_SPACES):
        return ODD_INDENT
    if _ODD_SEPARATOR.match(above) or _ODD_SEPARATOR.match(line):
        return (
            "a no-break space or a wide colon follows a key, here or on the line above; type ': '"
        )
    if line.startswith(_CONFLICT_MARKERS) or above.startswith(_CONFLICT_MARKERS):
        return "a merge conflict is still marked here; resolve it"
    if line.startswith("```"):
        return "a Markdown fence was pasted with the YAML; remove it"
    if value.startswith("{{"):
        return _BRACES
    if _CLOSED_VALUE.match(line[:column]):
        return "text follows a closing quote or bracket; write the whole value as a | block"
    if value.startswith(("{", "[")) and "${" in value:
        return "inside { } or [ ], a value that holds a brace must be quoted"
    return None

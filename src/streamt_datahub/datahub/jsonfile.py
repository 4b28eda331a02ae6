"""Reads a file as strict JSON, refusing whatever two parsers might read differently."""

import json
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from streamt_datahub.base.system import LFS_POINTER, ReviewError, is_lfs_pointer, os_cause
from streamt_datahub.base.text import quote, shorten

# An export of 100,000 jobs has about 250 MB, and twice that as UTF-16.
MAX_BYTES = 512 * 2**20
_MAX_DIGITS = 20
_PLACE_LENGTH = 200

# Without O_NONBLOCK, opening a FIFO would wait for a writer.
_OPEN_FLAGS = getattr(os, "O_NONBLOCK", 0)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_KEY = re.compile("[A-Za-z]+")
# What people leave in a file, by the text at which the parser stops.
_INTRUDERS = {
    ("<<<<<<<", "=======", ">>>>>>>"): "this is the marker of a merge conflict",
    ("//", "/*", "#"): "JSON has no comments",
    ("```",): "this is a Markdown fence, not JSON",
    ("WARNING:", "ERROR:"): "this line came from standard error; use --output-file, not 2>&1",
}
# Python 3.13 stops at the comma, and earlier ones at the bracket.
_TRAILING_COMMA = re.compile(r",\s*[]}]")


class MalformedJsonError(ValueError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")
        self.place = place
        self.problem = problem


class _Refused(NamedTuple):
    """A value that is refused once its place in the document is known.

    Stands in for a value, because the parser's hooks are not told where they are.
    """

    problem: str


def read_file(path: str) -> bytes:
    try:
        with open(
            path, "rb", opener=lambda name, flags: os.open(name, flags | _OPEN_FLAGS)
        ) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                problem = "is a pipe or a device; save its content to a regular file first"
                raise ReviewError("cannot-read", path, problem)
            if status.st_size > MAX_BYTES:
                problem = f"has {status.st_size:,} bytes, and the limit is {MAX_BYTES:,}"
                raise ReviewError("too-large", path, problem)
            return file.read(status.st_size)
    except OSError as error:
        raise ReviewError("cannot-read", path, f"cannot read it: {os_cause(error)}") from None


def is_same_file(path: str, existing_path: str) -> bool:
    return os.path.exists(path) and os.path.samefile(path, existing_path)


def encoding_of(content: bytes) -> str:
    return json.detect_encoding(content)


def parse_json(content: bytes) -> Any:
    if is_lfs_pointer(content):
        raise MalformedJsonError("$", f"the file {LFS_POINTER}")
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        family = "-".join(encoding.upper().split("-")[:2])
        raise MalformedJsonError(f"line {line}", f"the text is not valid {family}") from None
    return parse_text(text)


def parse_text(text: str) -> Any:
    refused: list[_Refused] = []

    def refuse(problem: str) -> _Refused:
        refused.append(_Refused(problem))
        return refused[-1]

    def to_object(pairs: list[tuple[str, Any]]) -> object:
        members = dict(pairs)
        if len(members) == len(pairs):
            return members
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        return refuse(f"the key {quote(key)} is repeated")

    def to_integer(digits: str) -> object:
        if len(digits.lstrip("-")) <= _MAX_DIGITS:
            return int(digits)
        return refuse(f"an integer has more than {_MAX_DIGITS} digits")

    decoder = json.JSONDecoder(
        object_pairs_hook=to_object,
        parse_int=to_integer,
        parse_constant=lambda word: refuse(f"{word} is not a JSON value"),
    )
    try:
        document = decoder.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise MalformedJsonError(place, _syntax_problem(error)) from None
    except RecursionError:
        raise MalformedJsonError("$", "arrays or objects are nested too deeply") from None
    if refused or _SURROGATE_ESCAPE.search(text):
        _raise_first_refusal(document)
    return document


def _syntax_problem(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "the file is empty"
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated string"):
        return "the JSON is cut short"
    for starts, problem in _INTRUDERS.items():
        if error.doc.startswith(starts, error.pos):
            return problem
    comma = _TRAILING_COMMA.match(error.doc, max(error.doc.rfind(",", 0, error.pos + 1), 0))
    if comma and error.pos < comma.end():
        return "JSON allows no comma before a closing bracket"
    if error.msg == "Extra data":
        return "more text follows the JSON value; the file must be one array"
    cause = error.msg.removesuffix(" at")
    return f"not JSON: {cause[0].lower()}{cause[1:]}"


def _raise_first_refusal(document: Any) -> None:
    """Walk the document in order, without recursion. `keys` is the path to the current value."""
    keys: list[str | int] = [0]
    unfinished: list[Iterator[tuple[Any, Any]]] = [enumerate([document])]
    while unfinished:
        for keys[-1], value in unfinished[-1]:
            if problem := _problem(keys[-1]) or _problem(value):
                place = "$" + "".join(map(_step, keys[1:]))
                raise MalformedJsonError(shorten(place, _PLACE_LENGTH), problem)
            if type(value) in (dict, list):
                unfinished.append(iter(value.items()) if type(value) is dict else enumerate(value))
                keys.append(0)
                break
        else:
            unfinished.pop()
            keys.pop()


def _problem(value: object) -> str | None:
    if type(value) is str and _SURROGATE.search(value):
        return "the text holds a lone surrogate, so it is not valid Unicode"
    return value.problem if type(value) is _Refused else None


def _step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{quote(key)}]"

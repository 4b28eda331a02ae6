"""The texts that schemas are read from: the files of `avro_dir`, and inline definitions."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from streamt_datahub.base.errors import ExportError, Place
from streamt_datahub.base.text import description_flaw, intended_key, quote
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.schema_types import ClassMark
from streamt_datahub.schemas.errors import OverLimitError, UnreadableError
from streamt_datahub.schemas.json_text import JsonObject, parse_json, tokens

_MARK_KEYS = ("classification", "tags", "confluent:tags")


@dataclass(eq=False)
class SchemaText:
    """One file or definition. It is parsed once, however many schemas use it."""

    text: str
    start: Place
    # "" for an inline definition.
    file_name: str = ""
    # Why the file cannot be opened or decoded.
    problem: str | None = None

    @cached_property
    def _parsed(self) -> Any:
        try:
            return UnreadableError(self.problem) if self.problem else parse_json(self.text)
        except (UnreadableError, OverLimitError) as error:
            return error

    def document(self) -> Any:
        if isinstance(self._parsed, Exception):
            raise self._parsed
        return self._parsed

    @cached_property
    def digest(self) -> bytes:
        """Equal for two texts that differ only in comments, layout or the order of keys."""
        data = self._parsed
        if isinstance(data, Exception):
            data = self.problem or tokens(self.text)
        return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).digest()

    def place(self, found: JsonObject) -> Place:
        """YAML may fold the lines of an inline definition, so it has the place of its key."""
        return Place(self.start.file, found.line, 1) if self.file_name else self.start

    def marks(self, found: JsonObject) -> tuple[ClassMark, ...]:
        """The classes and tags on a field or a type."""
        return tuple(self._marks(found))

    def _marks(self, found: JsonObject) -> Iterator[ClassMark]:
        for key, value in found.items():
            if key not in ("name", "type") and value is not None and intended_key(key, _MARK_KEYS):
                for each in value if type(value) is list else [value]:
                    yield ClassMark(key, each if type(each) is str else None, self.place(found))


class SchemaFolder:
    """Only a name in the folder's listing is opened, so no subject or reference leads out of it."""

    def __init__(self, folder: Path | None, project: Path) -> None:
        self._folder, self._project, self._budget = folder, project, Budget()
        self.names = set(os.listdir(folder)) if folder else set()
        self._texts: dict[str, SchemaText] = {}

    def text(self, name: str) -> SchemaText | None:
        if self._folder and name in self.names and name not in self._texts:
            self._texts[name] = self._read(self._folder / name)
        return self._texts.get(name)

    def _read(self, path: Path) -> SchemaText:
        start = Place(Path(os.path.relpath(path, self._project)).as_posix(), 1, 1)
        try:
            content = read_utf8(path, start.file, "config", self._budget, quote(path.name))
        except ExportError as error:
            return SchemaText("", start, path.name, error.message)
        return SchemaText(content.decode(), start, path.name)


def description_of(value: object) -> str | None:
    return value if type(value) is str and not description_flaw(value) else None

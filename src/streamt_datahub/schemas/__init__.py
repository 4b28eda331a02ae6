"""Reads each source's schema, inline or from `avro_dir`, as the record of its topic."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from streamt_datahub.base.errors import Diagnostic, TooLargeError, error_at, general_warning
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Details, Schema
from streamt_datahub.model import Column, TopicSchema
from streamt_datahub.schemas.avro import AvroReader
from streamt_datahub.schemas.errors import OverLimitError, UnreadableError
from streamt_datahub.schemas.files import SchemaFolder, SchemaText
from streamt_datahub.schemas.json_schema import read_json_schema
from streamt_datahub.schemas.records import expand

_SUFFIXES = {"avro": ".avsc", "json": ".json", "protobuf": ".proto"}
_NAMES = {"avro": "Avro schema", "json": "JSON Schema"}
_PROTOBUF = "Protobuf is not read; list the fields that are used under columns"
_PROTOBUF_IMPORT = re.compile(r"""\bimport\s+(?:public\s+|weak\s+)?["']([^"'\n]{1,255})["']""")


def read_schemas(
    catalog: Catalog,
    details: Details,
    project: Path,
    avro_dir: Path | None,
    warnings: list[Diagnostic],
) -> dict[str, TopicSchema]:
    """By the source's name. One that says nothing of a schema, and has no file, has no entry."""
    reader, schemas = _Reader(SchemaFolder(avro_dir, project), avro_dir is not None), {}
    for dataset in catalog.datasets:
        declared = details.declarations[dataset.name]
        if (schema := declared.schema) is None:
            continue
        location, name = f"{dataset.location}/schema", _NAMES.get(schema.format or "avro", "schema")
        try:
            found = reader.read(schema, dataset.physical_name, declared.listed)
        except OverLimitError as limit:
            problem = f"the {name} has more than {limit} once expanded"
            raise TooLargeError(*error_at(location, problem, schema.place).args) from None
        if found is None:
            continue
        schemas[dataset.name] = found
        is_unknown = found.format == "protobuf" and not declared.listed
        if (found.problem or is_unknown) and not schema.faulty_digest:
            cause = found.problem or _PROTOBUF
            message = f"the {name} is not used, so the topic's columns stay open: {cause}"
            warnings.append(general_warning(location, message, found.place, "unreadable-schema"))
    return schemas


class _Reader:
    def __init__(self, folder: SchemaFolder, has_folder: bool) -> None:
        self._folder, self._has_folder, self._avro = folder, has_folder, AvroReader(folder)
        # Aliases give many sources one definition.
        self._inline, self._from_text = cache(SchemaText), cache(self._read_text)

    def read(self, schema: Schema, topic: str, declared: tuple[Column, ...]) -> TopicSchema | None:
        if schema.faulty_digest:
            problem = "a key under schema is misspelt, or its value has the wrong shape"
            return TopicSchema(None, schema.place, schema.faulty_digest, problem=problem)
        kind, subject = schema.format or "avro", schema.subject or f"{topic}-value"
        if schema.definition:
            text: SchemaText | None = self._inline(schema.definition, schema.place)
        else:
            suffixes = [_SUFFIXES[kind]] if kind in _SUFFIXES else _SUFFIXES.values()
            text = next(filter(None, (self._folder.text(subject + e) for e in suffixes)), None)
        if text:
            return self._from_text(text, kind, declared if kind == "json" else ())
        if kind == "avro" and schema.is_expected and self._has_folder:
            problem = f"avro_dir has no file {quote(f'{subject}.avsc')}"
            return TopicSchema(kind, schema.place, _digest([problem.encode()]), problem=problem)
        return TopicSchema(_shown(kind), schema.place) if schema.format or schema.subject else None

    def _read_text(self, text: SchemaText, kind: str, declared: tuple[Column, ...]) -> TopicSchema:
        used = {text}
        found = TopicSchema(_shown(kind), text.start)
        try:
            if kind == "avro":
                types = self._avro.read(text, used)
                record, marks = expand(types)
                found = found._replace(record=record, marks=marks, avro=types)
            elif kind == "json":
                record, marks = expand(read_json_schema(text, self._folder, used), declared)
                found = found._replace(record=record, marks=marks)
            elif kind == "protobuf":
                used = self._with_imports(text)
                found = found._replace(problem=_PROTOBUF)
            else:
                found = found._replace(problem="its format is none of avro, json and protobuf")
        except UnreadableError as cause:
            found = found._replace(problem=str(cause))
        return found._replace(digest=_digest(each.digest for each in used))

    def _with_imports(self, text: SchemaText) -> set[SchemaText]:
        """A Protobuf schema and the files that it imports, so that a change of any is seen."""
        found, pending = {text}, [text]
        while pending:
            names = _PROTOBUF_IMPORT.findall(pending.pop().text)
            imported = set(filter(None, map(self._folder.text, names))) - found
            found |= imported
            pending += imported
        return found


def _shown(kind: str) -> str:
    return kind if kind in _SUFFIXES else "another format"


def _digest(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(sorted(parts))).digest()

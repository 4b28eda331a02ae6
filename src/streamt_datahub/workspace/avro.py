"""Reads sources' Avro schemas, inline or from a folder, as the records of their topics.

Types are those that Flink's Avro format gives. What that format cannot read has no type.
"""

import json
import os
import re
import warnings as python_warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from streamt_datahub.base.errors import Diagnostic, ExportError, error_at, general_warning
from streamt_datahub.base.text import description_flaw, name_flaw, quote
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Details, Schema
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.model import Column, Record

MOST_LEVELS = 64
MOST_FIELDS = 100_000
# One level of a schema is at most four of JSON, as in an optional record.
_MOST_JSON_LEVELS = 5 * MOST_LEVELS
# A ROW's type repeats those of its fields, so few fields with long names can take much memory.
_MOST_CHARACTERS = 50_000_000

_TYPES = {
    "boolean": "BOOLEAN",
    "int": "INT",
    "long": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "bytes": "BYTES",
    "string": "STRING",
    "enum": "STRING",
}
_LOGICAL_TYPES = {
    ("int", "date"): "DATE",
    ("int", "time-millis"): "TIME(3)",
    ("long", "time-micros"): "TIME(6)",
    ("long", "timestamp-millis"): "TIMESTAMP(3)",
    ("long", "timestamp-micros"): "TIMESTAMP(6)",
    # An option of the table decides whether these are timestamps or numbers.
    ("long", "local-timestamp-millis"): None,
    ("long", "local-timestamp-micros"): None,
}
_MOST_DIGITS = 38
_UNDEFINED_TYPE = re.compile(r"Could not make an Avro Schema object from ([\w.]*\w)")

# The library's schema objects differ in their attributes, and `type` tells them apart.
_Avro = Any


class _UnreadableError(Exception):
    """The text says why, as a clause."""


class _TooLargeError(Exception):
    """The text names the limit."""


@dataclass
class _Expansion:
    columns: dict[str, Column] = field(default_factory=dict)
    # The records that hold the present field. One that comes again is recursive.
    open_records: list[str] = field(default_factory=list)
    fields: int = 0
    characters: int = 0


def read_schemas(
    catalog: Catalog, details: Details, folder: Path | None, warnings: list[Diagnostic]
) -> dict[str, Record]:
    """By the source's name. A schema that cannot be read gets a warning and no entry."""
    files, budget = set(os.listdir(folder)) if folder else set(), Budget()
    read = cache(_record)  # Aliases give many sources one definition.
    records = {}
    for name, _, topic, _, _, location, _ in catalog.datasets:
        if (schema := details.declarations[name].schema) is None:
            continue
        try:
            text = schema.definition or (folder and _file(schema, topic, folder, files, budget))
            if text is not None:
                records[name] = read(text)
        except _UnreadableError as cause:
            message = f"the Avro schema is not used, so the topic's columns stay open: {cause}"
            warnings.append(general_warning(f"{location}/schema", message, schema.place))
        except _TooLargeError as limit:
            problem = f"the Avro schema has more than {limit} once expanded"
            raise error_at(f"{location}/schema", problem, schema.place) from None
    return records


def _file(schema: Schema, topic: str, folder: Path, files: set[str], budget: Budget) -> str | None:
    """Only a name in the folder's listing is opened, so a subject cannot lead out of it."""
    name = f"{schema.subject or f'{topic}-value'}.avsc"
    if name not in files:
        if schema.is_expected:
            raise _UnreadableError(f"avro_dir has no file {quote(name)}")
        return None
    try:
        return read_utf8(folder / name, name, "config", budget, quote(name)).decode()
    except ExportError as error:
        raise _UnreadableError(error.message) from None


def _record(text: str) -> Record:
    records = [each for each in _branches(_parse(text)) if each.type != "null"]
    if len(records) != 1 or records[0].type != "record":
        raise _UnreadableError("its top level is not one record")
    expansion = _Expansion()
    _expand(records[0], None, 0, expansion)
    return Record(expansion.columns, is_closed=True)


def _parse(text: str) -> _Avro:
    from avro.errors import AvroException
    from avro.schema import make_avsc_object

    try:
        document = json.loads(text)
        if type(document) is dict and "type" not in document and "schema" in document:
            raise _UnreadableError("it is the registry's whole answer; keep only its `schema`")
        _refuse_deep_json(document)
        with python_warnings.catch_warnings():
            python_warnings.simplefilter("ignore")  # Of logical types that Avro says to ignore.
            return make_avsc_object(document, None, False, False)
    except json.JSONDecodeError as error:
        raise _UnreadableError(f"it is not JSON (line {error.lineno} of it)") from None
    except RecursionError:
        raise _TooLargeError(f"{MOST_LEVELS} levels") from None
    except (AvroException, AttributeError, LookupError, TypeError, ValueError) as error:
        # The library's own message quotes the schema.
        if undefined := _UNDEFINED_TYPE.search(str(error)):
            problem = f"it uses the type {quote(undefined[1])}, which it does not define"
            raise _UnreadableError(problem) from None
        raise _UnreadableError("it is JSON, but not a valid Avro schema") from None


def _refuse_deep_json(document: object) -> None:
    """The library takes many seconds to fail on it, and then calls it invalid."""
    values = [document]
    for _ in range(_MOST_JSON_LEVELS):
        items = [inner for each in values if type(each) is list for inner in each]
        values = items + [inner for each in values if type(each) is dict for inner in each.values()]
        if not values:
            return
    raise _TooLargeError(f"{MOST_LEVELS} levels")


def _branches(schema: _Avro) -> list[_Avro]:
    return list(schema.schemas) if schema.type == "union" else [schema]


def _expand(
    schema: _Avro, path: str | None, level: int, expansion: _Expansion
) -> tuple[str | None, bool]:
    """Add the fields inside a value. Gives its Flink type, and whether all of them are listed."""
    if level > MOST_LEVELS:
        raise _TooLargeError(f"{MOST_LEVELS} levels")
    if schema.type == "union":
        branches = [each for each in schema.schemas if each.type != "null"]
        found = [_expand(each, path, level, expansion) for each in branches]
        return found[0] if len(found) == 1 else (None, False)
    if schema.type in ("array", "map"):
        is_array = schema.type == "array"
        inner = schema.items if is_array else schema.values
        kind, is_closed = _expand(inner, path, level + 1, expansion)
        return kind and (f"ARRAY<{kind}>" if is_array else f"MAP<STRING, {kind}>"), is_closed
    if schema.type not in ("record", "error"):
        return _scalar_type(schema), True
    if schema.fullname in expansion.open_records:
        return None, False
    expansion.open_records.append(schema.fullname)
    members = list(_fields(schema, path, level + 1, expansion))
    expansion.open_records.pop()
    is_typed = members and all(kind for _, kind in members)
    listed = ", ".join(f"`{name.replace('`', '``')}` {kind}" for name, kind in members)
    return f"ROW<{listed}>" if is_typed else None, True


def _fields(
    record: _Avro, holder: str | None, level: int, expansion: _Expansion
) -> Iterator[tuple[str, str | None]]:
    for member in record.fields:
        if name_flaw(member.name):
            raise _UnreadableError("a field's name is blank, or holds a control character")
        path = f"{holder}.{member.name}" if holder else member.name
        expansion.fields += 1
        if expansion.fields > MOST_FIELDS:
            raise _TooLargeError(f"{MOST_FIELDS:,} fields")
        # Two records of one union may have the same field, which then has no one type.
        is_repeated = path in expansion.columns
        expansion.columns.setdefault(path, Column(path))  # A field comes before those inside it.
        kind, is_closed = _expand(member.type, path, level, expansion)
        expansion.characters += len(path) + len(kind or "")
        if expansion.characters > _MOST_CHARACTERS:
            raise _TooLargeError(f"{_MOST_CHARACTERS:,} characters of names and types")
        doc = member.get_prop("doc")
        expansion.columns[path] = Column(
            path,
            None if is_repeated else kind,
            doc if type(doc) is str and not description_flaw(doc) else None,
            is_repeated or any(each.type == "null" for each in _branches(member.type)),
            is_closed=is_closed and not is_repeated,
            parent=holder,
        )
        yield member.name, kind


def _scalar_type(schema: _Avro) -> str | None:
    logical = getattr(schema, "logical_type", None) or schema.get_prop("logicalType")
    if logical == "decimal" and hasattr(schema, "precision"):
        is_possible = schema.precision <= _MOST_DIGITS
        return f"DECIMAL({schema.precision}, {schema.scale})" if is_possible else None
    if schema.type == "fixed":
        return f"VARBINARY({schema.size})" if schema.size else None
    return _LOGICAL_TYPES.get((schema.type, str(logical)), _TYPES.get(schema.type))

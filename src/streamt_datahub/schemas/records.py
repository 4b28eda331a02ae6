"""Expands a schema's types into the columns and fields of its topic."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from streamt_datahub import flink_types
from streamt_datahub.model import Column, Record
from streamt_datahub.schema_types import ClassMark, SchemaField, SchemaType, SchemaTypes
from streamt_datahub.schemas.errors import MOST_FIELDS, MOST_LEVELS, OverLimitError, UnreadableError

# A ROW's type repeats those of its fields, so few fields with long names can take much memory.
_MOST_CHARACTERS = 50_000_000
# A named type that is used again repeats its unions and its marks too.
_MOST_PARTS = 10 * MOST_FIELDS

_TEXT = {"CHAR", "VARCHAR"}
_FRACTIONS = {"DECIMAL", "FLOAT", "DOUBLE"}
_TIMES = {"DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ"}
# The types as which Flink's JSON format reads each kind of JSON value.
_READ_AS = {
    "boolean": {"BOOLEAN", *_TEXT},
    "long": {*flink_types.INTEGER_DIGITS, *_FRACTIONS, *_TEXT},
    "double": {*_FRACTIONS, *_TEXT},
    "string": {"BINARY", "VARBINARY", "DECIMAL", *_TIMES, *_TEXT},
}


class _Value(NamedTuple):
    type: str | None
    # Whether all the fields inside it are listed.
    is_closed: bool
    is_nullable: bool = False


def expand(
    types: SchemaTypes, json_columns: Iterable[Column] | None = None
) -> tuple[Record, tuple[ClassMark, ...]]:
    """The record, and each mark with its path.

    For a JSON Schema, `json_columns` are those that the source declares. JSON does not tell an INT
    from a BIGINT, or a TIMESTAMP from a STRING, so a declared type that can hold the value is kept.
    """
    tops = [each for each in types.branches(types.top) if each.kind != "null"]
    allowed = ("record",) if json_columns is None else ("record", "map", "any")
    if not tops or any(each.kind not in allowed for each in tops):
        raise UnreadableError("its top level is not a record")
    expansion = _Expansion(types, json_columns)
    expansion.value(types.top, "", 0)
    is_closed = all(each.kind == "record" and not each.is_open for each in tops)
    columns = _fields_after_columns(expansion.columns)
    if len(tops) > 1:  # The topic has several kinds of record, so any column may be absent.
        columns = {p: e if e.parent else e._replace(nullable=True) for p, e in columns.items()}
    return Record(columns, is_closed), tuple(dict.fromkeys(expansion.marks))


class _Expansion:
    def __init__(self, types: SchemaTypes, json_columns: Iterable[Column] | None) -> None:
        self.columns: dict[str, Column] = {}
        self.marks: list[ClassMark] = []
        self._types, self._is_json = types, json_columns is not None
        self._declared = {
            each.name: each.type
            for column in json_columns or ()
            for each in flink_types.with_fields(column)
        }
        # The types that hold the present field, each with the paths at which it comes again.
        self._repeats: dict[int, list[str]] = {}
        self._fields = self._parts = self._characters = 0

    def value(self, kind: SchemaType, path: str, level: int) -> _Value:
        """Add the fields inside a value."""
        if level > MOST_LEVELS:
            raise OverLimitError(f"{MOST_LEVELS} levels")
        branches = self._branches(kind, path)
        found = [self._branch(each, path, level) for each in branches if each.kind != "null"]
        is_nullable = len(found) < len(branches)
        if len(found) == 1:
            return found[0]._replace(is_nullable=is_nullable)
        return _Value(None, not found and is_nullable, is_nullable)

    def _branches(self, kind: SchemaType, path: str) -> list[SchemaType]:
        parts = self._types.parts(kind)
        self._count_parts(len(parts))
        for each in parts:
            self._mark(each.marks, path)
        return [each for each in parts if each.kind not in ("union", "reference")]

    def _branch(self, kind: SchemaType, path: str, level: int) -> _Value:
        if kind.kind not in ("record", "array", "map"):
            return _Value(self._scalar_type(kind, path), kind.kind != "any")
        if id(kind) in self._repeats:
            self._repeats[id(kind)].append(path)
            return _Value(None, False)
        first_mark, self._repeats[id(kind)] = len(self.marks), []
        found = (self._record if kind.kind == "record" else self._collection)(kind, path, level + 1)
        # Where a recursive type is cut, the field holds all that is marked inside the type.
        if cuts := self._repeats.pop(id(kind)):
            inside = {each._replace(path=""): None for each in self.marks[first_mark:]}
            for cut in cuts:
                self._mark(tuple(inside), cut)
        return found

    def _collection(self, kind: SchemaType, path: str, level: int) -> _Value:
        inner, is_closed, _ = self.value(kind.members[0], path, level)
        text = f"ARRAY<{inner}>" if kind.kind == "array" else f"MAP<STRING, {inner}>"
        return _Value(inner and text, is_closed)

    def _record(self, kind: SchemaType, path: str, level: int) -> _Value:
        members = [(each.name, self._field(each, path, level)) for each in kind.fields]
        if kind.is_open or not members or not all(text for _, text in members):
            return _Value(None, not kind.is_open)
        listed = ", ".join(f"`{name.replace('`', '``')}` {text}" for name, text in members)
        return _Value(f"ROW<{listed}>", True)

    def _field(self, field: SchemaField, holder: str, level: int) -> str | None:
        path = f"{holder}.{field.name}" if holder else field.name
        self._fields += 1
        if self._fields > MOST_FIELDS:
            raise OverLimitError(f"{MOST_FIELDS:,} fields")
        # Two records of one union may have the same field, which then has no one type.
        is_repeated = path in self.columns
        self.columns.setdefault(path, Column(path))
        self._mark(field.marks, path)
        found = self.value(field.type, path, level)
        self._characters += len(path) + len(found.type or "")
        if self._characters > _MOST_CHARACTERS:
            raise OverLimitError(f"{_MOST_CHARACTERS:,} characters of names and types")
        self.columns[path] = Column(
            path,
            None if is_repeated else found.type,
            field.description,
            is_repeated or found.is_nullable or (self._is_json and field.is_optional),
            is_closed=found.is_closed and not is_repeated,
            parent=holder or None,
            place=field.place,
        )
        return found.type

    def _scalar_type(self, kind: SchemaType, path: str) -> str | None:
        if path not in self._declared or kind.kind not in _READ_AS:
            return kind.flink_type
        declared = flink_types.innermost(flink_types.parse_partly(self._declared[path]))
        is_readable = declared.kind in _READ_AS[kind.kind]
        return flink_types.to_text(declared) if is_readable else kind.flink_type

    def _mark(self, marks: tuple[ClassMark, ...], path: str) -> None:
        if marks:
            self._count_parts(len(marks))
            self.marks += (each._replace(path=path) for each in marks)

    def _count_parts(self, count: int) -> None:
        self._parts += count
        if self._parts > _MOST_PARTS:
            raise OverLimitError(f"{_MOST_PARTS:,} types and tags")


def _fields_after_columns(columns: Mapping[str, Column]) -> dict[str, Column]:
    """Each column, and then its fields in the order in which DataHub's SDK lists them.

    A topic's later kind of record may add a field to a column of an earlier one.
    """
    groups: dict[str, list[Column]] = {}
    group_of: dict[str, list[Column]] = {}
    for path, column in columns.items():
        group = group_of[column.parent] if column.parent else groups.setdefault(path, [])
        group.append(column)
        group_of[path] = group
    return {column.name: column for group in groups.values() for column in group}

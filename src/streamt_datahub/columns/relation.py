"""The columns of a table or a query, of which only some may be known."""

import string
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from streamt_datahub.columns.streams import APPENDS, PLAIN, Stream, Traits
from streamt_datahub.flink_types import UNKNOWN, Type
from streamt_datahub.model import ColumnRef, DatasetId

Origins = frozenset[ColumnRef]

NO_ORIGINS: Origins = frozenset()
# Among origins, says that there may be others.
UNSURE: Origins = frozenset([ColumnRef(DatasetId("", "", ""), "")])
# Among nested names, stands for the fields of a ROW that does not list them.
ANY_FIELD = ""
# A system column of Confluent's Flink. Like processing time, it is in no topic.
ROWTIME = "$rowtime"


class Field(NamedTuple):
    name: str | None
    origins: Origins
    type: Type = UNKNOWN
    # The fields of the ROWs that it may hold, to which Flink resolves a name that is no column's.
    nested: frozenset[str] = frozenset()
    # The origins whose value it is, so that a field of it is that field of theirs.
    copied: Origins = NO_ORIGINS
    # The input column or field that the statement depends on if it names this one.
    named: ColumnRef | None = None
    # The input column that it is, if a `*` brought it here and its position is not known.
    unplaced: ColumnRef | None = None
    # Whether it is in a source's declared list, all of which a `*` names.
    is_listed: bool = False
    # The fields of a ROW that the statement constructs.
    parts: tuple["Field", ...] = ()
    is_masked: bool = False
    # The origins that are only counted, so that it holds none of their values.
    counted: Origins = NO_ORIGINS
    # Of the expression that computes it, or 0 for an input's own column. See `digest_of`.
    digest: int = 0
    # The same without the names of the input columns, for an operation or a cast. See `form_of`.
    form: int = 0
    traits: Traits = PLAIN


def digest_of(column: Field) -> int:
    """Equal, within one process, for equal expressions of input columns with equal paths."""
    return column.digest or hash(frozenset(each.path for each in column.origins) or column.type)


def form_of(column: Field) -> int:
    """Equal for two expressions only if they differ in no more than which columns they take."""
    return column.form or column.digest


def operation_digest(operation: object, parts: Iterable[Field]) -> int:
    return hash((operation, *map(digest_of, parts)))


class Rest(NamedTuple):
    """The columns that an open list may hold beyond the known ones."""

    # The topic whose columns they are, under the same names; or else None, and their origins.
    dataset: DatasetId | None
    origins: Origins = NO_ORIGINS
    nested: frozenset[str] = frozenset()
    # They come from SQL, so they may be renamed duplicates of the known columns.
    may_repeat: bool = False
    # The ROW, or the element of an UNNEST, whose fields they are.
    holder: Field | None = None


class Closed(NamedTuple):
    """Says that a relation has every column of an input, or every field of a ROW in one."""

    # With the path "" for an input.
    holder: ColumnRef
    # Whether that is only the list that a source declares.
    is_listed: bool = False
    # If it is only the SELECT list of a virtual topic, all the columns of that topic.
    whole: "Relation | None" = None


Entry = Field | Rest | Closed


class Relation:
    def __init__(self, entries: Iterable[Entry], stream: Stream = APPENDS) -> None:
        self.entries = tuple(entries)
        self.stream = stream
        self.fields = [entry for entry in self.entries if type(entry) is Field]
        self.rests: list[Rest] = []
        self.closed: list[Closed] = []
        if len(self.fields) < len(self.entries):
            self.rests = [entry for entry in self.entries if type(entry) is Rest]
            self.closed = [entry for entry in self.entries if type(entry) is Closed]
        self.by_name: dict[str | None, list[Field]] = {}
        for field in self.fields:
            self.by_name.setdefault(field.name, []).append(field)
        self._nested: frozenset[str] | None = None

    @cached_property
    def has_traits(self) -> bool:
        return any(field.traits != PLAIN for field in self.fields)

    def as_key(self) -> Hashable:
        """A value that is equal for two relations which a query cannot tell apart."""
        wholes = [each.whole.as_key() for each in self.closed if each.whole]
        entries = self.entries
        if wholes:
            entries = tuple(e._replace(whole=None) if type(e) is Closed else e for e in entries)
        return entries, self.stream, *wholes

    def may_be_nested(self, name: str) -> bool:
        """Whether Flink may resolve this name to a field of a ROW."""
        if self._nested is None:
            each = {entry.nested for entry in self.entries if not isinstance(entry, Closed)}
            self._nested = frozenset().union(*each)
        return name in self._nested or ANY_FIELD in self._nested

    def may_be_generated(self, name: str) -> bool:
        """Whether Flink may have given this name to an expression or to a duplicate."""
        # Suffixes count from 0, and one table has no duplicates.
        return name.startswith("EXPR$") or any(
            not field.unplaced and (name[end:] == "0" or f"{name[:end]}0" in self.by_name)
            for end in range(len(name.rstrip(string.digits)), len(name))
            for field in self.by_name.get(name[:end], ())
        )

    def has_all_names(self) -> bool:
        """Whether each of its columns is known, and has a name of its own."""
        return not self.rests and None not in self.by_name and len(self.by_name) == len(self.fields)

    def excluded_names(self) -> set[str | None] | None:
        """The names that none of its unknown columns can have. None stands for all names."""
        if not self.rests:
            return None
        if len(self.rests) > 1 or self.rests[0].may_repeat:
            return set()
        return {field.name for field in self.fields if field.unplaced}

    def with_width(self, width: int) -> list[Field] | None:
        """Its columns in order, given that there are this many; None if they are not all known."""
        if len(self.fields) != width or self.rests:
            return None
        return None if any(field.unplaced for field in self.fields) else self.fields


class Renamer:
    """Gives a repeated name the first free suffix, counting from 0, as Flink does."""

    def __init__(self) -> None:
        self._next: dict[str, int] = {}

    def take(self, name: str) -> str:
        free = name
        while free in self._next:
            free = f"{name}{self._next[name]}"
            self._next[name] += 1
        self._next[free] = 0
        return free


def nested_names(kind: Type) -> frozenset[str]:
    """The names of a type's fields at any depth."""
    names = set()
    pending = [kind]
    while pending:
        kind = pending.pop()
        if kind.kind == "ROW" and not kind.members:
            names.add(ANY_FIELD)
        for name, member in kind.members:
            pending.append(member)
            if name:
                names.add(name)
    return frozenset(names)


def row_fields(kind: Type) -> dict[str, Type]:
    """The fields of a ROW. Nothing for another type, or if they are not known."""
    return dict(kind.members) if kind.members and kind.members[0][0] else {}


def paired(left: Relation, right: Relation) -> list[tuple[Entry, Entry]] | None:
    """The columns side by side, as a set operation takes them. None if positions are not known."""
    ours, theirs = ([e for e in side.entries if type(e) is not Closed] for side in (left, right))
    if _layout(ours) == _layout(theirs) and all(rest.dataset for rest in left.rests + right.rests):
        return list(zip(ours, theirs, strict=True))
    width = len(left.fields)
    first, second = left.with_width(width), right.with_width(width)
    return list(zip(first, second, strict=True)) if first and second else None


def _layout(entries: list[Entry]) -> list[object]:
    return [each.unplaced if isinstance(each, Field) else each[0] for each in entries]

"""The columns of a table or a query, of which only some may be known."""

import string
from collections.abc import Iterable
from typing import NamedTuple

from streamt_datahub.columns.limits import DeclinedError
from streamt_datahub.columns.results import ColumnRef
from streamt_datahub.columns.rowtypes import ANY_FIELD, Type

Origins = frozenset[ColumnRef]

# Among origins, says that there may be others.
UNSURE: Origins = frozenset([ColumnRef("", "")])


class Field(NamedTuple):
    name: str | None
    origins: Origins
    type: Type = ()
    # The fields of the ROWs that it may hold, to which Flink resolves a name that is no column's.
    nested: frozenset[str] = frozenset()
    # The column of an open list that it is, if a `*` brought it here. Its position is not known.
    slot: ColumnRef | None = None


class Rest(NamedTuple):
    """The columns that an open list may hold beyond the known ones."""

    # The topic whose columns they are, under the same names; or else None, and their origins.
    dataset: str | None
    origins: Origins = frozenset()
    nested: frozenset[str] = frozenset()
    # The list is declared and no SQL has shown it incomplete, so its order is taken for the
    # table's, and a `*` over it is taken to hide no column of a later table.
    is_trusted: bool = False
    # They come from SQL, so they may be renamed duplicates of the known columns.
    may_repeat: bool = False


class Relation:
    def __init__(self, entries: Iterable[Field | Rest]) -> None:
        self.entries = tuple(entries)
        self.fields = [entry for entry in self.entries if isinstance(entry, Field)]
        self.rests = [entry for entry in self.entries if isinstance(entry, Rest)]
        self.by_name: dict[str | None, list[Field]] = {}
        for field in self.fields:
            self.by_name.setdefault(field.name, []).append(field)
        self._nested = frozenset().union(*{entry.nested for entry in self.entries})

    def may_be_nested(self, name: str) -> bool:
        """Whether Flink may resolve this name to a field of a ROW."""
        return name in self._nested or ANY_FIELD in self._nested

    def may_be_generated(self, name: str) -> bool:
        """Whether Flink may have given this name to an expression or to a duplicate."""
        # Suffixes count from 0, and one table has no duplicates.
        return name.startswith("EXPR$") or any(
            not field.slot and (name[end:] == "0" or f"{name[:end]}0" in self.by_name)
            for end in range(len(name.rstrip(string.digits)), len(name))
            for field in self.by_name.get(name[:end], ())
        )

    def settled_names(self) -> set[str | None] | None:
        """The names that none of its unknown columns can have. None stands for all names."""
        if all(rest.is_trusted for rest in self.rests):
            return None
        if len(self.rests) > 1 or self.rests[0].may_repeat:
            return set()
        return {field.name for field in self.fields if field.slot}

    def with_width(self, width: int) -> list[Field] | None:
        """Its columns in order, given that there are this many; None if they are not all known."""
        if len(self.fields) == width and all(rest.is_trusted for rest in self.rests):
            return [field._replace(slot=None) for field in self.fields]
        return None


class Renamer:
    """Flink gives a repeated name the first free suffix, counting from 0."""

    def __init__(self) -> None:
        self._next: dict[str, int] = {}

    def take(self, name: str) -> str:
        free = name
        while free in self._next:
            free = f"{name}{self._next[name]}"
            self._next[name] += 1
        self._next[free] = 0
        return free


def align(left: Relation, right: Relation) -> list[Field | Rest] | None:
    """Merge columns by position, as a set operation does. None if the positions are not known."""
    if _layout(left) == _layout(right) and all(rest.dataset for rest in left.rests + right.rests):
        return list(map(_merge, left.entries, right.entries))
    if not left.rests and not right.rests:
        raise DeclinedError("the sides of a set operation in it differ in width")
    if left.rests and right.rests:
        return None
    width = len((right if left.rests else left).fields)
    ours, theirs = left.with_width(width), right.with_width(width)
    return list(map(_merge, ours, theirs)) if ours and theirs else None


def _layout(relation: Relation) -> list[object]:
    return [each.slot if isinstance(each, Field) else each.dataset for each in relation.entries]


def _merge(left: Field | Rest, right: Field | Rest) -> Field | Rest:
    return left._replace(origins=left.origins | right.origins)

"""The columns of a table or a query, of which only some may be known."""

from collections.abc import Iterable
from typing import NamedTuple

from streamt_datahub.columns.limits import DeclinedError
from streamt_datahub.columns.rowtypes import ANY_FIELD, Type
from streamt_datahub.details import ColumnRef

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

    # The topic whose columns they are, under the same names. None for a function's result.
    dataset: str | None
    origins: Origins = frozenset()
    # The list is declared and no SQL has shown it incomplete, so its order is the table's, and
    # nothing here hides a column of the same name elsewhere.
    is_trusted: bool = False


class Relation:
    def __init__(self, entries: Iterable[Field | Rest]) -> None:
        self.entries = tuple(entries)
        self.fields = [entry for entry in self.entries if isinstance(entry, Field)]
        self.rests = [entry for entry in self.entries if isinstance(entry, Rest)]
        self.by_name: dict[str | None, list[Field]] = {}
        for field in self.fields:
            self.by_name.setdefault(field.name, []).append(field)
        self._nested = frozenset().union(*{field.nested for field in self.fields})

    def may_mean_another(self, name: str) -> bool:
        """Whether Flink may take a name that is no known column's for a field of a ROW, an
        unnamed column, or a duplicate that it renamed."""
        return (
            name in self._nested
            or ANY_FIELD in self._nested
            or name.startswith("EXPR$")
            or (
                name.endswith("0")
                and any(not field.slot for field in self.by_name.get(name[:-1], ()))
            )
        )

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


def combine(left: Relation, right: Relation, gives_values: bool) -> Relation:
    """A set operation, which matches columns by position."""
    if not left.rests and not right.rests and len(left.fields) != len(right.fields):
        raise DeclinedError("the sides of a set operation differ in width")
    if not gives_values:
        return left
    if _layout(left) == _layout(right) and all(rest.dataset for rest in left.rests):
        return Relation(map(_merge, left.entries, right.entries))
    if not left.rests or not right.rests:
        width = len((right if left.rests else left).fields)
        if (ours := left.with_width(width)) and (theirs := right.with_width(width)):
            return Relation(map(_merge, ours, theirs))
    return Relation(entry._replace(origins=entry.origins | UNSURE) for entry in left.entries)


def _layout(relation: Relation) -> list[object]:
    return [each.slot if isinstance(each, Field) else each.dataset for each in relation.entries]


def _merge(left: Field | Rest, right: Field | Rest) -> Field | Rest:
    return left._replace(origins=left.origins | right.origins)

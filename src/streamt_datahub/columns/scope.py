"""Finds the column that a name means, and keeps count of what one statement reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from streamt_datahub.columns.limits import MAX_STEPS, TOO_COMPLEX, DeclinedError
from streamt_datahub.columns.relation import UNSURE, Field, Origins, Relation, Rest
from streamt_datahub.columns.results import ColumnRef
from streamt_datahub.columns.rowtypes import nested_names, row_fields
from streamt_datahub.columns.syntax import Path

AMBIGUOUS = "a column in it could belong to more than one table (qualify it, or declare it)"
GENERATED = "a name in it could be one that Flink generates"
MISSING = "it reads a column that its input does not have"


@dataclass
class Findings:
    reads: set[ColumnRef] = field(default_factory=set)
    # Columns that were not known, and must exist for the statement to be valid.
    shown: set[ColumnRef] = field(default_factory=set)
    # Why a name was not resolved. The work goes on, since the rest of the SQL may settle it.
    doubt: str | None = None
    is_partial: bool = False
    steps: int = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise DeclinedError(TOO_COMPLEX)

    def read(self, column: Field) -> Field:
        self.spend(1 + len(column.origins) + len(column.nested) + len(column.type))
        self.reads |= column.origins
        return column

    def give_up(self, cause: str) -> Field:
        self.doubt = self.doubt or cause
        return Field(None, UNSURE)


class Scope(NamedTuple):
    # What a bare name and a bare `*` see, in order.
    relations: list[Relation]
    tables: dict[str, Relation]
    outer: Scope | None
    # The columns that USING or NATURAL has merged, with the origins in their first two tables.
    # A `*` takes such a column from all its tables, but Flink takes its name from those two.
    merged: Mapping[str, tuple[Origins, ...]] = {}


def find_table(scope: Scope | None, name: str) -> Relation | None:
    while scope and name not in scope.tables:
        scope = scope.outer
    return scope.tables[name] if scope else None


def find_path(scope: Scope, path: Path, findings: Findings) -> Field:
    """A table's name wins over a column's. A field of a ROW has the origins of the whole."""
    if len(path) > 1 and (table := find_table(scope, path[0])):
        scope, path = Scope([table], {}, None), path[1:]
    elif any(find_table(scope, name) for name in path[1:-1]):
        return findings.give_up("a name in it may start with a catalog or a database")
    column = findings.read(find_column(scope, path[0], findings))
    for name in path[1:]:
        findings.spend(len(column.type))
        kind = row_fields(column.type).get(name, ())
        column = Field(name, column.origins, kind, nested_names(kind) if kind else column.nested)
    return column


def find_column(innermost: Scope, name: str, findings: Findings) -> Field:
    rests: list[Rest] = []
    scope: Scope | None = innermost
    while scope:
        findings.spend(len(scope.relations))
        if found := [each for table in scope.relations for each in table.by_name.get(name, ())]:
            # Flink refuses a name that two tables of one query have, but a subquery's table
            # hides the outer query's in silence.
            if len(found) > 1 or rests:
                return findings.give_up(AMBIGUOUS)
            if name in scope.merged:
                return found[0]._replace(origins=frozenset().union(*scope.merged[name]))
            return found[0]
        if any(table.may_be_nested(name) for table in scope.relations):
            return findings.give_up("a name in it could be a column or a field of a ROW")
        if any(table.may_be_generated(name) for table in scope.relations):
            return findings.give_up(GENERATED)
        rests += [rest for table in scope.relations for rest in table.rests]
        findings.spend(len(rests))
        scope = scope.outer
    if len(rests) != 1:
        return findings.give_up(AMBIGUOUS if rests else MISSING)
    (rest,) = rests
    if rest.dataset is None:
        return Field(name, rest.origins)
    column = ColumnRef(rest.dataset, name)
    findings.shown.add(column)
    return Field(name, frozenset([column]))

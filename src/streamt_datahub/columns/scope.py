"""Finds the column or field that a name means, and records what one statement reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import (
    ANY_FIELD,
    NO_ORIGINS,
    ROWTIME,
    UNSURE,
    Closed,
    Entry,
    Field,
    Origins,
    Relation,
    Rest,
    digest_of,
    nested_names,
    row_fields,
)
from streamt_datahub.columns.streams import APPENDS, PLAIN, Stream, Traits, computed_from
from streamt_datahub.columns.syntax import MAX_STEPS, TOO_COMPLEX, DeclinedError, Path, Value
from streamt_datahub.flink_types import UNKNOWN, Type
from streamt_datahub.model import ColumnRef, Refusal

AMBIGUOUS = "a column in it could belong to more than one table (qualify it, or declare it)"
GENERATED = "a name in it could be one that Flink generates"
MISSING = "it reads a column that its input does not have"
NESTED = "a name in it could be a column or a field of a ROW"
# The columns of an UNNEST that are no field of its element.
_UNNEST_NAMES = ("KEY", "VALUE", "ORDINALITY", "f0")


@dataclass
class Findings:
    reads: set[ColumnRef] = field(default_factory=set)
    # Each with the offset at which the SQL names it.
    named: dict[ColumnRef, int] = field(default_factory=dict)
    # Each with the digests of the operations that take it.
    computed: dict[ColumnRef, set[int]] = field(default_factory=dict)
    cast: set[ColumnRef] = field(default_factory=set)
    # Each field that is read, with what holds it.
    holders: dict[ColumnRef, ColumnRef] = field(default_factory=dict)
    # The columns that it implies: they were not known, and must exist for it to be valid.
    implied: set[ColumnRef] = field(default_factory=set)
    # Why the statement is declined. The work goes on, since the rest of the SQL may settle it.
    cause: str | None = None
    # Why it is only partly understood, although it is not declined.
    doubt: str | None = None
    # Each name that is not resolved, with why; and those outside a declared list.
    unresolved: dict[str, str] = field(default_factory=dict)
    unlisted: set[str] = field(default_factory=set)
    # The columns of a virtual topic that it names, and that the topic's SELECT list leaves out.
    unselected: set[ColumnRef] = field(default_factory=set)
    refusal: Refusal | None = None
    refused_at: int = 0
    refused_name: str = ""
    # All else that Flink's validator refuses. What its planner refuses is in the result's stream.
    problems: list[Problem] = field(default_factory=list)
    # Whether an output may have origins, and so a type, other than those that were found.
    is_partial: bool = False
    steps: int = 0
    # The offset of the name that is being resolved.
    at: int = 0
    # What each node of the tree has been resolved to, by the node's identity.
    resolved: dict[int, Field] = field(default_factory=dict)
    # The digests of the values that Flink may know never to be NULL.
    never_null: set[int] = field(default_factory=set)

    def of(self, value: Value) -> Field:
        return self.resolved[id(value)]

    def note(self, *problems: Problem | None) -> None:
        self.problems += filter(None, problems)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise DeclinedError(TOO_COMPLEX)

    def read(self, column: Field) -> Field:
        self.spend(1 + len(column.origins))
        self.reads |= column.origins
        return column

    def name(self, column: Field) -> Field:
        if column.named:
            self.named.setdefault(column.named, self.at)
        return column

    def refuse(self, refusal: Refusal | None, at: int | None = None, name: str = "") -> None:
        """Note why Flink refuses the statement. The first cause stays."""
        if refusal and not self.refusal:
            self.refusal, self.refused_at = refusal, self.at if at is None else at
            self.refused_name = name

    def decline(self, cause: str, refusal: Refusal | None = None) -> Field:
        self.cause = self.cause or cause
        self.refuse(refusal)
        return Field(None, UNSURE)

    def leave_unresolved(self, name: str, cause: str, refusal: Refusal | None = None) -> Field:
        """Note a name that is not resolved. Only the outputs that use it lose their origins."""
        self.unresolved.setdefault(name, cause)
        self.refuse(refusal)
        return Field(None, UNSURE)


class Scope(NamedTuple):
    # What a bare name and a bare `*` see, in order.
    relations: list[Relation]
    tables: dict[str, Relation]
    outer: Scope | None
    # The columns that USING or NATURAL has merged, with the origins in their first two tables.
    # A `*` takes such a column from all its tables, but Flink takes its name from those two.
    merged: Mapping[str, tuple[Origins, ...]] = {}
    # In WHERE and ON, Flink finds the bare name of a merged column in both its tables.
    is_condition: bool = False
    stream: Stream = APPENDS


def with_traits(scope: Scope, change: Callable[[Field], Traits], is_for_all: bool = False) -> Scope:
    """The scope with other traits for each column that has any, or else for every column."""
    changed: dict[int, Relation] = {}

    def table(old: Relation) -> Relation:
        if not (is_for_all or old.has_traits):
            return old
        if id(old) not in changed:
            changed[id(old)] = Relation(
                each._replace(traits=change(each))
                if isinstance(each, Field) and (is_for_all or each.traits != PLAIN)
                else each
                for each in old.entries
            )
        return changed[id(old)]

    tables = {name: table(each) for name, each in scope.tables.items()}
    return scope._replace(relations=list(map(table, scope.relations)), tables=tables)


def known_column(scope: Scope, path: Path) -> Field | None:
    """The column of these very tables that a name means, without recording that it is read."""
    tables = scope.relations
    if len(path) == 2 and path[0] in scope.tables:
        tables, path = [scope.tables[path[0]]], path[1:]
    found = (each for table in tables for each in table.by_name.get(path[0], ()))
    return None if path[1:] else next(found, None)


def find_table(scope: Scope | None, name: str) -> Relation | None:
    while scope and name not in scope.tables:
        scope = scope.outer
    return scope.tables[name] if scope else None


def find_path(scope: Scope, path: Path, findings: Findings) -> Field:
    """Find a dotted name. A table's name wins over a column's."""
    if len(path) > 1 and (table := find_table(scope, path[0])):
        scope, path = Scope([table], {}, None), path[1:]
    elif any(find_table(scope, name) for name in path[1:-1]):
        return findings.decline("a name in it may start with a catalog or a database")
    column = findings.name(find_column(scope, path[0], findings))
    for name in path[1:]:
        column = find_field(column, name, findings)
    return findings.read(column)


def find_column(innermost: Scope, name: str, findings: Findings) -> Field:
    rests: list[Rest] = []
    closed: list[Closed] = []
    scope: Scope | None = innermost
    while scope:
        tables = scope.relations
        findings.spend(len(tables))
        if found := [each for table in tables for each in table.by_name.get(name, ())]:
            # Flink refuses a name that two tables of one query have, but a subquery's table
            # hides the outer query's in silence.
            if len(found) > 1 or rests:
                return findings.leave_unresolved(
                    name, AMBIGUOUS, None if rests else "ambiguous-name"
                )
            if name in scope.merged:
                if scope.is_condition:
                    findings.refuse("ambiguous-name")
                origins = frozenset().union(*scope.merged[name])
                return found[0]._replace(origins=origins, copied=found[0].copied & origins)
            if len(tables) > 1 and any(
                path
                for table in tables
                if name not in table.by_name and table.may_be_nested(name)
                for column in table.fields
                for path in _paths_to(column, name, findings)
            ):
                # Flink refuses it, since a ROW of another table has such a field.
                findings.refuse("ambiguous-name")
            return found[0]
        if name == ROWTIME:
            return Field(name, NO_ORIGINS, traits=Traits("unsure"))
        rests += [rest for table in tables for rest in table.rests]
        closed += [each for table in tables for each in table.closed]
        findings.spend(len(rests) + len(closed))
        holders = [table for table in tables if table.may_be_nested(name)]
        if holders and (inside := _find_inside(holders, name, bool(rests), findings)):
            return inside
        if any(table.may_be_generated(name) and not table.has_all_names() for table in tables):
            return findings.leave_unresolved(name, GENERATED)
        scope = scope.outer
    if len(rests) > 1:
        return findings.leave_unresolved(name, AMBIGUOUS)
    return _from_rest(rests[0], name, findings) if rests else _missing(closed, name, findings)


def _find_inside(
    tables: list[Relation], name: str, has_rests: bool, findings: Findings
) -> Field | None:
    """The field of a ROW that Flink takes for a name that is no column's. None if there is none."""
    found = [
        (table, column, path)
        for table in tables
        for column in table.fields
        for path in _paths_to(column, name, findings)
    ]
    if has_rests or not all(path for *_, path in found):
        return findings.leave_unresolved(name, NESTED)
    if not found:
        return None
    (table, column, path), *others = sorted(found, key=lambda each: len(each[2]))
    if any(each is not table or len(other) == len(path) for each, _, other in others):
        return findings.leave_unresolved(name, AMBIGUOUS, "ambiguous-name")
    # Not named: without it, Flink may find another.
    column = column._replace(named=None) if others else findings.name(column)
    for step in path:
        column = find_field(column, step, findings)
    return column


def _paths_to(column: Field, name: str, findings: Findings) -> Iterator[Path]:
    """Yield the paths through ROWs to a field of this name. An empty path is "not known"."""
    if column.nested.isdisjoint((name, ANY_FIELD)):
        return
    pending: list[tuple[Path, Type]] = [((), column.type)]
    while pending:
        path, kind = pending.pop()
        findings.spend(1)
        if path[-1:] == (name,):
            yield path
        elif kind.kind == "ROW" and kind.members:
            pending += (((*path, each), member) for each, member in kind.members)
        elif kind.kind in ("", "ROW"):
            yield ()


def _from_rest(rest: Rest, name: str, findings: Findings) -> Field:
    if rest.dataset:
        column = ColumnRef(rest.dataset, name)
        findings.implied.add(column)
        origins = frozenset([column])
        return Field(name, origins, copied=origins, named=column)
    if rest.holder and name not in (rest.holder.name, *_UNNEST_NAMES) and "$" not in name:
        return member(rest.holder, name, UNKNOWN, findings)._replace(nested=frozenset())
    return Field(name, rest.origins)


def _missing(closed: list[Closed], name: str, findings: Findings) -> Field:
    """Record a name that no table has, as one that is needed of each input that could have it."""
    candidates = {_inside(each.holder, name): each for each in closed}
    wholes = [each.whole for each in candidates.values() if each.whole]
    holders = [each for each in wholes if name in each.by_name or (each.rests and not closed[1:])]
    if len(holders) == 1:
        found = find_column(Scope(holders, {}, None), name, findings)
        findings.unselected.update(filter(None, [found.named]))
        return found
    for column in candidates:
        findings.named.setdefault(column, findings.at)
    if len(candidates) != 1:
        return findings.leave_unresolved(name, MISSING, "missing-column")
    ((column, each),) = candidates.items()
    _record_missing(name, each.is_listed, findings)
    return Field(name, frozenset([column]), copied=frozenset([column]))


def _record_missing(name: str, is_listed: bool, findings: Findings) -> None:
    if is_listed:
        findings.unlisted.add(name)
        findings.refuse("missing-column")
    else:
        findings.leave_unresolved(name, MISSING, "missing-column")


def find_field(column: Field, name: str, findings: Findings) -> Field:
    """The field that `column.name` names."""
    findings.spend(len(column.type.members))
    for part in column.parts:
        if part.name == name:
            return findings.name(part)
    fields = row_fields(column.type)
    found = member(column, name, fields.get(name, UNKNOWN), findings)
    is_known = fields or column.type.kind not in ("", "ROW")
    if name in fields or not is_known:
        return findings.name(found)
    # Flink may take the name for that of a field further down.
    if fields and any(_paths_to(column, name, findings)):
        return findings.leave_unresolved(name, NESTED)
    _record_missing(name, column.is_listed, findings)
    return findings.name(found)


def member(column: Field, name: str, kind: Type, findings: Findings) -> Field:
    """One field of a ROW."""
    nested = column.nested if kind == UNKNOWN else nested_names(kind)
    findings.spend(len(nested))
    holders = {_inside(origin, name): origin for origin in column.copied}
    findings.spend(sum(each.path.count(".") for each in holders))
    findings.holders.update(holders)
    copied = frozenset(holders)
    origins = column.origins - column.copied | copied
    named = column.named and _inside(column.named, name)
    return Field(
        name,
        origins,
        kind,
        nested,
        copied,
        named,
        is_listed=column.is_listed,
        digest=0 if copied else hash((digest_of(column), name)),
        traits=computed_from([column.traits]),
    )


def members(column: Field, findings: Findings) -> list[Field]:
    """Each field of a ROW, in order. Nothing if they are not known."""
    return list(column.parts) or [
        member(column, name, kind, findings) for name, kind in row_fields(column.type).items()
    ]


def row_relation(row: Field, findings: Findings) -> Relation:
    """The fields of a ROW as the columns of a table."""
    entries: list[Entry] = [*members(row, findings)]
    if not entries:
        return Relation([Rest(None, row.origins, holder=row._replace(name=None))])
    return Relation([*entries, Closed(row.named, row.is_listed)] if row.named else entries)


def _inside(holder: ColumnRef, name: str) -> ColumnRef:
    return ColumnRef(holder.dataset, f"{holder.path}.{name}" if holder.path else name)

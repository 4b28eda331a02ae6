"""Carries columns through a project: forward from inputs to outputs, and back from readers.

Each round resolves, in dependency order, the models whose inputs have changed. Only then does it
add the columns that they showed to exist, so the order within a round decides nothing.
"""

import gc
import heapq
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from typing import NamedTuple

from streamt_datahub.columns.limits import MAX_DEPTH, DeclinedError
from streamt_datahub.columns.relation import UNSURE, Field, Relation, Rest
from streamt_datahub.columns.resolve import resolve
from streamt_datahub.columns.results import ColumnLineage, ColumnRef, JobColumns
from streamt_datahub.columns.rowtypes import nested_names, split_type
from streamt_datahub.columns.scope import Findings
from streamt_datahub.columns.syntax import Source
from streamt_datahub.details import Query
from streamt_datahub.model import Column

_NOTHING_KNOWN = Relation([Rest(None)])
_CHARACTERS_PER_COLLECTION = 20_000
_FRAMES_PER_LEVEL = 60
_RECURSION_LIMIT_LOCK = threading.Lock()


class _Project(NamedTuple):
    queries: Mapping[str, Query]
    declared: dict[str, dict[str, Field]]
    # The columns that each dataset's SQL gives, where it is understood, or else its declaration.
    results: dict[str, Relation]
    # The columns of each dataset that its readers have shown to exist.
    shown: dict[str, set[str]]


def trace_columns(
    declared: Mapping[str, Sequence[Column]], queries: Mapping[str, Query]
) -> ColumnLineage:
    """`queries` has the models that run SQL, with no cycle, and `declared` the other datasets.

    `declared` may have a model with SQL too. Only its types and proctime columns then count.
    """
    inputs = {
        name: {each.dataset for each in query.placeholders} for name, query in queries.items()
    }
    order = [name for name in TopologicalSorter(inputs).static_order() if name in queries]
    project = _Project(queries, {}, {}, {name: set() for name in (*declared, *queries)})
    for name, columns in declared.items():
        fields = project.declared[name] = {c.name: _declared_field(name, c) for c in columns}
        if name not in queries:
            project.results[name] = Relation(
                [*fields.values(), Rest(None, is_trusted=bool(fields))]
            )
    readers: dict[str, list[int]] = {name: [] for name in project.shown}
    for position, name in enumerate(order):
        for dataset in inputs[name]:
            readers[dataset].append(position)
    topics = {name: _topic(name, project) for name in project.shown}
    jobs = {}
    with _stack_room():
        statements = _parse_all(queries.values()) if queries else {}
        pending = set(range(len(order)))
        while pending:
            shown: set[ColumnRef] = set()
            queue = sorted(pending)
            while queue:
                name = order[heapq.heappop(queue)]
                tables = {dataset: topics[dataset] for dataset in inputs[name]}
                jobs[name] = _run(name, statements[queries[name]], tables, project, shown)
                before, topics[name] = topics[name], _topic(name, project)
                if topics[name].entries != before.entries:
                    for position in set(readers[name]) - pending:
                        pending.add(position)
                        heapq.heappush(queue, position)
            grown = _add_shown(shown, project)
            topics.update((name, _topic(name, project)) for name in grown)
            pending = {position for name in grown for position in readers[name]}
    known = {
        name: tuple(field.name for field in topics[name].fields if field.name and field.origins)
        for name in sorted(topics)
    }
    return ColumnLineage(dict(sorted(jobs.items())), known)


@contextmanager
def _stack_room() -> Iterator[None]:
    """Whatever the caller has used of the stack, there is room for the deepest SQL accepted."""
    with _RECURSION_LIMIT_LOCK:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL * MAX_DEPTH)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _parse_all(queries: Iterable[Query]) -> dict[Query, Source | str]:
    """Each statement, or why it is declined. Aliases and macros give many models the same one."""
    # sqlglot takes longer to import than a small project takes to build.
    from streamt_datahub.columns.parse import parse

    statements: dict[Query, Source | str] = {}
    characters = 0
    for query in dict.fromkeys(queries):
        try:
            statements[query] = parse(query)
        except DeclinedError as error:
            statements[query] = str(error)
        # sqlglot's trees are full of cycles, and the command line turns the collector off.
        characters += len(query.sql)
        if characters > _CHARACTERS_PER_COLLECTION:
            gc.collect(0)
            characters = 0
    return statements


def _run(
    name: str,
    statement: Source | str,
    tables: Mapping[str, Relation],
    project: _Project,
    shown: set[ColumnRef],
) -> JobColumns:
    project.results.pop(name, None)
    if isinstance(statement, str):
        return _unknown(statement)
    findings = Findings()
    try:
        result = resolve(statement, tables, findings)
    except DeclinedError as error:
        return _unknown(str(error))
    shown |= findings.shown
    if findings.doubt:
        return _unknown(findings.doubt)
    project.results[name] = result
    # Readers may have shown columns while this model was not yet understood.
    shown.update(filter(None, (_behind(result, column) for column in project.shown[name])))
    is_partial = (
        findings.is_partial
        or result.rests
        or any(not field.name or field.origins >= UNSURE for field in result.fields)
    )
    return JobColumns(
        "partial" if is_partial else "complete",
        {field.name: field.origins - UNSURE for field in result.fields if field.name},
        frozenset(findings.reads - UNSURE),
    )


def _unknown(cause: str) -> JobColumns:
    return JobColumns("unknown", {}, frozenset(), cause)


def _behind(result: Relation, column: str) -> ColumnRef | None:
    """The input column that a `*` must have brought, if the result has this column."""
    if len(result.rests) != 1 or not _is_unlisted(result, column):
        return None
    dataset = result.rests[0].dataset
    return ColumnRef(dataset, column) if dataset and not result.may_be_generated(column) else None


def _is_unlisted(result: Relation, name: str) -> bool:
    """Whether a name that a reader uses can only be a column that the result does not list."""
    return bool(result.rests) and name not in result.by_name and not result.may_be_nested(name)


def _add_shown(columns: Iterable[ColumnRef], project: _Project) -> set[str]:
    """Follow each column back through a chain of stars. Return the datasets that have grown."""
    grown = set()
    for first in columns:
        column: ColumnRef | None = first
        while column and column.column not in project.shown[column.dataset]:
            project.shown[column.dataset].add(column.column)
            grown.add(column.dataset)
            column = _behind(project.results.get(column.dataset, _NOTHING_KNOWN), column.column)
    return grown


def _topic(name: str, project: _Project) -> Relation:
    """A dataset as its readers see it."""
    result = project.results.get(name, _NOTHING_KNOWN)
    declared = project.declared.get(name, {})
    others = sorted(each for each in project.shown[name] if _is_unlisted(result, each))
    computed = [each for each in declared.values() if not each.origins]
    entries: list[Field | Rest] = []
    for field in (
        *result.fields,
        *(Field(other, UNSURE) for other in others),
        *(each for each in computed if each.name not in result.by_name),
    ):
        column = ColumnRef(name, field.name or "")
        own = declared.get(column.column) or Field(
            None, frozenset([column]) if field.name else UNSURE
        )
        slot = column if result.rests else None
        entries.append(
            Field(field.name, own.origins, own.type or field.type, own.nested | field.nested, slot)
        )
    if result.rests:
        nested = frozenset().union(*(each.nested for each in declared.values()))
        nested = nested.union(*(rest.nested for rest in result.rests))
        is_trusted = not others and all(rest.is_trusted for rest in result.rests)
        entries.append(
            Rest(name, frozenset(), nested, is_trusted, may_repeat=name in project.queries)
        )
    return Relation(entries)


def _declared_field(dataset: str, column: Column) -> Field:
    kind = split_type(column.type)
    origins = frozenset([] if column.is_proctime else [ColumnRef(dataset, column.name)])
    return Field(column.name, origins, kind, nested_names(kind))

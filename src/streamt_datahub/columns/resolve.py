"""Works out the columns of one statement, given those of its inputs."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.columns import syntax
from streamt_datahub.columns.limits import MAX_COLUMNS, DeclinedError
from streamt_datahub.columns.relation import UNSURE, Field, Relation, Renamer, Rest, align
from streamt_datahub.columns.rowtypes import ANY_FIELD, array_element, nested_names, row_fields
from streamt_datahub.columns.scope import (
    GENERATED,
    Findings,
    Scope,
    find_column,
    find_path,
    find_table,
)

_NAMED = (syntax.Table, syntax.Aliased)
_WINDOW_COLUMNS = ("window_start", "window_end", "window_time")


class _Context(NamedTuple):
    inputs: Mapping[str, Relation]
    definitions: ChainMap[str, Relation]
    # The tables that a correlated name may belong to.
    scope: Scope
    findings: Findings

    def within(self, scope: Scope) -> "_Context":
        return _Context(self.inputs, self.definitions, scope, self.findings)


def resolve(query: syntax.Source, inputs: Mapping[str, Relation], findings: Findings) -> Relation:
    result = _relation(query, _Context(inputs, ChainMap(), Scope([], {}, None), findings))
    if len(result.fields) > MAX_COLUMNS:
        raise DeclinedError(f"it has more than {MAX_COLUMNS:,} outputs")
    if None in result.by_name and any(name and name.startswith("EXPR$") for name in result.by_name):
        raise DeclinedError(GENERATED)
    return Relation(_renamed(result.entries, Renamer()))


def _relation(source: syntax.Source, context: _Context) -> Relation:
    match source:
        case syntax.Table():
            return _table(source, context)
        case syntax.Select():
            result = _select(source, context)
        case syntax.Aliased():
            result = _aliased(source, context)
        case syntax.With():
            context = context._replace(definitions=context.definitions.new_child())
            for definition in source.definitions:
                context.definitions[definition.name] = _aliased(definition, context)
            return _relation(source.body, context)
        case syntax.SetOperation():
            result = _set_operation(source, context)
        case syntax.Windowed():
            inner = context.within(_scope(source.source, context)._replace(outer=None))
            _value(source.keys, inner)
            time = _value(source.time, inner).origins
            result = Relation([*_entries(inner.scope), *(Field(n, time) for n in _WINDOW_COLUMNS)])
        case syntax.Unnest():
            result = _unnest(source, None, (), context)
        case syntax.TableFunction():
            result = Relation([Rest(None, _value(source.arguments, context).origins)])
        case syntax.Match():
            result = _match(source, context)
        case syntax.Joined():
            result = Relation(_entries(_scope(source, context)))
    context.findings.spend(len(result.entries))
    return result


def _table(table: syntax.Table, context: _Context) -> Relation:
    if table.name in context.definitions:
        if table.is_placeholder:
            raise DeclinedError("a WITH in it has the name of a dependency that it then reads")
        return context.definitions[table.name]
    if table.name not in context.inputs:
        raise DeclinedError("it reads a table that is not one of its dependencies")
    return context.inputs[table.name]


def _set_operation(operation: syntax.SetOperation, context: _Context) -> Relation:
    result = _relation(operation.first, context)
    for branch, gives_values in operation.others:
        merged = align(result, _relation(branch, context))
        if merged is None:
            # What the left side gives is still true.
            context.findings.is_partial = True
        elif gives_values:
            result = Relation(merged)
        context.findings.spend(sum(1 + len(entry.origins) for entry in result.entries))
    return result


def _aliased(alias: syntax.Aliased, context: _Context) -> Relation:
    if isinstance(alias.source, syntax.Unnest):
        return _unnest(alias.source, alias.name, alias.columns, context)
    relation = _relation(alias.source, context)
    if not alias.columns:
        return relation
    if isinstance(alias.source, syntax.TableFunction):
        return Relation(Field(name, relation.rests[0].origins) for name in alias.columns)
    fields = relation.with_width(len(alias.columns))
    if not fields:
        raise DeclinedError("a column list in it renames columns that are not all known")
    # The list must be as long as the table, so it depends on every column.
    return Relation(
        context.findings.read(field)._replace(name=name)
        for field, name in zip(fields, alias.columns, strict=True)
    )


def _unnest(
    unnest: syntax.Unnest, alias: str | None, columns: tuple[str, ...], context: _Context
) -> Relation:
    array = _value(unnest.value, context)
    element = Field(alias, array.origins, array_element(array.type), array.nested)
    if columns:
        return Relation(Field(name, array.origins, nested=array.nested) for name in columns)
    if element.type and not unnest.has_ordinality:
        if fields := list(_row(element)):
            return Relation(fields)
        if not element.nested:
            return Relation([element])
    return Relation([Rest(None, array.origins)])


def _row(column: Field) -> Iterator[Field]:
    for name, kind in row_fields(column.type).items():
        yield Field(name, column.origins, kind, nested_names(kind))


def _match(match: syntax.Match, context: _Context) -> Relation:
    scope = _scope(match.source, context)
    rows = Relation(_entries(scope))
    inner = context.within(Scope([rows], scope.tables | dict.fromkeys(match.variables, rows), None))
    _value(match.conditions, inner)
    return Relation(_output(output, inner) for output in match.outputs)


def _scope(source: syntax.Source | None, context: _Context) -> Scope:
    """The tables of a FROM clause."""
    if source is None:
        return Scope([], {}, context.scope)
    if not isinstance(source, syntax.Joined):
        relation = _relation(source, context)
        tables = {source.name: relation} if isinstance(source, _NAMED) else {}
        return Scope([relation], tables, context.scope)
    scope = _scope(source.first, context)
    for join in source.joins:
        if join.time:
            _value(join.time, context.within(scope))
        right = _scope(join.source, context.within(scope) if join.is_lateral else context)
        if not scope.tables.keys().isdisjoint(right.tables):
            raise DeclinedError("two tables in it have the same name")
        if join.using or join.is_natural:
            scope = _join_on_names(scope, right, join, context.findings)
        else:
            scope.relations.extend(right.relations)
        scope = scope._replace(merged={**right.merged, **scope.merged})
        scope.tables.update(right.tables)
        _value(join.condition, context.within(scope))
    return scope


def _join_on_names(left: Scope, right: Scope, join: syntax.Join, findings: Findings) -> Scope:
    """USING and NATURAL put each common column first, once, with the origins of both sides."""
    sides = [Scope([Relation(_entries(side))], {}, None) for side in (left, right)]
    ours, theirs = (side.relations[0] for side in sides)
    findings.spend(len(ours.entries) + len(theirs.entries) + len(left.relations))
    common, merged = {}, dict(left.merged)
    for name in join.using or [name for name in ours.by_name if name and name in theirs.by_name]:
        first, second = (findings.read(find_column(side, name, findings)) for side in sides)
        common[name] = Field(name, first.origins | second.origins, first.type, first.nested)
        tables = merged.get(name, (first.origins,)) + right.merged.get(name, (second.origins,))
        merged[name] = tables[:2]
    # Any other column of an open list may be common too, and so be read and have two origins.
    findings.is_partial |= join.is_natural and bool(ours.rests or theirs.rests)
    others = (
        Relation(
            entry._replace(dataset=None) if join.is_natural and isinstance(entry, Rest) else entry
            for entry in relation.entries
            if isinstance(entry, Rest) or entry.name not in common
        )
        for relation in left.relations + right.relations
    )
    relations = [Relation(common.values()), *others]
    return Scope(relations, left.tables, left.outer, merged)


def _entries(scope: Scope) -> Iterator[Field | Rest]:
    return (entry for relation in scope.relations for entry in relation.entries)


def _select(select: syntax.Select, context: _Context) -> Relation:
    context = context.within(_scope(select.source, context))
    _value(select.conditions, context)
    entries: list[Field | Rest] = []
    renamer = Renamer()
    # An unknown column of an earlier table would take the name of a later table's column.
    settled: set[str | None] | None = None
    for item in select.items:
        if isinstance(item, syntax.Output):
            entries.append(_output(item, context))
            if item.name:
                renamer.take(item.name)
            continue
        for table in _star(item, context):
            context.findings.spend(1 + len(table.rests))
            entries += _expand(table, renamer, settled, context)
            if (names := table.settled_names()) is not None:
                settled = names if settled is None else settled & names
    result = Relation(entries)
    paths = (path for path in select.ordering.paths if path[1:] or path[0] not in result.by_name)
    _value(select.ordering._replace(paths=tuple(paths)), context)
    return result


def _star(star: syntax.Star, context: _Context) -> list[Relation]:
    if not star.qualifier:
        if not context.scope.relations:
            raise DeclinedError("it has a * without a table")
        return context.scope.relations
    if len(star.qualifier) == 1 and (table := find_table(context.scope, star.qualifier[0])):
        return [table]
    row = find_path(context.scope, star.qualifier, context.findings)
    return [Relation(list(_row(row)) or [Rest(None, row.origins)])]


def _expand(
    table: Relation, renamer: Renamer, settled: set[str | None] | None, context: _Context
) -> Iterator[Field | Rest]:
    """A table's columns as a `*` gives them."""
    for entry in table.entries:
        if isinstance(entry, Field) and (name := context.findings.read(entry).name):
            if settled is not None and name not in settled:
                entry = entry._replace(origins=UNSURE)
            if (free := renamer.take(name)) != name:
                if name in context.scope.merged:
                    # Flink's suffix then also counts the copies that the join has dropped.
                    raise DeclinedError("a * in it repeats a column of USING")
                entry = entry._replace(name=free)
        yield entry


def _output(output: syntax.Output, context: _Context) -> Field:
    value = _value(output.value, context)
    return Field(output.name, value.origins, value.type, value.nested)


def _value(value: syntax.Path | syntax.Expression, context: _Context) -> Field:
    findings = context.findings
    findings.spend(1)
    if not isinstance(value, syntax.Expression):
        return find_path(context.scope, value, findings)
    for query in value.tested:
        _relation(query, context)
    parts = [find_path(context.scope, path, findings) for path in value.paths]
    parts += (_value(window, context) for window in value.windows)
    for query in value.subqueries:
        result = _relation(query, context)
        parts += map(findings.read, result.fields)
        findings.is_partial |= bool(result.rests)
    return Field(
        None,
        frozenset().union(*(part.origins for part in parts)),
        nested=frozenset([ANY_FIELD] * value.casts_to_row).union(*(part.nested for part in parts)),
    )


def _renamed(entries: Iterable[Field | Rest], renamer: Renamer) -> Iterator[Field | Rest]:
    for entry in entries:
        if isinstance(entry, Field) and entry.name is not None:
            name = renamer.take(entry.name)
            entry = entry if name == entry.name else entry._replace(name=name)
        yield entry

"""Works out the columns of one statement, given those of its inputs."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.base.text import name_flaw
from streamt_datahub.columns import syntax
from streamt_datahub.columns.limits import MAX_COLUMNS, MAX_NAME_LENGTH, DeclinedError
from streamt_datahub.columns.relation import UNSURE, Field, Relation, Renamer, Rest, combine
from streamt_datahub.columns.rowtypes import ANY_FIELD, array_element, nested_names, row_fields
from streamt_datahub.columns.scope import Findings, Scope, find_column, find_path, find_table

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
            result = _relation(source.first, context)
            for branch, gives_values in source.others:
                result = combine(result, _relation(branch, context), gives_values)
                context.findings.spend(sum(1 + len(each.origins) for each in result.entries))
        case syntax.Windowed():
            inner = context.within(_scope(source.source, context)._replace(outer=None))
            _value(source.keys, inner)
            time = _value(source.time, inner).origins
            result = Relation([*_entries(inner.scope), *(Field(n, time) for n in _WINDOW_COLUMNS)])
        case syntax.Unnest():
            result = _unnest(source, None, context)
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


def _aliased(alias: syntax.Aliased, context: _Context) -> Relation:
    if isinstance(alias.source, syntax.Unnest | syntax.TableFunction) and alias.columns:
        origins = _relation(alias.source, context).entries[0].origins
        return Relation(Field(name, origins) for name in alias.columns)
    if isinstance(alias.source, syntax.Unnest):
        return _unnest(alias.source, alias.name, context)
    relation = _relation(alias.source, context)
    if not alias.columns:
        return relation
    fields = relation.with_width(len(alias.columns))
    if not fields:
        raise DeclinedError("a column list in it renames columns that are not all known")
    return Relation(f._replace(name=name) for f, name in zip(fields, alias.columns, strict=True))


def _unnest(unnest: syntax.Unnest, alias: str | None, context: _Context) -> Relation:
    array = _value(unnest.value, context)
    element = array_element(array.type)
    if unnest.has_ordinality or not (fields := list(_row(array._replace(type=element)))):
        return Relation([Rest(None, array.origins)])
    return Relation(fields)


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
        right = _scope(join.source, context.within(scope) if join.is_lateral else context)
        if not scope.tables.keys().isdisjoint(right.tables):
            raise DeclinedError("two tables in it have the same name")
        if join.using or join.is_natural:
            scope.relations[:] = [_join_on_names(scope, right, join, context.findings)]
        else:
            scope.relations.extend(right.relations)
        scope.tables.update(right.tables)
        _value(join.condition, context.within(scope))
    return scope


def _join_on_names(left: Scope, right: Scope, join: syntax.Join, findings: Findings) -> Relation:
    """USING and NATURAL put each common column first, once, with the origins of both sides."""
    sides = [Relation(_entries(left)), Relation(_entries(right))]
    names = join.using or [name for name in sides[0].by_name if name and name in sides[1].by_name]
    common = {}
    for name in names:
        ours, theirs = (
            findings.read(find_column(Scope([side], {}, None), name, findings)) for side in sides
        )
        common[name] = ours._replace(origins=ours.origins | theirs.origins, slot=None)
    others = [
        entry
        for side in sides
        for entry in side.entries
        if isinstance(entry, Rest) or entry.name not in common
    ]
    findings.spend(len(others))
    if join.is_natural and any(side.rests for side in sides):
        # Any other column may be common too, and so be read, come first and have a second origin.
        findings.is_partial = True
        others = [
            each._replace(dataset=None, origins=UNSURE) if isinstance(each, Rest) else each
            for each in others
        ]
    return Relation([*common.values(), *others])


def _entries(scope: Scope) -> Iterator[Field | Rest]:
    return (entry for relation in scope.relations for entry in relation.entries)


def _select(select: syntax.Select, context: _Context) -> Relation:
    context = context.within(_scope(select.source, context))
    _value(select.conditions, context)
    entries: list[Field | Rest] = []
    renamer = Renamer()
    may_be_hidden = False
    for item in select.items:
        if isinstance(item, syntax.Output):
            entries.append(output := _output(item, context))
            renamer.take(output.name or "")
            continue
        for entry in _star(item, context):
            if isinstance(entry, Rest):
                context.findings.spend(1)
                may_be_hidden |= not entry.is_trusted
            elif context.findings.read(entry).name:
                name = renamer.take(entry.name or "")
                # An unknown column of an earlier table may have this name, and would keep it.
                if may_be_hidden and entry.slot and name == entry.name:
                    entry = entry._replace(origins=UNSURE)
                elif name != entry.name:
                    entry = entry._replace(name=name)
            entries.append(entry)
    result = Relation(entries)
    paths = (path for path in select.ordering.paths if path[1:] or path[0] not in result.by_name)
    _value(select.ordering._replace(paths=tuple(paths)), context)
    return result


def _star(star: syntax.Star, context: _Context) -> Iterable[Field | Rest]:
    if not star.qualifier:
        if not context.scope.relations:
            raise DeclinedError("it has a * without a table")
        return _entries(context.scope)
    if len(star.qualifier) == 1 and (table := find_table(context.scope, star.qualifier[0])):
        return table.entries
    row = find_path(context.scope, star.qualifier, context.findings)
    return list(_row(row)) or [Rest(None, row.origins)]


def _output(output: syntax.Output, context: _Context) -> Field:
    value = _value(output.value, context)
    return Field(output.name, value.origins, value.type, value.nested)


def _value(value: syntax.Path | syntax.Expression, context: _Context) -> Field:
    findings = context.findings
    if not isinstance(value, syntax.Expression):
        return find_path(context.scope, value, findings)
    for query in value.tested:
        _relation(query, context)
    parts = [find_path(context.scope, path, findings) for path in value.paths]
    for query in value.subqueries:
        result = _relation(query, context)
        parts += result.with_width(len(result.fields)) or []
        if result.rests:
            parts.append(Field(None, UNSURE))
    return Field(
        None,
        frozenset().union(*(part.origins for part in parts)),
        nested=frozenset([ANY_FIELD] * value.casts_to_row).union(*(part.nested for part in parts)),
    )


def _renamed(entries: Iterable[Field | Rest], renamer: Renamer) -> Iterator[Field | Rest]:
    for entry in entries:
        if isinstance(entry, Field) and entry.name is not None:
            name = renamer.take(entry.name)
            if name_flaw(name) or len(name) > MAX_NAME_LENGTH:
                raise DeclinedError("a name in it is blank, too long or not printable")
            entry = entry if name == entry.name else entry._replace(name=name)
        yield entry

"""Works out the columns of one statement, given those of its inputs."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.columns import syntax, values
from streamt_datahub.columns.functions import (
    LITERALS,
    TIMESTAMP,
    cannot_unite,
    result_type,
    time_attribute,
)
from streamt_datahub.columns.relation import (
    NO_ORIGINS,
    UNSURE,
    Entry,
    Field,
    Relation,
    Renamer,
    Rest,
    paired,
)
from streamt_datahub.columns.scope import (
    GENERATED,
    Findings,
    Scope,
    find_column,
    find_field,
    find_path,
    find_table,
    row_relation,
)
from streamt_datahub.columns.syntax import MAX_COLUMNS, DeclinedError
from streamt_datahub.flink_types import parse_partly

_NAMED = (syntax.Table, syntax.Aliased)
_UNION_WIDTH = "the sides of a set operation in it differ in width"
_LIST_WIDTH = "a column list in it renames columns that are not all known"


class _Context(NamedTuple):
    inputs: Mapping[str, Relation]
    definitions: ChainMap[str, Relation]
    # The tables that a correlated name may belong to.
    scope: Scope
    findings: Findings

    def within(self, scope: Scope) -> "_Context":
        return _Context(self.inputs, self.definitions, scope, self.findings)


def resolve(query: syntax.Source, inputs: Mapping[str, Relation], findings: Findings) -> Relation:
    """The statement's outputs. What else is learned of it is added to `findings`."""
    result = _relation(query, _Context(inputs, ChainMap(), Scope([], {}, None), findings))
    if len(result.fields) > MAX_COLUMNS:
        raise DeclinedError(f"it has more than {MAX_COLUMNS:,} outputs")
    if None in result.by_name and any(name and name.startswith("EXPR$") for name in result.by_name):
        raise DeclinedError(GENERATED)
    if len(result.by_name) == len(result.fields):
        return result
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
            result = _windowed(source, context)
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
    findings = context.findings
    result = _relation(operation.first, context)
    for source, gives_values in operation.others:
        branch = _relation(source, context)
        if not (result.rests or branch.rests) and len(result.fields) != len(branch.fields):
            findings.decline(_UNION_WIDTH, "union-width")
        pairs = paired(result, branch)
        # Without positions, what the left side gives is still true.
        findings.is_partial |= pairs is None
        entries: list[Entry] = [*result.closed]
        # The rows of VALUES are converted to one type.
        is_values = isinstance(source, syntax.Select) and source.source is None
        for left, right in pairs or ():
            if isinstance(left, Field) and isinstance(right, Field):
                is_sure = not (findings.is_partial or left.origins | right.origins >= UNSURE)
                if is_sure and not is_values and cannot_unite(left.type, right.type):
                    findings.refuse("union-type")
                both = values.united(left, right, findings)
                entries.append(both if gives_values else left._replace(type=both.type))
            else:
                entries.append(left)
        result = Relation(map(_unmasked, result.entries) if pairs is None else entries)
        findings.spend(sum(1 + len(field.origins) for field in result.fields))
    return result


def _unmasked(entry: Entry) -> Entry:
    return entry._replace(is_masked=False) if isinstance(entry, Field) else entry


def _windowed(window: syntax.Windowed, context: _Context) -> Relation:
    inner = context.within(_scope(window.source, context)._replace(outer=None))
    _value(window.keys, inner)
    time = _value(window.time, inner)
    origins = values.combined([time], context.findings).origins
    bounds = (Field(name, origins, TIMESTAMP) for name in ("window_start", "window_end"))
    own_time = Field("window_time", origins, time_attribute(time.type))
    return Relation([*_entries(inner.scope), *bounds, own_time])


def _aliased(alias: syntax.Aliased, context: _Context) -> Relation:
    findings = context.findings
    if isinstance(alias.source, syntax.Unnest):
        return _unnest(alias.source, alias.name, alias.columns, context)
    relation = _relation(alias.source, context)
    if not alias.columns:
        return relation
    if isinstance(alias.source, syntax.TableFunction):
        return Relation(Field(name, relation.rests[0].origins) for name in alias.columns)
    fields = relation.with_width(len(alias.columns))
    if not fields:
        if relation.rests or len(relation.fields) == len(alias.columns):
            unknown = findings.decline(_LIST_WIDTH)
        else:
            unknown = findings.decline("a column list in it has the wrong length", "list-width")
        fields = [unknown] * len(alias.columns)
    # The list must be as long as the table, so it depends on every column.
    return Relation(
        findings.name(findings.read(field))._replace(name=name)
        for field, name in zip(fields, alias.columns, strict=True)
    )


def _unnest(
    unnest: syntax.Unnest, alias: str | None, columns: tuple[str, ...], context: _Context
) -> Relation:
    array = _value(unnest.value, context)
    return values.unnested(array, alias, columns, unnest.has_ordinality, context.findings)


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
        if join.time:
            # Flink also finds the time in the right table, if the left certainly lacks it.
            is_closed = not any(r.rests for r in scope.relations)
            _value(join.time, context.within(scope._replace(outer=right) if is_closed else scope))
        if not scope.tables.keys().isdisjoint(right.tables):
            raise DeclinedError("two tables in it have the same name")
        if join.using or join.is_natural:
            scope = _join_on_names(scope, right, join, context.findings)
        else:
            scope.relations.extend(right.relations)
        scope = scope._replace(merged={**right.merged, **scope.merged})
        scope.tables.update(right.tables)
        _value(join.condition, context.within(scope._replace(is_condition=True)))
    return scope


def _join_on_names(left: Scope, right: Scope, join: syntax.Join, findings: Findings) -> Scope:
    """USING and NATURAL put each common column first, once, with the origins of both sides."""
    sides = [Scope([Relation(_entries(side))], {}, None) for side in (left, right)]
    ours, theirs = (side.relations[0] for side in sides)
    findings.spend(len(ours.entries) + len(theirs.entries) + len(left.relations))
    common, merged = {}, dict(left.merged)
    for name in join.using or [name for name in ours.by_name if name and name in theirs.by_name]:
        first, second = (findings.read(find_column(side, name, findings)) for side in sides)
        values.combined([findings.name(first), findings.name(second)], findings)
        common[name] = values.united(first, second, findings)._replace(name=name, unplaced=None)
        tables = merged.get(name, (first.origins,)) + right.merged.get(name, (second.origins,))
        merged[name] = tables[:2]
    # Any other column of an open list may be common too, and so be read and have two origins.
    findings.is_partial |= join.is_natural and bool(ours.rests or theirs.rests)
    others = (
        Relation(
            entry._replace(dataset=None) if join.is_natural and isinstance(entry, Rest) else entry
            for entry in relation.entries
            if not isinstance(entry, Field) or entry.name not in common
        )
        for relation in left.relations + right.relations
    )
    relations = [Relation(common.values()), *others]
    return Scope(relations, left.tables, left.outer, merged)


def _entries(scope: Scope) -> Iterator[Entry]:
    return (entry for relation in scope.relations for entry in relation.entries)


def _select(select: syntax.Select, context: _Context) -> Relation:
    context = context.within(_scope(select.source, context))
    if any(select.where):
        _value(select.where, context.within(context.scope._replace(is_condition=True)))
    if any(select.conditions):
        _value(select.conditions, context)
    entries: list[Entry] = []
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
            if (names := table.excluded_names()) is not None:
                settled = names if settled is None else settled & names
    result = Relation(entries)
    if any(select.ordering):
        paths = (
            path for path in select.ordering.values if path[1:] or path[0] not in result.by_name
        )
        _value(select.ordering._replace(values=tuple(paths)), context)
    if select.grouped and any(map(select.grouped.isdisjoint, _passed_on(select, context.scope))):
        context.findings.refuse("ungrouped-column")
    return result


def _passed_on(select: syntax.Select, scope: Scope) -> Iterator[syntax.Path]:
    """For each column of its own tables that it outputs as it is, the names that may group it."""
    for item in select.items:
        if isinstance(item, syntax.Star):
            named = [table for name, table in scope.tables.items() if (name,) == item.qualifier]
            for table in named if item.qualifier else scope.relations:
                yield from ((*scope.tables, name) for name in table.by_name if name)
        elif syntax.is_path(item.value):
            first = item.value[0]
            if first in scope.tables or any(first in table.by_name for table in scope.relations):
                yield *scope.tables, *item.value, item.name or first


def _star(star: syntax.Star, context: _Context) -> list[Relation]:
    if not star.qualifier:
        if not context.scope.relations:
            raise DeclinedError("it has a * without a table")
        return context.scope.relations
    if len(star.qualifier) == 1 and (table := find_table(context.scope, star.qualifier[0])):
        return [table]
    row = find_path(context.scope, star.qualifier, context.findings)
    return [row_relation(row, context.findings)]


def _expand(
    table: Relation, renamer: Renamer, settled: set[str | None] | None, context: _Context
) -> Iterator[Entry]:
    """A table's columns as a `*` gives them."""
    findings = context.findings
    if any(found[1:] for name, found in table.by_name.items() if name):
        # Flink expands a `*` to names, and then finds one of them twice.
        findings.refuse("ambiguous-name")
    for entry in table.entries:
        if isinstance(entry, Field) and (name := findings.read(entry).name):
            if entry.is_listed:
                findings.name(entry)
            if settled is not None and name not in settled:
                entry = entry._replace(origins=UNSURE, copied=NO_ORIGINS, named=None, parts=())
            if (free := renamer.take(name)) != name:
                if name in context.scope.merged:
                    # Flink's suffix then also counts the copies that the join has dropped.
                    raise DeclinedError("a * in it repeats a column of USING")
                entry = entry._replace(name=free)
        yield entry


def _output(output: syntax.Output, context: _Context) -> Field:
    if isinstance(output.value, syntax.Masked):
        value = _masked(output.value, context)
    else:
        value = _value(output.value, context)
    if value.name == output.name and not value.unplaced:
        return value
    return value._replace(name=output.name, unplaced=None)


def _masked(mask: syntax.Masked, context: _Context) -> Field:
    """streamt writes the column's bare name. It reads nothing where it writes a NULL."""
    name = mask.column[-1]
    is_column = any(name in table.by_name for table in context.scope.relations)
    path = (name,) if is_column else mask.column
    trial = Findings()
    value = values.masked(find_path(context.scope, path, trial), mask.method, trial)
    if value.origins:
        values.masked(
            find_path(context.scope, path, context.findings), mask.method, context.findings
        )
    elif mask.is_own_column:
        # It exists all the same, and a `*` beside the item passes it on.
        context.findings.shown |= trial.shown
    return value


def _value(value: syntax.Value, context: _Context) -> Field:
    findings = context.findings
    findings.spend(1)
    if syntax.is_path(value):
        return find_path(context.scope, value, findings)
    if isinstance(value, syntax.Call):
        return _call(value, context)
    if isinstance(value, syntax.Cast):
        return values.cast(_value(value.value, context), parse_partly(value.type_text), findings)
    if isinstance(value, syntax.Access):
        return _access(value, context)
    assert isinstance(value, syntax.Expression)
    for query in value.tested:
        _relation(query, context)
    parts = [_value(each, context) for each in (*value.values, *value.windows)]
    # A column that is a ROW is compared with as many columns as it has fields.
    may_compare_rows = value.subqueries and any(part.type.kind in ("", "ROW") for part in parts)
    for query, most in value.subqueries:
        result = _relation(query, context)
        if most and len(result.fields) > most and not (result.rests or may_compare_rows):
            findings.refuse("subquery-width")
        parts += map(findings.read, result.fields)
        findings.is_partial |= bool(result.rests)
    return values.combined(parts, findings)


def _call(call: syntax.Call, context: _Context) -> Field:
    findings = context.findings
    parts = [_value(argument, context) for argument in call.arguments]
    if call.name == "ROW":
        return values.constructed(parts, findings)
    types = [
        LITERALS.get(argument.name, part.type) if type(argument) is syntax.Call else part.type
        for argument, part in zip(call.arguments, parts, strict=True)
    ]
    kind = result_type(call.name, types)
    if call.others:
        parts.append(_value(call.others, context))
    return values.combined(parts, findings, kind)


def _access(access: syntax.Access, context: _Context) -> Field:
    findings = context.findings
    value, subscripts = _value(access.value, context), _value(access.subscripts, context)
    for step in access.steps:
        value = find_field(value, step, findings) if step else values.subscripted(value)
    findings.read(value)
    if not subscripts.origins:
        return value
    return value._replace(origins=value.origins | subscripts.origins, parts=())


def _renamed(entries: Iterable[Entry], renamer: Renamer) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(entry, Field) and entry.name is not None:
            name = renamer.take(entry.name)
            entry = entry if name == entry.name else entry._replace(name=name)
        yield entry

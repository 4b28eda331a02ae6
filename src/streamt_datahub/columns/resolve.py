"""Works out the columns of one statement, given those of its inputs."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping

from streamt_datahub.columns import filters, joins, streaming, syntax, validation, values
from streamt_datahub.columns.expressions import (
    Context,
    Seen,
    resolve_key,
    resolve_output,
    resolve_value,
)
from streamt_datahub.columns.functions import TIMESTAMP, cannot_unite, time_attribute
from streamt_datahub.columns.relation import (
    NO_ORIGINS,
    UNSURE,
    Entry,
    Field,
    Relation,
    Renamer,
    Rest,
    digest_of,
    paired,
)
from streamt_datahub.columns.scope import (
    GENERATED,
    Findings,
    Scope,
    find_column,
    find_path,
    find_table,
    row_relation,
    with_traits,
)
from streamt_datahub.columns.streams import (
    Bound,
    Key,
    Stream,
    Traits,
    needs_appends,
    needs_time,
    unplannable,
    update,
)
from streamt_datahub.columns.syntax import MAX_COLUMNS, DeclinedError

_NAMED = (syntax.Table, syntax.Aliased)
_UNION_WIDTH = "the sides of a set operation in it differ in width"
_LIST_WIDTH = "a column list in it renames columns that are not all known"


def resolve(query: syntax.Source, inputs: Mapping[str, Relation], findings: Findings) -> Relation:
    """The statement's outputs. What else is learned of it is added to `findings`."""
    outermost = query
    while isinstance(outermost, syntax.With):
        outermost = outermost.body
    scope = Scope([], {}, None)
    context = Context(_relation, inputs, ChainMap(), scope, findings, outermost, Seen())
    result = _relation(query, context)
    findings.resolved.clear()
    if len(result.fields) > MAX_COLUMNS:
        raise DeclinedError(f"it has more than {MAX_COLUMNS:,} outputs")
    if None in result.by_name and any(name and name.startswith("EXPR$") for name in result.by_name):
        raise DeclinedError(GENERATED)
    if len(result.by_name) == len(result.fields):
        return result
    return Relation(_renamed(result.entries, Renamer()), result.stream)


def _relation(source: syntax.Source, context: Context) -> Relation:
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
            result = Relation([Rest(None, resolve_value(source.call, context).origins)])
        case syntax.Match():
            result = _match(source, context)
        case syntax.Joined():
            scope = _scope(source, context)
            result = Relation(_entries(scope), scope.stream)
    context.findings.spend(len(result.entries))
    return result


def _table(table: syntax.Table, context: Context) -> Relation:
    if table.name in context.definitions:
        if table.is_placeholder:
            raise DeclinedError("a WITH in it has the name of a dependency that it then reads")
        return context.definitions[table.name]
    if table.name not in context.inputs:
        raise DeclinedError("it reads a table that is not one of its dependencies")
    return context.inputs[table.name]


def _set_operation(operation: syntax.SetOperation, context: Context) -> Relation:
    findings = context.findings
    result = _relation(operation.first, context)
    for source, operator, gives_values, at in operation.others:
        branch = _relation(source, context)
        findings.at = at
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
        stream = result.stream.beside(branch.stream)
        # Only rows without a table may be known to be unique.
        keys = result.stream.keys & branch.stream.keys & {Key(frozenset())} if is_values else ()
        stream = stream._replace(keys=frozenset(keys))
        result = Relation(map(_unmasked, result.entries) if pairs is None else entries, stream)
        if operator != "UNION ALL":
            result = _distinct(result, operator, at)
        findings.spend(sum(1 + len(field.origins) for field in result.fields))
    return result


def _unmasked(entry: Entry) -> Entry:
    return entry._replace(is_masked=False) if isinstance(entry, Field) else entry


def _distinct(result: Relation, reason: str, at: int) -> Relation:
    """A relation past an aggregate that has all its columns for keys."""
    window = streaming.window_of(field.traits for field in result.fields)
    stream = streaming.aggregated(result.stream, result.fields, window, update(reason, at))
    scope = with_traits(
        Scope([result], {}, None), lambda e: streaming.past_aggregate(e, result.stream, window)
    )
    return Relation(_entries(scope), stream)


def _windowed(window: syntax.Windowed, context: Context) -> Relation:
    findings = context.findings
    inner = context.within(_scope(window.source, context)._replace(outer=None))
    for key in window.keys:
        resolve_key(key, inner)
    sizes = [digest_of(resolve_key(size, inner)) for size in window.sizes]
    findings.note(validation.size_problem(window.function, window.sizes, window.at, findings))
    column = resolve_key(window.time, inner)
    time = inner.scope.stream.time_of(column.traits)
    fault = needs_time("a window", time, window.time.at, window.time.path[-1])
    # Past a fault, it counts as the window that is meant, so that nothing else is reported.
    time = "event" if fault else time
    kind = hash((window.function, *sizes))
    added = [
        ("window_start", TIMESTAMP, Traits(bound=Bound("start", kind, time))),
        ("window_end", TIMESTAMP, Traits(bound=Bound("end", kind, time))),
        ("window_time", time_attribute(column.type), Traits(time)),
    ]
    fields = (
        Field(
            name, column.origins, own, digest=hash((name, kind, digest_of(column))), traits=traits
        )
        for name, own, traits in added
    )
    stream = inner.scope.stream.adding(fault, streaming.unsuitable_size(window.sizes))
    return Relation([*_entries(inner.scope), *fields], stream._replace(keys=frozenset()))


def _aliased(alias: syntax.Aliased, context: Context) -> Relation:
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
    renamed = (
        findings.name(findings.read(field))._replace(name=name)
        for field, name in zip(fields, alias.columns, strict=True)
    )
    return Relation(renamed, relation.stream)


def _unnest(
    unnest: syntax.Unnest, alias: str | None, columns: tuple[str, ...], context: Context
) -> Relation:
    array = resolve_value(unnest.value, context)
    return values.unnested(array, alias, columns, unnest.has_ordinality, context.findings)


def _match(match: syntax.Match, context: Context) -> Relation:
    scope = _scope(match.source, context)
    rows = Relation(_entries(scope))
    inner = context.within(Scope([rows], scope.tables | dict.fromkeys(match.variables, rows), None))
    time, *_ = (resolve_key(key.value, inner) for key in match.order)
    inner = inner._replace(match_time=time)
    for condition in match.conditions:
        _condition(condition, inner)
    (key, is_descending), what = match.order[0], "MATCH_RECOGNIZE"
    fault = needs_time(what, scope.stream.time_of(time.traits), key.at, streaming.column_name(key))
    if is_descending and not fault:
        fault = unplannable(f"{what} is in descending order of time", key.at)
    stream = scope.stream.adding(fault, needs_appends(what, scope.stream, match.at))
    outputs = (_past_match(resolve_output(each, inner), each) for each in match.outputs)
    return Relation(outputs, stream._replace(updates=frozenset(), keys=frozenset()))


def _past_match(column: Field, output: syntax.Output) -> Field:
    """Only MATCH_ROWTIME and MATCH_PROCTIME certainly give a time attribute."""
    is_passed_on = column.traits.time and isinstance(output.value, syntax.Name)
    return column._replace(traits=Traits("unsure" if is_passed_on else column.traits.time))


def _condition(condition: syntax.Value, context: Context) -> None:
    resolve_key(condition, context)
    context.findings.note(validation.condition_problem(condition, context.findings))


def _scope(
    source: syntax.Source | None, context: Context, where: syntax.Value | None = None
) -> Scope:
    """The tables of a FROM clause. `where` is the WHERE that follows it."""
    if source is None:
        return Scope([], {}, context.scope, stream=Stream(keys=frozenset([Key(frozenset())])))
    if not isinstance(source, syntax.Joined):
        relation = _relation(source, context)
        tables = {source.name: relation} if isinstance(source, _NAMED) else {}
        return Scope([relation], tables, context.scope, stream=relation.stream)
    findings = context.findings
    scope = _scope(source.first, context, where)
    for join in source.joins:
        right = _scope(join.source, context.within(scope) if join.is_lateral else context)
        if join.time:
            # Flink also finds the time in the right table, if the left certainly lacks it.
            is_closed = not any(each.rests for each in scope.relations)
            resolve_key(
                join.time, context.within(scope._replace(outer=right) if is_closed else scope)
            )
        if not scope.tables.keys().isdisjoint(right.tables):
            raise DeclinedError("two tables in it have the same name")
        findings.at = join.at
        findings.spend(len(scope.relations) + len(scope.tables))
        # ON sees the columns as they are before the join.
        before = _side_by_side(scope, right, join, findings)
        left, right, stream = joins.joined(scope, right, join, where, findings)
        if join.condition:
            inner = context.within(before._replace(is_condition=True))
            _condition(join.condition, inner._replace(clause="ON"))
            stream = filters.filtered(stream, join.condition, findings, is_join=True)
            if any(isinstance(each, syntax.Subquery) for each in syntax.walk(join.condition)):
                stream = stream.adding(update("a subquery in ON", join.at, is_certain=False))
        scope = _side_by_side(left, right, join, findings)._replace(stream=stream)
    return scope


def _side_by_side(left: Scope, right: Scope, join: syntax.Join, findings: Findings) -> Scope:
    if join.using or join.is_natural:
        both = _join_on_names(left, right, join, findings)
    else:
        both = left._replace(relations=left.relations + right.relations)
    return both._replace(tables=left.tables | right.tables, merged={**right.merged, **both.merged})


def _join_on_names(left: Scope, right: Scope, join: syntax.Join, findings: Findings) -> Scope:
    """Make the scope of a join with USING or NATURAL.

    USING and NATURAL put each common column first, once, with the origins of both sides.
    """
    sides = [Scope([Relation(_entries(side))], {}, None) for side in (left, right)]
    ours, theirs = (side.relations[0] for side in sides)
    findings.spend(len(ours.entries) + len(theirs.entries) + len(left.relations))
    common, merged = {}, dict(left.merged)
    for name in join.using or [name for name in ours.by_name if name and name in theirs.by_name]:
        first, second = (findings.read(find_column(side, name, findings)) for side in sides)
        values.combined([findings.name(first), findings.name(second)], findings, "=")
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


def _select(select: syntax.Select, context: Context) -> Relation:
    findings = context.findings
    context = context.for_select(select)
    context = context.within(_scope(select.source, context, select.where))
    if select.where:
        inner = context.within(context.scope._replace(is_condition=True))
        _condition(select.where, inner._replace(clause="WHERE"))
        context = _filtered(select.where, context)
    for key in select.group:
        resolve_key(key, context._replace(clause="GROUP BY"))
    if select.group:
        context = _grouped(select, context)
    if select.having:
        _condition(select.having, context)
    for _, window in select.windows:
        for key in syntax.window_values(window):
            resolve_key(key, context)
    result = Relation(_items(select, context))
    later = context._replace(outputs=result)
    if select.qualify:
        _condition(select.qualify, later)
    keys = [resolve_key(key.value, later) for key in select.order]
    if select.group or select.having or context.seen.has_aggregate:
        findings.note(*validation.grouping_problems(select, context.scope, result, findings))
        context = context if select.group else _grouped(select, context)
    for condition in filter(None, (select.having, select.qualify)):
        context = _filtered(condition, context)
    return _finished(select, result, keys, context)


def _filtered(condition: syntax.Value, context: Context) -> Context:
    scope, seen = context.scope, context.seen
    scope = scope._replace(stream=filters.filtered(scope.stream, condition, context.findings))
    if seen.subqueries:
        scope = joins.past_subqueries(scope, condition, seen.take_subquery, context.findings)
    return context.within(scope)


def _grouped(select: syntax.Select, context: Context) -> Context:
    stream = context.scope.stream
    for key in select.group:
        pending = context.findings.of(key).traits.pending - stream.settled
        stream = stream.adding(*(each for each in pending if each.kind != "updating-query"))
    grouped, window = streaming.grouped(stream, select, context.findings)
    scope = with_traits(context.scope, lambda each: streaming.past_aggregate(each, stream, window))
    return context.within(scope._replace(stream=grouped))


def _finished(
    select: syntax.Select, result: Relation, keys: list[Field], context: Context
) -> Relation:
    """The outputs with their stream, past subqueries, OVER, DISTINCT, ORDER BY and LIMIT."""
    stream, seen, is_outermost = context.scope.stream, context.seen, select is context.outermost
    # Flink joins each subquery that is left, if the output that has it is used.
    for subquery in seen.subqueries.values():
        doubted = frozenset(
            each.doubted() for each in subquery.stream.updates | subquery.stream.faults
        )
        stream = stream.adding(*doubted)
    stream = stream.adding(*(each.doubted() for each in seen.pending if each not in stream.settled))
    if seen.overs:
        stream = stream.adding(
            streaming.different_windows(seen.overs, is_outermost and not select.qualify)
        )
    result.stream = stream
    if select.is_distinct:
        result = _distinct(result, "DISTINCT", select.at)
    if select.order or select.limit or select.offset:
        first = keys[0] if keys else None
        if select.order and isinstance(position := select.order[0].value, syntax.Literal):
            index = int(position.text) - 1 if position.kind == "INT" and not result.rests else -1
            first = result.fields[index] if 0 <= index < len(result.fields) else first
        result.stream = streaming.sorted_by(result.stream, select, first, is_outermost)
    return result


def _items(select: syntax.Select, context: Context) -> Iterator[Entry]:
    renamer = Renamer()
    # An unknown column of an earlier table would take the name of a later table's column.
    settled: set[str | None] | None = None
    for item in select.items:
        if isinstance(item, syntax.Output):
            yield resolve_output(item, context)
            if item.name:
                renamer.take(item.name)
            continue
        context.findings.at = item.at
        for table in _star(item, context):
            context.findings.spend(1 + len(table.rests))
            yield from _expand(table, renamer, settled, context)
            if (names := table.excluded_names()) is not None:
                settled = names if settled is None else settled & names


def _star(star: syntax.Star, context: Context) -> list[Relation]:
    if not star.qualifier:
        if not context.scope.relations:
            raise DeclinedError("it has a * without a table")
        return context.scope.relations
    if len(star.qualifier) == 1 and (table := find_table(context.scope, star.qualifier[0])):
        return [table]
    row = find_path(context.scope, star.qualifier, context.findings)
    return [row_relation(row, context.findings)]


def _expand(
    table: Relation, renamer: Renamer, settled: set[str | None] | None, context: Context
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


def _renamed(entries: Iterable[Entry], renamer: Renamer) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(entry, Field) and entry.name is not None:
            name = renamer.take(entry.name)
            entry = entry if name == entry.name else entry._replace(name=name)
        yield entry

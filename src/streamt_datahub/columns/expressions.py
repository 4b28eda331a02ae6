"""Works out the origins, the type and the traits of one expression."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from streamt_datahub.columns import streaming, syntax, validation, values
from streamt_datahub.columns.functions import LITERALS, result_type
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import NO_ORIGINS, Field, Relation, digest_of
from streamt_datahub.columns.scope import Findings, Scope, find_field, find_path
from streamt_datahub.columns.streams import computed_from, update
from streamt_datahub.columns.syntax import UNSUPPORTED, DeclinedError
from streamt_datahub.flink_types import UNKNOWN, Type, parse_partly

_BOOLEAN = Type("BOOLEAN")
_LITERAL_TYPES = {"INT": Type("INT"), "BOOLEAN": _BOOLEAN}
_COUNTS = ("COUNT", "APPROX_COUNT_DISTINCT")
_MAY_NEVER_BE_NULL = (*_COUNTS, "COALESCE", "IFNULL", "IF", "@CASE", "@IS")


@dataclass(slots=True)
class Seen:
    """What the expressions of one SELECT have held so far."""

    has_aggregate: bool = False
    # Each with the digest of its window's keys.
    overs: list[tuple[syntax.Over, int]] = field(default_factory=list)
    # The result of each subquery that no filter has taken, by the node's identity.
    subqueries: dict[int, Relation] = field(default_factory=dict)
    # What its outputs bring if they are used: the updates of subqueries, and the faults of OVER.
    pending: list[Problem] = field(default_factory=list)

    def take_subquery(self, subquery: syntax.Subquery) -> Relation:
        return self.subqueries.pop(id(subquery))


class Context(NamedTuple):
    # Resolves a subquery.
    relation: Callable[[syntax.Source, Context], Relation]
    inputs: Mapping[str, Relation]
    definitions: ChainMap[str, Relation]
    # The tables that a name may belong to, with those of outer queries.
    scope: Scope
    findings: Findings
    # The statement itself, under any WITH.
    outermost: syntax.Source
    seen: Seen
    windows: Mapping[str, syntax.Window] = {}
    # Where aggregates are not allowed, the name of the clause.
    clause: str | None = None
    # In ORDER BY and QUALIFY, the outputs, whose names win over those of columns.
    outputs: Relation | None = None
    # In MATCH_RECOGNIZE, the column by which it orders.
    match_time: Field | None = None

    def within(self, scope: Scope) -> Context:
        return self._replace(scope=scope)

    def for_select(self, select: syntax.Select) -> Context:
        return Context(*self[:6], Seen(), dict(select.windows))


def resolve_key(value: syntax.Value, context: Context) -> Field:
    """Resolve a condition, or a key to group or sort by. Its type matters, even for a column."""
    column = resolve_value(value, context)
    if column.copied or column.parts:
        values.combined([column], context.findings, "key")
    return column


def resolve_output(output: syntax.Output, context: Context) -> Field:
    if isinstance(output.value, syntax.Masked):
        value = _masked(output.value, context)
    else:
        if isinstance(output.value, syntax.Literal) and output.value.kind == "NULL":
            reason = "a NULL in the SELECT list needs a CAST to its type"
            context.findings.note(validation.invalid(reason, output.value.at, is_certain=False))
        count = len(context.seen.subqueries)
        value = resolve_value(output.value, context)
        if len(context.seen.subqueries) > count:
            problem = update("a subquery in the SELECT list", output.value.at)
            context.seen.pending.append(problem)
            value = _with_pending(value, problem)
    if value.name == output.name and not value.unplaced:
        return value
    return value._replace(name=output.name, unplaced=None)


def _masked(mask: syntax.Masked, context: Context) -> Field:
    """Resolve the item that a mask puts in the SELECT list.

    streamt writes the column's bare name. It reads nothing where it writes a NULL.
    """
    path, context.findings.at = mask.column
    if any(path[-1] in table.by_name for table in context.scope.relations):
        path = path[-1:]
    trial = Findings()
    value = values.masked(find_path(context.scope, path, trial), mask.method, trial)
    if value.origins:
        values.masked(
            find_path(context.scope, path, context.findings), mask.method, context.findings
        )
    elif mask.is_own_column:
        # It exists all the same, and a `*` beside the item passes it on.
        context.findings.implied |= trial.implied
    return value


def resolve_value(value: syntax.Value, context: Context) -> Field:
    findings = context.findings
    findings.spend(1)
    match value:
        case syntax.Name(path, at):
            findings.at = at
            named = context.outputs and not path[1:] and context.outputs.by_name.get(path[0])
            found = named[0] if named else find_path(context.scope, path, findings)
        case syntax.Literal(kind, text):
            found = Field(None, NO_ORIGINS, _LITERAL_TYPES.get(kind, UNKNOWN), digest=hash(text))
        case syntax.Call():
            found = _call(value, context)
        case syntax.Cast():
            target = parse_partly(value.type_text)
            found = values.cast(resolve_value(value.value, context), target, findings)
            found = _with_pending(found, validation.late_problem(value, target, findings))
        case syntax.Access():
            found = _access(value, context)
        case syntax.Over():
            found = _over(value, context)
        case syntax.Subquery():
            found = _subquery(value, context, 1)
    findings.resolved[id(value)] = found
    return found


def _with_pending(column: Field, problem: Problem | None) -> Field:
    if problem is None:
        return column
    return column._replace(traits=column.traits._replace(pending=column.traits.pending | {problem}))


def _call(call: syntax.Call, context: Context, has_over: bool = False) -> Field:
    findings, name = context.findings, call.name
    if call.is_function:
        findings.note(validation.function_problem(call, has_over, context.clause))
        if not has_over and not context.match_time and validation.is_aggregate(call):
            context.seen.has_aggregate = True
            context = context._replace(clause="another aggregate", outputs=None)
    if name == "@IN" and isinstance(call.arguments[1], syntax.Subquery) and not call.arguments[2:]:
        parts = _compared_with_subquery(call.arguments[0], call.arguments[1], context)
    else:
        parts = [resolve_value(each, context) for each in call.arguments]
    if name == "@ROW":
        return values.constructed(parts, findings)
    types = [
        LITERALS.get(each.kind, part.type) if isinstance(each, syntax.Literal) else part.type
        for each, part in zip(call.arguments, parts, strict=True)
    ]
    if name == "MATCH_ROWTIME" and not parts:
        if not context.match_time:
            raise DeclinedError(UNSUPPORTED)
        parts = [context.match_time]
    arguments = parts[:]
    parts += [resolve_value(each, context) for each in call.others]
    findings.note(validation.type_problem(call, findings))
    found = values.combined(parts, findings, (name, call.words), result_type(name, types))
    if name in _COUNTS:
        found = found._replace(counted=found.origins)
    if name in _MAY_NEVER_BE_NULL:
        findings.never_null.add(found.digest)
    if time := streaming.time_of_call(call, found, arguments):
        found = found._replace(traits=found.traits._replace(time=time))
    problem = validation.late_problem(call, found.type, findings, has_over)
    context.seen.pending += [problem] if problem else []
    return _with_pending(found, problem)


def _compared_with_subquery(
    value: syntax.Value, subquery: syntax.Subquery, context: Context
) -> list[Field]:
    left = resolve_value(value, context)
    # A column that is a ROW is compared with as many columns as it has fields.
    most = len(left.parts) or (None if left.type.kind in ("", "ROW") else 1)
    right = context.findings.resolved[id(subquery)] = _subquery(subquery, context, most)
    return [left, right]


def _subquery(subquery: syntax.Subquery, context: Context, most: int | None) -> Field:
    """A subquery as a value. `most` is how many columns it may give, if that is known."""
    findings = context.findings
    result = context.relation(subquery.query, context._replace(clause=None, outputs=None))
    context.seen.subqueries[id(subquery)] = result
    if subquery.is_exists:
        return values.combined([], findings, "EXISTS", _BOOLEAN)
    if most and len(result.fields) > most and not result.rests:
        findings.refuse("subquery-width", subquery.at)
    findings.is_partial |= bool(result.rests)
    found = values.combined(list(map(findings.read, result.fields)), findings, "SELECT")
    # Its own filters have settled what is pending in it, and joins.py takes the rest.
    return found._replace(traits=computed_from([]))


def _over(over: syntax.Over, context: Context) -> Field:
    findings = context.findings
    function = _call(over.function, context, has_over=True)
    window = _whole_window(over, context)
    keys = [resolve_value(each, context) for each in syntax.window_values(window)]
    found = values.combined([function, *keys], findings, window.frame, function.type)
    order = tuple(key.is_descending for key in window.order)
    partition = frozenset(map(digest_of, keys[: len(window.partition)]))
    digest = hash((partition, order, *map(digest_of, keys[len(window.partition) :])))
    context.seen.overs.append((over._replace(window=window), digest))
    traits = streaming.over_traits(over, window, found.digest, context.scope.stream, findings)
    context.seen.pending += traits.pending
    time = function.traits.time
    return found._replace(
        counted=found.origins if over.function.name in _COUNTS else found.counted,
        traits=traits._replace(time=time, pending=traits.pending | found.traits.pending),
    )


def _whole_window(over: syntax.Over, context: Context) -> syntax.Window:
    """A window with the clauses of the named windows that it builds on."""
    window = over.window
    while window.base is not None:
        context.findings.spend(1)
        if window.base not in context.windows:
            raise DeclinedError("it names a window that it does not define")
        base = context.windows[window.base]
        window = syntax.Window(
            base.base,
            base.partition + window.partition,
            window.order or base.order,
            window.frame or base.frame,
        )
        context.findings.spend(len(window.partition))
    return window


def _access(access: syntax.Access, context: Context) -> Field:
    findings = context.findings
    value = whole = resolve_value(access.value, context)
    parts = [resolve_value(each, context) for each in access.subscripts]
    subscripts = values.combined(parts, findings, (digest_of(whole), access.steps))
    for step in access.steps:
        value = find_field(value, step, findings) if step else values.subscripted(value)
    findings.read(value)
    traits = computed_from([whole.traits, subscripts.traits])
    value = value._replace(counted=NO_ORIGINS, digest=subscripts.digest, form=0, traits=traits)
    if not subscripts.origins:
        return value
    return value._replace(origins=value.origins | subscripts.origins, parts=())

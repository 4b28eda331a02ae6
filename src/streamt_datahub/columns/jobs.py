"""Works out what one model's job does with columns, as streamt deploys it.

A Flink job runs its SQL with the masks put in. A virtual topic runs only its WHERE clause.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.columns import syntax
from streamt_datahub.columns.relation import (
    NO_ORIGINS,
    UNSURE,
    Closed,
    Field,
    Origins,
    Relation,
    digest_of,
    form_of,
)
from streamt_datahub.columns.resolve import resolve
from streamt_datahub.columns.scope import Findings
from streamt_datahub.columns.syntax import DeclinedError
from streamt_datahub.details import Mask
from streamt_datahub.flink_types import UNKNOWN
from streamt_datahub.model import ColumnRef, DatasetId, JobColumns, Record, holders

# A statement, or why it is declined.
Statement = syntax.Source | str

_EVERYTHING = (syntax.Star(()),)
_NO_FILTER = "it is not understood as a filter of its input"
_UNRESOLVED = "a name in it could mean more than one column"


class Resolution(NamedTuple):
    # None if the statement is declined.
    result: Relation | None
    findings: Findings


def run_query(statement: Statement, tables: Mapping[str, Relation]) -> Resolution:
    findings = Findings()
    try:
        if isinstance(statement, str):
            raise DeclinedError(statement)
        result = resolve(statement, tables, findings)
    except DeclinedError as error:
        findings.cause = str(error)
        findings.implied.clear()
        return Resolution(None, findings)
    if findings.cause:
        return Resolution(None, findings)
    if findings.is_partial or any(field.origins >= UNSURE for field in result.fields):
        result = Relation(
            (
                entry._replace(type=UNKNOWN, parts=())
                if isinstance(entry, Field) and (findings.is_partial or entry.origins >= UNSURE)
                else entry
                for entry in result.entries
            ),
            result.stream,
        )
    return Resolution(result, findings)


def run_virtual_topic(statement: Statement | None, name: str, table: Relation) -> Resolution:
    """Pass every column of the input on, and read those of the filter."""
    findings = Findings(is_partial=statement is not None)
    if statement is not None and (query := gateway_filter(statement)):
        result, findings = run_query(query, {name: table})
        findings.is_partial = result is None
        findings.cause = findings.refusal = None
    findings.doubt = _NO_FILTER if findings.is_partial else None
    copy = Relation(e for e in table.entries if not isinstance(e, Field) or e.origins)
    findings.reads.update(*(field.origins for field in copy.fields))
    return Resolution(copy, findings)


def gateway_filter(statement: Statement) -> syntax.Select | None:
    """`SELECT *` with the statement's conditions, if it selects from its input alone."""
    if not isinstance(statement, syntax.Select):
        return None
    table = statement.source
    if isinstance(table, syntax.Aliased) and not table.columns:
        table = table.source
    is_plain = isinstance(table, syntax.Table)
    return statement._replace(items=_EVERYTHING, qualify=None, order=()) if is_plain else None


def with_masks(query: syntax.Source, masks: Sequence[Mask]) -> syntax.Source:
    """The query as streamt rewrites it: a mask replaces the first SELECT's item of its name."""
    if isinstance(query, syntax.With):
        return query._replace(body=with_masks(query.body, masks))
    # In any other set operation, streamt masks the branch that is nearest the top of its parser's
    # tree. Every edge stays then, since to drop the wrong one would hide a flow.
    if isinstance(query, syntax.SetOperation) and query.is_plain:
        return query._replace(first=with_masks(query.first, masks))
    if not isinstance(query, syntax.Select):
        return query
    methods = {mask.column: mask.method for mask in masks}
    items = list(query.items)
    for position, item in enumerate(items):
        if isinstance(item, syntax.Output) and item.name and item.name in methods:
            own = own_column(item)
            mask = syntax.Masked(
                methods[item.name], own or syntax.Name((item.name,), query.at), own is not None
            )
            items[position] = item._replace(value=mask)
    return query._replace(items=tuple(items))


def own_column(item: syntax.Output) -> syntax.Name | None:
    """The column that an item passes on under its own name, if it does."""
    value = item.value
    return value if isinstance(value, syntax.Name) and value.path[-1] == item.name else None


def selected_names(statement: Statement | None) -> tuple[str, ...] | None:
    """The names in a SELECT list. None if it has a `*`, or is not understood."""
    items = statement.items if isinstance(statement, syntax.Select) else _EVERYTHING
    outputs = [item for item in items if isinstance(item, syntax.Output)]
    names = tuple(dict.fromkeys(item.name for item in outputs if item.name))
    return names if len(outputs) == len(items) else None


def job_columns(
    outcome: Resolution, key: DatasetId, inputs: Mapping[DatasetId, Record], writes: Record
) -> JobColumns:
    """Sum up what a job does with columns. `inputs` has the record of each input."""
    result, findings = outcome
    if result is None:
        named = frozenset(findings.named)
        return JobColumns("unknown", named=named, refusal=findings.refusal, cause=findings.cause)
    is_complete = not (findings.is_partial or findings.unresolved or result.rests) and all(
        field.name and not field.origins >= UNSURE for field in result.fields
    )
    edges: dict[ColumnRef, Origins] = {}
    copied, masked, counted, expressions, forms = [], [], {}, {}, {}
    for path, field in _outputs(result):
        output = ColumnRef(key, path)
        expressions[output], forms[output] = digest_of(field), form_of(field)
        if field.origins >= UNSURE:
            edges[output] = NO_ORIGINS
            continue
        edges[output] = field.origins
        if field.is_masked:
            masked.append(output)
        if field.counted & field.origins:
            counted[output] = field.counted & field.origins
        if field.origins and field.copied == field.origins:
            copied.append(output)
    written = NO_ORIGINS.union(*(e.origins for e in result.entries if not isinstance(e, Closed)))
    # A ROW that is only on the way to some of its fields is not read as a whole.
    on_the_way = {findings.holders[each] for each in findings.reads & findings.holders.keys()}
    on_the_way.update(
        ColumnRef(e.dataset, path) for e in list(on_the_way) for path in holders(e.path)
    )
    on_the_way -= written | findings.computed.keys() | findings.cast
    is_bounded = not (
        is_complete or findings.is_partial or findings.unresolved or written >= UNSURE
    )
    return JobColumns(
        "complete" if is_complete else "partial",
        edges,
        frozenset(findings.reads - on_the_way - UNSURE).union(*edges.values()),
        frozenset(copied),
        frozenset(masked),
        frozenset(_withheld(result, written, inputs) if is_bounded else ()),
        frozenset(findings.named),
        frozenset(findings.computed),
        writes,
        findings.refusal,
        doubt=_UNRESOLVED if findings.unresolved and not findings.refusal else findings.doubt,
        counted=counted,
        uses={column: frozenset(digests) for column, digests in findings.computed.items()},
        expressions=expressions,
        forms=forms,
    )


def _outputs(result: Relation) -> Iterator[tuple[str, Field]]:
    """Each named output by path. A constructed ROW's origins are those of its fields."""
    # A column named `a.b` could not be told from a field.
    has_dots = any("." in name for name in result.by_name if name)
    pending = [(field.name, field) for field in reversed(result.fields) if field.name]
    while pending:
        path, field = pending.pop()
        if field.parts and not has_dots and all(p.name and "." not in p.name for p in field.parts):
            pending += ((f"{path}.{part.name}", part) for part in reversed(field.parts))
            field = field._replace(origins=NO_ORIGINS)
        yield path, field


def _withheld(
    result: Relation, written: Origins, inputs: Mapping[DatasetId, Record]
) -> Iterator[ColumnRef]:
    """The known columns of the inputs that no open `*` passes on, and that are no origin."""
    if any(not rest.dataset and not rest.origins for rest in result.rests):
        return
    passed = {rest.dataset for rest in result.rests}
    around = {ColumnRef(key, each) for key, path in written for each in holders(path)}
    for key in inputs.keys() - passed:
        for path in inputs[key].columns:
            column = ColumnRef(key, path)
            within = (ColumnRef(key, each) for each in (path, *holders(path)))
            if column not in around and written.isdisjoint(within):
                yield column


def with_interceptors(
    columns: JobColumns, key: DatasetId, source: DatasetId, masks: Iterable[Mask]
) -> JobColumns:
    """A virtual topic's columns past the masks that work for every role."""
    methods = {mask.column: mask.method for mask in masks if not mask.roles}
    if not methods:
        return columns
    masked = frozenset(ColumnRef(key, name) for name in methods)
    nulled = {name for name, method in methods.items() if method == "null"}
    return columns._replace(
        edges={out: NO_ORIGINS if out.path in nulled else e for out, e in columns.edges.items()},
        copied=columns.copied - masked,
        masked=masked,
        withheld=frozenset(ColumnRef(source, name) for name in nulled),
    )

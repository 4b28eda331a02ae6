"""Tells where a model does not do what it seems to, or where its lineage is not fully known.

A message may quote a column's name, and nothing else of the SQL.
"""

from collections.abc import Iterator

from streamt_datahub.base.errors import Diagnostic, deployment_warning, general_warning
from streamt_datahub.base.text import quote
from streamt_datahub.columns import syntax
from streamt_datahub.columns.jobs import Resolution, Statement, gateway_filter, own_column
from streamt_datahub.columns.relation import Relation
from streamt_datahub.columns.scope import AMBIGUOUS, GENERATED, MISSING, NESTED
from streamt_datahub.details import Declaration

CROWDED = (
    "so many columns are read of this topic that SELECT * does not list them in each model; "
    "declare its columns"
)
_SELECT_LIST = (
    "streamt does not deploy a virtual topic's SELECT list, so every column of its input passes; "
    "set materialized: flink to select columns"
)
_UNLISTED = (
    "it reads {}, which is not in its input's declared list, from which streamt creates Flink's "
    "table; declare it, or correct its name"
)
_UNRESOLVED = {
    AMBIGUOUS: "{} could belong to more than one table; qualify it",
    GENERATED: "{} could be a name that Flink generates; name that column with AS",
    MISSING: "it reads {}, which its input does not have",
    NESTED: "{} could be a column or a field of a ROW; write its whole path",
}
_NO_SUCH_COLUMN = "masks nothing, since the model has no column of that name"


def job_warnings(
    declared: Declaration, kind: str | None, statement: Statement | None, outcome: Resolution | None
) -> Iterator[Diagnostic]:
    """Yield a model's warnings. `kind` is its job's, and only a job that runs has an outcome."""
    location, place = declared.location, declared.place
    for mask in declared.masks:
        if problem := _mask_problem(mask.column, kind, statement, outcome):
            message = f"the mask of {quote(mask.column)} {problem}"
            yield deployment_warning(location, message, mask.place, "idle-mask", mask.column)
    if kind == "gateway" and _has_select_list(statement):
        yield deployment_warning(location, _SELECT_LIST, place, "virtual-select-list")
    if not outcome or not outcome.result:
        return
    findings = outcome.findings
    for name in sorted(findings.unlisted):
        yield general_warning(
            location, _UNLISTED.format(quote(name)), place, "unlisted-column", name
        )
    causes = [_UNRESOLVED[why].format(quote(n)) for n, why in sorted(findings.unresolved.items())]
    if kind == "gateway" and findings.is_partial:
        causes.append("its SQL is not understood as a filter of its input")
    for cause in causes:
        message = f"the job's column lineage is partial: {cause}"
        yield Diagnostic(location, "W901_COLUMN_LINEAGE_UNKNOWN", message, (place,))


def _has_select_list(statement: Statement | None) -> bool:
    """Whether a virtual topic's SQL selects anything but every column of its input."""
    if statement is None or isinstance(statement, str):
        return False
    if not (isinstance(statement, syntax.Select) and gateway_filter(statement)):
        return True
    table = getattr(statement.source, "name", "")
    first, *others = statement.items
    return (
        bool(others) or not isinstance(first, syntax.Star) or first.qualifier not in ((), (table,))
    )


def _mask_problem(
    column: str, kind: str | None, statement: Statement | None, outcome: Resolution | None
) -> str | None:
    if outcome is None:
        return "masks nothing, since the model has no SQL"
    result = outcome.result
    if result is None or kind not in ("flink", "gateway"):
        return None
    # The Gateway can mask a field too.
    names = {column, column.partition(".")[0]} if kind == "gateway" else {column}
    if not result.rests and names.isdisjoint(result.by_name):
        return _NO_SUCH_COLUMN
    return _flink_mask_problem(column, statement, result) if kind == "flink" else None


def _flink_mask_problem(column: str, statement: Statement | None, result: Relation) -> str | None:
    while isinstance(statement, syntax.With):
        statement = statement.body
    if isinstance(statement, syntax.SetOperation):
        return "masks at most one branch of the set operation; select from it in an outer SELECT"
    items = statement.items if isinstance(statement, syntax.Select) else ()
    own = [each for each in items if isinstance(each, syntax.Output) and each.name == column]
    if not own:
        return (
            "masks nothing, since streamt masks only an item of the SELECT list; "
            "name the columns in place of *"
        )
    has_star = any(isinstance(each, syntax.Star) for each in items)
    if has_star and (result.rests or f"{column}0" in result.by_name):
        return "masks its item, and the * may pass the column on unmasked too"
    if not all(map(own_column, own)):
        return (
            "replaces the expression of that name with a mask of the input's column; "
            "compute it in a subquery"
        )
    return None

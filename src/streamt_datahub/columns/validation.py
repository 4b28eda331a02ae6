"""Finds what Flink's validator refuses: calls, the types of operands, and ungrouped columns.

A type is judged only where the resolver is certain of it, and only by its family.
"""

from collections.abc import Iterable, Iterator, Sequence

from streamt_datahub.columns import syntax
from streamt_datahub.columns.functions import PROCTIME
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import UNSURE, Relation, digest_of
from streamt_datahub.columns.scope import Findings, Scope, known_column
from streamt_datahub.columns.streaming import GROUP_WINDOWS, group_keys, group_window
from streamt_datahub.columns.syntax import Call, Literal, Name, Value
from streamt_datahub.columns.tokens import words
from streamt_datahub.columns.vocabulary import ANY_NUMBER, FUNCTIONS, OLDEST_FUNCTIONS
from streamt_datahub.flink_types import Type

_TEXT, _NUMBER, _BOOLEAN, _TIME = "text", "a number", "a condition", "a time"
_INTERVAL, _COMPOSITE = "an interval", "a ROW or a collection"
_FAMILIES = {
    kind: family
    for family, kinds in {
        _TEXT: "CHAR VARCHAR text",
        _NUMBER: "TINYINT SMALLINT INT BIGINT DECIMAL FLOAT DOUBLE number",
        _BOOLEAN: "BOOLEAN",
        _TIME: "DATE TIME TIMESTAMP TIMESTAMP_LTZ",
        _INTERVAL: "interval",
        _COMPOSITE: "ROW ARRAY MAP MULTISET",
    }.items()
    for kind in kinds.split()
}
# The families that the first argument of a function may have.
FIRST_ARGUMENTS = {
    name: families
    for families, names in {
        (_TEXT,): "UPPER LOWER INITCAP CHAR_LENGTH CHARACTER_LENGTH REGEXP_REPLACE REGEXP_EXTRACT "
        "SPLIT_INDEX REPLACE MD5 SHA256 LPAD RPAD TO_TIMESTAMP TO_DATE LISTAGG",
        (_NUMBER,): "SUM AVG STDDEV_POP STDDEV_SAMP VAR_POP VAR_SAMP ROUND POWER SQRT LN EXP MOD "
        "FROM_UNIXTIME",
        (_NUMBER, _INTERVAL): "ABS",
        (_TIME, _INTERVAL): "EXTRACT YEAR MONTH HOUR MINUTE SECOND",
        (_TIME, _TEXT): "DATE_FORMAT",
        (_BOOLEAN, _TEXT): "IF",
        (_COMPOSITE,): "CARDINALITY",
    }.items()
    for name in names.split()
}
# The parser adds arguments to these, or Flink's does.
_OWN_SYNTAX = words(
    """TRIM EXTRACT TIMESTAMPADD TIMESTAMPDIFF FIRST LAST PREV NEXT JSON_EXISTS JSON_VALUE
    JSON_QUERY JSON_OBJECT JSON_OBJECTAGG JSON_ARRAY JSON_ARRAYAGG"""
)
_AUXILIARY = {
    f"{window}_{part}": window
    for window in GROUP_WINDOWS
    for part in ("START", "END", "ROWTIME", "PROCTIME")
}
_WINDOW_SIZES = {"TUMBLE": (1, 2), "HOP": (2, 3), "CUMULATE": (2, 3), "SESSION": (1, 2)}


def is_aggregate(call: Call) -> bool:
    return call.name in FUNCTIONS and FUNCTIONS[call.name].kind == "aggregate"


def invalid(reason: str, at: int, name: str | None = None, is_certain: bool = True) -> Problem:
    return Problem("invalid-sql", reason, at, is_certain, name)


def function_problem(call: Call, has_over: bool, clause: str | None) -> Problem | None:
    """What is wrong with a call whatever its types. `clause` is one that allows no aggregate."""
    name, at, count = call.name, call.at, len(call.arguments)
    if name not in FUNCTIONS:
        # With a catalog's name, it may be a function that `udfs` cannot list.
        return Problem("unknown-function", "may be in no catalog", at, "." not in name, name)
    kind, fewest, most = FUNCTIONS[name]
    if name not in _OWN_SYNTAX and (name, "*") != ("COUNT", "".join(call.words[:1])):
        if not (fewest <= count and (count <= most or most == ANY_NUMBER)):
            return invalid(f"{name} has the wrong number of arguments", at, name)
        if name in OLDEST_FUNCTIONS and count < OLDEST_FUNCTIONS[name].fewest:
            return invalid(f"{name} needs more arguments in Flink 1.18", at, name, False)
    if kind == "scalar" and (has_over or not {"DISTINCT", "ALL", "FILTER"}.isdisjoint(call.words)):
        return invalid(f"{name} is no aggregate, so it takes no OVER, DISTINCT or FILTER", at, name)
    if clause and (has_over or kind == "aggregate"):
        return invalid(f"{name} is not allowed in {clause}", at, name)
    if name not in OLDEST_FUNCTIONS:
        return Problem("unknown-function", "Flink 1.18 does not have", at, False, name)
    return None


def _family(value: Value, findings: Findings) -> str | None:
    if isinstance(value, Literal):
        return _FAMILIES.get(value.kind)
    column = findings.of(value)
    is_sure = not (findings.is_partial or column.origins >= UNSURE)
    return _FAMILIES.get(column.type.kind) if is_sure else None


def condition_problem(value: Value, findings: Findings) -> Problem | None:
    family = _family(value, findings)
    if family in (None, _BOOLEAN):
        return None
    return _mistyped(f"{family} stands where a condition is needed", value.at)


def _mistyped(reason: str, at: int, name: str | None = None) -> Problem:
    return Problem("wrong-type", reason, at, True, name)


def type_problem(call: Call, findings: Findings) -> Problem | None:
    """What is wrong with the types of a call's operands."""
    name = call.name
    if name in ("@AND", "@OR", "@NOT") or (name == "@CASE" and not call.words):
        conditions = call.others if name == "@CASE" else call.arguments
        if found := next(filter(None, (condition_problem(e, findings) for e in conditions)), None):
            return found
    if name in ("@CASE", "COALESCE"):
        mixed = {_family(each, findings) for each in call.arguments} & {_TEXT, _NUMBER, _BOOLEAN}
        reason = f"{name.lstrip('@')} gives both {' and '.join(sorted(map(str, mixed)))}"
        return _mistyped(reason, call.at) if len(mixed) > 1 else None
    if call.is_function and not (name in FIRST_ARGUMENTS and call.arguments):
        return None
    families = [_family(each, findings) for each in call.arguments]
    if call.is_function:
        is_wrong = families[0] not in (None, *FIRST_ARGUMENTS[name])
        return _mistyped(f"{name} is given {families[0]}", call.at, name) if is_wrong else None
    known = sorted(set(filter(None, families)))
    if name in ("=", "@BETWEEN") and len(set(known) - {_TEXT}) > 1:
        return _mistyped(f"it compares {' with '.join(known)}", call.at)
    if name == "||" or call.words[-1:] == ("LIKE",):
        wrong = [each for each in known if each in (_NUMBER, _BOOLEAN, _TIME)]
    elif name[0] not in "@=" and "|" not in name:
        wrong = [each for each in known if each in (_TEXT, _BOOLEAN, _COMPOSITE)]
        is_pair = len(families) == 2 and all(families)
        if is_pair and name == "+" and ((_NUMBER in known and known[1:]) or known == [_TIME]):
            wrong = known
        elif _TIME in known and "+" not in name:
            wrong = [_TIME]
    else:
        return None
    return _mistyped(f"an operator is given {' and '.join(wrong)}", call.at) if wrong else None


def late_problem(
    value: Call | syntax.Cast, result: Type, findings: Findings, has_over: bool = False
) -> Problem | None:
    """What Flink refuses only when it writes the code, so only in a value that is used."""
    if isinstance(value, syntax.Cast):
        kinds = {findings.of(value.value).type.kind, result.kind}
        is_wrong = "TIMESTAMP" in kinds and _NUMBER in map(_FAMILIES.get, kinds)
        reason = "it casts between a number and a TIMESTAMP"
        return _mistyped(reason, value.at) if is_wrong and not findings.is_partial else None
    name = value.name
    if name in FUNCTIONS and FUNCTIONS[name].kind == "over" and name not in ("LAG", "LEAD"):
        return None if has_over else invalid(f"{name} needs OVER", value.at, name)
    if name in _AUXILIARY and name.endswith("ROWTIME") and value.arguments:
        time = findings.of(value.arguments[0])
        if time.type == PROCTIME and time.traits.time and not time.origins:
            return invalid(f"{name} needs a window of event time", value.at, name)
    if name == "=" and value.words in (("=",), ("<>",)):
        families = {_family(each, findings) for each in value.arguments}
        has_column = not all(isinstance(each, Literal) for each in value.arguments)
        if families == {_TEXT, _NUMBER} and has_column:
            return _mistyped("it compares a number with text", value.at)
    return None


def size_problem(
    function: str, sizes: Sequence[Value], at: int, findings: Findings
) -> Problem | None:
    fewest, most = _WINDOW_SIZES[function]
    if not fewest <= len(sizes) <= most:
        return invalid(f"{function} has the wrong number of arguments", at, function)
    # The last argument of a window in GROUP BY may be a time to align it with.
    if any(_family(each, findings) not in (None, _INTERVAL) for each in sizes[:fewest]):
        return invalid(f"{function} needs an INTERVAL for its size", at, function)
    return None


def grouping_problems(
    select: syntax.Select, scope: Scope, result: Relation, findings: Findings
) -> Iterator[Problem]:
    """Check a SELECT that aggregates. A column outside its keys is noted as a refusal."""
    keys = group_keys(select.group)
    window = group_window(keys)
    if window and (found := size_problem(window.name, window.arguments[1:], window.at, findings)):
        yield found
    values = [each.value for each in select.items if isinstance(each, syntax.Output)]
    checked = [
        each for each in (*values, select.having) if each and not isinstance(each, syntax.Masked)
    ]
    for call in (e for e in syntax.walk(*checked) if isinstance(e, Call) and e.name in _AUXILIARY):
        if not window or _arguments(call, findings) != _arguments(window, findings):
            reason = f"{call.name} has no {_AUXILIARY[call.name]} of its arguments in GROUP BY"
            yield invalid(reason, call.at, call.name)
    names = [each for each in syntax.walk(*keys) if isinstance(each, Name)]
    # Such a key may be a ROW's field that another name reaches too.
    if not all(_own_path(each, scope) for each in names):
        return
    grouping = _Grouping(keys, scope, findings)
    ungrouped = [grouping.outside(each, ()) for each in checked]
    # ORDER BY and QUALIFY may name an output.
    later = [*(key.value for key in select.order), *filter(None, [select.qualify])]
    ungrouped += (grouping.outside(each, result.by_name) for each in later)
    ungrouped += (grouping.outside(each, ()) for each in _starred(select, scope))
    if name := next(filter(None, ungrouped), None):
        findings.refuse("ungrouped-column", name.at, ".".join(name.path))


def _arguments(call: Call, findings: Findings) -> list[object]:
    kind = _AUXILIARY.get(call.name, call.name)
    sizes = (e.text.rstrip("S") if isinstance(e, Literal) else None for e in call.arguments[1:])
    return [kind, *(digest_of(findings.of(each)) for each in call.arguments[:1]), *sizes]


def _starred(select: syntax.Select, scope: Scope) -> Iterator[Name]:
    for star in (each for each in select.items if isinstance(each, syntax.Star)):
        named = [table for name, table in scope.tables.items() if (name,) == star.qualifier]
        for table in named if star.qualifier else scope.relations:
            yield from (Name((*star.qualifier, name), star.at) for name in table.by_name if name)


def _own_path(name: Name, scope: Scope) -> tuple[str | None, syntax.Path] | None:
    """The table that a name gives, if any, and its path there. None unless this SELECT has it."""
    table, *path = name.path
    if path and table in scope.tables:
        return (table, tuple(path)) if path[0] in scope.tables[table].by_name else None
    return (None, name.path) if known_column(scope, (table,)) else None


class _Grouping:
    """The keys of a GROUP BY, against which the values of its SELECT are matched."""

    def __init__(self, keys: Sequence[Value], scope: Scope, findings: Findings) -> None:
        self._scope, self._findings = scope, findings
        self._tables: dict[syntax.Path, set[str | None]] = {}
        for key in keys:
            if isinstance(key, Name) and (own := _own_path(key, scope)):
                self._tables.setdefault(own[1], set()).add(own[0])
        self._digests = {digest_of(findings.of(key)) for key in keys if not isinstance(key, Name)}
        # A chain of operators is flat here, so any part of one may be a key.
        chains = (key for key in keys if isinstance(key, Call) and key.name[0] in "%*+/|")
        self._in_chains = {digest_of(findings.of(e)) for key in chains for e in key.arguments}

    def outside(self, value: Value, outputs: Iterable[str | None]) -> Name | None:
        """The first column in a value that is neither grouped nor aggregated."""
        if isinstance(value, Name):
            is_output = not value.path[1:] and value.path[0] in outputs
            return None if is_output or self._is_grouped(value) else value
        if digest_of(self._findings.of(value)) in self._digests:
            return None
        inside = syntax.operands(value)
        if isinstance(value, Call):
            # A user's function may be an aggregate.
            is_unknown = value.is_function and value.name not in FUNCTIONS
            if is_unknown or is_aggregate(value) or value.name in (*_AUXILIARY, "LAG", "LEAD"):
                return None
            if value.name[0] in "%*+/|" and inside[2:]:
                known = self._findings.of
                inside = tuple(e for e in inside if digest_of(known(e)) not in self._in_chains)
        return next(filter(None, (self.outside(each, outputs) for each in inside)), None)

    def _is_grouped(self, name: Name) -> bool:
        if not (own := _own_path(name, self._scope)):
            return True
        table, path = own
        for length in range(1, len(path) + 1):
            tables = self._tables.get(path[:length])
            if tables and (not table or not tables.isdisjoint((None, table)) or self._scope.merged):
                return True
        return False

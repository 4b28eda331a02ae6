"""What an aggregate, a window and a sort do to a stream, as Flink plans them.

Each function runs after the resolver has found the columns of the values that it is given.
"""

import re
from collections.abc import Iterable, Sequence

from streamt_datahub.columns import syntax
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Field, digest_of, operation_digest
from streamt_datahub.columns.scope import Findings
from streamt_datahub.columns.streams import (
    NO_PROBLEMS,
    PLAIN,
    Bound,
    Key,
    Ranking,
    Stream,
    Time,
    Traits,
    needs_appends,
    needs_time,
    unplannable,
    update,
)
from streamt_datahub.columns.syntax import Call, Literal, Name, Value

GROUP_WINDOWS = ("TUMBLE", "HOP", "SESSION")

_RANKS = ("ROW_NUMBER", "RANK", "DENSE_RANK")
_TIME_FUNCTIONS: dict[str, Time] = {
    **{f"{each}_ROWTIME": "event" for each in (*GROUP_WINDOWS, "MATCH")},
    **{f"{each}_PROCTIME": "processing" for each in (*GROUP_WINDOWS, "MATCH")},
    "PROCTIME": "processing",
}
_EDGES = ("START", "END", "ROWTIME")
_BOUND_FUNCTIONS = {f"{each}_{edge}" for each in GROUP_WINDOWS for edge in ("START", "END")}


def column_name(value: Value) -> str | None:
    return value.path[-1] if isinstance(value, Name) else None


def time_of_call(call: Call, result: Field, parts: Sequence[Field]) -> Time:
    """An expression loses a time attribute, although a timestamp may keep its type."""
    if call.name in _TIME_FUNCTIONS:
        return _TIME_FUNCTIONS[call.name]
    has_time = any(part.traits.time for part in parts)
    may_pass = result.type.kind in ("", "TIMESTAMP", "TIMESTAMP_LTZ")
    return "lost" if has_time and may_pass and call.name not in _BOUND_FUNCTIONS else ""


def group_keys(keys: Iterable[Value]) -> list[Value]:
    """The values of a GROUP BY, without the brackets, ROLLUP and sets around them."""
    found: list[Value] = []
    for key in keys:
        is_list = isinstance(key, Call) and key.name in ("@ROW", "@GROUPS")
        found += group_keys(syntax.operands(key)) if is_list else [key]
    return found


def group_window(keys: Iterable[Value]) -> Call | None:
    calls = (key for key in keys if isinstance(key, Call) and key.arguments)
    return next((call for call in calls if call.name in GROUP_WINDOWS), None)


def grouped(
    stream: Stream, select: syntax.Select, findings: Findings
) -> tuple[Stream, Bound | None]:
    """The stream past a GROUP BY, and its window if it has that of a table function."""
    keys = group_keys(select.group)
    if window := group_window(keys):
        column = window.arguments[0]
        # This kind of window goes by the column's type alone, so Flink may plan it all the same.
        time = findings.of(column).traits.time
        time = "unsure" if time == "lost" else time
        fault = needs_time("a window", time, column.at, column_name(column))
        others = {digest_of(findings.of(each)) for each in keys if each is not window}
        arguments = [findings.of(each) for each in window.arguments]
        edges = (operation_digest((f"{window.name}_{each}", ()), arguments) for each in _EDGES)
        unique = frozenset(Key(frozenset([*others, edge])) for edge in edges)
        stream = stream.adding(fault, unsuitable_size(window.arguments[1:]))
        return stream._replace(updates=NO_PROBLEMS, keys=unique), None
    # The sets of a ROLLUP or a CUBE lack the window in turn.
    rolled = [each for each in select.group if isinstance(each, Call) and each.name == "@GROUPS"]
    in_every_set = group_keys(
        each
        for each in select.group
        if each not in rolled or (isinstance(each, Call) and each.words == ("GROUPING",))
    )
    reason = "GROUP BY without a window" if keys else "an aggregate without a window"
    at = keys[0].at if keys else select.at
    fields = [findings.of(each) for each in keys]
    edges_kept = {each.traits.bound.edge for each in fields if each.traits.bound}
    if ("start" in edges_kept) != ("end" in edges_kept):
        reason = "a GROUP BY that has only one of window_start and window_end"
    window_bound = window_of(findings.of(each).traits for each in in_every_set)
    return aggregated(stream, fields, window_bound, update(reason, at)), window_bound


def window_of(columns: Iterable[Traits]) -> Bound | None:
    """The window whose start and end are both among these columns."""
    bounds = [each.bound for each in columns if each.bound]
    starts = {each.window: each for each in bounds if each.edge == "start"}
    return next((starts[e.window] for e in bounds if e.edge == "end" and e.window in starts), None)


def aggregated(
    stream: Stream, keys: Sequence[Field], window: Bound | None, problem: Problem
) -> Stream:
    """The stream past an aggregate on these keys. `problem` is its update, if it has no window."""
    columns = frozenset(map(digest_of, keys))
    if window and window.is_sure:
        # Flink 1.18 takes no updates here, and 2.3 does.
        fault = needs_appends("a window's aggregate", stream, problem.at or 0)
        edges = {digest_of(each) for each in keys if each.traits.bound}
        others = columns - edges - {digest_of(each) for each in keys if each.traits.time}
        unique = frozenset(Key(others | {edge}) for edge in edges)
        return stream.adding(fault and fault.doubted())._replace(updates=NO_PROBLEMS, keys=unique)
    # Flink leaves out an aggregate whose keys are unique already.
    may_be_left_out = any(key.columns <= columns and not key.is_ranked for key in stream.keys)
    stream = stream.adding(problem.doubted() if window or may_be_left_out else problem)
    return stream._replace(keys=frozenset([Key(columns)]))


def past_aggregate(column: Field, before: Stream, window: Bound | None) -> Traits:
    """The traits of a column that is a key of an aggregate of this stream, and of this window."""
    time, bound, _, padded, pending = column.traits
    if time and not (window and column.name == "window_time"):
        may_be_left_out = any(not key.is_ranked for key in before.keys)
        time = "unsure" if time != "lost" and (window or may_be_left_out) else "lost"
    # A window of processing time is no longer one past its aggregate.
    is_kept = window and window.time != "processing"
    return Traits(time, bound if is_kept else None, None, padded, pending)


def unsuitable_size(sizes: Iterable[Value]) -> Problem | None:
    for size in sizes:
        if isinstance(size, Literal) and re.search(" (MONTH|QUARTER|YEAR)", size.text):
            return unplannable("a window's size is in months or years", size.at)
    return None


def over_traits(
    over: syntax.Over, window: syntax.Window, digest: int, stream: Stream, findings: Findings
) -> Traits:
    """What Flink refuses in an OVER aggregate, and what a ROW_NUMBER would be as a top-N."""
    name, at = over.function.name, over.at
    time = stream.time_of(findings.of(window.order[0].value).traits) if window.order else ""
    faults = [needs_appends("an OVER window", stream, at)]
    if not window.order:
        faults.append(needs_time("an OVER window", "", at, None))
    elif fault := needs_time("an OVER window", time, at, column_name(window.order[0].value)):
        faults.append(fault._replace(at=window.order[0].value.at, runs_as_update=True))
    elif window.order[0].is_descending:
        faults.append(unplannable("an OVER window is in descending order of time", at))
    elif window.order[1:]:
        faults.append(unplannable("an OVER window is ordered by more than its time", at))
    if "FOLLOWING" in window.frame or name == "LEAD":
        faults.append(unplannable("an OVER window looks at later rows", at))
    if name == "NTILE":
        faults.append(unplannable("NTILE needs all rows at once", at))
    if name in _RANKS[1:]:
        faults.append(unplannable(f"Flink 1.18 has no {name} on a stream", at, is_certain=False))
    pending = frozenset(filter(None, faults))
    if name not in _RANKS or not window.order:
        return Traits(pending=pending) if pending else PLAIN
    partition = [findings.of(each) for each in window.partition]
    first, several = _rank_outcomes(window, time, window_of(e.traits for e in partition), at)
    if name != "ROW_NUMBER":
        first = several = unplannable(f"a top-N on a stream needs ROW_NUMBER, not {name}", at)
    key = Key(frozenset(map(digest_of, partition)), is_ranked=True)
    numbered = Key(key.columns | {digest}, is_ranked=True)
    return Traits(ranking=Ranking(first, several, key, numbered, pending, at), pending=pending)


def _rank_outcomes(
    window: syntax.Window, time: Time, bound: Bound | None, at: int
) -> tuple[Problem | None, Problem | None]:
    """What follows from keeping the first row of each partition, and from keeping several."""
    several = update("a top-N", at)
    if bound and bound.time == "processing":
        fault = unplannable("a window's top-N needs event time", at, bound.is_sure)
        return fault, fault
    if bound:
        return (None, None) if bound.is_sure else (several.doubted(), several.doubted())
    if all(key.is_descending for key in window.order):
        return update("keeping the last row of each key", at), several
    if time == "processing" and not window.order[1:]:
        return None, several
    return update("keeping the first row of each key, in Flink 1.18", at, False), several


def different_windows(
    overs: Sequence[tuple[syntax.Over, int]], is_outermost: bool
) -> Problem | None:
    """Flink computes one OVER window in a SELECT. Each comes with the digest of its keys."""
    (first, keys), *others = overs
    reason = "one SELECT has several OVER windows"
    for over, other_keys in others:
        if other_keys != keys:
            return unplannable(reason, over.at, is_outermost)
    frames = {_frame(over) for over, _ in overs}
    return unplannable(reason, first.at, False) if len(frames) > 1 else None


def _frame(over: syntax.Over) -> tuple[str, ...]:
    frame = tuple(e for e in over.window.frame if e not in ("BETWEEN", "AND", "CURRENT", "ROW"))
    kind = "ROWS" if over.function.name == "ROW_NUMBER" else "RANGE"
    return frame or (kind, "UNBOUNDED", "PRECEDING")


def sorted_by(
    stream: Stream, select: syntax.Select, first: Field | None, is_outermost: bool
) -> Stream:
    """The stream past ORDER BY, whose first key is `first`, and LIMIT."""
    if select.offset and not select.limit:
        return stream.adding(unplannable("OFFSET has no LIMIT", select.offset.at))
    if select.limit:
        # Flink may see that one row is unique, or that none is left.
        keys = frozenset([Key(frozenset())] if select.limit.text == "1" else [])
        is_empty = stream.may_be_empty or not select.limit.text.strip("0")
        stream = stream._replace(keys=keys, may_be_empty=is_empty)
    if not first:
        return stream
    key, is_descending = select.order[0]
    # Flink leaves out a sort by a constant, and any sort of a subquery that has no LIMIT.
    is_certain = bool(first.origins or first.traits.time)
    if select.limit:
        return stream.adding(update("ORDER BY with LIMIT", key.at, is_certain))
    if not is_outermost:
        return stream
    fault = needs_time("ORDER BY", stream.time_of(first.traits), key.at, first.name)
    if not fault and is_descending:
        fault = unplannable("ORDER BY is in descending order of time", key.at)
    fault = fault or needs_appends("ORDER BY", stream, key.at)
    return stream.adding(fault if is_certain else fault and fault.doubted())


def united(left: Traits, right: Traits) -> Traits:
    """The traits of a column of a set operation. Flink takes its type from the first branch."""
    if left is PLAIN and right is PLAIN:
        return PLAIN
    time = left.time if left.time in ("", right.time) else "unsure"
    bound = left.bound if left.bound == right.bound else None
    if left.bound and right.bound and not bound:
        bound = left.bound._replace(is_sure=False)
    # A filter above reaches each branch, so a ROW_NUMBER there may be a top-N.
    pending = left.pending | right.pending
    if left.ranking or right.ranking:
        pending = frozenset(each.doubted() for each in pending)
    if {left.time, right.time} == {"event", "lost"}:
        reason = "a UNION has an event time in one branch, and one that is lost in another"
        pending |= {Problem("cannot-stream", reason, None, is_certain=False)}
    return Traits(time, bound, pending=pending)

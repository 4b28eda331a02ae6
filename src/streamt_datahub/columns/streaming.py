"""What a filter, an aggregate, a window and a sort do to a stream, as Flink plans them.

Each function runs after the resolver has found the columns of the values that it is given.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from streamt_datahub.columns import syntax
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Field, digest_of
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
from streamt_datahub.columns.syntax import Call, Literal, Name, Value, conjuncts, walk

GROUP_WINDOWS = ("TUMBLE", "HOP", "SESSION")
MIRRORED = {"=": "=", "<>": "<>", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_RANKS = ("ROW_NUMBER", "RANK", "DENSE_RANK")
_TIME_FUNCTIONS: dict[str, Time] = {
    **{f"{each}_ROWTIME": "event" for each in (*GROUP_WINDOWS, "MATCH")},
    **{f"{each}_PROCTIME": "processing" for each in (*GROUP_WINDOWS, "MATCH")},
    "PROCTIME": "processing",
}
_BOUND_FUNCTIONS = {f"{each}_{edge}" for each in GROUP_WINDOWS for edge in ("START", "END")}


def column_name(value: Value) -> str | None:
    return value.path[-1] if isinstance(value, Name) else None


def time_of_call(call: Call, result: Field, parts: Sequence[Field]) -> Time:
    """Flink may pass a time attribute's type through an expression, although no watermark fits."""
    if call.name in _TIME_FUNCTIONS:
        return _TIME_FUNCTIONS[call.name]
    has_time = any(part.traits.time not in ("", "joined") for part in parts)
    may_pass = result.type.kind in ("", "TIMESTAMP", "TIMESTAMP_LTZ")
    return "unsure" if has_time and may_pass and call.name not in _BOUND_FUNCTIONS else ""


def filtered(
    stream: Stream, condition: Value | None, findings: Findings, is_join: bool = False
) -> Stream:
    """The stream past a WHERE, HAVING, QUALIFY or ON."""
    parts = conjuncts(condition)
    if _may_be_false(parts, findings):
        stream = stream._replace(may_be_empty=True)
    # Flink merges the comparisons of one column, and then no longer sees that they reject a NULL.
    compared = Counter(
        digest_of(findings.of(each[0])) for each in map(_with_literal, parts) if each
    )
    stream = _with_ranks_kept(stream, parts, findings)
    for part in parts:
        pending = findings.of(part).traits.pending - stream.settled
        for problem in pending:
            if problem.kind != "updating-query":
                stream = stream.adding(problem)
            elif problem.doubted() in stream.updates:
                found = _with_literal(part)
                is_alone = not (
                    is_join or (found and compared[digest_of(findings.of(found[0]))] > 1)
                )
                stream = _past_filter(stream, problem, part, is_alone, findings)
        names = (each for each in walk(part) if isinstance(each, Name))
        if not is_join and sum(findings.of(each).traits.time == "joined" for each in names) > 1:
            stream = stream._replace(may_keep_time=True)
    return stream


def _past_filter(
    stream: Stream, padding: Problem, part: Value, is_alone: bool, findings: Findings
) -> Stream:
    """Flink turns an outer join into an inner one if a filter rejects the NULLs that it adds."""
    if _keeps_nulls(part, padding, findings):
        return stream.adding(padding)
    removed = {padding}
    if is_alone and _rejects_nulls(part, padding, findings):
        removed.add(padding.doubted())
    return stream._replace(updates=stream.updates - removed, settled=stream.settled | {padding})


def _keeps_nulls(part: Value, padding: Problem, findings: Findings) -> bool:
    if not isinstance(part, Call):
        return False
    if part.name == "@OR":
        return any(
            padding not in findings.of(each).traits.pending or _keeps_nulls(each, padding, findings)
            for each in part.arguments
        )
    is_null_test = part.name == "@IS" and part.words == ("NULL",)
    return is_null_test and padding in findings.of(part.arguments[0]).traits.padded


def _rejects_nulls(part: Value, padding: Problem, findings: Findings) -> bool:
    if not isinstance(part, Call):
        return False
    if part.name not in ("=", "@LIKE") and (part.name, part.words) != ("@IS", ("NOT", "NULL")):
        return False
    return any(padding in findings.of(each).traits.padded for each in part.arguments)


def _with_literal(part: Value) -> tuple[Value, str, Literal] | None:
    """A comparison with a literal, turned so that the literal is on the right."""
    if not (isinstance(part, Call) and part.name == "="):
        return None
    left, right = part.arguments
    if isinstance(right, Literal):
        return left, part.words[0], right
    return (right, MIRRORED[part.words[0]], left) if isinstance(left, Literal) else None


def _may_be_false(parts: Sequence[Value], findings: Findings) -> bool:
    """Whether Flink may see that no row passes. It then plans nothing of the input."""
    limits: dict[int, list[tuple[str, Literal]]] = {}
    for part in parts:
        if _is_constant(part, findings):
            return True
        if found := _with_literal(part):
            limits.setdefault(digest_of(findings.of(found[0])), []).append(found[1:])
        elif isinstance(part, Call) and part.name == "@BETWEEN":
            value, *ends = part.arguments
            limits.setdefault(digest_of(findings.of(value)), []).extend(
                (symbol, end)
                for symbol, end in zip((">=", "<="), ends, strict=True)
                if isinstance(end, Literal)
            )
    return any(map(_may_contradict, limits.values()))


def _is_constant(part: Value, findings: Findings) -> bool:
    """Whether a condition has one result for all rows, and is not TRUE or `1 = 1`."""
    if isinstance(part, Call) and part.name == "=":
        left, right = (digest_of(findings.of(each)) for each in part.arguments)
        paths = [each.path for each in part.arguments if isinstance(each, Name)]
        if left == right and len(set(paths)) <= 1:
            return part.words[0] not in ("=", "<=", ">=")
        if any(isinstance(each, Literal) and each.kind == "NULL" for each in part.arguments):
            return True
    if isinstance(part, Literal):
        return part.text != "TRUE"
    return not any(isinstance(each, Name | syntax.Subquery) for each in walk(part))


def _may_contradict(limits: Sequence[tuple[str, Literal]]) -> bool:
    if len(limits) < 2:
        return False
    if any(symbol == "=" for symbol, _ in limits):
        return True
    numbers = [(symbol, float(end.text)) for symbol, end in limits if end.kind in ("INT", "number")]
    lower = [end for symbol, end in numbers if symbol in (">", ">=")]
    upper = [end for symbol, end in numbers if symbol in ("<", "<=")]
    return bool(lower and upper) and max(lower) >= min(upper)


def _with_ranks_kept(stream: Stream, parts: Sequence[Value], findings: Findings) -> Stream:
    """A filter on a ROW_NUMBER makes it a top-N, or a deduplication if it keeps one row."""
    limits: dict[Ranking, list[tuple[str, Value]]] = {}
    for part in parts:
        if not (isinstance(part, Call) and part.name in ("=", "@BETWEEN", "@IN")):
            continue
        first, *others = part.arguments
        if part.name == "=":
            pairs = [(first, part.words[0], others[0]), (others[0], MIRRORED[part.words[0]], first)]
        else:
            pairs = [(first, "IN", others[-1])]
        for value, symbol, limit in pairs:
            if ranking := findings.of(value).traits.ranking:
                limits.setdefault(ranking, []).append((symbol, limit))
    for ranking, found in limits.items():
        if all(symbol in ("<>", "!=") for symbol, _ in found):
            continue
        stream = stream._replace(settled=stream.settled | ranking.as_aggregate)
        most = [_most_rows(*each) for each in found if each[0] not in (">", ">=", "<>", "!=")]
        if not most:
            stream = stream.adding(unplannable("a top-N has no greatest rank", ranking.at))
        elif None in most or len(found) > 1:
            stream = stream.adding(ranking.several and ranking.several.doubted())
        elif most == [1]:
            stream = stream.adding(ranking.first)._replace(keys=stream.keys | {ranking.key})
        else:
            stream = stream.adding(ranking.several)._replace(keys=stream.keys | {ranking.key})
            stream = stream._replace(may_be_empty=stream.may_be_empty or most == [0])
    return stream


def _most_rows(symbol: str, limit: Value) -> int | None:
    if symbol == "IN" or not (isinstance(limit, Literal) and limit.kind == "INT"):
        return None
    return max(int(limit.text) - (symbol == "<"), 0)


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
        time = stream.time_of(findings.of(column).traits)
        fault = needs_time("a window", time, column.at, column_name(column))
        key = Key(frozenset(digest_of(findings.of(each)) for each in keys if each is not window))
        stream = stream.adding(fault, unsuitable_size(window.arguments[1:]))
        return stream._replace(updates=NO_PROBLEMS, keys=frozenset([key])), None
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


def past_aggregate(column: Field, window: Bound | None) -> Traits:
    """The traits of a column that is a key of an aggregate, which may have this window."""
    time, bound, _, padded, pending = column.traits
    if time and not (window and column.name == "window_time"):
        time = "unsure"
    # A window of processing time is no longer one past its aggregate.
    is_kept = window and window.time != "processing"
    return Traits(time, bound if is_kept else None, None, padded, pending)


def unsuitable_size(sizes: Iterable[Value]) -> Problem | None:
    for size in sizes:
        if isinstance(size, Literal) and re.search(" (MONTH|QUARTER|YEAR)", size.text):
            return unplannable("a window's size is in months or years", size.at)
    return None


def over_traits(
    over: syntax.Over, window: syntax.Window, stream: Stream, findings: Findings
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
    return Traits(ranking=Ranking(first, several, key, pending, at), pending=pending)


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
    if window.order[0].is_descending:
        return update("keeping the last row of each key", at), several
    if time == "processing" and not window.order[1:]:
        return None, several
    if time:
        return update("keeping the first row of each key, in Flink 1.18", at, False), several
    return update("keeping the first row by a column that is no time attribute", at), several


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
        keys = stream.keys | {Key(frozenset())} if select.limit.text == "1" else stream.keys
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
    return Traits(time, bound, pending=pending)

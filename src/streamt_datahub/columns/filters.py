"""What a WHERE, HAVING, QUALIFY or ON does to a stream, as Flink's optimizer sees it.

A filter may turn an outer join into an inner one, a ROW_NUMBER into a top-N, and its whole input
into nothing.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Field, digest_of
from streamt_datahub.columns.scope import Findings
from streamt_datahub.columns.streams import Limit, Ranking, Stream, unplannable
from streamt_datahub.columns.syntax import Access, Call, Cast, Literal, Name, Value, conjuncts, walk
from streamt_datahub.columns.vocabulary import FUNCTIONS

MIRRORED = {"=": "=", "<>": "<>", "!=": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def filtered(stream: Stream, condition: Value, findings: Findings, is_join: bool = False) -> Stream:
    """The stream past a condition, whose values have been resolved."""
    parts = conjuncts(condition)
    limits = {limit for part in parts for limit in _limits(part, findings)}
    stream = stream._replace(limits=stream.limits | limits)
    findings.spend(len(stream.limits))
    if any(_is_constant(part, findings) for part in parts) or _contradict(stream.limits, limits):
        stream = stream._replace(may_be_empty=True)
    stream = _with_ranks_kept(stream, parts, findings)
    # Flink merges the comparisons of one column, and then no longer sees that they reject a NULL.
    compared = Counter(each.column for each in limits if each.value is not None)
    for part in parts:
        for problem in findings.of(part).traits.pending - stream.settled:
            if problem.kind != "updating-query":
                stream = stream.adding(problem)
            elif problem.doubted() in stream.updates:
                is_merged = any(compared[each.column] > 1 for each in _limits(part, findings))
                stream = _past_filter(stream, problem, part, is_join or is_merged, findings)
        names = (each for each in walk(part) if isinstance(each, Name))
        if not is_join and sum(findings.of(each).traits.time == "lost" for each in names) > 1:
            stream = stream._replace(may_keep_time=True)
    return stream


def _past_filter(
    stream: Stream, padding: Problem, part: Value, is_unsure: bool, findings: Findings
) -> Stream:
    """Flink turns an outer join into an inner one if a filter rejects the NULLs that it adds."""
    if _keeps_nulls(part, padding, findings):
        return stream.adding(padding)
    removed = {padding}
    if not is_unsure and _rejects_nulls(part, padding, findings):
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
    if part.name not in ("=", "@LIKE") and part.words != ("NOT", "NULL"):
        return False
    return any(padding in findings.of(each).traits.padded for each in part.arguments)


def _comparisons(part: Value) -> list[tuple[Value, str, Value]]:
    """A comparison both ways round, or the two that a BETWEEN stands for."""
    if isinstance(part, Call) and part.name == "=":
        (left, right), mirrored = part.arguments, MIRRORED[part.words[0]]
        return [(left, MIRRORED[mirrored], right), (right, mirrored, left)]
    if isinstance(part, Call) and part.words == ("BETWEEN",):
        value, low, high = part.arguments
        return [(value, ">=", low), (value, "<=", high)]
    return []


def _limits(part: Value, findings: Findings) -> Iterator[Limit]:
    for value, symbol, other in _comparisons(part):
        if isinstance(value, Literal):
            continue
        column = digest_of(findings.of(value))
        # An expression of a column that is NULL may be NULL too.
        origins = (Field(None, frozenset([each])) for each in findings.of(value).origins)
        yield from (Limit(digest_of(each), "NOT NULL") for each in origins)
        if not isinstance(other, Literal):
            yield Limit(column, "NOT NULL")
        else:
            is_number = other.kind in ("INT", "number")
            yield Limit(column, symbol, float(other.text) if is_number else other.text)
    if isinstance(part, Call) and part.words in (("NULL",), ("NOT", "NULL")) and part.name == "@IS":
        tested = findings.of(part.arguments[0])
        # An outer join brings NULLs, whatever was known before it.
        if not tested.traits.padded:
            yield Limit(digest_of(tested), " ".join(part.words))
            if digest_of(tested) in findings.never_null or not tested.origins:
                yield Limit(digest_of(tested), "NOT NULL")


def _contradict(known: Collection[Limit], new: Collection[Limit]) -> bool:
    """Whether no value of some column that a filter names is within all its limits."""
    by_column: dict[int, list[Limit]] = {each.column: [] for each in new}
    for each in known:
        by_column.get(each.column, []).append(each)
    return any(_exclude_all(limits) for limits in by_column.values() if limits[1:])


def _exclude_all(limits: Sequence[Limit]) -> bool:
    equal, unequal = ({e.value for e in limits if e.symbol == symbol} for symbol in ("=", "<>"))
    if any(each.symbol == "NULL" for each in limits) or len(equal) > 1 or equal & unequal:
        return True
    numbers = [(symbol, value) for _, symbol, value in limits if isinstance(value, float)]
    # A strict limit lies just inside its number.
    lower = [(value, symbol == ">") for symbol, value in numbers if symbol in (">", ">=", "=")]
    upper = [(value, -(symbol == "<")) for symbol, value in numbers if symbol in ("<", "<=", "=")]
    return bool(lower and upper) and max(lower) > min(upper)


def _is_constant(part: Value, findings: Findings) -> bool:
    """Whether a condition has one result for all rows, and is not TRUE or `1 = 1`."""
    for left, symbol, right in _comparisons(part):
        is_same = digest_of(findings.of(left)) == digest_of(findings.of(right))
        if is_same and _paths(left) == _paths(right) and symbol in ("=", "<", ">", "<>"):
            return symbol != "="
        if isinstance(right, Literal) and right.kind == "NULL":
            return True
    if isinstance(part, Literal):
        return part.text != "TRUE"
    return all(map(_is_foldable, walk(part)))


def _paths(value: Value) -> list[tuple[str, ...]]:
    return [each.path for each in walk(value) if isinstance(each, Name)]


def _is_foldable(value: Value) -> bool:
    if isinstance(value, Call):
        return value.name not in FUNCTIONS or FUNCTIONS[value.name].kind == "scalar"
    return isinstance(value, Literal | Cast | Access)


def _with_ranks_kept(stream: Stream, parts: Sequence[Value], findings: Findings) -> Stream:
    """A filter on a ROW_NUMBER makes it a top-N, or a deduplication if it keeps one row."""
    limits: dict[Ranking, list[tuple[str, Value]]] = {}
    for part in parts:
        found = _comparisons(part)
        if isinstance(part, Call) and part.words == ("IN",):
            found = [(part.arguments[0], "IN", part.arguments[1])]
        for value, symbol, limit in found:
            if symbol != "<>" and (ranking := findings.of(value).traits.ranking):
                limits.setdefault(ranking, []).append((symbol, limit))
    for ranking, own in limits.items():
        stream = stream._replace(
            faults=stream.faults - {each.doubted() for each in ranking.as_aggregate},
            settled=stream.settled | ranking.as_aggregate,
        )
        stream = _top_rows(stream, ranking, own)
    return stream


def _top_rows(stream: Stream, ranking: Ranking, limits: Sequence[tuple[str, Value]]) -> Stream:
    most = [_most_rows(*each) for each in limits if each[0] not in (">", ">=")]
    if not most:
        # An earlier filter may have given one.
        is_first = stream.keys.isdisjoint([ranking.first_key, ranking.key])
        return stream.adding(unplannable("a top-N has no greatest rank", ranking.at, is_first))
    if most == [1]:
        return stream.adding(ranking.first)._replace(keys=stream.keys | {ranking.first_key})
    stream = stream._replace(keys=stream.keys | {ranking.key})
    is_sure = len(most) == 1 and bool(most[0])
    return stream.adding(
        ranking.several if is_sure else ranking.several and ranking.several.doubted()
    )


def _most_rows(symbol: str, limit: Value) -> int | None:
    if symbol == "IN" or not (isinstance(limit, Literal) and limit.kind == "INT"):
        return None
    return max(int(limit.text) - (symbol == "<"), 0)

"""Tells the kinds of join apart as Flink's planner does, and says what each does to a stream.

An interval join, a window join and a temporal join only append. A regular outer join updates, and
any regular join turns a time attribute into a plain timestamp. A subquery is a join too.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from streamt_datahub.columns import syntax
from streamt_datahub.columns.filters import MIRRORED
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Field, Relation, digest_of
from streamt_datahub.columns.scope import Findings, Scope, known_column, with_traits
from streamt_datahub.columns.streaming import column_name
from streamt_datahub.columns.streams import (
    NO_PROBLEMS,
    Key,
    Stream,
    Time,
    Traits,
    needs_appends,
    needs_time,
    unplannable,
    update,
)
from streamt_datahub.columns.syntax import Call, Name, Subquery, Value, conjuncts, walk

_Kind = Literal["regular", "interval", "window", "unsure"]
_IN = (("IN",), ("NOT", "IN"), ("=", "ANY"), ("=", "SOME"))
_OUTER = "an outer join with neither a window nor two bounds between time attributes"


class _Comparison(NamedTuple):
    """A column of the left table, compared with one of the right."""

    left: Traits
    symbol: str
    right: Traits
    # Whether each side is its column alone, or with constant intervals added.
    is_plain: bool = True


def joined(
    left: Scope, right: Scope, join: syntax.Join, where: Value | None, findings: Findings
) -> tuple[Scope, Scope, Stream]:
    """Both sides with the traits that their columns have past the join, and the joined stream."""
    source = join.source.source if isinstance(join.source, syntax.Aliased) else join.source
    if isinstance(source, syntax.Unnest | syntax.TableFunction):
        return left, right, left.stream._replace(keys=frozenset())
    if join.time:
        stream = _temporal(left.stream, right, join, findings.of(join.time))
        return with_traits(left, _unsure_bound), with_traits(right, _past_regular_join), stream
    stream = left.stream.beside(right.stream)
    if not (left.stream.keys and right.stream.keys):
        stream = stream._replace(keys=frozenset())
    # Flink moves the conditions of WHERE into an inner join.
    parts = conjuncts(join.condition) + conjuncts(where if join.kind == "INNER" else None)
    findings.spend(len(parts))
    kind = _kind([*_same_names(left, right, join), *_comparisons(left, right, parts)], stream)
    if kind == "window":
        fault = needs_appends("a window join", stream, join.at)
        return left, right, stream.adding(fault and fault.doubted())
    if kind == "interval":
        stream = stream.adding(needs_appends("an interval join", stream, join.at))
        return with_traits(left, _unsure_bound), with_traits(right, _unsure_bound), stream
    change = _past_regular_join if kind == "regular" else _past_unsure_join
    left, right = with_traits(left, change), with_traits(right, change)
    if join.kind in ("RIGHT", "FULL"):
        left, stream = _padded(left, stream, update(_OUTER, join.at)._replace(name="left"), kind)
    if join.kind in ("LEFT", "FULL"):
        right, stream = _padded(right, stream, update(_OUTER, join.at)._replace(name="right"), kind)
    if join.kind != "INNER":
        findings.spend(sum(len(each.fields) for each in left.relations if join.kind != "LEFT"))
    return left, right, stream


def _padded(side: Scope, stream: Stream, problem: Problem, kind: _Kind) -> tuple[Scope, Stream]:
    """Mark the side of an outer join that gets NULLs where it has no match."""
    stream = stream.adding(problem.doubted())
    if kind == "unsure":
        stream = stream._replace(settled=stream.settled | {problem})
    elif side.stream.keys:
        # Flink 2.3 leaves out a side with unique keys, unless one of its columns is used.
        doubted = frozenset(each.doubted() for each in side.stream.updates)
        faults = frozenset(each.doubted() for each in side.stream.faults)
        stream = stream._replace(
            updates=stream.updates - side.stream.updates | doubted,
            faults=stream.faults - side.stream.faults | faults,
        )
    else:
        stream = stream.adding(problem)

    def pad(column: Field) -> Traits:
        traits = column.traits
        return traits._replace(padded=traits.padded | {problem}, pending=traits.pending | {problem})

    return with_traits(side, pad, is_for_all=True), stream


def _past_regular_join(column: Field) -> Traits:
    return column.traits._replace(time="lost" if column.traits.time else "", bound=None)


def _past_unsure_join(column: Field) -> Traits:
    time = column.traits.time
    return _unsure_bound(column)._replace(
        time="unsure" if time in ("event", "processing") else time
    )


def _unsure_bound(column: Field) -> Traits:
    bound = column.traits.bound
    return column.traits._replace(bound=bound and bound._replace(is_sure=False))


def _same_names(left: Scope, right: Scope, join: syntax.Join) -> Iterator[_Comparison]:
    names = join.using
    if join.is_natural:
        names = tuple(name for each in right.relations for name in each.by_name if name)
    for name in names:
        ours, theirs = known_column(left, (name,)), known_column(right, (name,))
        if ours and theirs:
            yield _Comparison(ours.traits, "=", theirs.traits)


def _comparisons(left: Scope, right: Scope, parts: Sequence[Value]) -> Iterator[_Comparison]:
    """The parts of a condition that compare times or edges of windows across the two sides."""

    def columns(side: Scope, value: Value) -> list[Traits]:
        found = (known_column(side, each.path) for each in walk(value) if isinstance(each, Name))
        return [each.traits for each in found if each and (each.traits.time or each.traits.bound)]

    for part in parts:
        ours, theirs = columns(left, part), columns(right, part)
        if not (ours and theirs and isinstance(part, Call)) or part.name == "@OR":
            continue
        first, *others = part.arguments
        if part.name == "=":
            pairs = [(first, part.words[0], others[0])]
        elif part.words == ("BETWEEN",):
            pairs = [(first, ">=", others[0]), (first, "<=", others[1])]
        else:
            yield from (_Comparison(each, "=", theirs[0], False) for each in ours)
            continue
        for one, symbol, other in pairs:
            is_plain = _is_shifted_column(one) and _is_shifted_column(other)
            for a, sign, b in (one, symbol, other), (other, MIRRORED[symbol], one):
                for pair in zip(columns(left, a), columns(right, b), strict=False):
                    yield _Comparison(pair[0], sign, pair[1], is_plain)
            if any(columns(left, each) and columns(right, each) for each in (one, other)):
                yield _Comparison(ours[0], "=", theirs[0], False)


def _is_shifted_column(value: Value) -> bool:
    if isinstance(value, Call) and value.name in ("+", "TIMESTAMPADD"):
        column, *shifts = value.arguments[:: 1 if value.name == "+" else -1]
        return isinstance(column, Name) and all(isinstance(e, syntax.Literal) for e in shifts)
    return isinstance(value, Name)


def _kind(comparisons: Sequence[_Comparison], stream: Stream) -> _Kind:
    if window := _window_kind(comparisons):
        return window
    sure: set[str] = set()
    possible: set[str] = set()
    for left, symbol, right, is_plain in comparisons:
        times: set[Time] = {stream.time_of(left), stream.time_of(right)}
        limits = {"=": "<>", "<": "<", "<=": "<", ">": ">", ">=": ">"}.get(symbol, "")
        if "" not in times and times != {"event", "processing"}:
            possible.update(limits)
            sure.update(limits if is_plain and "unsure" not in times else "")
    return "interval" if len(sure) == 2 else "unsure" if len(possible) == 2 else "regular"


def _window_kind(comparisons: Sequence[_Comparison]) -> _Kind | None:
    """Whether the windows of both sides are said to start and to end together."""
    edges = {}
    for left, symbol, right, is_plain in comparisons:
        if left.bound and right.bound and symbol == "=" and left.bound.edge == right.bound.edge:
            is_same = left.bound == right.bound and left.bound.time == "event"
            edges[left.bound.edge] = is_plain and is_same and left.bound.is_sure
    if len(edges) < 2:
        return None
    return "window" if all(edges.values()) else "unsure"


def _temporal(left: Stream, right: Scope, join: syntax.Join, time: Field) -> Stream:
    """A temporal join needs a key and an event time on its right, and takes its updates in."""
    assert join.time
    # It goes by the column's type alone, so Flink may plan it with a time that is lost.
    kind = "unsure" if time.traits.time == "lost" else time.traits.time
    fault = needs_time("a temporal join", kind, join.time.at, column_name(join.time))
    fields = [field for each in right.relations for field in each.fields]
    names = [each for each in walk(*conjuncts(join.condition)) if isinstance(each, Name)]
    paths = [each.path for each in names] + [(name,) for name in join.using]
    compared = {digest_of(found) for path in paths if (found := known_column(right, path))}
    reason, is_certain = None, True
    if not right.stream.keys:
        reason = "a temporal join reads a table without a key, and streamt gives an input none"
    elif kind == "processing":
        reason = "a temporal join on a view needs event time"
    elif join.kind not in ("INNER", "LEFT"):
        reason = "a temporal join is neither an inner nor a left join"
    elif not any(right.stream.time_of(field.traits) in ("event", "unsure") for field in fields):
        reason = "a temporal join reads a view without its event time"
    elif not (join.is_natural or any(key.columns <= compared for key in right.stream.keys)):
        reason, is_certain = "a temporal join's condition lacks the key of its view", False
    stream = left.beside(right.stream._replace(updates=NO_PROBLEMS, keys=frozenset()))
    return stream.adding(fault or (unplannable(reason, join.at, is_certain) if reason else None))


def past_subqueries(
    scope: Scope, condition: Value, results: Callable[[Subquery], Relation], findings: Findings
) -> Scope:
    """The tables and their stream past the subqueries of a WHERE or a HAVING."""
    stream, keeps_time = scope.stream, True
    for part in conjuncts(condition):
        subquery, is_negated = _semi_join(part)
        for each in walk(part):
            if isinstance(each, Subquery):
                inner = results(each)
                stream = stream.beside(inner.stream._replace(keys=frozenset()))
                stream = stream.adding(*(p for f in inner.fields for p in _used(f, each, inner)))
                if each is not subquery or not _is_in_same_window(each, findings):
                    keeps_time = False
                    stream = stream.adding(
                        _subquery_update(each, inner, each is subquery, is_negated)
                    )
    scope = scope._replace(stream=stream)
    return scope if keeps_time else with_traits(scope, _past_regular_join)


def _used(column: Field, subquery: Subquery, result: Relation) -> Iterator[Problem]:
    pending = NO_PROBLEMS if subquery.is_exists else column.traits.pending - result.stream.settled
    return (each for each in pending if each.kind != "updating-query")


def _semi_join(part: Value) -> tuple[Subquery | None, bool]:
    """The subquery of a condition that is only an IN or an EXISTS, and whether it is negated."""
    is_negated = False
    while isinstance(part, Call) and part.name == "@NOT":
        is_negated ^= len(part.words) % 2 == 1
        part = part.arguments[0]
    if isinstance(part, Subquery) and part.is_exists:
        return part, is_negated
    if isinstance(part, Call) and part.words in _IN and isinstance(part.arguments[1], Subquery):
        return part.arguments[1], is_negated != ("NOT" in part.words)
    return None, False


def _is_in_same_window(subquery: Subquery, findings: Findings) -> bool:
    parts = conjuncts(subquery.query.where if isinstance(subquery.query, syntax.Select) else None)
    comparisons = [
        _Comparison(
            findings.of(part.arguments[0]).traits, "=", findings.of(part.arguments[1]).traits
        )
        for part in parts
        if isinstance(part, Call) and part.words == ("=",)
    ]
    return _window_kind(comparisons) is not None


def _subquery_update(
    subquery: Subquery, result: Relation, is_semi_join: bool, is_negated: bool
) -> Problem | None:
    # Flink may see that the subquery has a fixed list of rows, or exactly one.
    is_certain = Key(frozenset()) not in result.stream.keys
    if not is_semi_join:
        return update("a subquery that is no plain IN or EXISTS", subquery.at, is_certain)
    if is_negated:
        return update("NOT EXISTS" if subquery.is_exists else "NOT IN", subquery.at, is_certain)
    query = subquery.query
    if subquery.is_exists and isinstance(query, syntax.Select) and not query.where:
        return update("an EXISTS that names no outer column", subquery.at, is_certain)
    return None

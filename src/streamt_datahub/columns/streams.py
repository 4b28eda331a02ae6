"""What Flink's planner knows of a table and of a column, beyond names and types.

The resolver carries a `Stream` with each table and `Traits` with each column. filters.py, joins.py
and streaming.py say what each clause makes of them.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from streamt_datahub.columns.problems import Problem

Problems = frozenset[Problem]
NO_PROBLEMS: Problems = frozenset()

# Whether a column is a time attribute. A `lost` one was, before an expression, an aggregate or a
# regular join.
Time = Literal["", "event", "processing", "lost", "unsure"]


class Bound(NamedTuple):
    """Says that a column is the window_start or the window_end of a table function."""

    edge: Literal["start", "end"]
    # A digest of the window's kind and size.
    window: int
    time: Time
    # False past a step through which Flink may not follow it.
    is_sure: bool = True


class Key(NamedTuple):
    """The digests of columns that may be unique together."""

    columns: frozenset[int]
    # Whether a ROW_NUMBER made them so, and no GROUP BY.
    is_ranked: bool = False


class Limit(NamedTuple):
    """What a filter has said of a column, which is given by its digest."""

    column: int
    # A comparison with the value, or else NULL or NOT NULL.
    symbol: str
    value: float | str | None = None


class Ranking(NamedTuple):
    """Says that a column is a ROW_NUMBER, which a filter may turn into a top-N."""

    # What follows from keeping only the first row of each partition, and from keeping several.
    first: Problem | None
    several: Problem | None
    # What is unique then: the partition alone, and the partition with the number.
    first_key: Key
    key: Key
    # What Flink refuses in it as an OVER aggregate, which it no longer is as a top-N.
    as_aggregate: Problems
    at: int


class Traits(NamedTuple):
    time: Time = ""
    bound: Bound | None = None
    ranking: Ranking | None = None
    # The updates of the outer joins that may put a NULL in this very column.
    padded: Problems = NO_PROBLEMS
    # What counts only if the value is used, since Flink leaves out what is not. It has `padded`.
    pending: Problems = NO_PROBLEMS


PLAIN = Traits()


class Stream(NamedTuple):
    # Why it updates rows that it has given. With none, it only appends.
    updates: Problems = NO_PROBLEMS
    # What Flink cannot plan in it, whatever reads it.
    faults: Problems = NO_PROBLEMS
    # The pending problems of its columns that a filter has removed, or put in doubt.
    settled: Problems = NO_PROBLEMS
    keys: frozenset[Key] = frozenset()
    limits: frozenset[Limit] = frozenset()
    # Whether Flink may see that it has no rows, and so plan none of it.
    may_be_empty: bool = False
    # Whether a later filter may have turned a regular join into an interval join.
    may_keep_time: bool = False

    def beside(self, other: "Stream") -> "Stream":
        """The stream of a step that reads both."""
        if other == APPENDS:
            return self
        return Stream(
            self.updates | other.updates,
            self.faults | other.faults,
            self.settled | other.settled,
            self.keys | other.keys,
            self.limits | other.limits,
            self.may_be_empty or other.may_be_empty,
            self.may_keep_time or other.may_keep_time,
        )

    def adding(self, *problems: Problem | None) -> "Stream":
        found = frozenset(filter(None, problems))
        updates = {each for each in found if each.kind == "updating-query"}
        return self._replace(updates=self.updates | updates, faults=self.faults | found - updates)

    def time_of(self, traits: Traits) -> Time:
        if traits.time == "lost":
            return "unsure" if self.may_keep_time else ""
        return traits.time


APPENDS = Stream()


def computed_from(parts: Iterable[Traits]) -> Traits:
    """The traits of a value that is computed from others."""
    pending = NO_PROBLEMS.union(*(each.pending for each in parts))
    return Traits(pending=pending) if pending else PLAIN


def update(reason: str, at: int, is_certain: bool = True) -> Problem:
    return Problem("updating-query", reason, at, is_certain)


def unplannable(reason: str, at: int, is_certain: bool = True) -> Problem:
    return Problem("cannot-stream", reason, at, is_certain)


def needs_time(what: str, time: Time, at: int, name: str | None) -> Problem | None:
    """The fault of a step that needs a time attribute, unless it has one."""
    if time in ("event", "processing"):
        return None
    return Problem("no-time-attribute", what, at, time != "unsure", name)


def needs_appends(what: str, stream: Stream, at: int) -> Problem | None:
    """The fault of a step that takes no updates, unless its input only appends."""
    if not stream.updates:
        return None
    is_certain = any(each.is_certain for each in stream.updates)
    return unplannable(f"{what} reads rows that are updated", at, is_certain)

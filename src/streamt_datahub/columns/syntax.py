"""What lineage needs of a query. It is small, because every model's is held until the end."""

from __future__ import annotations

from typing import NamedTuple

# The parts of a dotted name.
Path = tuple[str, ...]


class Expression(NamedTuple):
    """All that one or more expressions mention, in no order."""

    paths: tuple[Path, ...] = ()
    subqueries: tuple[Source, ...] = ()
    # Those of EXISTS, whose columns give no value.
    tested: tuple[Source, ...] = ()
    # The named windows that it uses, shared with every other use.
    windows: tuple[Expression, ...] = ()
    casts_to_row: bool = False


class Output(NamedTuple):
    name: str | None
    value: Path | Expression


class Star(NamedTuple):
    qualifier: Path


class Select(NamedTuple):
    items: tuple[Output | Star, ...]
    source: Source | None = None
    conditions: Expression = Expression()
    # ORDER BY and QUALIFY, which may name an output.
    ordering: Expression = Expression()


class SetOperation(NamedTuple):
    first: Source
    # Each with whether its values reach the result, which those after EXCEPT do not.
    others: tuple[tuple[Source, bool], ...]


class With(NamedTuple):
    definitions: tuple[Aliased, ...]
    body: Source


class Table(NamedTuple):
    name: str
    is_placeholder: bool


class Aliased(NamedTuple):
    source: Source
    name: str
    columns: tuple[str, ...]


class Join(NamedTuple):
    source: Source
    is_lateral: bool
    # That of FOR SYSTEM_TIME AS OF, which sees only the tables to its left.
    time: Expression | None
    condition: Expression
    using: tuple[str, ...]
    is_natural: bool


class Joined(NamedTuple):
    first: Source
    joins: tuple[Join, ...]


class Windowed(NamedTuple):
    """TUMBLE, HOP, CUMULATE or SESSION as a table function."""

    source: Source
    time: Expression
    keys: Expression


class Unnest(NamedTuple):
    value: Path | Expression
    has_ordinality: bool


class TableFunction(NamedTuple):
    arguments: Expression


class Match(NamedTuple):
    """MATCH_RECOGNIZE. Its outputs are the partition keys, then the measures."""

    source: Source
    variables: frozenset[str]
    outputs: tuple[Output, ...]
    conditions: Expression


Source = (
    Select
    | SetOperation
    | With
    | Table
    | Aliased
    | Joined
    | Windowed
    | Unnest
    | TableFunction
    | Match
)

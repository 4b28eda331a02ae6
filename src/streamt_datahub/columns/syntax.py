"""What lineage needs of a query, and the limits beyond which a query is declined.

The tree is small, because every model's is held until the end. Each limit is a count, never a clock
or a stack, so the result is the same on any machine.
"""

from __future__ import annotations

from typing import NamedTuple, TypeGuard

MAX_CHARACTERS = 1_000_000
MAX_TOKENS = 50_000
MAX_DEPTH = 40
MAX_NAME_LENGTH = 256
MAX_COLUMNS = 10_000
MAX_STEPS = 1_000_000

UNSUPPORTED = "it holds syntax that is not supported"
TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
TOO_COMPLEX = "it is too complex"


class DeclinedError(Exception):
    """Declines a statement. Its argument is the cause, a fixed text with nothing of the SQL."""


# The parts of a dotted name.
Path = tuple[str, ...]


class Expression(NamedTuple):
    """All that one or more expressions mention, in no order. It has no type."""

    values: tuple[Path | Access | Cast, ...] = ()
    # Each with the most columns that it may give, if that is known.
    subqueries: tuple[tuple[Source, int | None], ...] = ()
    # Those of EXISTS, whose columns give no value.
    tested: tuple[Source, ...] = ()
    # The named windows that it uses, shared with every other use.
    windows: tuple[Expression, ...] = ()


class Call(NamedTuple):
    """A function, a chain of operators or a literal, under a name that functions.py knows."""

    name: str
    arguments: tuple[Value, ...] = ()
    # What it reads beside them: a window's keys, a FILTER, the conditions of a CASE.
    others: Expression | None = None


class Cast(NamedTuple):
    value: Value
    type_text: str


class Access(NamedTuple):
    """Fields and subscripts after a value: `items[n].sku`."""

    value: Value
    # A field's name, or None for a subscript.
    steps: tuple[str | None, ...]
    subscripts: Expression


class Masked(NamedTuple):
    """What streamt's mask puts in place of an item of the SELECT list."""

    method: str
    # The item itself if it passes a column on under its own name, and else that name.
    column: Path
    is_own_column: bool


Value = Path | Expression | Call | Cast | Access


def is_path(value: object) -> TypeGuard[Path]:
    return type(value) is tuple


class Output(NamedTuple):
    name: str | None
    value: Value | Masked


class Star(NamedTuple):
    qualifier: Path


class Select(NamedTuple):
    items: tuple[Output | Star, ...]
    source: Source | None = None
    where: Expression = Expression()
    # GROUP BY, HAVING and WINDOW.
    conditions: Expression = Expression()
    # ORDER BY and QUALIFY, which may name an output.
    ordering: Expression = Expression()
    # The last part of each name under GROUP BY, or none if a key is a constant or a position.
    grouped: frozenset[str] = frozenset()


class SetOperation(NamedTuple):
    first: Source
    # Each with whether its values reach the result, which those after EXCEPT do not.
    others: tuple[tuple[Source, bool], ...]
    # Whether it has two branches, of which the first is a SELECT without brackets.
    is_plain: bool = False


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
    # That of FOR SYSTEM_TIME AS OF.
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
    time: Value
    keys: Expression


class Unnest(NamedTuple):
    value: Value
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

"""The tree of a query, and the limits beyond which a query is declined.

Each limit is a count, never a clock or a stack, so the result is the same on any machine. A node's
`at` is the offset in the SQL at which it starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

MAX_CHARACTERS = 1_000_000
MAX_TOKENS = 50_000
MAX_DEPTH = 40
MAX_NAME_LENGTH = 256
MAX_COLUMNS = 10_000
MAX_STEPS = 1_000_000

UNSUPPORTED = "it holds syntax that is not supported"
SYNTAX_ERROR = "it has a syntax error"
TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
TOO_COMPLEX = "it is too complex"


class DeclinedError(Exception):
    """Declines a statement. Its argument is the cause, a fixed text with nothing of the SQL."""


class SqlSyntaxError(Exception):
    """Flink cannot parse the statement. Its argument is the offset of the token at fault."""


# The parts of a dotted name.
Path = tuple[str, ...]


class Name(NamedTuple):
    path: Path
    at: int


class Literal(NamedTuple):
    # NULL, BOOLEAN, INT, number, text, interval or other.
    kind: str
    text: str
    at: int


class Call(NamedTuple):
    """A function under its name in capitals, or an operator.

    The operators are `@AND`, `@OR`, `@NOT`, `@IN`, `@BETWEEN`, `@LIKE`, `@IS`, `@CASE`, `@SIGN`,
    `@ROW`, `@GROUPS` for ROLLUP and its like, and `=` for any comparison. A chain of arithmetic is
    one call, whose name has each of its operators once, with `+` for a minus.
    """

    name: str
    arguments: tuple[Value, ...]
    at: int
    # Its keywords and symbols, as in `DISTINCT`, `NOT`, a unit of time, or each sign of a chain.
    words: tuple[str, ...] = ()
    # What it reads beside its arguments: a FILTER, the conditions of a CASE.
    others: tuple[Value, ...] = ()

    @property
    def is_function(self) -> bool:
        return self.name[0] not in "@=%*+/|"


class Cast(NamedTuple):
    value: Value
    type_text: str
    at: int


class Access(NamedTuple):
    """Fields and subscripts after a value: `items[n].sku`."""

    value: Value
    # A field's name, or None for a subscript.
    steps: tuple[str | None, ...]
    subscripts: tuple[Value, ...]
    at: int


class SortKey(NamedTuple):
    value: Value
    is_descending: bool


class Window(NamedTuple):
    """What follows OVER, or a definition under WINDOW."""

    # The named window that it is, or that it adds to.
    base: str | None = None
    partition: tuple[Value, ...] = ()
    order: tuple[SortKey, ...] = ()
    # Its tokens from ROWS or RANGE on.
    frame: tuple[str, ...] = ()


class Over(NamedTuple):
    function: Call
    window: Window
    at: int


class Subquery(NamedTuple):
    query: Source
    at: int
    is_exists: bool = False


class Masked(NamedTuple):
    """What streamt's mask puts in place of an item of the SELECT list."""

    method: str
    # The item itself if it passes a column on under its own name, and else that name.
    column: Name
    is_own_column: bool


Value = Name | Literal | Call | Cast | Access | Over | Subquery


def operands(value: Value) -> tuple[Value, ...]:
    """The values directly inside a value. A subquery has none, since it is a query of its own."""
    match value:
        case Call():
            return value.arguments + value.others
        case Cast():
            return (value.value,)
        case Access():
            return (value.value, *value.subscripts)
        case Over():
            return (*operands(value.function), *window_values(value.window))
    return ()


def window_values(window: Window) -> tuple[Value, ...]:
    return (*window.partition, *(key.value for key in window.order))


def walk(*values: Value) -> Iterator[Value]:
    """The values, and all that is inside them."""
    pending = list(values)
    while pending:
        value = pending.pop()
        yield value
        if type(value) is not Name:
            pending += operands(value)


def conjuncts(condition: Value | None) -> list[Value]:
    """The parts of a condition that AND joins."""
    if isinstance(condition, Call) and condition.name == "@AND":
        return [part for each in condition.arguments for part in conjuncts(each)]
    return [condition] if condition else []


class Output(NamedTuple):
    name: str | None
    value: Value | Masked


class Star(NamedTuple):
    qualifier: Path
    at: int = 0


class Select(NamedTuple):
    items: tuple[Output | Star, ...]
    source: Source | None = None
    where: Value | None = None
    group: tuple[Value, ...] = ()
    having: Value | None = None
    windows: tuple[tuple[str, Window], ...] = ()
    qualify: Value | None = None
    order: tuple[SortKey, ...] = ()
    # The number after LIMIT or FETCH.
    limit: Literal | None = None
    offset: Literal | None = None
    is_distinct: bool = False
    at: int = 0


class Branch(NamedTuple):
    """A query after UNION, INTERSECT or EXCEPT."""

    source: Source
    # One of those three words, with ` ALL` after it if it keeps duplicates.
    operator: str
    # Whether its values reach the result, which those after EXCEPT do not.
    gives_values: bool
    at: int


class SetOperation(NamedTuple):
    first: Source
    others: tuple[Branch, ...]
    # Whether it has two branches, of which the first is a SELECT without brackets.
    is_plain: bool = False
    # The branch after which streamt names the columns, counted from 0 for `first`.
    naming_branch: int = 0


class With(NamedTuple):
    definitions: tuple[Aliased, ...]
    body: Source


class Table(NamedTuple):
    name: str
    is_placeholder: bool
    at: int


class Aliased(NamedTuple):
    source: Source
    name: str
    columns: tuple[str, ...]


class Join(NamedTuple):
    source: Source
    # INNER, LEFT, RIGHT or FULL. A comma and CROSS JOIN are INNER.
    kind: str
    at: int
    is_lateral: bool
    # That of FOR SYSTEM_TIME AS OF.
    time: Value | None
    condition: Value | None
    using: tuple[str, ...]
    is_natural: bool


class Joined(NamedTuple):
    first: Source
    joins: tuple[Join, ...]


class Windowed(NamedTuple):
    """TUMBLE, HOP, CUMULATE or SESSION as a table function."""

    function: str
    source: Source
    time: Name
    keys: tuple[Value, ...]
    sizes: tuple[Value, ...]
    at: int


class Unnest(NamedTuple):
    value: Value
    has_ordinality: bool


class TableFunction(NamedTuple):
    call: Call


class Match(NamedTuple):
    """MATCH_RECOGNIZE. Its outputs are the partition keys, then the measures."""

    source: Source
    variables: frozenset[str]
    outputs: tuple[Output, ...]
    order: tuple[SortKey, ...]
    conditions: tuple[Value, ...]
    at: int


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

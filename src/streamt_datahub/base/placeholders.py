"""Where a model's SQL names an input. The plain export and a build both read this."""

from typing import NamedTuple


class Placeholder(NamedTuple):
    """A dependency in a model's SQL.

    `sql[start:end]` is a call of source() or ref(), which may stand in a comment or a string.
    """

    start: int
    end: int
    dataset: str

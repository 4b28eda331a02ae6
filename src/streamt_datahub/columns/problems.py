"""What Flink would refuse in a statement, before it has a place in a file."""

from typing import NamedTuple

from streamt_datahub.model import FlawKind


class Problem(NamedTuple):
    kind: FlawKind
    # In our own words, with nothing of the SQL.
    reason: str
    # The offset in the SQL, or None if the fault lies in the model's other keys.
    at: int | None
    # False if only some versions of Flink refuse it, or if its optimizer may remove the fault.
    is_certain: bool = True
    # The column, function or word at fault.
    name: str | None = None
    # Whether Flink 2.3 runs it all the same, as a query that updates its results.
    runs_as_update: bool = False

    def doubted(self) -> "Problem":
        return self._replace(is_certain=False)

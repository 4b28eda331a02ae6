"""The results of tracing one project, by logical name."""

from typing import NamedTuple

from streamt_datahub.model import ColumnState


class ColumnRef(NamedTuple):
    dataset: str
    column: str


class JobColumns(NamedTuple):
    state: ColumnState
    outputs: dict[str, frozenset[ColumnRef]]
    reads: frozenset[ColumnRef]
    cause: str | None = None


class ColumnLineage(NamedTuple):
    jobs: dict[str, JobColumns]
    known: dict[str, tuple[str, ...]]

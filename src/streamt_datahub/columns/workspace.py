"""Follows columns through several projects at once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.catalog import Process
from streamt_datahub.columns.trace import trace_columns
from streamt_datahub.details import Declaration, Query
from streamt_datahub.model import Column, ColumnRef, DatasetId, JobColumns, Record


class Topic(NamedTuple):
    """A source, or a model that has a topic, as its project declares it."""

    id: DatasetId
    declared: Declaration
    job: Process | None
    query: Query | None
    # What a source's Avro schema says.
    schema: Record | None


class Traced(NamedTuple):
    """One project's columns, by logical name."""

    # In the order of a schema, and with what this project declares of each column.
    records: dict[str, Record]
    jobs: dict[str, JobColumns]
    warnings: list[Diagnostic]


def trace_workspace(
    projects: Sequence[Mapping[str, Topic]],
    written: Iterable[tuple[DatasetId, Record]],
    is_format_1: bool,
) -> list[Traced]:
    """`written` has what each job of a neighbour's file writes."""
    return [_trace(topics) for topics in projects]  # PENDING


def _trace(topics: Mapping[str, Topic]) -> Traced:
    declared = {name: topic.declared.columns for name, topic in topics.items()}
    lineage = trace_columns(declared, {name: t.query for name, t in topics.items() if t.query})
    records = {}
    for name, known in lineage.known.items():
        columns = {column.name: column for column in declared[name] if column.name in known}
        records[name] = Record(columns | {n: Column(n) for n in known if n not in columns})

    def refs(columns: Iterable[tuple[str, str]]) -> frozenset[ColumnRef]:
        return frozenset(ColumnRef(topics[name].id, column) for name, column in columns)

    jobs = {
        name: JobColumns(
            job.state,
            {ColumnRef(topics[name].id, out): refs(each) for out, each in job.outputs.items()},
            refs(job.reads),
            cause=job.cause,
        )
        for name, job in lineage.jobs.items()
    }
    return Traced(records, jobs, [])

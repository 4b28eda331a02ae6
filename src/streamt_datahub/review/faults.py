"""Finds what is wrong with the columns of some Pipelines as they are, whatever was before."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from streamt_datahub.flink_types import fits, with_fields
from streamt_datahub.model import (
    Column,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    Pipeline,
    Record,
    Refusal,
    holders,
)
from streamt_datahub.review.lineage import Lineage, columns_of

# Confluent's Flink gives every table this column, and no topic holds it.
_SYSTEM_COLUMN = "$rowtime"


class Fault(NamedTuple):
    """Why a job, an exposure, a test or a contract cannot work. The causes are public."""

    cause: Refusal | Literal["undeclared-column", "broken-contract", "missing-key"]
    job: Job
    dataset: DatasetId
    # None if the fault is of the whole statement.
    path: str | None = None
    # Of a contract: the type that is written, and the one that it does not fit.
    types: tuple[str, str] | None = None


class Mismatch(NamedTuple):
    """A source that says something else than the topic's writer. With no column, of its owner."""

    source: Dataset
    written: Dataset
    column: Column | None = None
    written_type: str | None = None


def find_faults(lineage: Lineage, job: Job, project: Pipeline) -> list[Fault]:
    own = project.datasets
    columns = columns_of(job)
    named = {
        each
        for each in columns.named
        if lineage.record(each.dataset).lacks(each.path)
        and not _is_computed(each, own[each.dataset])
    }
    faults = [Fault("missing-column", job, *each) for each in _outermost(named)]
    if columns.refusal == "missing-column":
        tables = {key: declared_record(own[key]) for key in job.inputs}
        undeclared = {
            each
            for each in columns.named - named
            if tables[each.dataset].lacks(each.path) and each.path != _SYSTEM_COLUMN
        }
        faults += (Fault("undeclared-column", job, *each) for each in _outermost(undeclared))
    if job.own_topic:
        # A name that is missing from a subquery is that of no topic's column.
        if columns.refusal and not (faults and columns.refusal == "missing-column"):
            faults.append(Fault(columns.refusal, job, job.own_topic))
        if job.contract == "enforced":
            faults += _contract_faults(job, own[job.own_topic])
        keys = own[job.own_topic].primary_key if job.kind == "flink" else ()
        faults += (
            Fault("missing-key", job, job.own_topic, key)
            for key in keys
            if columns.writes.lacks(key)
        )
    return faults


def declared_record(dataset: Dataset) -> Record:
    """The table that Flink has for a source: exactly its declared columns, if there are any."""
    declared = dataset.declared if dataset.is_source else ()
    columns = {each.name: each for column in declared for each in with_fields(column)}
    return Record(columns, is_closed=bool(columns))


def _is_computed(column: ColumnRef, dataset: Dataset) -> bool:
    """Whether Flink computes the column, so that it need not be in the topic."""
    computed = (each.name for each in dataset.declared if each.is_proctime)
    return column.path == _SYSTEM_COLUMN or column.path in computed


def _outermost(columns: set[ColumnRef]) -> list[ColumnRef]:
    return sorted(
        each
        for each in columns
        if not any((each.dataset, holder) in columns for holder in holders(each.path))
    )


def _contract_faults(job: Job, topic: Dataset) -> Iterator[Fault]:
    writes = columns_of(job).writes
    for column in topic.declared:
        written = writes.columns.get(column.name)
        if writes.lacks(column.name):
            yield Fault("broken-contract", job, topic.id, column.name)
        elif written and fits(written.type, column.type) is False:
            types = str(written.type), str(column.type)
            yield Fault("broken-contract", job, topic.id, column.name, types)


def find_mismatches(lineage: Lineage, datasets: Iterable[Dataset]) -> Iterator[Mismatch]:
    for source in datasets:
        if not source.is_source or not lineage.has_known_record(source.id):
            continue
        written = lineage.datasets[source.id]
        for column in source.declared:
            kind = lineage.column(source.id, column.name).type
            if not column.is_proctime and fits(kind, column.type) is False:
                yield Mismatch(source, written, column, kind)
        if source.owners and written.owners and lineage.is_written(source.id):
            # Two labels may stand for one owner in the catalog.
            ours, theirs = (
                {n for e in d.owners for n in (e.text, e.name)} for d in (source, written)
            )
            if not ours & theirs - {""}:
                yield Mismatch(source, written)

"""Finds who still reads a dataset or a column that a project no longer writes."""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset, Job
from streamt_datahub.review.lineage import Lineage


class Break(NamedTuple):
    dataset: Dataset
    # Empty for the whole dataset. None for columns that the old file does not name.
    columns: list[str] | None
    reader: Job
    # Whether each half is certain: that it is no longer written, and that the reader reads it.
    is_gone: bool
    is_read: bool

    @property
    def is_certain(self) -> bool:
        return self.is_gone and self.is_read


def find_breaks(before: Lineage, new: Artifact, after: Lineage) -> Iterator[Break]:
    """`before` is the old file alone, and `after` the new file with its neighbours."""
    for urn, dataset in sorted(before.datasets.items()):
        wrote, writes = before.writers.get(urn, []), after.writers.get(urn, [])
        if not wrote and (writes or not _may_be_a_model(dataset, before)):
            continue
        if writes or (not wrote and urn in new.datasets):
            yield from _column_breaks(dataset, new.datasets.get(urn, dataset), before, after)
        else:
            is_gone = any(not _may_still_write(job, new) for job in wrote)
            for reader in after.readers.get(urn, ()):
                yield Break(dataset, [], reader, is_gone, True)


def _may_be_a_model(dataset: Dataset, before: Lineage) -> bool:
    """A model with no SQL has no job, so in a file it looks like a source, which jobs read."""
    return dataset.contract is not None or dataset.urn not in before.readers


def _may_still_write(job: Job, new: Artifact) -> bool:
    """Whether the new file merely cannot show this job's outputs."""
    if job.own_topic:
        return False
    successor = new.jobs.get(job.urn)
    is_undirected = successor is not None and successor.kind == "connect" and not successor.outputs
    return is_undirected or (job.is_exposure and new.format == "export")


def _column_breaks(
    dataset: Dataset, successor: Dataset, before: Lineage, after: Lineage
) -> Iterator[Break]:
    has, has_only = _written_columns(successor, after), after.is_closed(dataset.urn)
    lost = _written_columns(dataset, before) - has
    # A list that was open and is now closed may have lost columns that no file names.
    was_closed_off = has_only and not before.is_closed(dataset.urn)
    had_lineage = any(job.columns.state for job in before.writers.get(dataset.urn, ()))
    if not lost and not was_closed_off:
        return
    for reader in after.readers.get(dataset.urn, ()):
        # SQL that names a column which its own project has dropped is no longer understood.
        was_broken = has_only and reader.columns.state == "unknown"
        known = before.jobs.get(reader.urn, reader) if was_broken else reader
        read = known.columns.reads.get(dataset.urn, set())
        if missing := read - has if was_closed_off else read & lost:
            yield Break(dataset, sorted(missing), reader, has_only and had_lineage, True)
        if reader.columns.is_complete:
            if misread := lost & _read_elsewhere_now(reader, dataset, before, after):
                yield Break(dataset, sorted(misread), reader, has_only, False)
        elif others := lost - read:
            yield Break(dataset, sorted(others), reader, has_only, False)
        elif was_closed_off and had_lineage:
            yield Break(dataset, None, reader, False, False)


def _written_columns(dataset: Dataset, lineage: Lineage) -> set[str]:
    """Those that its jobs are known to write. For a model with no SQL, those of its schema."""
    if not (writers := lineage.writers.get(dataset.urn)):
        return dataset.schema_columns
    return {output.column for job in writers for output in job.columns.origins}


def _read_elsewhere_now(reader: Job, dataset: Dataset, before: Lineage, after: Lineage) -> set[str]:
    """Once its column is gone, a bare name is taken for that of an input that could have it."""
    old_reads = before.jobs.get(reader.urn, reader).columns.reads
    return old_reads.get(dataset.urn, set()) & {
        column
        for urn, columns in reader.columns.reads.items()
        if not after.is_closed(urn)
        for column in columns - old_reads.get(urn, set())
    }

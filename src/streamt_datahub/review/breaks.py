"""Finds who still reads a dataset or a column that a project no longer writes."""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline
from streamt_datahub.review.lineage import Lineage, columns_of, is_complete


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


def find_breaks(before: Lineage, new: Pipeline, after: Lineage) -> Iterator[Break]:
    """`before` is the old file alone, and `after` the new file with its neighbours."""
    for key in sorted(before.datasets, key=urn_of):
        dataset = before.datasets[key]
        wrote, writes = before.writers.get(key, []), after.writers.get(key, [])
        if not wrote and (writes or not _may_be_a_model(dataset, before)):
            continue
        if writes or (not wrote and key in new.datasets):
            yield from _column_breaks(dataset, new.datasets.get(key, dataset), before, after)
        else:
            is_gone = any(not _may_still_write(job, new) for job in wrote)
            for reader in after.readers.get(key, ()):
                yield Break(dataset, [], reader, is_gone, True)


def _may_be_a_model(dataset: Dataset, before: Lineage) -> bool:
    """A model with no SQL has no job, so in a file it looks like a source, which jobs read."""
    return dataset.contract is not None or dataset.id not in before.readers


def _may_still_write(job: Job, new: Pipeline) -> bool:
    """Whether the new file merely cannot show this job's outputs."""
    if job.own_topic:
        return False
    successor = new.jobs.get(job.id)
    is_undirected = successor is not None and successor.kind == "connect" and not successor.outputs
    return is_undirected or (
        job.is_exposure and new.origin == "plain export" and bool(new.id.catalog_id)
    )


def _column_breaks(
    dataset: Dataset, successor: Dataset, before: Lineage, after: Lineage
) -> Iterator[Break]:
    has, has_only = _written_columns(successor, after), after.is_closed(dataset.id)
    lost = _written_columns(dataset, before) - has
    # A list that was open and is now closed may have lost columns that no file names.
    was_closed_off = has_only and not before.is_closed(dataset.id)
    had_lineage = any(job.columns for job in before.writers.get(dataset.id, ()))
    if not lost and not was_closed_off:
        return
    for reader in after.readers.get(dataset.id, ()):
        # SQL that names a column which its own project has dropped is no longer understood.
        was_broken = has_only and reader.columns and reader.columns.state == "unknown"
        known = before.jobs.get(reader.id, reader) if was_broken else reader
        read = _reads(known, dataset.id)
        if missing := read - has if was_closed_off else read & lost:
            yield Break(dataset, sorted(missing), reader, has_only and had_lineage, True)
        if is_complete(reader):
            if misread := lost & _read_elsewhere_now(reader, dataset, before, after):
                yield Break(dataset, sorted(misread), reader, has_only, False)
        elif others := lost - read:
            yield Break(dataset, sorted(others), reader, has_only, False)
        elif was_closed_off and had_lineage:
            yield Break(dataset, None, reader, False, False)


def _written_columns(dataset: Dataset, lineage: Lineage) -> set[str]:
    """Those that its jobs are known to write. For a model with no SQL, those of its schema."""
    if not (writers := lineage.writers.get(dataset.id)):
        return set(dataset.record.columns)
    return {output.path for job in writers for output in columns_of(job).edges}


def _read_elsewhere_now(reader: Job, dataset: Dataset, before: Lineage, after: Lineage) -> set[str]:
    """Once its column is gone, a bare name is taken for that of an input that could have it."""
    earlier = before.jobs.get(reader.id, reader)
    gained = columns_of(reader).reads - columns_of(earlier).reads
    return _reads(earlier, dataset.id) & {path for key, path in gained if not after.is_closed(key)}


def _reads(job: Job, key: DatasetId) -> set[str]:
    return {each.path for each in columns_of(job).reads if each.dataset == key}

"""Which columns of an input a job, an exposure or a test depends on."""

from collections.abc import Iterable

from streamt_datahub.flink_types import with_fields
from streamt_datahub.model import ColumnRef, Dataset, DatasetId, Job, Record, holders
from streamt_datahub.review.lineage import columns_of, is_complete


def paths_of(columns: Iterable[ColumnRef]) -> set[str]:
    return {each.path for each in columns}


def paths_read(job: Job, key: DatasetId) -> set[str]:
    """The columns and fields of one input that a job reads or names, and all that holds them."""
    columns = columns_of(job)
    paths = paths_of(each for each in columns.reads | columns.named if each.dataset == key)
    return paths.union(*map(holders, paths))


def reads_nothing_else(job: Job, key: DatasetId) -> bool:
    """Whether `paths_read` is all that it reads. An exposure declares all of them or none."""
    return is_complete(job) or (job.is_exposure and bool(paths_read(job, key)))


def has_unknown_columns(job: Job | None) -> bool:
    return job is not None and job.columns is not None and job.columns.state == "unknown"


def declared_record(*views: Dataset) -> Record:
    """The table that Flink has for a source: exactly its declared columns, if there are any.

    A job that reads one topic under several names may take a column from any of their tables.
    """
    lists = [each.declared if each.is_source else () for each in views]
    declared = (column for listed in lists for column in listed)
    columns = {each.name: each for column in declared for each in with_fields(column)}
    return Record(columns, is_closed=bool(columns) and all(lists))


def type_in(record: Record, path: str) -> str | None:
    return record.columns[path].type if path in record.columns else None


def outermost(columns: set[ColumnRef]) -> list[ColumnRef]:
    """These columns, sorted, without the fields that one of them holds."""
    return sorted(
        each
        for each in columns
        if not any((each.dataset, holder) in columns for holder in holders(each.path))
    )

"""What a change does to each input of each reader, as the reader's own project sees the input."""

from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from streamt_datahub.flink_types import fits
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline, Record, holders
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.reads import declared_record, type_in
from streamt_datahub.review.versions import Versions

# (old, new), where None is "not known".
Types = tuple[str | None, str | None]


class InputChange(NamedTuple):
    dataset: Dataset
    earlier: DatasetId
    old: Record
    new: Record
    # What the input had, and is no longer known to have.
    dropped: set[str]
    # The columns whose type is another than before, as they are written or declared.
    retyped: dict[str, Types]
    declared: Record
    was_declared: Record
    nullable: set[str]


# Several rules ask about the same inputs.
_COMPARED: WeakKeyDictionary[Versions, dict[Hashable, InputChange]]
_COMPARED = WeakKeyDictionary()
_LISTED: WeakKeyDictionary[Versions, list[tuple[Job, InputChange]]] = WeakKeyDictionary()


def input_change(versions: Versions, reader: Job, key: DatasetId) -> InputChange:
    compared = _COMPARED.setdefault(versions, {})
    project = versions.after.project_of[reader.id]
    views = project.views_read(reader, key)
    which = project.id, key, *(each.name for each in views)
    if which not in compared:
        compared[which] = _compare(versions, project, views)
    return compared[which]


def input_changes(versions: Versions) -> list[tuple[Job, InputChange]]:
    """Each reader with each of its inputs, but for those that have lost their writer."""
    if versions not in _LISTED:
        _LISTED[versions] = [
            (reader, change)
            for reader in versions.after.all_readers()
            for key in reader.inputs
            if not has_lost_writer(versions, change := input_change(versions, reader, key))
        ]
    return _LISTED[versions]


def has_lost_writer(versions: Versions, change: InputChange) -> bool:
    was_written = versions.before.is_written(change.earlier)
    return was_written and not versions.after.is_written(change.dataset.id)


def _compare(versions: Versions, project: Pipeline, views: list[Dataset]) -> InputChange:
    before, after = versions.before, versions.after
    key = views[0].id
    earlier = versions.earlier_dataset(key, project, views[0].name)
    declared = declared_record(*views)
    earlier_views = (versions.earlier_view(key, project, each.name) for each in views)
    was_declared = declared_record(*filter(None, earlier_views))
    if before.has_known_record(earlier):
        old, new = before.record(earlier), after.record(key)
    elif declared.columns and not after.has_known_record(key):
        # Nothing else is known of the topic, so a column may have left it with its declaration.
        old, new = Record(was_declared.columns), Record(declared.columns)
    else:
        old = new = Record()
    gone = old.columns.keys() - new.columns.keys()
    gone |= _omitted_by_a_writer(after, key, old) - _omitted_by_a_writer(before, earlier, old)
    if not after.is_written(key):
        # An open record also lists what is declared or read, so only its schema shows a loss.
        listed, still_listed = _in_schemas(before, earlier), _in_schemas(after, key)
        gone |= listed - still_listed if still_listed else set()
    elif after.datasets[key].kind == "virtual topic" and not new.is_closed:
        # Its SELECT list keeps a lost column in an open record, but without its type.
        untyped = (path for path, column in new.columns.items() if not column.type)
        gone.update(path for path in untyped if type_in(old, path))
    retyped, nullable = {}, set()
    had_types = was_declared, before.record(earlier), before.stated_record(earlier)
    has_same_types = had_types == (declared, after.record(key), after.stated_record(key))
    for path in () if has_same_types else {*old.columns, *declared.columns} - gone:
        had, has = before.column(earlier, path), after.column(key, path)
        wanted = type_in(declared, path)
        seen = type_in(was_declared, path) or had.type, wanted or has.type
        if had.type != has.type and wanted and not fits(has.type, wanted):
            retyped[path] = had.type, has.type
        elif seen[0] != seen[1]:
            retyped[path] = seen
        if had.nullable is False and has.nullable is not False:
            nullable.add(path)
    dropped = {path for path in gone if gone.isdisjoint(holders(path))}
    # Of several sources that name a topic, the reader's own is the one to show.
    is_own = views[0].name in project.views and not after.has_known_record(key)
    dataset = views[0] if is_own else after.datasets[key]
    return InputChange(
        dataset, earlier, old, new, dropped, retyped, declared, was_declared, nullable
    )


def _in_schemas(lineage: Lineage, key: DatasetId) -> set[str]:
    schemas = (each.schema for each, _ in lineage.mentions.get(key, ()))
    return {path for each in schemas if each and each.record for path in each.record.columns}


def _omitted_by_a_writer(lineage: Lineage, key: DatasetId, record: Record) -> set[str]:
    """The columns of this record that one of a topic's several models certainly does not write."""
    jobs = [job for job in lineage.writers.get(key, ()) if job.own_topic]
    lacks = [columns_of(job).writes.lacks for job in jobs] if jobs[1:] else []
    return {path for each in lacks for path in record.columns if each(path)}

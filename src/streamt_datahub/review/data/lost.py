"""Finds classes that are lost: lowered or removed by a change, or attached to no column."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.base.text import intended_key
from streamt_datahub.classifications import (
    ANY,
    Arrival,
    Lowering,
    classified_inputs,
    classify,
    direct_classes,
    passed_on_fields,
    rank_of,
)
from streamt_datahub.flink_types import with_fields
from streamt_datahub.model import (
    Classified,
    Column,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    Pipeline,
    Record,
    holders,
)
from streamt_datahub.review.data.computations import is_recomputed
from streamt_datahub.review.data.roots import TracedChange, fields_of
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.versions import Versions

# Each name that is not known is compared with every one that is, up to this many pairs.
_MOST_COMPARISONS = 100_000


class Lowered(NamedTuple):
    """A column whose class is now lower than it was, or than that of what flows into it."""

    dataset: Dataset
    path: str
    level: str
    # None if the column now has no class.
    lowered_to: str | None
    # If its class was as low before: the origins that newly flow into it.
    gained: tuple[ColumnRef, ...] = ()
    is_certain: bool = True
    # Whether it only holds the same origins in another form.
    is_recomputed: bool = False


class Unattached(NamedTuple):
    """A class on a column that no topic is known to have."""

    # The source, the model or the sink that declares it, and the topic that lacks the column.
    holder: Dataset | Job
    dataset: Dataset
    path: str
    level: str
    # False if the topic's columns are not all known, and none has a similar name.
    is_certain: bool


def find_lowered(change: TracedChange) -> list[Lowered]:
    found: dict[tuple[DatasetId, str], Lowered] = {}
    for each in *_removed(change), *_lowered_by_models(change):
        key = each.dataset.id, each.path
        found[key] = max(each, found.get(key, each), key=lambda e: rank_of(e.level))
    return [found[key] for key in sorted(found)]


def find_unattached(lineage: Lineage) -> Iterator[Unattached]:
    for project in lineage.pipelines:
        writers = {job.own_topic: job for job in project.jobs.values()}
        for dataset in project.declarations() if project.origin == "project" else ():
            if dataset.classifications:
                job = None if dataset.is_source else writers.get(dataset.id)
                yield from _unattached(dataset, [dataset], _attached(dataset, job, project))
        for job in project.jobs.values():
            if job.classifications and job.inputs:
                yield from _unattached(job, [project.datasets[key] for key in job.inputs], set())


def _attached(dataset: Dataset, job: Job | None, project: Pipeline) -> set[str]:
    """The classes that stand on a column which is not in the topic: an input's, or Flink's own."""
    inputs = classified_inputs(job, dataset.classifications, project.datasets) if job else ()
    return {each.path for each in inputs} | {e.name for e in dataset.declared if e.is_proctime}


def _unattached(
    holder: Dataset | Job, topics: list[Dataset], attached: set[str]
) -> Iterator[Unattached]:
    known = {path: None for each in topics for path in each.record.columns}
    unknown = [
        path for path in holder.classifications if path not in known and path not in attached
    ]
    compared = tuple(known) if len(known) * len(unknown) <= _MOST_COMPARISONS else ()
    lowered = {path.lower() for path in known}
    for path in unknown:
        is_absent = all(each.record.lacks(path) for each in topics)
        is_slip = path.strip().lower() in lowered or intended_key(path, compared) is not None
        yield Unattached(
            holder, topics[0], path, holder.classifications[path], is_absent or is_slip
        )


def _lowered_by_models(change: TracedChange) -> Iterator[Lowered]:
    """Each column that a model declares below an origin which it did not lower so far before."""
    groups: dict[DatasetId, dict[str, list[Lowering]]] = {}
    for each in change.classified.lowerings:
        groups.setdefault(each.arrival.column.dataset, {}).setdefault(each.path, []).append(each)
    for key, by_path in groups.items():
        dataset = change.after.datasets[key]
        columns = _LoweringModel(change, dataset)
        for path, lowerings in by_path.items():
            level = lowerings[0].level
            if gained := [e.arrival for e in lowerings if columns.is_new(e)]:
                highest = max((each.level for each in gained), key=rank_of)
                origins = (
                    {each.source for each in gained} if columns.was_as_low(path, level) else ()
                )
                is_certain = any(each.is_certain for each in gained)
                yield Lowered(dataset, path, highest, level, tuple(sorted(origins)), is_certain)
            elif changed := [e.arrival for e in lowerings if columns.is_recomputed(e)]:
                highest = max((each.level for each in changed), key=rank_of)
                sources = tuple(sorted({each.source for each in changed}))
                yield Lowered(dataset, path, highest, level, sources, is_recomputed=True)


class _LoweringModel:
    """The roots in the columns for which one model declares a class, before and after a change."""

    def __init__(self, change: TracedChange, dataset: Dataset) -> None:
        old = change.before.datasets.get(change.earlier(dataset.id))
        self._change, self._has = change, _own_classes(change.after, dataset)
        self._had = _own_classes(change.before, old) if old else {}
        self._now: dict[tuple[str, ColumnRef], list[Arrival]] = {}
        for path, arrivals in change.roots_now.get(dataset.id, {}).items():
            for each in arrivals:
                self._now.setdefault((path, each.origin), []).append(each)
        # The paths that were declared and held each root, or field of one, unmasked.
        self._then: dict[tuple[ColumnRef, str], list[tuple[str, Arrival]]] = {}
        for path, arrivals in change.roots_then.get(old.id, {}).items() if old else ():
            around = [each for each in (path, *holders(path)) if each in self._had]
            for each in arrivals:
                if each.mask is None:
                    declaring = self._then.setdefault((each.origin, each.field), [])
                    declaring += ((e, each) for e in (self._had if path == ANY else around[:1]))

    def is_new(self, lowering: Lowering) -> bool:
        return not all(earlier for _, earlier in self._roots(lowering))

    def is_recomputed(self, lowering: Lowering) -> bool:
        versions = self._change.versions
        return any(
            root.is_certain and all(is_recomputed(versions, old, root) for old in earlier)
            for root, earlier in self._roots(lowering)
        )

    def _roots(self, lowering: Lowering) -> Iterator[tuple[Arrival, list[Arrival]]]:
        """Each unmasked root in a lowered column, with its arrivals there before the change."""
        arrival, path, level = lowering
        return (
            (each, self._lowered_before(each, path, level))
            for root in self._change.roots_of(arrival.origin)
            for each in self._now.get((arrival.column.path, root)) or self._now.get((ANY, root), [])
            if each.mask is None
        )

    def was_as_low(self, path: str, level: str) -> bool:
        return path in self._had and rank_of(self._had[path]) <= rank_of(level)

    def _lowered_before(self, root: Arrival, path: str, level: str) -> list[Arrival]:
        """The root as it was in this column, or in one that was renamed to it, if as low."""
        return [
            arrival
            for field in fields_of(root)
            for each, arrival in self._then.get((root.origin, field), ())
            if self.was_as_low(each, level)
            and (each == path or (path not in self._had and each not in self._has))
        ]


def _own_classes(lineage: Lineage, dataset: Dataset) -> Mapping[str, str]:
    """Those that its model declares, without those of a source that names the same topic."""
    project = lineage.declaring_project(dataset)
    return (project.as_declared(dataset) if project else dataset).classifications


def _removed(change: TracedChange) -> Iterator[Lowered]:
    """Each column that still holds what it held, and no longer has the class that it had."""
    before, after = change.versions.before, change.versions.after
    declared: dict[DatasetId, set[str]] = {}
    for project in before.pipelines:
        for start in *direct_classes(project), *_fields_left_alone(project, after):
            if start.level in PROTECTED and start.column.path != ANY:
                declared.setdefault(start.column.dataset, set()).add(start.column.path)
    had, has = (_classes(before), _classes(after)) if declared else ({}, {})
    for key, dataset in after.datasets.items() if declared else ():
        if (earlier := change.earlier(key)) not in declared:
            continue
        successors = _Successors(change.versions, before.datasets[earlier], dataset)
        for path in sorted(declared[earlier]):
            level = _level(had.get(earlier, {}), path)
            for each in successors.of(path) if level in PROTECTED else ():
                if rank_of(lowered_to := _level(has.get(key, {}), each)) < rank_of(level):
                    yield Lowered(dataset, each, str(level), lowered_to)


def _fields_left_alone(project: Pipeline, after: Lineage) -> Iterator[Arrival]:
    """The classified fields of sources whose ROW the model that classified them no longer reads.

    While it does, a lower class is reported once, in that model's own column.
    """
    for job in project.jobs.values():
        successor = after.jobs.get(job.id)
        reads = columns_of(successor).reads if successor else frozenset()
        for start in passed_on_fields(job, project):
            key, path = start.column
            if reads.isdisjoint(ColumnRef(key, each) for each in holders(path)):
                yield start


def _classes(lineage: Lineage) -> Mapping[DatasetId, Mapping[str, Classified]]:
    if all(each.origin == "project" for each in lineage.pipelines):
        return {key: each.classified for key, each in lineage.datasets.items()}
    return classify(lineage.pipelines)


def _level(held: Mapping[str, Classified], path: str) -> str | None:
    levels = [held[each].level for each in (path, *holders(path)) if each in held]
    return max(levels, key=rank_of, default=None)


class _Successors:
    """Finds the columns of a dataset that hold what one of its columns held before a change."""

    def __init__(self, versions: Versions, old: Dataset, new: Dataset) -> None:
        self._before, self._after, self._old, self._new = versions.before, versions.after, old, new
        self._is_known = self._after.has_known_record(new.id)
        if self._is_known:
            self._was, self._is = self._before.record(old.id), self._after.record(new.id)
        else:
            self._was, self._is = _listed(old), _listed(new)

    def of(self, path: str) -> list[str]:
        """Itself, or those that have taken its origins or its place."""
        if not self._is.lacks(path) or (not self._is_known and self._was.lacks(path)):
            return [path]
        if any(job.own_topic for job in self._after.writers.get(self._new.id, ())):
            return self._with_its_origins(path)
        if renamed := self._replacements.get(path):
            return [renamed]
        # A list only says what jobs see, so the column may still reach whatever takes the record.
        readers = () if self._is_known else self._after.readers.get(self._new.id, ())
        return [path] if any(_takes(job, ColumnRef(self._new.id, path)) for job in readers) else []

    def _with_its_origins(self, path: str) -> list[str]:
        origins = {
            origin.path
            for job in self._before.writers.get(self._old.id, ())
            for origin in columns_of(job).edges.get(ColumnRef(self._old.id, path), ())
        }
        candidates = self._new_outputs.get(min(origins), ()) if origins else ()
        return [output for output, sources in candidates if origins <= sources]

    @cached_property
    def _new_outputs(self) -> dict[str, list[tuple[str, set[str]]]]:
        """Each output that is new, with the paths of its origins, under each of those."""
        outputs: dict[str, list[tuple[str, set[str]]]] = {}
        for job in self._after.writers.get(self._new.id, ()):
            columns = columns_of(job)
            for output, origins in columns.edges.items():
                if output.path not in self._was.columns:
                    paths = {e.path for e in origins.difference(columns.counted.get(output, ()))}
                    for path in paths:
                        outputs.setdefault(path, []).append((output.path, paths))
        return outputs

    @cached_property
    def _replacements(self) -> dict[str, str]:
        """For a column that is gone, the new one of the same type in its position."""
        olds, news = _by_parent(self._was.columns.values()), _by_parent(self._is.columns.values())
        return {
            old.name: new.name
            for parent, columns in olds.items()
            for old, new in zip(columns, news.get(parent, ()), strict=False)
            if new.name not in self._was.columns and old.type == new.type
        }


def _listed(dataset: Dataset) -> Record:
    """The columns that a source declares, as if it had no others."""
    columns = {each.name: each for column in dataset.declared for each in with_fields(column)}
    return Record(columns, is_closed=bool(columns))


def _by_parent(columns: Iterable[Column]) -> dict[str | None, list[Column]]:
    found: dict[str | None, list[Column]] = {}
    for column in columns:
        found.setdefault(column.parent, []).append(column)
    return found


def _takes(job: Job, column: ColumnRef) -> bool:
    """Whether a job passes on, or may use, a column that no list names."""
    if job.is_exposure:
        return job.columns is None
    return job.kind in ("connect", "gateway") and column not in columns_of(job).withheld

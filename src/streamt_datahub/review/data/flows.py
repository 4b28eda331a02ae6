"""Finds the flows that a change adds. A flow is an origin, a way out and a mask."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.classifications import (
    Arrival,
    Held,
    declared_classes,
    exposure_of,
    in_other_row,
    rank_of,
    received,
)
from streamt_datahub.model import (
    ERROR_JOB_KINDS,
    ColumnRef,
    DatasetId,
    Job,
    JobId,
    ProjectId,
    holders,
)
from streamt_datahub.review.data.computations import computation_in
from streamt_datahub.review.data.exits import Difference, Exit, Exits, Way, difference_of
from streamt_datahub.review.data.roots import TracedChange, fields_of
from streamt_datahub.review.lineage import Lineage, columns_of

# The topics that each project reads, and that are another's.
_Shared = Collection[tuple[ProjectId, DatasetId]]


class Flow(NamedTuple):
    """The origins that newly leave through one column."""

    way: Way
    reader: Job
    column: ColumnRef
    origins: list[ColumnRef]
    level: str
    # Whether the column certainly holds the data, and whether the reader certainly gets it too.
    is_held: bool
    is_certain: bool
    mask: str | None
    # If the data went there before, under a stronger mask: that mask.
    earlier_mask: str | None
    # If it went to a place of this name before: what is different about that place.
    difference: Difference | None


def find_new_flows(change: TracedChange) -> list[Flow]:
    """One for each reader and column. A project that only has access to a topic counts once."""
    after, held = change.after, change.classified.held
    is_foreign = _Foreign(after) if held else None
    if is_foreign is None:
        return []
    shared = is_foreign.topics(held)
    exits = [
        each
        for each in _exits(after, held, shared)
        if each.way not in ("names", "access") or is_foreign(each.reader, each.arrival)
    ]
    new = _new_root_exits(change, shared) if exits else {}
    grouped: dict[tuple[Way, JobId, ColumnRef], list[tuple[Exit, str | None]]] = {}
    for each in exits if new else ():
        way, reader, arrival = each
        found = new.get((way, reader.id, *_top_level(arrival.column)), {})
        for root in found.keys() & change.roots_of(arrival.origin) if found else ():
            for other, earlier_mask in found[root]:
                if _is_same_data(arrival, other):
                    grouped.setdefault((way, reader.id, arrival.column), []).append(
                        (each, earlier_mask)
                    )
    flows = [_flow(change, each) for each in grouped.values()]
    taken = {(each.reader.id.project, each.column) for each in flows if each.way != "access"}
    return [e for e in flows if e.way != "access" or (e.reader.id.project, e.column) not in taken]


class _Foreign:
    """Tells whether data in a job's input is another project's."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._own = {
            (project.id, ColumnRef(start.column.dataset, path))
            for project in lineage.pipelines
            for start in declared_classes(project)
            for path in (start.column.path, in_other_row(start.column.path))
            if path is not None
        }

    def topics(self, held: Held) -> _Shared:
        """For each project, the inputs in which that may be so."""
        return {
            (job.id.project, key)
            for key in held
            if len(self._lineage.pipelines) > 1
            for writers in [self._writers(key)]
            for job in self._lineage.readers.get(key, ())
            if writers != {job.id.project}
        }

    def __call__(self, job: Job, arrival: Arrival) -> bool:
        """In a topic that no project writes, data belongs to those that classify it."""
        if self._writers(arrival.column.dataset):
            return True
        return bool(job.place) and (job.id.project, arrival.origin) not in self._own

    def _writers(self, key: DatasetId) -> set[ProjectId]:
        lineage = self._lineage
        projects = {job.id.project for job in lineage.writers.get(key, ())}
        if key in lineage.models and key in lineage.project_of:
            projects.add(lineage.project_of[key].id)
        return projects


def _exits(lineage: Lineage, held: Held, shared: _Shared) -> Iterator[Exit]:
    with_access = set()
    for job in lineage.jobs.values():
        project = job.id.project
        inputs = {key: held[key] for key in job.inputs if key in held and (project, key) in shared}
        if not job.own_topic:
            way: Way = (
                "exposure" if job.is_exposure else "sink" if job.kind == "connect" else "errors"
            )
            yield from (Exit(way, job, _as_stated(e, lineage)) for e in received(job, held))
        elif inputs:
            yield from (Exit("names", job, _as_stated(e, lineage)) for e in received(job, inputs))
        for key in sorted(inputs):
            if (project, key) not in with_access:
                with_access.add((project, key))
                for arrivals in inputs[key].values():
                    yield from (Exit("access", job, _as_stated(e, lineage)) for e in arrivals)


def _as_stated(arrival: Arrival, lineage: Lineage) -> Arrival:
    """A file records no mask, so in one only a class that it states is certain."""
    key, path = arrival.column
    project = lineage.project_of.get(key)
    if not project or project.origin == "project" or not arrival.is_certain:
        return arrival
    stated = lineage.datasets[key].classifications
    return replace(arrival, is_certain=any(each in stated for each in (path, *holders(path))))


# By way, reader, dataset and top-level column, and then by root: each with its earlier mask.
_NewExits = dict[Hashable, dict[ColumnRef, list[tuple[Arrival, str | None]]]]


def _new_root_exits(change: TracedChange, shared: _Shared) -> _NewExits:
    """Where a root leaves now, and did not leave, or only under a stronger mask."""
    places, judge = Exits(change), _Judge(change)
    was_shared = {(places.earlier_project(project), change.earlier(key)) for project, key in shared}
    then: dict[Hashable, list[Arrival]] = {}
    for each in _exits(change.before, change.roots_then, was_shared):
        for place in places.then(each):
            then.setdefault((place, each.arrival.origin, each.arrival.field), []).append(
                each.arrival
            )
    new: _NewExits = {}
    for each in _exits(change.after, change.roots_now, shared):
        way, reader, arrival = each
        for names in places.now(each):
            earlier = _arrivals_at(names, arrival, then)
            if not earlier and arrival.mask and (was := change.versions.earlier_job(reader)):
                # Masked data may go to a new place, but not under a weaker mask than before.
                earlier = _arrivals_at([was.id], arrival, then)
            is_new, earlier_mask = judge.compare(each, earlier)
            if is_new:
                by_root = new.setdefault((way, reader.id, *_top_level(arrival.column)), {})
                by_root.setdefault(arrival.origin, []).append((arrival, earlier_mask))
                break
    return new


def _arrivals_at(
    places: Iterable[Hashable], arrival: Arrival, then: Mapping[Hashable, list[Arrival]]
) -> list[Arrival]:
    keys = ((place, arrival.origin, field) for place in places for field in fields_of(arrival))
    return [old for key in keys for old in then.get(key, ())]


class _Judge:
    """Compares a root's arrival at a place with its arrivals there before the change."""

    def __init__(self, change: TracedChange) -> None:
        self._change, self._versions = change, change.versions
        self._same_jobs: dict[JobId, bool] = {}
        self._same_routes: dict[Arrival, bool] = {}
        self._nulled: dict[Arrival, bool] = {}
        self._lowered: dict[Arrival, bool] = {}
        self._computations: dict[Arrival, int] = {}
        # Lowered data that is still classified, and so still has flows.
        self._still_classified = {
            each.arrival.column for each in change.classified.lowerings if each.level in PROTECTED
        }
        self._passes_those: dict[Arrival, bool] = {}

    def compare(self, exit_: Exit, earlier: list[Arrival]) -> tuple[bool, str | None]:
        """Whether it is new and, if only its mask is weaker, the earlier mask."""
        arrival = exit_.arrival
        earlier = [each for each in earlier if self._is_precedent(each, arrival)]
        as_clear = [e for e in earlier if exposure_of(e.mask) >= exposure_of(arrival.mask)]
        if not as_clear:
            masks = [each.mask for each in earlier]
            if arrival.mask and not masks and self._was_nulled(arrival):
                masks.append("null")
            return bool(masks) or not arrival.mask, max(masks, key=exposure_of, default=None)
        if arrival.mask or any(each.is_certain for each in as_clear):
            return False, None
        # It was possible. That it is certain now is no news if only declarations were added.
        if self._is_same_route(arrival):
            return False, None
        is_same_doubt = not arrival.is_certain and self._is_same_job(arrival.doubt)
        paths = {each.column.path for each in as_clear}
        return not (is_same_doubt and arrival.column.path in paths), None

    def _is_precedent(self, old: Arrival, new: Arrival) -> bool:
        """What left under a lowered class, as the year of a date may, lets no more of it out."""
        if old.mask or not _passes(old, self._change.lowered_then, self._lowered):
            return True
        if _passes(new, self._still_classified, self._passes_those):
            return True  # The rule on lowered classes judges what that column holds.
        return self._computation(old) == self._computation(new)

    def _computation(self, arrival: Arrival) -> int:
        """A digest of all that is computed on a route."""
        for each, before in _unknown_steps(arrival, self._computations):
            so_far, own = self._computations.get(before or each, 0), computation_in(each)
            self._computations[each] = hash((so_far, own.expression)) if own else so_far
        return self._computations[arrival]

    def _is_same_job(self, job: Job | None) -> bool:
        if job is None or job.kind in ERROR_JOB_KINDS:
            return True
        if job.id not in self._same_jobs:
            earlier = self._versions.earlier_job(job)
            self._same_jobs[job.id] = earlier is not None and _program(earlier) == _program(job)
        return self._same_jobs[job.id]

    def _is_same_route(self, arrival: Arrival) -> bool:
        """Whether each job that the data passes is a project's, and is as it was."""
        for each, before in _unknown_steps(arrival, self._same_routes):
            is_same = self._is_same_job(each.job) and (each.job is None or bool(each.job.place))
            self._same_routes[each] = is_same and self._same_routes.get(before or each, True)
        return self._same_routes[arrival]

    def _was_nulled(self, arrival: Arrival) -> bool:
        """Whether a job on its way wrote nothing of this column before, because of a mask."""
        for each, before in _unknown_steps(arrival, self._nulled):
            earlier = each.job and self._versions.earlier_job(each.job)
            is_nulled = bool(earlier and before and _nulls(earlier, each.column.path, before))
            self._nulled[each] = is_nulled or self._nulled.get(before or each, False)
        return self._nulled[arrival]


def _passes(arrival: Arrival, columns: Collection[ColumnRef], known: dict[Arrival, bool]) -> bool:
    """Whether a route has one of these columns. `known` keeps the answers for them."""
    for each, before in _unknown_steps(arrival, known):
        known[each] = each.column in columns or known.get(before or each, False)
    return known[arrival]


def _unknown_steps(
    arrival: Arrival, known: Collection[Arrival]
) -> Iterator[tuple[Arrival, Arrival | None]]:
    """The steps of a route that are not yet known, in order, each with the one before it."""
    steps = []
    step: Arrival | None = arrival
    while step and step not in known:
        steps.append(step)
        step = step.previous
    return ((each, each.previous) for each in reversed(steps))


def _nulls(job: Job, output: str, before: Arrival) -> bool:
    if job.kind == "connect":
        return before.column.path in job.masks
    mask = job.masks.get(output)
    is_at_work = job.own_topic and ColumnRef(job.own_topic, output) in columns_of(job).masked
    return bool(mask and is_at_work and mask.method == "null")


def _program(job: Job) -> object:
    """All that decides what a job does with data."""
    if job.target:
        return job.target.settings
    masks = {column: each.method for column, each in job.masks.items()}
    return job.kind, job.sql_digest, masks, sorted(each.name for each in job.declared)


def _top_level(column: ColumnRef) -> tuple[DatasetId, str]:
    return column.dataset, column.path.partition(".")[0]


def _is_same_data(classified: Arrival, root: Arrival) -> bool:
    """Whether a root's new arrival is, or is part of, this arrival of classified data."""
    first, second = f"{classified.column.path}.", f"{root.column.path}."
    is_overlap = first.startswith(second) or second.startswith(first)
    return is_overlap and exposure_of(classified.mask) >= exposure_of(root.mask)


def _flow(change: TracedChange, found: list[tuple[Exit, str | None]]) -> Flow:
    """The clearest of the data decides what is said."""
    clearest = max((each.arrival.mask for each, _ in found), key=exposure_of)
    found = [(each, earlier) for each, earlier in found if each.arrival.mask == clearest]
    first, earlier_mask = max(
        found, key=lambda e: (e[0].arrival.is_certain, rank_of(e[0].arrival.level), not e[1])
    )
    way, reader, arrival = first
    in_column = arrival if way == "access" else arrival.previous or arrival
    difference = difference_of(change, reader) if way in ("sink", "exposure") else None
    return Flow(
        way,
        reader,
        arrival.column,
        sorted({each.arrival.source for each, _ in found}),
        arrival.level,
        _as_stated(in_column, change.after).is_certain,
        arrival.is_certain and difference != "settings",
        clearest,
        earlier_mask,
        difference,
    )

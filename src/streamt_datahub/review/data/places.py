"""Finds every place where classified data is, for `impact --classified` and for `forbid`."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from streamt_datahub.classifications import (
    ANY,
    Arrival,
    Followed,
    Held,
    Lowering,
    follow,
    narrowed,
    received,
)
from streamt_datahub.model import ERROR_JOB_KINDS, ColumnRef, Dataset, Job, holders
from streamt_datahub.review.impact import datasets_of
from streamt_datahub.review.lineage import Lineage, Node, NodeId, columns_of

# A longer route is given by its two ends, so that an answer grows no faster than a chain does.
_STEPS_AT_EACH_END = 10


class Reached(NamedTuple):
    """Data in a dataset, or in what an exposure or a sink without a known destination reads."""

    node: Node
    arrival: Arrival


class Masking(NamedTuple):
    job: Job
    column: str
    method: str


class DataMap(NamedTuple):
    # In the order of a file.
    reached: list[Reached]
    masks: list[Masking]
    lowerings: list[Lowering]


class Route(NamedTuple):
    """The columns that data has been in, from its origin on. `omitted` more lie between the two."""

    first: tuple[ColumnRef, ...]
    omitted: int = 0
    last: tuple[ColumnRef, ...] = ()


def with_error_jobs(lineage: Lineage) -> Lineage:
    """The lineage in which dead letters and continuous tests are jobs like any other."""
    if not any(each.error_jobs for each in lineage.pipelines):
        return lineage
    return Lineage(each.with_error_jobs() for each in lineage.pipelines)


def map_data(
    lineage: Lineage, subjects: Collection[NodeId] | None, column: str | None, is_upstream: bool
) -> DataMap:
    """Where data of the class `confidential` or above is.

    Given subjects or a column, it is only the data in those and, unless `is_upstream`, past them.
    """
    followed = follow(lineage.pipelines)
    if subjects is None and column is None:
        return _data_map(lineage, followed)
    keys = None if subjects is None else {*subjects, *datasets_of(lineage, subjects)}

    def chosen(key: NodeId, arrival: Arrival) -> Arrival | None:
        if keys is not None and key not in keys:
            return None
        return arrival if column is None else _in_column(arrival, column, keys is not None)

    own = [
        Reached(node, found)
        for node, arrival in reached_in(lineage, followed.held)
        if (found := chosen(node.id, arrival))
    ]
    lowerings = [e for e in followed.lowerings if chosen(e.arrival.column.dataset, e.arrival)]
    if is_upstream:
        return DataMap(own, [], lowerings)
    starts = [arrival for node, arrival in own if isinstance(node, Dataset)]
    past = _data_map(lineage, follow(lineage.pipelines, starts))
    seen = {_identity(each) for each in past.reached}
    lowered = {(e.arrival.column, e.arrival.source) for e in lowerings}
    return DataMap(
        past.reached + [each for each in own if _identity(each) not in seen],
        past.masks,
        lowerings
        + [e for e in past.lowerings if (e.arrival.column, e.arrival.source) not in lowered],
    )


def reached_in(lineage: Lineage, held: Held) -> Iterator[Reached]:
    for node in lineage.nodes() if held else ():
        if isinstance(node, Dataset):
            for arrivals in held.get(node.id, {}).values():
                yield from (Reached(node, each) for each in arrivals)
        elif node.is_exposure or not node.outputs:
            # What any other job passes on shows in the datasets that it writes.
            yield from (Reached(node, each) for each in received(node, held))


def is_end(lineage: Lineage, node: Node) -> bool:
    """Whether data ends up here, as it does anywhere but in a topic that its project reads on."""
    if isinstance(node, Job) or node.kind == "destination":
        return True
    writers, readers = lineage.writers.get(node.id, ()), lineage.readers.get(node.id, ())
    if any(job.kind in ERROR_JOB_KINDS for job in writers):
        return True
    is_shared = len({job.id.project for job in (*writers, *readers)}) > 1
    return is_shared or not readers


def with_owners(lineage: Lineage, node: Node) -> Node:
    """The node with its own owners, or else with those of its writers or of another view."""
    if node.owners or isinstance(node, Job):
        return node
    views = [view for view, _ in lineage.mentions[node.id]]
    for candidates in lineage.writers.get(node.id, ()), views:
        if owned := [each for each in candidates if each.owners]:
            owners = dict.fromkeys(owner for each in owned for owner in each.owners)
            return node._replace(owners=tuple(owners), place=node.place or owned[0].place)
    return node


class Routes:
    """Gives each arrival's route, and remembers it for those that continue it."""

    def __init__(self) -> None:
        self._known: dict[Arrival, Route] = {}

    def of(self, arrival: Arrival) -> Route:
        pending, step = [], arrival
        while step.previous and step not in self._known:
            pending.append(step)
            step = step.previous
        route = self._known.get(step) or Route((step.column,))
        for each in reversed(pending):
            route = self._known[each] = _continued(route, each.column)
        return route


def _continued(route: Route, column: ColumnRef) -> Route:
    first, omitted, last = route
    if column == (last or first)[-1]:  # A job that reads a column is in that column.
        return route
    if len(first) < _STEPS_AT_EACH_END:
        return Route((*first, column))
    is_full = len(last) == _STEPS_AT_EACH_END
    return Route(first, omitted + is_full, (*last[is_full:], column))


def _data_map(lineage: Lineage, followed: Followed) -> DataMap:
    masks = [each for job in lineage.jobs.values() for each in _masks(job, followed.held)]
    return DataMap(list(reached_in(lineage, followed.held)), masks, followed.lowerings)


def _masks(job: Job, held: Held) -> Iterator[Masking]:
    """The masks of a job that work for every role, and that classified data meets."""
    if not job.masks:
        return
    paths = {path for key in (*job.inputs, job.own_topic) if key for path in held.get(key, ())}
    paths.update([holder for path in paths for holder in holders(path)])
    masked = {each.path for each in columns_of(job).masked}
    for column, (method, _) in job.masks.items():
        if not paths.isdisjoint((column, *holders(column))):
            if job.kind == "connect" and "." not in column:
                yield Masking(job, column, "null")
            elif column in masked:
                yield Masking(job, column, method)


def _in_column(arrival: Arrival, column: str, is_of_subject: bool) -> Arrival | None:
    """The data that is in this column or field. Without a subject, a field's own name will do."""
    path = arrival.column.path
    if column in (path, *holders(path)) or (not is_of_subject and path.endswith(f".{column}")):
        return arrival
    if path in holders(column) or (path == ANY and is_of_subject):
        return narrowed(arrival, column)
    return None


def _identity(reached: Reached) -> tuple[NodeId, ColumnRef, ColumnRef]:
    return reached.node.id, reached.arrival.column, reached.arrival.source

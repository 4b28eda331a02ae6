"""Follows a dataset or a column through the lineage, and keeps the certain from the possible."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from streamt_datahub.model import ColumnRef, DatasetId, Job, JobId
from streamt_datahub.review.lineage import (
    Lineage,
    Node,
    NodeId,
    columns_of,
    distances_from,
    is_complete,
    reachable,
)

# Why what lies past a job is only possible. The values are public, as `doubt` in JSON.
Uncertainty = Literal["open-columns", "rows", "unknown-route"]


class Trace(NamedTuple):
    """All with the starting points."""

    certain: set[NodeId]
    # Never one that is certain too.
    possible: set[NodeId]
    # The columns that certainly derive from the start or, upstream, go into it.
    columns: dict[NodeId, set[str]]
    # The jobs at which certainty ends.
    uncertain_jobs: dict[NodeId, Uncertainty]


class Impact(NamedTuple):
    """Each list has the nearest nodes first."""

    subjects: list[Node]
    certain: list[Node]
    possible: list[Node]
    trace: Trace


class ColumnMatch(NamedTuple):
    # The column in each dataset that has it, or may have it.
    columns: list[ColumnRef]
    # Every column that those datasets are known to have.
    known: set[ColumnRef]
    has_datasets: bool


def impact(lineage: Lineage, starts: set[NodeId], columns: list[ColumnRef] | None) -> Impact:
    if columns is None:
        trace = downstream(lineage, starts)
    else:
        starts, trace = {each.dataset for each in columns}, column_downstream(lineage, columns)
    distances = distances_from(lineage.edges(), dict.fromkeys(starts, 0))
    reached = [node for node in lineage.nodes() if node.id in distances]
    nodes = sorted(reached, key=lambda node: distances[node.id])
    return Impact(
        [node for node in nodes if node.id in starts],
        [node for node in nodes if node.id in trace.certain and node.id not in starts],
        [node for node in nodes if node.id in trace.possible],
        trace,
    )


def downstream(lineage: Lineage, starts: set[NodeId]) -> Trace:
    unrouted = {key for key, job in lineage.jobs.items() if _has_unknown_routes(job)} - starts
    edges = lineage.edges()
    certain = reachable((edge for edge in edges if edge[0] not in unrouted), starts)
    column_edges = list(_column_edges(job for key, job in lineage.jobs.items() if key in certain))
    first = starts | _outputs(lineage, starts)
    origins = {origin for origin, _ in column_edges if origin.dataset in first}
    columns = _by_dataset(reachable(column_edges, origins) - origins)
    possible = reachable(edges, starts) - certain
    return Trace(certain, possible, columns, dict.fromkeys(certain & unrouted, "unknown-route"))


def column_downstream(lineage: Lineage, starts: Collection[ColumnRef]) -> Trace:
    reached = reachable(_column_edges(lineage.jobs.values()), starts)
    columns = _by_dataset(reached)
    certain, uncertain = set(columns), dict[NodeId, Uncertainty]()
    for key, job in lineage.jobs.items():
        if columns.keys().isdisjoint(job.inputs):
            continue
        if read := columns_of(job).reads & reached:
            certain.add(key)
        if not is_complete(job):
            uncertain[key] = "open-columns"
        elif read.difference(*columns_of(job).edges.values()):
            uncertain[key] = "rows"
    return Trace(certain, reachable(lineage.edges(), uncertain) - certain, columns, uncertain)


def column_upstream(lineage: Lineage, starts: Collection[ColumnRef]) -> Trace:
    backwards = [(output, origin) for origin, output in _column_edges(lineage.jobs.values())]
    reached = reachable(backwards, starts)
    columns = _by_dataset(reached)
    certain, uncertain = set(columns), dict[NodeId, Uncertainty]()
    for column in reached:
        for job in lineage.writers.get(column.dataset, ()):
            if column in columns_of(job).edges:
                certain.add(job.id)
            elif not is_complete(job):
                uncertain[job.id] = "open-columns"
    edges = ((target, origin) for origin, target in lineage.edges())
    return Trace(certain, reachable(edges, uncertain) - certain, columns, uncertain)


def find_column(lineage: Lineage, found: set[NodeId], path: str) -> ColumnMatch:
    """The column in each of these datasets, and in the outputs of these jobs."""
    datasets = sorted(
        {key for key in found if isinstance(key, DatasetId)} | _outputs(lineage, found)
    )
    known = {column for key in datasets for column in _known_columns(lineage, key)}
    columns = [ColumnRef(key, path) for key in datasets]
    possible = [each for each in columns if each in known or not lineage.is_closed(each.dataset)]
    return ColumnMatch(possible, known, bool(datasets))


def _known_columns(lineage: Lineage, key: DatasetId) -> Iterator[ColumnRef]:
    for job in lineage.writers.get(key, ()):
        yield from columns_of(job).edges
    for job in lineage.readers.get(key, ()):
        yield from (each for each in columns_of(job).reads if each.dataset == key)
    yield from (ColumnRef(key, path) for path in lineage.datasets[key].record.columns)


def _outputs(lineage: Lineage, keys: Iterable[NodeId]) -> set[DatasetId]:
    return {each for key in keys if isinstance(key, JobId) for each in lineage.jobs[key].outputs}


def _has_unknown_routes(job: Job) -> bool:
    """Whether it is not known which input goes to which output.

    An application need not pass on what it reads, and a sink gives each topic its own table.
    """
    return bool(job.outputs) and (job.is_exposure or min(len(job.inputs), len(job.outputs)) > 1)


def _column_edges(jobs: Iterable[Job]) -> Iterator[tuple[ColumnRef, ColumnRef]]:
    for job in jobs:
        for output, origins in columns_of(job).edges.items():
            yield from ((origin, output) for origin in origins)


def _by_dataset(columns: Iterable[ColumnRef]) -> dict[NodeId, set[str]]:
    paths: dict[NodeId, set[str]] = {}
    for key, path in columns:
        paths.setdefault(key, set()).add(path)
    return paths

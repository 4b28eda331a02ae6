"""Follows a dataset or a column through the lineage, and keeps the certain from the possible.

The lineage page does the same in reports/page/trace.js, and its tests compare the two.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from streamt_datahub.datahub.ids import decode, urn_of
from streamt_datahub.model import (
    MOST_PATH_LENGTH,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    JobId,
    Pipeline,
    holders,
)
from streamt_datahub.review.lineage import (
    Edge,
    Lineage,
    Node,
    NodeId,
    columns_of,
    distances_from,
    is_complete,
    name_of,
    possible_topics,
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
    # The edges between datasets and jobs that a column certainly takes.
    edges: frozenset[Edge] = frozenset()
    # The datasets of `columns` that may have more of them, through a job with open columns.
    with_other_columns: frozenset[NodeId] = frozenset()


class Impact(NamedTuple):
    """Each list has the nearest nodes first."""

    subjects: list[Node]
    certain: list[Node]
    possible: list[Node]
    trace: Trace


class ColumnMatch(NamedTuple):
    # The column in each dataset that has it, or may have it.
    columns: list[ColumnRef]
    # Whether any of them is known to have it.
    is_known: bool
    # Every column that those datasets are known to have.
    known: set[str]
    has_datasets: bool


class _Step(NamedTuple):
    """A column edge, in the direction of a walk."""

    start: str
    job: JobId
    end: ColumnRef
    is_copy: bool


def impact(
    lineage: Lineage, starts: set[NodeId], columns: list[ColumnRef] | None, is_upstream: bool
) -> Impact:
    if columns is None:
        trace = _trace_nodes(lineage, starts, is_upstream)
    else:
        starts = {each.dataset for each in columns}
        trace = (column_upstream if is_upstream else column_downstream)(lineage, columns)
    distances = distances_from(_directed(lineage.edges(), is_upstream), dict.fromkeys(starts, 0))
    reached = [node for node in lineage.nodes() if node.id in distances]
    nodes = sorted(reached, key=lambda node: distances[node.id])
    return Impact(
        [node for node in nodes if node.id in starts],
        [node for node in nodes if node.id in trace.certain and node.id not in starts],
        [node for node in nodes if node.id in trace.possible],
        trace,
    )


def column_downstream(lineage: Lineage, starts: Collection[ColumnRef]) -> Trace:
    """Where the values of these columns go, with those of their holders and their fields."""
    reached, edges = _walk(lineage.jobs.values(), starts, is_upstream=False)
    columns = _by_dataset(reached)
    around = _with_holders(reached)
    certain, uncertain = set(columns), dict[NodeId, Uncertainty]()
    for job in lineage.jobs.values():
        if columns.keys().isdisjoint(job.inputs):
            continue
        job_columns = columns_of(job)
        read = {c for c in job_columns.reads if c in around or _is_within(c, reached)}
        edges.update((column.dataset, job.id) for column in read)
        if read:
            certain.add(job.id)
        if not is_complete(job):
            offered = (ColumnRef(key, path) for key in job.inputs for path in columns.get(key, ()))
            if not all(_is_within(column, job_columns.withheld) for column in offered):
                uncertain[job.id] = "open-columns"
        elif read and job_columns.is_misnamed:
            uncertain[job.id] = "open-columns"
        elif job.outputs and read.difference(*job_columns.edges.values()):
            uncertain[job.id] = "rows"
    trace = Trace(certain, set(), columns, uncertain, frozenset(edges))
    return _with_possible(trace, lineage.edges())


def column_upstream(lineage: Lineage, starts: Collection[ColumnRef]) -> Trace:
    reached, edges = _walk(lineage.jobs.values(), starts, is_upstream=True)
    columns = _by_dataset(reached)
    around = _with_holders(reached)
    certain, uncertain = set(columns), dict[NodeId, Uncertainty]()
    for key in _datasets(columns):
        for job in lineage.writers.get(key, ()):
            outputs = columns_of(job).edges
            if any(c in around or _is_within(c, reached) for c in outputs if c.dataset == key):
                certain.add(job.id)
                edges.add((job.id, key))
            traced = {output for output, origins in outputs.items() if origins}
            asked = (ColumnRef(key, path) for path in columns[key])
            is_open = not is_complete(job) and not all(_is_within(each, traced) for each in asked)
            if is_open or columns_of(job).is_misnamed:
                uncertain[job.id] = "open-columns"
    trace = Trace(certain, set(), columns, uncertain, frozenset(edges))
    return _with_possible(trace, list(_directed(lineage.edges(), True)))


def _with_possible(trace: Trace, edges: list[Edge]) -> Trace:
    """Add what lies past the jobs at which certainty ends."""
    open_jobs = [key for key, cause in trace.uncertain_jobs.items() if cause == "open-columns"]
    return trace._replace(
        possible=reachable(edges, trace.uncertain_jobs) - trace.certain,
        with_other_columns=frozenset(reachable(edges, open_jobs) & trace.columns.keys()),
    )


def find_nodes(lineage: Lineage, name: str) -> set[NodeId]:
    """What has this name or URN; or else this topic, `project/name`, or table in another case.

    A model is its job and its dataset.
    """
    nodes: list[tuple[Pipeline, Node]] = []
    for each in lineage.pipelines:
        nodes += ((each, dataset) for dataset in each.declarations())
        nodes += ((each, job) for job in each.jobs.values())
    topics = [
        (node.id, decode(topic))
        for _, node in nodes
        if isinstance(node, Dataset)
        for topic in (node.id.name, *possible_topics(node).values())
    ]
    tables = {
        key
        for key, table in topics
        if lineage.datasets[key].kind == "destination"
        and f".{table}".casefold().endswith(f".{name}".casefold())
    }
    return (
        {node.id for _, node in nodes if name in (name_of(node), urn_of(node.id))}
        or {key for key, topic in topics if topic == decode(name)}
        or {
            node.id
            for pipeline, node in nodes
            for project in (pipeline.name, decode(pipeline.id.catalog_id))
            if name == f"{project}/{name_of(node)}"
        }
        or {key for key in tables if len(tables) == 1}
    )


def find_column(lineage: Lineage, found: set[NodeId], path: str) -> ColumnMatch:
    """The column in each of these datasets, and in the outputs of these jobs."""
    known = {key: _known_paths(lineage, key) for key in sorted(datasets_of(lineage, found))}
    columns, is_known = [], False
    for key, paths in known.items():
        enclosing = {holder for each in paths for holder in holders(each)}
        holder = next((each for each in holders(path) if each in paths), None)
        is_listed = path in paths or path in enclosing
        lacks = lineage.datasets[key].record.lacks(path) or (not holder and lineage.is_closed(key))
        if is_listed or not lacks:
            columns.append(ColumnRef(key, path))
            # Where no field of a column is listed, as in format 1, any field is as good as known.
            is_known |= is_listed or (holder is not None and holder not in enclosing)
    return ColumnMatch(columns, is_known, set().union(*known.values()), bool(known))


def _trace_nodes(lineage: Lineage, starts: set[NodeId], is_upstream: bool) -> Trace:
    sure, maybe = list[Edge](), list[Edge]()
    unrouted: set[NodeId] = set()
    for job in lineage.jobs.values():
        near, far = (job.outputs, job.inputs) if is_upstream else (job.inputs, job.outputs)
        sure += ((key, job.id) for key in near)
        if job.id in starts or not may_keep_inputs_apart(job):
            sure += ((job.id, key) for key in far)
        elif job.routes is not None:
            routes: list[Edge] = [(key, out) for key, outs in job.routes.items() for out in outs]
            sure += _directed(routes, is_upstream)
        else:
            maybe += ((job.id, key) for key in far)
            unrouted.add(job.id)
    certain = reachable(sure, starts)
    jobs = [job for key, job in lineage.jobs.items() if key in certain]
    first = datasets_of(lineage, starts)
    own = {
        column
        for job in jobs
        for output, origins in columns_of(job).edges.items()
        for column in ([output] if is_upstream else origins)
        if column.dataset in first
    }
    columns = _by_dataset(_walk(jobs, own, is_upstream)[0] - own)
    possible = reachable(sure + maybe, starts) - certain
    return Trace(certain, possible, columns, dict.fromkeys(certain & unrouted, "unknown-route"))


def may_keep_inputs_apart(job: Job) -> bool:
    """Whether some input may not go to some output.

    An application need not pass on what it reads, and a sink gives each topic its own table.
    """
    return bool(job.outputs) and (job.is_exposure or min(len(job.inputs), len(job.outputs)) > 1)


def _walk(
    jobs: Iterable[Job], starts: Iterable[ColumnRef], is_upstream: bool
) -> tuple[set[ColumnRef], set[Edge]]:
    """The columns that the edges lead to from these, and the datasets and jobs between them."""
    leaving: dict[ColumnRef, list[_Step]] = {}
    leaving_fields: dict[ColumnRef, list[_Step]] = {}
    for job in jobs:
        columns = columns_of(job)
        # The values of such a job may land in any column, so none of its edges is certain.
        for output, origins in () if columns.is_misnamed else columns.edges.items():
            for origin in origins:
                start, end = (output, origin) if is_upstream else (origin, output)
                step = _Step(start.path, job.id, end, output in columns.copied)
                leaving.setdefault(start, []).append(step)
                for holder in holders(start.path):
                    leaving_fields.setdefault(ColumnRef(start.dataset, holder), []).append(step)
    reached, edges = set(starts), set[Edge]()
    queue = deque(reached)
    while queue:
        key, path = column = queue.popleft()
        around = (leaving.get(ColumnRef(key, each), ()) for each in (path, *holders(path)))
        for steps in (*around, leaving_fields.get(column, ())):
            for start_path, job_id, end, is_copy in steps:
                field = path[len(start_path) :] if is_copy else ""
                if field and len(end.path + field) < MOST_PATH_LENGTH:
                    end = ColumnRef(end.dataset, end.path + field)
                edges.update(_directed([(key, job_id), (job_id, end.dataset)], is_upstream))
                if end not in reached:
                    reached.add(end)
                    queue.append(end)
    return reached, edges


def _is_within(column: ColumnRef, columns: Collection[ColumnRef]) -> bool:
    """Whether the column, or one that holds it, is among these."""
    key, path = column
    return any(ColumnRef(key, each) in columns for each in (path, *holders(path)))


def _with_holders(columns: Iterable[ColumnRef]) -> set[ColumnRef]:
    return {ColumnRef(key, each) for key, path in columns for each in (path, *holders(path))}


def _known_paths(lineage: Lineage, key: DatasetId) -> set[str]:
    written = (c for job in lineage.writers.get(key, ()) for c in columns_of(job).edges)
    read = (c for job in lineage.readers.get(key, ()) for c in columns_of(job).reads)
    named = {path for dataset, path in (*written, *read) if dataset == key}
    return named.union(*(each.record.columns for each, _ in lineage.mentions[key]))


def _directed(edges: Iterable[Edge], is_upstream: bool) -> Iterator[Edge]:
    return ((target, origin) if is_upstream else (origin, target) for origin, target in edges)


def _datasets(keys: Iterable[NodeId]) -> list[DatasetId]:
    return [key for key in keys if isinstance(key, DatasetId)]


def datasets_of(lineage: Lineage, keys: Collection[NodeId]) -> set[DatasetId]:
    """These datasets, and those that these jobs write."""
    jobs = (lineage.jobs[key] for key in keys if isinstance(key, JobId))
    return {*_datasets(keys), *(each for job in jobs for each in job.outputs)}


def _by_dataset(columns: Iterable[ColumnRef]) -> dict[NodeId, set[str]]:
    paths: dict[NodeId, set[str]] = {}
    for key, path in columns:
        paths.setdefault(key, set()).add(path)
    return paths

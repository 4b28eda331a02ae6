"""Several Pipelines as one graph, in which equal IDs are one dataset, and walks through a graph."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from streamt_datahub.datahub.ids import urn_of, without_instance
from streamt_datahub.flink_types import with_fields
from streamt_datahub.model import (
    Column,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    JobColumns,
    JobId,
    Pipeline,
    Record,
)
from streamt_datahub.workspace.policy import Forbidden

Node = Dataset | Job
NodeId = DatasetId | JobId
# (from, to), the way that data flows.
Edge = tuple[NodeId, NodeId]
_Key = TypeVar("_Key", bound=Hashable)

_NO_COLUMNS = JobColumns("unknown")
_NO_RECORD = Record()


class Lineage:
    """Nothing here depends on the order in which the Pipelines were given."""

    def __init__(self, pipelines: Iterable[Pipeline], forbidden: Iterable[Forbidden] = ()) -> None:
        # Where streamt-review.yml says that classified data must not go.
        self.forbidden = tuple(forbidden)
        self.pipelines = sorted(pipelines, key=lambda each: urn_of(each.id))
        self.has_projects = any(each.origin == "project" for each in self.pipelines)
        self.jobs: dict[JobId, Job] = {}
        self.readers: dict[DatasetId, list[Job]] = {}
        self.writers: dict[DatasetId, list[Job]] = {}
        # The project of each job, and of each dataset that belongs to one alone.
        self.project_of: dict[NodeId, Pipeline] = {}
        # Each dataset as each project sees it.
        self.mentions: dict[DatasetId, list[tuple[Dataset, Pipeline]]] = {}
        # The topics of models that have no job.
        self.models: dict[DatasetId, Dataset] = {}
        # Each test that names columns, as a job that reads them. No edge leads to one.
        self.tests: dict[JobId, Job] = {}
        self._records: dict[DatasetId, Record] = {}
        for pipeline in self.pipelines:
            for test in tests_as_jobs(pipeline):
                self.tests[test.id], self.project_of[test.id] = test, pipeline
            for job in sorted(pipeline.jobs.values(), key=lambda each: urn_of(each.id)):
                self.jobs[job.id], self.project_of[job.id] = job, pipeline
                for jobs, ends in (self.readers, job.inputs), (self.writers, job.outputs):
                    for end in ends:
                        jobs.setdefault(end, []).append(job)
            for key, dataset in pipeline.datasets.items():
                self.mentions.setdefault(key, []).append((dataset, pipeline))
        self.datasets = {key: self._as_its_writer_sees_it(key) for key in self.mentions}
        for key, dataset in self.datasets.items():
            if dataset.is_source is False and key not in self.writers:
                self.models[key] = dataset

    def _as_its_writer_sees_it(self, key: DatasetId) -> Dataset:
        mentions = self.mentions[key]
        if len(mentions) > 1:
            writing = {job.id.project for job in self.writers.get(key, ())}
            models = [each for each in mentions if each[0].is_source is False]
            mentions = [each for each in mentions if each[1].id in writing] or models or mentions
        dataset, pipeline = min(mentions, key=lambda each: each[0].is_edge_only)
        if len(mentions) == 1:
            self.project_of[key] = pipeline
        return dataset

    def nodes(self) -> list[Node]:
        nodes: list[Node] = [*self.datasets.values(), *self.jobs.values()]
        return sorted(nodes, key=in_file_order)

    def all_readers(self) -> list[Job]:
        """Every job, exposure and test."""
        return [*self.jobs.values(), *self.tests.values()]

    def sources(self) -> Iterator[Dataset]:
        """Every source, as its own project declares it."""
        return (e for each in self.pipelines for e in each.declarations() if e.is_source)

    def test_named(self, name: str, project: Pipeline) -> Job:
        return self.tests[JobId(project.id, f"test.{name}")]

    def declaring_project(self, node: Node) -> Pipeline | None:
        """The project of a job, or the one that sees a dataset in this way."""
        if isinstance(node, Job):
            return self.project_of.get(node.id)
        mentions = self.mentions.get(node.id, ())
        name = node.name or ""
        return next((p for each, p in mentions if node is each or node is p.views.get(name)), None)

    def edges(self) -> list[Edge]:
        return sorted(edges_of(self.jobs.values()), key=edge_order)

    def is_written(self, key: DatasetId) -> bool:
        return key in self.writers or key in self.models

    def has_known_record(self, key: DatasetId) -> bool:
        """Whether a writer or an Avro schema says what it holds, and not only its readers."""
        return self.is_written(key) or any(
            each.has_schema for each, _ in self.mentions.get(key, ())
        )

    def record(self, key: DatasetId) -> Record:
        """What a dataset's writers, or else its Avro schema, say that it holds."""
        if key not in self._records:
            self._records[key] = self._find_record(key)
        return self._records[key]

    def _find_record(self, key: DatasetId) -> Record:
        writers = self.writers.get(key, [])
        schemas = [each.record for each, _ in self.mentions.get(key, ()) if each.has_schema]
        has_job = any(job.own_topic for job in writers)
        model = self.models.get(key) or self.datasets.get(key)
        if model and model.is_source is False and not has_job:
            # Its record also lists what is only read, which would hide what leaves its contract.
            return Record({e.name: e for column in model.declared for e in with_fields(column)})
        if model and key in self.models and not writers:
            return model.record
        if schemas and not has_job:
            # Two projects may hold two versions of a schema, and it is not known which is right.
            return _union(schemas)
        return _union([self._written_by(job, key) for job in writers])

    def _written_by(self, job: Job, key: DatasetId) -> Record:
        if job.own_topic or job.is_exposure:
            return columns_of(job).writes
        if job.place:
            return _with_copied_types(job, key, self.project_of[job.id])
        paths = [each.path for each in columns_of(job).edges if each.dataset == key]
        return Record({path: Column(path) for path in paths}, bool(paths) and is_complete(job))

    def stated_record(self, key: DatasetId) -> Record:
        """What a written dataset's own project says that it holds."""
        is_stated = self.is_written(key) and not self.datasets[key].is_source
        return self.datasets[key].record if is_stated else _NO_RECORD

    def column(self, key: DatasetId, path: str) -> Column:
        """A column as it is written. Its model's contract or schema says what its SQL does not."""
        written = self.record(key).columns.get(path) or Column(path)
        stated = self.stated_record(key).columns.get(path)
        if stated is None:
            return written
        return written._replace(type=written.type or stated.type, nullable=stated.nullable)

    def is_closed(self, key: DatasetId) -> bool:
        """Whether the dataset has no other columns than those that its jobs name."""
        return key in self.writers and all(map(is_complete, self.writers[key]))


def _with_copied_types(sink: Job, key: DatasetId, project: Pipeline) -> Record:
    """A destination's record, in which a column that is copied has the type that it is sent as."""
    record, edges = project.datasets[key].record, columns_of(sink).edges
    columns = dict(record.columns)
    for output in columns_of(sink).copied:
        if output.dataset == key and output.path in columns:
            sent = (project.datasets[e.dataset].record.columns.get(e.path) for e in edges[output])
            if len(types := {each and each.type for each in sent}) == 1:
                columns[output.path] = columns[output.path]._replace(type=types.pop())
    return Record(columns, record.is_closed)


def _union(records: list[Record]) -> Record:
    """Every column of any of these records. A type is kept only if all agree on it."""
    if len(records) == 1:
        return records[0]
    columns: dict[str, Column] = {}
    for record in records:
        for path, column in record.columns.items():
            first = columns.setdefault(path, column)
            kind = column.type if first.type == column.type else None
            columns[path] = first._replace(
                type=kind, is_closed=first.is_closed and column.is_closed
            )
    return Record(columns, bool(records) and all(each.is_closed for each in records))


def tests_as_jobs(pipeline: Pipeline) -> Iterator[Job]:
    tests: dict[str, Job] = {}
    for name, kind, key, paths, referenced, location, place in pipeline.assertions:
        reads = {ColumnRef(key, path) for path in paths} | ({referenced} if referenced else set())
        # We do not read the condition of custom_sql, which may use any column.
        if (reads or kind == "custom_sql") and key in pipeline.datasets:
            job = Job(JobId(pipeline.id, f"test.{name}"), name, "test", None, (), ())
            job = job._replace(owners=pipeline.datasets[key].owners, location=location, place=place)
            job = tests.setdefault(name, job)
            named = columns_of(job).named | reads
            is_open = kind == "custom_sql" or columns_of(job).state == "partial"
            tests[name] = job._replace(
                inputs=tuple(sorted({key, *job.inputs, *(each.dataset for each in reads)})),
                columns=JobColumns("partial" if is_open else "complete", reads=named, named=named),
            )
    for name, _, location, place in pipeline.stray_tests:
        job = Job(JobId(pipeline.id, f"test.{name}"), name, "test", None, (), ())
        tests.setdefault(name, job._replace(location=location, place=place))
    return iter(tests.values())


def name_of(node: Node | Pipeline) -> str:
    """The name of a source or a model. A dataset for which a file has none goes by its topic."""
    return node.name or (node.physical_name if isinstance(node, Dataset) else "")


def instance_of(dataset: Dataset) -> str | None:
    """Its instance, where "" is none, or None if its file does not record it."""
    return dataset.instances[0] if len(dataset.instances) == 1 else None


def possible_topics(dataset: Dataset) -> dict[str, str]:
    """The topic under each instance that it may have."""
    return {each: without_instance(each, dataset.id.name) for each in dataset.instances}


def is_build(pipeline: Pipeline) -> bool:
    return pipeline.origin in ("format 1", "format 2")


def columns_of(job: Job) -> JobColumns:
    return job.columns or _NO_COLUMNS


def is_complete(job: Job) -> bool:
    return columns_of(job).state == "complete"


def edges_of(jobs: Iterable[Job]) -> list[Edge]:
    edges: list[Edge] = []
    for job in jobs:
        edges += [(key, job.id) for key in job.inputs] + [(job.id, key) for key in job.outputs]
    return edges


def edge_order(edge: Edge) -> tuple[str, str]:
    return urn_of(edge[0]), urn_of(edge[1])


def in_file_order(node: Node | Pipeline) -> tuple[int, bool, str]:
    is_dashboard = isinstance(node, Job) and node.id.is_dashboard
    return (Pipeline, Dataset, Job).index(type(node)), is_dashboard, urn_of(node.id)


def reachable(edges: Iterable[tuple[_Key, _Key]], starts: Iterable[_Key]) -> set[_Key]:
    return set(distances_from(edges, dict.fromkeys(starts, 0)))


def distances_from(
    edges: Iterable[tuple[_Key, _Key]], starts: Mapping[_Key, int], limit: float = float("inf")
) -> dict[_Key, int]:
    """The starts, and what is at most `limit` edges away. A start counts from its 0 or 1.

    There is no recursion, since lineage may hold a cycle or a very long chain.
    """
    following: dict[_Key, list[_Key]] = {}
    for origin, target in edges:
        following.setdefault(origin, []).append(target)
    distances = dict(starts)
    queue = deque(sorted(starts, key=starts.__getitem__))
    while queue:
        origin = queue.popleft()
        if distances[origin] < limit:
            for target in following.get(origin, ()):
                if target not in distances:
                    distances[target] = distances[origin] + 1
                    queue.append(target)
    return distances

"""Finds the datasets of which a publish may know less than an earlier one did.

A class, a column or an edge that is missing from a build may be gone, or only out of sight: its
project was not given, or a job's SQL was not understood. Only what is gone may be retired.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.base.text import quote
from streamt_datahub.datahub import ids
from streamt_datahub.model import DatasetId, Job, Pipeline
from streamt_datahub.publish.record import ANY_WRITER, Neighbour, PublishRecord


class Doubt(NamedTuple):
    # Why, and what to do about it.
    cause: str
    # The classes that the dataset may hold without our knowing.
    classes: frozenset[str] = frozenset()


class Workspace:
    """The projects in view, as one graph of datasets."""

    def __init__(self, pipelines: Sequence[Pipeline]) -> None:
        self._pipelines = pipelines = [each.with_error_jobs() for each in pipelines]
        self._flows = {ids.urn_of(each.id) for each in pipelines}
        self._writers: dict[DatasetId, list[Job]] = {}
        self._readers: dict[DatasetId, list[Job]] = {}
        # The flows that write or classify each dataset.
        self._informers: dict[DatasetId, set[str]] = {}
        for pipeline in pipelines:
            for job in pipeline.jobs.values():
                for key in job.outputs:
                    self._writers.setdefault(key, []).append(job)
                for key in job.inputs:
                    self._readers.setdefault(key, []).append(job)
            for key in _informed_by(pipeline):
                self._informers.setdefault(key, set()).add(ids.urn_of(pipeline.id))

    def neighbours(self, pipeline: Pipeline) -> frozenset[Neighbour]:
        """The other projects that write or classify a dataset of this one, or one upstream."""
        own = ids.urn_of(pipeline.id)
        return frozenset(
            Neighbour(ids.urn_of(key), flow_urn)
            for key in self._upstream(pipeline)
            for flow_urn in self._informers.get(key, ())
            if flow_urn != own
        )

    def missing_neighbours(self, pipeline: Pipeline, record: PublishRecord) -> frozenset[Neighbour]:
        """Those that the last publish of a project had, and this one has not."""
        upstream = {ids.urn_of(key): key for key in self._upstream(pipeline)}
        listed = record.neighbours
        if listed is None:
            listed = frozenset(Neighbour(urn, ANY_WRITER) for urn in upstream)
        return frozenset(
            each
            for each in listed
            if each.dataset_urn in upstream and each.flow_urn not in self._flows
            if each.flow_urn != ANY_WRITER or upstream[each.dataset_urn] not in self._writers
        )

    def doubts(self, missing: Iterable[Neighbour]) -> dict[DatasetId, Doubt]:
        roots = [*map(_missing_neighbour, sorted(missing)), *self._unknown_jobs()]
        found: dict[DatasetId, Doubt] = {}
        # A doubt about classes says more than one about columns alone, so it spreads first.
        for has_classes in (True, False):
            pending = deque(each for each in roots if bool(each[1].classes) == has_classes)
            while pending:
                key, doubt = pending.popleft()
                if key not in found:
                    found[key] = doubt
                    readers = self._readers.get(key, ())
                    pending += ((output, doubt) for job in readers for output in job.outputs)
        for key, classes in self._possible_classes():
            doubt = found.get(key, Doubt(_PARTLY_KNOWN))
            found[key] = doubt._replace(classes=doubt.classes | classes)
        return found

    def _upstream(self, pipeline: Pipeline) -> set[DatasetId]:
        found, pending = set[DatasetId](), list(pipeline.datasets)
        while pending:
            if (key := pending.pop()) not in found:
                found.add(key)
                pending += (each for job in self._writers.get(key, ()) for each in job.inputs)
        return found

    def _unknown_jobs(self) -> Iterator[tuple[DatasetId, Doubt]]:
        for pipeline in self._pipelines:
            for job in pipeline.jobs.values():
                if not (doubt := unknown_job(job)):
                    continue
                # A model may classify a column that it reads, and its SQL says where that goes.
                if job.own_topic and pipeline.datasets[job.own_topic].classifications:
                    about_classes = doubt._replace(classes=frozenset(CLASSIFICATIONS))
                    yield from ((key, about_classes) for key in (job.own_topic, *job.inputs))
                yield from ((key, doubt) for key in job.outputs)
                # The columns of an undeclared topic are known from the SQL that reads them.
                for key in job.inputs if job.own_topic else ():
                    if key in pipeline.datasets and not pipeline.datasets[key].record.is_closed:
                        yield key, doubt

    def _possible_classes(self) -> Iterator[tuple[DatasetId, frozenset[str]]]:
        """Only the highest class that may reach a column is known, so the lower ones count too."""
        for pipeline in self._pipelines:
            for key, dataset in pipeline.datasets.items():
                for held in dataset.classified.values():
                    if held.level in PROTECTED and not (held.is_certain or held.is_masked):
                        highest = CLASSIFICATIONS.index(held.level)
                        yield key, frozenset(CLASSIFICATIONS[: highest + 1])


_PARTLY_KNOWN = "a job upstream names only some of its columns; declare the columns of its inputs"


def unknown_job(job: Job) -> Doubt | None:
    if job.columns is None or job.columns.state != "unknown":
        return None
    return Doubt(f"the columns of {quote(job.name)} could not be followed; mend that")


def job_doubt(job: Job, doubts: Mapping[DatasetId, Doubt]) -> Doubt | None:
    """Why a job may have column edges that its build lacks."""
    if job.columns is None or job.columns.state == "complete":
        return None
    return unknown_job(job) or next((doubts[key] for key in job.inputs if key in doubts), None)


def _informed_by(pipeline: Pipeline) -> Iterator[DatasetId]:
    yield from (key for key, dataset in pipeline.datasets.items() if dataset.classifications)
    for job in pipeline.jobs.values():
        yield from job.outputs
        topic = pipeline.datasets.get(job.own_topic) if job.own_topic else None
        declared = topic.classifications if topic else job.classifications
        for key in job.inputs if declared else ():
            if key in pipeline.datasets and declared.keys() & pipeline.datasets[key].classified:
                yield key


def _missing_neighbour(neighbour: Neighbour) -> tuple[DatasetId, Doubt]:
    key, project = ids.dataset_id(neighbour.dataset_urn), ids.parse_flow(neighbour.flow_urn)
    topic = quote(ids.decode(key.name))
    if project:
        name = quote(ids.decode(project.catalog_id))
        cause = f"the last publish had the project {name}, which writes or classifies {topic}"
    else:
        cause = f"an earlier publish may have had the project that writes {topic}"
    return key, Doubt(f"{cause}; give its folder with --with", frozenset(CLASSIFICATIONS))

"""Finds what is likely wrong in a Pipeline, or once several are in one DataHub."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamt_datahub.datahub.entities import schema_fields
from streamt_datahub.datahub.ids import parse_flow, urn_of
from streamt_datahub.datahub.read import MetadataFile
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline, ProjectId
from streamt_datahub.review.against import NearMiss, TopicIndex
from streamt_datahub.review.lineage import Node, instance_of, possible_topics

SERVER_URN_LIMIT = 512
# Java's URLEncoder, which the server measures with, keeps these bytes and spends 3 on any other.
_KEPT_BYTES = f"{string.ascii_letters}{string.digits} .-*_".encode()
_KAFKA_TOPIC = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._-]+")


class Collision(NamedTuple):
    """Something of one Pipeline that is at odds with something of `other`, which may be itself."""

    code: str
    subject: Node | ProjectId
    other: Pipeline
    counterpart: Node | NearMiss | None = None
    # For shared-dataset: the facts that differ, by the path of the file that gave each first.
    differing: dict[str, list[str]] | None = None


def server_length(urn: str) -> int:
    encoded = urn.encode()
    return len(encoded) + 2 * len(encoded.translate(None, _KEPT_BYTES))


def long_urns(file: MetadataFile) -> list[str]:
    """The URNs that the server refuses. It measures a proposal's, and none inside an aspect.

    A subset's edge to such a URN leads nowhere, since no source can write the dataset either.
    """
    pipeline = file.pipeline
    if pipeline.origin == "project":
        urns = [*map(urn_of, pipeline.datasets), *map(urn_of, pipeline.jobs)]
    else:
        urns = [
            *file.entities,
            *(urn_of(e.id) for e in pipeline.datasets.values() if e.is_edge_only),
        ]
    return [urn for urn in dict.fromkeys(urns) if server_length(urn) > SERVER_URN_LIMIT]


def impossible_topics(pipeline: Pipeline) -> Iterator[Dataset]:
    for dataset in pipeline.datasets.values():
        name = dataset.physical_name
        topics = [name] if "${" in name else possible_topics(dataset).values()
        if dataset.id.platform == "kafka" and not any(map(_KAFKA_TOPIC.fullmatch, topics)):
            yield dataset


class Collisions:
    """Remembers which Pipeline first claimed each identity. A collision is the later one's."""

    def __init__(self, pipelines: Sequence[Pipeline]) -> None:
        self._flows: dict[ProjectId, Pipeline] = {}
        self._spellings: dict[str, tuple[Pipeline, Dataset]] = {}
        self._kafka_names: dict[str, list[tuple[Pipeline, Dataset]]] = {}
        self._facts: dict[tuple[DatasetId, str], tuple[Pipeline, object]] = {}
        self._writers: dict[DatasetId, tuple[Pipeline, Job]] = {}
        self._are_several = len(pipelines) > 1
        self._written = {
            key: pipeline
            for pipeline in (pipelines if self._are_several else ())
            for key in _written(pipeline)
        }
        self._index = TopicIndex(each.datasets[key] for key, each in self._written.items())

    def add(self, file: MetadataFile) -> Iterator[Collision]:
        pipeline = file.pipeline
        flows = [urn for urn, entity in file.entities.items() if "dataFlowInfo" in entity.aspects]
        for key in [pipeline.id] if pipeline.origin == "project" else map(parse_flow, flows):
            if (
                key
                and key.catalog_id
                and (first := self._flows.setdefault(key, pipeline)) is not pipeline
            ):
                yield Collision("shared-catalog-id", key, first)
        for dataset in pipeline.datasets.values():
            yield from self._other_case(pipeline, dataset)
            yield from self._other_separator(pipeline, dataset)
            if self._are_several:
                yield from self._other_facts(file, dataset)
                yield from self._other_instance(pipeline, dataset)
        for job in pipeline.jobs.values():
            if job.own_topic and job.own_topic in pipeline.datasets:
                other, writer = self._writers.setdefault(job.own_topic, (pipeline, job))
                if other is not pipeline and writer.id != job.id:  # Each has an error of its own.
                    yield Collision("shared-writer", job, other, writer)

    def _other_case(self, pipeline: Pipeline, dataset: Dataset) -> Iterator[Collision]:
        other, first = self._spellings.setdefault(urn_of(dataset.id).lower(), (pipeline, dataset))
        if first.id != dataset.id:
            yield Collision("case-collision", dataset, other, first)

    def _other_separator(self, pipeline: Pipeline, dataset: Dataset) -> Iterator[Collision]:
        if dataset.id.platform != "kafka" or dataset.kind == "virtual topic":
            return
        alike = self._kafka_names.setdefault(urn_of(dataset.id).replace("_", "."), [])
        for other, first in alike:
            if first.id != dataset.id and not set(first.instances).isdisjoint(dataset.instances):
                yield Collision("topic-collision", dataset, other, first)
                return
        if all(first.id != dataset.id for _, first in alike):
            alike.append((pipeline, dataset))

    def _other_facts(self, file: MetadataFile, dataset: Dataset) -> Iterator[Collision]:
        differing: dict[str, list[str]] = {}
        for fact, value in _written_facts(file, dataset).items():
            other, first = self._facts.setdefault((dataset.id, fact), (file.pipeline, value))
            if value != first:
                differing.setdefault(other.path, []).append(fact)
        if differing:
            yield Collision("shared-dataset", dataset, file.pipeline, differing=differing)

    def _other_instance(self, pipeline: Pipeline, dataset: Dataset) -> Iterator[Collision]:
        if dataset.id in self._written or dataset.kind == "destination":
            return
        for miss in self._index.near_misses(dataset, pipeline.datasets):
            is_case_collision = urn_of(miss.other.id).lower() == urn_of(dataset.id).lower()
            if "fabric" not in miss.differs and not is_case_collision:
                yield Collision("unlinked-topic", dataset, self._written[miss.other.id], miss)
                return


def _written(pipeline: Pipeline) -> list[DatasetId]:
    outputs = {key for job in pipeline.jobs.values() for key in job.outputs}
    return [
        key for key, each in pipeline.datasets.items() if key in outputs or each.is_source is False
    ]


def _written_facts(file: MetadataFile, dataset: Dataset) -> dict[str, object]:
    """What an ingest sets. A plain export also clears what it lacks, and a build does not."""
    if dataset.is_edge_only or file.pipeline.origin == "project":
        return {}
    facts: dict[str, object] = {
        "description": dataset.description,
        "contract": dataset.contract,
        "instance": None if dataset.kind == "destination" else instance_of(dataset),
    }
    if file.format == "export":
        return {"name": dataset.name, **facts}
    facts["schema"] = schema_fields(file.entity(dataset.id))
    return {fact: value for fact, value in facts.items() if value}

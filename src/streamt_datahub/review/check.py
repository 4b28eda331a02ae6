"""Finds what only whole files show: a URN that is too long, and what two files both write."""

import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamt_datahub.datahub.entities import schema_fields
from streamt_datahub.datahub.ids import parse_flow, urn_of
from streamt_datahub.datahub.read import MetadataFile
from streamt_datahub.model import Dataset, DatasetId, Pipeline, ProjectId
from streamt_datahub.review.lineage import instance_of

SERVER_URN_LIMIT = 512
# Java's URLEncoder, which the server measures with, keeps these bytes and spends 3 on any other.
_KEPT_BYTES = f"{string.ascii_letters}{string.digits} .-*_".encode()


class SharedId(NamedTuple):
    file: MetadataFile
    id: ProjectId
    first: Pipeline


class SharedDataset(NamedTuple):
    file: MetadataFile
    dataset: Dataset
    # The facts that differ, by the path of the file that gave each first.
    differing: dict[str, list[str]]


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


def shared_ids(files: Sequence[MetadataFile]) -> Iterator[SharedId]:
    firsts: dict[ProjectId, Pipeline] = {}
    for file in files:
        pipeline = file.pipeline
        flows = [urn for urn, entity in file.entities.items() if "dataFlowInfo" in entity.aspects]
        for key in [pipeline.id] if pipeline.origin == "project" else map(parse_flow, flows):
            if key and key.catalog_id and firsts.setdefault(key, pipeline) is not pipeline:
                yield SharedId(file, key, firsts[key])


def shared_datasets(files: Sequence[MetadataFile]) -> Iterator[SharedDataset]:
    firsts: dict[tuple[DatasetId, str], tuple[Pipeline, object]] = {}
    for file in files if len(files) > 1 else ():
        for dataset in file.pipeline.datasets.values():
            differing: dict[str, list[str]] = {}
            for fact, value in _written_facts(file, dataset).items():
                other, first = firsts.setdefault((dataset.id, fact), (file.pipeline, value))
                if value != first:
                    differing.setdefault(other.path, []).append(fact)
            if differing:
                yield SharedDataset(file, dataset, differing)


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

"""Checks a build's edges, between datasets and between columns."""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate.built.grammar import dataset_of_field
from streamt_datahub.datahub.validate.findings import finding
from streamt_datahub.datahub.validate.shapes import Entities

_COLUMN_KEYS = {"fineGrainedLineages", "inputDatasetFields", "outputDatasetFields"}

# A code, a key of the aspect, and the problem.
_Fault = tuple[str, str, str]


def lineage_findings(entities: Entities, topics: Container[str]) -> Iterator[Diagnostic]:
    datasets = entities["dataset"]
    written: set[str] = set()
    for job in entities["dataJob"].values():
        _, info = job.aspects["dataJobInfo"]
        index, lineage = job.aspects["dataJobInputOutput"]
        inputs, outputs = _ends(lineage["inputDatasetEdges"]), _ends(lineage["outputDatasetEdges"])
        faults = [
            *_edge_faults("inputDatasetEdges", inputs, datasets),
            *_edge_faults("outputDatasetEdges", outputs, datasets),
            *_column_faults(
                lineage, info["customProperties"].get("streamt.columns"), inputs, outputs
            ),
        ]
        if info["type"]["string"] not in ("connect", "exposure"):
            if (
                len(outputs) != 1
                or outputs[0] not in topics
                or outputs[0] in inputs
                or outputs[0] in written
            ):
                problem = (
                    "must hold one topic, which the job does not read and no other model writes"
                )
                faults.append(("invalid-edge", "outputDatasetEdges", problem))
            written.update(outputs)
        for code, key, problem in faults:
            yield finding(code, index, f".aspect.json.{key}", problem)
    for dashboard in entities["dashboard"].values():
        index, info = dashboard.aspects["dashboardInfo"]
        for code, key, problem in _edge_faults(
            "datasetEdges", _ends(info["datasetEdges"]), datasets
        ):
            yield finding(code, index, f".aspect.json.{key}", problem)


def _ends(edges: list[dict[str, str]]) -> list[str]:
    return [edge["destinationUrn"] for edge in edges]


def _edge_faults(key: str, urns: list[str], datasets: Container[str]) -> Iterator[_Fault]:
    if not all(map(datasets.__contains__, urns)):
        yield "dangling-edge", key, "leads to something that is no dataset of this file"
    yield from _order_faults(key, urns)


def _order_faults(key: str, urns: list[str]) -> Iterator[_Fault]:
    if len(urns) > 1 and not all(one < other for one, other in pairwise(urns)):
        if len(set(urns)) == len(urns):
            yield "wrong-order", key, "is not sorted by URN"
        else:
            yield "invalid-edge", key, "lists a URN twice"


def _column_faults(
    lineage: Any, state: str | None, inputs: list[str], outputs: list[str]
) -> Iterator[_Fault]:
    expected = _COLUMN_KEYS if state in ("complete", "partial") else set()
    if wrong := expected ^ (_COLUMN_KEYS & lineage.keys()):
        problem = "must be there exactly if streamt.columns is complete or partial"
        yield "wrong-keys", min(wrong), problem
    if wrong or not expected:
        return
    for key, datasets in ("inputDatasetFields", inputs), ("outputDatasetFields", outputs):
        if not set(map(dataset_of_field, lineage[key])).issubset(datasets):
            yield "invalid-edge", key, "holds something that is no field of those datasets"
        yield from _order_faults(key, lineage[key])

    read, written = set(lineage["inputDatasetFields"]), set(lineage["outputDatasetFields"])
    key, all_downstreams = "fineGrainedLineages", []
    for edge in lineage[key]:
        upstreams, downstreams = edge["upstreams"], edge["downstreams"]
        all_downstreams += downstreams
        is_listed = read.issuperset(upstreams) and written.issuperset(downstreams)
        if not (is_listed and upstreams and len(downstreams) == 1):
            yield "invalid-edge", key, "each entry must lead from fields read to one field written"
        yield from _order_faults(key, upstreams)
    yield from _order_faults(key, all_downstreams)

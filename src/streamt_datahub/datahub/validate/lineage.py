"""Checks every job's edges."""

from collections.abc import Iterator
from operator import itemgetter

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.findings import finding
from streamt_datahub.datahub.validate.shapes import Entity

_END = itemgetter("destinationUrn")
_INPUTS = ".aspect.json.inputDatasetEdges"
_OUTPUTS = ".aspect.json.outputDatasetEdges"


def lineage_findings(
    datasets: dict[str, Entity], jobs: dict[str, Entity], subset: bool
) -> Iterator[Diagnostic]:
    writers: dict[str, int] = {}
    for job in jobs.values():
        index, lineage = job.aspects.get("dataJobInputOutput", (0, None))
        if lineage is None:
            continue
        inputs = [*map(_END, lineage["inputDatasetEdges"])]
        outputs = [*map(_END, lineage["outputDatasetEdges"])]
        distinct = {*inputs, *outputs}
        if not datasets.keys() >= distinct:
            yield from _outside_findings(job, index, _INPUTS, inputs, datasets, subset)
            yield from _outside_findings(job, index, _OUTPUTS, outputs, datasets, subset)
        has_repeat = len(distinct) < len(inputs) + len(outputs)
        if has_repeat and len(set(inputs)) != len(inputs):
            yield finding("invalid-edge", index, _INPUTS, "lists a dataset twice")
        if inputs != sorted(inputs):
            yield finding("wrong-order", index, _INPUTS, "is not sorted by URN")
        if has_repeat and not set(inputs).isdisjoint(outputs):
            yield finding("invalid-edge", index, _INPUTS, "holds the job's own output")
        for urn in outputs:
            if (first := writers.setdefault(urn, index)) != index:
                yield finding("invalid-edge", index, _OUTPUTS, f"$[{first}] has the same output")
        if fault := _output_fault(job, outputs, datasets):
            yield finding(fault[0], index, _OUTPUTS, fault[1])


def _outside_findings(
    job: Entity, index: int, path: str, urns: list[str], datasets: dict[str, Entity], subset: bool
) -> Iterator[Diagnostic]:
    for position, urn in enumerate(urns):
        if urn not in datasets and (fault := _outside_fault(urn, job.parts.fabric, subset)):
            yield finding(fault[0], index, f"{path}[{position}].destinationUrn", fault[1])


def _outside_fault(urn: str, fabric: str, subset: bool) -> tuple[str, str] | None:
    try:
        parts = grammar.parse_dataset(urn)
    except grammar.MalformedUrnError as error:
        return "invalid-urn", str(error)
    if not subset:
        return "dangling-edge", f"leads to {quote(parts.name)}, which is no dataset of this file"
    if parts.fabric != fabric:
        return "fabric-mismatch", f"is not in the job's fabric, {fabric}"
    return None


def _output_fault(
    job: Entity, outputs: list[str], datasets: dict[str, Entity]
) -> tuple[str, str] | None:
    _, info = job.aspects.get("dataJobInfo", (0, None))
    if info is None:
        return None
    kind = info["type"]["string"]
    if kind == "connect":
        return ("invalid-edge", "must be empty on a connect job") if outputs else None
    if len(outputs) != 1:
        return "invalid-edge", f"must hold exactly one dataset on a {kind} job"
    if kind == "flink" and not outputs[0].startswith("urn:li:dataset:(urn:li:dataPlatform:kafka,"):
        return "invalid-edge", "must be a kafka dataset on a flink job"
    if dataset := datasets.get(outputs[0]):
        _, properties = dataset.aspects.get("datasetProperties", (0, None))
        if properties and properties["name"] != info["name"]:
            return "name-mismatch", f"is {quote(properties['name'])}, not the job's own dataset"
    return None

"""Checks how the entities of one file fit together. An unsound aspect is passed over here."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.findings import finding
from streamt_datahub.datahub.validate.lineage import lineage_findings
from streamt_datahub.datahub.validate.shapes import Entities, Entity

_REQUIRED_ASPECTS = {
    "dataset": ["datasetProperties"],
    "dataJob": ["dataJobInfo", "dataJobInputOutput"],
}
_ABSENT = (0, None)

# A file has at most two instances, each named by thousands of datasets.
_parse_instance = lru_cache(grammar.parse_instance)


def topology_findings(entities: Entities, subset: bool) -> Iterator[Diagnostic]:
    flows, datasets, jobs = entities["dataFlow"], entities["dataset"], entities["dataJob"]
    for entity_type, aspect_names in _REQUIRED_ASPECTS.items():
        for entity in entities[entity_type].values():
            for name in aspect_names:
                if name not in entity.aspects:
                    message = f"this {entity_type} has no {name}"
                    yield finding("missing-aspect", entity.position, "", message)
    if len(flows) != 1:
        message = f"the file has {len(flows)} DataFlows, and must have one"
        yield finding("flow-mismatch", None, "", message)
    else:
        yield from flow_findings(entities)
    yield from _name_findings(datasets, jobs)
    yield from lineage_findings(datasets, jobs, subset)
    yield from _namespace_findings(datasets, jobs)


def flow_findings(entities: Entities) -> Iterator[Diagnostic]:
    [(flow_urn, flow)] = entities["dataFlow"].items()
    fabric = flow.parts.fabric
    other_fabric = f"is not in the DataFlow's fabric, {fabric}"
    index, info = flow.aspects["dataFlowInfo"]
    if info and info["env"] != fabric:
        yield finding("fabric-mismatch", index, ".aspect.json.env", other_fabric)
    for dataset in entities["dataset"].values():
        if dataset.parts.fabric != fabric:
            yield finding("fabric-mismatch", dataset.position, ".entityUrn", other_fabric)
    for job in entities["dataJob"].values():
        if job.parts.flow_urn != flow_urn:
            message = "nests another DataFlow than the file's"
            yield finding("flow-mismatch", job.position, ".entityUrn", message)
        index, info = job.aspects.get("dataJobInfo", _ABSENT)
        if info and info["flowUrn"] != flow_urn:
            message = "is not the file's DataFlow"
            yield finding("flow-mismatch", index, ".aspect.json.flowUrn", message)
        if info and info["env"] != fabric:
            yield finding("fabric-mismatch", index, ".aspect.json.env", other_fabric)


def _name_findings(datasets: dict[str, Entity], jobs: dict[str, Entity]) -> Iterator[Diagnostic]:
    first_with_name: dict[str, int] = {}
    for dataset in datasets.values():
        index, properties = dataset.aspects.get("datasetProperties", _ABSENT)
        if properties and (first := first_with_name.setdefault(properties["name"], index)) != index:
            message = f"{quote(properties['name'])} is also the name of $[{first}]"
            yield finding("name-mismatch", index, ".aspect.json.name", message)
    for job in jobs.values():
        index, info = job.aspects.get("dataJobInfo", _ABSENT)
        if info and not grammar.spells(job.parts.job_id, info["name"]):
            message = f"{quote(info['name'])} is not the job ID in the URN"
            yield finding("name-mismatch", index, ".aspect.json.name", message)


def _namespace_findings(
    datasets: dict[str, Entity], jobs: dict[str, Entity]
) -> Iterator[Diagnostic]:
    """A dataset is virtual if a Gateway job writes it. Each transport has one namespace."""
    virtual, unknown = _virtual_outputs(jobs)
    first_of_transport: dict[str, tuple[int, tuple[str, str | None]]] = {}
    for urn, dataset in datasets.items():
        index, aspect = dataset.aspects.get("dataPlatformInstance", (dataset.position, {}))
        if aspect and (fault := instance_fault(dataset.parts, aspect, index)):
            yield fault
            continue
        if aspect is None or (unknown and urn not in virtual):
            continue
        transport = "Gateway" if urn in virtual else "Kafka"
        if transport == "Gateway" and not aspect:
            message = "a Gateway job writes this dataset, so it needs a dataPlatformInstance"
            yield finding("missing-aspect", index, "", message)
        elif transport == "Kafka" and dataset.parts.platform != "kafka":
            message = "no Gateway job writes this dataset, so its platform must be kafka"
            yield finding("instance-mismatch", dataset.position, ".entityUrn", message)
        else:
            home = dataset.parts.platform, aspect.get("instance")
            first, first_home = first_of_transport.setdefault(transport, (index, home))
            if home != first_home:
                message = (
                    f"the platform or instance is not that of the {transport} dataset $[{first}]"
                )
                yield finding("instance-mismatch", index, "", message)


def _virtual_outputs(jobs: dict[str, Entity]) -> tuple[set[str], bool]:
    """The URNs that Gateway jobs write, and whether an unsound job may hide more of them."""
    virtual: set[str] = set()
    unknown = False
    for job in jobs.values():
        _, info = job.aspects.get("dataJobInfo", _ABSENT)
        _, lineage = job.aspects.get("dataJobInputOutput", _ABSENT)
        if not info or not lineage:
            unknown = True
        elif info["type"]["string"] == "gateway":
            virtual.update(edge["destinationUrn"] for edge in lineage["outputDatasetEdges"])
    return virtual, unknown


def instance_fault(dataset: grammar.DatasetUrn, aspect: Any, index: int) -> Diagnostic | None:
    try:
        platform, instance = _parse_instance(aspect["instance"])
    except grammar.MalformedUrnError as error:
        return finding("invalid-urn", index, ".aspect.json.instance", str(error))
    if aspect["platform"] != f"urn:li:dataPlatform:{dataset.platform}":
        message = "is not the platform in the dataset's URN"
        return finding("instance-mismatch", index, ".aspect.json.platform", message)
    prefix = f"{instance}."
    is_prefixed = dataset.name.startswith(prefix) and dataset.name[len(prefix) :].strip()
    if platform != dataset.platform or not is_prefixed:
        message = "is not the platform and name prefix in the dataset's URN"
        return finding("instance-mismatch", index, ".aspect.json.instance", message)
    return None

"""Builds the model from any JSON value. What makes no sense is left out, and never an error."""

from collections.abc import Collection, Iterator

from streamt_datahub.artifact import urns
from streamt_datahub.artifact.model import Artifact, Dataset, Flow, Job, described
from streamt_datahub.artifact.records import Entity, Json, member, read_entities


def parse(document: object) -> Artifact:
    proposals = document if type(document) is list else []
    entities, _ = read_entities(proposals)
    flows, datasets, jobs = {}, {}, {}
    for urn, entity in entities.items():
        aspects = entity.aspects
        if "dataJobInfo" in aspects or "dataJobInputOutput" in aspects:
            jobs[urn] = _job(urn, entity)
        elif (info := aspects.get("dataFlowInfo")) and (flow := urns.parse_flow(urn)):
            flows[urn] = Flow(
                urn, entity.position, flow, member(info, "name", str), described(info)
            )
        elif (properties := aspects.get("datasetProperties")) and (at := urns.parse_dataset(urn)):
            instances = recorded_instance(entity, at.name) or ("",)
            datasets[urn] = Dataset(urn, entity.position, at, instances, properties)
    virtual = {urn for job in jobs.values() if job.kind == "gateway" for urn in job.outputs}
    for urn in virtual & datasets.keys():
        datasets[urn] = datasets[urn]._replace(kind="virtual topic")
    datasets |= {each.urn: each for each in _outside(jobs.values(), datasets, virtual)}
    return Artifact(proposals, flows, datasets, jobs)


def recorded_instance(entity: Entity, name: str) -> tuple[str, ...]:
    """The instance in the aspect dataPlatformInstance, if there is one that fits the name."""
    aspect = entity.aspects.get("dataPlatformInstance")
    instance = urns.instance_id(member(aspect, "instance", str))
    return (instance,) if aspect is not None and urns.has_instance(instance, name) else ()


def _job(urn: str, entity: Entity) -> Job:
    info = entity.aspects.get("dataJobInfo", {})
    lineage = entity.aspects.get("dataJobInputOutput", {})
    name, kind = member(info, "name", str), member(info.get("type"), "string", str)
    inputs, outputs = _ends(lineage, "inputDatasetEdges"), _ends(lineage, "outputDatasetEdges")
    return Job(urn, entity.position, name, kind, {**described(info), "kind": kind}, inputs, outputs)


def _ends(aspect: Json, key: str) -> list[str]:
    return [member(edge, "destinationUrn", str) for edge in member(aspect, key, list)]


def _outside(
    jobs: Collection[Job], inside: dict[str, Dataset], virtual: set[str]
) -> Iterator[Dataset]:
    """The datasets that only an edge names. All of one kind and platform share an instance."""
    groups: dict[tuple[str, str], dict[str, Dataset]] = {}
    for job in jobs:
        for urn in job.inputs + job.outputs:
            if urn not in inside and (parts := urns.parse_dataset(urn)):
                kind = "virtual topic" if urn in virtual else "topic"
                dataset = Dataset(urn, job.position, parts, (), {}, kind)
                groups.setdefault((kind, parts.platform), {}).setdefault(urn, dataset)
    recorded = {(each.kind, each.parts.platform): each.instances for each in inside.values()}
    for home, group in groups.items():
        names = [dataset.parts.name for dataset in group.values()]
        instances = recorded.get(home, ())
        if not instances or not all(urns.has_instance(instances[0], name) for name in names):
            instances = urns.possible_instances(names)
        yield from (dataset._replace(instances=instances) for dataset in group.values())

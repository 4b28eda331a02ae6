"""Builds the model from any JSON value. What makes no sense is left out, and never an error."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from streamt_datahub.artifact import urns
from streamt_datahub.artifact.model import Artifact, Columns, Dataset, Flow, Format, Job
from streamt_datahub.artifact.patches import patched_properties, slots_of
from streamt_datahub.artifact.records import Entity, Json, member, read_entities, texts
from streamt_datahub.datahub.patches import CONTRACT_STATUS

_JOB_ASPECTS = {"dataJobInfo", "dataJobInputOutput", "dashboardInfo"}
_OUR_URNS = "urn:li:dataFlow:(streamt,", "urn:li:dataJob:(urn:li:dataFlow:(streamt,"


def parse(document: object) -> Artifact:
    if type(document) is not list:
        return Artifact("export", [], {}, {}, {})
    entities, _ = read_entities(document)
    file_format = _format(document, entities)
    artifact = Artifact(file_format, document, {}, {}, {})
    if file_format in ("export", "build"):
        for urn, entity in entities.items():
            _add(artifact, urn, entity)
        _name_outputs(artifact)
        artifact.datasets.update({each.urn: each for each in _outside(artifact)})
    if file_format == "build":
        _show_instances(artifact.datasets)
    return artifact


def recorded_instance(entity: Entity, name: str) -> tuple[str, ...]:
    """The instance in the aspect dataPlatformInstance, if there is one that fits the name."""
    aspect = entity.aspects.get("dataPlatformInstance")
    instance = urns.instance_id(member(aspect, "instance", str))
    return (instance,) if aspect is not None and urns.has_instance(instance, name) else ()


def schema_of(entity: Entity) -> list[Any] | None:
    aspect = entity.aspects.get("schemaMetadata")
    return None if aspect is None else member(aspect, "fields", list)


def _format(document: list[Any], entities: dict[str, Entity]) -> Format:
    """What the file is meant to be, even if it is broken."""
    for urn, entity in entities.items():
        if "dataFlowInfo" in entity.aspects and urn.startswith(_OUR_URNS):
            properties = member(entity.aspects["dataFlowInfo"], "customProperties", dict)
            return "build" if "streamt.format" in properties else "export"
    names = {name for entity in entities.values() for name in entity.aspects}
    if not any(urn.startswith(_OUR_URNS) for urn in entities) and _is_dump(document, entities):
        return "dump"
    if names <= {"status"} and (entities or not document):
        return "retirement"
    return "build" if "datasetKey" in names else "export"


def _is_dump(document: list[Any], entities: dict[str, Entity]) -> bool:
    """By what DataHub's sources write, and we never do."""
    return any(
        type(record) is dict and ("systemMetadata" in record or "proposedSnapshot" in record)
        for record in document
    ) or any(urns.parse_dataset(urn) and "status" in each.aspects for urn, each in entities.items())


def _add(artifact: Artifact, urn: str, entity: Entity) -> None:
    aspects, is_build = entity.aspects, artifact.is_build
    if ("datasetKey" if is_build else "datasetProperties") in aspects:
        if parts := urns.parse_dataset(urn):
            artifact.datasets[urn] = _dataset(urn, parts, entity, is_build)
    elif not _JOB_ASPECTS.isdisjoint(aspects):
        if is_build or "dashboardInfo" not in aspects:
            artifact.jobs[urn] = _job(urn, entity, is_build)
    elif (info := aspects.get("dataFlowInfo")) is not None and (flow := urns.parse_flow(urn)):
        name, description = member(info, "name", str), member(info, "description", str)
        artifact.flows[urn] = Flow(urn, entity.position, flow, name, description or None)


def _dataset(urn: str, parts: urns.DatasetUrn, entity: Entity, is_build: bool) -> Dataset:
    instances = recorded_instance(entity, parts.name) or ("",)
    if not is_build:
        properties = entity.aspects["datasetProperties"]
        name = member(properties, "name", str)
        return Dataset(urn, entity.position, parts, instances, properties, logical_name=name)
    if (slots := slots_of(entity)) is None:
        instances = urns.possible_instances([parts.name])
        return Dataset(urn, entity.position, parts, instances, {}, "destination")
    properties, schema = patched_properties(entity), schema_of(entity)
    return Dataset(urn, entity.position, parts, instances, properties, slots=slots, schema=schema)


def _job(urn: str, entity: Entity, is_build: bool) -> Job:
    lineage = entity.aspects.get("dataJobInputOutput", {})
    if (info := entity.aspects.get("dashboardInfo")) is not None:
        name, kind, inputs = member(info, "title", str), "dashboard", _ends(info, "datasetEdges")
    else:
        info = entity.aspects.get("dataJobInfo", {})
        name, kind = member(info, "name", str), member(info.get("type"), "string", str)
        inputs = _ends(lineage, "inputDatasetEdges")
    properties = info.get("customProperties")
    return Job(
        urn,
        entity.position,
        name,
        kind,
        member(info, "description", str) or None,
        inputs,
        _ends(lineage, "outputDatasetEdges"),
        Columns(member(properties, "streamt.columns", str) or None, lineage),
        "".join(texts(entity.aspects.get("subTypes"), "typeNames")) if is_build else None,
        member(properties, CONTRACT_STATUS, str) or None,
        slots_of(entity) if is_build else None,
    )


def _ends(aspect: Json, key: str) -> list[str]:
    return [member(edge, "destinationUrn", str) for edge in member(aspect, key, list)]


def _name_outputs(artifact: Artifact) -> None:
    """Only its job shows that a topic is virtual and, in a build, whose it is."""
    for job in artifact.jobs.values():
        if (artifact.is_build or job.kind == "gateway") and (
            dataset := artifact.datasets.get(job.own_topic or "")
        ):
            artifact.datasets[dataset.urn] = dataset._replace(
                kind="virtual topic" if job.kind == "gateway" else "topic", logical_name=job.name
            )


def _show_instances(datasets: dict[str, Dataset]) -> None:
    topics = [each for each in datasets.values() if each.kind == "topic"]
    uses = Counter(each.topic for each in topics)
    for each in topics:
        if uses[each.topic] > 1:
            datasets[each.urn] = each._replace(shown_instance=each.instance)


def _outside(artifact: Artifact) -> Iterator[Dataset]:
    """The datasets that only an edge names. All of one kind and platform share an instance."""
    jobs = artifact.jobs.values()
    virtual = {job.own_topic for job in jobs if job.kind == "gateway"}
    groups: dict[tuple[str, str], dict[str, Dataset]] = {}
    for job in jobs:
        for urn in job.inputs + job.outputs:
            if urn not in artifact.datasets and (parts := urns.parse_dataset(urn)):
                dataset = Dataset(urn, job.position, parts, (), {}, is_declared=False)
                dataset = dataset._replace(kind="virtual topic") if urn in virtual else dataset
                groups.setdefault((dataset.kind, parts.platform), {}).setdefault(urn, dataset)
    inside = artifact.datasets.values() if groups else ()
    recorded = {(str(each.kind), each.parts.platform): each.instances for each in inside}
    for home, group in groups.items():
        names = [dataset.parts.name for dataset in group.values()]
        instances = recorded.get(home, ())
        if not instances or not all(urns.has_instance(instances[0], name) for name in names):
            instances = urns.possible_instances(names)
        yield from (dataset._replace(instances=instances) for dataset in group.values())

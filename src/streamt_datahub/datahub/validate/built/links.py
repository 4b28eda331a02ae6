"""Checks how the entities of one file fit together. Each proposal is known to be sound."""

from collections.abc import Iterator

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate.built.aspects import BUILD_2, JOB_SUBTYPES
from streamt_datahub.datahub.validate.built.lineage import lineage_findings
from streamt_datahub.datahub.validate.findings import finding
from streamt_datahub.datahub.validate.grammar import spells
from streamt_datahub.datahub.validate.shapes import Entities, Entity
from streamt_datahub.datahub.validate.topology import flow_findings, instance_fault

_SLOTS = {"globalTags", "ownership"}
_TOPIC_ASPECTS = {"datasetKey", *_SLOTS}


def build_findings(entities: Entities, is_format_2: bool) -> Iterator[Diagnostic]:
    if len(entities["dataFlow"]) != 1:
        message = f"the file has {len(entities['dataFlow'])} DataFlows, and must have one"
        yield finding("flow-mismatch", None, "", message)
        return
    destination = {"datasetKey", "globalTags"} if is_format_2 else {"datasetKey"}
    if missing := list(_missing_aspects(entities, destination)):
        yield from missing
        return
    [(flow_urn, flow)] = entities["dataFlow"].items()
    # A destination may be in another fabric.
    topics = {urn: each for urn, each in entities["dataset"].items() if "ownership" in each.aspects}
    yield from flow_findings({**entities, "dataset": topics})
    for dataset in entities["dataset"].values():
        yield from _dataset_findings(dataset)
    for job in entities["dataJob"].values():
        yield from _job_findings(job, is_format_2)
    for dashboard in entities["dashboard"].values():
        index, info = dashboard.aspects["dashboardInfo"]
        prefix = f"{flow.parts.flow_id}.{flow.parts.fabric}."
        if not _has_id(dashboard.parts, prefix, info["title"]):
            message = "is not the URN's ID, after the catalog ID and the fabric"
            yield finding("name-mismatch", index, ".aspect.json.title", message)
    holders = (entities["dataset"] if is_format_2 else topics).values()
    yield from _slot_findings(
        [*holders, *entities["dataJob"].values(), *entities["dashboard"].values()],
        flow_urn,
        entities["tag"],
    )
    yield from lineage_findings(entities, topics.keys())


def retirement_findings(entities: Entities) -> Iterator[Diagnostic]:
    for dataset in entities["dataset"].values():
        for name in sorted(_SLOTS & dataset.aspects.keys()):
            index, slot = dataset.aspects[name]
            if slot.urns:
                yield finding("wrong-value", index, ".aspect.value", "must empty the slot")


def _missing_aspects(entities: Entities, destination: set[str]) -> Iterator[Diagnostic]:
    for entity_type, by_urn in entities.items():
        always = BUILD_2[entity_type].keys() - {"domains", "inputFields"}
        required = _TOPIC_ASPECTS if entity_type == "dataset" else always
        for entity in by_urn.values():
            names = entity.aspects.keys()
            if not names >= required and names != destination:
                message = f"this {entity_type} has no {min(required - names)}"
                yield finding("missing-aspect", entity.position, "", message)


def _dataset_findings(dataset: Entity) -> Iterator[Diagnostic]:
    platform, name, fabric = dataset.parts
    platform_urn = f"urn:li:dataPlatform:{platform}"
    index, key = dataset.aspects["datasetKey"]
    if key != {"name": name, "origin": fabric, "platform": platform_urn}:
        yield finding("name-mismatch", index, ".aspect.json", "is not the key in the URN")
    index, instance = dataset.aspects.get("dataPlatformInstance", (0, None))
    if instance and (fault := instance_fault(dataset.parts, instance, index)):
        yield fault
    index, schema = dataset.aspects.get("schemaMetadata", (0, None))
    if schema:
        if schema["platform"] != platform_urn:
            message = "is not the platform in the dataset's URN"
            yield finding("instance-mismatch", index, ".aspect.json.platform", message)
        paths = {field["fieldPath"] for field in schema["fields"]}
        if not paths or len(paths) != len(schema["fields"]):
            message = "must hold at least one field, and each only once"
            yield finding("wrong-value", index, ".aspect.json.fields", message)


def _job_findings(job: Entity, is_format_2: bool) -> Iterator[Diagnostic]:
    index, info = job.aspects["dataJobInfo"]
    kind = info["type"]["string"]
    if not _has_id(job.parts.job_id, "exposure." if kind == "exposure" else "", info["name"]):
        yield finding("name-mismatch", index, ".aspect.json.name", "is not the job ID in the URN")
    allowed = {"streamt.columns"} if is_format_2 else set()
    if kind in ("connect", "exposure") and info["customProperties"].keys() - allowed:
        message = f"must be empty on a job of type {kind}"
        yield finding("wrong-value", index, ".aspect.json.customProperties", message)
    index, subtypes = job.aspects["subTypes"]
    if subtypes["typeNames"] not in ([name] for name in JOB_SUBTYPES[kind]):
        message = f"must be one subtype of a job of type {kind}"
        yield finding("wrong-value", index, ".aspect.json.typeNames", message)


def _has_id(encoded_id: str, prefix: str, name: str) -> bool:
    return encoded_id.startswith(prefix) and spells(encoded_id.removeprefix(prefix), name)


def _slot_findings(
    holders: list[Entity], flow_urn: str, tags: dict[str, Entity]
) -> Iterator[Diagnostic]:
    first_use: dict[str, int] = {}
    for entity in holders:
        for name in sorted(_SLOTS & entity.aspects.keys()):
            index, slot = entity.aspects[name]
            if slot.flow_urn != flow_urn:
                message = "replaces the entries of another flow than the file's"
                yield finding("flow-mismatch", index, ".aspect.value", message)
        for index, urn in _tags_on(entity):
            first_use.setdefault(urn, index)
    for urn, index in first_use.items():
        if urn not in tags:
            yield finding("missing-aspect", index, "", "holds a tag that has no tagKey in the file")
    for urn, tag in tags.items():
        index, key = tag.aspects["tagKey"]
        if key["name"] != tag.parts:
            yield finding("name-mismatch", index, ".aspect.json.name", "is not the name in the URN")
        if urn not in first_use:
            yield finding("wrong-value", index, "", "nothing in the file has this tag")


def _tags_on(entity: Entity) -> Iterator[tuple[int, str]]:
    index, slot = entity.aspects["globalTags"]
    for urn in slot.urns:
        yield index, urn
    index, schema = entity.aspects.get("schemaMetadata", (0, {"fields": ()}))
    for field in schema["fields"]:
        for association in field["globalTags"]["tags"] if "globalTags" in field else ():
            yield index, association["tag"]

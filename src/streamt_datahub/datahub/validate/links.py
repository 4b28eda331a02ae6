"""Checks how the entities of one file fit together.

In a plain export an aspect may be unsound, and is then passed over. In other files all are sound.
"""

import json
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.engine import CheckedEntity, Entities, FormatTable, finding
from streamt_datahub.datahub.validate.formats import JOB_SUBTYPES
from streamt_datahub.datahub.validate.grammar import (
    MalformedUrnError,
    dataset_of_field,
    encodes,
    field_urn,
)

Findings = Iterator[Diagnostic]

# The types of the jobs that are no model, whose IDs start with the type.
_NO_MODELS = ("exposure", "dead_letters", "continuous_test")
_ABSENT = (0, None)
_SLOTS = "globalTags", "ownership"
_INPUTS, _OUTPUTS = "inputDatasetEdges", "outputDatasetEdges"
_COLUMN_KEYS = {"fineGrainedLineages", "inputDatasetFields", "outputDatasetFields"}
_OTHER_PLATFORM = "is not the platform in the dataset's URN"
_END = itemgetter("destinationUrn")

# A file has few instances, each named by thousands of datasets.
_parse_instance = lru_cache(grammar.parse_instance)


def _at(code: str, index: int, key: str, message: str) -> Diagnostic:
    return finding(code, index, f".aspect.json.{key}", message)


def _missing_aspects(entities: Entities, table: FormatTable) -> Findings:
    for entity_type, aspects in table.aspects.items():
        required = [name for name, aspect in aspects.items() if aspect.is_required]
        for entity in entities[entity_type].values():
            for name in required:
                if (
                    name not in entity.aspects
                    and entity.aspects.keys() != table.destination_aspects
                ):
                    message = f"this {entity_type} has no {name}"
                    yield finding("missing-aspect", entity.position, "", message)
                    if not table.lists_every_fault:
                        break


def _flow_count(entities: Entities) -> Diagnostic | None:
    flows = len(entities["dataFlow"])
    message = f"the file has {flows} DataFlows, and must have one"
    return finding("flow-mismatch", None, "", message) if flows != 1 else None


def _flow_findings(entities: Entities, topics: Iterable[CheckedEntity]) -> Findings:
    [(flow_urn, flow)] = entities["dataFlow"].items()
    fabric = flow.parts.fabric
    other_fabric = f"is not in the DataFlow's fabric, {fabric}"
    index, info = flow.aspects["dataFlowInfo"]
    if info and info["env"] != fabric:
        yield _at("fabric-mismatch", index, "env", other_fabric)
    for topic in topics:
        if topic.parts.fabric != fabric:
            yield finding("fabric-mismatch", topic.position, ".entityUrn", other_fabric)
    for job in entities["dataJob"].values():
        if job.parts.flow_urn != flow_urn:
            message = "nests another DataFlow than the file's"
            yield finding("flow-mismatch", job.position, ".entityUrn", message)
        index, info = job.aspects.get("dataJobInfo", _ABSENT)
        if info and info["flowUrn"] != flow_urn:
            yield _at("flow-mismatch", index, "flowUrn", "is not the file's DataFlow")
        if info and info["env"] != fabric:
            yield _at("fabric-mismatch", index, "env", other_fabric)


def _instance_finding(dataset: grammar.DatasetUrn, aspect: Any, index: int) -> Diagnostic | None:
    try:
        platform, instance = _parse_instance(aspect["instance"])
    except MalformedUrnError as error:
        return _at("invalid-urn", index, "instance", str(error))
    if aspect["platform"] != f"urn:li:dataPlatform:{dataset.platform}":
        return _at("instance-mismatch", index, "platform", _OTHER_PLATFORM)
    prefix = f"{instance}."
    is_prefixed = dataset.name.startswith(prefix) and dataset.name[len(prefix) :].strip()
    if platform != dataset.platform or not is_prefixed:
        message = "is not the platform and name prefix in the dataset's URN"
        return _at("instance-mismatch", index, "instance", message)
    return None


# The plain export


def plain_findings(entities: Entities, table: FormatTable, subset: bool) -> Findings:
    datasets, jobs = entities["dataset"], entities["dataJob"]
    yield from _missing_aspects(entities, table)
    found = _flow_count(entities)
    yield from [found] if found else _flow_findings(entities, datasets.values())
    first_with_name: dict[str, int] = {}
    for dataset in datasets.values():
        index, properties = dataset.aspects.get("datasetProperties", _ABSENT)
        if properties and (first := first_with_name.setdefault(properties["name"], index)) != index:
            message = f"{quote(properties['name'])} is also the name of $[{first}]"
            yield _at("name-mismatch", index, "name", message)
    virtual: set[str] = set()
    may_hide_virtual = False
    for job in jobs.values():
        index, info = job.aspects.get("dataJobInfo", _ABSENT)
        _, lineage = job.aspects.get("dataJobInputOutput", _ABSENT)
        if info and not encodes(job.parts.job_id, info["name"]):
            message = f"{quote(info['name'])} is not the job ID in the URN"
            yield _at("name-mismatch", index, "name", message)
        if not info or not lineage:
            may_hide_virtual = True
        elif info["type"]["string"] == "gateway":
            virtual.update(map(_END, lineage[_OUTPUTS]))
    yield from _plain_edges(datasets, jobs.values(), subset)
    yield from _plain_namespaces(datasets, virtual, may_hide_virtual)


def _plain_edges(
    datasets: dict[str, CheckedEntity], jobs: Iterable[CheckedEntity], subset: bool
) -> Findings:
    writers: dict[str, int] = {}
    known = set(datasets)
    for job in jobs:
        index, lineage = job.aspects.get("dataJobInputOutput", _ABSENT)
        if lineage is None:
            continue
        inputs, outputs = [*map(_END, lineage[_INPUTS])], [*map(_END, lineage[_OUTPUTS])]
        distinct = {*inputs, *outputs}
        for key in () if known >= distinct else (_INPUTS, _OUTPUTS):
            for position, urn in enumerate(map(_END, lineage[key])):
                if urn not in datasets and (fault := _outside_fault(urn, job.parts.fabric, subset)):
                    yield _at(fault[0], index, f"{key}[{position}].destinationUrn", fault[1])
        has_repeat = len(distinct) < len(inputs) + len(outputs)
        if has_repeat and len(set(inputs)) != len(inputs):
            yield _at("invalid-edge", index, _INPUTS, "lists a dataset twice")
        if len(inputs) > 1 and inputs != sorted(inputs):
            yield _at("wrong-order", index, _INPUTS, "is not sorted by URN")
        if has_repeat and not set(inputs).isdisjoint(outputs):
            yield _at("invalid-edge", index, _INPUTS, "holds the job's own output")
        for urn in outputs:
            if (first := writers.setdefault(urn, index)) != index:
                yield _at("invalid-edge", index, _OUTPUTS, f"$[{first}] has the same output")
        _, info = job.aspects.get("dataJobInfo", _ABSENT)
        if info and (fault := _output_fault(info, outputs, datasets)):
            yield _at(fault[0], index, _OUTPUTS, fault[1])


def _outside_fault(urn: str, fabric: str, subset: bool) -> tuple[str, str] | None:
    try:
        parts = grammar.parse_dataset(urn)
    except MalformedUrnError as error:
        return "invalid-urn", str(error)
    if not subset:
        return "dangling-edge", f"leads to {quote(parts.name)}, which is no dataset of this file"
    if parts.fabric != fabric:
        return "fabric-mismatch", f"is not in the job's fabric, {fabric}"
    return None


def _output_fault(
    info: Any, outputs: list[str], datasets: dict[str, CheckedEntity]
) -> tuple[str, str] | None:
    kind = info["type"]["string"]
    if kind == "connect":
        return ("invalid-edge", "must be empty on a connect job") if outputs else None
    if len(outputs) != 1:
        return "invalid-edge", f"must hold exactly one dataset on a {kind} job"
    if kind == "flink" and not outputs[0].startswith("urn:li:dataset:(urn:li:dataPlatform:kafka,"):
        return "invalid-edge", "must be a kafka dataset on a flink job"
    if dataset := datasets.get(outputs[0]):
        _, properties = dataset.aspects.get("datasetProperties", _ABSENT)
        if properties and properties["name"] != info["name"]:
            return "name-mismatch", f"is {quote(properties['name'])}, not the job's own dataset"
    return None


def _plain_namespaces(
    datasets: dict[str, CheckedEntity], virtual: set[str], may_hide_virtual: bool
) -> Findings:
    """Check that the Gateway's datasets have one platform and instance, and Kafka's have one."""
    firsts: dict[str, tuple[int, tuple[str, str | None]]] = {}
    for urn, dataset in datasets.items():
        index, aspect = dataset.aspects.get("dataPlatformInstance", (dataset.position, {}))
        if aspect and (found := _instance_finding(dataset.parts, aspect, index)):
            yield found
            continue
        if aspect is None or (may_hide_virtual and urn not in virtual):
            continue
        transport = "Gateway" if urn in virtual else "Kafka"
        home = dataset.parts.platform, aspect.get("instance")
        if transport == "Gateway" and not aspect:
            message = "a Gateway job writes this dataset, so it needs a dataPlatformInstance"
            yield finding("missing-aspect", index, "", message)
        elif transport == "Kafka" and dataset.parts.platform != "kafka":
            message = "no Gateway job writes this dataset, so its platform must be kafka"
            yield finding("instance-mismatch", dataset.position, ".entityUrn", message)
        elif transport not in firsts:
            firsts[transport] = index, home
        elif home != firsts[transport][1]:
            first = f"{transport} dataset $[{firsts[transport][0]}]"
            message = f"the platform or instance is not that of the {first}"
            yield finding("instance-mismatch", index, "", message)


# A build, and a file of `retire`


def retirement_findings(entities: Entities) -> Findings:
    for dataset in entities["dataset"].values():
        for index, slot in _slots(dataset):
            if slot.urns:
                yield finding("wrong-value", index, ".aspect.value", "must empty the slot")


def build_findings(entities: Entities, table: FormatTable) -> Findings:
    found = _flow_count(entities)
    if incomplete := [found] if found else list(_missing_aspects(entities, table)):
        yield from incomplete
        return
    [(flow_urn, flow)] = entities["dataFlow"].items()
    datasets, jobs, dashboards = entities["dataset"], entities["dataJob"], entities["dashboard"]
    # The others are destinations, which may be in another fabric.
    topics = {urn: each for urn, each in datasets.items() if "ownership" in each.aspects}
    yield from _flow_findings(entities, topics.values())
    for dataset in datasets.values():
        yield from _dataset_findings(dataset)
    for job in jobs.values():
        yield from _job_findings(job, table)
    for dashboard in dashboards.values():
        index, info = dashboard.aspects["dashboardInfo"]
        if not encodes(dashboard.parts, info["title"], "{}.{}.".format(*flow.parts)):
            message = "is not the URN's ID, after the catalog ID and the fabric"
            yield _at("name-mismatch", index, "title", message)
    members = [*jobs.values(), *dashboards.values()]
    yield from _slot_findings([*datasets.values(), *members], flow_urn, entities["tag"])
    yield from _job_edges(jobs.values(), datasets, topics)
    for dashboard in dashboards.values():
        yield from _dashboard_edges(dashboard, datasets)
    yield from _domain_findings(flow, members)
    for assertion in entities.get("assertion", {}).values():
        yield from _assertion_findings(*assertion.aspects["assertionInfo"], topics)
    if "dataPlatform" in table.aspects and not entities["dataPlatform"]:
        yield finding("missing-aspect", None, "", "the file has no dataPlatformInfo")


def _dataset_findings(dataset: CheckedEntity) -> Findings:
    platform, name, fabric = dataset.parts
    platform_urn = f"urn:li:dataPlatform:{platform}"
    index, key = dataset.aspects["datasetKey"]
    if key != {"name": name, "origin": fabric, "platform": platform_urn}:
        yield finding("name-mismatch", index, ".aspect.json", "is not the key in the URN")
    index, instance = dataset.aspects.get("dataPlatformInstance", _ABSENT)
    if instance and (found := _instance_finding(dataset.parts, instance, index)):
        yield found
    index, schema = dataset.aspects.get("schemaMetadata", _ABSENT)
    if schema and schema["platform"] != platform_urn:
        yield _at("instance-mismatch", index, "platform", _OTHER_PLATFORM)
    if schema:
        paths = {field["fieldPath"] for field in schema["fields"]}
        if not paths or len(paths) != len(schema["fields"]):
            message = "must hold at least one field, and each only once"
            yield _at("wrong-value", index, "fields", message)


def _job_findings(job: CheckedEntity, table: FormatTable) -> Findings:
    index, info = job.aspects["dataJobInfo"]
    kind = info["type"]["string"]
    if not encodes(job.parts.job_id, info["name"], f"{kind}." if kind in _NO_MODELS else ""):
        yield _at("name-mismatch", index, "name", "is not the job ID in the URN")
    is_sink = kind in ("connect", *_NO_MODELS)
    if is_sink and (extra := info["customProperties"].keys() - table.sink_properties):
        message = f"may not hold {min(extra)} on a job of type {kind}"
        yield _at("wrong-value", index, "customProperties", message)
    index, subtypes = job.aspects["subTypes"]
    if subtypes["typeNames"] not in ([name] for name in JOB_SUBTYPES[kind]):
        yield _at("wrong-value", index, "typeNames", f"must be one subtype of a job of type {kind}")


def _slots(entity: CheckedEntity) -> list[tuple[int, Any]]:
    return [entity.aspects[name] for name in _SLOTS if name in entity.aspects]


def _slot_findings(
    holders: list[CheckedEntity], flow_urn: str, tags: dict[str, CheckedEntity]
) -> Findings:
    first_use: dict[str, int] = {}
    for entity in holders:
        for index, slot in _slots(entity):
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
            yield _at("name-mismatch", index, "name", "is not the name in the URN")
        if urn not in first_use:
            yield finding("wrong-value", index, "", "nothing in the file has this tag")


def _tags_on(entity: CheckedEntity) -> Iterator[tuple[int, str]]:
    index, slot = entity.aspects.get("globalTags", _ABSENT)
    for urn in slot.urns if slot else ():
        yield index, urn
    index, schema = entity.aspects.get("schemaMetadata", _ABSENT)
    for field in schema["fields"] if schema else ():
        for association in field["globalTags"]["tags"] if "globalTags" in field else ():
            yield index, association["tag"]


def _job_edges(
    jobs: Iterable[CheckedEntity], datasets: Container[str], topics: Container[str]
) -> Findings:
    written: set[str] = set()
    for job in jobs:
        _, info = job.aspects["dataJobInfo"]
        index, lineage = job.aspects["dataJobInputOutput"]
        inputs, outputs = [*map(_END, lineage[_INPUTS])], [*map(_END, lineage[_OUTPUTS])]
        yield from _edge_findings(index, _INPUTS, inputs, datasets)
        yield from _edge_findings(index, _OUTPUTS, outputs, datasets)
        has_columns = info["customProperties"].get("streamt.columns") in ("complete", "partial")
        present = _COLUMN_KEYS & lineage.keys()
        if wrong := _COLUMN_KEYS - present if has_columns else present:
            message = "must be there exactly if streamt.columns is complete or partial"
            yield _at("wrong-keys", index, min(wrong), message)
        elif has_columns:
            yield from _column_findings(index, lineage, inputs, outputs)
        if info["type"]["string"] not in ("connect", *_NO_MODELS):
            is_one_topic = len(outputs) == 1 and outputs[0] in topics
            if not is_one_topic or outputs[0] in inputs or outputs[0] in written:
                message = (
                    "must hold one topic, which the job does not read and no other model writes"
                )
                yield _at("invalid-edge", index, _OUTPUTS, message)
            written.update(outputs)


def _column_findings(index: int, lineage: Any, inputs: list[str], outputs: list[str]) -> Findings:
    read, written = lineage["inputDatasetFields"], lineage["outputDatasetFields"]
    yield from _field_findings(index, "inputDatasetFields", read, inputs)
    yield from _field_findings(index, "outputDatasetFields", written, outputs)
    read, written, key, all_downstreams = set(read), set(written), "fineGrainedLineages", []
    for edge in lineage[key]:
        upstreams, downstreams = edge["upstreams"], edge["downstreams"]
        all_downstreams += downstreams
        is_listed = read.issuperset(upstreams) and written.issuperset(downstreams)
        if not (is_listed and upstreams and len(downstreams) == 1):
            message = "each entry must lead from fields read to one field written"
            yield _at("invalid-edge", index, key, message)
        yield from _order_findings(index, key, upstreams)
    yield from _order_findings(index, key, all_downstreams)


def _dashboard_edges(dashboard: CheckedEntity, datasets: Container[str]) -> Findings:
    index, info = dashboard.aspects["dashboardInfo"]
    inputs = [*map(_END, info["datasetEdges"])]
    yield from _edge_findings(index, "datasetEdges", inputs, datasets)
    index, read = dashboard.aspects.get("inputFields", (0, {"fields": []}))
    urns = [field["schemaFieldUrn"] for field in read["fields"]]
    yield from _field_findings(index, "fields", urns, inputs)
    for urn, field in zip(urns, read["fields"], strict=True):
        dataset = dataset_of_field(urn)
        if dataset and urn != field_urn(dataset, field["schemaField"]["fieldPath"]):
            yield _at("name-mismatch", index, "fields", "holds a path that is not its URN's")


def _edge_findings(index: int, key: str, urns: list[str], datasets: Container[str]) -> Findings:
    if not all(map(datasets.__contains__, urns)):
        yield _at("dangling-edge", index, key, "leads to something that is no dataset of this file")
    yield from _order_findings(index, key, urns)


def _field_findings(index: int, key: str, urns: list[str], datasets: list[str]) -> Findings:
    if not set(map(dataset_of_field, urns)).issubset(datasets):
        yield _at("invalid-edge", index, key, "holds something that is no field of those datasets")
    yield from _order_findings(index, key, urns)


def _order_findings(index: int, key: str, urns: list[str]) -> Findings:
    if len(urns) > 1 and not all(one < other for one, other in pairwise(urns)):
        if len(set(urns)) == len(urns):
            yield _at("wrong-order", index, key, "is not sorted by URN")
        else:
            yield _at("invalid-edge", index, key, "lists a URN twice")


def _domain_findings(flow: CheckedEntity, members: list[CheckedEntity]) -> Findings:
    """Check that the flow has at most one domain, and that its jobs and dashboards share it."""
    index, domains = flow.aspects.get("domains", _ABSENT)
    if domains and len(domains["domains"]) != 1:
        yield _at("wrong-value", index, "domains", "must hold one domain")
        return
    try:
        if domains:
            grammar.parse_domain(domains["domains"][0])
    except MalformedUrnError as error:
        yield _at("invalid-urn", index, "domains[0]", str(error))
        return
    for member in members:
        index, own = member.aspects.get("domains", _ABSENT)
        if domains and not own:
            yield finding("missing-aspect", member.position, "", "lacks the DataFlow's domain")
        elif own != domains:
            yield _at("flow-mismatch", index, "domains", "is not the DataFlow's domain")


def _assertion_findings(index: int, info: Any, topics: Container[str]) -> Findings:
    entity, field = info["customAssertion"]["entity"], info["customAssertion"].get("field")
    try:
        columns = json.loads(info["customProperties"]["streamt.columns"])
    except (ValueError, RecursionError):
        columns = None
    if type(columns) is not list or not all(type(each) is str for each in columns):
        message = "must be a JSON array of names"
        yield _at("wrong-value", index, "customProperties.streamt.columns", message)
    elif entity not in topics:
        yield _at("dangling-edge", index, "customAssertion.entity", "is no topic of this file")
    elif field != (field_urn(entity, columns[0]) if len(columns) == 1 else None):
        message = "must be the URN of the assertion's column, exactly if it has one"
        yield _at("invalid-edge", index, "customAssertion.field", message)

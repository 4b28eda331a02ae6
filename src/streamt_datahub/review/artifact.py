"""An exported file as a flow, datasets and jobs."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from streamt_datahub.artifact.errors import ReviewError
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.wording import count
from streamt_datahub.mcp.validate import grammar
from streamt_datahub.mcp.validate.shapes import Entities, Entity, read_entities
from streamt_datahub.mcp.validate.topology import topology_findings
from streamt_datahub.review.findings import review_finding

Json = dict[str, Any]
# All that an entity says besides its URN and its edges, under the names that users see.
Facts = dict[str, str | None]

_CONTRACT_STATUS = "streamt.contract.status"
_ENVELOPE_KEYS = {"status", "command", "data"}


class Flow(NamedTuple):
    urn: str
    position: int
    parts: grammar.FlowUrn
    info: Json

    @property
    def name(self) -> str:
        return str(self.info["name"])

    @property
    def facts(self) -> Facts:
        return _described(self.info)


class Dataset(NamedTuple):
    """A dataset of the file, or one that only an edge names: that one has no properties."""

    urn: str
    position: int
    parts: grammar.DatasetUrn
    properties: Json
    # As the URN spells it: "" for none, and None where a subset does not tell.
    instance: str | None
    is_virtual: bool

    @property
    def topic(self) -> str:
        """As the URN spells it. An instance that the file does not tell stays in front."""
        return self.parts.name[len(self.instance) + 1 :] if self.instance else self.parts.name

    @property
    def name(self) -> str:
        return str(self.properties.get("name", self.topic))

    @property
    def is_named_for_topic(self) -> bool:
        return grammar.spells(self.topic, self.name)

    @property
    def kind(self) -> str:
        return "virtual topic" if self.is_virtual else "topic"

    @property
    def facts(self) -> Facts:
        status = self.properties["customProperties"].get(_CONTRACT_STATUS)
        return {
            **_described(self.properties),
            "contract": status,
            "instance": self.instance or None,
        }


class Job(NamedTuple):
    urn: str
    position: int
    parts: grammar.JobUrn
    info: Json
    inputs: list[str]
    outputs: list[str]

    @property
    def name(self) -> str:
        return str(self.info["name"])

    @property
    def kind(self) -> str:
        return str(self.info["type"]["string"])

    @property
    def facts(self) -> Facts:
        return {**_described(self.info), "kind": self.kind}


class Artifact(NamedTuple):
    """Entities by URN. An aspect that the validator rejected is {} here."""

    proposals: list[Json]
    flows: dict[str, Flow]
    datasets: dict[str, Dataset]
    jobs: dict[str, Job]

    @property
    def flow(self) -> Flow:
        """The one flow of a valid file."""
        [flow] = self.flows.values()
        return flow

    def entity_urns(self) -> set[str]:
        """What an ingest of this file writes."""
        written = (urn for urn, dataset in self.datasets.items() if dataset.properties)
        return {*self.flows, *written, *self.jobs}

    def edges(self) -> list[tuple[str, str]]:
        """(from, to), the way that data flows."""
        reads = [(urn, job.urn) for job in self.jobs.values() for urn in job.inputs]
        return reads + [(job.urn, urn) for job in self.jobs.values() for urn in job.outputs]


def load(path: str, subset: bool) -> Artifact:
    """Read a file that must be valid. Its order may be wrong, since order carries no meaning."""
    try:
        artifact, findings = examine(parse_json(read_file(path)), subset)
    except MalformedJsonError as error:
        raise ReviewError("malformed-json", path, str(error)) from None
    if faults := [found for found in findings if found.code != "wrong-order"]:
        raise ReviewError("invalid-export", path, _first_of(faults))
    return artifact


def examine(document: Any, subset: bool) -> tuple[Artifact, list[Diagnostic]]:
    """Run the validator, and keep as much of the file as it found sound."""
    entities, findings = read_entities(document)
    if entities is None:
        if type(document) is dict and document.keys() >= _ENVELOPE_KEYS:
            message = "this is the envelope that --output json prints, not a metadata file"
            findings = [review_finding("json-envelope", "$", message)]
        return Artifact([], {}, {}, {}), findings
    findings += topology_findings(entities, subset)
    flows = {
        urn: Flow(urn, flow.position, flow.parts, _aspect(flow, "dataFlowInfo"))
        for urn, flow in entities["dataFlow"].items()
    }
    jobs = {urn: _job(urn, job) for urn, job in entities["dataJob"].items()}
    return Artifact(document, flows, _datasets(entities, jobs.values()), jobs), findings


def _first_of(faults: list[Diagnostic]) -> str:
    first = faults[0]
    if all(fault.code == "dangling-edge" for fault in faults):
        advice = "this command needs a whole export, not a subset"
    elif len(faults) == 1:
        advice = f"{first.fix}"
    else:
        advice = f"`streamt datahub check` lists {count(len(faults) - 1, 'more error')}"
    return f"{first.code} at {first.location}: {first.message}; {advice}"


def _described(aspect: Json) -> Facts:
    return {"name": aspect["name"], "description": aspect.get("description")}


def _aspect(entity: Entity, name: str) -> Json:
    return entity.aspects.get(name, (0, None))[1] or {}


def _job(urn: str, job: Entity) -> Job:
    lineage = _aspect(job, "dataJobInputOutput")
    inputs = [edge["destinationUrn"] for edge in lineage.get("inputDatasetEdges", ())]
    outputs = [edge["destinationUrn"] for edge in lineage.get("outputDatasetEdges", ())]
    return Job(urn, job.position, job.parts, _aspect(job, "dataJobInfo"), inputs, outputs)


def _datasets(entities: Entities, jobs: Collection[Job]) -> dict[str, Dataset]:
    virtual = {urn for job in jobs if job.info and job.kind == "gateway" for urn in job.outputs}
    datasets = {
        urn: Dataset(
            urn,
            entity.position,
            entity.parts,
            _aspect(entity, "datasetProperties"),
            _declared_instance(entity),
            urn in virtual,
        )
        for urn, entity in entities["dataset"].items()
    }
    outside: dict[str, Dataset] = {}
    for job in jobs:
        for urn in job.inputs + job.outputs:
            if urn not in datasets and urn not in outside:
                with suppress(grammar.MalformedUrnError):  # The validator has reported it.
                    parts = grammar.parse_dataset(urn)
                    outside[urn] = Dataset(urn, job.position, parts, {}, None, urn in virtual)
    if outside:
        datasets |= _with_instances(outside.values(), datasets.values())
    return datasets


def _declared_instance(dataset: Entity) -> str | None:
    if "dataPlatformInstance" not in dataset.aspects:
        return ""
    instance = _aspect(dataset, "dataPlatformInstance").get("instance", "").partition(",")[2][:-1]
    return instance if instance and dataset.parts.name.startswith(f"{instance}.") else None


def _with_instances(
    outside: Collection[Dataset], inside: Collection[Dataset]
) -> dict[str, Dataset]:
    """A transport has one instance, so its other datasets may tell an outside dataset's."""
    told = {(dataset.is_virtual, dataset.parts.platform): dataset.instance for dataset in inside}
    first_prefix: dict[tuple[bool, str], str] = {}
    for dataset in outside:
        home = dataset.is_virtual, dataset.parts.platform
        prefix, dot, _ = dataset.parts.name.partition(".")
        if not dot or first_prefix.setdefault(home, prefix) != prefix:
            told.setdefault(home, "")  # An instance would stand in front of every name.
    completed = {}
    for dataset in outside:
        instance = told.get((dataset.is_virtual, dataset.parts.platform))
        fits = not instance or dataset.parts.name.startswith(f"{instance}.")
        completed[dataset.urn] = dataset._replace(instance=instance if fits else None)
    return completed

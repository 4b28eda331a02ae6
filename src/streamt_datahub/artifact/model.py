"""What a metadata file says, as a flow, datasets and jobs. A position is an index in its array."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from streamt_datahub.artifact.records import Json, member, texts
from streamt_datahub.artifact.urns import DatasetUrn, Field, FlowUrn, parse_field, without_instance
from streamt_datahub.datahub.patches import CONTRACT_STATUS
from streamt_datahub.datahub.urns import encode
from streamt_datahub.datahub.validate.grammar import spells

Format = Literal["export", "build", "retirement", "dump"]


class Flow(NamedTuple):
    urn: str
    position: int
    parts: FlowUrn
    name: str
    description: str | None


class Slots(NamedTuple):
    """The URNs that a build attributes to its flow."""

    tags: tuple[str, ...]
    owners: tuple[str, ...]


class Dataset(NamedTuple):
    urn: str
    position: int
    parts: DatasetUrn
    # The instance, where "" is none. If the file does not record it, each that it may be.
    instances: tuple[str, ...]
    # Of datasetProperties: the whole aspect, or in a build what its patch adds.
    properties: Json
    kind: Literal["topic", "virtual topic", "destination"] = "topic"
    # Of its source or model. A build records only that of a model with a job.
    logical_name: str = ""
    # False for one that only an edge of a subset names.
    is_declared: bool = True
    slots: Slots | None = None
    # The fields of schemaMetadata.
    schema: list[Any] | None = None
    # Its instance, if the file has a topic of the same name on another cluster.
    shown_instance: str | None = None

    @property
    def instance(self) -> str | None:
        return self.instances[0] if len(self.instances) == 1 else None

    @property
    def topic(self) -> str:
        """As the URN spells it. An instance that the file does not record stays in front."""
        return without_instance(self.instances[0], self.parts.name)

    @property
    def possible_topics(self) -> dict[str, str]:
        """The topic under each possible instance."""
        return {each: without_instance(each, self.parts.name) for each in self.instances}

    @property
    def name(self) -> str:
        return self.logical_name or self.topic

    @property
    def is_named_for_topic(self) -> bool:
        return spells(self.topic, self.name)

    @property
    def is_virtual(self) -> bool:
        return self.kind == "virtual topic"

    @property
    def schema_columns(self) -> set[str]:
        """As a field's URN spells them."""
        return {encode(field["fieldPath"]) for field in self.schema or ()}

    @property
    def description(self) -> str | None:
        return member(self.properties, "description", str) or None

    @property
    def contract(self) -> str | None:
        return member(self.properties.get("customProperties"), CONTRACT_STATUS, str) or None


@dataclass(frozen=True)
class Columns:
    """A job's column lineage. It is taken apart on first use, since most commands never ask."""

    # complete, partial or unknown; None where the file has no column lineage for the job.
    state: str | None
    lineage: Json

    @property
    def is_listed(self) -> bool:
        return self.state in ("complete", "partial")

    @property
    def is_complete(self) -> bool:
        return self.state == "complete"

    @cached_property
    def reads(self) -> dict[str, set[str]]:
        """The columns that are read anywhere in the SQL, by the URN of their dataset."""
        reads: dict[str, set[str]] = {}
        for dataset_urn, column in map(parse_field, texts(self.lineage, "inputDatasetFields")):
            reads.setdefault(dataset_urn, set()).add(column)
        return reads

    @cached_property
    def origins(self) -> dict[Field, list[Field]]:
        """Every named output, with the input columns in its expression."""
        origins: dict[Field, list[Field]] = {
            parse_field(urn): [] for urn in texts(self.lineage, "outputDatasetFields")
        }
        for entry in member(self.lineage, "fineGrainedLineages", list):
            for urn in texts(entry, "downstreams"):
                origins[parse_field(urn)] = list(map(parse_field, texts(entry, "upstreams")))
        return origins


class Job(NamedTuple):
    """A model's job, or an exposure: those have the kind `exposure` or `dashboard`."""

    urn: str
    position: int
    name: str
    kind: str
    description: str | None
    inputs: list[str]
    outputs: list[str]
    columns: Columns
    subtype: str | None
    contract: str | None
    slots: Slots | None

    @property
    def is_exposure(self) -> bool:
        return self.kind in ("exposure", "dashboard")

    @property
    def own_topic(self) -> str | None:
        """The URN of the one topic that a model's job writes. Sinks and exposures have none."""
        has_one = self.outputs and not self.is_exposure and self.kind != "connect"
        return self.outputs[0] if has_one else None


Node = Flow | Dataset | Job


class Artifact(NamedTuple):
    """Entities by URN."""

    format: Format
    proposals: list[Any]
    flows: dict[str, Flow]
    datasets: dict[str, Dataset]
    jobs: dict[str, Job]
    # The names of aspects that streamt does not write, which are passed over.
    other_aspects: frozenset[str] = frozenset()

    @property
    def is_build(self) -> bool:
        return self.format == "build"

    @property
    def flow(self) -> Flow:
        """The one flow of a valid build or export."""
        [flow] = self.flows.values()
        return flow

    def nodes(self) -> list[Node]:
        return [*self.flows.values(), *self.datasets.values(), *self.jobs.values()]

    def entity_urns(self) -> set[str]:
        """What an ingest of this file writes, tags aside."""
        declared = (urn for urn, dataset in self.datasets.items() if dataset.is_declared)
        return {*self.flows, *declared, *self.jobs}

    def edges(self) -> list[tuple[str, str]]:
        """(from, to), the way that data flows."""
        reads = [(urn, job.urn) for job in self.jobs.values() for urn in job.inputs]
        return reads + [(job.urn, urn) for job in self.jobs.values() for urn in job.outputs]


def in_file_order(node: Node) -> tuple[int, bool, str]:
    is_dashboard = isinstance(node, Job) and node.kind == "dashboard"
    return (Flow, Dataset, Job).index(type(node)), is_dashboard, node.urn

"""What a metadata file says, as a flow, datasets and jobs. A position is an index in its array."""

from typing import Any, NamedTuple

from streamt_datahub.artifact.records import Json, member
from streamt_datahub.artifact.urns import DatasetUrn, FlowUrn, without_instance
from streamt_datahub.mcp.validate.grammar import spells

# All that an entity says besides its URN and its edges, under the names that users see.
Facts = dict[str, str | None]


class Flow(NamedTuple):
    urn: str
    position: int
    parts: FlowUrn
    name: str
    facts: Facts


class Dataset(NamedTuple):
    """A dataset of the file, or one that only an edge names: that one has no properties."""

    urn: str
    position: int
    parts: DatasetUrn
    # The instance, where "" is none. If the file does not record it, each that it may be.
    instances: tuple[str, ...]
    properties: Json
    kind: str = "topic"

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
        return member(self.properties, "name", str) or self.topic

    @property
    def is_named_for_topic(self) -> bool:
        return spells(self.topic, self.name)

    @property
    def is_virtual(self) -> bool:
        return self.kind == "virtual topic"

    @property
    def facts(self) -> Facts:
        status = member(self.properties, "customProperties", dict).get("streamt.contract.status")
        return {**described(self.properties), "contract": status, "instance": self.instance or None}


class Job(NamedTuple):
    urn: str
    position: int
    name: str
    kind: str
    facts: Facts
    inputs: list[str]
    outputs: list[str]


Node = Flow | Dataset | Job


class Artifact(NamedTuple):
    """Entities by URN."""

    proposals: list[Any]
    flows: dict[str, Flow]
    datasets: dict[str, Dataset]
    jobs: dict[str, Job]

    @property
    def flow(self) -> Flow:
        """The one flow of a valid file."""
        [flow] = self.flows.values()
        return flow

    def nodes(self) -> list[Node]:
        return [*self.flows.values(), *self.datasets.values(), *self.jobs.values()]

    def entity_urns(self) -> set[str]:
        """What an ingest of this file writes."""
        written = (urn for urn, dataset in self.datasets.items() if dataset.properties)
        return {*self.flows, *written, *self.jobs}

    def edges(self) -> list[tuple[str, str]]:
        """(from, to), the way that data flows."""
        reads = [(urn, job.urn) for job in self.jobs.values() for urn in job.inputs]
        return reads + [(job.urn, urn) for job in self.jobs.values() for urn in job.outputs]


def described(aspect: Json) -> Facts:
    return {"name": aspect.get("name"), "description": aspect.get("description")}

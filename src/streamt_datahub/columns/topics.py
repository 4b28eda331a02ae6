"""A topic as one project declares it, and what tracing learns of it from all projects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from streamt_datahub.catalog import Process
from streamt_datahub.columns import jobs, records
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import Field, Relation
from streamt_datahub.details import Declaration, Query, SqlText
from streamt_datahub.model import DatasetId, Record


class Topic(NamedTuple):
    """A source, or a model that has a topic, as its project declares it."""

    id: DatasetId
    declared: Declaration
    job: Process | None
    query: Query | None
    # What a source's Avro schema says.
    schema: Record | None
    # Where its SQL is written. Only a review gives it, and only then are a job's flaws listed.
    written: SqlText | None = None
    # The functions that its project declares, in capitals.
    udfs: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class SharedTopic:
    """What all projects know of one topic."""

    id: DatasetId
    nodes: list[TopicNode] = field(default_factory=list)
    writers: list[TopicNode] = field(default_factory=list)
    # What the jobs of neighbours' files write to it.
    written: list[Record] = field(default_factory=list)
    # The positions of the models that see its record.
    readers: list[int] = field(default_factory=list)
    is_on_circle: bool = False
    # Whether streamt names its columns otherwise than its writer's query does.
    is_misnamed: bool = False
    # The columns that its only writer gives, where that is understood.
    result: Relation | None = None
    # The columns that its readers imply, those of them that no `*` passes on, and the fields.
    implied: set[str] = field(default_factory=set)
    unshared: set[str] = field(default_factory=set)
    holders: dict[str, str] = field(default_factory=dict)

    @property
    def has_one_writer(self) -> bool:
        return len(self.writers) + len(self.written) == 1 and not self.is_on_circle


@dataclass(eq=False, slots=True)
class TopicNode:
    """One project's source or model."""

    topic: Topic
    dataset: SharedTopic
    declared: dict[str, Field]
    is_virtual: bool
    inputs: dict[str, TopicNode] = field(default_factory=dict)
    # As it is written, and as it is deployed. None without SQL.
    statement: jobs.Statement | None = None
    deployed: jobs.Statement = ""
    parser_problems: tuple[Problem, ...] = ()
    # Of a virtual topic, the names in its SELECT list, unless that has a `*`.
    selected: tuple[str, ...] | None = None
    # The outputs that streamt does not know of, each with the input that lists no columns.
    unlisted_by: dict[str, str] = field(default_factory=dict)
    # The names in streamt's table, where they are not those of its query's outputs.
    other_names: frozenset[str] | None = None
    outcome: jobs.Resolution | None = None
    # Its declared list, and its topic's record, as tables.
    listed: Relation | None = None
    table: Relation | None = None
    writes: Record | None = None
    record: Record | None = None

    @property
    def is_writer(self) -> bool:
        return self.is_virtual or self.topic.query is not None

    @property
    def is_flink_job(self) -> bool:
        return self.topic.job is not None and self.topic.job.kind == "flink"

    @property
    def has_no_columns(self) -> bool:
        """Whether the table that streamt creates for it has only the column `_raw`."""
        return not (self.listed if self.topic.declared.is_source else self.topic.query)


def nodes_of(
    topics: Mapping[str, Topic], datasets: dict[DatasetId, SharedTopic]
) -> dict[str, TopicNode]:
    nodes = {}
    for name, topic in sorted(topics.items()):
        dataset = datasets.get(topic.id) or datasets.setdefault(topic.id, SharedTopic(topic.id))
        declared = records.declared_fields(topic.id, topic.declared.columns)
        is_virtual = topic.job is not None and topic.job.kind == "gateway"
        node = nodes[name] = TopicNode(topic, dataset, declared, is_virtual)
        dataset.nodes.append(node)
        if node.is_writer:
            dataset.writers.append(node)
        elif topic.declared.listed:
            node.listed = records.listed_table(topic.id, topic.declared)
        if not topic.query:
            dataset.implied.update(column for column, own in declared.items() if own.origins)
    for node in nodes.values():
        if node.is_virtual and node.topic.job:
            node.inputs = {name: nodes[name] for name in node.topic.job.inputs}
        elif node.topic.query:
            node.inputs = {
                call.dataset: nodes[call.dataset] for call in node.topic.query.placeholders
            }
    return nodes

"""Carries columns through several projects: forward from inputs to outputs, and back from readers.

Each round resolves, in dependency order, the models whose inputs have changed. Only then does it
add the columns that they showed to exist, so the order within a round decides nothing.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, TooLargeError, general_warning
from streamt_datahub.base.memo import Memo, called_once, remembered
from streamt_datahub.columns import flaws, jobs, landing, records
from streamt_datahub.columns.deployment import deployment_problems, unlisted_outputs
from streamt_datahub.columns.order import in_dependency_order
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.relation import ROWTIME, Relation, Rest
from streamt_datahub.columns.statements import parse_all, stack_room
from streamt_datahub.columns.topics import SharedTopic, Topic, TopicNode, nodes_of
from streamt_datahub.columns.warnings import CROWDED, job_warnings
from streamt_datahub.model import ColumnRef, DatasetId, JobColumns, Record

# The columns and fields that all topics may have together.
MAX_WORKSPACE_COLUMNS = 500_000
# The columns that readers show of one open topic, times the topics that a `*` takes them to.
# Past this product, a `*` no longer lists those columns in each topic.
MAX_SHARED = 50_000


class Traced(NamedTuple):
    """One project's columns, by logical name."""

    # In the order of a schema, and with what this project declares of each column.
    records: dict[str, Record]
    jobs: dict[str, JobColumns]
    warnings: list[Diagnostic]


def trace_workspace(
    projects: Sequence[Mapping[str, Topic]],
    written: Iterable[tuple[DatasetId, Record]],
    memo: Memo = None,
) -> list[Traced]:
    """Trace each project's columns. `written` has what each job of a neighbour's file writes."""
    datasets: dict[DatasetId, SharedTopic] = {}
    nodes = [nodes_of(topics, datasets) for topics in projects]
    for key, record in written:
        if key in datasets:
            datasets[key].written.append(record)
    with stack_room():
        workspace = _Workspace(datasets, memo)
        workspace.resolve()
        workspace.make_records()
        return [workspace.traced(each) for each in nodes]


class _Workspace:
    """The topics of all projects, and the models that write them, in dependency order."""

    def __init__(self, datasets: dict[DatasetId, SharedTopic], memo: Memo) -> None:
        self.datasets, self.memo = datasets, memo
        inputs = {
            dataset: [each.dataset for writer in dataset.writers for each in writer.inputs.values()]
            for dataset in datasets.values()
        }
        self.order, on_circles = in_dependency_order(inputs)
        self.models = [writer for dataset in self.order for writer in dataset.writers]
        self.size = 0
        # The open topics whose implied columns are no longer passed on.
        self.crowded: set[SharedTopic] = set()
        for dataset in self.order:
            dataset.is_on_circle = dataset in on_circles
            for record in dataset.written:
                if not dataset.has_one_writer:
                    dataset.implied.update(c.name for c in record.columns.values() if not c.parent)
                elif record.columns:
                    dataset.result = records.relation_of(dataset.id, record, is_in_order=False)
        queries = {m: (m.topic.query, m.is_virtual) for m in self.models if m.topic.query}
        statements = parse_all(queries.values(), memo)
        for position, model in enumerate(self.models):
            if model in queries:
                model.deployed, model.parser_problems = statements[queries[model]]
                model.statement, masks = model.deployed, model.topic.declared.masks
                model.selected = jobs.selected_names(model.statement) if model.is_virtual else None
                if masks and model.is_flink_job and not isinstance(model.deployed, str):
                    model.deployed = jobs.with_masks(model.deployed, masks)
            for each in model.inputs.values():
                if model.is_virtual or not each.listed:
                    each.dataset.readers.append(position)

    def resolve(self) -> None:
        pending = set(range(len(self.models)))
        while pending:
            implied: set[ColumnRef] = set()
            queue = sorted(pending)
            while queue:
                model = self.models[heapq.heappop(queue)]
                if self._run(model, implied):
                    for position in set(model.dataset.readers) - pending:
                        pending.add(position)
                        heapq.heappush(queue, position)
            pending = {position for each in self._add_implied(implied) for position in each.readers}

    def _run(self, model: TopicNode, implied: set[ColumnRef]) -> bool:
        """Resolve one model. Say whether that has changed its topic."""
        dataset, before = model.dataset, model.outcome
        outcome = self._resolution(model)
        if not model.is_virtual:
            for each in model.inputs.values():
                selected = (ColumnRef(each.dataset.id, name) for name in each.selected or ())
                implied.update(outcome.findings.named.keys() & selected)
        model.outcome, result = outcome, outcome.result
        implied |= outcome.findings.implied
        self._count(_width(outcome) - _width(before), model)
        if result and model.is_flink_job and not isinstance(model.deployed, str):
            model.other_names = landing.other_names(
                model.deployed, result, partial(self._inputs, model)
            )
            # The topic then has columns that the query does not name.
            result = Relation([*result.fields, Rest(None)]) if model.other_names else result
        if not dataset.has_one_writer:
            # On a circle, `SELECT *, 1 AS a` would gain a column in every round.
            if result and not (before and dataset.is_on_circle):
                names = result.by_name.keys() - {ROWTIME}
                implied.update(ColumnRef(dataset.id, name) for name in names if name)
            return False
        if result and result.rests:
            # Readers may have implied columns while this model was not yet understood.
            implied.update(filter(None, (_through_star(result, name) for name in dataset.implied)))
        if (result and result.entries) == (dataset.result and dataset.result.entries):
            return False
        dataset.result = result
        _forget_tables(dataset)
        return True

    def _resolution(self, model: TopicNode) -> jobs.Resolution:
        if model.is_virtual:
            ((name, source),) = model.inputs.items()
            tables = {name: self._table(source)}
            run = partial(jobs.run_virtual_topic, model.statement, name, tables[name])
        else:
            tables = self._inputs(model)
            run = partial(jobs.run_query, model.deployed, tables)
        if self.memo is None:
            return run()
        masks = model.topic.declared.masks if model.is_flink_job else ()
        key = (
            (model.topic.query, model.is_virtual, *((each.column, each.method) for each in masks)),
            *((name, table.as_key()) for name, table in tables.items()),
        )
        return remembered(self.memo, key, run)

    def _count(self, columns: int, node: TopicNode) -> None:
        self.size += columns
        if self.size > MAX_WORKSPACE_COLUMNS:
            raise TooLargeError(
                node.topic.declared.location,
                f"the topics have more than {MAX_WORKSPACE_COLUMNS:,} columns and fields in all; "
                "select fewer than * of the widest ones, or resolve fewer projects together",
            )

    def _is_misnamed(self, model: TopicNode) -> bool:
        """Whether its topic has other names than we know. Those of its inputs are decided."""
        result = model.outcome and model.outcome.result
        follows = any(
            each.dataset.is_misnamed and not each.listed for each in model.inputs.values()
        )
        if model.is_virtual:
            return follows
        if not (result and model.is_flink_job) or isinstance(model.deployed, str):
            return False
        if follows and landing.has_star(model.deployed):
            return True
        tables = {name: self._input(model, each) for name, each in model.inputs.items()}
        sources = [name for name, each in model.inputs.items() if each.topic.declared.is_source]
        return landing.is_misnamed(model.deployed, result, tables, sources)

    def _inputs(self, model: TopicNode) -> dict[str, Relation]:
        return {name: self._input(model, each) for name, each in model.inputs.items()}

    def _input(self, model: TopicNode, node: TopicNode) -> Relation:
        """The table through which a model's query reads one of its inputs."""
        if node.selected is not None and model.is_flink_job:
            return records.selected_table(node.dataset.id, self._table(node), node.selected)
        return node.listed or records.with_event_time(
            self._table(node), node.topic.declared.event_time
        )

    def _table(self, node: TopicNode) -> Relation:
        """The record of a node's topic, as a table."""
        if node.table is None:
            dataset, schema = node.dataset, self._schema(node)
            if dataset.result:
                known = dataset.result
            elif schema:
                known = records.relation_of(dataset.id, schema, is_in_order=True)
            elif dataset.writers or dataset.written:
                known = records.NOTHING_KNOWN
            else:
                known = Relation([*node.declared.values(), Rest(None)])
            is_from_sql = bool(dataset.writers or dataset.written)
            node.table = records.topic_table(
                dataset.id, known, node.declared, dataset.implied, is_from_sql
            )
        return node.table

    def _schema(self, node: TopicNode) -> Record | None:
        """The source's schema, unless the topic's writer says what it holds or it has several."""
        dataset = node.dataset
        is_open = (dataset.writers or dataset.written) and not dataset.has_one_writer
        return None if dataset.result or is_open else node.topic.schema

    def _add_implied(self, columns: Iterable[ColumnRef]) -> set[SharedTopic]:
        """Follow each column back through a chain of stars. Return the topics that have grown."""
        new = [each for each in columns if each.path not in self.datasets[each.dataset].implied]
        roots = self._find_crowded(new) if new else {}
        grown = set()
        for first in new:
            dataset = self.datasets[first.dataset]
            if roots[dataset] in self.crowded:
                dataset.unshared.add(first.path)
                continue
            column: ColumnRef | None = first
            while column and column.path not in (dataset := self.datasets[column.dataset]).implied:
                dataset.implied.add(column.path)
                grown.add(dataset)
                column = _through_star(dataset.result or records.NOTHING_KNOWN, column.path)
        for dataset in grown:
            _forget_tables(dataset)
        return grown

    def _find_crowded(self, new: Iterable[ColumnRef]) -> dict[SharedTopic, SharedTopic]:
        """Mark the topics whose implied columns `*` would copy too often, and return the roots.

        A topic's root is the first topic of the chain of `*` that it is in.
        """
        roots: dict[SharedTopic, SharedTopic] = {}
        copies: dict[SharedTopic, list[SharedTopic]] = {}
        for dataset in self.order:
            rests = dataset.result.rests if dataset.result else []
            inputs = [self.datasets[rest.dataset] for rest in rests if rest.dataset]
            roots[dataset] = roots[inputs[0]] if len(inputs) == len(rests) == 1 else dataset
            for each in inputs:
                copies.setdefault(each, []).append(dataset)
        names: dict[SharedTopic, set[str]] = {}
        for key, name in new:
            names.setdefault(roots[self.datasets[key]], set()).add(name)
        for root in sorted(names, key=lambda each: each.id):
            most = MAX_SHARED // len(names[root] | root.implied)
            reached, pending = set[SharedTopic](), [root]
            while pending and len(reached) <= most:
                found = set(copies.get(pending.pop(), ())) - reached
                reached |= found
                pending += found
            if len(reached) > most:
                self.crowded.add(root)
        return roots

    def traced(self, nodes: Mapping[str, TopicNode]) -> Traced:
        traced = Traced({}, {}, [])
        for name, node in nodes.items():
            traced.records[name] = node.record or Record()
            if node.outcome:
                columns = _job_columns(node, node.outcome, self.memo)
                traced.jobs[name] = (
                    columns._replace(is_misnamed=True)
                    if node.is_flink_job and node.dataset.is_misnamed
                    else columns
                )
            declared, job = node.topic.declared, node.topic.job
            kind = job.kind if job else None
            traced.warnings.extend(job_warnings(declared, kind, node.statement, node.outcome))
            if node.dataset in self.crowded:
                traced.warnings.append(
                    general_warning(declared.location, CROWDED, declared.place, "crowded-topic")
                )
        return traced

    def make_records(self) -> None:
        """Give each node its record. A source has that of its topic's writer."""
        for model in self.models:
            for column, holder in model.outcome.findings.holders.items() if model.outcome else ():
                self.datasets[column.dataset].holders[column.path] = holder.path
        self.size = 0
        for dataset in self.order:
            for model in dataset.writers:
                model.writes = _writes(model)
                dataset.is_misnamed |= self._is_misnamed(model)
                model.unlisted_by = unlisted_outputs(model) if model.topic.written else {}
            read = dataset.implied | dataset.unshared
            for node in dataset.nodes:
                known = self._schema(node) or Record()
                if dataset.result:
                    known = (
                        dataset.written[0]
                        if dataset.written
                        else dataset.writers[0].writes or known
                    )
                columns = node.topic.declared.columns
                node.record = records.topic_record(known, columns, read, dataset.holders)
                self._count(len(node.record.columns), node)


def _width(outcome: jobs.Resolution | None) -> int:
    return len(outcome.result.fields) if outcome and outcome.result else 0


def _forget_tables(dataset: SharedTopic) -> None:
    for node in dataset.nodes:
        node.table = None


def _through_star(result: Relation, name: str) -> ColumnRef | None:
    """The input column that a `*` must have brought, if the result has a column of this name."""
    if len(result.rests) != 1 or not records.is_unlisted(result, name):
        return None
    dataset = result.rests[0].dataset
    return ColumnRef(dataset, name) if dataset and not result.may_be_generated(name) else None


def _writes(model: TopicNode) -> Record:
    result = model.outcome and model.outcome.result
    # On a circle, the input's record may not be made yet.
    record = next(iter(model.inputs.values())).record if model.is_virtual else None
    if record:
        columns = {n: c._replace(description=None, place=None) for n, c in record.columns.items()}
        return Record(columns, record.is_closed)
    written = records.written_record(result, model.declared) if result else Record()
    return written._replace(is_closed=False) if model.other_names else written


def _job_columns(model: TopicNode, outcome: jobs.Resolution, memo: Memo) -> JobColumns:
    topic, writes = model.topic, model.writes or Record()
    inputs = {each.dataset.id: each.record or Record() for each in model.inputs.values()}
    problems = deployment_problems(model, outcome) if topic.query and topic.written else []
    # The lines of two files would take long to compare, so both must be from the same load.
    key = topic.id, id(topic.written), id(outcome), tuple(writes.columns)
    return called_once(memo, key, _summed_up, topic, outcome, inputs, writes, problems)


def _summed_up(
    topic: Topic,
    outcome: jobs.Resolution,
    inputs: Mapping[DatasetId, Record],
    writes: Record,
    problems: list[Problem],
) -> JobColumns:
    columns = jobs.job_columns(outcome, topic.id, inputs, writes)
    if topic.job and topic.job.kind == "gateway":
        (source,) = inputs
        columns = jobs.with_interceptors(columns, topic.id, source, topic.declared.masks)
    if not (topic.query and topic.written):
        return columns
    return flaws.with_places(columns, outcome, problems, topic.query.sql, topic.written)

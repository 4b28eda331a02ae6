"""Adds the ways that data takes besides a model's declared inputs and its own output.

Those are the topics that a sink's configuration chooses, its dead letter queue, and the topic to
which continuous tests copy offending values. A topic that the project does not declare becomes a
source of it, and is then linked and traced like any other.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from streamt_datahub import catalog
from streamt_datahub.base.errors import Place, deployment_warning, error_at
from streamt_datahub.connect import deployed_config
from streamt_datahub.connect.config import Config, NotDerivedError
from streamt_datahub.connect.connectors import connector_of
from streamt_datahub.connect.reach import (
    address_digest,
    chosen_topics,
    error_topics,
    settings_digest,
)
from streamt_datahub.datahub import ids, urns
from streamt_datahub.details import Declaration, DeclaredAssertion
from streamt_datahub.model import (
    Column,
    ColumnRef,
    Dataset,
    Job,
    JobColumns,
    JobId,
    Pipeline,
    Record,
    Target,
)
from streamt_datahub.project.lint import OTHER_TOPICS
from streamt_datahub.workspace.homes import Home
from streamt_datahub.workspace.load import Project

FAILURE_TOPIC = "_streamt_test_failures"

_OWN_TOPICS = (
    "the sink reads the topics that its config lists, in place of its inputs; "
    "list them under from, and remove topics"
)
_DETAILS = "violation_details"
_FAILURE_COLUMNS = (
    *(Column(name, "STRING") for name in ("test_name", "violation_type", _DETAILS, "record")),
    Column("detected_at", "TIMESTAMP(3)"),
)
# The assertions for which streamt writes a failure. That of not_null can only hold a NULL.
_COPYING = ("accepted_types", "accepted_values", "custom_sql", "range")
_REPORTING = (*_COPYING, "not_null")


def with_undeclared_topics(projects: Sequence[Project], files: Iterable[Pipeline]) -> list[Project]:
    """Give each project its error topics, and each sink the inputs that it really reads."""
    projects = [_with_sources(each, _error_topics_of(each)) for each in projects]
    known = {topic for project in projects for topic in _names_by_topic(project)}
    for file in files:
        known.update(e.physical_name for e in file.datasets.values() if e.kind != "destination")
    topics = sorted(known)
    return [_with_chosen_inputs(each, topics) for each in projects]


def sink_target(project: Project, name: str) -> Target:
    sink, variables = project.details.sinks[name], project.settings.variables
    config = deployed_config(sink, project.details.declarations[name].masks, variables)
    connector, platform, has_known_topics = None, None, False
    with suppress(NotDerivedError):
        connector = connector_of(sink.connector, config)
        platform = connector.platform_for(config)
    with suppress(NotDerivedError):
        chosen_topics(config, [], [FAILURE_TOPIC])  # Any topic shows whether a pattern can be run.
        has_known_topics = True
    return Target(
        platform,
        address_digest(config),
        settings_digest(sink.connector, config),
        has_known_topics,
        config.has("topics.regex"),
        connector is not None,
    )


def error_jobs(
    project: Project, topics: Mapping[str, Dataset], columns: Mapping[str, JobColumns]
) -> list[Job]:
    """A job for each sink's dead letters and each continuous test. The maps are by logical name."""
    queues, tests = _queues(project), _continuous_tests(project)
    if not queues and not tests:
        return []
    by_topic = {topic: topics[name] for topic, name in _names_by_topic(project).items()}
    jobs = [
        _dead_letters(project, sink, [by_topic[each] for each in names if each], topics)
        for sink, names in queues
    ]
    jobs += (_test(project, each, by_topic[FAILURE_TOPIC], topics, columns) for each in tests)
    taken = set(project.job_ids.values())
    for job in jobs:
        if job.id in taken and job.place:
            problem = f"a model is named {job.id.name}, as the job that writes these errors is"
            raise error_at(job.location, f"{problem}; rename the model", job.place)
    return jobs


def with_error_columns(topics: Mapping[str, Dataset], jobs: Iterable[Job]) -> dict[str, Dataset]:
    """The topics, of which each open one also lists what these jobs write to it."""
    by_id, added = {each.id: each for each in topics.values()}, dict[object, list[Job]]()
    for job in jobs:
        for key in job.outputs:
            added.setdefault(key, []).append(job)

    def grown(topic: Dataset) -> Dataset:
        if topic.id not in added or topic.record.is_closed:
            return topic
        columns, keys = dict(topic.record.columns), list(topic.primary_key)
        for job in added[topic.id]:
            for name, column in job.columns.writes.columns.items() if job.columns else ():
                columns.setdefault(name, column._replace(is_closed=False, place=None))
            if job.kind == "dead_letters":
                keys += (name for key in job.inputs for name in by_id[key].primary_key)
        return topic._replace(record=Record(columns), primary_key=tuple(dict.fromkeys(keys)))

    return {name: grown(topic) for name, topic in topics.items()}


def _config(project: Project, sink: str) -> Config:
    return Config(project.details.sinks[sink].config, project.settings.variables)


def _queues(project: Project) -> list[tuple[catalog.Process, list[str | None]]]:
    """Each sink that has error topics, with their names."""
    found = []
    for job in project.catalog.processes:
        sink = project.details.sinks.get(job.name)
        if sink and (names := error_topics(sink.connector, _config(project, job.name), job.name)):
            found.append((job, names))
    return found


def _continuous_tests(project: Project) -> list[list[DeclaredAssertion]]:
    tests: dict[str, list[DeclaredAssertion]] = {}
    for each in project.details.assertions:
        if each.test in project.details.continuous_tests and each.kind in _REPORTING:
            tests.setdefault(each.test, []).append(each)
    return list(tests.values())


def _error_topics_of(project: Project) -> Iterator[tuple[str, str, Place]]:
    for sink, names in _queues(project):
        yield from ((name, sink.location, sink.place) for name in names if name)
    for first, *_ in _continuous_tests(project):
        yield FAILURE_TOPIC, first.location, first.place


def _names_by_topic(project: Project) -> dict[str, str]:
    """The source or model of each topic. Of several, the one on the jobs' own cluster wins."""
    expand, declarations = (
        Config({}, project.settings.variables).expand,
        project.details.declarations,
    )
    datasets = sorted(
        project.catalog.datasets,
        key=lambda each: (
            not declarations[each.name].cluster,
            each.transport == "kafka",
            each.name,
        ),
    )
    return {expand(each.physical_name): each.name for each in datasets}


def _with_sources(project: Project, topics: Iterable[tuple[str, str, Place]]) -> Project:
    """Add a source for each topic that has none. Each comes with the place that names it."""
    if not (topics := sorted(topics)):
        return project
    known, options = _names_by_topic(project), project.settings.options
    homes, declarations = dict(project.homes), dict(project.details.declarations)
    datasets = list(project.catalog.datasets)
    for topic, location, place in topics:
        if topic in known:
            continue
        name = known[topic] = f"{topic} (topic)" if topic in declarations else topic
        key = ids.dataset_id(urns.dataset_urn(options.kafka, topic, options.fabric))
        homes[name] = Home(key, options.kafka.name_prefix[:-1], False)
        declarations[name] = Declaration(True, None, (), None, (), {}, location, place)
        datasets.append(catalog.CatalogDataset(name, "kafka", topic, None, None, location, place))
    return project._replace(
        catalog=project.catalog._replace(datasets=tuple(datasets)),
        details=project.details._replace(declarations=declarations),
        homes=homes,
    )


def _with_chosen_inputs(project: Project, known: Sequence[str]) -> Project:
    configs = {name: _config(project, name) for name in project.details.sinks}
    configs = {
        n: each for n, each in configs.items() if each.has("topics") or each.has("topics.regex")
    }
    if not configs:
        return project
    physical = {each.name: each.physical_name for each in project.catalog.datasets}
    # For each sink, the topics that it reads, each with its name if it is a declared input.
    chosen: dict[catalog.Process, dict[str, str | None]] = {}
    for job in project.catalog.processes:
        if config := configs.get(job.name):
            inputs = {config.expand(physical[name]): name for name in job.inputs}
            with suppress(NotDerivedError):
                if topics := chosen_topics(config, list(inputs), known):
                    chosen[job] = {topic: inputs.get(topic) for topic in topics}
    project = _with_sources(
        project, ((topic, job.location, job.place) for job in chosen for topic in chosen[job])
    )
    names = _names_by_topic(project)
    processes = tuple(
        job._replace(inputs=tuple(sorted(name or names[t] for t, name in chosen[job].items())))
        if job in chosen
        else job
        for job in project.catalog.processes
    )
    # The plain export's warning that these inputs are not followed does not hold here.
    followed = {job.location for job in chosen if not configs[job.name].has("topics.regex")}
    warnings = [
        deployment_warning(each.location, _OWN_TOPICS, each._places[0], "own-topics")
        if each.message == OTHER_TOPICS and each.location in followed
        else each
        for each in project.warnings
    ]
    return project._replace(
        catalog=project.catalog._replace(processes=processes), warnings=warnings
    )


def _job_id(project: Project, kind: str, name: str, location: str, place: Place) -> JobId:
    try:
        return ids.prefixed_job_id(project.id, kind, name)
    except urns.UrnError as error:
        problem = f"the ID of the job that writes its errors {error}; shorten its name"
        raise error_at(location, problem, place) from None


def _dead_letters(
    project: Project, sink: catalog.Process, queues: list[Dataset], topics: Mapping[str, Dataset]
) -> Job:
    """A queue gets each record as it was before the sink's transforms."""
    outputs = tuple(each.id for each in queues)
    inputs = [topics[name] for name in sink.inputs if topics[name].id not in outputs]
    origins: dict[str, set[ColumnRef]] = {}
    written: dict[str, Column] = {}
    for topic in inputs:
        for name, column in topic.record.columns.items():
            written.setdefault(name, column)
            if not column.parent:
                origins.setdefault(name, set()).add(ColumnRef(topic.id, name))
    edges = {ColumnRef(key, name): frozenset(origins[name]) for key in outputs for name in origins}
    is_closed = all(each.record.is_closed for each in inputs)
    owner = project.details.declarations[sink.name].owner
    return Job(
        _job_id(project, "dead_letters", sink.name, sink.location, sink.place),
        sink.name,
        "dead_letters",
        None,
        tuple(dict.fromkeys(each.id for each in inputs)),
        outputs,
        JobColumns(
            "complete" if is_closed and outputs else "partial",
            edges,
            frozenset[ColumnRef]().union(*origins.values()),
            copied=frozenset(edges),
            writes=Record(written, is_closed),
        ),
        owners=(project.labels.owners[owner],) if owner else (),
        location=sink.location,
        place=sink.place,
    )


def _test(
    project: Project,
    assertions: Sequence[DeclaredAssertion],
    failures: Dataset,
    topics: Mapping[str, Dataset],
    columns: Mapping[str, JobColumns],
) -> Job:
    first, copied, is_known = assertions[0], set[ColumnRef](), True
    for each in assertions:
        topic = topics[each.target]
        if each.kind in _COPYING:
            names = each.columns or _first_column(project, each.target, topic, columns)
            copied.update(ColumnRef(topic.id, name) for name in names)
            is_known &= bool(names)
    edges = {ColumnRef(failures.id, each.name): frozenset[ColumnRef]() for each in _FAILURE_COLUMNS}
    edges[ColumnRef(failures.id, _DETAILS)] = frozenset(copied)
    writes = Record({each.name: each for each in _FAILURE_COLUMNS}, is_closed=True)
    return Job(
        _job_id(project, "continuous_test", first.test, first.location, first.place),
        first.test,
        "continuous_test",
        None,
        tuple({topics[each.target].id: None for each in assertions}.keys() - {failures.id}),
        (failures.id,),
        JobColumns("complete" if is_known else "partial", edges, frozenset(copied), writes=writes),
        owners=topics[first.target].owners,
        location=first.location,
        place=first.place,
    )


def _first_column(
    project: Project, name: str, topic: Dataset, columns: Mapping[str, JobColumns]
) -> tuple[str, ...]:
    """The column that custom_sql copies by default, or nothing if it is not known."""
    declared, job = project.details.declarations[name], columns.get(name)
    if declared.is_source:
        return tuple(each.name for each in declared.listed[:1])
    is_known = job and job.writes.is_closed and topic.kind == "topic"
    return tuple(job.writes.columns)[:1] if job and is_known else ()

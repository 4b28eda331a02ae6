"""Resolves projects together into Pipelines: links their sources, and follows columns and classes.

With the origin "format 2", a Pipeline has what the settings let a build write. With "project", it
has all that a review can use.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.base.errors import Diagnostic, general_warning
from streamt_datahub.base.memo import Memo, called_once
from streamt_datahub.base.text import quote
from streamt_datahub.classifications import classify
from streamt_datahub.columns import Topic, Traced, sql_digest, trace_workspace
from streamt_datahub.datahub.build import unknown_columns
from streamt_datahub.details import Declaration, Exposure
from streamt_datahub.model import (
    AppliedMask,
    Assertion,
    Classified,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    JobColumns,
    Label,
    Origin,
    Pipeline,
    ProjectId,
    Record,
)
from streamt_datahub.workspace.homes import Home
from streamt_datahub.workspace.load import Project
from streamt_datahub.workspace.sinks import Written, resolve_sinks
from streamt_datahub.workspace.views import joined_topics, shared_views
from streamt_datahub.workspace.ways_out import (
    error_jobs,
    sink_target,
    with_error_columns,
    with_undeclared_topics,
)

_Keys = Mapping[DatasetId, tuple[str, ...]]

_NO_RECORD = Record()
_LOST_CLASSIFICATION = (
    "a classification is left out, since the topic is not known to have its column; "
    "check the column's name, or declare it in its source"
)
_UNLISTED_VIRTUAL_TOPIC = (
    "this source is a virtual topic of {}, and DataHub will not link the two; "
    "list it in gateway.sources of datahub.yml"
)
_OTHER_HOME = (
    "{} writes a topic of this name on another instance or fabric, so its columns and classes "
    "are not used here; if it is this topic, correct the datahub.yml that has it wrong"
)


def resolve(
    projects: Sequence[Project], files: Sequence[Pipeline], origin: Origin, memo: Memo = None
) -> list[Pipeline]:
    """A Pipeline for each project. `files` are neighbours that were read from DataHub files."""
    projects = with_undeclared_topics(projects, files)
    writers = _writers_by_topic(projects, files)
    projects = [_linked(project, writers, origin) for project in projects]
    written = [
        (job.own_topic, job.columns.writes if job.columns else _NO_RECORD)
        for file in files
        for job in file.jobs.values()
        if job.own_topic
    ]
    traced = trace_workspace([_topics(project, origin) for project in projects], written, memo)
    keys = _primary_keys(projects)
    pipelines = [
        _pipeline_once(*pair, keys, origin, memo) for pair in zip(projects, traced, strict=True)
    ]
    held = classify([*pipelines, *files])
    return [_with_classes(pipeline, held) for pipeline in pipelines]


def _writers_by_topic(
    projects: Iterable[Project], files: Iterable[Pipeline]
) -> dict[str, list[tuple[ProjectId, Home]]]:
    writers: dict[str, list[tuple[ProjectId, Home]]] = {}
    for project in projects:
        for name, _, topic, *_ in project.catalog.datasets:
            if not project.details.declarations[name].is_source:
                writers.setdefault(topic, []).append((project.id, project.homes[name]))
    for file in files:
        for job in file.jobs.values():
            if job.own_topic and (dataset := file.datasets.get(job.own_topic)):
                home = Home(dataset.id, dataset.instances[0], dataset.kind == "virtual topic")
                writers.setdefault(dataset.physical_name, []).append((file.id, home))
    return writers


def _linked(
    project: Project, writers: Mapping[str, list[tuple[ProjectId, Home]]], origin: Origin
) -> Project:
    """Move each source to the written topic that it must be, where no setting decides."""
    homes, warnings = dict(project.homes), list(project.warnings)
    for name, _, topic, *_ in project.catalog.datasets:
        source = project.details.declarations[name]
        if not source.is_source or topic not in writers:
            continue
        others = {
            home: writer
            for writer, home in writers[topic]
            if writer != project.id or (home.is_virtual and not _feeds(project, name, home))
        }
        if not others or any(homes[name].id == home.id for _, home in writers[topic]):
            continue
        candidates = [home for home in others if not home.is_virtual] or list(others)
        home = candidates[0]
        is_reviewed_virtual = home.is_virtual and origin == "project"
        if len(candidates) == 1 and (is_reviewed_virtual or not project.has_settings):
            homes[name] = home
        neighbour = quote(others[home].catalog_id)
        if project.has_settings and home.is_virtual and not project.homes[name].is_virtual:
            code = "unlinked-topic" if origin == "project" else "W000_WARNING"
            message = _UNLISTED_VIRTUAL_TOPIC.format(neighbour)
            places, cause = (source.place,), "unlisted-virtual-topic"
            warnings.append(Diagnostic(source.location, code, message, places, cause=cause))
        elif origin != "project":  # `check` finds this itself, in files too.
            message = _OTHER_HOME.format(neighbour)
            warnings.append(general_warning(source.location, message, source.place, "other-home"))
    return project._replace(homes=homes, warnings=warnings)


def _feeds(project: Project, source: str, home: Home) -> bool:
    """Whether a source is upstream of its own project's model in this home."""
    inputs = {job.name: job.inputs for job in project.catalog.processes}
    reached, pending = set[str](), [name for name in inputs if project.homes.get(name) == home]
    while pending:
        found = set(inputs.get(pending.pop(), ())) - reached
        reached |= found
        pending += found
    return source in reached


def _topics(project: Project, origin: Origin) -> dict[str, Topic]:
    details, jobs = project.details, {job.name: job for job in project.catalog.processes}
    return {
        name: Topic(
            home.id,
            details.declarations[name],
            jobs.get(name),
            details.queries.get(name),
            project.schemas[name].record if name in project.schemas else None,
            details.sql_texts.get(name) if origin == "project" else None,
            details.udfs,
        )
        for name, home in project.homes.items()
    }


def _primary_keys(projects: Sequence[Project]) -> _Keys:
    """The columns in each topic's key: its writer's `primary_key`, through any virtual topics."""
    keys = {
        project.homes[name].id: declared.primary_key
        for project in projects
        for name, declared in project.details.declarations.items()
        if declared.primary_key and name in project.homes
    }
    aliases: dict[DatasetId, list[DatasetId]] = {}
    for project in projects if keys else ():
        for job in project.catalog.processes:
            for name in job.inputs if job.kind == "gateway" else ():
                aliases.setdefault(project.homes[name].id, []).append(project.homes[job.name].id)
    pending = list(keys)
    while pending:
        topic = pending.pop()
        pending += (found := aliases.pop(topic, []))
        keys |= dict.fromkeys(found, keys[topic])
    return keys


def _pipeline_once(
    project: Project, traced: Traced, keys: _Keys, origin: Origin, memo: Memo
) -> Pipeline:
    """Both sides of a `diff` share the Pipeline of a project that the change does not reach."""
    if memo is None:
        return _pipeline(project, traced, keys, origin)
    own_keys = {home.id: keys[home.id] for home in project.homes.values() if home.id in keys}
    # Mappings are equal in any order, so the project must be from the same load, its jobs must
    # be the same objects, and its columns must be in the same order.
    key = (
        id(project.job_ids),
        tuple(map(id, traced.jobs.values())),
        tuple(tuple(each.columns) for each in traced.records.values()),
    )
    shared = called_once(memo, key, _pipeline, project._replace(path=""), traced, own_keys, origin)
    return shared._replace(path=project.path)


def _pipeline(project: Project, traced: Traced, keys: _Keys, origin: Origin) -> Pipeline:
    catalog, settings = project.catalog, project.settings
    warnings = [*project.warnings, *traced.warnings]
    declared = dict(_datasets(project, traced.records, keys))
    views = shared_views(declared)
    topics = joined_topics(declared, views)
    errors = error_jobs(project, topics, traced.jobs)
    topics = with_error_columns(topics, errors)
    sinks = resolve_sinks(project, topics, origin, warnings)
    jobs = [
        *_model_jobs(project, topics, sinks, traced.jobs, origin),
        *(_exposure(each, project, sinks) for each in project.details.exposures),
    ]
    if settings.choices.column_lineage or origin == "project":
        warnings += (
            unknown_columns(job, job.columns.cause)
            for job in jobs
            if job.columns and job.columns.cause and job.columns.state == "unknown"
        )
    if origin != "project":  # In a review, that is the rule unattached-class.
        warnings += _lost_classifications(project, topics | views)
    datasets = {each.id: each for sink in sinks.values() for each in sink.destinations}
    return Pipeline(
        project.id,
        catalog.name,
        catalog.description,
        origin,
        project.path,
        datasets | {each.id: each for each in topics.values()},
        {job.id: job for job in jobs},
        tuple(_assertions(project)),
        {level: project.labels.tags[level] for level in CLASSIFICATIONS},
        settings.domain,
        project.has_settings,
        tuple(warnings),
        project.details.stray_tests,
        views=views,
        error_jobs={job.id: job for job in errors},
    )


def _datasets(
    project: Project, records: Mapping[str, Record], keys: _Keys
) -> Iterator[tuple[str, Dataset]]:
    for name, _, topic, description, contract, location, place in project.catalog.datasets:
        key, instance, is_virtual = project.homes[name]
        declared = project.details.declarations[name]
        schema = project.schemas.get(name)
        dataset = Dataset(
            key,
            "virtual topic" if is_virtual else "topic",
            topic,
            (instance,),
            name,
            declared.is_source,
            description,
            contract,
            *_owners_and_tags(declared, project),
            # A model's own `columns` only describe, so its contract must not be held to them.
            declared.listed if declared.has_contract_columns or not contract else (),
            declared.classifications,
            records.get(name, _NO_RECORD),
            has_schema=bool(schema and schema.record),
            schema=schema,
            settings=None if is_virtual else declared.settings,
            location=location,
            place=place,
            primary_key=declared.primary_key or keys.get(key, ()),
            class_places=declared.class_places,
        )
        yield name, dataset


def _owners_and_tags(
    declared: Declaration, project: Project
) -> tuple[tuple[Label, ...], tuple[Label, ...]]:
    owners, tags = project.labels
    return (
        (owners[declared.owner],) if declared.owner else (),
        tuple([tags[text] for text in declared.tags]),
    )


def _model_jobs(
    project: Project,
    topics: Mapping[str, Dataset],
    sinks: Mapping[str, Written],
    columns: Mapping[str, JobColumns],
    origin: Origin,
) -> Iterator[Job]:
    programs = {}
    if origin == "project":
        programs = {name: sql_digest(*query) for name, query in project.details.queries.items()}
        for name, (connector, config) in project.details.sinks.items():
            programs[name] = _digest(repr((connector, sorted(config.items()))))
    for name, kind, description, input_names, location, place in project.catalog.processes:
        declared = project.details.declarations[name]
        if name in sinks:
            destinations, routes, job_columns, _ = sinks[name]
            outputs, contract = tuple(dict.fromkeys(each.id for each in destinations)), None
        else:
            topic, routes, job_columns = topics[name], None, columns.get(name)
            if job_columns and kind == "flink" and origin == "project":
                job_columns = _with_watermarks(job_columns, input_names, project)
            outputs, contract = (topic.id,), topic.contract
        yield Job(
            project.job_ids[name],
            name,
            kind,
            description,
            tuple({topics[each].id: None for each in input_names}),
            outputs,
            job_columns,
            contract,
            *_owners_and_tags(declared, project),
            input_names=input_names,
            routes=routes,
            rows=sinks[name].rows if name in sinks else {},
            classifications=declared.classifications if name in sinks else {},
            class_places=declared.class_places if name in sinks else {},
            masks={each.column: AppliedMask(each.method, each.place) for each in declared.masks},
            target=sink_target(project, name) if name in sinks and origin == "project" else None,
            sql_digest=programs.get(name),
            location=location,
            place=place,
        )


def _with_watermarks(columns: JobColumns, inputs: Iterable[str], project: Project) -> JobColumns:
    """Add the event time of each source to the columns that a job needs.

    streamt puts a source's `event_time` into the table of every job that reads it.
    """
    for name in inputs:
        source = project.details.declarations[name]
        if source.event_time:
            time = ColumnRef(project.homes[name].id, source.event_time)
            reads = columns.reads if columns.state == "unknown" else columns.reads | {time}
            columns = columns._replace(reads=reads, named=columns.named | {time})
            if source.listed and all(each.name != time.path for each in source.listed):
                columns = columns._replace(refusal=columns.refusal or "missing-column")
    return columns


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _exposure(exposure: Exposure, project: Project, sinks: Mapping[str, Written]) -> Job:
    def datasets(names: Iterable[str]) -> Iterator[DatasetId]:
        """The datasets of these names. A sink stands for its destinations, or else its inputs."""
        for name in names:
            if name not in sinks:
                yield project.homes[name].id
            elif sinks[name].destinations:
                yield from (each.id for each in sinks[name].destinations)
            else:
                [sink] = (each for each in project.catalog.processes if each.name == name)
                yield from datasets(sink.inputs)

    key, outputs = project.exposure_ids[exposure.name], tuple(datasets(exposure.outputs))
    inputs = tuple(dict.fromkeys(datasets(exposure.inputs)))
    return Job(
        key,
        exposure.name,
        "dashboard" if key.is_dashboard else "exposure",
        exposure.description,
        inputs,
        tuple(dict.fromkeys(outputs)),
        _exposure_columns(exposure, project, sinks),
        owners=tuple(project.labels.owners[text] for text in exposure.owners),
        exposure_kind=exposure.kind,
        url=exposure.url,
        sinks=tuple(project.job_ids[name] for name in exposure.inputs if name in sinks),
        location=exposure.location,
        place=exposure.place,
        declared=exposure.columns,
        input_names=exposure.inputs,
    )


def _exposure_columns(
    exposure: Exposure, project: Project, sinks: Mapping[str, Written]
) -> JobColumns | None:
    """The columns that an exposure reads: those it declares, of each input that it consumes."""
    if not exposure.columns:
        return None
    names = [column.name for column in exposure.columns]
    reads = set()
    for name in exposure.consumed:
        if name not in sinks:
            reads |= {ColumnRef(project.homes[name].id, each) for each in names}
            continue
        for table in sinks[name].destinations:
            # A warehouse's column is written in any case, and DataHub has it in one.
            spelled = {each.lower(): each for each in table.record.columns}
            reads |= {
                ColumnRef(table.id, n if n in table.record.columns else spelled.get(n.lower(), n))
                for n in names
            }
    # It may read any column of its other inputs, and what it writes is not known.
    has_other_input = set(exposure.inputs) != set(exposure.consumed) or any(
        name in sinks and not sinks[name].destinations for name in exposure.inputs
    )
    return JobColumns(
        "partial" if exposure.outputs or has_other_input else "complete",
        reads=frozenset(reads),
        named=frozenset(reads),
    )


def _assertions(project: Project) -> Iterator[Assertion]:
    homes = project.homes
    for test, kind, target, columns, location, place, referenced in project.details.assertions:
        column = referenced and ColumnRef(homes[referenced[0]].id, referenced[1])
        yield Assertion(test, kind, homes[target].id, columns, column, location, place)


def _lost_classifications(project: Project, topics: Mapping[str, Dataset]) -> Iterator[Diagnostic]:
    """Warn of a class for a column that neither the topic nor an input of its model has."""
    for name, topic in topics.items():
        if not topic.classifications:
            continue
        declared, query = project.details.declarations[name], project.details.queries.get(name)
        inputs = [topics[call.dataset] for call in query.placeholders] if query else []
        lost = set(topic.classifications).difference(
            (column.name for column in declared.columns if column.is_proctime),
            *(each.record.columns for each in (topic, *inputs)),
        )
        # A class on an open record still follows the data.
        if any(map(topic.record.lacks, lost)):
            yield general_warning(
                declared.location, _LOST_CLASSIFICATION, declared.place, "lost-class"
            )


def _with_classes(
    pipeline: Pipeline, held: Mapping[DatasetId, Mapping[str, Classified]]
) -> Pipeline:
    """Give each dataset the classes that it is found to hold.

    In a build, a dataset also gets the tag of each protected class that it certainly holds.
    """
    datasets = dict(pipeline.datasets)
    for key in datasets.keys() & held.keys():
        levels = {e.level for e in held[key].values() if e.is_certain and not e.is_masked}
        tagged = PROTECTED if pipeline.origin == "format 2" else ()
        tags = tuple(pipeline.class_tags[level] for level in tagged if level in levels)
        datasets[key] = datasets[key]._replace(classified=held[key], tags=datasets[key].tags + tags)
    return pipeline._replace(datasets=datasets)

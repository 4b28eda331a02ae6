"""Works out what streamt deploys for the declarations, and checks that they form a pipeline."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from typing import cast

from streamt_datahub.base.errors import (
    Diagnostic,
    error_at,
    general_warning,
    merge_repeats,
)
from streamt_datahub.base.text import did_you_mean, quote, some_names
from streamt_datahub.catalog import Catalog, CatalogDataset, Process, ProcessKind, Transport
from streamt_datahub.documents.fields import errors_without_folded_names
from streamt_datahub.project.declarations import Header, Model, Source, limit_dependencies
from streamt_datahub.project.keys import Materialization
from streamt_datahub.project.lint import sink_warnings
from streamt_datahub.project.reader import ProjectFiles
from streamt_datahub.project.sql import BadCallError, Dependency, Scan, SqlKind, scan

_STRAY_SINK_BLOCK = "a sink or connector block is ignored, because this model is not a sink"
_IGNORED_FROM = (
    "from is ignored beside SQL, and the SQL has no placeholder, so the job has no input; "
    'write {{ source("NAME") }} or {{ ref("NAME") }} in the SQL'
)

_NAME = itemgetter(1)
_INFERRED: dict[SqlKind, Materialization] = {
    "stateful": "flink",
    "passthrough": "topic",
    "other": "virtual_topic",
}
_PROCESS_KINDS: dict[Materialization, ProcessKind] = {
    "topic": "flink",
    "flink": "flink",
    "virtual_topic": "gateway",
    "sink": "connect",
}

Declarations = dict[str, Source | Model]
# A model's name, and what it depends on.
Dependencies = dict[str, tuple[Dependency, ...]]

# A name that runs past the end of its placeholder holds SQL, which no message may quote.
_RUNAWAY_NAME = r"\}\}|\{\{|\)[\s-]*\}|[\r\n]|'.*'"
_SKIPPED_FILES = "; only .yml and .yaml files directly in sources and models are read"


def compile_project(project: ProjectFiles) -> tuple[Catalog, list[Diagnostic]]:
    """Make the catalog, and one warning for each location and cause of ignored input."""
    with errors_without_folded_names(project.ignored):
        return _compile(project)


def _compile(project: ProjectFiles) -> tuple[Catalog, list[Diagnostic]]:
    named = _by_name([*project.sources, *project.models])
    scan_sql = cache(scan)  # Aliases and macros give many models the same text.
    dependencies = {}
    dependency_count = 0

    datasets = [_source_dataset(source) for source in project.sources]
    processes = []
    configured_sinks = []
    warnings = list(project.ignored)
    no_runtime = project.no_runtime
    for model in project.models:
        header = model.header
        scanned = _scanned(model, scan_sql)
        dependencies[header.name] = scanned.dependencies
        dependency_count += len(scanned.dependencies)
        limit_dependencies(dependency_count, model)
        dataset, process = _materialize(model, scanned, project.has_gateway)
        if process:
            processes.append(process)
        if process and model.configured_topics:
            configured_sinks.append((process, model.configured_topics))
        if dataset:
            datasets.append(dataset)
        if dataset and model.has_sink_block:
            warnings.append(
                general_warning(
                    header.location, _STRAY_SINK_BLOCK, header.place, "stray-sink-block"
                )
            )
        if scanned.warning or (model.ignores_from and not scanned.dependencies):
            warning = scanned.warning or _IGNORED_FROM
            warnings.append(
                general_warning(
                    header.location, warning, model.inputs_place, "doubtful-placeholder"
                )
            )
        if no_runtime and _needs_gateway(model, scanned):
            warnings.append(no_runtime)
            no_runtime = None
    _check_dependencies(named, dependencies, project.has_skipped_files)
    warnings += sink_warnings(configured_sinks, datasets)

    headers = [declared.header for declared in named.values()]
    catalog = Catalog(
        project.name,
        project.description,
        tuple(datasets),
        tuple(processes),
        owned_locations=tuple(header.location for header in headers if header.has_owner),
        tagged_locations=tuple(header.location for header in headers if header.has_tags),
        exposure_count=project.exposure_count,
    )
    return catalog, merge_repeats(warnings)


def _source_dataset(source: Source) -> CatalogDataset:
    head = source.header
    return CatalogDataset(
        head.name, "kafka", source.topic, head.description, None, head.location, head.place
    )


def _scanned(model: Model, scan_sql: Callable[[str], Scan]) -> Scan:
    if model.sql is None:
        return Scan(tuple(dict.fromkeys(model.from_entries)), "other")
    try:
        return scan_sql(model.sql)
    except BadCallError as error:
        problem = (
            f"on line {error.line} of the SQL, source() or ref() must take one quoted name and "
            'stand alone, as in {{ ref("NAME") }}'
        )
        location = f"{model.header.location}/{model.inputs_key}"
        raise error_at(location, problem, model.inputs_place) from None


def _materialize(
    model: Model, scanned: Scan, runtime_has_gateway: bool
) -> tuple[CatalogDataset | None, Process | None]:
    dependencies = scanned.dependencies
    materialization = _materialization(model, scanned.kind, runtime_has_gateway)
    header = model.header
    name, description = header.name, header.description
    location, place = header.location, header.place
    if problem := _contradiction(model) or _unmet_need(model, materialization, len(dependencies)):
        raise error_at(location, problem, place)

    dataset = process = None
    if materialization != "sink":
        transport: Transport = "gateway" if materialization == "virtual_topic" else "kafka"
        alias = model.virtual_topic if transport == "gateway" else None
        physical = alias or model.topic or name
        dataset = CatalogDataset(
            name, transport, physical, description, model.contract, location, place
        )
    if materialization != "topic" or model.sql:
        inputs = tuple(map(_NAME, dependencies))
        kind = model.executor or _PROCESS_KINDS[materialization]
        process = Process(name, kind, description, inputs, location, place)
    return dataset, process


def _needs_gateway(model: Model, scanned: Scan) -> bool:
    """Whether the model is a virtual topic with a Gateway, and a Flink job without."""
    return _materialization(model, scanned.kind, True) != _materialization(
        model, scanned.kind, False
    )


def _materialization(model: Model, sql_kind: SqlKind, runtime_has_gateway: bool) -> Materialization:
    if model.has_virtual_topic:
        return model.materialized or "virtual_topic"
    wanted = model.materialized or (_INFERRED[sql_kind] if model.sql else "topic")
    # With no Gateway to serve it, streamt runs even an explicit virtual topic on Flink.
    return "flink" if wanted == "virtual_topic" and not runtime_has_gateway else wanted


def _contradiction(model: Model) -> str | None:
    if model.topic and model.virtual_topic and model.topic != model.virtual_topic:
        return (
            f"gateway.virtual_topic.name {quote(model.virtual_topic)} and topic.name "
            f"{quote(model.topic)} differ; keep one"
        )
    if not model.executor:
        return None
    executor = f"executor: {model.executor}"
    if model.materialized not in ("topic", model.executor):
        return f"{executor} cannot run a model materialized as {model.materialized}"
    if model.has_gateway or model.has_sink_block:
        block = "gateway" if model.has_gateway else "sink or connector"
        return f"{executor} cannot stand beside a {block} block; remove one of them"
    return None if model.sql else f"{executor} needs SQL; add sql or macro"


def _unmet_need(model: Model, materialization: Materialization, inputs: int) -> str | None:
    if materialization == "virtual_topic" and inputs != 1:
        return (
            f"a virtual topic needs exactly one dependency, and this model has {inputs}; "
            "change that, or set materialized: flink"
        )
    if model.executor == "kafka_streams" and inputs != 1:
        return f"executor: kafka_streams needs exactly one dependency, and this model has {inputs}"
    if materialization == "sink" and not model.has_sink_block:
        return (
            "a sink needs a sink or connector block; a model with from and no SQL is a sink "
            "unless materialized says otherwise"
        )
    if materialization == "sink" and not inputs:
        return "a sink needs a dependency; name one under from"
    return None


def _by_name(declarations: Iterable[Source | Model]) -> Declarations:
    named: Declarations = {}
    for declared in declarations:
        header = declared.header
        first = named.setdefault(header.name, declared)
        if first is not declared:
            problem = _name_clash(first.header, header)
            raise error_at(header.location, problem, header.place, first.header.place)
    return named


def _name_clash(first: Header, second: Header) -> str:
    where = "" if first.place.file == second.place.file else " of another file"
    clash = "is declared twice" if first.location == second.location else "is also a source's name"
    return (
        f"{quote(second.name)} {clash}, first on line {first.place.line}{where}; rename one, "
        "since sources and models share one set of names"
    )


def _check_dependencies(named: Declarations, dependencies: Dependencies, skipped: bool) -> None:
    """Refuse a dependency that cannot be read, or a cycle. `skipped`: some files were not read."""
    # Most models follow all that they read. Those are in order, and can be in no cycle.
    readable = {("source", name) for name in named.keys() - dependencies.keys()}
    others = {}
    for name, wanted in dependencies.items():
        model = cast(Model, named[name])
        if readable.issuperset(wanted):
            if model.materialized != "sink":
                readable.add(("ref", name))
            continue
        others[name] = wanted
        for dependency in wanted:
            if problem := _dependency_problem(name, dependency, named, skipped):
                raise error_at(model.header.location, problem, model.inputs_place)
    _refuse_cycle(named, others)


def _dependency_problem(
    reader: str, dependency: Dependency, named: Declarations, skipped: bool
) -> str | None:
    kind, name = dependency
    target = named.get(name)
    if target is None:
        return _unknown(kind, name, named, _SKIPPED_FILES if skipped else "")
    if isinstance(target, Source):
        if kind == "source":
            return None
        return (
            f"{quote(name)} is a source, not a model; write {quote(f'- source: {name}')} under "
            "from, or source() in SQL"
        )
    if kind == "source":
        return f"{quote(name)} is a model, not a source; use ref"
    if name == reader:
        return f"{quote(name)} depends on itself, which is a cycle"
    if target.materialized == "sink":
        return f"{quote(name)} is a sink, which has no topic to read; depend on its input instead"
    return None


def _unknown(kind: str, name: str, named: Declarations, note: str) -> str:
    """Say that a name is not declared. `note` follows, unless a near name can be offered."""
    if re.search(_RUNAWAY_NAME, name):
        return f"a quote inside source() or ref() is not closed where the name ends; close it{note}"
    noun, wanted = ("source", Source) if kind == "source" else ("model", Model)
    problem = f"there is no {noun} named {quote(name)}"
    candidates = {key: found for key, found in named.items() if isinstance(found, wanted)}
    for key, candidate in candidates.items():
        if candidate.topic == name:
            return f"{problem}; that is the topic of {quote(key)}, so use this name{note}"
    return problem + (did_you_mean(name, candidates) or note)


def _refuse_cycle(named: Declarations, dependencies: Dependencies) -> None:
    # Sorted, so that of several cycles the same one is named whatever the order of declarations.
    graph: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(sorted(dependencies), ()))
    for reader, wanted in dependencies.items():
        for _, name in wanted:
            graph.add(name, reader)
    try:
        graph.prepare()
    except CycleError as error:
        members = error.args[1][:-1]
        start = members.index(min(members))
        members = members[start:] + members[:start]
        header = named[members[0]].header
        problem = f"these models form a cycle, each reading the next: {some_names(members)}"
        raise error_at(header.location, problem, header.place) from None

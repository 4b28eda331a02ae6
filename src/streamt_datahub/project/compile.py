"""Compiles the declarations into the neutral snapshot."""

from collections.abc import Callable
from functools import cache

from streamt_datahub.base.errors import Diagnostic, error_at, general_warning, merge_repeats
from streamt_datahub.catalog import Catalog, Dataset
from streamt_datahub.documents.fields import hiding_folded_names
from streamt_datahub.project import graph
from streamt_datahub.project.declarations import Model, Source
from streamt_datahub.project.lint.topics import sink_warnings
from streamt_datahub.project.load import Project
from streamt_datahub.project.materialize import materialize, needs_gateway
from streamt_datahub.project.sql import BadCallError, Scan, scan

_STRAY_SINK_BLOCK = "a sink or connector block is ignored, because this model is not a sink"
_IGNORED_FROM = (
    "from is ignored beside SQL, and the SQL has no placeholder, so the job has no input; "
    'write {{ source("NAME") }} or {{ ref("NAME") }} in the SQL'
)


def compile_project(project: Project) -> tuple[Catalog, list[Diagnostic]]:
    """The snapshot, and one warning for each location and cause of ignored input."""
    with hiding_folded_names(project.ignored):
        return _compile(project)


def _compile(project: Project) -> tuple[Catalog, list[Diagnostic]]:
    named = graph.by_name([*project.sources, *project.models])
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
        if dependency_count > graph.MOST_DEPENDENCIES:
            raise graph.too_many_dependencies(model)
        dataset, process = materialize(model, scanned, project.has_gateway)
        if process:
            processes.append(process)
        if process and model.configured_topics:
            configured_sinks.append((process, model.configured_topics))
        if dataset:
            datasets.append(dataset)
        if dataset and model.has_sink_block:
            warnings.append(general_warning(header.location, _STRAY_SINK_BLOCK, header.place))
        if scanned.doubt or (model.ignores_from and not scanned.dependencies):
            doubt = scanned.doubt or _IGNORED_FROM
            warnings.append(general_warning(header.location, doubt, model.inputs_place))
        if no_runtime and needs_gateway(model, scanned):
            warnings.append(no_runtime)
            no_runtime = None
    graph.check_dependencies(named, dependencies, project.has_skipped_files)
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


def _source_dataset(source: Source) -> Dataset:
    head = source.header
    return Dataset(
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

"""Loads a project for a build: its catalog, and the details beside it."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from streamt_datahub.base.errors import Diagnostic, merge_repeats
from streamt_datahub.base.system import as_typed
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Declaration, Details, Query
from streamt_datahub.documents.fields import Fields, errors_without_folded_names
from streamt_datahub.project.compile import compile_project
from streamt_datahub.project.details.columns import read_columns
from streamt_datahub.project.details.exposures import read_exposures
from streamt_datahub.project.details.labels import optional_label, read_tags
from streamt_datahub.project.details.repeats import check_repeats
from streamt_datahub.project.details.sinks import sink_reader
from streamt_datahub.project.layout import find_layout
from streamt_datahub.project.reader import Project, load_project
from streamt_datahub.project.sql import find_placeholders


def environment_names(folder: Path) -> list[str] | None:
    """None for a project without environments."""
    files = find_layout(folder).environment_files
    return None if files is None else [as_typed(PurePosixPath(file).stem) for file in files]


def load_details(
    folder: Path, env: str | None, reads_all: bool = False
) -> tuple[Catalog, Details, list[Diagnostic]]:
    """Without `reads_all`, the keys that format 1 has no use for are not looked at."""
    project = load_project(folder, env, for_build=True)
    catalog, warnings = compile_project(project)
    with errors_without_folded_names(warnings):
        details = _read_details(project, warnings)
    return catalog, details, merge_repeats(warnings)


def _read_details(project: Project, warnings: list[Diagnostic]) -> Details:
    sources = dict(_named(project, "sources", warnings))
    models = dict(_named(project, "models", warnings))
    exposures = list(_named(project, "exposures", warnings))
    check_repeats([*sources.values(), *models.values(), *(fields for _, fields in exposures)])
    read_sink = sink_reader(project.files[0])
    sinks, queries = {}, {}
    for model in project.models:
        name = model.header.name
        if model.materialized == "sink":
            sinks[name] = read_sink(models[name])
        elif model.sql:
            queries[name] = Query(model.sql, find_placeholders(model.sql))
    declarations = {
        name: _declaration(fields, name in sources, name in sinks)
        for name, fields in (sources | models).items()
    }
    return Details(declarations, sinks, queries, read_exposures(exposures, declarations, sinks))


def _named(
    project: Project, section: str, warnings: list[Diagnostic]
) -> Iterator[tuple[str, Fields]]:
    for top in project.files:
        for entry in top.entries(section, "name: NAME"):
            name = entry.name("name")
            location = f"{section}/{name}"
            yield name, Fields(entry.members, entry.node, entry.file, location, location, warnings)


def _declaration(fields: Fields, is_source: bool, is_sink: bool) -> Declaration:
    columns, classifications = ((), {}) if is_sink else read_columns(fields, is_source)
    return Declaration(
        is_source,
        optional_label(fields, "owner"),
        read_tags(fields),
        optional_label(fields, "cluster") if is_source else None,
        columns,
        classifications,
        fields.location,
        fields.place,
        columns,
    )

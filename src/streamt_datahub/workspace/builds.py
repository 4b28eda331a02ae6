"""Builds projects beside their neighbours."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError, internal_error
from streamt_datahub.base.system import as_typed, real_path
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.build import MOST_BYTES, build_proposals, estimated_size
from streamt_datahub.datahub.identities import namespaces_by_name
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.validate import validate_build
from streamt_datahub.documents.fields import errors_without_folded_names
from streamt_datahub.model import Origin, Pipeline
from streamt_datahub.workspace.load import Project, find_projects, load_project
from streamt_datahub.workspace.resolve import resolve
from streamt_datahub.workspace.settings_keys import Settings

_TOO_LARGE = (
    f"the build would have more than {MOST_BYTES // 2**20} MiB, which no command could read again; "
    "split the project, or set column_lineage: false and schemas: none in datahub.yml"
)


class Built(NamedTuple):
    pipeline: Pipeline
    # They have passed the validator.
    proposals: list[Json]
    warnings: list[Diagnostic]
    settings: Settings
    # Every project that was resolved with it, itself included.
    workspace: Sequence[Pipeline]


def build_projects(paths: Sequence[str], neighbours: Sequence[str], env: str | None) -> list[Built]:
    """Build every project in or beneath these folders. An error names the project's folder."""
    projects = []
    for folder in _found_projects(paths, "path"):
        with _reported_in(folder):
            projects.append(_load_buildable(folder, env, None, among_others=True))
    return _build(projects, neighbours, env)


def build_project(
    folder: str | os.PathLike[str],
    env: str | None,
    config: str | os.PathLike[str] | None,
    neighbours: Sequence[str],
) -> Built:
    project = _load_buildable(folder, env, config, among_others=bool(neighbours))
    return _build([project], neighbours, env)[0]


def _load_buildable(
    folder: str | os.PathLike[str],
    env: str | None,
    config: str | os.PathLike[str] | None,
    among_others: bool,
) -> Project:
    """Load a project, and refuse it if its settings give its virtual topics no platform."""
    project = load_project(folder, env, config, for_catalog=True, among_others=among_others)
    with errors_without_folded_names(project.warnings):
        namespaces_by_name(project.catalog.datasets, project.settings.options)
    return project


def resolve_beside(
    projects: Sequence[Project], neighbours: Sequence[str], env: str | None, origin: Origin
) -> list[Pipeline]:
    """Resolve projects together with their neighbours, and return the projects' Pipelines first.

    A neighbour that is one of the projects themselves is passed over.
    """
    own_ids = {each.id for each in projects}
    own_folders = {real_path(each.path, "project_dir") for each in projects}
    others: list[Project] = []
    for folder in _found_projects(filter(os.path.isdir, neighbours), "with"):
        if real_path(folder, "with") not in own_folders:
            with _reported_in(folder):
                others.append(load_project(folder, env))
    others = [each for each in others if each.id not in own_ids]
    files = {each.id: each for each in _read_files(neighbours)}
    for key in files.keys() & {*own_ids, *(each.id for each in others)}:
        del files[key]  # A project knows more than its build does.
    with errors_without_folded_names([warning for each in projects for warning in each.warnings]):
        resolved = resolve([*projects, *others], list(files.values()), origin)
    return [*(each.with_error_jobs() for each in resolved), *files.values()]


def _build(projects: Sequence[Project], neighbours: Sequence[str], env: str | None) -> list[Built]:
    pipelines = resolve_beside(projects, neighbours, env, "format 2")
    built = []
    for project, pipeline in zip(projects, pipelines, strict=False):
        if estimated_size(pipeline, project.settings.choices) > MOST_BYTES:
            raise ExportError("project", _TOO_LARGE)
        proposals, warnings = build_proposals(pipeline, project.settings.choices)
        if findings := validate_build(proposals):
            raise internal_error(findings)
        warnings = [*pipeline.warnings, *warnings]
        built.append(Built(pipeline, proposals, warnings, project.settings, pipelines))
    return built


def _read_files(paths: Sequence[str]) -> Iterator[Pipeline]:
    for path in paths:
        if not os.path.isdir(path):
            from streamt_datahub.datahub.read import read_pipeline

            try:
                yield read_pipeline(path)
            except ExportError as error:
                raise ExportError("with", f"{quote(as_typed(path))}: {error.message}") from None


def _found_projects(folders: Iterable[str], location: str) -> list[str]:
    folders = list(folders)
    for folder in folders:
        if not find_projects([folder]):
            problem = f"{quote(as_typed(folder))} holds no folder with a stream_project.yml"
            raise ExportError(location, problem)
    return find_projects(folders)


@contextmanager
def _reported_in(folder: str) -> Iterator[None]:
    try:
        yield
    except ExportError as error:
        message = f"in the project {quote(as_typed(folder))}, {error.message}"
        raise ExportError(error.location, message, error._places) from None

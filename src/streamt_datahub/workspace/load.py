"""Loads project folders, each with its settings, and gives every declaration its ID and labels.

Whatever is wrong with a project on its own is found here, so resolving several rarely fails.
Each kind of file that is read here must also be in the key of same_files.py.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.contents import Contents
from streamt_datahub.base.errors import (
    Diagnostic,
    ExportError,
    deployment_warning,
    error_at,
)
from streamt_datahub.base.system import os_cause, real_path
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.catalog import Catalog
from streamt_datahub.datahub import ids, urns
from streamt_datahub.datahub.identities import jobs_by_urn
from streamt_datahub.details import Details
from streamt_datahub.documents.fields import errors_without_folded_names
from streamt_datahub.model import JobId, ProjectId, TopicSchema
from streamt_datahub.project import reader
from streamt_datahub.project.details import details_of, environment_names
from streamt_datahub.project.folder import PROJECT_FILES
from streamt_datahub.schemas import read_schemas
from streamt_datahub.workspace.homes import Home, find_homes
from streamt_datahub.workspace.labels import Labels, resolve_labels
from streamt_datahub.workspace.problems import Problems
from streamt_datahub.workspace.schema_classes import with_schema_classes
from streamt_datahub.workspace.settings import (
    default_settings,
    has_settings,
    read_settings,
    with_default_id,
)
from streamt_datahub.workspace.settings_keys import Settings

_NO_QUERY = "this Flink model has from and no SQL, so its job cannot run; add sql or macro"


class Project(NamedTuple):
    """One project, before its neighbours are known. The maps are by logical name."""

    path: str
    id: ProjectId
    settings: Settings
    has_settings: bool
    catalog: Catalog
    details: Details
    homes: dict[str, Home]
    job_ids: dict[str, JobId]
    exposure_ids: dict[str, JobId]
    labels: Labels
    schemas: dict[str, TopicSchema]
    warnings: list[Diagnostic]
    # Only if it is loaded to be compared.
    contents: Contents | None = None


def load_project(
    folder: str | os.PathLike[str],
    env: str | None,
    config: str | os.PathLike[str] | None = None,
    *,
    for_catalog: bool = False,
    among_others: bool = True,
    to_compare: bool = False,
) -> Project:
    """Load all that a project and its datahub.yml say.

    A project that is written to a catalog must have all the settings that the catalog needs. A
    review assumes defaults for those, and warns. Among others, a project without environments
    passes over `env`.
    """
    has_environments = environment_names(Path(folder)) is not None
    settings, problems = None, Problems(for_catalog)
    if for_catalog or has_settings(Path(folder)):
        settings, env = read_settings(
            Path(folder), config, env, has_environments, among_others, problems
        )
    read = reader.read_project(Path(folder), env if has_environments else None, for_build=True)
    project = _load(folder, read, settings, problems)
    if not to_compare:
        return project
    from streamt_datahub.workspace.contents import read_contents  # Only `diff` needs it.

    contents = read_contents(Path(folder), read, project.details.queries, project.schemas)
    return project._replace(contents=contents)


def find_projects(folders: Iterable[str]) -> list[str]:
    """The project in each folder, or else every project beneath it, hidden folders aside."""
    found: dict[Path, str] = {}
    for folder in folders:
        for path in _projects_beneath(folder):
            found.setdefault(real_path(path, "project_dir"), path)
    return list(found.values())


def _projects_beneath(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        """Refuse a folder that cannot be listed, since it might hold a reader that breaks."""
        raise ExportError(str(error.filename), f"cannot open the folder: {os_cause(error)}")

    visited = set()
    for parent, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        is_project = any(name in files for name in PROJECT_FILES)
        if is_project:
            yield os.path.normpath(parent)
        is_last = (is_project and parent == top) or real in visited
        folders[:] = [] if is_last else sorted(each for each in folders if each[0] != ".")
        visited.add(real)


def _load(
    folder: str | os.PathLike[str],
    read: reader.ProjectFiles,
    given: Settings | None,
    problems: Problems,
) -> Project:
    catalog, details, found = details_of(Path(folder), read)
    warnings = problems.warnings
    with errors_without_folded_names(found):
        settings = with_default_id(given or default_settings(), catalog.name)
        _check_named_declarations(details, settings, problems)
        homes = find_homes(catalog, details, settings, problems)
        warnings += (
            deployment_warning(job.location, _NO_QUERY, job.place, "no-query")
            for job in catalog.processes
            if job.kind == "flink" and job.name not in details.queries
        )
        labels = resolve_labels(details, settings, problems)
        project_id = ProjectId(urns.encode(settings.catalog_id), settings.options.fabric)
        job_ids = {
            job.name: JobId(project_id, urns.encode(job.name))
            for job in jobs_by_urn(catalog.processes, settings.options).values()
        }
        exposure_ids = _exposure_ids(details, project_id, set(job_ids.values()))
        schemas = read_schemas(catalog, details, Path(folder), settings.avro_dir, warnings)
        details = with_schema_classes(details, schemas, settings.classes, warnings)
    # A datahub.yml without a catalog ID is there for the review alone, and is never built.
    if has_catalog_id := bool(given and given.catalog_id):
        warnings += problems.build_warnings()
    return Project(
        os.fspath(folder),
        project_id,
        settings,
        has_catalog_id,
        catalog,
        details,
        homes,
        job_ids,
        exposure_ids,
        labels,
        schemas,
        warnings + found,
    )


def _check_named_declarations(details: Details, settings: Settings, problems: Problems) -> None:
    """Find settings that name a sink or a source which the project lacks."""
    for name, _, location, place in settings.all_sinks:
        if name not in details.sinks:
            hint = did_you_mean(name, details.sinks) or "; remove the entry"
            problem = f"sinks lists {quote(name)}, which is no sink of the project{hint}"
            problems.stop_build(error_at(location, problem, place))
    for name, place in settings.gateway_sources.items():
        if name not in details.declarations or not details.declarations[name].is_source:
            sources = (other for other, each in details.declarations.items() if each.is_source)
            hint = did_you_mean(name, sources) or "; remove the entry"
            problem = f"gateway.sources lists {quote(name)}, which is no source of the project"
            problems.stop_build(error_at("config/gateway/sources", problem + hint, place))


def _exposure_ids(details: Details, project: ProjectId, taken: set[JobId]) -> dict[str, JobId]:
    found = {}
    # Sorted, so that the same exposure is reported whatever the order of declarations.
    for exposure in sorted(details.exposures, key=lambda each: each.name):
        is_dashboard = exposure.kind == "dashboard" and not exposure.outputs
        try:
            key = found[exposure.name] = ids.exposure_id(project, exposure.name, is_dashboard)
        except urns.UrnError as error:
            problem = f"the exposure's ID {error}; shorten its name"
            raise error_at(exposure.location, problem, exposure.place) from None
        if key in taken:
            problem = "the exposure would share its URN with another one, or with a model's job"
            raise error_at(exposure.location, f"{problem}; rename it", exposure.place)
        taken.add(key)
    return found

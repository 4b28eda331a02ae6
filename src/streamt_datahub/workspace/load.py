"""Loads project folders, each with its settings, and gives every declaration its ID and labels.

Whatever is wrong with a project on its own is found here, so resolving several rarely fails.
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
    general_warning,
)
from streamt_datahub.base.system import os_cause, real_path
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.catalog import Catalog
from streamt_datahub.datahub import ids, urns
from streamt_datahub.datahub.identities import datasets_by_urn, jobs_by_urn, namespaces_by_name
from streamt_datahub.details import Details
from streamt_datahub.documents.fields import errors_without_folded_names
from streamt_datahub.model import DatasetId, JobId, ProjectId, TopicSchema
from streamt_datahub.project import reader
from streamt_datahub.project.details import details_of, environment_names
from streamt_datahub.project.folder import PROJECT_FILES
from streamt_datahub.schemas import read_schemas
from streamt_datahub.workspace.labels import Labels, resolve_labels
from streamt_datahub.workspace.settings import (
    DEFAULT_GATEWAY,
    default_settings,
    has_settings,
    read_settings,
)
from streamt_datahub.workspace.settings_keys import Settings

_IN_ENVIRONMENT = " (an environment with a kafka of its own needs clusters of its own)"
_UNLISTED_CLUSTER = (
    "this source's cluster is not in kafka.clusters of datahub.yml; "
    f"add it with its platform instance, or with null if it has no instance{_IN_ENVIRONMENT}"
)
_SEVERAL_CLUSTERS = (
    "the sources name more than one cluster; "
    f"give each its platform instance in kafka.clusters of datahub.yml{_IN_ENVIRONMENT}"
)
_INSTANCE_NAMED_NONE = (
    "the platform instance of this source's cluster is the text 'none'; "
    "for no instance, write null in kafka.clusters of datahub.yml"
)
_OTHER_CLUSTER = (
    "this source is on another instance than the models, but streamt's jobs read it from "
    "runtime.kafka, whatever its cluster; check that the topic is mirrored there"
)
_NO_QUERY = "this Flink model has from and no SQL, so its job cannot run; add sql or macro"


class Home(NamedTuple):
    """Where a source's or a model's topic is."""

    id: DatasetId
    instance: str
    is_virtual: bool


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

    A project that is written to a catalog must have settings; a review assumes defaults. Among
    others, a project without environments passes over `env`.
    """
    has_environments = environment_names(Path(folder)) is not None
    settings, warnings = None, list[Diagnostic]()
    if for_catalog or has_settings(Path(folder)):
        settings, env, warnings = read_settings(
            Path(folder), config, env, has_environments, among_others
        )
    read = reader.read_project(Path(folder), env if has_environments else None, for_build=True)
    project = _load(folder, read, settings, warnings)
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
        """A folder that is passed over might hold a reader that breaks."""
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
    read: reader.Project,
    given: Settings | None,
    warnings: list[Diagnostic],
) -> Project:
    catalog, details, found = details_of(Path(folder), read)
    with errors_without_folded_names(found):
        settings = given or default_settings(catalog.name)
        _check_named_declarations(details, settings)
        homes = _homes(catalog, details, settings, given is not None, warnings)
        warnings += (
            deployment_warning(job.location, _NO_QUERY, job.place)
            for job in catalog.processes
            if job.kind == "flink" and job.name not in details.queries
        )
        labels = resolve_labels(details, settings, warnings)
        project_id = ProjectId(urns.encode(settings.catalog_id), settings.options.fabric)
        job_ids = {
            job.name: JobId(project_id, urns.encode(job.name))
            for job in jobs_by_urn(catalog.processes, settings.options).values()
        }
        exposure_ids = _exposure_ids(details, project_id, set(job_ids.values()))
        schemas = read_schemas(catalog, details, Path(folder), settings.avro_dir, warnings)
    return Project(
        os.fspath(folder),
        project_id,
        settings,
        given is not None,
        catalog,
        details,
        homes,
        job_ids,
        exposure_ids,
        labels,
        schemas,
        warnings + found,
    )


def _check_named_declarations(details: Details, settings: Settings) -> None:
    """Refuse settings that name a sink or a source which the project lacks."""
    for name, _, location, place in settings.all_sinks:
        if name not in details.sinks:
            hint = did_you_mean(name, details.sinks) or "; remove the entry"
            problem = f"sinks lists {quote(name)}, which is no sink of the project{hint}"
            raise error_at(location, problem, place)
    for name, place in settings.gateway_sources.items():
        if name not in details.declarations or not details.declarations[name].is_source:
            sources = (other for other, each in details.declarations.items() if each.is_source)
            hint = did_you_mean(name, sources) or "; remove the entry"
            problem = f"gateway.sources lists {quote(name)}, which is no source of the project"
            raise error_at("config/gateway/sources", problem + hint, place)


def _homes(
    catalog: Catalog,
    details: Details,
    settings: Settings,
    has_clusters: bool,
    warnings: list[Diagnostic],
) -> dict[str, Home]:
    options = settings.options._replace(gateway=settings.options.gateway or DEFAULT_GATEWAY)
    virtual = settings.gateway_sources
    datasets = [
        each._replace(transport="gateway") if each.name in virtual else each
        for each in catalog.datasets
    ]
    namespaces = namespaces_by_name(datasets, options)
    if has_clusters:
        namespaces |= _cluster_namespaces(catalog, details, settings, warnings)
    return {
        each.name: Home(
            ids.dataset_id(urn), namespaces[each.name].name_prefix[:-1], each.transport != "kafka"
        )
        for urn, each in datasets_by_urn(datasets, namespaces, options).items()
    }


def _cluster_namespaces(
    catalog: Catalog, details: Details, settings: Settings, warnings: list[Diagnostic]
) -> dict[str, urns.Namespace]:
    """The namespace of each source whose cluster the settings list."""
    # Sorted, so that the same source is reported whatever the order of declarations.
    named = sorted(
        (name, each.cluster)
        for name, each in details.declarations.items()
        if each.cluster and name not in settings.gateway_sources
    )
    read_by_jobs = {name for job in catalog.processes for name in job.inputs} if named else ()
    namespaces = {}
    for name, cluster in named:
        source = details.declarations[name]
        location = f"{source.location}/cluster"
        if settings.clusters is None:
            if cluster != named[0][1]:
                raise ExportError(location, _SEVERAL_CLUSTERS, (source.place,))
            namespace = settings.options.kafka
        elif cluster in settings.clusters:
            namespace = namespaces[name] = settings.clusters[cluster]
        else:
            raise ExportError(location, _UNLISTED_CLUSTER, (source.place,))
        # Other keys of datahub.yml take the word `none`, and here it is a name.
        if namespace.name_prefix.lower() == "none.":
            warnings.append(general_warning(location, _INSTANCE_NAMED_NONE, source.place))
        elif namespace != settings.options.kafka and name in read_by_jobs:
            warnings.append(deployment_warning(location, _OTHER_CLUSTER, source.place))
    return namespaces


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

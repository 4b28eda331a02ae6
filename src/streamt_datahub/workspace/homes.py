"""Decides which dataset each source and model names: its platform, its instance and its topic."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from streamt_datahub.base.errors import (
    ExportError,
    deployment_warning,
    error_at,
    general_warning,
)
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import Catalog, CatalogDataset
from streamt_datahub.datahub import ids, urns
from streamt_datahub.datahub.identities import datasets_by_urn, namespaces_by_name
from streamt_datahub.details import Details
from streamt_datahub.model import DatasetId
from streamt_datahub.workspace.problems import Problems
from streamt_datahub.workspace.settings import DEFAULT_GATEWAY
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


class Home(NamedTuple):
    """Where a source's or a model's topic is."""

    id: DatasetId
    instance: str
    is_virtual: bool


def find_homes(
    catalog: Catalog,
    details: Details,
    settings: Settings,
    problems: Problems,
) -> dict[str, Home]:
    """The home of each source and model, by name. Sources may share one, also with a model."""
    options = settings.options._replace(gateway=settings.options.gateway or DEFAULT_GATEWAY)
    if not problems.for_catalog:  # `build` asks for this itself, since OpenLineage can do without.
        try:
            namespaces_by_name(catalog.datasets, settings.options)
        except ExportError as error:
            problems.stop_build(error)
    datasets = [
        each._replace(transport="gateway") if each.name in settings.gateway_sources else each
        for each in catalog.datasets
    ]
    namespaces = namespaces_by_name(datasets, options)
    namespaces |= _cluster_namespaces(catalog, details, settings, problems)
    topics = {d.name: (namespaces[d.name], d.transport, d.physical_name) for d in datasets}
    if has_views := len(set(topics.values())) < len(topics):
        for model, source in _models_that_read_their_topic(catalog, topics):
            namespace = namespaces[source.name] = _mirrored_from(model, source, details, settings)
            topics[source.name] = namespace, source.transport, source.physical_name
            problems.stop_build(_reads_its_topic(model, source))
    distinct = _without_views(datasets, topics, details) if has_views else datasets
    homes = {
        topics[each.name]: Home(
            ids.dataset_id(urn), namespaces[each.name].name_prefix[:-1], each.transport != "kafka"
        )
        for urn, each in datasets_by_urn(distinct, namespaces, options).items()
    }
    return {name: homes[topic] for name, topic in topics.items()}


def _without_views(
    datasets: Sequence[CatalogDataset], topics: Mapping[str, object], details: Details
) -> list[CatalogDataset]:
    """Every model, and one source for each topic that no model names."""
    is_source = {name: each.is_source for name, each in details.declarations.items()}
    sources = {topics[d.name]: d for d in sorted(datasets, reverse=True) if is_source[d.name]}
    models = [each for each in datasets if not is_source[each.name]]
    for each in models:
        sources.pop(topics[each.name], None)
    return [*sources.values(), *models]


def _models_that_read_their_topic(
    catalog: Catalog, topics: Mapping[str, object]
) -> list[tuple[CatalogDataset, CatalogDataset]]:
    named = {each.name: each for each in catalog.datasets}
    return sorted(
        (named[job.name], named[name])
        for job in catalog.processes
        for name in job.inputs
        if topics[name] == topics.get(job.name)
    )


def _mirrored_from(
    model: CatalogDataset, source: CatalogDataset, details: Details, settings: Settings
) -> urns.Namespace:
    """Where a source is whose topic its reader writes: on its cluster, unless settings deny it."""
    cluster = details.declarations[source.name].cluster
    if cluster and cluster not in (settings.clusters or ()):
        with suppress(urns.UrnError):
            return urns.namespace("kafka", cluster)
    raise _reads_its_topic(model, source)


def _reads_its_topic(model: CatalogDataset, source: CatalogDataset) -> ExportError:
    problem = (
        f"the model would write the topic {quote(model.physical_name)}, which it reads as "
        f"{quote(source.location)}; give it a topic of its own or, if their clusters differ, give "
        "each cluster its own instance in kafka.clusters of datahub.yml"
    )
    return error_at(model.location, problem, model.place, source.place)


def _cluster_namespaces(
    catalog: Catalog,
    details: Details,
    settings: Settings,
    problems: Problems,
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
        location, namespace = f"{source.location}/cluster", settings.options.kafka
        if settings.clusters is None:
            if cluster != named[0][1]:
                problems.stop_build(ExportError(location, _SEVERAL_CLUSTERS, (source.place,)))
        elif cluster in settings.clusters:
            namespace = namespaces[name] = settings.clusters[cluster]
        else:
            problems.stop_build(ExportError(location, _UNLISTED_CLUSTER, (source.place,)))
        # Other keys of datahub.yml take the word `none`, and here it is a name.
        if namespace.name_prefix.lower() == "none.":
            problems.warnings.append(
                general_warning(location, _INSTANCE_NAMED_NONE, source.place, "instance-named-none")
            )
        elif namespace != settings.options.kafka and name in read_by_jobs:
            problems.warnings.append(
                deployment_warning(location, _OTHER_CLUSTER, source.place, "other-cluster")
            )
    return namespaces

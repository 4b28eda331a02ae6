"""Checks the options that name a project in DataHub, and gives its datasets and jobs their URNs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from streamt_datahub.base.errors import ExportError, error_at
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import CatalogDataset, Process
from streamt_datahub.datahub import urns


class OptionName(NamedTuple):
    """How an error refers to an option: a flag of the command, or a key of a file."""

    location: str
    name: str


class OptionNames(NamedTuple):
    catalog_id: OptionName
    fabric: OptionName
    kafka_instance: OptionName
    gateway_platform: OptionName
    gateway_instance: OptionName
    # What to do about one topic name on two clusters.
    two_clusters_fix: str


class Options(NamedTuple):
    fabric: str
    flow_urn: str
    kafka: urns.Namespace
    gateway: urns.Namespace | None
    # Two different instance IDs that encode alike; a collision once both have a dataset.
    instances_collide: bool
    labels: OptionNames


def check_options(
    catalog_id: str | None,
    fabric: str | None,
    kafka_instance: str | None,
    gateway_platform: str | None,
    gateway_instance: str | None,
    labels: OptionNames,
) -> Options:
    if catalog_id is None:
        problem = "is required: a stable ID of your choice for this project's DataFlow"
        raise option_error(labels.catalog_id, problem)
    fabric = checked_fabric(fabric, labels.fabric)
    with reported_at(labels.catalog_id):
        flow_urn = urns.flow_urn(catalog_id, fabric)
    with reported_at(labels.kafka_instance):
        kafka = urns.namespace("kafka", kafka_instance)
    gateway = _gateway_namespace(gateway_platform, gateway_instance, labels)
    instances_collide = gateway == kafka and gateway_instance != kafka_instance
    return Options(fabric, flow_urn, kafka, gateway, instances_collide, labels)


def checked_fabric(fabric: str | None, label: OptionName) -> str:
    choices = ", ".join(urns.FABRICS)
    if fabric is None:
        raise option_error(label, f"is required: one of {choices}")
    if fabric not in urns.FABRICS:
        meant = fabric.strip().upper().replace("-", "_")
        hint = f"; did you mean {meant}?" if meant in urns.FABRICS else ""
        raise option_error(label, f"must be exactly one of {choices}{hint}")
    return fabric


def _gateway_namespace(
    platform: str | None, instance: str | None, labels: OptionNames
) -> urns.Namespace | None:
    if platform is None and instance is None:
        return None
    if platform is None or instance is None:
        problem = f"and {labels.gateway_instance.name} go together; give both or neither"
        raise option_error(labels.gateway_platform, problem)
    with reported_at(labels.gateway_platform):
        urns.platform_urn(platform)
    with reported_at(labels.gateway_instance):
        return urns.namespace(platform, instance)


@contextmanager
def reported_at(label: OptionName) -> Iterator[None]:
    """Report a part that cannot stand in a URN as a fault of this option."""
    try:
        yield
    except urns.UrnError as error:
        raise option_error(label, str(error)) from None


def option_error(label: OptionName, problem: str) -> ExportError:
    return ExportError(label.location, f"{label.name} {problem}")


Declared = TypeVar("Declared", CatalogDataset, Process)


def jobs_by_urn(processes: Iterable[Process], options: Options) -> dict[str, Process]:
    jobs: dict[str, Process] = {}
    for process in processes:
        try:
            urn = urns.job_urn(options.flow_urn, process.name)
        except urns.UrnError as error:
            problem = f"the name {quote(process.name)} is a job ID, which {error}"
            raise error_at("models", problem, process.place) from None
        if urn in jobs:
            cause = "DataHub encodes their names alike; rename one"
            raise _collision(jobs[urn], process, "DataJob", cause)
        jobs[urn] = process
    return jobs


def datasets_by_urn(
    datasets: Iterable[CatalogDataset], namespaces: dict[str, urns.Namespace], options: Options
) -> dict[str, CatalogDataset]:
    found: dict[str, CatalogDataset] = {}
    for dataset in datasets:
        try:
            urn = urns.dataset_urn(namespaces[dataset.name], dataset.physical_name, options.fabric)
        except urns.UrnError as error:
            problem = f"the topic {quote(dataset.physical_name)} {error}"
            raise error_at(dataset.location, problem, dataset.place) from None
        if urn in found:
            cause = _shared_urn_cause(found[urn], dataset, namespaces, options)
            raise _collision(found[urn], dataset, "Dataset", cause)
        found[urn] = dataset
    if options.instances_collide and any(d.transport == "gateway" for d in found.values()):
        raise ExportError(
            options.labels.gateway_platform.location,
            "the Gateway instance and the Kafka instance differ, but DataHub encodes them alike; "
            "make them equal or change one",
        )
    return found


def namespaces_by_name(
    datasets: Iterable[CatalogDataset], options: Options
) -> dict[str, urns.Namespace]:
    return {
        each.name: options.kafka if each.transport == "kafka" else _gateway(each, options)
        for each in datasets
    }


def _gateway(dataset: CatalogDataset, options: Options) -> urns.Namespace:
    if options.gateway is None:
        platform, instance = options.labels.gateway_platform, options.labels.gateway_instance
        raise ExportError(
            platform.location,
            f"the model {quote(dataset.name)} is a Gateway virtual topic, and DataHub has no "
            f"platform for those; name yours with {platform.name} and {instance.name}",
            (dataset.place,),
        )
    return options.gateway


def _shared_urn_cause(
    one: CatalogDataset,
    other: CatalogDataset,
    namespaces: dict[str, urns.Namespace],
    options: Options,
) -> str:
    topics = " and ".join(sorted({quote(one.physical_name), quote(other.physical_name)}))
    if one.transport != other.transport:
        return f"Gateway shares the kafka platform, where {topics} with an instance prefix coincide"
    if namespaces[one.name] != namespaces[other.name]:
        return f"the topics {topics} coincide once each has its cluster's instance in front"
    if one.physical_name != other.physical_name:
        return f"DataHub encodes the topics {topics} alike; rename one"
    return (
        f"both are the topic {topics}; give each a topic of its own or, if their clusters differ, "
        f"{options.labels.two_clusters_fix}"
    )


def _collision(one: Declared, other: Declared, entity: str, cause: str) -> ExportError:
    # The same declaration is reported whichever was read first.
    first, second = sorted((one, other), key=lambda declared: declared.location)
    both = f"{quote(first.location)} and {quote(second.location)}"
    problem = f"{both} would share one {entity} URN: {cause}"
    return error_at(second.location, problem, second.place, first.place)

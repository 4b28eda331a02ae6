"""Gives each dataset and process its URN, and refuses any two that would share one."""

from collections.abc import Iterable
from typing import TypeVar

from streamt_datahub.base.errors import ExportError, error_at
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import Dataset, Process
from streamt_datahub.mcp import urns
from streamt_datahub.mcp.options import Options

Declared = TypeVar("Declared", Dataset, Process)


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
    datasets: Iterable[Dataset], namespaces: dict[str, urns.Namespace], options: Options
) -> dict[str, Dataset]:
    found: dict[str, Dataset] = {}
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


def namespaces_by_name(datasets: Iterable[Dataset], options: Options) -> dict[str, urns.Namespace]:
    return {
        each.name: options.kafka if each.transport == "kafka" else _gateway(each, options)
        for each in datasets
    }


def _gateway(dataset: Dataset, options: Options) -> urns.Namespace:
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
    one: Dataset, other: Dataset, namespaces: dict[str, urns.Namespace], options: Options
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

"""The plain export: a Catalog as Metadata Change Proposals, in the specification's order."""

from collections.abc import Iterable, Iterator
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.catalog import Catalog
from streamt_datahub.datahub.identities import (
    Options,
    datasets_by_urn,
    jobs_by_urn,
    namespaces_by_name,
)
from streamt_datahub.datahub.urns import Namespace

Json = dict[str, Any]

_SINK = "W115_DATAHUB_SINK_OUTPUT_OMITTED", "the sink's job is exported without its destination"
_EXPOSURE = "W116_DATAHUB_EXPOSURE_OMITTED", "exposures are not exported"
_TAGS = "W117_DATAHUB_TAGS_OMITTED", "tags are not exported"
_OWNER = "W118_DATAHUB_OWNER_OMITTED", "owners are not exported"


def render(catalog: Catalog, options: Options) -> list[Json]:
    jobs = jobs_by_urn(catalog.processes, options)
    namespaces = namespaces_by_name(catalog.datasets, options)
    datasets = datasets_by_urn(catalog.datasets, namespaces, options)
    urn_of = {dataset.name: urn for urn, dataset in datasets.items()}

    flow_urn, fabric = options.flow_urn, options.fabric
    info = flow_info(catalog.name, catalog.description, {}, fabric)
    proposals = [upsert("dataFlow", flow_urn, "dataFlowInfo", info)]
    # Python orders text by code point, which is also the order of its UTF-8 bytes.
    for urn in sorted(datasets):
        dataset = datasets[urn]
        custom = {"streamt.contract.status": dataset.contract} if dataset.contract else {}
        properties = {**_described(dataset.description, custom), "name": dataset.name, "tags": []}
        proposals.append(upsert("dataset", urn, "datasetProperties", properties))
        if namespaces[dataset.name].instance_urn:
            proposals.append(_platform_instance(urn, namespaces[dataset.name]))
    for urn in sorted(jobs):
        job = jobs[urn]
        info = job_info(job.name, job.kind, job.description, {}, flow_urn, fabric)
        outputs = [] if job.kind == "connect" else [urn_of[job.name]]
        lineage = job_lineage([urn_of[name] for name in job.inputs], outputs)
        proposals.append(upsert("dataJob", urn, "dataJobInfo", info))
        proposals.append(upsert("dataJob", urn, "dataJobInputOutput", lineage))
    return proposals


def omissions(catalog: Catalog) -> Iterator[Diagnostic]:
    """One warning for each fact of the project that DataHub does not get."""
    for process in catalog.processes:
        if process.kind == "connect":
            yield Diagnostic(process.location, *_SINK)
    for ordinal in range(catalog.exposure_count):
        yield Diagnostic(f"exposures/{ordinal}", *_EXPOSURE)
    for location in catalog.tagged_locations:
        yield Diagnostic(f"{location}/tags", *_TAGS)
    for location in catalog.owned_locations:
        yield Diagnostic(f"{location}/owner", *_OWNER)


def flow_info(name: str, description: str | None, custom: Json, fabric: str) -> Json:
    return {**_described(description, custom), "env": fabric, "name": name}


def _platform_instance(urn: str, namespace: Namespace) -> Json:
    aspect = {"instance": namespace.instance_urn, "platform": namespace.platform_urn}
    return upsert("dataset", urn, "dataPlatformInstance", aspect)


def job_info(
    name: str, kind: str, description: str | None, custom: Json, flow_urn: str, fabric: str
) -> Json:
    return {
        **_described(description, custom),
        "env": fabric,
        "flowUrn": flow_urn,
        "name": name,
        "type": {"string": kind},
    }


def job_lineage(inputs: Iterable[str], outputs: Iterable[str]) -> Json:
    return {
        "inputDatasetEdges": edges(inputs),
        "inputDatasets": [],
        "outputDatasetEdges": edges(outputs),
        "outputDatasets": [],
    }


def edges(urns: Iterable[str]) -> list[Json]:
    return [{"destinationUrn": urn} for urn in sorted(urns)]


def _described(description: str | None, custom: Json) -> Json:
    """The custom properties and the description, if there is one.

    Keys are added in sorted order, so that the proposals print as the file does.
    """
    if description is None:
        return {"customProperties": custom}
    return {"customProperties": custom, "description": description}


def upsert(entity_type: str, urn: str, aspect_name: str, aspect: Json) -> Json:
    return {
        "aspect": {"json": aspect},
        "aspectName": aspect_name,
        "changeType": "UPSERT",
        "entityType": entity_type,
        "entityUrn": urn,
    }

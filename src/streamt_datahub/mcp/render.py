"""Maps a snapshot to simplified Metadata Change Proposals, in the contract's order."""

from collections.abc import Iterator
from typing import Any

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.catalog import Catalog, Dataset, Process
from streamt_datahub.mcp.identities import datasets_by_urn, jobs_by_urn, namespace_of
from streamt_datahub.mcp.options import Options

Json = dict[str, Any]

_SINK = "W115_DATAHUB_SINK_OUTPUT_OMITTED", "the sink's job is exported without its destination"
_EXPOSURE = "W116_DATAHUB_EXPOSURE_OMITTED", "exposures are not exported"
_TAGS = "W117_DATAHUB_TAGS_OMITTED", "tags are not exported"
_OWNER = "W118_DATAHUB_OWNER_OMITTED", "owners are not exported"


def render(catalog: Catalog, options: Options) -> list[Json]:
    jobs = jobs_by_urn(catalog.processes, options)
    datasets = datasets_by_urn(catalog.datasets, options)
    urn_of = {dataset.name: urn for urn, dataset in datasets.items()}

    flow_info = {**_described(catalog, {}), "env": options.fabric, "name": catalog.name}
    proposals = [_proposal("dataFlow", options.flow_urn, "dataFlowInfo", flow_info)]
    # Python orders text by code point, which is also the order of its UTF-8 bytes.
    for urn in sorted(datasets):
        proposals += _dataset_proposals(urn, datasets[urn], options)
    for urn in sorted(jobs):
        proposals += _job_proposals(urn, jobs[urn], urn_of, options)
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


def _dataset_proposals(urn: str, dataset: Dataset, options: Options) -> list[Json]:
    custom = {"streamt.contract.status": dataset.contract} if dataset.contract else {}
    properties = {**_described(dataset, custom), "name": dataset.name, "tags": []}
    proposals = [_proposal("dataset", urn, "datasetProperties", properties)]
    home = namespace_of(dataset, options)
    if home.instance_urn:
        instance = {"instance": home.instance_urn, "platform": home.platform_urn}
        proposals.append(_proposal("dataset", urn, "dataPlatformInstance", instance))
    return proposals


def _job_proposals(urn: str, job: Process, urn_of: dict[str, str], options: Options) -> list[Json]:
    info = {
        **_described(job, {}),
        "env": options.fabric,
        "flowUrn": options.flow_urn,
        "name": job.name,
        "type": {"string": job.kind},
    }
    inputs = sorted([urn_of[name] for name in job.inputs])
    lineage = {
        "inputDatasetEdges": [{"destinationUrn": destination} for destination in inputs],
        "inputDatasets": [],
        "outputDatasetEdges": []
        if job.kind == "connect"
        else [{"destinationUrn": urn_of[job.name]}],
        "outputDatasets": [],
    }
    return [
        _proposal("dataJob", urn, "dataJobInfo", info),
        _proposal("dataJob", urn, "dataJobInputOutput", lineage),
    ]


def _described(subject: Catalog | Dataset | Process, custom: Json) -> Json:
    """Keys are added in sorted order, so that the proposals print as the file does."""
    if subject.description is None:
        return {"customProperties": custom}
    return {"customProperties": custom, "description": subject.description}


def _proposal(entity_type: str, urn: str, aspect_name: str, aspect: Json) -> Json:
    return {
        "aspect": {"json": aspect},
        "aspectName": aspect_name,
        "changeType": "UPSERT",
        "entityType": entity_type,
        "entityUrn": urn,
    }

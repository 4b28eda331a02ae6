"""The proposals of what is wholly ours: the models' jobs, and the exposures."""

from collections.abc import Iterable

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.errors import error_at
from streamt_datahub.builder import patches
from streamt_datahub.builder.fields import column_keys, unknown_columns
from streamt_datahub.builder.patches import CONTRACT_STATUS, Json
from streamt_datahub.builder.resolved import Resolved
from streamt_datahub.builder.schemas import no_time
from streamt_datahub.builder.urns import dashboard_urn
from streamt_datahub.catalog import Catalog, Process
from streamt_datahub.details import Exposure
from streamt_datahub.mcp.identities import jobs_by_urn
from streamt_datahub.mcp.render import edges, job_info, job_lineage, upsert
from streamt_datahub.mcp.urns import UrnError, job_urn

_SUBTYPES = {
    "flink": "Flink Job",
    "gateway": "Gateway Job",
    "connect": "Connect Job",
    "kafka_streams": "Kafka Streams Job",
    "application": "Application",
    "dashboard": "Dashboard",
    "ml_training": "ML Training",
    "ml_inference": "ML Inference",
    "api": "API",
}

# An entity's URN, and its proposals.
Entities = dict[str, list[Json]]


def jobs_and_dashboards(catalog: Catalog, resolved: Resolved) -> tuple[Entities, list[Diagnostic]]:
    contracts = {dataset.name: dataset.contract for dataset in catalog.datasets}
    warnings: list[Diagnostic] = []
    entities = {
        urn: _model_job(urn, job, contracts.get(job.name), resolved, warnings)
        for urn, job in jobs_by_urn(catalog.processes, resolved.settings.options).items()
    }
    # Sorted, so that the same exposure is reported whatever the order of declarations.
    for exposure in sorted(resolved.details.exposures):
        urn, proposals = _exposure(exposure, resolved)
        if entities.setdefault(urn, proposals) is not proposals:
            problem = "the exposure would share its URN with another one, or with a model's job"
            raise error_at(exposure.location, f"{problem}; rename it", exposure.place)
    return entities, warnings


def _model_job(
    urn: str, job: Process, contract: str | None, resolved: Resolved, warnings: list[Diagnostic]
) -> list[Json]:
    inputs = [resolved.urn_of[name] for name in job.inputs]
    lineage = job_lineage(inputs, _datasets([job.name], resolved))
    properties: Json = {}
    if resolved.settings.column_lineage and (columns := resolved.columns.jobs.get(job.name)):
        keys = column_keys(job.name, columns, resolved.urn_of)
        properties["streamt.columns"] = columns.state if keys else "unknown"
        if keys:
            lineage = dict(sorted((lineage | keys).items()))
        else:
            warnings.append(unknown_columns(job, columns))
    if contract:
        properties[CONTRACT_STATUS] = contract
    declared = resolved.details.declarations[job.name]
    info = job_info(job.name, job.kind, job.description, properties, resolved.settings.options)
    tags, owner = resolved.labels.tag_urns(declared.tags), resolved.labels.owner(declared)
    return [
        upsert("dataJob", urn, "dataJobInfo", info),
        upsert("dataJob", urn, "dataJobInputOutput", lineage),
        *_common_aspects("dataJob", urn, job.kind, tags, owner, resolved),
    ]


def _exposure(exposure: Exposure, resolved: Resolved) -> tuple[str, list[Json]]:
    settings = resolved.settings
    name, kind, description = exposure[:3]
    is_dashboard = kind == "dashboard" and not exposure.outputs
    try:
        if is_dashboard:
            urn = dashboard_urn(settings.catalog_id, settings.options.fabric, name)
        else:
            urn = job_urn(settings.options.flow_urn, f"exposure.{name}")
    except UrnError as error:
        problem = f"the exposure's ID {error}; shorten its name"
        raise error_at(exposure.location, problem, exposure.place) from None

    inputs = _datasets(exposure.inputs, resolved)
    if is_dashboard:
        entity_type = "dashboard"
        aspects = {"dashboardInfo": _dashboard_info(exposure, inputs)}
    else:
        entity_type = "dataJob"
        aspects = {
            "dataJobInfo": job_info(name, "exposure", description, {}, settings.options),
            "dataJobInputOutput": job_lineage(inputs, _datasets(exposure.outputs, resolved)),
        }
    return urn, [
        *(upsert(entity_type, urn, aspect_name, aspect) for aspect_name, aspect in aspects.items()),
        *_common_aspects(entity_type, urn, kind, (), resolved.labels.owner(exposure), resolved),
    ]


def _datasets(names: Iterable[str], resolved: Resolved) -> set[str]:
    """A sink stands for its destinations."""
    destinations, urn_of = resolved.destinations, resolved.urn_of
    return {
        urn
        for name in names
        for urn in (destinations[name] if name in destinations else [urn_of[name]])
    }


def _dashboard_info(exposure: Exposure, inputs: set[str]) -> Json:
    return {
        "charts": [],
        "customProperties": {},
        "dashboards": [],
        "datasetEdges": edges(inputs),
        "datasets": [],
        "description": exposure.description or "",
        "lastModified": {"created": no_time(), "lastModified": no_time()},
        "title": exposure.name,
    }


def _common_aspects(
    entity_type: str,
    urn: str,
    kind: str,
    tags: tuple[str, ...],
    owner: str | None,
    resolved: Resolved,
) -> list[Json]:
    return [
        *patches.slots(urn, entity_type, resolved.settings.options.flow_urn, tags, owner),
        # Only this aspect brings back an entity that was soft-deleted.
        patches.status(entity_type, urn, removed=False),
        upsert(entity_type, urn, "subTypes", {"typeNames": [_SUBTYPES[kind]]}),
    ]

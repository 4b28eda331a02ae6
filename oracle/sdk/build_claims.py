"""The proposals that the claims of a `build` or `retire` case stand for, built with the SDK."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from datahub.metadata import schema_classes as aspects
from datahub.metadata.urns import (
    CorpGroupUrn,
    CorpUserUrn,
    DashboardUrn,
    SchemaFieldUrn,
    TagUrn,
    Urn,
)

from oracle.sdk import patches
from oracle.sdk.entities import (
    CONTRACT_STATUS,
    ClaimError,
    Json,
    checked_urn,
    edges,
    in_urn_order,
    job_outputs,
    lineage,
    ordered,
    platform_instance,
    upsert,
)

_ENTITY_ORDER = ("dataFlow", "tag", "dataset", "dataJob", "dashboard")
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


@dataclass(frozen=True)
class _Flow:
    id: str
    fabric: str

    @property
    def urn(self) -> str:
        return checked_urn(kind="dataFlow", flow_id=self.id, fabric=self.fabric)

    def job(self, job_id: str) -> str:
        return checked_urn(kind="dataJob", flow_id=self.id, fabric=self.fabric, job_id=job_id)

    def dashboard(self, name: str) -> str:
        return str(DashboardUrn("streamt", f"{self.id}.{self.fabric}.{name}"))


def build_proposals(case: Json) -> list[Json]:
    claims = case["claims"]
    flow = _Flow(claims["flow"]["id"], claims["flow"]["fabric"])
    datasets, jobs = claims.get("datasets", {}), claims.get("jobs", {})
    topics = {
        name: _dataset_urn(claim | {"name": claim["physical"]}, flow.fabric)
        for name, claim in datasets.items()
    }
    info = aspects.DataFlowInfoClass(
        name=claims["flow"]["name"],
        description=claims["flow"].get("description"),
        customProperties={"streamt.format": "1"},
        env=flow.fabric,
    )
    proposals = [upsert(flow.urn, info), _status(flow.urn, removed=False)]

    fields = [field for claim in datasets.values() for field in claim.get("schema", [])]
    tags = [tag for claim in [*datasets.values(), *jobs.values(), *fields] for tag in _tags(claim)]
    destinations = [urn for claim in jobs.values() for urn in _destinations(claim, flow)]
    for urn in ordered([*tags, *topics.values(), *destinations]):
        parsed: Any = Urn.from_string(urn)
        proposals.append(upsert(urn, parsed.to_key_aspect()))
    for name, urn in in_urn_order(topics):
        proposals += _topic(urn, datasets[name], flow)
    for name, claim in jobs.items():
        proposals += _model_job(name, claim, flow, topics)
    for name, claim in claims.get("exposures", {}).items():
        proposals += _exposure(name, claim, flow, topics)
    return _in_file_order(proposals)


def retire_proposals(case: Json) -> list[Json]:
    claims = case["claims"]
    proposals = [_status(_entity_urn(each), removed=True) for each in claims.get("removed", [])]
    proposals += [_status(_entity_urn(each), removed=False) for each in claims.get("restored", [])]
    for each in claims.get("emptied", []):
        proposals += patches.slots(_dataset_urn(each["dataset"]), _Flow(**each["flow"]).urn, [], [])
    for each in claims.get("unset", []):
        proposals += patches.unset_properties(_dataset_urn(each["dataset"]), each["properties"])
    return _in_file_order(proposals)


def _in_file_order(proposals: list[Json]) -> list[Json]:
    by_place: dict[tuple[int, bytes, str], Json] = {}
    for each in proposals:
        urn, aspect_name = each["entityUrn"], each["aspectName"]
        place = _ENTITY_ORDER.index(each["entityType"]), urn.encode(), aspect_name
        if by_place.setdefault(place, each) is not each:
            raise ClaimError(f"two claims give the {aspect_name} of {urn}")
    return [by_place[place] for place in sorted(by_place)]


def _entity_urn(claim: Json) -> str:
    flow = _Flow(**claim["flow"])
    if "job" in claim:
        return flow.job(claim["job"])
    return flow.dashboard(claim["dashboard"]) if "dashboard" in claim else flow.urn


def _dataset_urn(claim: Json, default_fabric: str | None = None) -> str:
    parts = {part: claim.get(part) for part in ("platform", "instance", "name")}
    return checked_urn(kind="dataset", fabric=claim.get("fabric", default_fabric), **parts)


def _destinations(claim: Json, flow: _Flow) -> list[str]:
    return [_dataset_urn(each, flow.fabric) for each in claim.get("destinations", [])]


def _tags(claim: Json) -> list[str]:
    return ordered(str(TagUrn(name)) for name in claim.get("tags", []))


def _slots(urn: str, claim: Json, flow: _Flow) -> list[Json]:
    owners = [
        str(CorpUserUrn(owner["user"]) if "user" in owner else CorpGroupUrn(owner["group"]))
        for owner in claim.get("owners", [])
    ]
    return patches.slots(urn, flow.urn, _tags(claim), owners)


def _status(urn: str, *, removed: bool) -> Json:
    return upsert(urn, aspects.StatusClass(removed=removed))


def _topic(urn: str, claim: Json, flow: _Flow) -> Iterator[Json]:
    yield from _slots(urn, claim, flow)
    yield from patches.set_properties(urn, claim.get("description"), claim.get("contract"))
    if "instance" in claim:
        yield upsert(urn, platform_instance(claim["platform"], claim["instance"]))
    if claim.get("schema"):
        schema = aspects.SchemaMetadataClass(
            schemaName=claim["physical"],
            platform=checked_urn(kind="dataPlatform", platform=claim["platform"]),
            version=0,
            hash="",
            platformSchema=aspects.SchemalessClass(),
            fields=[_field(each) for each in claim["schema"]],
        )
        yield upsert(urn, schema)


def _field(claim: Json) -> Any:
    return aspects.SchemaFieldClass(
        fieldPath=claim["name"],
        type=aspects.SchemaFieldDataTypeClass(getattr(aspects, f"{claim['class']}Class")()),
        nativeDataType=claim.get("type", ""),
        nullable=claim["nullable"],
        description=claim.get("description"),
        globalTags=patches.global_tags(_tags(claim)) if claim.get("tags") else None,
    )


def _model_job(name: str, claim: Json, flow: _Flow, topics: dict[str, str]) -> list[Json]:
    columns = claim.get("columns", {})
    properties = {CONTRACT_STATUS: claim.get("contract"), "streamt.columns": columns.get("state")}
    info = _job_info(name, claim["kind"], claim, flow)
    info.customProperties = {key: value for key, value in properties.items() if value}
    inputs = [topics[each] for each in claim.get("inputs", [])]
    outputs = [*(topics[each] for each in job_outputs(name, claim)), *_destinations(claim, flow)]
    known = columns.get("state") in ("complete", "partial")
    column_keys = _column_lineage(name, columns, topics) if known else {}
    return _wholly_ours(flow.job(name), claim, flow, info, lineage(inputs, outputs, **column_keys))


def _column_lineage(name: str, claim: Json, topics: dict[str, str]) -> Json:
    def fields(columns: Iterable[Iterable[str]]) -> list[str]:
        return ordered(str(SchemaFieldUrn(topics[topic], column)) for topic, column in columns)

    outputs = claim.get("outputs", {})
    origins = {fields([(name, column)])[0]: fields(outputs[column]) for column in outputs}
    return {
        "inputDatasetFields": fields(claim.get("reads", [])),
        "outputDatasetFields": ordered(origins),
        "fineGrainedLineages": [
            aspects.FineGrainedLineageClass(
                upstreamType=aspects.FineGrainedLineageUpstreamTypeClass.FIELD_SET,
                upstreams=origins[output],
                downstreamType=aspects.FineGrainedLineageDownstreamTypeClass.FIELD,
                downstreams=[output],
            )
            for output in ordered(origins)
            if origins[output]
        ],
    }


def _exposure(name: str, claim: Json, flow: _Flow, topics: dict[str, str]) -> list[Json]:
    inputs = [
        topics[each] if isinstance(each, str) else _dataset_urn(each, flow.fabric)
        for each in claim.get("inputs", [])
    ]
    outputs = [topics[each] for each in claim.get("outputs", [])]
    if claim["kind"] == "dashboard" and not outputs:
        dashboard = aspects.DashboardInfoClass(
            title=name,
            description=claim.get("description", ""),
            lastModified=aspects.ChangeAuditStampsClass(),
            datasetEdges=edges(inputs),
        )
        return _wholly_ours(flow.dashboard(name), claim, flow, dashboard)
    info = _job_info(name, "exposure", claim, flow)
    return _wholly_ours(flow.job(f"exposure.{name}"), claim, flow, info, lineage(inputs, outputs))


def _job_info(name: str, job_type: str, claim: Json, flow: _Flow) -> Any:
    description = claim.get("description")
    return aspects.DataJobInfoClass(
        name=name, type=job_type, description=description, flowUrn=flow.urn, env=flow.fabric
    )


def _wholly_ours(urn: str, claim: Json, flow: _Flow, *own: Any) -> list[Json]:
    """A job or a dashboard: its own aspects, and those that all of them have."""
    subtypes = aspects.SubTypesClass([_SUBTYPES[claim["kind"]]])
    upserts = [upsert(urn, aspect) for aspect in (*own, subtypes)]
    return [*upserts, _status(urn, removed=False), *_slots(urn, claim, flow)]

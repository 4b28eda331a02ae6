"""The proposals that the claims of a `build` or `retire` case stand for, built with the SDK."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from datahub.emitter.mce_builder import datahub_guid
from datahub.metadata import schema_classes as aspects
from datahub.metadata.urns import (
    AssertionUrn,
    CorpGroupUrn,
    CorpUserUrn,
    DashboardUrn,
    DomainUrn,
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

_ENTITY_ORDER = ("dataFlow", "dataPlatform", "tag", "dataset", "dataJob", "dashboard", "assertion")
_SUBTYPES = {
    "flink": "Flink Job",
    "gateway": "Gateway Job",
    "connect": "Connect Job",
    "kafka_streams": "Kafka Streams Job",
    "dead_letters": "Dead Letters",
    "continuous_test": "Continuous Test",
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

    def assertion(self, claim: Json, number: int) -> str:
        """`number` counts from 1 among the assertions with one test, kind and list of columns."""
        key = {"flow": self.urn, "test": claim["test"], "kind": claim["kind"], "n": number}
        return str(AssertionUrn(datahub_guid(key | {"columns": claim.get("columns", [])})))


@dataclass(frozen=True)
class _Build(_Flow):
    domain: str | None
    topics: dict[str, str]
    # Each as a sink claims it.
    destinations: list[Json]

    def dataset(self, claim: str | Json) -> str:
        """The URN of a key of `datasets`, else of a destination or of its name."""
        if not isinstance(claim, str):
            return _dataset_urn(claim, self.fabric)
        if claim in self.topics:
            return self.topics[claim]
        found = {self.dataset(each) for each in self.destinations if each["name"] == claim}
        if len(found) != 1:
            raise ClaimError(f"{claim!a} names no topic, and {len(found)} destinations")
        return found.pop()

    def field(self, dataset: str | Json, path: str) -> str:
        return str(SchemaFieldUrn(self.dataset(dataset), path))

    def fields(self, pairs: Iterable[Any]) -> list[str]:
        return ordered(self.field(*pair) for pair in pairs)


def build_proposals(case: Json) -> list[Json]:
    claims, flow = case["claims"], case["claims"]["flow"]
    datasets, jobs = claims.get("datasets", {}), claims.get("jobs", {})
    topics = {
        name: _dataset_urn(claim | {"name": claim["physical"]}, flow["fabric"])
        for name, claim in datasets.items()
    }
    destinations = [each for claim in jobs.values() for each in claim.get("destinations", [])]
    build = _Build(flow["id"], flow["fabric"], flow.get("domain"), topics, destinations)
    proposals = [*_flow(flow, build), *_destination_slots(build)]
    fields = [field for claim in datasets.values() for field in claim.get("schema", [])]
    tagged = [*datasets.values(), *jobs.values(), *fields, *destinations]
    tags = [tag for claim in tagged for tag in _tags(claim)]
    for urn in ordered([*tags, *topics.values(), *map(build.dataset, destinations)]):
        parsed: Any = Urn.from_string(urn)
        proposals.append(upsert(urn, parsed.to_key_aspect()))
    for name, urn in in_urn_order(topics):
        proposals += _topic(urn, datasets[name], build)
    for name, claim in jobs.items():
        proposals += _model_job(name, claim, build)
    for kind, key in ("dead_letters", "dead_letters"), ("continuous_test", "continuous_tests"):
        for name, claim in claims.get(key, {}).items():
            outputs = claim.get("outputs", [])
            proposals += _job(f"{kind}.{name}", name, kind, claim | {"kind": kind}, outputs, build)
    for name, claim in claims.get("exposures", {}).items():
        proposals += _exposure(name, claim, build)
    proposals += _assertions(claims.get("assertions", []), build)
    return _in_file_order(proposals)


def retire_proposals(case: Json) -> list[Json]:
    claims = case["claims"]
    upserts = {
        "removed": aspects.StatusClass(removed=True),
        "restored": aspects.StatusClass(removed=False),
        "domain_cleared": aspects.DomainsClass([]),
        "fields_cleared": aspects.InputFieldsClass([]),
    }
    proposals = [
        upsert(_entity_urn(each), aspect)
        for key, aspect in upserts.items()
        for each in claims.get(key, [])
    ]
    for each in claims.get("emptied", []):
        for name, slot in ("tags", patches.tag_slot), ("owners", patches.owner_slot):
            if each.get("only", name) == name:
                proposals.append(slot(_dataset_urn(each["dataset"]), _Flow(**each["flow"]).urn, []))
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
    if "assertion" in claim:
        return flow.assertion(claim["assertion"], claim["assertion"].get("number", 1))
    return flow.dashboard(claim["dashboard"]) if "dashboard" in claim else flow.urn


def _dataset_urn(claim: Json, default_fabric: str | None = None) -> str:
    parts = {part: claim.get(part) for part in ("platform", "instance", "name")}
    return checked_urn(kind="dataset", fabric=claim.get("fabric", default_fabric), **parts)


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


def _flow(claim: Json, build: _Build) -> Iterator[Json]:
    info = aspects.DataFlowInfoClass(
        name=claim["name"],
        description=claim.get("description"),
        customProperties={"streamt.format": "2"},
        env=build.fabric,
    )
    yield from (upsert(build.urn, info), _status(build.urn, removed=False))
    yield from _domain(build.urn, build)
    platform = aspects.DataPlatformInfoClass(
        name="streamt",
        displayName="streamt",
        type=aspects.PlatformTypeClass.OTHERS,
        datasetNameDelimiter=".",
    )
    yield upsert(checked_urn(kind="dataPlatform", platform="streamt"), platform)


def _domain(urn: str, build: _Build) -> Iterator[Json]:
    if build.domain:
        yield upsert(urn, aspects.DomainsClass([str(DomainUrn(build.domain))]))


def _destination_slots(build: _Build) -> Iterator[Json]:
    """Each destination has a slot, with the tags that any of its sinks claims."""
    tags: dict[str, list[str]] = {}
    for claim in build.destinations:
        if build.dataset(claim) not in build.topics.values():  # A topic has its own.
            tags.setdefault(build.dataset(claim), []).extend(_tags(claim))
    for urn, found in tags.items():
        yield patches.tag_slot(urn, build.urn, ordered(found))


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


def _model_job(name: str, claim: Json, build: _Build) -> list[Json]:
    outputs = [*job_outputs(name, claim), *claim.get("destinations", [])]
    return _job(name, name, claim["kind"], claim, outputs, build)


def _exposure(name: str, claim: Json, build: _Build) -> list[Json]:
    is_dashboard = claim["kind"] == "dashboard" and not claim.get("outputs")
    if ("columns" if is_dashboard else "reads") in claim:
        raise ClaimError(f"{name!a}: a dashboard has `reads`, and any other exposure `columns`")
    if not is_dashboard:
        return _job(f"exposure.{name}", name, "exposure", claim, claim.get("outputs", []), build)
    own: list[Any] = [
        aspects.DashboardInfoClass(
            title=name,
            description=claim.get("description", ""),
            externalUrl=claim.get("url"),
            lastModified=aspects.ChangeAuditStampsClass(),
            datasetEdges=edges(map(build.dataset, claim.get("inputs", []))),
        )
    ]
    paths = {build.field(dataset, path): path for dataset, path in claim.get("reads", [])}
    untyped = {"class": "NullType", "nullable": True}
    fields = [
        aspects.InputFieldClass(urn, _field(untyped | {"name": paths[urn]}))
        for urn in ordered(paths)
    ]
    own.append(aspects.InputFieldsClass(fields))
    return _wholly_ours(build.dashboard(name), claim, build, *own)


def _job(
    job_id: str, name: str, job_type: str, claim: Json, outputs: list[Any], build: _Build
) -> list[Json]:
    columns = claim.get("columns", {})
    properties = {CONTRACT_STATUS: claim.get("contract"), "streamt.columns": columns.get("state")}
    info = aspects.DataJobInfoClass(
        name=name,
        type=job_type,
        description=claim.get("description"),
        externalUrl=claim.get("url"),
        customProperties={key: value for key, value in properties.items() if value},
        flowUrn=build.urn,
        env=build.fabric,
    )
    is_known = columns.get("state") in ("complete", "partial")
    column_keys = _column_lineage(columns, outputs, build) if is_known else {}
    ends = map(build.dataset, claim.get("inputs", [])), map(build.dataset, outputs)
    return _wholly_ours(build.job(job_id), claim, build, info, lineage(*ends, **column_keys))


def _column_lineage(claim: Json, outputs: list[Any], build: _Build) -> Json:
    written = list(claim.get("outputs_in", {}).items())
    if claim.get("outputs"):
        if len(outputs) != 1:
            raise ClaimError("`outputs` needs a job with one output; others have `outputs_in`")
        written.append((outputs[0], claim["outputs"]))
    origins: dict[str, list[str]] = {}
    by_name: dict[str, list[str]] = {}
    for dataset, columns in written:
        for column, pairs in columns.items():
            origins[build.field(dataset, column)] = build.fields(pairs)
            by_name.setdefault(column, []).append(build.field(dataset, column))
    copied = with_origins = [output for output in ordered(origins) if origins[output]]
    if claim.get("copied") is not True:
        copied = [
            output
            for each in claim.get("copied", [])
            for output in (by_name[each] if isinstance(each, str) else [build.field(*each)])
        ]
    if not set(copied) <= set(with_origins):
        raise ClaimError("`copied` names a column that is no output with an origin")
    return {
        "inputDatasetFields": build.fields(claim.get("reads", [])),
        "outputDatasetFields": ordered(origins),
        "fineGrainedLineages": [
            aspects.FineGrainedLineageClass(
                upstreamType=aspects.FineGrainedLineageUpstreamTypeClass.FIELD_SET,
                upstreams=origins[output],
                downstreamType=aspects.FineGrainedLineageDownstreamTypeClass.FIELD,
                downstreams=[output],
                transformOperation="COPY" if output in copied else None,
            )
            for output in with_origins
        ],
    }


def _assertions(claims: list[Json], build: _Build) -> Iterator[Json]:
    equals: Counter[str] = Counter()
    for claim in claims:
        test, kind, columns = claim["test"], claim["kind"], claim.get("columns", [])
        first = build.assertion(claim, 1)
        equals[first] += 1
        urn = build.assertion(claim, equals[first])
        custom = aspects.CustomAssertionInfoClass(
            type=kind,
            entity=build.topics[claim["dataset"]],
            field=build.field(claim["dataset"], *columns) if len(columns) == 1 else None,
        )
        info = aspects.AssertionInfoClass(
            type=aspects.AssertionTypeClass.CUSTOM,
            customAssertion=custom,
            customProperties={
                "streamt.test": test,
                "streamt.columns": json.dumps(columns, ensure_ascii=False),
            },
            description=f"{test}: {kind} of {', '.join(columns)}" if columns else f"{test}: {kind}",
        )
        yield from (upsert(urn, info), _status(urn, removed=False))


def _wholly_ours(urn: str, claim: Json, build: _Build, *own: Any) -> list[Json]:
    """A job or a dashboard: its own aspects, and those that all of them have."""
    subtypes = aspects.SubTypesClass([_SUBTYPES[claim["kind"]]])
    upserts = [upsert(urn, aspect) for aspect in (*own, subtypes)]
    return [*upserts, _status(urn, removed=False), *_slots(urn, claim, build), *_domain(urn, build)]

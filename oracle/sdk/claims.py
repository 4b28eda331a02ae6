"""The proposals that a case's claims stand for, built with the SDK's own classes."""

from collections.abc import Iterator, Mapping
from typing import Any

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.metadata import schema_classes as aspects

from oracle.sdk.identities import official_urn, refusals

Json = dict[str, Any]


class ClaimError(Exception):
    """The claims describe something that no export may hold."""


def proposals_from_claims(case: Json) -> list[Json]:
    """Simplified proposals in the contract's order, from the content of a `case.json`."""
    options, claims = case["options"], case["claims"]
    flow = {"flow_id": options["catalog-id"], "fabric": options["fabric"]}
    flow_urn = _urn(kind="dataFlow", **flow)
    datasets = {
        name: _urn(
            kind="dataset",
            name=claim["physical"],
            fabric=options["fabric"],
            **_transport(claim, options),
        )
        for name, claim in claims["datasets"].items()
    }
    jobs = {name: _urn(kind="dataJob", job_id=name, **flow) for name in claims["jobs"]}

    info = aspects.DataFlowInfoClass(
        name=claims["flow"]["name"],
        description=claims["flow"].get("description"),
        env=options["fabric"],
    )
    pairs: list[tuple[str, Any]] = [(flow_urn, info)]
    for name, urn in _in_urn_order(datasets):
        pairs += [(urn, a) for a in _dataset_aspects(name, claims["datasets"][name], options)]
    for name, urn in _in_urn_order(jobs):
        claim = claims["jobs"][name]
        pairs.append((urn, _job_info(name, claim, flow_urn, options["fabric"])))
        pairs.append((urn, _lineage(name, claim, datasets)))
    wrappers = (MetadataChangeProposalWrapper(entityUrn=urn, aspect=a) for urn, a in pairs)
    return [wrapper.to_obj(simplified_structure=True) for wrapper in wrappers]


def _urn(**identity: str | None) -> str:
    if reasons := refusals(identity):
        raise ClaimError(f"the contract refuses {identity!a}: {', '.join(sorted(reasons))}")
    return official_urn(identity)


def _transport(claim: Json, options: Json) -> Json:
    if claim["transport"] == "kafka":
        return {"platform": "kafka", "instance": options.get("kafka-platform-instance")}
    if claim["transport"] == "gateway":
        instance = options["gateway-platform-instance"]
        return {"platform": options["gateway-platform-id"], "instance": instance}
    raise ClaimError(f"unknown transport {claim['transport']!a}")


def _in_urn_order(urns: Mapping[str, str]) -> list[tuple[str, str]]:
    claimed_by: dict[str, str] = {}
    for name, urn in urns.items():
        if claimed_by.setdefault(urn, name) != name:
            raise ClaimError(f"{claimed_by[urn]!a} and {name!a} both claim {urn}")
    return sorted(urns.items(), key=lambda item: item[1].encode("utf-8"))


def _dataset_aspects(name: str, claim: Json, options: Json) -> Iterator[Any]:
    contract = {"streamt.contract.status": claim["contract"]} if "contract" in claim else {}
    yield aspects.DatasetPropertiesClass(
        name=name, description=claim.get("description"), customProperties=contract
    )
    transport = _transport(claim, options)
    if transport["instance"] is not None:
        yield aspects.DataPlatformInstanceClass(
            platform=_urn(kind="dataPlatform", platform=transport["platform"]),
            instance=_urn(kind="dataPlatformInstance", **transport),
        )


def _job_info(name: str, claim: Json, flow_urn: str, fabric: str) -> Any:
    return aspects.DataJobInfoClass(
        name=name,
        description=claim.get("description"),
        type=claim["kind"],
        flowUrn=flow_urn,
        env=fabric,
    )


def _lineage(name: str, claim: Json, datasets: Mapping[str, str]) -> Any:
    def edges(names: list[str]) -> list[Any]:
        ordered = _in_urn_order({each: datasets[each] for each in names})
        return [aspects.EdgeClass(destinationUrn=urn) for _, urn in ordered]

    if name in claim["inputs"]:
        raise ClaimError(f"the job {name!a} reads its own output")
    return aspects.DataJobInputOutputClass(
        inputDatasets=[],
        outputDatasets=[],
        inputDatasetEdges=edges(claim["inputs"]),
        outputDatasetEdges=edges([] if claim["kind"] == "connect" else [name]),
    )

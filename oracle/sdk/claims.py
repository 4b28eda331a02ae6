"""The proposals that the claims of a plain export stand for, built with the SDK's own classes."""

from collections.abc import Iterator
from typing import Any

from datahub.metadata import schema_classes as aspects

from oracle.sdk.entities import (
    CONTRACT_STATUS,
    ClaimError,
    Json,
    checked_urn,
    in_urn_order,
    job_outputs,
    lineage,
    platform_instance,
    upsert,
)


def export_proposals(case: Json) -> list[Json]:
    """Simplified proposals in the specification's order, from the content of a `case.json`."""
    options, claims = case["options"], case["claims"]
    fabric = options["fabric"]
    flow = {"flow_id": options["catalog-id"], "fabric": fabric}
    flow_urn = checked_urn(kind="dataFlow", **flow)
    datasets = {
        name: checked_urn(
            kind="dataset", name=claim["physical"], fabric=fabric, **_transport(claim, options)
        )
        for name, claim in claims["datasets"].items()
    }
    jobs = {name: checked_urn(kind="dataJob", job_id=name, **flow) for name in claims["jobs"]}

    pairs: list[tuple[str, Any]] = [
        (flow_urn, aspects.DataFlowInfoClass(**claims["flow"], env=fabric))
    ]
    for name, urn in in_urn_order(datasets):
        pairs += [(urn, a) for a in _dataset_aspects(name, claims["datasets"][name], options)]
    for name, urn in in_urn_order(jobs):
        claim = claims["jobs"][name]
        info = aspects.DataJobInfoClass(
            name=name,
            description=claim.get("description"),
            type=claim["kind"],
            flowUrn=flow_urn,
            env=fabric,
        )
        inputs = [datasets[each] for each in claim["inputs"]]
        outputs = [datasets[each] for each in job_outputs(name, claim)]
        pairs += [(urn, info), (urn, lineage(inputs, outputs))]
    return [upsert(urn, aspect) for urn, aspect in pairs]


def _transport(claim: Json, options: Json) -> Json:
    if claim["transport"] == "kafka":
        return {"platform": "kafka", "instance": options.get("kafka-platform-instance")}
    if claim["transport"] == "gateway":
        instance = options["gateway-platform-instance"]
        return {"platform": options["gateway-platform-id"], "instance": instance}
    raise ClaimError(f"unknown transport {claim['transport']!a}")


def _dataset_aspects(name: str, claim: Json, options: Json) -> Iterator[Any]:
    contract = {CONTRACT_STATUS: claim["contract"]} if "contract" in claim else {}
    yield aspects.DatasetPropertiesClass(
        name=name, description=claim.get("description"), customProperties=contract
    )
    transport = _transport(claim, options)
    if transport["instance"] is not None:
        yield platform_instance(**transport)

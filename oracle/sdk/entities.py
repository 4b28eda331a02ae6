"""What the claims of every kind of case share: URNs from raw names, and lineage."""

from collections.abc import Iterable, Mapping
from typing import Any

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.metadata import schema_classes as aspects

from oracle.sdk.identities import official_urn, refusals

Json = dict[str, Any]

CONTRACT_STATUS = "streamt.contract.status"


class ClaimError(Exception):
    """The claims describe something that no export may hold."""


def checked_urn(**identity: str | None) -> str:
    if reasons := refusals(identity):
        raise ClaimError(f"the specification refuses {identity!a}: {', '.join(sorted(reasons))}")
    return official_urn(identity)


def in_urn_order(urns: Mapping[str, str]) -> list[tuple[str, str]]:
    """Pairs of name and URN. Two names may not claim one URN."""
    claimed_by: dict[str, str] = {}
    for name, urn in urns.items():
        if claimed_by.setdefault(urn, name) != name:
            raise ClaimError(f"{claimed_by[urn]!a} and {name!a} both claim {urn}")
    return sorted(urns.items(), key=lambda item: item[1].encode("utf-8"))


def ordered(urns: Iterable[str]) -> list[str]:
    return sorted(set(urns), key=str.encode)


def upsert(urn: str, aspect: Any) -> Json:
    wrapper = MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect)
    proposal: Json = wrapper.to_obj(simplified_structure=True)
    return proposal


def platform_instance(platform: str, instance: str) -> Any:
    return aspects.DataPlatformInstanceClass(
        platform=checked_urn(kind="dataPlatform", platform=platform),
        instance=checked_urn(kind="dataPlatformInstance", platform=platform, instance=instance),
    )


def edges(urns: Iterable[str]) -> list[Any]:
    return [aspects.EdgeClass(destinationUrn=urn) for urn in ordered(urns)]


def lineage(inputs: Iterable[str], outputs: Iterable[str], **columns: Any) -> Any:
    return aspects.DataJobInputOutputClass(
        inputDatasets=[],
        outputDatasets=[],
        inputDatasetEdges=edges(inputs),
        outputDatasetEdges=edges(outputs),
        **columns,
    )


def job_outputs(name: str, claim: Json) -> list[str]:
    """The logical names of the topics that a model's job writes."""
    if name in claim.get("inputs", []):
        raise ClaimError(f"the job {name!a} reads its own output")
    return [] if claim["kind"] == "connect" else [name]

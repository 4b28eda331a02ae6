"""PATCH proposals, made by the SDK's patch builder and its `set_attribution` transformer."""

import json
from collections.abc import Iterable
from typing import Any
from unittest import mock

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.emitter.mcp_patch_builder import GenericJsonPatch
from datahub.ingestion.api.common import PipelineContext, RecordEnvelope
from datahub.ingestion.transformer import set_attribution
from datahub.metadata import schema_classes as aspects
from datahub.specific.dataset import DatasetPatchBuilder

from oracle.sdk.entities import CONTRACT_STATUS, Json


def slots(urn: str, flow_urn: str, tags: Iterable[str], owners: Iterable[str]) -> list[Json]:
    """The two patches that replace the tags and the owners which are attributed to a flow."""
    return [tag_slot(urn, flow_urn, tags), owner_slot(urn, flow_urn, owners)]


def tag_slot(urn: str, flow_urn: str, tags: Iterable[str]) -> Json:
    return _as_written(_attributed(urn, flow_urn, global_tags(tags)))


def owner_slot(urn: str, flow_urn: str, owners: Iterable[str]) -> Json:
    role = aspects.OwnershipTypeClass.TECHNICAL_OWNER
    ownership = aspects.OwnershipClass([aspects.OwnerClass(owner, role) for owner in owners])
    return _as_written(_keyed_by_role(_attributed(urn, flow_urn, ownership)))


def global_tags(tags: Iterable[str]) -> Any:
    return aspects.GlobalTagsClass([aspects.TagAssociationClass(tag) for tag in tags])


def set_properties(urn: str, description: str | None, contract: str | None) -> list[Json]:
    builder = DatasetPatchBuilder(urn).set_description(description)
    if contract:
        builder.add_custom_property(CONTRACT_STATUS, contract)
    return [_as_written(proposal) for proposal in builder.build()]


def unset_properties(urn: str, properties: list[str]) -> list[Json]:
    builder = DatasetPatchBuilder(urn)
    if "description" in properties:  # The builder has no public method for this.
        builder._add_patch("datasetProperties", "remove", ("description",), {})
    if "contract" in properties:
        builder.remove_custom_property(CONTRACT_STATUS)
    return [_as_written(proposal) for proposal in builder.build()]


def _attributed(urn: str, flow_urn: str, aspect: Any) -> Any:
    config = {"attribution_source": flow_urn, "actor": "urn:li:corpuser:__ingestion"}
    transformer = set_attribution.SetAttributionTransformer.create(
        config, PipelineContext("oracle")
    )
    envelope = RecordEnvelope(MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect), {})
    with mock.patch.object(set_attribution, "get_sys_time", return_value=0):
        (transformed,) = transformer.transform([envelope])
    return transformed.record


def _keyed_by_role(proposal: Any) -> Any:
    """The transformer's two keys would merge two roles of one owner, so a build has four."""
    patch = GenericJsonPatch.from_dict(json.loads(proposal.aspect.value))
    patch.array_primary_keys["owners"] += ["type", "typeUrn"]
    (operation,) = patch.patch
    operation.value = {
        owner: {entry["type"]: {entry.get("typeUrn", ""): entry}}
        for owner, entry in operation.value.items()
    }
    proposal.aspect = patch.to_generic_aspect()
    return proposal


def _as_written(proposal: Any) -> Json:
    """A build's payload is the SDK's, ASCII as there, but compact and with sorted keys."""
    record: Json = proposal.to_obj()
    payload = json.loads(record["aspect"]["value"])
    record["aspect"]["value"] = json.dumps(payload, separators=(",", ":"), sort_keys=True)
    return record

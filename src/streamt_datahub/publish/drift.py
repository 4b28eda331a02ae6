"""Tells the changes that `publish --check` fails on from those that nobody need look into."""

from collections.abc import Mapping

from streamt_datahub.publish.plan import Plan, Wanted
from streamt_datahub.publish.record import PublishRecord
from streamt_datahub.publish.server import AspectKey, StoredAspect

ERASED = "a crawler erased it"
GAP = "DataHub has none"

# The UI keeps people's edits of these in other aspects, so only an ingest changes them.
_NOT_EDITED_IN_UI = ("datasetProperties", "schemaMetadata")


def without_drift(
    plan: Plan,
    built: Wanted,
    aspects: Mapping[AspectKey, StoredAspect],
    old: Mapping[str, PublishRecord],
    new: Mapping[str, PublishRecord],
) -> dict[AspectKey, str]:
    """The changed aspects that are no drift, each with its reason."""
    # What the projects have changed since a publish that ended, or have never published.
    unpublished = {
        AspectKey(claim.urn, claim.aspect)
        for urn, record in old.items()
        for claim in (new[urn].claims ^ record.claims if record.is_finished else new[urn].claims)
    }
    retired = {change.key for change in plan.changes if change.action == "retire"}
    reasons = {}
    for key in {change.key for change in plan.changes} - retired:
        if key not in aspects:
            if key not in built and key.aspect in ("schemaMetadata", "tagKey"):
                reasons[key] = GAP
        elif key not in unpublished and _is_crawled(key, aspects[key]):
            reasons[key] = ERASED
    return reasons


def _is_crawled(key: AspectKey, aspect: StoredAspect) -> bool:
    if key.aspect in ("globalTags", "ownership"):
        return key.urn.startswith("urn:li:dataset:") and aspect.is_from_ingest
    return key.aspect in _NOT_EDITED_IN_UI

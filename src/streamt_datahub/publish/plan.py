"""Plans a publish: what to create, update and retire, and what each record holds afterwards."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.retire import DEFINED_BY, footprint
from streamt_datahub.publish.aspects import (
    LabelChange,
    Situation,
    decide,
    property_values,
    written_value,
)
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.record import Claim, damaged, digest, schema_digest
from streamt_datahub.publish.server import AspectKey

Action = Literal["create", "update", "retire"]
Stored = Mapping[AspectKey, Json]
# For each aspect, the proposal of each flow that writes it, by the flow's URN.
Wanted = Mapping[AspectKey, Mapping[str, Json]]
# For each aspect, what the record of each flow says of it.
Claimed = Mapping[AspectKey, Mapping[str, Sequence[Claim]]]


class PlannedChange(NamedTuple):
    action: Action
    key: AspectKey
    proposal: Json
    # What all the changes of this aspect do together.
    labels: LabelChange


class Plan(NamedTuple):
    # In the order of sending.
    changes: list[PlannedChange]
    # How many of the aspects that we write are already as we want them.
    unchanged: int
    # (flow's URN, claim): what the records hold beside their footprints, once all is sent.
    claims: list[tuple[str, Claim]]
    warnings: list[Diagnostic]


def footprint_claims(proposals: Sequence[Json]) -> frozenset[Claim]:
    """The footprint of a build and its schemas, as its record holds them."""
    by_key = {(each["entityUrn"], each["aspectName"]): each for each in proposals}
    values = (
        (mark, written_value(by_key[mark[:2]], mark.part)) for mark in footprint(proposals).marks
    )
    return frozenset(Claim(*mark, digest(value) if value else "") for mark, value in values).union(
        Claim(*key, value=schema_digest(proposal["aspect"]["json"]))
        for key, proposal in by_key.items()
        if key[1] == "schemaMetadata"
    )


def gather(builds: Mapping[str, Sequence[Json]]) -> Wanted:
    """Group the flows' proposals by aspect, and refuse two that differ on one value."""
    wanted: dict[AspectKey, dict[str, Json]] = {}
    for flow_urn, proposals in builds.items():
        for proposal in proposals:
            key = AspectKey(proposal["entityUrn"], proposal["aspectName"])
            for other_urn, other in wanted.setdefault(key, {}).items():
                if _conflict(proposal, other):
                    problem = f"{other_urn} and {flow_urn} would write different {key.aspect}"
                    fix = "let one project write it, by `descriptions` and `schemas` in datahub.yml"
                    raise PublishError("shared-dataset", key.urn, f"{problem}; {fix}")
            wanted[key][flow_urn] = proposal
    return wanted


def _conflict(one: Json, other: Json) -> bool:
    if one["changeType"] == "UPSERT":
        return one != other
    if one["aspectName"] != "datasetProperties":
        return False  # Each flow has a slot of its own.
    values = property_values(one)
    return any(values.get(path, value) != value for path, value in property_values(other).items())


def claims_by_key(claims: Mapping[str, frozenset[Claim]]) -> Claimed:
    claimed: dict[AspectKey, dict[str, list[Claim]]] = {}
    for flow_urn, listed in claims.items():
        for claim in listed:
            claimed.setdefault(AspectKey(*claim[:2]), {}).setdefault(flow_urn, []).append(claim)
    return claimed


def keys_to_read(wanted: Wanted, claims: Mapping[str, frozenset[Claim]]) -> set[AspectKey]:
    claimed = {AspectKey(*claim[:2]) for listed in claims.values() for claim in listed}
    return {
        *wanted,
        *claimed,
        *(definition_key(key.urn) for key in claimed if key.aspect == "status"),
        *(AspectKey(key.urn, "schemaMetadata") for key in wanted if key.aspect == "datasetKey"),
    }


def make_plan(
    wanted: Wanted,
    records: Mapping[str, frozenset[Claim]],
    stored: Stored,
    has_slots: bool,
    only: Collection[AspectKey] | None = None,
) -> Plan:
    """Plan every aspect that a build wants or a record claims, or `only` some."""
    claimed = claims_by_key(records)
    # (retirements first, the change's number within its aspect, change)
    ranked: list[tuple[bool, int, PlannedChange]] = []
    unchanged, claims, warnings = 0, list[tuple[str, Claim]](), []
    for key in [*wanted, *sorted(claimed.keys() - wanted.keys())] if only is None else only:
        situation = Situation(key, stored.get(key), wanted.get(key, {}), claimed.get(key, {}))
        if key.aspect == "status" and not situation.wanted:
            if (definition := stored.get(definition_key(key.urn))) is None:
                continue  # It was never written, or is deleted for good.
            for flow_urn in situation.claimed:
                _require_ours(key.urn, definition, flow_urn, len(records[flow_urn]))
        writes, retirements, kept, left_out, labels = decide(situation, has_slots)
        action: Action = "create" if situation.stored is None else "update"
        ranked += [
            (False, n, PlannedChange("retire", key, each, labels))
            for n, each in enumerate(retirements)
        ]
        ranked += [
            (True, n, PlannedChange(action, key, each, labels)) for n, each in enumerate(writes)
        ]
        claims += kept
        if left_out:
            message = f"{left_out}; upgrade DataHub, or remove one of the two"
            warnings.append(Diagnostic(key.urn, "patch-left-out", message))
        elif situation.wanted and situation.stored is not None:
            unchanged += not (writes or retirements)
    # Two changes of one aspect need two batches, so all second changes come after all first ones.
    ranked.sort(key=lambda each: each[:2])
    return Plan([change for _, _, change in ranked], unchanged, claims, warnings)


def definition_key(urn: str) -> AspectKey:
    return AspectKey(urn, DEFINED_BY[ids.entity_type(urn)])


def _require_ours(urn: str, definition: Json, flow_urn: str, most_equals: int) -> None:
    """Refuse to retire an assertion unless its URN is the one that this flow would give it."""
    if ids.entity_type(urn) != "assertion":
        return
    try:
        properties, kind = definition["customProperties"], definition["customAssertion"]["type"]
        test, columns = properties["streamt.test"], json.loads(properties["streamt.columns"])
    except (LookupError, TypeError, ValueError):
        raise damaged(flow_urn) from None
    numbers = range(1, most_equals + 1)
    if urn not in (ids.assertion_urn(flow_urn, test, kind, columns, n) for n in numbers):
        raise damaged(flow_urn)

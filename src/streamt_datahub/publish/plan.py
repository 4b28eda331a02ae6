"""Plans a publish: what to create, update and retire, and what each record holds afterwards."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.retire import DEFINED_BY, Footprint, Mark, footprint, needs_force
from streamt_datahub.publish.aspects import Situation, decide, property_values, written_value
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.record import Claim, Record, damaged, digest
from streamt_datahub.publish.server import AspectKey

Action = Literal["create", "update", "retire"]
Stored = Mapping[AspectKey, Json]
# For each aspect, the proposal of each flow that writes it, by the flow's URN.
Wanted = Mapping[AspectKey, Mapping[str, Json]]


class Change(NamedTuple):
    action: Action
    key: AspectKey
    proposal: Json


class Plan(NamedTuple):
    # In the order of sending.
    changes: list[Change]
    # How many of the aspects that we write are already as we want them.
    unchanged: int
    # (flow's URN, claim): what the records hold beside their footprints, once all is sent.
    claims: list[tuple[str, Claim]]
    warnings: list[Diagnostic]


def footprint_claims(proposals: Sequence[Json]) -> Record:
    """The footprint of a build, as its record holds it."""
    by_key = {(each["entityUrn"], each["aspectName"]): each for each in proposals}
    values = (
        (mark, written_value(by_key[mark[:2]], mark.part)) for mark in footprint(proposals).marks
    )
    return frozenset(Claim(*mark, digest(value) if value else "") for mark, value in values)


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


def keys_to_read(wanted: Wanted, records: Mapping[str, Record]) -> set[AspectKey]:
    claimed = {AspectKey(*claim[:2]) for record in records.values() for claim in record}
    return {*wanted, *claimed, *(_definition(key.urn) for key in claimed if key.aspect == "status")}


def make_plan(
    wanted: Wanted,
    records: Mapping[str, Record],
    stored: Stored,
    has_slots: bool,
    only: Collection[AspectKey] | None = None,
) -> Plan:
    """Plan every aspect that a build wants or a record claims, or `only` some."""
    claimed: dict[AspectKey, dict[str, list[Claim]]] = {}
    for flow_urn, record in records.items():
        for claim in record:
            claimed.setdefault(AspectKey(*claim[:2]), {}).setdefault(flow_urn, []).append(claim)
    # (retirements first, the change's number within its aspect, change)
    ranked: list[tuple[bool, int, Change]] = []
    unchanged, claims, warnings = 0, list[tuple[str, Claim]](), []
    for key in [*wanted, *sorted(claimed.keys() - wanted.keys())] if only is None else only:
        situation = Situation(key, stored.get(key), wanted.get(key, {}), claimed.get(key, {}))
        if key.aspect == "status" and not situation.wanted:
            if (definition := stored.get(_definition(key.urn))) is None:
                continue  # It was never written, or is deleted for good.
            for flow_urn in situation.claimed:
                _require_ours(key.urn, definition, flow_urn, len(records[flow_urn]))
        writes, retirements, kept, left_out = decide(situation, has_slots)
        action: Action = "create" if situation.stored is None else "update"
        ranked += [(False, n, Change("retire", key, each)) for n, each in enumerate(retirements)]
        ranked += [(True, n, Change(action, key, each)) for n, each in enumerate(writes)]
        claims += kept
        if left_out:
            message = f"{left_out}; upgrade DataHub, or remove one of the two"
            warnings.append(Diagnostic(key.urn, "patch-left-out", message))
        elif situation.wanted and situation.stored is not None:
            unchanged += not (writes or retirements)
    # Two changes of one aspect need two batches, so all second changes come after all first ones.
    ranked.sort(key=lambda each: each[:2])
    return Plan([change for _, _, change in ranked], unchanged, claims, warnings)


def _definition(urn: str) -> AspectKey:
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


def too_much_retired(
    flow_urn: str, record: Record, changes: Iterable[Change], stored: Stored
) -> str | None:
    """Say why a flow's plan needs --force. Only the jobs that the server shows are counted."""
    live = frozenset(
        Mark(claim.urn, "status")
        for claim in record
        if claim.aspect == "status"
        and _definition(claim.urn) in stored
        and not stored.get(AspectKey(claim.urn, "status"), {}).get("removed")
    )
    retired = {Mark(*change.key) for change in changes if change.action == "retire"}
    return needs_force(Footprint(flow_urn, None, live), Footprint(flow_urn, None, live - retired))

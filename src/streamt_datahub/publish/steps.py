"""The steps of a publish: read and plan, then write in an order that can be stopped anywhere."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.patches import DESCRIPTION_PATH
from streamt_datahub.datahub.plain import Json
from streamt_datahub.publish import schemas
from streamt_datahub.publish.doubts import Workspace
from streamt_datahub.publish.drift import without_drift
from streamt_datahub.publish.errors import PublishError, not_arrived
from streamt_datahub.publish.flows import PublishedFlow, Task
from streamt_datahub.publish.guards import objections
from streamt_datahub.publish.keep import Keeper, Known, adopted_descriptions
from streamt_datahub.publish.plan import (
    Plan,
    PlannedChange,
    Stored,
    Wanted,
    claims_by_key,
    footprint_claims,
    gather,
    keys_to_read,
    make_plan,
)
from streamt_datahub.publish.record import NO_RECORD, Claim, Neighbour, PublishRecord
from streamt_datahub.publish.record_store import (
    overlap,
    read_records,
    repair_records,
    replace_records,
)
from streamt_datahub.publish.server import AspectKey, Server, Version


class Prepared(NamedTuple):
    """A plan, with all that was read to make it. Records are by the URN of their flow."""

    task: Task
    version: Version
    plan: Plan
    # The changed aspects that are no drift, each with the reason.
    no_drift: Mapping[AspectKey, str]
    # Why the plan needs --force.
    objections: list[Diagnostic]
    warnings: list[Diagnostic]
    wanted: Wanted
    stored: Stored
    old_records: Mapping[str, PublishRecord]
    # These cover the old state and the new, so they are true wherever a publish stops.
    wide_records: Mapping[str, PublishRecord]
    # Only those that must be written.
    new_records: Mapping[str, PublishRecord]


class _Settled(NamedTuple):
    """What the flows write, once the server's state is taken into account."""

    builds: Mapping[str, Sequence[Json]]
    neighbours: Mapping[str, frozenset[Neighbour]]
    warnings: list[Diagnostic]


def prepare(server: Server, task: Task, stated_version: str | None = None) -> Prepared:
    """Read the server, and plan."""
    flows = {urn: flow for urn, flow in task.flows.items() if flow}
    builds = {urn: flow.proposals for urn, flow in flows.items()}
    built = gather({} if task.remove else builds)
    version = server.version(stated_version)
    old = _read_old_records(server, task)
    claims = _without_shared_entries(server, old)
    for urn in flows if task.remove else ():
        claims[urn] |= _ingested_claims(flows[urn])
    aspects = server.read(keys_to_read(built, claims))
    stored = {key: each.value for key, each in aspects.items()}
    for urn in flows:
        if old[urn] is NO_RECORD:
            claims[urn] |= set(adopted_descriptions(flows[urn], stored))

    settled = _Settled({}, {}, [])
    if not task.remove:
        settled = _settle(server, task, flows, old, Known(stored, claims_by_key(claims), None))
    wanted = gather(settled.builds)
    stored |= {key: each.value for key, each in server.read(_unread(wanted, built)).items()}
    plan = make_plan(wanted, claims, stored, version.has_slots)

    changes = _changes_by_flow(plan, wanted, claims)
    new = _new_records(old, settled, plan, changes)
    wide = {urn: old[urn]._replace(claims=claims[urn]).widened(new[urn]) for urn in old}
    return Prepared(
        task,
        version,
        plan,
        without_drift(plan, built, aspects, old, new),
        [
            objection
            for urn, flow in flows.items()
            for objection in objections(flow, old[urn], changes[urn], stored, task.remove)
        ],
        [*plan.warnings, *settled.warnings, *schemas.undrawn_edges(wanted, stored)],
        wanted,
        stored,
        old,
        wide,
        {urn: new[urn] for urn in old if changes[urn] or _must_write(old[urn], new[urn])},
    )


def _read_old_records(server: Server, task: Task) -> dict[str, PublishRecord]:
    records = read_records(server, task.flows)
    for flow_urn, flow in task.flows.items():
        if flow is None and flow_urn not in records:
            problem = "it was never published to this server; check --catalog-id and --fabric"
            raise PublishError("no-record", flow_urn, problem)
    return {flow_urn: records.get(flow_urn, NO_RECORD) for flow_urn in task.flows}


def _without_shared_entries(
    server: Server, old: Mapping[str, PublishRecord]
) -> dict[str, frozenset[Claim]]:
    """Each flow's claims, less the plain entries that a flow outside this publish still has."""
    peers = read_records(server, set[str]().union(*(r.peers for r in old.values())) - old.keys())
    shared = {each for record in peers.values() for each in record.claims if each.is_plain_entry}
    return {urn: record.claims - shared for urn, record in old.items()}


def _ingested_claims(flow: PublishedFlow) -> set[Claim]:
    """What a project that is removed left if it was ingested as a file, which leaves no record.

    A description that equals ours may still be another writer's, unless ours replaces it.
    """
    replaces = "descriptions" in flow.set_choices
    return {e for e in footprint_claims(flow.proposals) if replaces or e.part != DESCRIPTION_PATH}


def _settle(
    server: Server,
    task: Task,
    flows: Mapping[str, PublishedFlow],
    old: Mapping[str, PublishRecord],
    known: Known,
) -> _Settled:
    workspace = Workspace(task.workspace)
    missing = {urn: workspace.missing_neighbours(flows[urn].pipeline, old[urn]) for urn in flows}
    if not task.drop_unknown:
        known = known._replace(doubts=workspace.doubts(frozenset().union(*missing.values())))
    builds, warnings = dict[str, list[Json]](), list[Diagnostic]()
    for urn, flow in flows.items():
        keeper = Keeper(urn, flow, known)
        builds[urn] = [each for each in keeper.proposals() if each["aspectName"] != schemas.ASPECT]
        warnings += keeper.warnings
    offers = schemas.gather_offers(flows)
    others = read_records(server, schemas.stamped_flows(offers, known.stored) - flows.keys())
    for urn, proposal in schemas.schema_proposals(offers, known, others, warnings):
        builds[urn] += [*schemas.tag_keys(proposal), proposal]
    # While something stays for a missing neighbour, later publishes must miss that one too.
    has_kept = any(each.code == "not-known" for each in warnings)
    neighbours = {
        urn: workspace.neighbours(flow.pipeline).union(missing[urn] if has_kept else ())
        for urn, flow in flows.items()
    }
    return _Settled(builds, neighbours, warnings)


def _unread(wanted: Wanted, built: Wanted) -> list[AspectKey]:
    """The tags that only a schema has, or that only the server had."""
    return [key for key in wanted if key.aspect == "tagKey" and key not in built]


def _changes_by_flow(
    plan: Plan, wanted: Wanted, claims: Mapping[str, frozenset[Claim]]
) -> dict[str, list[PlannedChange]]:
    claimed, changes = claims_by_key(claims), {urn: list[PlannedChange]() for urn in claims}
    for change in plan.changes:
        for flow_urn in {*wanted.get(change.key, ()), *claimed.get(change.key, ())}:
            changes[flow_urn].append(change)
    return changes


def _new_records(
    old: Mapping[str, PublishRecord],
    settled: _Settled,
    plan: Plan,
    changes: Mapping[str, Sequence[PlannedChange]],
) -> dict[str, PublishRecord]:
    claims = {urn: set(footprint_claims(settled.builds.get(urn, ()))) for urn in old}
    claimants: dict[Claim, set[str]] = {}
    for flow_urn, claim in plan.claims:
        claims[flow_urn].add(claim)
        claimants.setdefault(claim, set()).add(flow_urn)
    peers = {urn: set[str]() for urn in old}
    for flow_urns in set(map(frozenset, claimants.values())):
        for urn in flow_urns:
            peers[urn] |= flow_urns - {urn}
    for urn, record in old.items():
        # An unfinished publish may still be running, and write a job after we have looked for it.
        # So its entities stay listed until a later publish has something to change.
        if not (record.is_finished and changes[urn]):
            claims[urn].update(each for each in record.claims if each.aspect == "status")
    return {
        urn: PublishRecord(
            frozenset(claims[urn]), settled.neighbours.get(urn, frozenset()), frozenset(peers[urn])
        )
        for urn in old
    }


def _must_write(old: PublishRecord, new: PublishRecord) -> bool:
    return bool(new.claims) if old is NO_RECORD else new != old._replace(mark="")


def apply(server: Server, prepared: Prepared) -> None:
    """Widen the records, send the changes, read them back, and narrow the records."""
    if not prepared.plan.changes:
        replace_records(server, prepared.old_records, prepared.new_records)
        return
    wide = {urn: prepared.wide_records[urn] for urn in prepared.new_records}
    wide = replace_records(server, prepared.old_records, wide)
    server.send([change.proposal for change in prepared.plan.changes])
    if missing := _read_back(server, prepared):
        overlapped = repair_records(server, wide)
        raise overlap(overlapped[0]) if overlapped else not_arrived(missing)
    try:
        replace_records(server, wide, prepared.new_records)
    except PublishError as error:
        if error.code == "overlap":
            repair_records(server, wide)
        raise


def _read_back(server: Server, prepared: Prepared) -> list[AspectKey]:
    """Plan the changed aspects again. A server can skip a patch and still report success."""
    sent = dict.fromkeys(change.key for change in prepared.plan.changes)
    stored = {key: value for key, value in prepared.stored.items() if key not in sent}
    stored |= {key: each.value for key, each in server.read(sent).items()}
    claims = {urn: record.claims for urn, record in prepared.wide_records.items()}
    again = make_plan(prepared.wanted, claims, stored, prepared.version.has_slots, only=sent)
    return list(dict.fromkeys(change.key for change in again.changes))

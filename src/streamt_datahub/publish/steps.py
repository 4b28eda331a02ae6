"""The steps of a publish: read and plan, then write in an order that can be stopped anywhere."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import count
from streamt_datahub.datahub.plain import Json
from streamt_datahub.publish.aspects import agrees
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.plan import (
    Plan,
    Stored,
    Wanted,
    footprint_claims,
    gather,
    keys_to_read,
    make_plan,
    too_much_retired,
)
from streamt_datahub.publish.record import Claim, Record, parse_record, record_key, record_proposal
from streamt_datahub.publish.server import AspectKey, Server, Version

_NAMED_ASPECTS = 5


class Prepared(NamedTuple):
    """A plan, with all that was read to make it. Records are by the URN of their flow."""

    version: Version
    plan: Plan
    # One for each flow that loses so many jobs that it needs --force.
    too_much: list[Diagnostic]
    wanted: Wanted
    stored: Stored
    old_records: Mapping[str, Record]
    # These cover the old state and the new, so they are true wherever a publish stops.
    wide_records: Mapping[str, Record]
    new_records: Mapping[str, Record]


def prepare(server: Server, builds: Mapping[str, Sequence[Json]], remove: bool) -> Prepared:
    """Read the server, and plan. A flow that is removed may have no proposals."""
    wanted = gather({} if remove else builds)
    version = server.version()
    infos = server.read(map(record_key, builds))
    old: dict[str, Record] = {}
    for flow_urn, proposals in builds.items():
        info = infos.get(record_key(flow_urn))
        if info is None and not proposals:
            problem = "it was never published to this server; check --catalog-id and --fabric"
            raise PublishError("no-record", flow_urn, problem)
        old[flow_urn] = frozenset() if info is None else parse_record(flow_urn, info)

    built = {flow_urn: footprint_claims(proposals) for flow_urn, proposals in builds.items()}
    # A project that is removed may have been ingested as a file, of which there is no record.
    known = {flow_urn: old[flow_urn] | built[flow_urn] for flow_urn in old} if remove else old
    stored = server.read(keys_to_read(wanted, known))
    plan = make_plan(wanted, known, stored, version.has_slots)

    claims = {flow_urn: set[Claim]() if remove else set(built[flow_urn]) for flow_urn in builds}
    for flow_urn, claim in plan.claims:
        claims[flow_urn].add(claim)
    new = {flow_urn: frozenset(each) for flow_urn, each in claims.items()}
    wide = {urn: known[urn] | new[urn] for urn in builds} if plan.changes or not remove else new
    too_much = [
        Diagnostic(flow_urn, "too-much-retired", reason)
        for flow_urn, record in old.items()
        if not remove and (reason := too_much_retired(flow_urn, record, plan.changes, stored))
    ]
    return Prepared(version, plan, too_much, wanted, stored, old, wide, new)


def apply(server: Server, prepared: Prepared) -> None:
    """Widen the records, send the changes, read them back, and narrow the records."""
    _save_records(server, prepared.old_records, prepared.wide_records)
    server.send([change.proposal for change in prepared.plan.changes])
    _read_back(server, prepared)
    _save_records(server, prepared.wide_records, prepared.new_records)


def _save_records(server: Server, old: Mapping[str, Record], new: Mapping[str, Record]) -> None:
    changed = {record_key(urn): urn for urn in new if new[urn] != old[urn]}
    proposals = {key: record_proposal(urn, new[urn]) for key, urn in changed.items()}
    server.send(list(proposals.values()))
    infos = server.read(changed)
    _require_arrived(
        [
            key
            for key, proposal in proposals.items()
            if not agrees(proposal["aspect"]["json"], infos.get(key))
        ]
    )


def _read_back(server: Server, prepared: Prepared) -> None:
    """Plan the changed aspects again. A server can skip a patch and still report success."""
    sent = dict.fromkeys(change.key for change in prepared.plan.changes)
    stored = {key: value for key, value in prepared.stored.items() if key not in sent}
    stored |= server.read(sent)
    known = prepared.wide_records
    again = make_plan(prepared.wanted, known, stored, prepared.version.has_slots, only=sent)
    _require_arrived(list(dict.fromkeys(change.key for change in again.changes)))


def _require_arrived(missing: Sequence[AspectKey]) -> None:
    if not missing:
        return
    names = ", ".join(f"{key.aspect} of {key.urn}" for key in missing[:_NAMED_ASPECTS])
    more = ", and others that --dry-run lists" if len(missing) > _NAMED_ASPECTS else ""
    problem = f"the server reported success, and {count(len(missing), 'aspect')} did not arrive"
    fix = "see the server's log, and publish again"
    raise PublishError("not-arrived", "server", f"{problem}: {names}{more}; {fix}")

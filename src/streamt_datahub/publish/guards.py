"""Refuses a plan that looks like a mistake, until --force says that it is meant."""

from collections.abc import Iterator, Sequence

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import count, quote
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.entities import member
from streamt_datahub.datahub.retire import Footprint, Leftover, needs_force
from streamt_datahub.publish.flows import PublishedFlow
from streamt_datahub.publish.plan import PlannedChange, Stored, definition_key
from streamt_datahub.publish.record import PublishRecord
from streamt_datahub.publish.server import AspectKey

_COPIED = (
    "if datahub.yml was copied from another project, give this one a catalog_id of its own; "
    "if the change is meant, add --force"
)


def objections(
    flow: PublishedFlow,
    record: PublishRecord,
    changes: Sequence[PlannedChange],
    stored: Stored,
    remove: bool,
) -> Iterator[Diagnostic]:
    """`changes` are those to what the flow writes or has written."""
    flow_urn = ids.urn_of(flow.pipeline.id)
    if problem := _other_project(flow_urn, flow, changes, stored):
        yield Diagnostic(flow_urn, "other-project", problem)
    elif not remove and (problem := _too_much_retired(flow_urn, flow, record, changes, stored)):
        yield Diagnostic(flow_urn, "too-much-retired", problem)


def _other_project(
    flow_urn: str, flow: PublishedFlow, changes: Sequence[PlannedChange], stored: Stored
) -> str | None:
    """A flow has its project's name. A new name alone replaces nothing else, and passes."""
    name = member(stored.get(definition_key(flow_urn)), "name", str)
    if name == flow.pipeline.name or not _is_live(flow_urn, stored):
        return None
    if all(each.action == "create" or each.key.aspect == "dataFlowInfo" for each in changes):
        return None
    return (
        f"this catalog_id was published by the project {quote(name)}, and "
        f"{quote(flow.pipeline.name)} would replace what that wrote; {_COPIED}"
    )


def _too_much_retired(
    flow_urn: str,
    flow: PublishedFlow,
    record: PublishRecord,
    changes: Sequence[PlannedChange],
    stored: Stored,
) -> str | None:
    """Only the jobs that the server shows are counted."""
    live = frozenset(
        Leftover(claim.urn, "status")
        for claim in record.claims
        if claim.aspect == "status" and ids.entity_type(claim.urn) in ("dataJob", "dashboard")
        if _is_live(claim.urn, stored)
    )
    left = live - {Leftover(*change.key) for change in changes if change.action == "retire"}
    if live and not left and not _writes_a_claimed_dataset(flow, record):
        return f"this would retire all that the flow has, {count(len(live), 'job')}; {_COPIED}"
    return needs_force(Footprint(flow_urn, None, live), Footprint(flow_urn, None, left))


def _writes_a_claimed_dataset(flow: PublishedFlow, record: PublishRecord) -> bool:
    """Whether a job was only renamed, and still writes its topic."""
    written = {ids.urn_of(key) for job in flow.pipeline.jobs.values() for key in job.outputs}
    return any(claim.urn in written for claim in record.claims)


def _is_live(urn: str, stored: Stored) -> bool:
    status = stored.get(AspectKey(urn, "status"), {})
    return definition_key(urn) in stored and not status.get("removed")

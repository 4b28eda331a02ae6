"""Reads and writes the flows' records, and notices when another publish has written one meanwhile.

Each write has a mark of its own, and is conditional on the version that was read before it. So of
two publishes of one flow that overlap, one fails.
"""

import secrets
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from streamt_datahub.publish.errors import PublishError, not_arrived
from streamt_datahub.publish.record import (
    NO_RECORD,
    PublishRecord,
    parse_record,
    record_key,
    record_proposal,
)
from streamt_datahub.publish.server import Server

_MOST_REPAIRS = 5
_OVERLAP = "another publish of this flow ran at the same time; when it has ended, publish again"


class _Saved(NamedTuple):
    record: PublishRecord
    # What If-Version-Match must be, if the server has said.
    version: str | None


def read_records(server: Server, flow_urns: Iterable[str]) -> dict[str, PublishRecord]:
    """The record of each of these flows that has one."""
    saved = _read(server, flow_urns)
    return {urn: each.record for urn, each in saved.items() if each.record is not NO_RECORD}


def _read(server: Server, flow_urns: Iterable[str]) -> dict[str, _Saved]:
    keys = {flow_urn: record_key(flow_urn) for flow_urn in flow_urns}
    found = server.read(keys.values())
    return {
        flow_urn: _Saved(parse_record(flow_urn, found[key].value), found[key].version)
        if key in found
        else _Saved(NO_RECORD, "-1")
        for flow_urn, key in keys.items()
    }


def replace_records(
    server: Server, old: Mapping[str, PublishRecord], new: Mapping[str, PublishRecord]
) -> dict[str, PublishRecord]:
    """Write the new records if the server still has the old ones. Gives them as written."""
    mark = secrets.token_hex(8)
    written = {flow_urn: record._replace(mark=mark) for flow_urn, record in new.items()}
    proposals = {
        flow_urn: record_proposal(flow_urn, record) for flow_urn, record in written.items()
    }
    for flow_urn, (record, version) in _read(server, new).items():
        if record != old[flow_urn]:
            raise overlap(flow_urn)
        if version:
            proposals[flow_urn]["headers"] = {"If-Version-Match": version}
    refusal = None
    try:
        server.send(list(proposals.values()))
    except PublishError as error:
        if error.code != "refused":
            raise
        refusal = error  # A write that was stored and then retried fails its condition too.
    found = {flow_urn: each.record for flow_urn, each in _read(server, new).items()}
    missing = [flow_urn for flow_urn in new if found[flow_urn] != written[flow_urn]]
    for flow_urn in missing:
        if found[flow_urn] != old[flow_urn]:
            raise overlap(flow_urn)
    if missing:
        raise refusal or not_arrived(list(map(record_key, missing)))
    return written


def repair_records(server: Server, ours: Mapping[str, PublishRecord]) -> list[str]:
    """Add our claims to each record that another publish has replaced. Gives those flows.

    That publish cannot know what we sent after it had read the server, and the next one must.
    """
    replaced = []
    for flow_urn, record in ours.items():
        for attempts_left in reversed(range(_MOST_REPAIRS)):
            [(current, _)] = _read(server, [flow_urn]).values()
            if current == record:
                break
            try:
                replace_records(server, {flow_urn: current}, {flow_urn: current.widened(record)})
            except PublishError as error:
                if error.code != "overlap" or not attempts_left:
                    raise
            else:
                replaced.append(flow_urn)
                break
    return replaced


def overlap(flow_urn: str) -> PublishError:
    return PublishError("overlap", flow_urn, _OVERLAP)

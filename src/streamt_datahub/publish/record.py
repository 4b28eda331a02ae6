"""The record of a flow: what earlier publishes wrote, and so what a later one may retire.

It lives on the server as a platformResource, where others can write too. So it is checked like any
input, and can name only the flow's own entities and its own part of a dataset.
"""

import base64
import hashlib
import json
import re
import zlib
from typing import Any, NamedTuple, cast

from streamt_datahub.base.text import name_flaw
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.patches import CONTRACT_PATH, DESCRIPTION_PATH
from streamt_datahub.datahub.plain import Json, upsert
from streamt_datahub.datahub.retire import RETIRABLE
from streamt_datahub.model import ProjectId
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.server import AspectKey

FORMAT = 1
# DataHub logs each change to Kafka with the old and the new value, in a message of at most 5 MiB.
MAX_BYTES = 2_000_000
_MAX_UNPACKED_BYTES = 2**28
_TYPE = "publish-record"
_LABEL_TYPES = {"globalTags": ("tag",), "ownership": ("corpGroup", "corpuser")}


class Claim(NamedTuple):
    """A mark of a footprint, or a tag or an owner that we added by a plain patch.

    Such a tag or owner has no `part`, and its URN is the `value`.
    """

    urn: str
    aspect: str
    part: str = ""
    # For a property or a domain, the digest of what we wrote. Another's value is never retired.
    value: str = ""


Record = frozenset[Claim]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def record_key(flow_urn: str) -> AspectKey:
    """Where the record is. The URN is the one that the SDK's PlatformResourceKey gives."""
    key = {"platform": "streamt", "primary_key": flow_urn, "resource_type": _TYPE}
    return AspectKey(f"urn:li:platformResource:{ids.guid(key)}", "platformResourceInfo")


def record_proposal(flow_urn: str, record: Record) -> Json:
    # URNs repeat, so this is some thirty times smaller than the plain list.
    packed = base64.b64encode(zlib.compress(json.dumps(sorted(record)).encode())).decode()
    if len(packed) > MAX_BYTES:
        problem = f"its record needs {len(packed):,} bytes, and the limit is {MAX_BYTES:,}"
        raise PublishError("too-large", flow_urn, f"{problem}; split the project")
    blob = json.dumps({"claims": packed, "format": FORMAT})
    value = {"blob": blob, "contentType": "JSON"}
    info = {"primaryKey": flow_urn, "resourceType": _TYPE, "value": value}
    return upsert("platformResource", *record_key(flow_urn), info)


def parse_record(flow_urn: str, info: Json) -> Record:
    try:
        blob = json.loads(info["value"]["blob"])
        if type(blob["format"]) is int and blob["format"] > FORMAT:
            problem = "a newer streamt-datahub wrote its record; upgrade this one"
            raise PublishError("bad-record", flow_urn, problem)
        if blob["format"] != FORMAT or info["primaryKey"] != flow_urn:
            raise ValueError
        record = frozenset(Claim(*each) for each in _unpack(blob["claims"]))
        if all(_is_ours(claim, flow_urn) for claim in record):
            return record
    except (LookupError, RecursionError, TypeError, ValueError, zlib.error):
        pass
    raise damaged(flow_urn)


def damaged(flow_urn: str) -> PublishError:
    command = f"datahub delete --hard --urn {record_key(flow_urn).urn}"
    fix = f"run `{command}` to start a new one, which will not retire what is there now"
    return PublishError("bad-record", flow_urn, f"its record is damaged; {fix}")


def _unpack(packed: str) -> list[Any]:
    unpacker = zlib.decompressobj()
    text = unpacker.decompress(base64.b64decode(packed, validate=True), _MAX_UNPACKED_BYTES)
    if not unpacker.eof or type(rows := json.loads(text)) is not list:
        raise ValueError
    return rows


def _is_ours(claim: Claim, flow_urn: str) -> bool:
    if not all(type(each) is str for each in claim) or name_flaw(claim.urn + claim.value):
        return False
    if not _may_write(claim.urn, flow_urn):
        return False
    entity_type = ids.entity_type(claim.urn)
    if claim.aspect in _LABEL_TYPES and not claim.part:
        is_label = ids.entity_type(claim.value) in _LABEL_TYPES[claim.aspect]
        return is_label and entity_type in ("dataset", "dataJob", "dashboard")
    if claim.aspect not in RETIRABLE or entity_type not in RETIRABLE[claim.aspect].since:
        return False
    if claim.aspect == "datasetProperties":
        return claim.part in (DESCRIPTION_PATH, CONTRACT_PATH)
    return claim.part == (flow_urn if claim.aspect in _LABEL_TYPES else "")


def _may_write(urn: str, flow_urn: str) -> bool:
    """An assertion's URN does not show its flow, so the plan checks that against the server."""
    project = cast(ProjectId, ids.parse_flow(flow_urn))
    job = ids.parse_job(urn, project)
    return (
        urn == flow_urn
        or (job is not None and job.project == project and ids.urn_of(job) == urn)
        or ids.parse_dataset(urn) is not None
        or re.fullmatch("urn:li:assertion:[0-9a-f]{32}", urn) is not None
    )

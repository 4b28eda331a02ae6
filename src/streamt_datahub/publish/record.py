"""The record of a flow: what earlier publishes wrote, and so what a later one may retire.

It lives on the server as a platformResource, where others can write too. So it is checked like any
input, and can name only the flow's own entities and its own part of a dataset.
"""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from streamt_datahub.base.text import name_flaw
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.build import field_tags
from streamt_datahub.datahub.entities import member, texts
from streamt_datahub.datahub.patches import CONTRACT_PATH, DESCRIPTION_PATH
from streamt_datahub.datahub.plain import Json, upsert
from streamt_datahub.datahub.retire import RETIRABLE
from streamt_datahub.model import ProjectId
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.server import AspectKey

# 2 added schemas, the digests of slots, neighbours, peers and the marks of a run.
FORMAT = 2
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
    # For a mark, the digest of what we wrote there, if another writer can replace that.
    value: str = ""

    @property
    def is_plain_entry(self) -> bool:
        return self.aspect in _LABEL_TYPES and not self.part


class Neighbour(NamedTuple):
    """Another project that wrote or classified a dataset from which ours takes data."""

    dataset_urn: str
    flow_urn: str


# As a neighbour's flow: whichever project writes the dataset, if any does.
ANY_WRITER = ""


class PublishRecord(NamedTuple):
    claims: frozenset[Claim]
    # Those that the publish had in view. None if it did not say.
    neighbours: frozenset[Neighbour] | None
    # The flows that were published with this one, and claim one of its plain entries too.
    peers: frozenset[str] = frozenset()
    # False while a publish runs, or once one has stopped: a claim may then be unwritten.
    is_finished: bool = True
    # Differs with each write, by which a publish knows that no other has written since.
    mark: str = ""

    def widened(self, other: "PublishRecord") -> "PublishRecord":
        """An unfinished record that covers both."""
        neighbours = None
        if self.neighbours is not None and other.neighbours is not None:
            neighbours = self.neighbours | other.neighbours
        return PublishRecord(
            self.claims | other.claims, neighbours, self.peers | other.peers, False
        )


NO_RECORD = PublishRecord(frozenset(), None)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def schema_digest(schema: Json) -> str:
    """A digest of a schema that is the same once a server has filled in its defaults."""
    keys = "fieldPath", "nativeDataType", "description", "glossaryTerms"
    fields = member(schema, "fields", list)
    rows = [[*(each.get(key) or "" for key in keys), field_tags(each)] for each in fields]
    return digest([sorted(member(schema, "platformSchema", dict)), rows])


def record_key(flow_urn: str) -> AspectKey:
    """Where the record is. The URN is the one that the SDK's PlatformResourceKey gives."""
    key = {"platform": "streamt", "primary_key": flow_urn, "resource_type": _TYPE}
    return AspectKey(f"urn:li:platformResource:{ids.guid(key)}", "platformResourceInfo")


def record_proposal(flow_urn: str, record: PublishRecord) -> Json:
    neighbours = None if record.neighbours is None else _pack(record.neighbours)
    packed = {
        "claims": _pack(record.claims),
        "neighbours": neighbours,
        "peers": sorted(record.peers),
    }
    state = {"finished": record.is_finished, "format": FORMAT, "mark": record.mark}
    if len(blob := json.dumps(packed | state)) > MAX_BYTES:
        problem = f"its record needs {len(blob):,} bytes, and the limit is {MAX_BYTES:,}"
        raise PublishError("too-large", flow_urn, f"{problem}; split the project")
    value = {"blob": blob, "contentType": "JSON"}
    info = {"primaryKey": flow_urn, "resourceType": _TYPE, "value": value}
    return upsert("platformResource", *record_key(flow_urn), info)


def parse_record(flow_urn: str, info: Json) -> PublishRecord:
    try:
        blob = json.loads(info["value"]["blob"])
        if type(blob["format"]) is int and blob["format"] > FORMAT:
            problem = "a newer streamt-datahub wrote its record; upgrade this one"
            raise PublishError("bad-record", flow_urn, problem)
        if blob["format"] not in (1, FORMAT) or info["primaryKey"] != flow_urn:
            raise ValueError
        claims = frozenset(Claim(*each) for each in _unpack(blob["claims"]))
        neighbours = None
        if (packed := blob.get("neighbours")) is not None:
            neighbours = frozenset(Neighbour(*each) for each in _unpack(packed))
        if all(_is_ours(each, flow_urn) for each in claims) and all(
            map(_is_neighbour, neighbours or ())
        ):
            is_finished, mark = bool(blob.get("finished", True)), str(blob.get("mark", ""))
            peers = frozenset(filter(ids.parse_flow, texts(blob, "peers")))
            return PublishRecord(claims, neighbours, peers, is_finished, mark)
    except (LookupError, RecursionError, TypeError, ValueError, zlib.error):
        pass
    raise damaged(flow_urn)


def damaged(flow_urn: str) -> PublishError:
    command = f"datahub delete --hard --urn {record_key(flow_urn).urn}"
    fix = f"run `{command}` to start a new one, which will not retire what is there now"
    return PublishError("bad-record", flow_urn, f"its record is damaged; {fix}")


def _pack(rows: Iterable[tuple[str, ...]]) -> str:
    # URNs repeat, so this is some thirty times smaller than the plain list.
    return base64.b64encode(zlib.compress(json.dumps(sorted(rows)).encode())).decode()


def _unpack(packed: str) -> list[Any]:
    unpacker = zlib.decompressobj()
    text = unpacker.decompress(base64.b64decode(packed, validate=True), _MAX_UNPACKED_BYTES)
    if not unpacker.eof or type(rows := json.loads(text)) is not list:
        raise ValueError
    return rows


def _is_neighbour(neighbour: Neighbour) -> bool:
    is_flow = neighbour.flow_urn == ANY_WRITER or ids.parse_flow(neighbour.flow_urn)
    return bool(is_flow and ids.parse_dataset(neighbour.dataset_urn))


def _is_ours(claim: Claim, flow_urn: str) -> bool:
    if not all(type(each) is str for each in claim) or name_flaw(claim.urn + claim.value):
        return False
    if not _may_write(claim.urn, flow_urn):
        return False
    entity_type = ids.entity_type(claim.urn)
    if claim.is_plain_entry:
        is_label = ids.entity_type(claim.value) in _LABEL_TYPES[claim.aspect]
        return is_label and entity_type in ("dataset", "dataJob", "dashboard")
    if claim.aspect == "schemaMetadata":
        return entity_type == "dataset" and not claim.part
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

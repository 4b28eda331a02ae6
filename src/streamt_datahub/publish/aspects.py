"""Compares one aspect on the server with what the builds want, and gives the proposals to send.

There is one function for each way of writing: whole aspects, properties, and tags or owners.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from streamt_datahub.datahub import ids, patches
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.retire import RETIRABLE
from streamt_datahub.publish.record import Claim, digest
from streamt_datahub.publish.server import AspectKey

# A server fills in keys of its own, and newer ones more, so a key that we did not send is usually
# no difference. These are: a build writes them at times, or a person draws them in the UI.
COMPARED_IF_ABSENT = frozenset(
    {
        *("description", "externalUrl", "field", "globalTags", "transformOperation"),
        *("fineGrainedLineages", "inputDatasetFields", "outputDatasetFields"),
        *("chartEdges", "inputDatajobEdges", "inputDatajobs"),
    }
)
_EMPTY: tuple[object, ...] = (None, "", [], {}, False)


class Situation(NamedTuple):
    """All that is known of one aspect of one entity."""

    key: AspectKey
    # None if the server lacks the aspect.
    stored: Json | None
    # Both are by the URN of a flow.
    wanted: Mapping[str, Json]
    claimed: Mapping[str, Sequence[Claim]]


class LabelChange(NamedTuple):
    """The tags or owners that an entity gains and loses, whoever else has set them."""

    new: frozenset[str] = frozenset()
    gone: frozenset[str] = frozenset()


class Decision(NamedTuple):
    writes: Sequence[Json] = ()
    retirements: Sequence[Json] = ()
    # (flow's URN, claim): what the records hold beside their footprints, once all is sent.
    claims: Sequence[tuple[str, Claim]] = ()
    # Why the aspect cannot be made to agree.
    left_out: str | None = None
    labels: LabelChange = LabelChange()


def decide(situation: Situation, has_slots: bool) -> Decision:
    if situation.key.aspect in _LABELS:
        return _slots(situation) if has_slots else _plain_labels(situation)
    if situation.key.aspect == "datasetProperties":
        return _properties(situation)
    return _whole(situation)


def written_value(proposal: Json, part: str) -> object:
    """What a build writes at a mark, if another writer may replace it. Otherwise None."""
    if proposal["aspectName"] == "datasetProperties":
        return property_values(proposal)[part]
    if proposal["aspectName"] in _LABELS:
        return sorted(label_urns(proposal))
    return proposal["aspect"]["json"]["domains"] if proposal["aspectName"] == "domains" else None


def _claims(situation: Situation) -> list[Claim]:
    return [claim for claims in situation.claimed.values() for claim in claims]


# Whole aspects


def _whole(situation: Situation) -> Decision:
    (urn, aspect), stored = situation.key, situation.stored
    for proposal in situation.wanted.values():  # All flows want the same.
        # A key says only that the entity exists, and the server makes its own from the URN.
        # People may have given the platform another name or a logo.
        is_key = aspect.endswith("Key") or aspect == "dataPlatformInfo"
        is_there = stored is not None and (is_key or agrees(proposal["aspect"]["json"], stored))
        return Decision(writes=[] if is_there else [proposal])
    if aspect not in RETIRABLE:
        return Decision()
    undo = RETIRABLE[aspect].undo(urn, [""])
    if agrees(undo["aspect"]["json"], stored or {}):
        return Decision()
    if aspect == "domains":
        stored_digest = digest((stored or {}).get("domains"))
        if all(claim.value != stored_digest for claim in _claims(situation)):
            return Decision()
    return Decision(retirements=[undo])


def agrees(sent: Any, stored: Any) -> bool:
    """Whether `stored` is what a server may give back for `sent`."""
    if sent == stored:
        return True
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(agrees, sent, stored))
    if not (isinstance(sent, dict) and isinstance(stored, dict)):
        return False
    return all(
        _member_agrees(key, sent.get(key), stored.get(key))
        for key in sent.keys() | (stored.keys() & COMPARED_IF_ABSENT)
    )


def _member_agrees(key: str, sent: Any, stored: Any) -> bool:
    if key.startswith("com.linkedin."):  # The member of a union, whose name is its meaning.
        return stored is not None
    if sent in _EMPTY and stored in _EMPTY:
        return True
    return bool(sent == stored) if key == "customProperties" else agrees(sent, stored)


# A dataset's description and contract status


def property_values(proposal: Json) -> dict[str, str]:
    return {each["path"]: each["value"] for each in json.loads(proposal["aspect"]["value"])}


def _properties(situation: Situation) -> Decision:
    urn, aspect = situation.key.urn, situation.stored or {}
    stored = {
        patches.DESCRIPTION_PATH: aspect.get("description"),
        patches.CONTRACT_PATH: (aspect.get("customProperties") or {}).get(patches.CONTRACT_STATUS),
    }
    wanted: dict[str, str] = {}
    for proposal in situation.wanted.values():
        wanted |= property_values(proposal)
    changed = {path: value for path, value in wanted.items() if stored[path] != value}
    ours = {each.part for each in _claims(situation) if each.value == digest(stored[each.part])}
    gone = sorted(ours - wanted.keys())
    return Decision(
        writes=[patches.add_properties(urn, changed)] if changed else [],
        retirements=[RETIRABLE["datasetProperties"].undo(urn, gone)] if gone else [],
    )


# Tags and owners


class _Labels(NamedTuple):
    array: str
    # The key of an entry that holds the URN.
    name: str
    # The other keys of an entry that we write.
    role: Json


_LABELS = {
    "globalTags": _Labels("tags", "tag", {}),
    "ownership": _Labels("owners", "owner", {"type": patches.ROLE}),
}
# A plain patch of ours sets none of these, so an entry that has one is another writer's.
_SIGNS_OF_OTHERS = ("attribution", "context", "source", "typeUrn")


def _slots(situation: Situation) -> Decision:
    (urn, aspect), entity_type = situation.key, ids.entity_type(situation.key.urn)
    writes, retirements = [], []
    # Entries that we added before the server was upgraded give way to the slots.
    if added := _our_plain_entries(situation):
        retirements.append(patches.remove_unattributed(entity_type, urn, aspect, sorted(added)))
    for flow_urn, proposal in situation.wanted.items():
        if _slot_of(flow_urn, situation) != sorted(label_urns(proposal)):
            writes.append(proposal)
    for flow_urn, _ in _stale_slots(situation):
        retirements.append(RETIRABLE[aspect].undo(urn, [flow_urn]))
    return Decision(writes, retirements, labels=_change_of_slots(situation))


def _change_of_slots(situation: Situation) -> LabelChange:
    name, entries = _LABELS[situation.key.aspect].name, _entries(situation)
    replaced = {*situation.wanted, *(flow_urn for flow_urn, _ in _stale_slots(situation))}
    plain = _our_plain_entries(situation)
    staying = (
        each[name]
        for each in entries
        if _source(each) not in replaced
        and not (each[name] in plain and _is_plain(each, situation))
    )
    before = frozenset(each[name] for each in entries)
    after = frozenset(staying).union(*map(label_urns, situation.wanted.values()))
    return LabelChange(after - before, before - after)


def our_labels(flow_urn: str, situation: Situation) -> frozenset[str]:
    """The tags or owners that a flow has on the server, in its slot or by plain patches."""
    return frozenset(_slot_of(flow_urn, situation)).union(_our_plain_entries(situation))


def _plain_labels(situation: Situation) -> Decision:
    """A plain patch cannot say whose an entry is, so the records remember those that we added."""
    key, labels = situation.key, _LABELS[situation.key.aspect]
    wanted = {flow: label_urns(each) for flow, each in situation.wanted.items()}
    all_wanted, ours = set[str]().union(*wanted.values()), _our_plain_entries(situation)
    entries = _entries(situation)
    absent = all_wanted - {each.get(labels.name) for each in entries if _has_role(each, labels)}
    gone = ours - all_wanted
    # This server cannot empty a slot, so one that a file wrote waits for its upgrade.
    kept = _stale_slots(situation)
    plain_keys = Counter((each.get(labels.name), each.get("type")) for each in entries)
    left_out = None
    if (absent or gone) and any(count > 1 for count in plain_keys.values()):
        left_out = f"a patch of its {labels.array} would merge two of them, before DataHub 1.3"
        claimed = situation.claimed.items()
        kept += [(flow, each) for flow, claims in claimed for each in claims if each.value in gone]
        absent, gone = set(), set()
    # Each flow that wants an entry claims it, so it is not lost when the one that added it goes.
    kept += [
        (flow_urn, Claim(*key, value=urn))
        for flow_urn, urns in wanted.items()
        for urn in urns & (ours | absent)
    ]
    writes = [_plain_patch(key, "add", absent)] if absent else []
    retirements = [_plain_patch(key, "remove", gone)] if gone else []
    change = LabelChange(frozenset(absent), frozenset(gone))
    return Decision(writes, retirements, kept, left_out, change)


def _plain_patch(key: AspectKey, operation: str, urns: Iterable[str]) -> Json:
    labels = _LABELS[key.aspect]
    operations = [
        {
            "op": operation,
            "path": patches.pointer(labels.array, urn, *labels.role.values()),
            "value": {labels.name: urn, **labels.role} if operation == "add" else {},
        }
        for urn in sorted(urns)
    ]
    return patches.plain(ids.entity_type(key.urn), *key, operations)


def label_urns(slot: Json) -> frozenset[str]:
    return _label_urns(slot["aspect"]["value"])


@lru_cache(maxsize=4096)  # Most entities share their tags and their owner with many others.
def _label_urns(slot_payload: str) -> frozenset[str]:
    return frozenset(json.loads(slot_payload)["patch"][0]["value"])


def _entries(situation: Situation) -> list[Json]:
    return (situation.stored or {}).get(_LABELS[situation.key.aspect].array) or []


def _has_role(entry: Json, labels: _Labels) -> bool:
    return labels.role.items() <= entry.items()


def _slot_of(flow_urn: str, situation: Situation) -> list[str]:
    """The URNs that are attributed to a flow, sorted. One in another role than ours is ""."""
    labels = _LABELS[situation.key.aspect]
    return sorted(
        entry[labels.name] if _has_role(entry, labels) else ""
        for entry in _entries(situation)
        if _source(entry) == flow_urn
    )


def _source(entry: Json) -> object:
    return (entry.get("attribution") or {}).get("source")


def _stale_slots(situation: Situation) -> list[tuple[str, Claim]]:
    """The claims to slots that have entries, and that their flow no longer writes."""
    return [
        (flow_urn, claim)
        for flow_urn, claims in situation.claimed.items()
        for claim in claims
        if claim.part and flow_urn not in situation.wanted and _slot_of(flow_urn, situation)
    ]


def _our_plain_entries(situation: Situation) -> set[str]:
    name = _LABELS[situation.key.aspect].name
    added = {claim.value for claim in _claims(situation) if not claim.part}
    return added & {each.get(name) for each in _entries(situation) if _is_plain(each, situation)}


def _is_plain(entry: Json, situation: Situation) -> bool:
    has_role = _has_role(entry, _LABELS[situation.key.aspect])
    return has_role and not any(map(entry.get, _SIGNS_OF_OTHERS))

"""Checks each proposal on its own, and gathers the sound ones by entity."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.mcp.validate import grammar
from streamt_datahub.mcp.validate.aspects import ASPECTS, Rule, keys_problem
from streamt_datahub.mcp.validate.findings import finding

_PROPOSAL_KEYS = dict.fromkeys(["aspect", "aspectName", "changeType", "entityType", "entityUrn"])
_PARSERS: dict[str, Callable[[str], Any]] = {
    "dataFlow": grammar.parse_flow,
    "dataset": grammar.parse_dataset,
    "dataJob": grammar.parse_job,
}
_RANKS = {entity_type: rank for rank, entity_type in enumerate(ASPECTS)}
_SECOND_ASPECTS = {"dataPlatformInstance", "dataJobInputOutput"}


class Entity(NamedTuple):
    """`aspects` maps a name to its proposal's index and its content, which is None if unsound."""

    position: int
    parts: Any
    aspects: dict[str, tuple[int, Any]]


# Entity type, then URN.
Entities = dict[str, dict[str, Entity]]


def read_entities(document: object) -> tuple[Entities | None, list[Diagnostic]]:
    if type(document) is not list:
        return None, [finding("not-an-array", None, "", "the file is not a JSON array")]
    entities: Entities = {entity_type: {} for entity_type in ASPECTS}
    findings: list[Diagnostic] = []
    previous = (0, "", False)
    for index, proposal in enumerate(document):
        if fault := header_fault(proposal, index, ASPECTS):
            findings.append(fault)
            continue
        entity_type, urn = proposal["entityType"], proposal["entityUrn"]
        aspect_name = proposal["aspectName"]
        entity = entities[entity_type].get(urn)
        if entity is None:
            try:
                entity = entities[entity_type][urn] = Entity(index, _PARSERS[entity_type](urn), {})
            except grammar.MalformedUrnError as error:
                findings.append(finding("invalid-urn", index, ".entityUrn", str(error)))
                continue
        if aspect_name in entity.aspects:
            message = f"repeats the {aspect_name} of $[{entity.aspects[aspect_name][0]}]"
            findings.append(finding("repeated-aspect", index, "", message))
            continue
        if proposal["changeType"] != "UPSERT":
            findings.append(finding("wrong-value", index, ".changeType", "must be UPSERT"))
        faults = _aspect_faults(proposal["aspect"], ASPECTS[entity_type][aspect_name], index)
        findings += faults
        entity.aspects[aspect_name] = index, None if faults else proposal["aspect"]["json"]

        current = (_RANKS[entity_type], urn, aspect_name in _SECOND_ASPECTS)
        if current < previous:
            findings.append(finding("wrong-order", index, "", "belongs earlier in the file"))
        previous = current
    return entities, findings


def header_fault(
    proposal: Any, index: int, allowed: Mapping[str, Collection[str]]
) -> Diagnostic | None:
    if type(proposal) is not dict or proposal.keys() != _PROPOSAL_KEYS.keys():
        return finding("wrong-keys", index, "", f"{keys_problem(proposal, _PROPOSAL_KEYS)}")
    entity_type, aspect_name = proposal["entityType"], proposal["aspectName"]
    if type(entity_type) is not str or entity_type not in allowed:
        return finding("wrong-value", index, ".entityType", f"must be {' or '.join(allowed)}")
    if type(aspect_name) is not str or aspect_name not in allowed[entity_type]:
        message = f"must be {' or '.join(allowed[entity_type])} on a {entity_type}"
        return finding("wrong-value", index, ".aspectName", message)
    if type(proposal["entityUrn"]) is not str:
        return finding("invalid-urn", index, ".entityUrn", "must be text")
    return None


def _aspect_faults(wrapper: Any, rules: dict[str, Rule], index: int) -> list[Diagnostic]:
    if type(wrapper) is not dict or len(wrapper) != 1 or "json" not in wrapper:
        return [finding("wrong-keys", index, ".aspect", f"{keys_problem(wrapper, ['json'])}")]
    aspect = wrapper["json"]
    faults = []
    # Comparing the keys first spares nearly every aspect the slower search for what differs.
    if type(aspect) is not dict or aspect.keys() != rules.keys():
        if problem := keys_problem(aspect, rules):
            faults.append(finding("wrong-keys", index, ".aspect.json", problem))
        if type(aspect) is not dict:
            return faults
    for key, (holds, expected) in rules.items():
        if key in aspect and not holds(aspect[key]):
            path = f".aspect.json.{key}"
            faults.append(finding("wrong-value", index, path, f"must be {expected}"))
    return faults

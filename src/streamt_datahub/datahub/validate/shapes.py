"""Checks each proposal on its own, and gathers the sound ones by entity."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.aspects import ASPECTS, Rule, keys_problem
from streamt_datahub.datahub.validate.findings import finding

_PROPOSAL_KEYS = "aspect", "aspectName", "changeType", "entityType", "entityUrn"
proposal_values = itemgetter(*_PROPOSAL_KEYS)
_PARSERS: dict[str, Callable[[str], Any]] = {
    "dataFlow": grammar.parse_flow,
    "dataset": grammar.parse_dataset,
    "dataJob": grammar.parse_job,
}
_RANKS = {entity_type: rank for rank, entity_type in enumerate(ASPECTS)}
_SECOND_ASPECTS = {"dataPlatformInstance", "dataJobInputOutput"}


@dataclass(slots=True)
class Entity:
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
        try:  # Only a proposal that fails here needs the slower search for what is wrong.
            wrapper, aspect_name, change_type, entity_type, urn = proposal_values(proposal)
            rules = ASPECTS[entity_type][aspect_name]
            is_plain = len(proposal) == len(_PROPOSAL_KEYS) and type(urn) is str
        except (KeyError, TypeError):
            is_plain = False
        if not is_plain and (fault := header_fault(proposal, index, ASPECTS)):
            findings.append(fault)
            continue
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
        if change_type != "UPSERT":
            findings.append(finding("wrong-value", index, ".changeType", "must be UPSERT"))
        content = _sound_content(wrapper, rules)
        if content is None:
            findings += _aspect_faults(wrapper, rules, index)
        entity.aspects[aspect_name] = index, content

        current = (_RANKS[entity_type], urn, aspect_name in _SECOND_ASPECTS)
        if current < previous:
            findings.append(finding("wrong-order", index, "", "belongs earlier in the file"))
        previous = current
    return entities, findings


def header_fault(
    proposal: Any, index: int, allowed: Mapping[str, Collection[str]]
) -> Diagnostic | None:
    try:
        _, aspect_name, _, entity_type, urn = proposal_values(proposal)
        has_keys = len(proposal) == len(_PROPOSAL_KEYS)
    except (KeyError, TypeError):
        has_keys = False
    if not has_keys:
        return finding("wrong-keys", index, "", f"{keys_problem(proposal, _PROPOSAL_KEYS)}")
    if type(entity_type) is not str or entity_type not in allowed:
        return finding("wrong-value", index, ".entityType", f"must be {' or '.join(allowed)}")
    if type(aspect_name) is not str or aspect_name not in allowed[entity_type]:
        message = f"must be {' or '.join(allowed[entity_type])} on a {entity_type}"
        return finding("wrong-value", index, ".aspectName", message)
    if type(urn) is not str:
        return finding("invalid-urn", index, ".entityUrn", "must be text")
    return None


def _sound_content(wrapper: Any, rules: dict[str, Rule]) -> Any:
    """None if anything is wrong. This spares a sound aspect the slower search for what it is."""
    try:
        aspect = wrapper["json"]
        for key in aspect:
            if not rules[key].holds(aspect[key]):
                return None
    except (KeyError, TypeError):
        return None
    lacks_description = "description" in rules and "description" not in aspect
    return aspect if len(wrapper) == 1 and len(aspect) + lacks_description == len(rules) else None


def _aspect_faults(wrapper: Any, rules: dict[str, Rule], index: int) -> Iterator[Diagnostic]:
    if problem := keys_problem(wrapper, ["json"]):
        yield finding("wrong-keys", index, ".aspect", problem)
        return
    aspect = wrapper["json"]
    if problem := keys_problem(aspect, rules):
        yield finding("wrong-keys", index, ".aspect.json", problem)
    for key, rule in rules.items():
        if type(aspect) is dict and key in aspect and not rule.holds(aspect[key]):
            yield finding("wrong-value", index, f".aspect.json.{key}", f"must be {rule.expected}")

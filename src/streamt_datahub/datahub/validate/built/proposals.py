"""Checks each proposal on its own, and gathers the sound ones by entity."""

from collections.abc import Callable
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.built.aspects import Aspect, Format
from streamt_datahub.datahub.validate.built.grammar import (
    parse_assertion,
    parse_dashboard,
    parse_platform,
    parse_tag,
)
from streamt_datahub.datahub.validate.built.shapes import Fault
from streamt_datahub.datahub.validate.findings import finding
from streamt_datahub.datahub.validate.shapes import Entities, Entity, header_fault, proposal_values

_PARSERS: dict[str, Callable[[str], Any]] = {
    "dataFlow": grammar.parse_flow,
    "dataPlatform": parse_platform,
    "tag": parse_tag,
    "dataset": grammar.parse_dataset,
    "dataJob": grammar.parse_job,
    "dashboard": parse_dashboard,
    "assertion": parse_assertion,
}
_RANKS = {entity_type: rank for rank, entity_type in enumerate(_PARSERS)}
_FOREIGN_PATCH = Fault(
    "wrong-value", ".value", "is not a patch that streamt writes, so it might erase others' entries"
)


def read_entities(document: object, allowed: Format) -> tuple[Entities, list[Diagnostic]]:
    """An upsert's content is its JSON, and a patch's is what its reader found in the payload."""
    entities: Entities = {entity_type: {} for entity_type in allowed}
    if type(document) is not list:
        return entities, [finding("not-an-array", None, "", "the file is not a JSON array")]
    findings: list[Diagnostic] = []
    previous = (0, "", "")
    for index, proposal in enumerate(document):
        if found := header_fault(proposal, index, allowed):
            findings.append(found)
            continue
        _, name, _, entity_type, urn = proposal_values(proposal)
        entity = entities[entity_type].get(urn)
        if entity is None:
            try:
                entity = entities[entity_type][urn] = Entity(index, _PARSERS[entity_type](urn), {})
            except grammar.MalformedUrnError as error:
                findings.append(finding("invalid-urn", index, ".entityUrn", str(error)))
                continue
        if name in entity.aspects:
            message = f"repeats the {name} of $[{entity.aspects[name][0]}]"
            findings.append(finding("repeated-aspect", index, "", message))
            continue
        entity.aspects[name] = (
            index,
            _content(proposal, index, allowed[entity_type][name], findings),
        )

        current = (_RANKS[entity_type], urn, name)
        if current < previous:
            findings.append(finding("wrong-order", index, "", "belongs earlier in the file"))
        previous = current
    return entities, findings


def _content(proposal: Any, index: int, aspect: Aspect, findings: list[Diagnostic]) -> Any:
    check, read_payload = aspect
    change_type = "PATCH" if read_payload else "UPSERT"
    if proposal["changeType"] != change_type:
        findings.append(finding("wrong-value", index, ".changeType", f"must be {change_type}"))
        return None
    wrapper = proposal["aspect"]
    fault = check(wrapper)
    if not fault:
        content = read_payload(wrapper["value"]) if read_payload else wrapper["json"]
        if content is not None:
            return content
        fault = _FOREIGN_PATCH
    findings.append(finding(fault.code, index, f".aspect{fault.path}", fault.problem))
    return None

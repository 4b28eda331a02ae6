"""Checks each proposal against a format's table, and gathers the proposals by entity.

A table gives each aspect a shape: a Rule, a list of one shape for an array of such values, or a
dict of shapes for an object with exactly those keys. A key that ends in "?" may be absent.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate.grammar import MalformedUrnError

# The codes are public, through `streamt-datahub check`.
FIXES = {
    "not-an-array": "give the file that `streamt docs datahub --output-file` writes",
    "wrong-keys": "export again, or correct the keys; DataHub drops a misspelt one in silence",
    "wrong-value": "change the project and export again, instead of editing the file",
    "invalid-urn": "export again; a URN is built from the project and the options, not edited",
    "repeated-aspect": "keep one proposal for each aspect of an entity",
    "missing-aspect": "export again, or remove the entity altogether",
    "wrong-order": "export again; flow, datasets, jobs and edges are each sorted by URN",
    "flow-mismatch": "export each project to a file of its own, with one DataFlow",
    "fabric-mismatch": "export again with the --fabric that you want; a file has one",
    "instance-mismatch": "export again, with one platform and instance for each transport",
    "name-mismatch": "rename it in the project and export again, so that URNs and names agree",
    "dangling-edge": "restore the dataset; for a file from `select`, use `check --subset`",
    "invalid-edge": "list each input once, and give each job its own output alone",
}
_PROPOSAL_KEYS = "aspect", "aspectName", "changeType", "entityType", "entityUrn"
_proposal_values = itemgetter(*_PROPOSAL_KEYS)
_SHOWN_KEYS = 5
_FOREIGN_PATCH = "is not a patch that streamt writes, so it might erase others' entries"


class ValueRule(NamedTuple):
    holds: Callable[[Any], object]
    expected: str


class AspectShape(NamedTuple):
    """What a valid proposal of one aspect looks like.

    `shape` is that of the proposal's `aspect`. Only a PATCH has `read_payload`.
    """

    shape: dict[str, Any]
    # Gives what the payload says, or None if it is not one of ours.
    read_payload: Callable[[str], Any] | None = None
    is_required: bool = True


class FormatTable(NamedTuple):
    # Entity types and their aspects, both in the order of a file.
    aspects: dict[str, dict[str, AspectShape]]
    parsers: Mapping[str, Callable[[str], Any]]
    # A plain export's findings list every fault of a proposal. The others' name the first.
    lists_every_fault: bool = False
    # All the aspects of a sink's destination.
    destination_aspects: Collection[str] = ()
    # The custom properties that a sink's job or an exposure's may have.
    sink_properties: Collection[str] = ()


@dataclass(slots=True)
class CheckedEntity:
    position: int
    parts: Any
    # By name: the proposal's index, and its JSON, or what its payload says, or None if unsound.
    aspects: dict[str, tuple[int, Any]]


# By entity type, then by URN.
Entities = dict[str, dict[str, CheckedEntity]]


def finding(code: str, index: int | None, path: str, message: str) -> Diagnostic:
    """Make a finding at the proposal with this index, or with None, at the file as a whole."""
    place = "$" if index is None else f"$[{index}]{path}"
    return Diagnostic(place, code, message, fix=FIXES[code])


def read_entities(document: object, table: FormatTable) -> tuple[Entities, list[Diagnostic]]:
    entities: Entities = {entity_type: {} for entity_type in table.aspects}
    if type(document) is not list:
        return entities, [finding("not-an-array", None, "", "the file is not a JSON array")]
    compiled = {
        entity_type: {
            name: (type_rank, rank, *_compiled(aspect))
            for rank, (name, aspect) in enumerate(aspects.items())
        }
        for type_rank, (entity_type, aspects) in enumerate(table.aspects.items())
    }
    findings: list[Diagnostic] = []
    previous, size = (0, "", 0), len(_PROPOSAL_KEYS)
    for index, proposal in enumerate(document):
        try:  # Only a proposal that fails here needs the slower search for what is wrong.
            wrapper, name, change_type, entity_type, urn = _proposal_values(proposal)
            type_rank, rank, expected_change, read = compiled[entity_type][name]
            is_known = len(proposal) == size and type(urn) is str
        except (KeyError, TypeError):
            is_known = False
        if not is_known:
            findings.append(_header_finding(proposal, index, table))
            continue
        entity = entities[entity_type].get(urn)
        if entity is None:
            try:
                parts = table.parsers[entity_type](urn)
            except MalformedUrnError as error:
                findings.append(finding("invalid-urn", index, ".entityUrn", str(error)))
                continue
            entity = entities[entity_type][urn] = CheckedEntity(index, parts, {})
        elif name in entity.aspects:
            message = f"repeats the {name} of $[{entity.aspects[name][0]}]"
            findings.append(finding("repeated-aspect", index, "", message))
            continue
        content = read(wrapper)
        entity.aspects[name] = index, content
        if content is None or change_type != expected_change:
            found = _aspect_findings(proposal, index, table)
            findings += found if table.lists_every_fault else islice(found, 1)
        current = type_rank, urn, rank
        if current < previous:
            findings.append(finding("wrong-order", index, "", "belongs earlier in the file"))
        previous = current
    return entities, findings


def _compiled(aspect: AspectShape) -> tuple[str, Callable[[Any], Any]]:
    """Give the change type, and a function that reads a sound aspect and gives None for others."""
    shape, read_payload, _ = aspect
    holds = _predicate(shape if read_payload else shape["json"])
    if read_payload:
        return "PATCH", lambda raw: read_payload(raw["value"]) if holds(raw) else None

    def read(raw: Any) -> Any:
        if type(raw) is dict and len(raw) == 1 and "json" in raw and holds(raw["json"]):
            return raw["json"]
        return None

    return "UPSERT", read


def _predicate(shape: Any) -> Callable[[Any], object]:
    if isinstance(shape, ValueRule):
        return shape.holds
    if type(shape) is list:
        item_holds = _predicate(*shape)
        return lambda value: type(value) is list and all(map(item_holds, value))
    members = {key.removesuffix("?"): _predicate(member) for key, member in shape.items()}
    optional = [key.removesuffix("?") for key in shape if key.endswith("?")]

    def holds(value: Any) -> bool:
        if type(value) is not dict:
            return False
        try:
            for key in value:
                if not members[key](value[key]):
                    return False
        except KeyError:
            return False
        absent = len(members) - len(value)
        for key in optional:
            if key not in value:
                absent -= 1
        return not absent

    return holds


def _header_finding(proposal: Any, index: int, table: FormatTable) -> Diagnostic:
    if problem := _keys_problem(proposal, _PROPOSAL_KEYS):
        return finding("wrong-keys", index, "", problem)
    _, name, _, entity_type, _ = _proposal_values(proposal)
    if type(entity_type) is not str or entity_type not in table.aspects:
        return finding("wrong-value", index, ".entityType", f"must be {' or '.join(table.aspects)}")
    if type(name) is not str or name not in table.aspects[entity_type]:
        message = f"must be {' or '.join(table.aspects[entity_type])} on a {entity_type}"
        return finding("wrong-value", index, ".aspectName", message)
    return finding("invalid-urn", index, ".entityUrn", "must be text")


def _aspect_findings(proposal: Any, index: int, table: FormatTable) -> Iterator[Diagnostic]:
    def faults(shape: Any, value: Any, path: str) -> Iterator[Diagnostic]:
        if isinstance(shape, ValueRule):
            if not shape.holds(value):
                yield finding("wrong-value", index, path, f"must be {shape.expected}")
        elif type(value) is not type(shape):
            # The formats' codes for this differ, and are public.
            code = "wrong-keys" if table.lists_every_fault else "wrong-value"
            yield finding(
                code, index, path, f"must be an {'array' if type(shape) is list else 'object'}"
            )
        elif type(shape) is list:
            for position, item in enumerate(value):
                yield from faults(shape[0], item, f"{path}[{position}]")
        else:
            if problem := _keys_problem(value, shape):
                yield finding("wrong-keys", index, path, problem)
                if path == ".aspect":  # Another form of wrapper says nothing of its content.
                    return
            for key, member in shape.items():
                if (name := key.removesuffix("?")) in value:
                    yield from faults(member, value[name], f"{path}.{name}")

    wrapper, name, change_type, entity_type, _ = _proposal_values(proposal)
    shape, read_payload, _ = table.aspects[entity_type][name]
    if change_type != (expected := "PATCH" if read_payload else "UPSERT"):
        yield finding("wrong-value", index, ".changeType", f"must be {expected}")
    yield from faults(shape, wrapper, ".aspect")
    if read_payload:  # Reached only if nothing else is wrong, as just the first finding is taken.
        yield finding("wrong-value", index, ".aspect.value", _FOREIGN_PATCH)


def _keys_problem(value: object, keys: Collection[str]) -> str | None:
    """Say how a value differs from an object with these keys, if it does."""
    if type(value) is not dict:
        return "must be an object"
    allowed = {key.removesuffix("?") for key in keys}
    missing = [key for key in keys if key not in value and not key.endswith("?")]
    extra = [quote(key) for key in value if key not in allowed]
    problems = [f"lacks {', '.join(missing)}"] if missing else []
    if extra:
        problems.append(f"may not hold {', '.join(extra[:_SHOWN_KEYS])}")
    return ", and ".join(problems) or None

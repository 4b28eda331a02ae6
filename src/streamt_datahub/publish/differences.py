"""Says what a change does to one aspect, in words that an operator can check."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from streamt_datahub.base.text import count, quote
from streamt_datahub.datahub import ids, patches
from streamt_datahub.datahub.build import field_tags
from streamt_datahub.datahub.entities import member, texts
from streamt_datahub.datahub.plain import Json
from streamt_datahub.publish.plan import PlannedChange


class AspectDifference(NamedTuple):
    sign: Literal["+", "-", "~"]
    noun: str
    text: str = ""


# What a reader of the catalog sees of an aspect: each value, by its noun and what it belongs to.
# A thing that is only there or not has the value "".
_Facts = dict[tuple[str, str], str]


def differences(
    changes: Sequence[PlannedChange], stored: Json | None, class_tags: Container[str]
) -> list[AspectDifference]:
    """`changes` are all those of one aspect."""
    aspect, old = changes[0].key.aspect, stored or {}
    if aspect in ("globalTags", "ownership"):
        return _labels(changes[0], class_tags)
    if aspect == "datasetProperties":
        return list(_compared(_properties(old), _properties(_patched(old, changes))))
    new = changes[-1].proposal["aspect"]["json"]
    if aspect == "status":
        return [AspectDifference("~", "restored")] if stored and not new["removed"] else []
    if aspect not in _FACTS:
        return []
    if aspect == "schemaMetadata" and not old.get("fields"):
        classes = _compared({}, _field_classes(new))
        return [
            AspectDifference("+", "schema", f"of {count(len(new['fields']), 'column')}"),
            *classes,
        ]
    found = list(_compared(_FACTS[aspect](old), _FACTS[aspect](new)))
    # A link is not shown, since one that an earlier release wrote may hold a token.
    old_link, new_link = old.get("externalUrl"), new.get("externalUrl")
    if old_link != new_link:
        found.append(AspectDifference("-" if not new_link else "~" if old_link else "+", "link"))
    if stored is None:
        return _summary(found)
    return found or [AspectDifference("~", aspect, "in details that are not listed here")]


def _summary(found: Sequence[AspectDifference]) -> list[AspectDifference]:
    """What is worth listing of an aspect that is new."""
    listed = [each for each in found if each.noun in _LISTED_WHEN_NEW]
    if edges := sum(each.noun == "edge" for each in found):
        listed.append(AspectDifference("+", "edges", f"into {count(edges, 'column')}"))
    return listed


def _compared(old: _Facts, new: _Facts) -> Iterator[AspectDifference]:
    for key in dict.fromkeys([*old, *new]):
        noun, subject = key
        if key not in new:
            yield AspectDifference("-", noun, f"{subject} {old[key]}".strip())
        elif key not in old:
            yield AspectDifference("+", noun, f"{subject} {new[key]}".strip())
        elif old[key] != new[key]:
            was = f"{new[key] or 'unknown'} (was {old[key] or 'unknown'})"
            yield AspectDifference("~", noun, f"{subject} {was}".strip())


def _labels(change: PlannedChange, class_tags: Container[str]) -> list[AspectDifference]:
    def noun(urn: str) -> str:
        is_tag = change.key.aspect == "globalTags"
        return "class" if urn in class_tags else "tag" if is_tag else "owner"

    found = [AspectDifference("-", noun(urn), _name(urn)) for urn in sorted(change.labels.gone)]
    found += [AspectDifference("+", noun(urn), _name(urn)) for urn in sorted(change.labels.new)]
    plural = "tags" if change.key.aspect == "globalTags" else "owners"
    return found or [AspectDifference("~", plural, "stay the same, and change who has set them")]


def _patched(stored: Json, changes: Iterable[PlannedChange]) -> Json:
    value = {**stored, "customProperties": dict(member(stored, "customProperties", dict))}
    for change in changes:
        for operation in json.loads(change.proposal["aspect"]["value"]):
            new = operation["value"] if operation["op"] == "add" else None
            if operation["path"] == patches.DESCRIPTION_PATH:
                value["description"] = new
            else:
                value["customProperties"][patches.CONTRACT_STATUS] = new
    return value


def _values(values: Mapping[str, str]) -> _Facts:
    return {(noun, ""): value for noun, value in values.items() if value}


def _text(aspect: Json, key: str) -> str:
    text = member(aspect, key, str)
    return text and quote(" ".join(text.split()))


def _properties(aspect: Json) -> _Facts:
    custom = member(aspect, "customProperties", dict)
    return _values(
        {
            "description": _text(aspect, "description"),
            "contract": member(custom, patches.CONTRACT_STATUS, str),
            "column lineage": member(custom, "streamt.columns", str),
        }
    )


def _info(aspect: Json) -> _Facts:
    kind = member(member(aspect, "type", dict), "string", str)
    facts = _values({"name": _text(aspect, "name") or _text(aspect, "title"), "kind": kind})
    return facts | _properties(aspect) | _datasets("input", aspect, "datasetEdges")


def _datasets(noun: str, aspect: Json, key: str) -> _Facts:
    urns = (member(edge, "destinationUrn", str) for edge in member(aspect, key, list))
    return {(noun, dataset_name(urn)): "" for urn in urns}


def _lineage(aspect: Json) -> _Facts:
    facts = _datasets("input", aspect, "inputDatasetEdges")
    facts |= _datasets("output", aspect, "outputDatasetEdges")
    origins = set[str]()
    for entry in member(aspect, "fineGrainedLineages", list):
        outputs, upstreams = texts(entry, "downstreams"), texts(entry, "upstreams")
        origins.update(upstreams)
        facts["edge", f"into {_columns(outputs)}"] = f"from {_columns(upstreams)}"
    reads = (urn for urn in texts(aspect, "inputDatasetFields") if urn not in origins)
    return facts | {("read", f"of {_columns([urn])}"): "" for urn in reads}


def _input_fields(aspect: Json) -> _Facts:
    urns = (member(field, "schemaFieldUrn", str) for field in member(aspect, "fields", list))
    return {("read", f"of {_columns([urn])}"): "" for urn in urns}


def _schema(aspect: Json) -> _Facts:
    facts: _Facts = {}
    for field in member(aspect, "fields", list):
        path = member(field, "fieldPath", str)
        facts["column", path] = member(field, "nativeDataType", str)
        if description := _text(field, "description"):
            facts["description", f"of {path}"] = description
    return _field_classes(aspect) | facts


def _field_classes(aspect: Json) -> _Facts:
    return {
        ("class", f"{_name(tag)} on {member(field, 'fieldPath', str)}"): ""
        for field in member(aspect, "fields", list)
        for tag in field_tags(field)
    }


def _columns(field_urns: Iterable[str]) -> str:
    def column(dataset_urn: str, path: str) -> str:
        dataset = ids.parse_dataset(dataset_urn)
        return ids.decode(f"{dataset.name if dataset else dataset_urn}:{path}")

    return ", ".join(column(*ids.parse_field(urn)) for urn in field_urns)


def _name(urn: str) -> str:
    return ids.decode(ids.bare_id(urn))


def dataset_name(urn: str) -> str:
    dataset = ids.parse_dataset(urn)
    return f"{dataset.name} ({dataset.platform}, {dataset.fabric})" if dataset else urn


_FACTS: Mapping[str, Callable[[Any], _Facts]] = {
    "dataFlowInfo": _info,
    "dataJobInfo": _info,
    "dashboardInfo": _info,
    "assertionInfo": _properties,
    "dataJobInputOutput": _lineage,
    "inputFields": _input_fields,
    "schemaMetadata": _schema,
    "domains": lambda aspect: {("domain", _name(urn)): "" for urn in texts(aspect, "domains")},
    "subTypes": lambda aspect: {("subtype", name): "" for name in texts(aspect, "typeNames")},
    "dataPlatformInstance": lambda aspect: _values(
        {"instance": member(aspect, "instance", str).partition(",")[2][:-1]}
    ),
}
_LISTED_WHEN_NEW = ("input", "output", "domain")

"""Reads what DataHub's Kafka source wrote to a file sink: MCPs, simplified or wire, and MCEs."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from streamt_datahub.artifact.errors import ReviewError
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, parse_text, read_file
from streamt_datahub.review.artifact import Json

# Looser than the validator's grammar: the source keeps none of the contract's limits.
_KAFKA_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:kafka,(.+),([^,]+)\)")
_USED_ASPECTS = {"datasetProperties", "dataPlatformInstance", "status"}


class CrawledTopic(NamedTuple):
    urn: str
    name: str
    fabric: str
    # As Dataset.instance. The URN may hold it in lower case.
    instance: str | None
    properties: Json


def read_dump(path: str) -> dict[str, CrawledTopic]:
    """The Kafka datasets of the dump, by URN, without those that it soft-deletes."""
    try:
        aspects_by_urn = _gather(parse_json(read_file(path)))
    except MalformedJsonError as error:
        raise ReviewError("invalid-dump", path, str(error)) from None
    topics = {}
    for urn, aspects in aspects_by_urn.items():
        found = _KAFKA_DATASET.fullmatch(urn)
        if found and not aspects.get("status", {}).get("removed"):
            name, fabric = found.groups()
            properties = aspects.get("datasetProperties", {})
            topics[urn] = CrawledTopic(urn, name, fabric, _instance(name, aspects), properties)
    return topics


def _gather(document: Any) -> dict[str, dict[str, Json]]:
    if type(document) is not list:
        raise MalformedJsonError("$", "not an array, as DataHub's file sink writes")
    gathered: dict[str, dict[str, Json]] = {}
    for index, record in enumerate(document):
        try:
            for urn, aspects in _entities(record):
                used = {name: aspects[name] for name in _USED_ASPECTS & aspects.keys()}
                _require(type(urn) is str and all(map(_is_aspect, used.values())))
                gathered.setdefault(urn, {}).update(used)
        except MalformedJsonError as error:
            raise MalformedJsonError(f"$[{index}]", error.problem) from None
    return gathered


def _entities(record: Any) -> Iterator[tuple[Any, Json]]:
    """A record's URN, with its aspects by name."""
    _require(type(record) is dict)
    if "proposedSnapshot" in record:
        _require(type(record["proposedSnapshot"]) is dict)
        for snapshot in record["proposedSnapshot"].values():
            _require(type(snapshot) is dict)
            yield snapshot.get("urn"), _snapshot_aspects(snapshot.get("aspects"))
    else:
        name = record.get("aspectName")
        # A patch has another shape, and says nothing of the aspect's other fields.
        is_used = (
            type(name) is str and name in _USED_ASPECTS and record.get("changeType") != "PATCH"
        )
        yield record.get("entityUrn"), {name: _unwrap(record.get("aspect"))} if is_used else {}


def _snapshot_aspects(unions: Any) -> Json:
    """Each is keyed by its class: com.linkedin.pegasus2avro.common.Status is `status`."""
    _require(type(unions) is list and all(type(union) is dict for union in unions))
    named = ((key.rpartition(".")[2], aspect) for union in unions for key, aspect in union.items())
    return {name[:1].lower() + name[1:]: aspect for name, aspect in named}


def _unwrap(wrapper: Any) -> Any:
    _require(type(wrapper) is dict)
    wire_text = wrapper.get("value")
    try:
        return parse_text(wire_text) if type(wire_text) is str else wrapper.get("json")
    except MalformedJsonError:
        raise MalformedJsonError("", "aspect.value does not hold well-formed JSON") from None


def _is_aspect(aspect: Any) -> bool:
    return type(aspect) is dict and type(aspect.get("customProperties") or {}) is dict


def _require(holds: bool) -> None:
    if not holds:
        raise MalformedJsonError("", "not a proposal or an event, as DataHub's file sink writes")


def _instance(name: str, aspects: dict[str, Json]) -> str | None:
    if "dataPlatformInstance" in aspects:
        urn = aspects["dataPlatformInstance"].get("instance")
        instance = urn.partition(",")[2][:-1] if type(urn) is str else ""
        if not instance or name.lower().startswith(f"{instance.lower()}."):
            return instance
    # Older sources leave that aspect out, but their `name` is the bare topic.
    topic = aspects.get("datasetProperties", {}).get("name")
    if type(topic) is str and f".{name}".lower().endswith(f".{topic}".lower()):
        return name[: -len(topic) - 1]
    return None

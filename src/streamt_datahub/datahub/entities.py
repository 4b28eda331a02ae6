"""Gathers a metadata file's aspects by entity, from MCPs, simplified or wire, and from MCEs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from streamt_datahub.datahub.ids import without_instance
from streamt_datahub.datahub.jsonfile import MalformedJsonError, parse_text
from streamt_datahub.model import Dataset, DatasetId, DatasetKind

Json = dict[str, Any]
_Kind = TypeVar("_Kind")

_READ_ASPECTS = {
    *("dataFlowInfo", "dataJobInfo", "dataJobInputOutput", "dashboardInfo", "status", "subTypes"),
    *("datasetKey", "datasetProperties", "dataPlatformInstance", "schemaMetadata"),
    *("assertionInfo", "domains", "inputFields"),
}
# An instance that a file does not record is looked for among this many leading segments.
_INSTANCE_SEGMENTS = 4


class Entity(NamedTuple):
    position: int
    aspects: dict[str, Json]
    # Each as text, since a patch has another shape than its aspect.
    patches: dict[str, str]


def read_entities(records: list[Any]) -> tuple[dict[str, Entity], list[MalformedJsonError]]:
    """The entities by URN, and what is wrong with each record that cannot be read."""
    entities: dict[str, Entity] = {}
    unreadable = []
    for position, record in enumerate(records):
        try:
            for urn, name, aspect in _aspects(record):
                if type(urn) is not str:
                    raise _unreadable()
                entity = entities.get(urn) or entities.setdefault(urn, Entity(position, {}, {}))
                if record.get("changeType") == "PATCH":
                    entity.patches[name] = member(record.get("aspect"), "value", str)
                elif name in _READ_ASPECTS:
                    _require(
                        type(aspect) is dict and type(aspect.get("customProperties") or {}) is dict
                    )
                    entity.aspects[name] = aspect
        except MalformedJsonError as error:
            unreadable.append(MalformedJsonError(f"$[{position}]", error.problem))
    return entities, unreadable


def member(parent: object, key: str, kind: type[_Kind]) -> _Kind:
    """A member of a JSON object. It is empty if it is absent or has another type."""
    value = parent.get(key) if type(parent) is dict else None
    return value if type(value) is kind else kind()


def texts(parent: object, key: str) -> list[str]:
    return [each for each in member(parent, key, list) if type(each) is str]


def schema_fields(entity: Entity) -> list[Any]:
    return member(entity.aspects.get("schemaMetadata"), "fields", list)


def dataset_on(instances: tuple[str, ...], key: DatasetId, kind: DatasetKind = "topic") -> Dataset:
    """Make a dataset that is on one of these instances.

    If the instance is not certain, it stays in front of the physical name.
    """
    return Dataset(key, kind, without_instance(instances[0], key.name), instances)


def recorded_instance(entity: Entity, name: str) -> tuple[str, ...]:
    """The instance in the aspect dataPlatformInstance, if there is one that fits the name."""
    aspect = entity.aspects.get("dataPlatformInstance")
    instance = member(aspect, "instance", str).partition(",")[2][:-1]
    return (instance,) if aspect is not None and has_instance(instance, name) else ()


def has_instance(instance: str, name: str) -> bool:
    """Whether a name starts with the instance, in any case: a source may lower only the name."""
    return not instance or name.lower().startswith(f"{instance.lower()}.")


def possible_instances(names: Sequence[str]) -> tuple[str, ...]:
    """Each instance that all these names may share, starting with "" for none."""
    segments = names[0].split(".")[:-1][:_INSTANCE_SEGMENTS]
    prefixes = (".".join(segments[:length]) for length in range(1, len(segments) + 1))
    return "", *(p for p in prefixes if p and all(name.startswith(f"{p}.") for name in names))


def _aspects(record: Any) -> Iterable[tuple[Any, str, Any]]:
    """(URN, name, aspect) for each aspect of a record."""
    if type(record) is not dict:
        raise _unreadable()
    if "proposedSnapshot" in record:
        return _snapshot_aspects(record)
    name = member(record, "aspectName", str)
    is_read = name in _READ_ASPECTS and record.get("changeType") != "PATCH"
    return [(record.get("entityUrn"), name, _unwrap(record.get("aspect")) if is_read else None)]


def _snapshot_aspects(record: Json) -> Iterator[tuple[Any, str, Any]]:
    _require(type(record["proposedSnapshot"]) is dict)
    for snapshot in record["proposedSnapshot"].values():
        _require(type(snapshot) is dict and type(snapshot.get("aspects")) is list)
        yield snapshot.get("urn"), "", None
        for union in snapshot["aspects"]:
            _require(type(union) is dict)
            for key, aspect in union.items():  # com.linkedin.pegasus2avro.common.Status is `status`
                name = key.rpartition(".")[2]
                yield snapshot["urn"], name[:1].lower() + name[1:], aspect


def _unwrap(wrapper: Any) -> Any:
    if type(wrapper) is not dict:
        raise _unreadable()
    wire_text = wrapper.get("value")
    try:
        return parse_text(wire_text) if type(wire_text) is str else wrapper.get("json")
    except MalformedJsonError:
        raise MalformedJsonError("", "aspect.value does not hold well-formed JSON") from None


def _require(holds: bool) -> None:
    if not holds:
        raise _unreadable()


def _unreadable() -> MalformedJsonError:
    return MalformedJsonError("", "not a proposal or an event, as DataHub's file sink writes")

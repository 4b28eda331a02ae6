"""The transforms that we know: what each does to a record's topic, and to its fields."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from streamt_datahub.connect.config import COLUMN_NAME, Config
from streamt_datahub.connect.fields import (
    AbsentFieldError,
    Message,
    SinkField,
    look_up,
    named_fields,
)
from streamt_datahub.connect.patterns import rerouted

KAFKA = "org.apache.kafka.connect.transforms."
_CONFLUENT = "io.confluent.connect.transforms."
_COMMON = "com.github.jcustenborder.kafka.connect.transform.common."

_DELIMITER = re.compile(r"[_.$/:|-]{0,4}")
_ENVELOPE = {"before", "after", "source", "op", "ts_ms", "ts_us", "ts_ns", "transaction"}
# Where Debezium looks for a bare name of add.fields. Any other is in `source`.
_ENVELOPE_PLACES = {
    **dict.fromkeys(("op", "ts_ms", "ts_us", "ts_ns"), ()),
    **dict.fromkeys(("id", "total_order", "data_collection_order"), ("transaction",)),
}


def _same_topic(_config: Config, topic: str) -> str:
    return topic


def _same_fields(_config: Config, message: Message) -> list[Message]:
    return [message]


class Transform(NamedTuple):
    """What a transform does to a record's topic and to its fields.

    Both functions get the transform's own keys, and raise NotDerivedError if they cannot say.
    """

    # The topic afterwards, or None if the record is dropped.
    route: Callable[[Config, str], str | None] = _same_topic
    # Each form that the record can have afterwards.
    change: Callable[[Config, Message], Sequence[Message]] = _same_fields


def _topic_from_record(config: Config, _topic: str) -> str:
    raise config.error("type", "is a transform that takes the topic from each record")


def _unknown_topic(config: Config, _topic: str) -> str:
    raise config.error("type", "is a transform whose effect on the topic is not known")


def _unknown_fields(config: Config, _message: Message) -> list[Message]:
    raise config.error("type", "is a transform whose effect on the fields is not known")


UNKNOWN = Transform(_unknown_topic, _unknown_fields)


# Each of these changes a record's value, or its key.


def _replace_field(config: Config, value: SinkField) -> SinkField:
    value = value.without(named_fields(value, config, config.first("exclude", "blacklist")))
    if included := named_fields(value, config, config.first("include", "whitelist")):
        value = value.only(included)
    renames = config.pairs("renames")
    look_up(value, config, "renames", renames)
    for name in renames.values():
        config.checked("renames", name, COLUMN_NAME)
        # Kafka then fills that field from the renamed one, even if that one is excluded.
        if name in value.fields and name not in renames:
            raise config.error("renames", "gives a field the name of another")
    return value.renamed(lambda name: renames.get(name, name))


def _mask_field(config: Config, value: SinkField) -> SinkField:
    return value.changing(
        named_fields(value, config, "fields"), lambda _: SinkField(is_masked=True)
    )


def _insert_field(config: Config, value: SinkField) -> SinkField:
    for kind in ("topic", "partition", "offset", "timestamp", "static"):
        if name := re.sub(r"[!?]\Z", "", config.text(key := f"{kind}.field", "")):
            value = value.adding({config.checked(key, name, COLUMN_NAME): SinkField()})
    return value


def _insert_fields(config: Config, value: SinkField) -> SinkField:
    names = [config.checked("fields", name, COLUMN_NAME) for name in config.items("fields")]
    return value.without(names).adding(dict.fromkeys(names, SinkField()))


def _hoist_field(config: Config, value: SinkField) -> SinkField:
    return SinkField(fields={config.name("field", form=COLUMN_NAME): value}, shape="struct")


def _extract_field(config: Config, value: SinkField) -> SinkField:
    path = config.text("field")
    is_nested = config.text("field.syntax.version", "V1").upper() == "V2"
    for name in path.split(".") if is_nested else [path]:
        look_up(value, config, "field", [name])
        if name not in value.fields:
            cause = config.error("field", "names no field that the record is known to have")
            raise AbsentFieldError(cause, value.input_paths(name))
        value = value.fields[name]
    return value


def _flatten(config: Config, value: SinkField) -> SinkField:
    delimiter = config.name("delimiter", ".", _DELIMITER)
    # The fields that may hold others than those listed. A map's keys become names too.
    unlisted: list[SinkField] = []

    def leaves(holder: SinkField, prefix: str) -> Iterator[tuple[str, SinkField]]:
        if holder.is_open:
            unlisted.append(holder.with_fields(()))
        for name, field in holder.fields.items():
            if field.shape == "struct":
                yield from leaves(field, prefix + name + delimiter)
                continue
            if field.shape != "other":
                unlisted.append(field)
            if field.shape != "map":
                yield prefix + name, field

    flat = SinkField(shape="struct").with_fields(leaves(value, ""))
    unplaced = frozenset(path for field in unlisted for path in field.origins())
    return flat._replace(is_open=bool(unlisted), unplaced=unplaced)


def _cast(config: Config, value: SinkField) -> SinkField:
    names = [item.partition(":")[0].strip() for item in config.items("spec") if ":" in item]
    return value.changing(look_up(value, config, "spec", names), _converted) if names else value


def _convert_timestamp(config: Config, value: SinkField) -> SinkField:
    name = config.text("field", "")
    return value.changing(look_up(value, config, "field", [name]), _converted) if name else value


def _converted(field: SinkField) -> SinkField:
    return field._replace(is_copy=False)


def _key_and_value(
    name: str, change: Callable[[Config, SinkField], SinkField]
) -> dict[str, Transform]:
    def change_key(config: Config, message: Message) -> list[Message]:
        return [message._replace(key=message.key and change(config, message.key))]

    def change_value(config: Config, message: Message) -> list[Message]:
        return [message._replace(value=change(config, message.value))]

    return {
        f"{name}$Key": Transform(change=change_key),
        f"{name}$Value": Transform(change=change_value),
    }


# Each of these needs the whole record.


def _extract_from_value(config: Config, message: Message) -> list[Message]:
    value = _extract_field(config, message.value)
    required = message.required.union(filter(None, [value.origin]))
    return [message._replace(value=value, required=required)]


def _value_to_key(config: Config, message: Message) -> list[Message]:
    names = named_fields(message.value, config, "fields")
    return [message._replace(key=message.value.only(names)).requiring(message.value, names)]


def _header_from_value(config: Config, message: Message) -> list[Message]:
    value = message.value
    names = named_fields(value, config, "fields")
    unplaced = message.unplaced.union(value.only(names).origins())
    is_moved = config.text("operation", "").lower() == "move"
    return [message._replace(value=value.without(names) if is_moved else value, unplaced=unplaced)]


def _header_from_key(_config: Config, message: Message) -> list[Message]:
    copied = message.key.origins() if message.key else ()
    return [message._replace(unplaced=message.unplaced.union(copied))]


def _unwrapped_topic(config: Config, topic: str) -> str:
    if config.text("route.by.field", ""):
        raise config.error("route.by.field", "takes the topic from each record")
    return topic


def _extract_new_record_state(config: Config, message: Message) -> list[Message]:
    envelope = message.value
    if "after" not in envelope.fields and envelope.fields.keys() <= _ENVELOPE:
        look_up(envelope, config, "type", ["after"])
    if "after" not in envelope.fields:
        return [message]  # What is no change event passes unchanged.
    added = dict(_envelope_fields(config, "add.fields", envelope))
    headers = SinkField(fields=dict(_envelope_fields(config, "add.headers", envelope)))
    message = message._replace(unplaced=message.unplaced.union(headers.origins()))
    mode = config.text(config.first("delete.tombstone.handling.mode", "delete.handling.mode"), "")
    if not mode.lower().startswith("rewrite"):
        return [unwrapped(message, "after", added)]
    # A deleted row is written too, with the values that it had.
    look_up(envelope, config, "type", ["before"])
    states = [state for state in ("after", "before") if state in envelope.fields]
    for state in states:
        twins = [name for each in states for name in envelope.fields[each].fields]
        look_up(envelope.fields[state], config, "type", filter(COLUMN_NAME.fullmatch, twins))
    return [unwrapped(message, state, added | {"__deleted": SinkField()}) for state in states]


def unwrapped(message: Message, state: str, added: dict[str, SinkField]) -> Message:
    """The row that a change event has under `state`."""
    envelope = message.value
    # With a field that no change event has, Debezium may not take the record for one.
    foreign = envelope.only(envelope.fields.keys() - _ENVELOPE).origins()
    row = envelope.fields[state].adding(added)._replace(shape="struct")
    return message._replace(value=row, unplaced=message.unplaced.union(foreign))


def _envelope_fields(
    config: Config, key: str, envelope: SinkField
) -> Iterator[tuple[str, SinkField]]:
    for item in config.items(key):
        path, _, new_name = item.partition(":")
        names = path.split(".") if "." in path else [*_ENVELOPE_PLACES.get(path, ["source"]), path]
        field = envelope
        for name in names:
            look_up(field, config, key, [name])
            field = field.fields.get(name, SinkField())
        if field.fields and not field.is_whole:  # A chain of such copies would grow without bound.
            raise config.error(key, "copies a field that a transform has built")
        prefix = config.text(f"{key}.prefix", "__")
        config.checked(f"{key}.prefix", f"{prefix}_", COLUMN_NAME)
        yield prefix + config.checked(key, new_name or path.replace(".", "_"), COLUMN_NAME), field


def _all(transform: Transform, package: str, names: str) -> dict[str, Transform]:
    """The classes of these names. A name that ends in $ has a $Key and a $Value."""
    return {
        package + name + side: transform
        for name in names.split()
        for side in (("Key", "Value") if name.endswith("$") else ("",))
    }


TRANSFORMS: dict[str, Transform] = {
    f"{KAFKA}RegexRouter": Transform(
        lambda config, topic: rerouted(config, "regex", "replacement", topic)
    ),
    f"{KAFKA}Filter": Transform(lambda *_: None, lambda *_: []),
    f"{KAFKA}ValueToKey": Transform(change=_value_to_key),
    f"{KAFKA}HeaderFrom$Key": Transform(change=_header_from_key),
    f"{KAFKA}HeaderFrom$Value": Transform(change=_header_from_value),
    **_key_and_value(f"{KAFKA}Cast", _cast),
    **_key_and_value(f"{KAFKA}ExtractField", _extract_field),
    f"{KAFKA}ExtractField$Value": Transform(change=_extract_from_value),
    **_key_and_value(f"{KAFKA}Flatten", _flatten),
    **_key_and_value(f"{KAFKA}HoistField", _hoist_field),
    **_key_and_value(f"{KAFKA}InsertField", _insert_field),
    **_key_and_value(f"{KAFKA}MaskField", _mask_field),
    **_key_and_value(f"{KAFKA}ReplaceField", _replace_field),
    **_key_and_value(f"{KAFKA}TimestampConverter", _convert_timestamp),
    **_all(Transform(), KAFKA, "DropHeaders InsertHeader SetSchemaMetadata$"),
    f"{KAFKA}TimestampRouter": Transform(_topic_from_record),
    "io.debezium.transforms.ByLogicalTableRouter": Transform(
        lambda config, topic: rerouted(config, "topic.regex", "topic.replacement", topic)
    ),
    "io.debezium.transforms.ContentBasedRouter": Transform(_topic_from_record),
    "io.debezium.transforms.ExtractNewRecordState": Transform(
        _unwrapped_topic, _extract_new_record_state
    ),
    "io.debezium.transforms.Filter": Transform(),
    "io.debezium.connector.mongodb.transforms.ExtractNewDocumentState": Transform(
        _unwrapped_topic, _unknown_fields
    ),
    **_all(Transform(), _CONFLUENT, "Drop$Key Filter$ TombstoneHandler"),
    **_all(Transform(_topic_from_record), _CONFLUENT, "ExtractTopic$ ExtractTopic$Header"),
    f"{_CONFLUENT}MessageTimestampRouter": Transform(_topic_from_record),
    **_all(Transform(), _COMMON, "ExtractTimestamp$ TimestampNow"),
    **_all(Transform(change=_unknown_fields), _COMMON, "ChangeCase$"),
    **_key_and_value(f"{_COMMON}TimestampNowField", _insert_fields),
    f"{_COMMON}ChangeTopicCase": Transform(_unknown_topic),
}

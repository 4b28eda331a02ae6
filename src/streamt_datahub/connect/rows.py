"""What a sink hands to its connector, and what the connector needs of that.

This needs no destination, so it is known although the address of the database is a secret.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from streamt_datahub import flink_types
from streamt_datahub.connect import jdbc
from streamt_datahub.connect.chain import Step, final_messages, read_chain
from streamt_datahub.connect.columns import final_rows
from streamt_datahub.connect.config import COLUMN_NAME, Config, NotDerivedError
from streamt_datahub.connect.connectors import Connector, connector_of
from streamt_datahub.connect.fields import AbsentFieldError, Message, SinkField, input_value
from streamt_datahub.connect.refusals import refusal_of
from streamt_datahub.model import Column, Dataset, DatasetId, Record, SinkRow

# With these, the key is one text, which may go into a column of any name.
_TEXT_KEYS = (".stringconverter", ".bytearrayconverter", "string", "bytes")


def sink_rows(name: str, config: Config, topics: Iterable[Dataset]) -> dict[DatasetId, SinkRow]:
    """For each input that is refused, or whose way through the transforms is understood.

    `name` is the connector's.
    """
    connector, rows = None, {}
    with suppress(NotDerivedError):
        connector = connector_of(name, config)
    for topic in topics:
        with suppress(NotDerivedError):
            rows[topic.id] = _row(config, connector, topic)
        if refusal := refusal_of(name, config, topic.physical_name):
            rows[topic.id] = rows.get(topic.id, SinkRow(Record(), {}))._replace(refusal=refusal)
    return rows


def _row(config: Config, connector: Connector | None, topic: Dataset) -> SinkRow:
    table = connector and connector.table
    unfolded = connector._replace(columns=table.row) if connector and table else None
    record, messages = final_rows(config, unfolded, topic._replace(primary_key=()))
    found = [each for message in messages for each in _members(message.value, None)]
    columns = {column.name: column for column, _ in found}
    row = SinkRow(
        Record(columns, all(_is_closed(each.value) for each in messages)),
        {column.name: field.origin for column, field in found if field.origin},
    )
    if not connector or not table:
        return row
    if not table.takes_nested:
        tops = [(column.name, field) for column, field in found if not column.parent]
        takes_arrays = _may_be_postgres(connector, config)
        nested = (name for name, field in tops if _is_nested(field, record, takes_arrays))
        row = row._replace(nested=tuple(dict.fromkeys(nested)))
    with suppress(NotDerivedError):
        if config.text(table.evolution_key, "").lower() != table.evolution_value:
            row = row._replace(evolution_setting=f"{table.evolution_key}: {table.evolution_value}")
    with suppress(NotDerivedError):
        row = _with_key_needs(row, config, table, topic, input_value(record))
    with suppress(NotDerivedError):
        row = row._replace(only_inserts=config.text("insert.mode", "insert").lower() == "insert")
    return row


def _members(holder: SinkField, parent: str | None) -> Iterator[tuple[Column, SinkField]]:
    for name, field in holder.fields.items():
        path = f"{parent}.{name}" if parent else name
        yield Column(path, is_closed=not field.is_open, parent=parent), field
        yield from _members(field, path)


def _is_closed(value: SinkField) -> bool:
    return not value.is_open and value.shape == "struct"


def _may_be_postgres(connector: Connector, config: Config) -> bool:
    with suppress(NotDerivedError):
        return connector.platform_for(config) == "postgres"
    return True


def _is_nested(field: SinkField, record: Record, takes_arrays: bool) -> bool:
    """Whether Confluent's JDBC sink has no type for it. On PostgreSQL it has arrays of scalars."""
    if field.shape in ("struct", "map"):
        return True
    column = record.columns.get(field.origin or "")
    kind = flink_types.parse_partly(column and column.type)
    if kind.kind != "ARRAY":
        return False
    element = kind.members[0][1]
    return not takes_arrays or bool(element.members) or element.kind == "ROW"


def _extracted_from_key(chain: Iterable[Step]) -> list[str]:
    """The fields that ExtractField takes out of the key. It fails on a key without them."""
    steps = (each.config for each in chain if each.config.text("type").endswith("ExtractField$Key"))
    return [each.name("field", form=COLUMN_NAME) for each in steps]


def _with_key_needs(
    row: SinkRow, config: Config, table: jdbc.JdbcTable, topic: Dataset, value: SinkField
) -> SinkRow:
    if config.text(table.key_mode_key, "").lower() != "record_key":
        return row
    chain, name = read_chain(config), config.expand(topic.physical_name)

    def final_keys(key: SinkField | None) -> list[SinkField | None]:
        return [each.key for each in final_messages(chain, name, Message(value, key))]

    if None not in final_keys(None):  # A transform makes the key from the value.
        return row
    needed = jdbc.key_names(config, table.key_fields_key)
    if topic.primary_key:
        kind = config.text(config.first("key.converter", "input.key.format"), "").lower()
        try:
            keys = [] if kind.endswith(_TEXT_KEYS) else final_keys(value.only(topic.primary_key))
        except AbsentFieldError:
            needed = [each for each in _extracted_from_key(chain) if each not in topic.primary_key]
        else:
            structs = [each for each in keys if each and each.shape == "struct"]
            needed = [name for name in needed if any(name not in each.fields for each in structs)]
    return row._replace(key_setting=table.key_mode_key, missing_key_fields=tuple(needed))

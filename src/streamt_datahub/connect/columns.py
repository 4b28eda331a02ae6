"""Follows the fields of a sink's inputs into the columns of its destinations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from streamt_datahub.connect.chain import Step, final_messages, final_topic, read_chain
from streamt_datahub.connect.config import Config, NotDerivedError
from streamt_datahub.connect.connectors import PLATFORMS, Connector
from streamt_datahub.connect.fields import (
    AbsentFieldError,
    Message,
    SinkField,
    UnlistedError,
    input_value,
    with_paths,
)
from streamt_datahub.model import Column, ColumnRef, Dataset, DatasetId, JobColumns, Record, holders

# With these, the value is one text, which a transform can only wrap.
_TEXT_CONVERTERS = (".StringConverter", ".ByteArrayConverter")


class SinkInput(NamedTuple):
    """One input of a sink, and the destinations whose columns are known to be its connector's."""

    topic: Dataset
    tables: Sequence[DatasetId]
    # Whether it may go to further destinations.
    has_others: bool = False


class _Output(NamedTuple):
    path: str
    origins: frozenset[str]
    is_copy: bool
    is_masked: bool


class _Arrival(NamedTuple):
    """What one form of a record leaves in a table."""

    # The columns and fields that have an edge, and all of them.
    outputs: list[_Output]
    columns: list[Column]
    # Input fields that may arrive in columns that are not known.
    unplaced: set[str]
    is_open: bool


def trace_columns(
    config: Config, connector: Connector | None, routes: Iterable[SinkInput], lowers: bool
) -> tuple[JobColumns, dict[DatasetId, list[Record]]]:
    """The job's columns, and each record that it writes to a destination.

    With `lowers`, DataHub spells the destinations' columns in lower case.
    """
    edges: dict[ColumnRef, frozenset[ColumnRef]] = {}
    reads, withheld, named, changed, unmasked = (set[ColumnRef]() for _ in range(5))
    records: dict[DatasetId, list[Record]] = {}
    is_complete = True
    for topic, tables, has_others in routes:
        try:
            record, messages = final_rows(config, connector, topic)
            nests = bool(tables) and PLATFORMS[tables[0].platform].has_nested_fields
            arrivals = [_arrival(message, nests, lowers) for message in messages]
        except NotDerivedError as cause:
            absent = _refs(topic.id, cause.paths if isinstance(cause, AbsentFieldError) else ())
            return JobColumns("unknown", named=absent, cause=str(cause)), {}
        placed = {path for each in arrivals for output in each.outputs for path in output.origins}
        unplaced = {path for each in arrivals for path in each.unplaced} - placed
        dropped = set(_dropped(record, placed | unplaced))
        # What has lost a field is not read as a whole.
        reduced = {holder for path in dropped for holder in holders(path)}
        reads |= _refs(topic.id, placed | ({p.removesuffix(".") for p in unplaced} - reduced))
        withheld |= _refs(topic.id, dropped)
        named |= _refs(topic.id, (path for message in messages for path in message.required))
        is_open = unplaced or has_others or any(each.is_open for each in arrivals)
        is_complete &= record.is_closed and not is_open
        for table in tables:
            for outputs, columns, _, is_open in arrivals:
                written = Record({each.name: each for each in columns}, not is_open)
                records.setdefault(table, []).append(written)
                for path, origins, is_copy, is_masked in outputs:
                    ref = ColumnRef(table, path)
                    edges[ref] = edges.get(ref, frozenset()) | _refs(topic.id, origins)
                    changed |= set() if is_copy else {ref}
                    unmasked |= set() if is_masked else {ref}
    columns_of_job = JobColumns(
        "complete" if is_complete else "partial",
        edges,
        frozenset(reads),
        copied=frozenset(edges.keys() - changed),
        masked=frozenset(edges.keys() - unmasked),
        withheld=frozenset(withheld),
        named=frozenset(named),
    )
    return columns_of_job, records


def _refs(dataset: DatasetId, paths: Iterable[str]) -> frozenset[ColumnRef]:
    return frozenset([ColumnRef(dataset, path) for path in paths])


def final_rows(
    config: Config, connector: Connector | None, topic: Dataset
) -> tuple[Record, list[Message]]:
    """The topic's record with every field that the sink names, and the rows that it can become."""
    chain, name = read_chain(config), config.expand(topic.physical_name)
    record = with_paths(topic.record, [*topic.classifications, *topic.primary_key])
    while True:
        try:
            value = input_value(record)
            return record, _transformed(config, connector, chain, name, value, topic.primary_key)
        except UnlistedError as unlisted:
            record, before = with_paths(record, unlisted.paths), record
            if len(record.columns) == len(before.columns):
                raise NotDerivedError("the sink names a field that cannot be told apart") from None


def _transformed(
    config: Config,
    connector: Connector | None,
    chain: Sequence[Step],
    topic: str,
    value: SinkField,
    primary_key: Sequence[str],
) -> list[Message]:
    if config.template("value.converter", "").endswith(_TEXT_CONVERTERS):
        value = value._replace(shape="other")
    known_topic, routed = None if "${" in topic else topic, None
    messages = final_messages(chain, known_topic, Message(value, original=value))
    if primary_key:
        # The key still has what a transform takes out of the value. Its form is not known.
        keyed = final_messages(chain, known_topic, Message(value, value.only(primary_key)))
        kept = {path for each in keyed for path in each.unplaced}
        if connector is None or connector.writes_key(config):
            kept.update(path for each in keyed if each.key for path in each.key.origins())
        messages = [each._replace(unplaced=each.unplaced | kept) for each in messages]
    if connector is None:
        return messages
    with suppress(NotDerivedError):
        routed = known_topic and final_topic(chain, known_topic)
    return [connector.columns(config, routed, message) for message in messages]


def _arrival(message: Message, nests: bool, lowers: bool) -> _Arrival:
    row = message.value
    unplaced = {*message.unplaced, *(message.key.origins() if message.key else ())}
    if row.origin and row.shape != "struct":  # One field, extracted, has no column names.
        return _Arrival([], [], unplaced | {row.origin}, True)
    outputs: list[_Output] = []
    columns: list[Column] = []
    open_fields: list[SinkField] = []

    def members(holder: SinkField, parent: str | None) -> Iterator[tuple[SinkField, Column]]:
        spelled = holder.renamed(str.lower) if lowers else holder
        for native, (name, field) in zip(holder.fields, spelled.fields.items(), strict=True):
            yield (
                field,
                Column(
                    f"{parent}.{name}" if parent else name,
                    is_closed=not field.is_open,
                    parent=parent,
                    native_name=None if native == name else native,
                ),
            )

    def list_nested(holder: SinkField, parent: str) -> None:
        for field, column in members(holder, parent):
            columns.append(column)
            list_nested(field, column.name)

    def gather(field: SinkField) -> Iterator[str]:
        """The origins of all that lies in one column."""
        if field.origin and field.is_whole:
            yield field.origin
            return
        open_fields.append(field)
        for member in field.fields.values():
            yield from gather(member)

    def place(holder: SinkField, parent: str | None) -> None:
        open_fields.append(holder)
        for field, column in members(holder, parent):
            is_one_origin = bool(field.origin) and field.is_whole
            if nests and field.fields and field.shape == "struct" and not is_one_origin:
                columns.append(column)
                place(field, column.name)
                continue
            is_copy = is_one_origin and field.is_copy and (nests or not field.fields)
            columns.append(
                column._replace(is_closed=False) if field.fields and not is_copy else column
            )
            if is_copy:
                list_nested(field, column.name)
            outputs.append(_Output(column.name, frozenset(gather(field)), is_copy, field.is_masked))

    place(row, None)
    if len({column.name for column in columns}) < len(columns):
        raise NotDerivedError("the sink gives two fields one name")
    unplaced.update(*(field.unlisted_origins() for field in open_fields))
    is_open = row.is_open or any(each.is_open and each.origin is not None for each in open_fields)
    return _Arrival(outputs, columns, unplaced, is_open)


def _dropped(record: Record, arriving: set[str]) -> Iterator[str]:
    """The listed fields of which nothing arrives."""
    partly = {holder for path in arriving for holder in holders(path)}
    for path, column in record.columns.items():
        around = [path]
        while column.parent and column.parent in record.columns:
            around.append((column := record.columns[column.parent]).name)
        if path not in partly and arriving.isdisjoint(around):
            yield path

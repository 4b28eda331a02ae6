"""Turns a topic's record into the table that a statement reads, and a result into a record."""

from collections.abc import Iterable, Iterator, Mapping

from streamt_datahub.columns.functions import PROCTIME, TIMESTAMP
from streamt_datahub.columns.relation import (
    NO_ORIGINS,
    ROWTIME,
    UNSURE,
    Closed,
    Entry,
    Field,
    Relation,
    Rest,
    nested_names,
)
from streamt_datahub.columns.streams import Traits
from streamt_datahub.details import Declaration
from streamt_datahub.flink_types import UNKNOWN, Type, canonical, parse_partly, to_text, with_fields
from streamt_datahub.model import Column, ColumnRef, DatasetId, Record

NOTHING_KNOWN = Relation([Rest(None)])
_EVENT_TIME, _PROCESSING_TIME = Traits("event"), Traits("processing")


def _is_in_topic(column: Column) -> bool:
    return not column.is_proctime and column.name != ROWTIME


def declared_fields(key: DatasetId, columns: Iterable[Column]) -> dict[str, Field]:
    fields = {}
    for column in columns:
        kind = parse_partly(column.type)
        if _is_in_topic(column):
            fields[column.name] = _input_field(key, column.name, kind, nested_names(kind))
        else:
            kind = PROCTIME if column.is_proctime else UNKNOWN
            fields[column.name] = Field(column.name, NO_ORIGINS, kind)
    return fields


def _input_field(
    key: DatasetId, name: str, kind: Type, nested: frozenset[str], is_unplaced: bool = False
) -> Field:
    column = ColumnRef(key, name)
    origins = frozenset([column])
    return Field(name, origins, kind, nested, origins, column, column if is_unplaced else None)


def listed_table(key: DatasetId, declared: Declaration) -> Relation:
    """The table that streamt creates from a declared list, which has no other column."""
    fields = declared_fields(key, declared.listed)
    if (time := fields.get(declared.event_time or "")) and time.origins:
        fields[declared.event_time or ""] = time._replace(type=TIMESTAMP, traits=_EVENT_TIME)
    for column in declared.listed if declared.is_source else ():
        if column.is_proctime:
            fields[column.name] = fields[column.name]._replace(traits=_PROCESSING_TIME)
    listed = (field._replace(is_listed=True) for field in fields.values())
    return Relation([*listed, Closed(ColumnRef(key, ""), is_listed=True)])


def selected_table(key: DatasetId, whole: Relation, names: Iterable[str]) -> Relation:
    """The table that streamt creates for a virtual topic: the names in its SELECT list."""
    fields = (
        whole.by_name.get(name, [_input_field(key, name, UNKNOWN, frozenset())])[0]
        for name in names
    )
    listed = (field._replace(is_listed=True, unplaced=None) for field in fields)
    return Relation([*listed, Closed(ColumnRef(key, ""), whole=whole)])


def with_event_time(table: Relation, name: str | None) -> Relation:
    """A source's table in which this column has a watermark, although no list declares it."""
    if name not in table.by_name or name is None:
        return table
    return Relation(
        each._replace(traits=_EVENT_TIME) if each is table.by_name[name][0] else each
        for each in table.entries
    )


def relation_of(key: DatasetId, record: Record, is_in_order: bool) -> Relation:
    """Make a table from a schema's record, or a file's, whose order is not the topic's."""
    inside: dict[str | None, list[Column]] = {}
    for column in record.columns.values():
        inside.setdefault(column.parent, []).append(column)

    def type_of(column: Column) -> Type:
        if column.type or not column.is_closed:
            return parse_partly(column.type)
        # Whether the fields are those of a ROW, or of one in an array, is not known.
        start = len(column.name) + 1
        return Type(
            "", (), tuple((e.name[start:], type_of(e)) for e in inside.get(column.name, ()))
        )

    entries: list[Entry] = []
    for column in inside.get(None, ()):
        kind = type_of(column)
        entries.append(_input_field(key, column.name, kind, nested_names(kind), not is_in_order))
    return Relation(entries if record.is_closed else [*entries, Rest(None)])


def is_unlisted(result: Relation, name: str) -> bool:
    """Whether a name that a reader uses can only be a column that the result does not list."""
    return bool(result.rests) and name not in result.by_name and not result.may_be_nested(name)


def topic_table(
    key: DatasetId,
    result: Relation,
    declared: Mapping[str, Field],
    implied: Iterable[str],
    is_from_sql: bool,
) -> Relation:
    """Make the table of a topic: its known columns, then those that its readers imply."""
    others = sorted(name for name in implied if is_unlisted(result, name))
    entries: list[Entry] = []
    for field in (
        *result.fields,
        *(Field(name, UNSURE) for name in others),
        *(own for own in declared.values() if not own.origins and own.name not in result.by_name),
    ):
        name, kind, nested = field.name, field.type, field.nested
        if own := declared.get(name or ""):
            nested |= own.nested
        is_unplaced = bool(result.rests or field.unplaced)
        if name and name != ROWTIME and (not own or own.origins):
            entries.append(_input_field(key, name, kind, nested, is_unplaced))
        else:
            unplaced = ColumnRef(key, name or "") if is_unplaced else None
            entries.append(
                Field(name, NO_ORIGINS if name else UNSURE, kind, nested, unplaced=unplaced)
            )
    if not result.rests:
        return Relation([*entries, Closed(ColumnRef(key, ""))])
    nested = frozenset[str]().union(*(own.nested for own in declared.values()))
    nested = nested.union(*(rest.nested for rest in result.rests))
    return Relation([*entries, Rest(key, NO_ORIGINS, nested, is_from_sql)])


def written_record(result: Relation, declared: Mapping[str, Field]) -> Record:
    """What a statement writes, with the types that are certain."""
    computed = {ROWTIME, *(name for name, own in declared.items() if not own.origins)}
    columns = (
        with_fields(Column(field.name, to_text(field.type)), field.type)
        for field in result.fields
        if field.name and field.name not in computed
    )
    return Record(_by_name(columns), not result.rests and None not in result.by_name)


def _by_name(groups: Iterable[list[Column]]) -> dict[str, Column]:
    """Columns, each with its fields. A column named `a.b` takes the place of a field `b` of `a`."""
    columns: dict[str, Column] = {}
    for column, *fields in groups:
        columns[column.name] = column
        for field in fields:
            columns.setdefault(field.name, field)
    return columns


def topic_record(
    known: Record, declared: Iterable[Column], read: Iterable[str], holders: Mapping[str, str]
) -> Record:
    """A topic's record in the order of a schema, with what one project declares of its columns.

    `read` has the columns, and `holders` the fields with what holds them, that readers show.
    """
    groups: dict[str, list[Column]] = {}
    for column in known.columns.values():
        if column.parent is None:
            group = groups[column.name] = []
        group.append(column)
    if not known.is_closed:
        groups |= {name: [Column(name)] for name in sorted(read) if name not in known.columns}
    own = {column.name: column for column in declared if _is_in_topic(column)}
    first = [_as_declared(groups.pop(name), own[name]) for name in own if name in groups]
    columns = _by_name([*first, *groups.values()])
    inside: dict[str, list[str]] = {}
    for path in sorted(holders.keys() - columns.keys()):
        inside.setdefault(holders[path], []).append(path)
    if inside:
        columns = {
            each.name: each
            for column in columns.values()
            for each in _with_read_fields(column, inside)
        }
    return Record(columns, known.is_closed)


def _as_declared(group: list[Column], own: Column) -> list[Column]:
    column, *fields = group
    if column.type is None and not fields:
        # A declared ROW may list only the fields that this project needs.
        column, *fields = (each._replace(is_closed=False) for each in with_fields(own))
    is_same = column.type == canonical(own.type)
    column = column._replace(
        type=own.type if is_same and own.type else column.type,
        description=own.description or column.description,
        nullable=column.nullable if own.nullable is None else own.nullable,
        place=own.place,
    )
    return [column, *fields]


def _with_read_fields(first: Column, inside: Mapping[str, list[str]]) -> Iterator[Column]:
    """Yield a column, and then those of its fields that are known only from their readers."""
    pending = [first]
    while pending:
        column = pending.pop()
        yield column
        if not column.is_closed:
            pending += (
                Column(path, parent=column.name) for path in inside.get(column.name, [])[::-1]
            )

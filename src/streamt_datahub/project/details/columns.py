"""Reads the columns that a source or a model declares."""

from collections.abc import Iterator

from streamt_datahub.base.errors import error_at
from streamt_datahub.base.text import FLAW_WORDING, description_flaw, quote
from streamt_datahub.documents.fields import Fields
from streamt_datahub.model import CLASSIFICATIONS, Column

_COLUMN_KEYS = ("name", "type", "description", "classification", "required", "nullable", "proctime")


def read_columns(fields: Fields, is_source: bool) -> tuple[tuple[Column, ...], dict[str, str]]:
    """The columns, and the classification of each column that has one."""
    own = _entries(fields, "columns")
    if is_source:
        lists = own, _entries(fields.mapping("schema", None), "fields")
    else:
        lists = _entries(fields.mapping("contract", None), "columns"), own
    columns: dict[str, Column] = {}
    classifications: dict[str, str] = {}
    for entries in lists:
        for name, entry in entries:
            columns[name] = _merged(columns.get(name), _column(name, entry))
            if classification := entry.choice("classification", CLASSIFICATIONS):
                classifications.setdefault(name, classification)
    return tuple(columns.values()), _security_classifications(fields) | classifications


def _entries(holder: Fields | None, key: str) -> Iterator[tuple[str, Fields]]:
    names = set()
    for entry in holder.entries(key, "name: NAME") if holder else ():
        for written in entry.members:
            if written not in _COLUMN_KEYS:
                entry.refuse_misspelling(written, _COLUMN_KEYS)
        name = entry.name("name")
        if name in names:
            raise entry.error("name", f"the column {quote(name)} is listed twice; keep one")
        names.add(name)
        yield name, entry


def _column(name: str, entry: Fields) -> Column:
    flink_type = entry.text("type") or ""
    flaw = description_flaw(flink_type)  # A ROW may take several lines.
    if flaw and flaw != "blank":
        raise entry.error("type", f"type {FLAW_WORDING[flaw]}")
    required, nullable = entry.boolean("required"), entry.boolean("nullable")
    if required is not None:
        if required == nullable:
            raise entry.error("required", "required and nullable contradict each other; keep one")
        nullable = not required
    is_proctime = bool(entry.boolean("proctime"))
    return Column(name, None if flaw else flink_type, entry.description(), nullable, is_proctime)


def _merged(first: Column | None, second: Column) -> Column:
    """For a column in both lists: the second says only what the first leaves out."""
    if first is None:
        return second
    return Column(
        first.name,
        first.type or second.type,
        first.description or second.description,
        second.nullable if first.nullable is None else first.nullable,
        first.is_proctime or second.is_proctime,
    )


def _security_classifications(fields: Fields) -> dict[str, str]:
    security = fields.mapping("security", None)
    by_column = security and security.mapping("classification", None)
    if not by_column:
        return {}
    found = {}
    for column, node in by_column.members.items():
        if node.value in CLASSIFICATIONS:
            found[column] = str(node.value)
        elif node.value is not None:
            problem = f"each column's classification must be one of {', '.join(CLASSIFICATIONS)}"
            raise error_at(by_column.location, problem, by_column.place_of(column))
    return found

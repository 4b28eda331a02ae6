"""Reads what a source or a model says of its columns: their lists, classes, masks and schema."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamt_datahub.base.errors import ExportError, deployment_warning, general_warning
from streamt_datahub.base.text import FLAW_WORDING, description_flaw, escape, name_flaw, quote
from streamt_datahub.details import Mask, Schema
from streamt_datahub.documents.digests import digest_of
from streamt_datahub.documents.fields import Fields, value_at
from streamt_datahub.model import Column
from streamt_datahub.project.classes import Classes, read_classes, refuse_slips_on_column

_COLUMN_KEYS = ("name", "type", "description", "classification", "required", "nullable", "proctime")
_MASK_KEYS = ("column", "method", "for_roles")
_MASK_METHODS = ("hash", "redact", "partial", "tokenize", "null")
_UNLISTED_EVENT_TIME = (
    "event_time names none of the source's columns, so Flink refuses every job that reads it; "
    "declare the column, or correct its name"
)
_EXTERNAL = (
    "streamt does not deploy an external model, so its masks are not known to work, and its "
    "columns count as unmasked"
)

_Columns = tuple[Column, ...]


@contextmanager
def ignored_if_faulty(fields: Fields, what: str) -> Iterator[None]:
    """Turn a fault into a warning, for keys that must not stop a project which built before."""
    try:
        yield
    except ExportError as error:
        message = f"{what} is ignored: {error.message}"
        location, place = escape(fields.declaration), error._places[0]
        fields.warnings.append(general_warning(location, message, place, "faulty-key", what))


def optional_label(fields: Fields, key: str) -> str | None:
    """Read an owner, a tag or another label. A blank one counts as absent."""
    return fields.name(key) if (fields.text(key) or "").strip() else None


def read_columns(fields: Fields, is_source: bool) -> tuple[_Columns, _Columns, Classes]:
    """The columns of both lists, those of the list that streamt uses, and their classes."""
    own = list(column_entries(fields, "columns"))
    if is_source:
        lists = own, list(column_entries(fields.mapping("schema", None), "fields"))
    else:
        lists = list(column_entries(fields.mapping("contract", None), "columns")), own
    columns: dict[str, Column] = {}
    used: list[str] = []
    for entries in lists:
        for name, entry in entries:
            columns[name] = _merged(columns.get(name), read_column(name, entry))
        used = used or list(columns)
    classes = read_classes(fields, lists[0] + lists[1])
    return tuple(columns.values()), tuple([columns[name] for name in used]), classes


def read_sink_classes(fields: Fields) -> Classes:
    """Read the classes that a sink declares, which are for its inputs' columns."""
    return read_classes(fields, column_entries(fields, "columns"))


def read_masks(fields: Fields) -> tuple[Mask, ...]:
    if "security" not in fields.members:
        return ()
    masks, policies = [], []
    with ignored_if_faulty(fields, "security.policies"):
        security = fields.mapping("security", None)
        policies = (
            security.entries("policies", "mask: {column: NAME, method: hash}") if security else []
        )
    for policy in policies:
        with ignored_if_faulty(fields, "a mask"):
            refuse_misspellings(policy, ("mask", "allow", "deny"))
            if "mask" in policy.members:
                masks.append(_mask(policy))
    if masks and value_at(fields.members, "ownership", "mode") == "external":
        fields.warnings.append(
            deployment_warning(fields.location, _EXTERNAL, masks[0].place, "external-mask")
        )
        return ()
    return tuple(masks)


def _mask(policy: Fields) -> Mask:
    mask = policy.mapping("mask", None)
    if mask is None:
        raise policy.error("mask", "it is empty; indent column and method under it")
    # A mask that is meant for some roles must never pass for one that works for all.
    for holder, known in (mask, _MASK_KEYS), (policy, ("mask",)):
        for key in sorted(holder.members.keys() - known):
            raise holder.error(key, f"the keys under mask are {', '.join(_MASK_KEYS)}")
    method = mask.choice("method", _MASK_METHODS)
    if method is None:
        raise mask.error("method", 'method is required; write "null" in quotes')
    return Mask(mask.name("column"), method, name_list(mask, "for_roles"), mask.place)


def name_list(fields: Fields, key: str) -> tuple[str, ...]:
    nodes = fields.get(key, list, "a list of names") or ()
    if any(type(node.value) is not str or name_flaw(node.value) for node in nodes):
        raise fields.error(key, f"{key} must be a list of names")
    return tuple(node.value for node in nodes)


def read_event_time(fields: Fields, listed: _Columns) -> str | None:
    with ignored_if_faulty(fields, "event_time"):
        event_time = fields.mapping("event_time", None, "a mapping such as {column: NAME}")
        name = event_time.name("column") if event_time else None
        if name and listed and all(column.name != name for column in listed):
            place = fields.place_of("event_time")
            fields.warnings.append(
                general_warning(
                    fields.location, _UNLISTED_EVENT_TIME, place, "unlisted-event-time", name
                )
            )
        return name
    return None


def read_primary_key(fields: Fields) -> tuple[str, ...]:
    if fields.has("primary_key"):
        with ignored_if_faulty(fields, "primary_key"):
            is_one = fields.holds_text("primary_key")
            return (fields.name("primary_key"),) if is_one else name_list(fields, "primary_key")
    return ()


def read_schema(fields: Fields) -> Schema:
    schema = fields.mapping("schema", None)
    if schema is None:
        return Schema(None, None, False, fields.place)
    with ignored_if_faulty(fields, "the schema"):
        refuse_misspellings(schema, ("subject", "format", "definition"))
        kind = (schema.text("format") or "").strip().lower() or None
        definition = schema.get("definition", str, "JSON as text; put a | after the key")
        is_expected = not schema.has("fields") or schema.has("subject")
        place = schema.place_of("definition")
        return Schema(optional_label(schema, "subject"), definition, is_expected, place, kind)
    return Schema(None, None, True, schema.place, faulty_digest=digest_of(schema.node))


def refuse_misspellings(fields: Fields, read: tuple[str, ...]) -> None:
    """Refuse a near miss of a key that is read. streamt knows more keys than those."""
    for key in fields.members:
        if key not in read:
            fields.refuse_misspelling(key, read)


def column_entries(holder: Fields | None, key: str) -> Iterator[tuple[str, Fields]]:
    names = set()
    for entry in holder.entries(key, "name: NAME") if holder else ():
        refuse_misspellings(entry, _COLUMN_KEYS)
        refuse_slips_on_column(entry, _COLUMN_KEYS)
        name = entry.name("name")
        if name in names:
            raise entry.error("name", f"the column {quote(name)} is listed twice; keep one")
        names.add(name)
        yield name, entry


def read_column(name: str, entry: Fields) -> Column:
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
    return Column(
        name,
        None if flaw else flink_type,
        entry.description(),
        nullable,
        is_proctime,
        place=entry.place,
    )


def _merged(first: Column | None, second: Column) -> Column:
    """Merge a column that is in both lists. The second fills in what the first leaves out."""
    if first is None:
        return second
    return Column(
        first.name,
        first.type or second.type,
        first.description or second.description,
        second.nullable if first.nullable is None else first.nullable,
        first.is_proctime or second.is_proctime,
        place=first.place,
    )

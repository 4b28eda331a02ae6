"""Describes a topic's known columns as schemaMetadata."""

import re
from collections.abc import Iterator, Sequence

from streamt_datahub.base.diagnostic import Diagnostic, general_warning
from streamt_datahub.builder.labels import LabelUrns
from streamt_datahub.builder.patches import Json
from streamt_datahub.builder.settings import Settings, covers
from streamt_datahub.details import Column, ColumnLineage, Declaration, Details

_TYPE_NAMES = {
    "ArrayType": "ARRAY MULTISET",
    "BooleanType": "BOOLEAN",
    "BytesType": "BINARY BYTES VARBINARY",
    "DateType": "DATE",
    "MapType": "MAP",
    "NumberType": "BIGINT DEC DECIMAL DOUBLE FLOAT INT INTEGER NUMERIC REAL SMALLINT TINYINT",
    "RecordType": "ROW",
    "StringType": "CHAR STRING VARCHAR",
    "TimeType": "TIME TIMESTAMP TIMESTAMP_LTZ",
}
_TYPE_CLASSES = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split()}
_TYPE_TOKEN = re.compile(r"\w+|\S", re.ASCII)
_LOST_CLASSIFICATION = (
    "a classification is left out, since the topic is not known to have its column; "
    "check the column's name, or declare it in its source"
)


def no_time() -> Json:
    """The audit stamp that DataHub requires, and for which we have neither a clock nor a user."""
    return {"actor": "urn:li:corpuser:unknown", "time": 0}


def schema_metadata(
    topic: str, platform_urn: str, known: Sequence[str], declared: Declaration, labels: LabelUrns
) -> Json:
    columns = {name: Column(name) for name in known}
    ordered = {column.name: column for column in declared.columns if column.name in columns}
    fields = [
        _field(column, declared.classifications.get(column.name), labels)
        for column in [*ordered.values(), *(columns[name] for name in known if name not in ordered)]
    ]
    return {
        "created": no_time(),
        "fields": fields,
        "hash": "",
        "lastModified": no_time(),
        "platform": platform_urn,
        "platformSchema": {"com.linkedin.schema.Schemaless": {}},
        "schemaName": topic,
        "version": 0,
    }


def lost_classifications(
    details: Details, columns: ColumnLineage, labels: LabelUrns, settings: Settings
) -> Iterator[Diagnostic]:
    """A column of an input that the SQL leaves out is no mistake, and a proctime column neither."""
    for name, declared in details.declarations.items():
        if declared.classifications and covers(settings.schemas, declared.is_source):
            calls = details.queries[name].placeholders if name in details.queries else ()
            lost = set(declared.classifications).difference(
                (column.name for column in declared.columns if column.is_proctime),
                *(columns.known[each] for each in {name, *(call.dataset for call in calls)}),
            )
            if labels.tag_urns(declared.classifications[column] for column in lost):
                yield general_warning(declared.location, _LOST_CLASSIFICATION, declared.place)


def _field(column: Column, classification: str | None, labels: LabelUrns) -> Json:
    type_class, type_is_nullable = _read_type(column.type or "")
    tag = classification and labels.tags[classification]
    return {
        **({"description": column.description} if column.description else {}),
        "fieldPath": column.name,
        **({"globalTags": {"tags": [{"tag": tag}]}} if tag else {}),
        "isPartOfKey": False,
        "nativeDataType": column.type or "",
        "nullable": type_is_nullable if column.nullable is None else column.nullable,
        "recursive": False,
        "type": {"type": {f"com.linkedin.schema.{type_class}": {}}},
    }


def _read_type(flink_type: str) -> tuple[str, bool]:
    """DataHub's class for the outermost type, and whether that type allows NULL."""
    tokens = _TYPE_TOKEN.findall(flink_type.upper())
    is_nullable = tokens[-2:] != ["NOT", "NULL"]
    while tokens and tokens[-1] in ("NOT", "NULL"):
        tokens.pop()
    if not tokens:
        return "NullType", is_nullable
    outermost = tokens[-1] if tokens[-1] in ("ARRAY", "MULTISET") else tokens[0]
    return _TYPE_CLASSES.get(outermost, "NullType"), is_nullable

"""Avro schemas become records. The expected types are those of Flink 2.3.0's Avro format."""

import json

import pytest

from streamt_datahub import ExportError
from streamt_datahub.workspace.load import load_project
from tests.support import CONFIG, write


def record(name="R", **fields):
    members = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def loaded(folder, schema=None, files=None):
    source = {"name": "a", "topic": "t", **({"schema": schema} if schema else {})}
    settings = CONFIG + "" + ("avro_dir: avro\n" if files else "")
    project = json.dumps({"project": {"name": "p"}, "sources": [source]})
    write(folder, project, {"datahub.yml": settings, **(files or {})})
    return load_project(str(folder), None)


def inline(folder, schema):
    return loaded(folder, {"definition": schema if type(schema) is str else json.dumps(schema)})


def types(project):
    return {name: column.type for name, column in project.schemas["a"].record.columns.items()}


@pytest.mark.parametrize(
    ("avro", "flink"),
    [
        ("long", "BIGINT"),
        (["null", "string"], "STRING"),
        (["int"], "INT"),
        (["int", "string"], None),
        ("null", None),
        ({"type": "enum", "name": "E", "symbols": ["A"]}, "STRING"),
        ({"type": "fixed", "name": "F", "size": 4}, "VARBINARY(4)"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 8, "scale": 2}, "DECIMAL(8, 2)"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 8}, "DECIMAL(8, 0)"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 64, "scale": 2}, None),
        ({"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 4}, "BYTES"),
        (
            {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 8},
            "DECIMAL(8, 0)",
        ),
        ({"type": "string", "logicalType": "uuid"}, "STRING"),
        ({"type": "int", "logicalType": "date"}, "DATE"),
        ({"type": "int", "logicalType": "timestamp-millis"}, "INT"),
        ({"type": "long", "logicalType": "timestamp-micros"}, "TIMESTAMP(6)"),
        ({"type": "long", "logicalType": "local-timestamp-millis"}, None),
        ({"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}, "BIGINT"),
        ({"type": "map", "values": ["null", "long"]}, "MAP<STRING, BIGINT>"),
        ({"type": "array", "items": record("Inner", n="int")}, "ARRAY<ROW<`n` INT>>"),
    ],
)
def test_a_type_is_flinks(tmp_path, avro, flink):
    project = inline(tmp_path, record(x=avro))
    assert (types(project)["x"], project.warnings) == (flink, [])


def test_a_change_event_has_its_named_row_twice(tmp_path):
    row = record("Value", id="long", email=["null", "string"])
    row["fields"][0] |= {"doc": "The key.", "default": "not a number, as Debezium writes some"}
    envelope = record("Envelope", before=["null", row], after=["null", "Value"], op="string")
    found = inline(tmp_path, {**envelope, "namespace": "shop-db.public.users"})
    found = found.schemas["a"].record
    assert " ".join(found.columns) == "before before.id before.email after after.id after.email op"
    after_id, email = found.columns["after.id"], found.columns["after.email"]
    assert (after_id.description, after_id.nullable, after_id.parent) == (
        "The key.",
        False,
        "after",
    )
    assert email.nullable
    assert all(map(found.lacks, ["ts", "after.phone", "op.code"]))


def test_a_recursive_type_is_cut_where_it_repeats(tmp_path):
    project = inline(tmp_path, record("Node", id="int", next=["null", "Node"]))
    assert types(project) == {"id": "INT", "next": None}
    assert not project.schemas["a"].record.lacks("next.id")


def test_a_union_of_records_lists_the_fields_of_each(tmp_path):
    branches = [record("Card", id="int", pan="string"), record("Bank", id="string", iban="string")]
    project = inline(tmp_path, record(pay=branches))
    assert types(project) == {
        "pay": None,
        "pay.id": None,
        "pay.pan": "STRING",
        "pay.iban": "STRING",
    }


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("{\n  hunter2", "it is not JSON (line 2 of it)"),
        (record(a="com.acme.Address"), "the type 'com.acme.Address', which it does not define"),
        ({"type": "record", "name": "R", "doc": "hunter2"}, "not a valid Avro schema"),
        ({"type": "record", "name": "R", "fields": [{"name": 7, "type": "int"}]}, "Avro schema"),
        ({"subject": "t-value", "schema": "hunter2"}, "the registry's whole answer"),
        ('"string"', "its top level is not a record"),
        ("[7]", "Avro schema"),
        (record(**{"a\n": "int"}), "a field's name is blank"),
    ],
)
def test_an_unreadable_schema_gets_its_cause(tmp_path, definition, cause):
    project = inline(tmp_path, definition)
    [warning] = project.warnings
    assert (project.schemas["a"].record, warning.location) == (None, "sources/a/schema")
    assert cause in warning.message
    assert "hunter2" not in warning.message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_found_by_its_subject(tmp_path, encoding):
    files = {
        f"avro/{subject}.avsc": json.dumps(record(**{column: "int"})).encode(encoding)
        for subject, column in [("t-value", "default"), ("other", "named")]
    }
    assert types(loaded(tmp_path, None, files)) == {"default": "INT"}
    assert types(loaded(tmp_path, {"subject": "other", "format": "AVRO"}, files)) == {
        "named": "INT"
    }
    assert loaded(tmp_path, {"format": "json"}, files).schemas["a"].record is None


def test_a_missing_file_matters_only_to_a_source_with_a_schema(tmp_path):
    files = {"avro/.keep": "", "x.avsc": json.dumps(record(a="int"))}
    assert loaded(tmp_path, None, files).warnings == []
    [warning] = loaded(tmp_path, {"subject": "../x"}, files).warnings
    assert "avro_dir has no file '../x.avsc'" in warning.message


def nested(levels):
    text = '"int"'
    for level in range(levels):
        text = json.dumps(record(f"R{level}", f="@")).replace('"@"', text)
    return text


def doubling(levels):
    schema = record("R0", a="int")
    for level in range(1, levels):
        schema = record(f"R{level}", a=schema, b=f"R{level - 1}")
    return schema


def test_the_deepest_schema_is_read(tmp_path):
    assert len(types(inline(tmp_path, nested(64)))) == 64


@pytest.mark.parametrize(
    ("schema", "limit"),
    [
        *((nested(levels), "64 levels") for levels in (65, 280, 2000)),
        (doubling(40), "100,000 fields"),
    ],
    ids=["deep", "deeper", "very deep", "doubling"],
)
def test_a_schema_over_a_limit_is_refused(tmp_path, schema, limit):
    with pytest.raises(ExportError, match=f"more than {limit} once expanded"):
        inline(tmp_path, schema)

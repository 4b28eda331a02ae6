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
        (record(a=record("A", b={"type": "hunter2"})), "none of Avro's own, in the field 'b'"),
        ('"int" /* hunter2', "it is not JSON (line 1 of it)"),
        ("1" * 5000, "a number in it has too many digits"),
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


def with_files(folder, schema, **others):
    texts = {"t-value": schema, **others}
    files = {f"avro/{n}.avsc": e if type(e) is str else json.dumps(e) for n, e in texts.items()}
    return loaded(folder, None, files)


def test_a_type_may_come_through_several_files(tmp_path):
    project = with_files(
        tmp_path,
        record("shop.Order", home="Address", work="shop.Address"),
        address=record("shop.Address", land="geo.Land"),
        list=[{"type": "enum", "name": "geo.Land", "symbols": ["NO"]}, record("Unused", a="Gone")],
        broken="{",
    )
    assert (types(project)["work"], project.warnings) == ("ROW<`land` STRING>", [])


def test_a_types_own_file_comes_before_a_copy_inside_another(tmp_path):
    copy = record("Other", a=record("A", old="int"))
    assert "a.new" in types(with_files(tmp_path, record(a="A"), A=record("A", new="int"), x=copy))


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"x": record("A", a="int"), "y": record("A", a="long")}, "files of avro_dir define diff"),
        ({"A": "{"}, "unless it is 'A.avsc', which cannot be read"),
        ({"A": record("A", b="B")}, "the type 'B'"),
    ],
)
def test_a_type_that_no_one_file_defines_is_not_guessed(tmp_path, others, cause):
    assert cause in with_files(tmp_path, record(a="A"), **others).schemas["a"].problem


def test_of_a_list_of_types_the_record_is_the_one_that_no_other_uses(tmp_path):
    listed = [record("Order", next=["null", "Order"], home="Address"), record("Address", zip="int")]
    assert list(types(inline(tmp_path, listed))) == ["next", "home", "home.zip"]


def test_a_topic_with_several_kinds_of_record_may_lack_any_column(tmp_path):
    found = inline(tmp_path, [record("A", a="int"), record("B", b="int")]).schemas["a"].record
    assert {name: each.nullable for name, each in found.columns.items()} == {"a": True, "b": True}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_field_has_its_line_past_comments(tmp_path, end):
    lines = [
        '/* "{',
        '*/ {"type": "record", "name": "R", "fields": [ // ]',
        '{"name": "a", "type": "int", "doc": "http://a /* \\" */"},',
        '{"name": "b", "type": {"type": "int"}}]}',
    ]
    a, b = with_files(tmp_path, end.join(lines)).schemas["a"].record.columns.values()
    assert (a.description, a.place.line) == ('http://a /* " */', 3)
    assert b.place[:2] == ("avro/t-value.avsc", 4)


def test_the_digest_follows_the_data_of_each_file_that_is_used(tmp_path):
    def digest(address, unused="int"):
        others = {"A": address, "B": record("B", b=unused)}
        return with_files(tmp_path, record(a="A"), **others).schemas["a"].digest

    address = record("A", zip="int")
    laid_out = "// Shared.\n" + json.dumps(address, indent=2, sort_keys=True)
    assert digest(address) == digest(laid_out, "long") != digest(address | {"doc": "d"})
    assert digest("{") == digest(" { // Still broken.") != digest("{{")


def test_classes_and_tags_reach_each_path_of_their_field(tmp_path):
    person = record("P", mail={"type": "string", "confluent:tags": ["PII"]}, boss=["null", "P"])
    person["fields"][0] |= {"classification": "sensitive", "Tags": [7]}
    marks = inline(tmp_path, record(a=person, b="P")).schemas["a"].marks
    assert {(each.path, each.key, each.text) for each in marks} == {
        (path, *mark)
        for path in ("a.mail", "a.boss", "b.mail", "b.boss")
        for mark in (("classification", "sensitive"), ("Tags", None), ("confluent:tags", "PII"))
    }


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
        (record(**{f"f{number}": "int" for number in range(100_001)}), "100,000 fields"),
    ],
    ids=["deep", "deeper", "very deep", "doubling", "wide"],
)
def test_a_schema_over_a_limit_is_refused(tmp_path, schema, limit):
    with pytest.raises(ExportError, match=f"more than {limit} once expanded"):
        inline(tmp_path, schema)

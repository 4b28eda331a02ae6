"""A JSON Schema becomes a record, and a schema of any other format says why it does not."""

import json

import pytest

from streamt_datahub import ExportError
from streamt_datahub.workspace.load import load_project
from tests.support import CONFIG, write

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def closed(**properties):
    return {"properties": properties, "required": [*properties], "additionalProperties": False}


def loaded(folder, schema, files=(), **source):
    source |= {"name": "a", "topic": "t", "schema": schema}
    project = json.dumps({"project": {"name": "p"}, "sources": [source]})
    files = {f"s/{name}": text for name, text in {".keep": "", **dict(files)}.items()}
    write(folder, project, {"datahub.yml": CONFIG + "avro_dir: s\n", **files})
    return load_project(str(folder), None)


def read(folder, document, files=(), **source):
    schema = {"format": "JSON", "definition": json.dumps(document)}
    return loaded(folder, schema, files, **source).schemas["a"]


@pytest.mark.parametrize(
    ("given", "kind", "nullable"),
    [
        (NUMBER, "BIGINT", False),
        ({"type": ["null", "number"]}, "DOUBLE", True),
        ({"oneOf": [{"type": "null"}, TEXT]}, "STRING", True),
        ({"type": ["string", "integer"]}, None, False),
        ({"allOf": [TEXT, {"minLength": 1}]}, "STRING", False),
        ({"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}, "STRING", False),
        ({"type": "array", "items": closed(n=NUMBER)}, "ARRAY<ROW<`n` BIGINT>>", False),
        ({"type": "object", "additionalProperties": TEXT}, "MAP<STRING, STRING>", False),
        ({"properties": {"n": NUMBER}}, None, False),
        ({"$ref": "#/$defs/a~1b"}, "BOOLEAN", False),
        ({"$ref": "#/$defs/itself"}, None, False),
        ({"$ref": "common.json#/properties/id"}, "STRING", False),
        (True, None, False),
    ],
)
def test_a_property_has_a_type_if_it_has_just_one(tmp_path, given, kind, nullable):
    named = {"$defs": {"a/b": {"type": "boolean"}, "itself": {"$ref": "#/$defs/itself"}}}
    files = {"common.json": json.dumps(closed(id=TEXT))}
    column = read(tmp_path, closed(x=given) | named, files).record.columns["x"]
    assert (column.type, column.nullable) == (kind, nullable)


def test_only_an_object_that_allows_no_other_property_lacks_one(tmp_path):
    patterned = closed(n=NUMBER) | {"patternProperties": {"^x": TEXT}}
    document = closed(
        a=closed(n=NUMBER), b={"properties": {"n": NUMBER}}, c=patterned, d={"$ref": "#"}
    )
    record = read(tmp_path, document).record
    assert list(filter(record.lacks, ["x", "a.x", "b.x", "c.x", "d.x"])) == ["x", "a.x"]
    assert (record.columns["a.n"].nullable, record.columns["b.n"].nullable) == (False, True)


def test_the_parts_of_all_of_are_listed_together(tmp_path):
    parts = [
        {"properties": {"a": closed(x=TEXT), "b": TEXT}},
        {"properties": {"a": closed(y=TEXT)}},
    ]
    record = read(tmp_path, {"allOf": parts}).record
    assert (list(record.columns), record.is_closed) == (["a", "a.x", "a.y", "b"], False)


def test_a_declared_type_is_kept_if_flink_can_read_the_value_as_it(tmp_path):
    declared = {"n": "INT", "at": "TIMESTAMP(3)", "wrong": "INT"}
    columns = [{"name": name, "type": kind} for name, kind in declared.items()]
    record = read(tmp_path, closed(n=NUMBER, at=TEXT, wrong=TEXT), columns=columns).record
    assert [each.type for each in record.columns.values()] == ["INT", "TIMESTAMP(3)", "STRING"]


def test_a_property_has_its_tags(tmp_path):
    marks = read(tmp_path, closed(tags=TEXT, mail=TEXT | {"confluent:tags": ["PII"]})).marks
    assert [(each.path, each.text) for each in marks] == [("mail", "PII")]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (closed(a={"type": "hunter2"}), "a `type` is none of JSON's, in the field 'a'"),
        (closed(a={"type": "hunter2", "allOf": [TEXT]}), "a `type` is none of JSON's"),
        (closed(a="hunter2"), "a schema in it is no object"),
        (closed(a={"$ref": "https://example.com/a?hunter2"}), "no file of avro_dir"),
        (closed(a={"$ref": "../datahub.yml"}), "no file of avro_dir"),
        (closed(a={"$ref": ".keep"}), "it refers to '.keep', which cannot be read"),
        (closed(a={"$ref": "#/hunter2"}), "points to nothing"),
        ({"properties": ["hunter2"]}, "`properties` is no object"),
        ({"schemaType": "JSON", "schema": "hunter2"}, "the registry's whole answer"),
        (TEXT, "its top level is not a record"),
    ],
)
def test_an_unreadable_schema_gets_its_cause(tmp_path, document, cause):
    problem = read(tmp_path, document).problem
    assert cause in problem
    assert "hunter2" not in problem


def test_references_that_double_are_refused(tmp_path):
    named = {str(n): closed(a={"$ref": f"#/{n + 1}"}, b={"$ref": f"#/{n + 1}"}) for n in range(40)}
    with pytest.raises(ExportError, match="the JSON Schema has more than 100,000 fields"):
        read(tmp_path, {"$ref": "#/0", "40": TEXT, **named})


def test_protobuf_is_not_read_and_has_the_digest_of_its_imports(tmp_path):
    def schema(imported):
        files = {"t-value.proto": 'import "a.proto"; message M { A a = 1; }', "a.proto": imported}
        project = loaded(tmp_path, {"format": "protobuf"}, files)
        assert "Protobuf is not read" in project.warnings[0].message
        return project.schemas["a"]

    same = schema("message A {}").digest, schema("message A\n{ // Empty.\n}").digest
    assert same[0] == same[1] != schema("message A { bool b = 1; }").digest


@pytest.mark.parametrize(
    ("schema", "cause"),
    [({"format": "avor"}, "its format is none of"), ({"formt": "avro"}, "misspelt")],
)
def test_a_slip_does_not_hide_a_schema(tmp_path, schema, cause):
    project = loaded(tmp_path, schema, {"t-value.avsc": "{}"})
    assert cause in project.schemas["a"].problem
    assert len(project.warnings) == 1

"""A slip in or near a class is refused, and its message names the key."""

import json

import pytest

from streamt_datahub import ExportError, build, export
from tests.support import CONFIG, write

PROJECT = """\
project: {name: shop}
sources:
  - name: users
    topic: users
    columns:
      - name: ssn
        type: STRING
COLUMN
models:
  - name: clean
    materialized: flink
    sql: |
      SELECT ssn FROM {{ source("users") }}
MODEL
"""


def project(folder, column="", model="", settings=""):
    text = PROJECT.replace("COLUMN", column).replace("MODEL", model)
    return write(folder, text, {"datahub.yml": CONFIG + settings})


def refusal(folder):
    with pytest.raises(ExportError) as caught:
        build(folder)
    return caught.value.message


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ("class: sensitive", "class"),
        ("Classification: sensitive", "classification"),
        ("data_classification: restricted", "data_classification"),
        ("sensitivity: high", "sensitivity"),
        ("sensitive: true", "sensitive"),
        ("pii: true", "pii"),
        ("level: highly_sensitive", "level"),
        ("tags: [geo, sensitive]", "tags"),
        ("security: {classification: sensitive}", "security"),
        ("  classification:sensitive", "classification"),
        (
            "description: |\n          The number.\n          classification: sensitive",
            "classification",
        ),
    ],
)
def test_a_slip_on_a_column(tmp_path, lines, key):
    assert f"'{key}'" in refusal(project(tmp_path, column=f"        {lines}"))


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ("    security: {classification: {ssn:sensitive}}", "ssn:sensitive"),
        ("    security: {classification: {ssn sensitive}}", "ssn sensitive"),
        ("    security: {classification: {ssn: }}", "ssn"),
        ("    security: {classification: {ssn: Sensitive}}", "ssn"),
        ("    security: {classification: {after: {ssn: sensitive}}}", "after"),
        ("    security: {classifications: {ssn: sensitive}}", "classifications"),
        ("    security: {ssn: sensitive}", "ssn"),
        ("    security:\n      classification:\n      ssn: sensitive", "ssn"),
        ("    security:\n    classification: {ssn: sensitive}", "classification"),
        ("    security: {policies: [{classification: {ssn: sensitive}}]}", "classification"),
        ("    Security: {classification: {ssn: sensitive}}", "Security"),
        ("    privacy: {classification: {ssn: sensitive}}", "classification"),
        ("    colums: [{name: ssn, classification: sensitive}]", "classification"),
        ("    flink:\n      security: {classification: {ssn: sensitive}}", "security"),
        ("      security:\n        classification: {ssn: sensitive}", "security"),
        ("security: {classification: {ssn: sensitive}}", "security"),
    ],
)
def test_a_slip_on_a_model(tmp_path, lines, key):
    assert f"'{key}'" in refusal(project(tmp_path, model=lines))
    assert export(tmp_path, catalog_id="shop", fabric="PROD").proposals


def test_a_key_that_may_be_a_secret_is_not_shown(tmp_path):
    message = refusal(project(tmp_path, model="    security: {'https://u:SECRET@h': sensitive}"))
    assert message.startswith("a key is not read under security")
    assert "SECRET" not in message


@pytest.mark.parametrize(
    ("column", "model"),
    [
        ("        description: Its classification is under review.", ""),
        ("        classification:", ""),
        ("", "    tags: [sensitive, security]"),
        ("", "    security: {classification: {security: public, classification: public}}"),
        ("", "    topic: {config: {classification: gold}}"),
    ],
)
def test_what_only_looks_like_a_slip_builds(tmp_path, column, model):
    assert build(project(tmp_path, column, model)).proposals


def avro(folder, settings="", **attributes):
    field = {"name": "ssn", "type": "string", **attributes}
    definition = json.dumps({"type": "record", "name": "User", "fields": [field]})
    schema = f"    schema: {{format: avro, definition: '{definition}'}}"
    return project(folder, column=schema, settings=settings)


@pytest.mark.parametrize(
    ("attributes", "key"),
    [
        ({"classification": "secret"}, "classification"),
        ({"classification": True}, "classification"),
        ({"clasification": "sensitive"}, "clasification"),
        ({"tag": "sensitive"}, "tag"),
        ({"tags": ["sensitve"]}, "tags"),
    ],
)
def test_a_slip_on_a_field_of_a_schema(tmp_path, attributes, key):
    message = refusal(avro(tmp_path, **attributes))
    assert "the field 'ssn'" in message
    assert f"'{key}'" in message


@pytest.mark.parametrize(("level", "is_tagged"), [("sensitive", True), ("null", False)])
def test_settings_give_another_word_a_class_or_none(tmp_path, level, is_tagged):
    built = build(avro(tmp_path, f"classes: {{Secret: {level}}}\n", classification="secret"))
    assert (b"urn:li:tag:sensitive" in built.content) == is_tagged


@pytest.mark.parametrize("entry", ["PII: secret", "sensitive: public"])
def test_settings_map_only_other_tags_and_only_to_classes(tmp_path, entry):
    assert "classes" in refusal(project(tmp_path, settings=f"classes: {{{entry}}}\n"))

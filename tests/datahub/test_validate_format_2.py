"""What the validator allows in format 2 alone, and what it finds wrong in that."""

import json
import tempfile
from functools import cache
from pathlib import Path

import pytest

from streamt_datahub.datahub import patches
from streamt_datahub.datahub.validate import formats, validate_retirement
from streamt_datahub.datahub.validate.engine import AspectShape
from tests.datahub import test_validate_build as format_1
from tests.datahub.test_validate_build import FLOW, TABLE, field, find, found, topic
from tests.support import built

PROJECT = """
project: {name: shop}
sources:
  - {name: raw, topic: orders, columns: [{name: a, classification: sensitive}, {name: b}]}
models:
  - {name: clean, materialized: flink, sql: 'SELECT a, b FROM {{ source("raw") }}'}
  - {name: store, from: clean, sink: {connector: x}}
tests:
  - {name: filled, model: clean, type: schema, assertions: [{not_null: {columns: [a]}}]}
exposures:
  - {name: app, type: api, url: "https://a.example", consumes: [{ref: clean}], columns: [{name: a}]}
  - {name: board, type: dashboard, consumes: [{ref: clean}], columns: [{name: a}]}
"""
SETTINGS = f"""
domain: urn:li:domain:sales
kafka: {{instance: main}}
sinks: {{store: ["{TABLE}"]}}
"""
ASSERTION = "urn:li:assertion:", "assertionInfo"
STORED = sorted(
    Path(__file__).parents[1].glob("promises/stored/builds/valid/build*/*/expected.json")
)


@cache
def content():
    with tempfile.TemporaryDirectory() as folder:
        return built(Path(folder), PROJECT, SETTINGS).content


def test_format_1_accepts_none_of_the_additions():
    document = json.loads(content())
    lineage = document[find(document, ",clean)", "dataJobInputOutput")]["aspect"]["json"]
    lineage["fineGrainedLineages"][0]["transformOperation"] = "COPY"
    assert found(document) == []
    document[0]["aspect"]["json"]["customProperties"]["streamt.format"] = "1"
    refused = set()
    for each in found(document):
        index, path = each.partition("$[")[2].split("]", 1)
        refused.add((document[int(index)]["aspectName"], path))
    assert refused == {
        ("assertionInfo", ".entityType"),
        ("status", ".entityType"),
        ("dataPlatformInfo", ".entityType"),
        ("domains", ".aspectName"),
        ("inputFields", ".aspectName"),
        ("dataJobInfo", ".aspect.json"),
        ("dataJobInputOutput", ".aspect.json.fineGrainedLineages[0]"),
    }


def test_a_destination_has_a_tag_slot_in_format_2_alone():
    old, new = json.loads(format_1.content()), json.loads(content())
    key = find(old, "db.t", "datasetKey")
    old.insert(key + 1, new.pop(slot := find(new, "db.t", "globalTags")))
    assert found(old) == [f"missing-aspect $[{key}]"]
    assert found(new) == [f"missing-aspect $[{slot - 1}]"]


def test_one_more_aspect_in_format_2_rejects_no_stored_build(monkeypatch):
    document = json.loads(content())
    for aspects in formats.BUILD_2.aspects.values():
        monkeypatch.setitem(aspects, "zzz", AspectShape({"json": {}}))
    assert len(found(document)) == len({each["entityUrn"] for each in document}) - 1
    assert STORED
    assert [found(json.loads(file.read_bytes())) for file in STORED] == [[]] * len(STORED)


def test_the_format_is_read_wherever_the_flow_stands():
    flow, *rest = json.loads(content())
    assert found([*rest, flow]) == [f"wrong-order $[{len(rest)}]"]


@pytest.mark.parametrize(
    ("where", "path", "value", "code"),
    [
        ((":streamt", "dataPlatformInfo"), "displayName", "Streamt", "wrong-value"),
        ((",clean)", "domains"), "domains", ["urn:li:domain:other"], "flow-mismatch"),
        ((".app)", "dataJobInfo"), "externalUrl", "javascript:alert(1)", "wrong-value"),
        ((".app)", "dataJobInfo"), "externalUrl", "https://ann:pw@a.example/", "wrong-value"),
        (("board", "dashboardInfo"), "externalUrl", "ftp://a.example", "wrong-value"),
        (
            (",store)", "dataJobInfo"),
            "customProperties",
            {"streamt.contract.status": "enforced"},
            "wrong-value",
        ),
        (ASSERTION, "customAssertion.entity", TABLE, "dangling-edge"),
        (ASSERTION, "customAssertion.field", field("clean", "b"), "invalid-edge"),
        (ASSERTION, "customAssertion.field", field("orders", "a"), "invalid-edge"),
        (ASSERTION, "customProperties.streamt.columns", "a", "wrong-value"),
        (ASSERTION, "customProperties.streamt.columns", "[1]", "wrong-value"),
        (ASSERTION, "type", "DATASET", "wrong-value"),
    ],
)
def test_a_wrong_value_gives_one_finding_at_its_key(where, path, value, code):
    document = json.loads(content())
    index = find(document, *where)
    outer, _, inner = path.partition(".")
    aspect = document[index]["aspect"]["json"]
    aspect[outer] = {**aspect[outer], inner: value} if inner else value
    assert [each for each in found(document) if f"$[{index}]" in each] == [
        f"{code} $[{index}].aspect.json.{path}"
    ]


@pytest.mark.parametrize(
    ("domains", "finding"),
    [
        ([], "wrong-value $[1].aspect.json.domains"),
        (["sales"], "invalid-urn $[1].aspect.json.domains[0]"),
    ],
)
def test_the_flow_has_one_domain(domains, finding):
    document = json.loads(content())
    document[1]["aspect"]["json"]["domains"] = domains
    assert found(document) == [finding]


@pytest.mark.parametrize(
    ("urn", "code"),
    [(field("orders", "a"), "invalid-edge"), (field("clean", "b"), "name-mismatch")],
)
def test_a_dashboard_reads_fields_of_its_own_datasets(urn, code):
    document = json.loads(content())
    index = find(document, "board", "inputFields")
    document[index]["aspect"]["json"]["fields"][0]["schemaFieldUrn"] = urn
    assert found(document) == [f"{code} $[{index}].aspect.json.fields"]


@pytest.mark.parametrize(
    "where",
    [
        (":streamt", "dataPlatformInfo"),
        (",clean)", "domains"),
        ("board", "inputFields"),
        ("urn:li:assertion:", "status"),
    ],
)
def test_a_lost_proposal_is_missed(where):
    document = json.loads(content())
    del document[find(document, *where)]
    assert [each.split()[0] for each in found(document)] == ["missing-aspect"]


def test_a_retirement_only_empties_what_format_2_adds():
    dashboard = "urn:li:dashboard:(streamt,shop.PROD.board)"

    def retirement(domains, fields):
        return [
            patches.upsert("dataFlow", FLOW, "domains", {"domains": domains}),
            patches.tag_slot("dataset", topic("a"), FLOW, ()),
            patches.upsert("dashboard", dashboard, "inputFields", {"fields": fields}),
            patches.status("assertion", "urn:li:assertion:" + "0" * 32, removed=True),
        ]

    assert found(retirement([], []), validate_retirement) == []
    assert found(retirement(["urn:li:domain:a"], [{}]), validate_retirement) == [
        "wrong-value $[0].aspect.json.domains",
        "wrong-value $[2].aspect.json.fields",
    ]

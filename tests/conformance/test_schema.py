"""The published schemas, as another validator reads them and as ours words their errors."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from streamt_conformance.schema import schema_problems, schema_text
from tests.conformance.small_corpus import VECTOR

CORPUS = Path(__file__).parents[2] / "fixtures"
FILES = {
    "case": "*valid/*/*/case.json",
    "review": "review/*/*/case.json",
    "rules": "rules.json",
    "vectors": "urns/*.json",
}
FLOW = {"id": "shop", "fabric": "PROD"}
ERROR = {"location": "force", "message": "would retire the flow", "twin": "valid/a/b"}


def published(name):
    return Draft202012Validator(json.loads(schema_text(name)))


def build(**claims):
    return {"command": "build", "claims": {"flow": FLOW | {"name": "shop"}, **claims}}


def job(**claim):
    return build(jobs={"a": {"kind": "flink", **claim}})


def retire(**claims):
    return {"command": "retire", "claims": claims}


@pytest.mark.parametrize("name", FILES)
def test_a_printed_schema_is_valid_and_accepts_the_corpus(conformance, name):
    status, out, _ = conformance("schema", name)
    assert status == 0
    Draft202012Validator.check_schema(json.loads(out))
    validator = Draft202012Validator(json.loads(out))
    paths = list(CORPUS.glob(FILES[name]))
    assert paths
    for path in paths:
        validator.validate(json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ({"error": ERROR}, "$ lacks the key 'options'"),
        ({"command": "build"}, "$ lacks the key 'claims'"),
        (build() | {"command": "init"}, "$.command must be one of build, retire"),
        (build() | {"error": ERROR}, "$.claims must be absent from a case that has `error`"),
        (build() | {"why": " \n"}, "$.why must be text that is not blank"),
        (build() | {"options": {"fabric": "PROD"}}, "$.options has the unknown key 'fabric'"),
        (build() | {"options": {"config": "a/../b"}}, "$.options.config must be a relative path"),
        (build() | {"options": {"config": 1}}, "$.options.config must be text"),
        (build() | {"options": {"env": "\ud800"}}, "$.options.env must be text that a process"),
        (build() | {"environ": {"A=": ""}}, "the key 'A=' of $.environ must be a variable's name"),
        (build(exposures={"a": {"kind": "api", "inputs": [{"name": "t"}]}}), "lacks the key 'pl"),
        (job(owners=[{}]), "$.claims.jobs.a.owners[0] must be an object with one key"),
        (job(columns={"state": "unknown", "reads": []}), "columns must be only `state`"),
        (job(columns={"state": "partial", "reads": [["raw"]]}), "reads[0] must be a pair"),
        ({"command": "build", "error": ERROR | {"code": "x"}}, 'must be "E508_DATAHUB_INVALID"'),
        ({"command": "retire", "error": ERROR}, "$.error lacks the key 'code'"),
        (retire() | {"options": {"force": False}}, "$.options.force must be true"),
        (retire(removed=[{"flow": FLOW, "job": "a", "dashboard": "b"}]), "must be a flow, alone"),
        (retire(emptied=[{"flow": FLOW, "dataset": {"platform": "a", "name": "b"}}]), "'fabric'"),
    ],
)
def test_a_wrong_case_gets_one_clear_problem(case, problem):
    case = {"why": "A reason.", "rules": ["a.b"], **case}
    [found] = schema_problems("case", case)
    assert problem in found
    assert not published("case").is_valid(case)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"name": "x"}, "$[0] must be a vector with no part but platform"),
        ({"kind": "dataPlatformInstance"}, "$[0] lacks the key 'instance'"),
        ({"kind": "dataPlatformInstance", "instance": None}, "$[0].instance must be text"),
        ({"refused": "blank"}, "$[0].urn must be absent from a vector that is refused"),
    ],
)
def test_a_vector_has_the_parts_of_its_kind_and_one_verdict(change, problem):
    assert problem in schema_problems("vectors", [VECTOR | change])
    assert not published("vectors").is_valid([VECTOR | change])

"""`datahub ingest run` sends every build and retirement intact, over Rest.li and over OpenAPI."""

import json
from collections import Counter

import pytest

from streamt_conformance.corpus import Level
from tests.oracle.interop.loopback import serving
from tests.oracle.interop.pipelines import file_source, ingest
from tools.corpus.exports import valid_cases

SERVER_CONFIG = {"noCode": "true", "versions": {"acryldata/datahub": {"version": "v1.7.0"}}}
CONTENT_TYPES = {"UPSERT": "application/json", "PATCH": "application/json-patch+json"}


def change(entity_type, urn, aspect_name, change_type, payload):
    # OpenAPI wraps a plain list of operations, which means the same.
    payload = {"patch": payload} if isinstance(payload, list) else payload
    return entity_type, urn, aspect_name, change_type, json.dumps(payload, sort_keys=True)


def from_proposal(proposal, payload):
    keys = ("entityType", "entityUrn", "aspectName", "changeType")
    return change(*(proposal[key] for key in keys), payload)


def written(content):
    for proposal in json.loads(content):
        aspect = proposal["aspect"]
        yield from_proposal(proposal, aspect.get("json") or json.loads(aspect["value"]))


def from_restli(proposal):
    aspect = proposal["aspect"]
    if aspect["contentType"] != CONTENT_TYPES[proposal["changeType"]]:
        return from_proposal(proposal, "the wrong content type")
    # To Rest.li the value is bytes, with one character for each.
    return from_proposal(proposal, json.loads(aspect["value"].encode("latin-1", "replace")))


def from_openapi(method, path, entity):
    entity_type = path.partition("?")[0].removeprefix("/openapi/v3/entity/")
    change_type = {"POST": "UPSERT", "PATCH": "PATCH"}[method]
    urn = entity.pop("urn")
    ((aspect_name, aspect),) = entity.items()
    return change(entity_type, urn, aspect_name, change_type, aspect["value"])


def received(folder, files, endpoint):
    """Every change that reaches the server. Those sent by the other protocol do not count."""
    changes = {"restli": [], "openapi": []}

    def answer(method, path, body):
        if path.startswith("/aspects"):
            changes["restli"] += map(from_restli, body["proposals"])
        elif path.startswith("/openapi"):
            changes["openapi"] += [from_openapi(method, path, entity) for entity in body]
        return SERVER_CONFIG if path == "/config" else {}

    (folder / "files").mkdir()
    for number, content in enumerate(files):
        (folder / "files" / f"{number}.json").write_bytes(content)
    with serving(answer) as url:
        config = {"server": url, "endpoint": endpoint, "max_threads": 1, "retry_max_times": 0}
        ingest(folder, file_source(folder / "files"), {"type": "datahub-rest", "config": config})
    return Counter(changes[endpoint])


@pytest.fixture(scope="module")
def goldens():
    return [case.golden for case in valid_cases() if case.level.includes(Level.BUILD)]


@pytest.mark.parametrize("endpoint", ["restli", "openapi"])
def test_every_proposal_arrives_intact(tmp_path, goldens, endpoint):
    sent = Counter(each for content in goldens for each in written(content))
    assert len(goldens) > 200
    arrived = received(tmp_path, goldens, endpoint)
    assert (sent - arrived, arrived - sent) == ({}, {})


def test_a_patch_that_is_not_ascii_would_not_arrive_intact(tmp_path, goldens):
    content = goldens[0].replace(rb"\\u241f", "\u241f".encode())
    assert list(written(content)) == list(written(goldens[0]))
    lost = Counter(written(content)) - received(tmp_path, [content], "restli")
    assert {aspect_name for _, _, aspect_name, _, _ in lost} == {"globalTags", "ownership"}

"""The record is data from outside: a wrong one stops the run before any write."""

import base64
import json
import random
import zlib

import pytest

from streamt_datahub.publish import record
from streamt_datahub.publish.record import (
    Claim,
    PublishRecord,
    parse_record,
    record_key,
    record_proposal,
)
from tests.publish.support import FLOW, job, model, topic

OTHER = FLOW.replace("shop", "risk")
TEST = {"name": "t", "model": "clean", "assertions": [{"not_null": {"columns": ["id"]}}]}


def blob(claims, format=1):
    packed = base64.b64encode(zlib.compress(json.dumps(claims).encode())).decode()
    return json.dumps({"claims": packed, "format": format})


def refusal(team, text, **info):
    key = record_key(FLOW)
    value = {"value": {"blob": text, "contentType": "JSON"}}
    team.put(*key, {"primaryKey": FLOW, "resourceType": "publish-record", **value, **info})
    line = team.failure("shop")
    assert (line.startswith(f"ERROR: bad-record {FLOW}: "), team.sent()) == (True, [])
    return line


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"format": 1}',
        '{"format": 1, "claims": "é"}',
        '{"format": 1, "claims": 7}',
        json.dumps({"format": 1, "claims": json.loads(blob([[FLOW, "status"]]))["claims"][:-8]}),
        blob([], format=0),
        blob([], format="2"),
        blob({}),
        json.dumps(json.loads(blob([])) | {"neighbours": json.loads(blob([["a", "b"]]))["claims"]}),
        blob([7]),
        blob([[FLOW]]),
        blob([[FLOW, "status", None, ""]]),
        blob([[FLOW, "status", [], ""]]),
    ],
    ids=lambda text: text[:30],
)
def test_a_damaged_record_stops_the_run_until_it_is_deleted(team, text):
    team.write(model("clean"))
    urn = record_key(FLOW).urn
    assert f"is damaged; run `datahub delete --hard --urn {urn}`" in refusal(team, text)
    del team.server.catalog.aspects[urn]
    team.publish()


def test_a_record_of_another_flow_or_without_a_value_is_damaged(team):
    team.write()
    assert "damaged" in refusal(team, blob([]), primaryKey=OTHER)
    assert "damaged" in refusal(team, blob([]), value=None)


def test_a_newer_record_stops_the_run(team):
    team.write()
    assert "a newer streamt-datahub wrote its record" in refusal(team, '{"format": 3}')


@pytest.mark.parametrize(
    "claim",
    [
        Claim(OTHER, "status"),
        Claim(job("clean", OTHER), "status"),
        Claim(job("clean", OTHER), "globalTags", "", "urn:li:tag:pii"),
        Claim("urn:li:dashboard:(looker,shop.PROD.a)", "status"),
        Claim("urn:li:dashboard:(streamt,risk.PROD.a)", "domains"),
        Claim("urn:li:corpuser:ann", "status"),
        Claim("urn:li:tag:pii", "status"),
        Claim("urn:li:../../config", "status"),
        Claim(topic("raw"), "status"),
        Claim(topic("raw"), "domains"),
        Claim(job("clean"), "schemaMetadata"),
        Claim(topic("raw"), "datasetProperties", "/name"),
        Claim(topic("raw"), "globalTags", OTHER),
        Claim(topic("raw"), "ownership", "", "urn:li:tag:pii"),
        Claim(topic("r\x1baw"), "globalTags", FLOW),
    ],
)
def test_a_record_cannot_name_what_is_not_ours(team, claim):
    team.write()
    assert "damaged" in refusal(team, blob([claim]))


@pytest.mark.parametrize("edit", [{}, {"customProperties": {}}])
def test_a_record_cannot_retire_anothers_assertion(team, edit):
    team.write(model("clean"), name="risk", tests=[TEST])
    team.publish()
    [urn] = (each for each in team.server.catalog.aspects if ":assertion:" in each)
    team.put(urn, "assertionInfo", team.stored(urn, "assertionInfo") | edit)
    team.write()
    assert "damaged" in refusal(team, blob([Claim(urn, "status")]))


def test_a_record_that_unpacks_to_too_much_is_damaged(team, monkeypatch):
    monkeypatch.setattr(record, "_MAX_UNPACKED_BYTES", 1000)
    team.write()
    assert "damaged" in refusal(team, blob([Claim(FLOW, "status")] * 100))


def test_a_record_too_large_for_the_server_is_refused_before_any_write(team, monkeypatch):
    monkeypatch.setattr(record, "MAX_BYTES", 100)
    team.write(model("clean"))
    assert (team.failure().startswith(f"ERROR: too-large {FLOW}: "), team.sent()) == (True, [])


def test_the_record_of_10_000_models_with_random_names_fits():
    chance, claims = random.Random(0), set()
    for _ in range(10_000):
        name = f"{chance.getrandbits(96):x}"
        claims |= {
            Claim(job(name), "status"),
            Claim(job(name), "ownership", "", f"urn:li:corpGroup:{chance.randrange(50)}"),
            Claim(topic(name), "datasetProperties", "/description", record.digest(name)),
            *(Claim(topic(name), aspect, FLOW) for aspect in ("globalTags", "ownership")),
            *(Claim(f"urn:li:assertion:{chance.getrandbits(128):032x}", "status") for _ in "ab"),
        }
    info = record_proposal(FLOW, PublishRecord(frozenset(claims), None))["aspect"]["json"]
    assert len(info["value"]["blob"]) < record.MAX_BYTES
    assert parse_record(FLOW, info).claims == claims

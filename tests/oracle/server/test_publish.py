"""The stand-in on DataHub's Java engine: its versions, and the law of `publish`."""

import json
from collections import Counter

import pytest

from oracle.server import harness
from oracle.standin import engines
from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from streamt_datahub.datahub import patches
from streamt_datahub.publish import server
from tests.oracle.server.other_writers import OWNERS
from tests.oracle.server.support import patch, upsert
from tests.publish.histories import Law, history, publish
from tests.publish.mistakes import losses_after_mistakes
from tests.publish.support import FLOW, Team, facts, topic

SEEDS = range(30)
URN, PII, PAY = topic("raw"), "urn:li:tag:pii", "urn:li:corpGroup:pay"


@pytest.fixture(scope="module")
def engine():
    """The Java engine. Each answer also tests the model that the tests without Java use."""
    with harness.applying() as ask:
        java, answers = engines.java(ask), {}

        def checked(proposal, stored, allows_missing_keys):
            stored = stored if proposal["changeType"] == "PATCH" else None
            question = json.dumps([proposal, stored, allows_missing_keys])
            if question not in answers:
                answers[question] = java(proposal, stored, allows_missing_keys)
                modelled = engines.model(proposal, stored, allows_missing_keys)
                name = proposal["aspectName"]
                assert facts({URN: {name: modelled}}) == facts({URN: {name: answers[question]}})
            return json.loads(json.dumps(answers[question]))

        yield checked


@pytest.fixture
def stand_in(engine):
    with serving(Catalog(engine=engine)) as served:
        yield served


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    return [history(seed, tmp_path_factory.mktemp("project")) for seed in SEEDS]


def outcome(catalog, aspect, *proposals):
    """How many entries there are after each proposal, or that it throws."""
    counts = []
    for proposal in proposals:
        try:
            catalog.ingest_file([proposal])
            counts.append(sum(each[1] == aspect for each in facts(catalog.aspects).elements()))
        except engines.RefusedError:
            counts.append("throws")
    return counts


# A slot written twice and emptied: of tags, of tags beside a person's, and of owners.
@pytest.mark.parametrize(
    ("versions", "tags", "tags_beside", "owners"),
    [
        ("v0.14.1 v0.15.0.1 v1.0.0", [0, 0, 0], [1, 1, 1], [0, 0, 0]),
        ("v1.1.0", [1, 1, 0], ["throws"] * 3, [1, "throws", "throws"]),
        ("v1.2.0", [1, 1, 0], [2, 2, 1], [1, 2, 1]),
        ("v1.3.0 v1.4.0 v1.5.0.7 v1.6.0 v1.7.0", [1, 1, 0], [2, 2, 1], [1, 1, 0]),
    ],
)
def test_slots_behave_as_in_the_table_of_releases(engine, versions, tags, tags_beside, owners):
    tag_slots = [patches.tag_slot("dataset", URN, FLOW, each) for each in [(PII,), (PII,), ()]]
    owner_slots = [patches.owner_slot("dataset", URN, FLOW, each) for each in [(PAY,), (PAY,), ()]]
    persons = upsert(URN, "globalTags", {"tags": [{"tag": "urn:li:tag:gold"}]})
    for version in versions.split():
        assert outcome(Catalog(version, engine), "globalTags", *tag_slots) == tags
        assert (
            outcome(Catalog(version, engine), "globalTags", persons, *tag_slots)[1:] == tags_beside
        )
        assert outcome(Catalog(version, engine), "ownership", *owner_slots) == owners


def test_a_plain_patch_may_be_repeated_and_merges_two_custom_roles(engine):
    path, ours = f"/owners/{PAY}/TECHNICAL_OWNER", {"owner": PAY, "type": "TECHNICAL_OWNER"}
    add = patch(URN, "ownership", [{"op": "add", "path": path, "value": ours}])
    remove = patch(URN, "ownership", [{"op": "remove", "path": path, "value": {}}])
    roles = upsert(URN, "ownership", {"owners": OWNERS[-2:]})
    counts = outcome(
        Catalog("v0.15.0.1", engine), "ownership", add, add, remove, remove, roles, add
    )
    assert counts == [1, 1, 0, 0, 2, 2]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_leaves_what_its_last_publish_leaves_alone(stand_in, histories, seed):
    assert Law(stand_in, histories[seed]).breaches() == set()


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_each_publish_may_stop_at_any_request(stand_in, histories, seed, monkeypatch):
    monkeypatch.setattr(server, "BATCH_LENGTH", 16)
    for number in range(len(histories[seed])):
        law = Law(stand_in, histories[seed])
        assert law.breaches_at_every_request(number) == set()
        assert law.stops >= 6


def test_a_second_publish_may_start_at_any_request_of_the_first(stand_in, histories):
    laws = [
        Law(stand_in, each) for each in histories if each[0].task.flows.keys() & each[1].task.flows
    ]
    for law in laws[:4]:
        assert law.breaches_of_overlaps(pauses=[12, 10_000]) == set()
    assert sum(law.stops for law in laws) > 20


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_a_history_of_mistakes_loses_nothing(stand_in, tmp_path, seed):
    assert losses_after_mistakes(Team(tmp_path, stand_in), seed) == []


def test_the_histories_send_every_kind_of_proposal(stand_in, histories):
    kinds = Counter()
    for drawn in histories[:20]:
        stand_in.catalog.aspects = {}
        for step in drawn:
            stand_in.catalog.version = step.version
            publish(stand_in, step.task)
            for proposal in (each for request in stand_in.requests for each in request.proposals):
                value = proposal["aspect"]["value"]
                form = {"[": "plain", "{": "keyed"}[value[0]] if '"op"' in value else "whole"
                is_removal = any(each in value for each in ('"remove"', 'd": true', 's": []}'))
                kinds[proposal["aspectName"], form, is_removal] += 1
    labels = [(name, form) for name in ("globalTags", "ownership") for form in ("plain", "keyed")]
    others = [(name, "whole") for name in ("status", "domains", "inputFields")]
    expected = [*labels, *others, ("datasetProperties", "plain")]
    assert [each for each in expected if not (kinds[(*each, True)] and kinds[(*each, False)])] == []

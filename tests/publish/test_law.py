"""The law of publish, on the model of DataHub's engine. The oracle repeats it on the real one."""

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from streamt_datahub.publish import aspects, server, steps
from tests.publish.histories import Law, history

SEEDS = range(8)


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    return [history(seed, tmp_path_factory.mktemp("project")) for seed in SEEDS]


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(server, "BATCH_LENGTH", 16)  # So that a publish can stop between batches.
    with serving(Catalog()) as served:
        yield served


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_leaves_what_its_last_publish_leaves_alone(stand_in, histories, seed):
    assert Law(stand_in, histories[seed]).breaches() == set()


def test_a_publish_may_stop_at_any_request(stand_in, histories):
    law = Law(stand_in, histories[2])
    assert law.breaches_at_every_request(1) == set()
    assert law.stops > 20


def test_without_the_wide_record_a_stopped_publish_breaks_the_law(stand_in, histories, monkeypatch):
    prepare = steps.prepare

    def never_widened(*arguments):
        prepared = prepare(*arguments)
        return prepared._replace(wide_records=prepared.old_records)

    monkeypatch.setattr(steps, "prepare", never_widened)
    breaches = Law(stand_in, histories[2]).breaches_at_every_request(1)
    assert "stale" in {kind for kind, *_ in breaches}


def test_claiming_every_entry_that_looks_like_ours_breaks_the_law(stand_in, histories, monkeypatch):
    def alike(situation):
        return {each["tag"] for each in aspects._entries(situation) if each.keys() == {"tag"}}

    monkeypatch.setattr(aspects, "_our_plain_entries", alike)
    breaches = (breach for each in histories for breach in Law(stand_in, each).breaches())
    assert ("erased", "globalTags") in ((kind, aspect) for kind, _, aspect, *_ in breaches)

"""Two publishes of one flow overlap: one is refused, and the next publish repairs the rest."""

from collections import Counter

import pytest

from oracle.standin.catalog import Catalog
from streamt_datahub.publish import steps
from tests.publish.histories import task_of
from tests.publish.overlaps import Publisher, interleavings
from tests.publish.support import NEVER_RETIRED, codes, facts, model

VERSIONS = ["v1.0.0", "v1.7.0"]


@pytest.fixture
def commits(team):
    """Three versions of one project, each with a job of its own."""
    tasks = []
    for name in ("old", "first", "second"):
        team.write(model("kept", tags=[name]), model(name, description="Text.", tags=["pii"]))
        tasks.append(task_of(team.folder / "shop"))
    return tasks


def shown(catalog):
    return Counter(
        each for each in facts(catalog.aspects).elements() if each[1] not in NEVER_RETIRED
    )


def overlapped(version, commits, **options):
    """For each interleaving: the outcomes, and what differs after a publish of the old commit."""
    old, first, second = commits
    catalog = Catalog(version)
    Publisher(catalog, old).step()
    expected = shown(catalog)
    for pair in interleavings(catalog, first, second, **options):
        assert Publisher(catalog, old).step().outcome == "done"
        found = shown(catalog)
        yield tuple(each.outcome for each in pair), (found - expected) + (expected - found)


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_at_every_pair_of_requests_one_is_refused_and_the_next_repairs(commits, version):
    outcomes = Counter()
    for pair, differences in overlapped(version, commits):
        outcomes[pair] += 1
        assert not differences
    assert outcomes.keys() <= {(a, b) for a in ("done", "overlap") for b in ("done", "overlap")}
    assert outcomes["done", "overlap"] > 10 < outcomes["overlap", "done"]
    assert outcomes.total() > 200


@pytest.mark.slow
def test_without_the_repair_of_the_record_an_overlap_leaves_something(commits, monkeypatch):
    monkeypatch.setattr(steps, "repair_records", lambda *_: [])
    assert any(differences for _, differences in overlapped("v1.7.0", commits))


def test_a_publish_that_is_killed_during_an_overlap_leaves_no_job(commits):
    results = list(overlapped("v1.7.0", commits, pauses=[10_000], is_killed=True))
    assert ("killed", "done") in dict(results)
    assert [fact for _, found in results for fact in found if ":dataJob:" in fact[0]] == []


def test_the_slower_one_is_told_and_sends_no_change(team, commits):
    old, first, _ = commits
    catalog, others = team.server.catalog, []
    Publisher(catalog, old).step()

    def overtake(request):
        if request.proposals and not others:
            others.append(Publisher(catalog, first).step())

    team.server.intercept = overtake
    assert codes(team.publish(status=1), "errors") == ["overlap"]
    assert (others[0].outcome, [aspect for _, aspect in team.sent()]) == (
        "done",
        ["platformResourceInfo"],
    )

"""`publish --check` tells what a crawler erased from what people and projects changed."""

import pytest

from oracle.standin.server import Reply
from tests.oracle.server.other_writers import CRAWL
from tests.publish.support import codes, model, topic

NAME = "payments.charges.valid.v1"
URN = topic(f"main.{NAME}")
RUN = "kafka-2026_01_31-12_00_00"


def write(team, config=(), **keys):
    keys = {"description": "Ours.", "contract": {}, "tags": ["gold"], "owner": "pay"} | keys
    config = {"kafka": {"instance": "main"}, **dict(config)}
    team.write(model("clean", topic={"name": NAME}, **keys), config=config)


@pytest.fixture
def crawled(team):
    """DataHub's own Kafka source has run after a publish."""
    write(team)
    team.publish()
    team.server.catalog.ingest_file(CRAWL)
    assert "description" not in team.stored(URN, "datasetProperties")
    return team


def test_a_crawl_is_no_drift_and_the_next_publish_puts_back_what_it_erased(crawled):
    result = crawled.publish("--check")
    assert (codes(result), [each["drift"] for each in result["data"]["update"]]) == (
        ["erased"],
        [False],
    )
    assert b"+ description 'Ours.' (a crawler erased it)" in crawled.run().stdout
    properties = crawled.stored(URN, "datasetProperties")
    assert (properties["description"], properties["name"]) == ("Ours.", NAME)
    assert codes(crawled.publish("--check")) == []


def test_a_change_that_was_never_published_is_drift_after_a_crawl_too(crawled):
    write(crawled, config={"descriptions": "none"})
    crawled.publish()
    write(crawled)
    assert [each["drift"] for each in crawled.publish("--check", status=1)["data"]["update"]] == [
        True
    ]


def test_what_a_stopped_publish_did_not_write_is_drift(team):
    write(team, config={"descriptions": "none"})
    team.publish()
    team.server.catalog.ingest_file(CRAWL)
    write(team)
    team.server.intercept = lambda request: Reply(403) if b"Ours." in request.body else None
    team.publish(status=1)
    assert codes(team.publish("--check", status=1), "errors") == ["drift"]


@pytest.mark.parametrize(("aspect", "array"), [("globalTags", "tags"), ("ownership", "owners")])
@pytest.mark.parametrize("version", ["v1.0.0", "v1.7.0"])
def test_a_tag_or_owner_is_drift_only_if_a_person_removed_it(team, version, aspect, array):
    team.server.catalog.version = version
    write(team)
    team.publish()
    team.put(URN, aspect, {array: []}, RUN)
    assert codes(team.publish("--check")) == ["erased"]
    team.publish()
    team.put(URN, aspect, {array: []})
    assert codes(team.publish("--check", status=1), "errors") == ["drift"]


@pytest.mark.parametrize(("config", "warnings"), [({}, []), ({"schemas": "all"}, ["erased"])])
def test_a_schema_from_the_registry_is_no_drift(team, config, warnings):
    write(team, config)
    team.publish()
    team.put(URN, "schemaMetadata", {"fields": [{"fieldPath": "id"}], "hash": "1"}, RUN)
    assert codes(team.publish("--check")) == warnings

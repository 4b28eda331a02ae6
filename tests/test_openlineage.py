"""What the corpus cannot show of OpenLineage events: their time, and the command's options."""

import json

import pytest

from tests.support import CONFIG, SHOP, streamt, write

PROJECT = SHOP + """models: [{name: m, sql: 'SELECT a FROM {{ source("raw") }}'}]"""
SETTINGS = CONFIG + "openlineage: {namespace: shop, kafka: 'kafka://b:9092', events: run}\n"
BUILD = "datahub", "build", "--format", "openlineage"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, PROJECT, {"datahub.yml": SETTINGS})


def first_run(done):
    return json.loads(done.stdout.splitlines()[1])


def test_one_instant_gives_the_same_bytes_however_it_is_given(folder):
    times = "2026-01-31T12:00:00Z", "2026-01-31T13:30:00+01:30", "2026-01-31 12:00:00z"
    runs = [streamt(folder, *BUILD, "--event-time", time, SOURCE_DATE_EPOCH="1") for time in times]
    runs.append(streamt(folder, *BUILD, SOURCE_DATE_EPOCH="1769860800"))
    assert len({run.stdout for run in runs}) == 1
    assert first_run(runs[0])["eventTime"] == "2026-01-31T12:00:00Z"


def test_another_time_is_another_run(folder):
    one, other = (first_run(streamt(folder, *BUILD, SOURCE_DATE_EPOCH=n)) for n in "12")
    assert one["run"] != other["run"]


def test_another_job_at_the_same_time_is_another_run(folder):
    one = first_run(streamt(folder, *BUILD, SOURCE_DATE_EPOCH="1"))
    write(folder, PROJECT.replace("SELECT a", "SELECT b"), {"datahub.yml": SETTINGS})
    assert one["run"] != first_run(streamt(folder, *BUILD, SOURCE_DATE_EPOCH="1"))["run"]


@pytest.mark.parametrize(("start", "is_cleared"), [("SELECT", True), ("EXPLAIN SELECT", False)])
def test_tags_are_cleared_only_where_no_class_may_arrive(tmp_path, start, is_cleared):
    columns = [{"name": "a"}, {"name": "b", "classification": "sensitive"}]
    project = {
        "project": {"name": "shop"},
        "sources": [{"name": "raw", "topic": "z", "columns": columns}],
        "models": [{"name": "m", "sql": start + ' a FROM {{ source("raw") }}'}],
    }
    write(tmp_path, json.dumps(project), {"datahub.yml": SETTINGS})
    topic = json.loads(streamt(tmp_path, *BUILD, SOURCE_DATE_EPOCH="1").stdout.splitlines()[2])
    assert topic["dataset"]["name"] == "m"
    assert topic["dataset"]["facets"].get("tags", {}).get("tags") == ([] if is_cleared else None)


@pytest.mark.parametrize(
    "time", ["now", "2026-01-31", "2026-01-31T12:00:00", "2026-02-31T12:00:00Z", ""]
)
def test_a_time_needs_a_day_that_exists_and_a_zone(folder, time):
    done = streamt(folder, *BUILD, "--event-time", time)
    assert (done.status, done.stdout) == (1, b"")
    assert b"event_time: --event-time must be a date and a time with its zone" in done.stderr


def test_the_clock_is_never_the_time(folder):
    assert b"--event-time is required" in streamt(folder, *BUILD, SOURCE_DATE_EPOCH="").stderr
    assert b"must be a number" in streamt(folder, *BUILD, SOURCE_DATE_EPOCH="1e9").stderr


def test_a_time_without_the_format_is_wrong_usage(folder):
    assert streamt(folder, "datahub", "build", "--event-time", "2026-01-31T12:00:00Z").status == 2


@pytest.mark.parametrize("broker", ["b:9092", "kafka://", "SASL_SSL://b:9092"])
def test_a_broker_is_written_as_catalogs_look_for_it(tmp_path, broker):
    write(tmp_path, PROJECT, {"datahub.yml": SETTINGS.replace("kafka://b:9092", broker)})
    done = streamt(tmp_path, *BUILD, SOURCE_DATE_EPOCH="1")
    assert (done.status, done.stdout) == (1, b"")
    assert b"openlineage.kafka must name one server, as kafka://HOST:PORT" in done.stderr


def test_check_compares_the_events(folder):
    arguments = *BUILD, "--output-file", "events.jsonl"
    assert streamt(folder, *arguments, SOURCE_DATE_EPOCH="1").status == 0
    assert streamt(folder, *arguments, "--check", SOURCE_DATE_EPOCH="1").status == 0
    assert streamt(folder, *arguments, "--check", SOURCE_DATE_EPOCH="2").status == 1

"""OpenMetadata's own connector reads the example's events, by the how-to's route."""

import json
import os
import subprocess
from itertools import product

import pytest
import yaml

from tests.oracle.openlineage import how_to
from tests.oracle.support import ROOT

TABLES = {
    "analytics.shop.paid_orders": "warehouse.ANALYTICS.SHOP.PAID_ORDERS",
    "support.public.orders": "support.support.public.orders",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = how_to.copy_example(tmp_path_factory.mktemp("shop"))
    assert how_to.shell(folder, how_to.BUILD) == 0
    return folder


@pytest.fixture(scope="module")
def jobs(folder):
    return how_to.built_lineage(folder)


def full_name(name):
    return TABLES.get(name, f'kafka."{name}"')


def links(folder, jobs, send=how_to.TO_KAFKA, **changes):
    names = {name for inputs, outputs, _ in jobs.values() for name in inputs | outputs}
    catalog = {
        "brokers": {"kafka": "other.example:9092, broker.example:9092"},
        "databases": {"warehouse": "Snowflake", "support": "Postgres"},
        "Topic": [full_name(name) for name in names - TABLES.keys()],
        "Table": list(TABLES.values()),
    }
    source = yaml.safe_load(how_to.CONNECTOR)["source"]
    source["serviceConnection"]["config"]["brokerConfig"]["sessionTimeout"] = 12
    question = {"source": source, "send": send, "folder": str(folder), "catalog": catalog | changes}
    done = subprocess.run(
        [os.environ["ORACLE_PYTHON"], "-m", "oracle.openlineage.connector"],
        input=json.dumps(question),
        cwd=ROOT,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_job_links_its_topics_and_tables_and_no_column(folder, jobs):
    expected = set()
    for job, (inputs, outputs, _) in jobs.items():
        ends = list(map(full_name, outputs)) or [job]  # An exposure is itself the end.
        expected |= {(job, *pair) for pair in product(map(full_name, inputs), ends)}
    found = links(folder, jobs)
    ends = ((each["job"], each["from"], each["to"]) for each in found)
    assert {tuple(name.rpartition("/")[2] for name in each) for each in ends} == expected
    assert len(expected) >= 9
    assert [each["columns"] for each in found] == [[]] * len(expected)


def test_a_topic_on_another_broker_is_not_linked(folder, jobs):
    found = links(folder, jobs, brokers={"kafka": "other.example:9092"})
    assert found
    assert [each for each in found if "kafka." in each["from"] + each["to"]] == []


def test_the_same_events_link_columns_once_a_topic_is_a_table(folder, jobs):
    [topic], [table], edges = jobs["to_support"]
    rename = f"s|kafka://broker.example:9092|postgres://db.example:5432|g; s|{topic}|db.public.t|g"
    send = how_to.TO_KAFKA.replace("| kcat", f"| sed '{rename}' | kcat")
    found = links(folder, jobs, send, Table=["support.db.public.t", TABLES[table]])
    [columns] = (each["columns"] for each in found if each["to"] == TABLES[table])
    assert len(edges) >= 4
    assert {tuple(each) for each in columns} == {
        (f"support.db.public.t.{origin}", f"{TABLES[table]}.{column}")
        for (_, origin), (_, column) in edges
    }

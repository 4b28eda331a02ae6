"""Our command and DataHub's, run as a user would run them."""

import json
import subprocess
import sys

from tests.oracle.support import PAYMENTS, oracle, payments_case, write


def kafka_topics():
    datasets = payments_case()["claims"]["datasets"].values()
    return [dataset["physical"] for dataset in datasets if dataset["transport"] == "kafka"]


def streamt(*arguments):
    """The envelope of a command that must succeed."""
    command = [sys.executable, "-m", "streamt_datahub", "--output", "json", *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


def export(folder, instance):
    options = payments_case()["options"] | {
        "kafka-platform-instance": instance,
        "project-dir": PAYMENTS / "project",
        "output-file": folder / "export.json",
    }
    streamt("docs", "datahub", *(f"--{name}={value}" for name, value in options.items() if value))
    return folder / "export.json"


def file_source(path):
    return {"type": "file", "config": {"path": str(path)}}


def kafka_source(connection, instance, **settings):
    config = {"connection": connection, "platform_instance": instance, **settings}
    return {"type": "kafka", "config": config}


def ingest(folder, source, sink):
    recipe = write(folder / "recipe.yml", json.dumps({"source": source, "sink": sink}))
    plain = ["--no-default-report", "--no-spinner", "--no-progress"]
    done = oracle("--loopback", "datahub", "ingest", "run", *plain, "-c", recipe)
    assert done.returncode == 0, done.stdout + done.stderr


def aspects(path, name):
    """URN to the aspect of this name, in a file of simplified proposals."""
    records = json.loads(path.read_bytes())
    return {r["entityUrn"]: r["aspect"]["json"] for r in records if r["aspectName"] == name}


def on_kafka(by_urn):
    return {urn: value for urn, value in by_urn.items() if "dataPlatform:kafka," in urn}

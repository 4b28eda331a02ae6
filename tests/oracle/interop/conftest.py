import json
import os
import subprocess

import pytest

from tests.oracle.interop.pipelines import kafka_topics
from tests.oracle.support import ROOT


@pytest.fixture(scope="session")
def connection():
    """A loopback cluster that holds the payments example's topics, as a Kafka source reaches it."""
    command = [
        os.environ["ORACLE_PYTHON"],
        "-m",
        "oracle.sdk",
        "--loopback",
        "cluster",
        *kafka_topics(),
    ]
    # Leaving the block closes the server's stdin, which stops it.
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        yield json.loads(server.stdout.readline())

"""Compiles and runs Deployer.java on this environment's Flink, with its Kafka connector."""

import functools
import importlib.metadata
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from oracle.deploy.statements import Columns, Job, Table
from oracle.server import toolchain

CACHE = toolchain.CACHE.with_name("deploy")
# For each version of Flink, its Kafka connector's version and SHA-256.
_CONNECTORS = {
    "2.3.0": ("5.0.0-2.2", "5605c691d11a501382c383fecba37a7a552467da5ab7ba904ef5d6f3d62c5616"),
    "1.18.1": ("3.0.1-1.18", "ec4b7739fbbe7088ce9144e509e0a4cfe76d13e56e6476c7309e2a1bfcbee0fc"),
}
# This is no address, so Kafka's client would refuse it. Planning never starts that client.
_NO_BROKER = "none"


class RefusalError(Exception):
    """Flink refused one of a job's `tables`, its `query` alone, or the whole `insert`."""

    def __init__(self, stage: str, message: str) -> None:
        super().__init__(f"{stage}: {message}")
        self.stage, self.message = stage, message


class Flink:
    """One JVM that answers requests. `functions` has the type that each user's function returns."""

    def __init__(self, java: subprocess.Popen[str]) -> None:
        self._java = java
        self._remembered = functools.cache(self._exchange)

    def describe(self, inputs: list[Table], query: str, functions: Columns) -> Columns:
        request = {"tables": _created(inputs), "functions": functions, "query": query}
        return dict(_accepted(self._remembered(json.dumps(request)))["columns"])

    def plan(self, job: Job, functions: Columns) -> None:
        tables = _created([*job.inputs, job.sink])
        request = {"tables": tables, "functions": functions, "insert": job.insert}
        _accepted(self._remembered(json.dumps(request)))

    def run(self, jobs: Iterable[Job], broker: str) -> None:
        """Run the jobs side by side, until each has written what its inputs now hold."""
        requests = [
            {"tables": _created([*job.inputs, job.sink], broker), "insert": job.insert}
            for job in jobs
        ]
        _accepted(self._exchange(json.dumps({"run": requests})))

    def _exchange(self, request: str) -> dict[str, Any]:
        assert self._java.stdin
        assert self._java.stdout
        print(request, file=self._java.stdin, flush=True)
        if not (line := self._java.stdout.readline()):
            raise toolchain.ToolchainError(f"Flink ended on {request}")
        return dict(json.loads(line))


def _created(tables: list[Table], broker: str = _NO_BROKER) -> dict[str, str]:
    return {table.name: table.create(broker) for table in tables}


def _accepted(answer: dict[str, Any]) -> dict[str, Any]:
    if "refusal" in answer:
        raise RefusalError(answer["stage"], answer["refusal"])
    return answer


@contextmanager
def started() -> Iterator[Flink]:
    pipe = subprocess.PIPE
    with (
        # Flink unpacks its planner there, and would delete it only at an orderly exit.
        tempfile.TemporaryDirectory(prefix="flink-oracle-") as scratch,
        subprocess.Popen(_command(scratch), stdin=pipe, stdout=pipe, encoding="utf-8") as java,
    ):
        try:
            yield Flink(java)
        finally:
            java.kill()


def _command(scratch: str) -> list[str]:
    flink = importlib.metadata.distribution("apache-flink-libraries")
    version, sha256 = _CONNECTORS[flink.version]
    jdk, library = toolchain.find_jdk(), Path(str(flink.locate_file("pyflink/lib")))
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "flink.lock"):  # Sessions that share the cache may start together.
        coordinates = f"org.apache.flink:flink-sql-connector-kafka:{version}"
        connector = toolchain.fetch_jar(coordinates, sha256, CACHE)
        jars = os.pathsep.join(map(str, [*sorted(library.glob("*.jar")), connector]))
        source = Path(__file__).with_name("Deployer.java")
        classes = toolchain.compile_java(jdk, jars, [source], CACHE)
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx2g", "-Dlog4j2.level=OFF"]
    options.append(f"-Djava.io.tmpdir={scratch}")
    return [str(jdk / "java"), *options, "-cp", f"{classes}{os.pathsep}{jars}", "Deployer"]

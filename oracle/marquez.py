"""Starts a real Marquez on loopback, with a PostgreSQL of its own."""

import json
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from oracle import postgres
from oracle.server import toolchain

# This one jar is the whole server.
_JAR = "io.github.marquezproject:marquez-api:0.50.0"
_SHA256 = "56bbac585c3eb9d3409ef2026383233af81eebf6633a20597789292b40924343"
_START_SECONDS = 600
_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Marquez(NamedTuple):
    url: str

    def get(self, *segments: str, **query: object) -> Any:
        """Read a path under /api/v1."""
        path = "/".join(quote(each, safe="") for each in segments)
        with _WITHOUT_PROXY.open(f"{self.url}/api/v1/{path}?{urlencode(query)}") as answer:
            return json.load(answer)


@contextmanager
def running() -> Iterator[Marquez]:
    """Start a server that holds nothing. It is stopped and deleted afterwards."""
    java = toolchain.find_jdk() / "java"
    jar = toolchain.fetch_jar(_JAR, _SHA256, toolchain.CACHE.with_name("marquez"))
    with postgres.running() as database, tempfile.TemporaryDirectory(prefix="marquez-") as folder:
        port, log = postgres.free_port(), Path(folder, "log")
        Path(folder, "marquez.yml").write_text(json.dumps(_settings(port, database)), "ascii")
        options = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"
        command = [str(java), *options, "-jar", str(jar), "server", "marquez.yml"]
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        try:
            server = Marquez(f"http://127.0.0.1:{port}")
            _wait_until_ready(server, process, log)
            yield server
        finally:
            process.kill()
            process.wait()


def _settings(port: int, database: postgres.Postgres) -> dict[str, Any]:
    loopback = {"type": "http", "bindHost": "127.0.0.1"}
    return {
        "server": {
            # Names hold slashes, which Jetty otherwise refuses in a path.
            "applicationConnectors": [
                {**loopback, "port": port, "httpCompliance": "RFC7230_LEGACY"}
            ],
            "adminConnectors": [{**loopback, "port": 0}],
        },
        "db": {
            "driverClass": "org.postgresql.Driver",
            "url": database.jdbc_url(),
            "user": postgres.USER,
            "password": "unused",
        },
        "migrateOnStartup": True,
        "graphql": {"enabled": False},
        "search": {"enabled": False, "host": "127.0.0.1"},
    }


def _wait_until_ready(server: Marquez, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            server.get("namespaces")
            return
        time.sleep(0.5)
    raise toolchain.ToolchainError(f"Marquez did not start:\n{log.read_text(errors='replace')}")

"""Starts a Kafka broker and a Connect worker on loopback, and stops them."""

import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from oracle.postgres import free_port
from oracle.server import toolchain

HOST = "127.0.0.1"
# How long any one wait may take. It is only reached after a fault, or on a very busy machine.
PATIENCE_SECONDS = 300

_FOLDER = Path(__file__).parent
_CACHE = toolchain.CACHE.with_name("pipeline")
# Of the jars that pom.xml leads to, joined in the order of their names.
_JARS_SHA256 = "645bd54e5ce981f1469798e3eb36a5b23d81732824a8ddec99a11dda9fd7062e"
_JSON = "org.apache.kafka.connect.json.JsonConverter"


class Server(NamedTuple):
    name: str
    port: int
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def wait_until(self, holds: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            if self.process.poll() is not None or time.monotonic() > deadline:
                ending = self.log.read_text(encoding="utf-8", errors="replace")[-4000:]
                raise toolchain.ToolchainError(f"{self.name} did not {what}:\n{ending}")
            time.sleep(0.3)

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


def java_command() -> list[str]:
    """Java with the class path of both servers. The jars are fetched once."""
    jdk, jars = toolchain.find_jdk(), os.pathsep.join(map(str, _jars()))
    plugins = _FOLDER / "plugins"
    classes = toolchain.compile_java(jdk, jars, sorted(plugins.glob("*.java")), _CACHE)
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx1g"]
    options.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
    return [str(jdk / "java"), *options, "-cp", os.pathsep.join([str(classes), str(plugins), jars])]


def _jars() -> list[Path]:
    folder = _CACHE / f"jars-{_JARS_SHA256[:12]}"
    if not folder.exists():
        if not (maven := shutil.which("mvn")):
            raise toolchain.ToolchainError("Maven is needed once, to fetch Kafka and Debezium")
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
            shutil.copy(_FOLDER / "pom.xml", scratch)
            goal = "dependency:copy-dependencies", "-DoutputDirectory=jars"
            toolchain.run(maven, "--batch-mode", "--quiet", *goal, cwd=Path(scratch))
            Path(scratch, "jars").replace(folder)
    jars = sorted(folder.glob("*.jar"))
    if (found := hashlib.sha256(b"".join(map(Path.read_bytes, jars))).hexdigest()) != _JARS_SHA256:
        raise toolchain.ToolchainError(
            f"the jars in {folder} have the SHA-256 {found}, not {_JARS_SHA256}. "
            "Delete them and retry"
        )
    return jars


@contextmanager
def broker(java: list[str], folder: Path) -> Iterator[Server]:
    """One node that is its own controller."""
    port, controller = free_port(), f"{HOST}:{free_port()}"
    settings = _write_properties(
        folder / "broker.properties",
        {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{controller}",
            "log.dirs": (folder / "records").as_posix(),
            "log.index.size.max.bytes": 4096,
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "broker.session.timeout.ms": PATIENCE_SECONDS * 1000,
        },
    )
    cluster = "--cluster-id=pipeline-oracle-000001"
    toolchain.run(*java, "kafka.tools.StorageTool", "format", cluster, f"--config={settings}")
    with _started("Kafka", port, [*java, "kafka.Kafka", str(settings)], folder) as server:
        yield server


@contextmanager
def worker(java: list[str], folder: Path, kafka: Server) -> Iterator[Server]:
    """A standalone worker with no connector yet. It reads plain JSON, as streamt's jobs write."""
    port = free_port()
    settings = _write_properties(
        folder / "worker.properties",
        {
            "bootstrap.servers": kafka.address,
            "listeners": f"http://{HOST}:{port}",
            "rest.advertised.host.name": HOST,
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": (folder / "offsets").as_posix(),
            "offset.flush.interval.ms": 1000,
            "key.converter": _JSON,
            "key.converter.schemas.enable": "false",
            "value.converter": _JSON,
            "value.converter.schemas.enable": "false",
        },
    )
    command = [*java, "org.apache.kafka.connect.cli.ConnectStandalone", str(settings)]
    with _started("Connect", port, command, folder) as server:
        yield server


def _write_properties(path: Path, settings: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()), "utf-8")
    return path


@contextmanager
def _started(name: str, port: int, command: list[str], folder: Path) -> Iterator[Server]:
    log = folder / f"{name}.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            yield Server(name, port, process, log)
        finally:
            process.kill()  # Its data is thrown away, so it need not shut down in order.

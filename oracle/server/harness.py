"""Asks the Java harness, through files or a pipe. Each call starts a JVM, so ask much at once."""

import functools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oracle.server import toolchain

# No IP socket can be opened, and no name looked up, without loading one of these.
_NETWORK_CLASS = re.compile(r"\b(java\.net\.Inet[46]AddressImpl|sun\.nio\.ch\.Net)\b")
_LOG_CLASSES = "-Xlog:class+load:file=classes.log"
_SPEED_OPTIONS = (
    # A run is too short to gain from the optimizing compiler or a parallel collector.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Otherwise each patch searches the class path for this, its default.
    "-Ddatahub.shaded.json.provider=datahub.shaded.parsson.JsonProviderImpl",
)


def parse_urns(urns: Sequence[str]) -> list[dict[str, Any]]:
    """For each URN, `printed`, `parts` and `encodedLength`, or else `refused`."""
    return _ask("urns", list(urns))


def ingest(sequences: Sequence[Sequence[Path]], *, modelled: bool = True) -> list[dict[str, Any]]:
    """For each sequence of files, ingested into an empty catalog: `aspects`, `refused`, `unknown`.

    `modelled` adds the two rules of Modelled.java to the jar's own code.
    """
    paths = [[str(path.resolve()) for path in sequence] for sequence in sequences]
    return _ask("ingest-modelled" if modelled else "ingest", paths)


@contextmanager
def applying() -> Iterator[Callable[[dict[str, Any]], dict[str, Any]]]:
    """Keep one JVM that applies a `proposal` to a `stored` value, `modelled` or not.

    It answers with the next `value`, or with the `check` that failed and its `message`.
    """
    java, class_path = _built()
    command = [str(java), _LOG_CLASSES, *_SPEED_OPTIONS, "-cp", class_path, "Main", "apply"]
    with tempfile.TemporaryDirectory() as folder:
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe) as process:

            def ask(question: dict[str, Any]) -> dict[str, Any]:
                assert process.stdin
                assert process.stdout
                process.stdin.write(f"{json.dumps(question)}\n".encode())
                process.stdin.flush()
                return dict(json.loads(process.stdout.readline()))

            yield ask
        _require_no_network(Path(folder))


def run_offline(java: Path, *arguments: str | Path, folder: Path) -> None:
    """Run Java in `folder`, and fail if it could have used the network."""
    toolchain.run(java, _LOG_CLASSES, *arguments, cwd=folder)
    _require_no_network(folder)


def _require_no_network(folder: Path) -> None:
    loaded = "".join(log.read_text(encoding="utf-8") for log in folder.glob("classes.log*"))
    if network := _NETWORK_CLASS.search(loaded):
        raise toolchain.ToolchainError(f"the harness loaded {network[0]}")


@functools.cache
def _built() -> tuple[Path, str]:
    jdk = toolchain.find_jdk()
    jars = [toolchain.fetch_jar(*pin, toolchain.CACHE) for pin in toolchain.JARS.items()]
    class_path = os.pathsep.join(map(str, jars))
    sources = sorted(toolchain.SOURCES.glob("*.java"))
    classes = toolchain.compile_java(jdk, class_path, sources, toolchain.CACHE)
    return jdk / "java", f"{classes}{os.pathsep}{class_path}"


def _ask(mode: str, questions: list[Any]) -> list[dict[str, Any]]:
    java, class_path = _built()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.json").write_text(json.dumps(questions), encoding="ascii")
        arguments = ["-cp", class_path, "Main", mode, "in.json", "out.json"]
        run_offline(java, *_SPEED_OPTIONS, *arguments, folder=folder)
        answers: list[dict[str, Any]] = json.loads((folder / "out.json").read_bytes())
    return answers

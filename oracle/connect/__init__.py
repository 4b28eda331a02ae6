"""Asks Kafka Connect's transforms, and connectors' own naming code, what a sink writes.

Avro's Java library is asked here too, whether two schemas can read each other's records.
"""

import functools
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from oracle.server import toolchain
from oracle.server.harness import run_offline

_FOLDER = Path(__file__).parent
_CACHE = toolchain.CACHE.with_name("connect")


def run_sinks(questions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each `config` and its `records`: what is `written`, or why the sink is `refused`.

    Each call starts one JVM, so ask many things at once.
    """
    return _ask("Sinks", questions)


def run_schemas(questions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For the texts of each `old` and `new`: `old_reads_new` and `new_reads_old`, or `refused`."""
    return _ask("Schemas", questions)


def _ask(program: str, questions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    java, class_path = _built()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.json").write_text(json.dumps(questions), encoding="ascii")
        options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", class_path]
        run_offline(java, *options, program, "in.json", "out.json", folder=folder)
        answers: list[dict[str, Any]] = json.loads((folder / "out.json").read_bytes())
    return answers


@functools.cache
def _built() -> tuple[Path, str]:
    jdk = toolchain.find_jdk()
    _, *lines = (_FOLDER / "jars.txt").read_text(encoding="ascii").splitlines()
    jars = [str(toolchain.fetch_jar(jar, sha256, _CACHE)) for jar, sha256 in map(str.split, lines)]
    sources = [_FOLDER / "Schemas.java", _FOLDER / "Sinks.java"]
    classes = toolchain.compile_java(jdk, os.pathsep.join(jars[:-1]), sources, _CACHE)
    return jdk / "java", os.pathsep.join([str(classes), *jars])

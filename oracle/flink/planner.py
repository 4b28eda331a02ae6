"""Compiles and runs Planner.java on the jars of this environment's Flink."""

import functools
import importlib.metadata
import json
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FLINK_VERSION = "2.3.0"
# The type that makes a column processing time.
PROCTIME = "PROCTIME"

# {"columns": {name: type}, "rowtime": name or None}
Table = dict[str, Any]
Plan = Callable[[dict[str, Table], str], dict[str, Any]]


@contextmanager
def planner() -> Iterator[Plan]:
    if (installed := importlib.metadata.version("apache-flink-libraries")) != FLINK_VERSION:
        raise RuntimeError(f"Flink {FLINK_VERSION} is required; installed: {installed}")
    with (
        tempfile.TemporaryDirectory(prefix="flink-oracle-") as folder,
        subprocess.Popen(
            java_command(folder, "Planner"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as java,
    ):

        @functools.cache
        def ask(request: str) -> dict[str, Any]:
            assert java.stdin
            assert java.stdout
            print(request, file=java.stdin, flush=True)
            if not (line := java.stdout.readline()):
                raise RuntimeError(f"the planner ended on {request}")
            return dict(json.loads(line))

        def plan(tables: dict[str, Table], sql: str) -> dict[str, Any]:
            definitions = {quote(name): _definition(table) for name, table in tables.items()}
            return ask(json.dumps({"tables": definitions, "sql": sql}))

        yield plan


def java_command(folder: str, main: str) -> list[str]:
    """Compile one of our classes into the folder, and give the command that runs it."""
    classpath = os.pathsep.join([folder, *_jars(folder)])
    here = Path(__file__).parent
    options = ["-proc:none", "-nowarn", "-cp", classpath, "-sourcepath", str(here), "-d", folder]
    subprocess.run(["javac", *options, str(here / f"{main}.java")], check=True)
    return ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx1g", "-cp", classpath, main]


def _jars(folder: str) -> list[str]:
    flink = importlib.metadata.distribution("apache-flink-libraries")
    library = Path(str(flink.locate_file("pyflink/lib")))
    # The loader hides the planner's classes, and Calcite's, in a jar of its own.
    loader = library / f"flink-table-planner-loader-{flink.version}.jar"
    with zipfile.ZipFile(loader) as archive:
        inner = archive.extract("flink-table-planner.jar", folder)
    return [inner, *(str(jar) for jar in sorted(library.glob("*.jar")) if jar != loader)]


def _definition(table: Table) -> str:
    parts = [
        f"{quote(name)} {'AS PROCTIME()' if kind == PROCTIME else kind}"
        for name, kind in table["columns"].items()
    ]
    if set(table["columns"].values()) <= {PROCTIME}:
        parts.append("`a table needs a column` INT")
    if (rowtime := table["rowtime"]) in table["columns"]:
        parts.append(f"WATERMARK FOR {quote(rowtime)} AS {quote(rowtime)}")
    return ", ".join(parts)


def quote(name: str) -> str:
    return f"`{name.replace('`', '``')}`"

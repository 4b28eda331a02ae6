"""Finds a JDK, fetches DataHub's jar, and compiles the harness against it."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

# Maven coordinates, and each jar's SHA-256.
JARS = {
    # The nearest to DataHub 1.7.0 that could be had: see docs/development/oracle-server.md.
    "io.acryl:datahub-client-java8:0.15.0rc20": (
        "ea101672d238fc32cf3c1f841dbd6a08bac4a7c4434a34d80799ded6f30ac61b"
    ),
    # The one library that it needs and does not hold.
    "org.slf4j:slf4j-api:1.7.36": (
        "d3ef575e3e4979678dc01bf1dcce51021493b4d11fb7f1be8ad982877c16a1c0"
    ),
}
OLDEST_JDK = 17

CACHE = Path(__file__).parents[2] / ".nox" / ".cache" / "server"
SOURCES = Path(__file__).parent / "java"


class ToolchainError(Exception):
    """The harness cannot be built or run, so nothing was judged."""


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if done.returncode:
        raise ToolchainError(f"{Path(command[0]).name} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def find_jdk() -> Path:
    """The bin folder of the first recent JDK in JAVA_HOME or on PATH."""
    folders = os.get_exec_path()
    if home := os.environ.get("JAVA_HOME"):
        folders.insert(0, os.path.join(home, "bin"))
    for javac in filter(None, (shutil.which("javac", path=folder) for folder in folders)):
        try:
            version = re.search(r"javac (\d+)", run(javac, "-version"))
        except ToolchainError:
            continue  # macOS has a javac that only says that no JDK is installed.
        if version and int(version[1]) >= OLDEST_JDK:
            return Path(javac).resolve().parent
    raise ToolchainError(
        f"no JDK {OLDEST_JDK} or later is in JAVA_HOME or on PATH. Install one, for example "
        "with `apt-get install default-jdk-headless` or `brew install openjdk`"
    )


def fetch_jar(coordinates: str, sha256: str, cache: Path) -> Path:
    _, artifact, version = coordinates.split(":")
    jar = cache / f"{artifact}-{version}.jar"
    if not jar.exists():
        if not (maven := shutil.which("mvn")):
            raise ToolchainError(
                f"Maven is needed once, to fetch {coordinates}. Install it, for example with "
                "`apt-get install maven` or `brew install maven`"
            )
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            options = [f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}"]
            run(maven, "--batch-mode", "--quiet", "dependency:copy", *options, cwd=cache)
            Path(folder, jar.name).replace(jar)
    if (found := hashlib.sha256(jar.read_bytes()).hexdigest()) != sha256:
        raise ToolchainError(f"{jar} has the SHA-256 {found}, not {sha256}. Delete it and retry")
    return jar


def compile_java(jdk: Path, class_path: str, sources: Sequence[Path], cache: Path) -> Path:
    """The folder of the classes, which is reused while the JDK, jars and sources stay the same."""
    recipe = repr([jdk, class_path, *map(Path.read_bytes, sources)])
    classes = cache / f"classes-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not classes.exists():
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            options = ["-Xlint:all", "-Werror", "-proc:none", "-encoding", "UTF-8"]
            run(jdk / "javac", *options, "-cp", class_path, "-d", Path(folder, "classes"), *sources)
            Path(folder, "classes").replace(classes)
    return classes

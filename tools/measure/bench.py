"""Time whole processes side by side: our commands, and DataHub's SDK doing less of the same job.

Needs POSIX. It prints a table, and exits 1 if a ratio misses its floor.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tools.measure import facts, synthetic

Command = Sequence[str | Path]

STREAMT = Path(sys.executable).with_name("streamt")
PAYMENTS = Path(__file__).resolve().parents[2] / "fixtures/valid/examples/payments/project"
RSS_UNITS_PER_MB = 1024**2 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


class Row(NamedTuple):
    task: str
    ours: Cost
    theirs: Cost | None
    ratio: str
    floor: str
    holds: bool


def run_once(command: Command, log: Path) -> Cost:
    environ = {name: value for name, value in os.environ.items() if not name.startswith("DATAHUB_")}
    environ |= {"DATAHUB_TELEMETRY_ENABLED": "false", "PYTHONUTF8": "1"}
    environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with log.open("wb") as stream:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stream, stderr=stream, env=environ)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / RSS_UNITS_PER_MB)


def side_by_side(commands: Sequence[Command], rounds: int, log: Path) -> list[Cost]:
    """The median cost of each command. They take turns, after one round to warm the caches."""
    turns = [[run_once(command, log) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*turns, strict=True)
    ]


class Bench(NamedTuple):
    """`columns` is None for the plain export. For a build, it turns column lineage on or off."""

    scratch: Path
    sdk: str
    rounds: int

    @property
    def log(self) -> Path:
        return self.scratch / "log"

    def command(self, models: int, columns: bool | None) -> Command:
        """Its last word is the file that it writes."""
        project = self.scratch / f"{models}-{columns}"
        synthetic.write_project(project, models, columns)
        words = ["docs", "datahub", *synthetic.OPTIONS] if columns is None else ["datahub", "build"]
        return [STREAMT, *words, "--project-dir", project, "--output-file", f"{project}.json"]


def task(models: int, columns: bool | None) -> str:
    verb = "Export" if columns is None else "Build"
    return f"{verb} {models:,} models{' with columns' if columns else ''}"


def against_the_sdk(
    bench: Bench, models: int, columns: bool | None, speed: float, memory: float | None = None
) -> Row:
    command = bench.command(models, columns)
    ours, ready, theirs = (
        Path(command[-1]),
        bench.scratch / "facts.json",
        bench.scratch / "sdk.json",
    )
    run_once(command, bench.log)
    # A child starts from its parent's peak memory, so this process never loads a large file.
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(facts.write_facts, ours, ready).result()
        baseline: Command = [bench.sdk, "-m", "tools.measure.sdk_baseline", ready, theirs]
        rounds = bench.rounds * (5 if models < 100 else 1)
        our_cost, sdk_cost = side_by_side([command, baseline], rounds, bench.log)
        if not elsewhere.submit(facts.same_proposals, ours, theirs).result():
            sys.exit("the SDK wrote other proposals than we did, so the comparison is void")
    return compared(task(models, columns), our_cost, sdk_cost, speed, memory)


def against_the_checker(bench: Bench, models: int, speed: float) -> Row:
    command = bench.command(models, None)
    run_once(command, bench.log)
    official: Command = [
        bench.sdk,
        "-m",
        "oracle.sdk",
        "datahub",
        "check",
        "metadata-file",
        command[-1],
    ]
    commands: list[Command] = [[STREAMT, "datahub", "check", command[-1]], official]
    ours, theirs = side_by_side(commands, bench.rounds, bench.log)
    if f"{4 * models + 1} " not in bench.log.read_text():
        sys.exit(f"DataHub's checker did not read the whole file:\n{bench.log.read_text()}")
    return compared(f"Check {models:,} jobs", ours, theirs, speed, None)


def compared(
    name: str, ours: Cost, theirs: Cost, least_speed: float, most_memory: float | None
) -> Row:
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    ratio = f"{speed:.1f} times as fast, in {memory:.2f} of the memory"
    floor = f"{least_speed}" + (f", in at most {most_memory}" if most_memory else "")
    return Row(
        name, ours, theirs, ratio, floor, speed >= least_speed and memory <= (most_memory or memory)
    )


def scaling(bench: Bench, models: int, columns: bool | None) -> Row:
    commands = [bench.command(size, columns) for size in (models // 10, models)]
    small, large = side_by_side(commands, bench.rounds, bench.log)
    factor = large.seconds / small.seconds
    ratio = f"{factor:.1f} times our time for {models // 10:,}"
    return Row(task(models, columns), large, None, ratio, "at most 13", factor <= 13)


def cost_of_columns(bench: Bench) -> Row:
    """What column lineage adds to the example's build, beyond importing sqlglot."""
    without = shutil.copytree(PAYMENTS, bench.scratch / "payments")
    with open(without / "datahub.yml", "a", encoding="utf-8") as config:
        config.write("column_lineage: false\n")
    commands: list[Command] = [
        [STREAMT, "datahub", "build", "-p", PAYMENTS],
        [STREAMT, "datahub", "build", "-p", without],
        [sys.executable, "-c", "import sqlglot"],
        [sys.executable, "-c", "pass"],
    ]
    full, plain, importing, starting = side_by_side(commands, 5 * bench.rounds, bench.log)
    added = (full.seconds - (importing.seconds - starting.seconds)) / plain.seconds - 1
    ratio = f"columns add sqlglot's import and {added:+.0%}"
    return Row("Build the payments example", full, None, ratio, "at most +10%", added <= 0.1)


def rows(bench: Bench, parts: Sequence[str]) -> Iterator[Row]:
    if "export" in parts:
        yield against_the_sdk(bench, 10, None, speed=5)
        yield against_the_sdk(bench, 10_000, None, speed=9, memory=0.6)
    if "build" in parts:
        yield against_the_sdk(bench, 10_000, False, speed=5)
    if "columns" in parts:
        yield against_the_sdk(bench, 2_000, True, speed=8)
        yield cost_of_columns(bench)
    if "check" in parts:
        yield against_the_checker(bench, 10_000, speed=5)
    if "scaling" in parts:
        yield scaling(bench, 100_000, None)
        yield scaling(bench, 100_000, False)
        yield scaling(bench, 20_000, True)


def main() -> int:
    parts = ["export", "build", "columns", "check", "scaling"]
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--oracle-python", required=True, help="the SDK's Python")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print("| Task | streamt-datahub | DataHub 1.7.0 | Ratio | Floor |\n|---|---|---|---|---|")
    missed = []
    with tempfile.TemporaryDirectory() as name:
        for row in rows(Bench(Path(name), options.oracle_python, options.rounds), options.only):
            print(
                f"| {row.task} | {row.ours} | {row.theirs or ''} | {row.ratio} | {row.floor} |",
                flush=True,
            )
            missed += [] if row.holds else [row.task]
    if missed:
        print(f"Below the floor: {'; '.join(missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

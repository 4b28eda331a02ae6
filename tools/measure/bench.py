"""Time whole processes side by side: our commands, and DataHub's SDK doing less of the same job.

Needs POSIX. It prints ratios and always exits 0 if the runs worked: a benchmark is no test.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tools.measure import synthetic

Command = Sequence[str | Path]

STREAMT = Path(sys.executable).with_name("streamt")
RSS_UNITS_PER_MB = 1024**2 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run_once(command: Command, log: Path) -> Cost:
    environ = {name: value for name, value in os.environ.items() if not name.startswith("DATAHUB_")}
    environ |= {"DATAHUB_TELEMETRY_ENABLED": "false", "PYTHONUTF8": "1"}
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


def write_facts(export: Path, facts_file: Path) -> None:
    """Boil an export down to the raw names from which the baseline builds it again."""
    entities: dict[str, dict[str, Any]] = {}
    for proposal in json.loads(export.read_bytes()):
        entities.setdefault(proposal["entityUrn"], {}).update(proposal["aspect"]["json"])
    numbers: dict[str, int] = {}
    facts: dict[str, Any] = {"datasets": [], "jobs": []}
    for urn, entity in entities.items():
        texts = entity["name"], entity.get("description")
        if urn.startswith("urn:li:dataFlow:"):
            facts["flow"] = [urn.split(",")[1], *texts, entity["env"]]
        elif urn.startswith("urn:li:dataset:"):
            numbers[urn] = len(numbers)
            home = entity["platform"].rpartition(":")[2], *urn.split(",")[1].split(".", 1)
            facts["datasets"].append([*home, *texts, entity["customProperties"]])
        else:
            sides = entity["inputDatasetEdges"], entity["outputDatasetEdges"]
            edges = [[numbers[edge["destinationUrn"]] for edge in side] for side in sides]
            facts["jobs"].append([*texts, entity["type"]["string"], *edges])
    facts_file.write_text(json.dumps(facts))


def same_json(one: Path, other: Path) -> bool:
    return bool(json.loads(one.read_bytes()) == json.loads(other.read_bytes()))


def export_command(scratch: Path, models: int) -> Command:
    project = scratch / str(models)
    synthetic.write_project(project, models)
    files = ["--project-dir", project, "--output-file", scratch / f"{models}.json"]
    return [STREAMT, "docs", "datahub", *synthetic.OPTIONS, *map(str, files)]


def against_the_sdk(scratch: Path, sdk: str, models: int, rounds: int) -> str:
    log, facts, theirs = scratch / "log", scratch / "facts.json", scratch / "sdk.json"
    export, ours = export_command(scratch, models), scratch / f"{models}.json"
    run_once(export, log)
    # A child starts from its parent's peak memory, so this process never loads a large file.
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(write_facts, ours, facts).result()
        baseline: Command = [sdk, "-m", "tools.measure.bench_baseline", facts, theirs]
        our_cost, sdk_cost = side_by_side([export, baseline], rounds, log)
        if not elsewhere.submit(same_json, ours, theirs).result():
            sys.exit("the SDK wrote other proposals than we did, so the comparison is void")
    return row(f"Export {models:,} models", our_cost, sdk_cost)


def against_the_checker(scratch: Path, sdk: str, rounds: int) -> str:
    log, export = scratch / "log", scratch / "10000.json"
    official: Command = [sdk, "-m", "oracle.sdk", "datahub", "check", "metadata-file", export]
    ours, theirs = side_by_side([[STREAMT, "datahub", "check", export], official], rounds, log)
    if "40001 " not in log.read_text():
        sys.exit(f"DataHub's checker did not read the whole file:\n{log.read_text()}")
    return row("Check 10,000 jobs", ours, theirs)


def scaling(scratch: Path, rounds: int) -> str:
    commands = [export_command(scratch, models) for models in (10_000, 100_000)]
    small, large = side_by_side(commands, rounds, scratch / "log")
    ratio = f"{large.seconds / small.seconds:.1f} times our time for 10,000 ({small.seconds:.2f} s)"
    return f"| Export 100,000 models | {large} | | {ratio} |"


def row(task: str, ours: Cost, theirs: Cost) -> str:
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    return f"| {task} | {ours} | {theirs} | {speed:.1f} times as fast, {memory:.2f} of the memory |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("--oracle-python", required=True, help="the SDK's Python")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    sdk, rounds = options.oracle_python, options.rounds
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print("| Task | streamt-datahub | DataHub 1.7.0 | Ratio |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as name:
        print(against_the_sdk(Path(name), sdk, 10, 3 * rounds), flush=True)
        print(against_the_sdk(Path(name), sdk, 10_000, rounds), flush=True)
        print(against_the_checker(Path(name), sdk, rounds), flush=True)
        print(scaling(Path(name), rounds))


if __name__ == "__main__":
    main()

"""Time our commands beside DataHub's SDK, beside the last release, and at ten times the size.

Needs POSIX. It prints a table, and exits 1 if a ratio misses its floor.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tools.measure import facts, publishing, synthetic
from tools.measure.shapes import SHAPES, Shape
from tools.measure.timing import STREAMT, Bench, Command, Cost, Row

ROOT = Path(__file__).resolve().parents[2]
PAYMENTS = ROOT / "fixtures/valid/examples/payments/project"
_PROJECTS = 20
# Two runs of the same code differ by about this much.
_NOISE = 1.05
_RELEASE = "f794b48"
# By whether the project is built, and not exported.
_TASKS = {False: "Export {:,} models", True: "Build {:,} models with columns"}


def writing(bench: Bench, models: int, is_build: bool) -> Command:
    """Generate a project, and give the command that writes it. Its last word is the file."""
    project = Path(tempfile.mkdtemp(dir=bench.scratch))
    synthetic.write_project(project, models, is_build)
    words = ["datahub", "build"] if is_build else ["docs", "datahub", *synthetic.OPTIONS]
    return [STREAMT, *words, "--project-dir", project, "--output-file", f"{project}.json"]


def checking(bench: Bench, models: int) -> Command:
    export = writing(bench, models, is_build=False)
    bench.run_once(export)
    return [STREAMT, "datahub", "check", export[-1]]


def comparing(bench: Bench, models: int) -> Command:
    """Generate two folders of projects, and give the `diff` that must find a break, so exit 1."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    synthetic.write_workspace(folder / "old", _PROJECTS, models, drops_a_column=False)
    synthetic.write_workspace(folder / "new", _PROJECTS, models, drops_a_column=True)
    return [STREAMT, "datahub", "diff", folder / "old", folder / "new", "--fail-on", "breaking"]


def beside_the_sdk(
    bench: Bench, models: int, is_build: bool, speed: float, memory: float | None = None
) -> Iterator[Row]:
    models = bench.size(models)
    command = writing(bench, models, is_build)
    ours, ready, theirs = Path(command[-1]), bench.scratch / "facts", bench.scratch / "sdk.json"
    bench.run_once(command)
    # A child starts from its parent's peak memory, so this process never loads a large file.
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(facts.write_facts, ours, ready).result()
        baseline: Command = [bench.sdk, "-m", "tools.measure.sdk_baseline", ready, theirs]
        our_cost, sdk_cost = bench.side_by_side([command, baseline])
        if not elsewhere.submit(facts.same_proposals, ours, theirs).result():
            sys.exit("the SDK wrote other proposals than we did, so the comparison is void")
    yield _faster(_TASKS[is_build].format(models), our_cost, sdk_cost, speed, memory)


def beside_the_checker(bench: Bench, models: int, speed: float) -> Iterator[Row]:
    models = bench.size(models)
    command = checking(bench, models)
    official = [bench.sdk, "-m", "oracle.sdk", "datahub", "check", "metadata-file"]
    bench.run_once([*official, PAYMENTS.parent / "expected.json"])  # Compiles its modules.
    # Its output is kept apart, since ours may be the last to run.
    report = bench.scratch / "checker"
    logged: Command = ["sh", "-c", 'exec "$@" >"$0" 2>&1', report, *official, command[-1]]
    ours, theirs = bench.side_by_side([command, logged])
    if f"{4 * models + 1} " not in report.read_text():
        sys.exit(f"DataHub's checker did not read the whole file:\n{report.read_text()}")
    yield _faster(f"Check {models:,} jobs", ours, theirs, speed, None)


def _faster(
    task: str, ours: Cost, theirs: Cost, least_speed: float, most_memory: float | None
) -> Row:
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    ratio = f"{speed:.1f} times as fast as DataHub 1.7.0, in {memory:.2f} of the memory"
    floor = f"{least_speed}" + (f", in at most {most_memory}" if most_memory else "")
    holds = speed >= least_speed and memory <= (most_memory or memory)
    return Row(task, ours, theirs, ratio, floor, holds)


def _at_most(task: str, ours: Cost, beside: Cost, what: str, most: float) -> Row:
    factor = ours.seconds / beside.seconds
    return Row(task, ours, beside, f"{factor:.2f} times {what}", f"at most {most}", factor <= most)


def scaling(bench: Bench, models: int, is_build: bool) -> Iterator[Row]:
    few = bench.size(models // 10)
    small, large = bench.side_by_side([writing(bench, n, is_build) for n in (few, 10 * few)])
    yield _at_most(_TASKS[is_build].format(10 * few), large, small, f"our time for {few:,}", 13)


def diff_beside_a_build(bench: Bench, models: int) -> Iterator[Row]:
    models = _PROJECTS * bench.size(models // _PROJECTS)
    commands = [comparing(bench, models), writing(bench, models, is_build=True)]
    diff, build = bench.side_by_side(commands, statuses=[1, 0])
    task = f"Diff {_PROJECTS} projects of {models:,} models in all"
    yield _at_most(task, diff, build, "one build of as many", 1.4)


def diff_scaling(bench: Bench, models: int) -> Iterator[Row]:
    few = _PROJECTS * bench.size(models // 10 // _PROJECTS)
    commands = [comparing(bench, each) for each in (few, 10 * few)]
    small, large = bench.side_by_side(commands, statuses=[1, 1])
    task = f"Diff {_PROJECTS} projects of {10 * few:,} models in all"
    yield _at_most(task, large, small, f"our time for {few:,}", 13)


def shape_scaling(bench: Bench, shape: Shape) -> Iterator[Row]:
    few = bench.size(shape.size // 10)
    commands: list[Command] = [
        [STREAMT, "datahub", *shape.write(Path(tempfile.mkdtemp(dir=bench.scratch)), size)]
        for size in (few, 10 * few)
    ]
    small, large = bench.side_by_side(commands, statuses=[shape.status] * 2)
    yield _at_most(shape.task.format(10 * few), large, small, f"our time for {few:,}", 13)


def beside_a_commit(bench: Bench, ref: str) -> Iterator[Row]:
    """Install `ref` into a venv of its own, and give both the same projects and commands."""
    source, venv = bench.scratch / "earlier.tar.gz", bench.scratch / "earlier"
    archive = ["git", "archive", "--prefix=earlier/", f"--output={source}", "--end-of-options", ref]
    subprocess.run(archive, cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    bench.run_once([venv / "bin/python", "-m", "pip", "install", source])  # pip compiles it too.

    large, medium = bench.size(10_000), bench.size(2_000)
    sizes = (10, False), (large, False), (medium, True)
    tasks = {_TASKS[is_build].format(n): writing(bench, n, is_build) for n, is_build in sizes}
    tasks[f"Check {large:,} jobs"] = checking(bench, large)
    longer = bench._replace(seconds=2 * bench.seconds)  # Here a few percent decide.
    for task, command in tasks.items():
        ours, earlier = longer.side_by_side([command, [venv / "bin/streamt", *command[1:]]])
        yield _at_most(task, ours, earlier, f"the time of {ref}", _NOISE)


MEASUREMENTS: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "small-export": partial(beside_the_sdk, models=10, is_build=False, speed=5),
    "export": partial(beside_the_sdk, models=10_000, is_build=False, speed=7, memory=0.6),
    "build": partial(beside_the_sdk, models=2_000, is_build=True, speed=11),
    "check": partial(beside_the_checker, models=10_000, speed=5),
    "diff": partial(diff_beside_a_build, models=2_000),
    "export-scaling": partial(scaling, models=100_000, is_build=False),
    "build-scaling": partial(scaling, models=20_000, is_build=True),
    "diff-scaling": partial(diff_scaling, models=20_000),
    **{name: partial(shape_scaling, shape=shape) for name, shape in SHAPES.items()},
    "publish": publishing.measure,
}


def _compile_modules(bench: Bench) -> None:
    """Run each program once, so that no timed run pays for writing its bytecode."""
    tiny = bench._replace(seconds=0)
    list(beside_the_sdk(tiny, 10, is_build=True, speed=0))
    bench.run_once(checking(tiny, 10))


def main() -> int:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    names = [*MEASUREMENTS, "against"]
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument(
        "--against", metavar="REF", default=_RELEASE, help="the commit to compare with"
    )
    parser.add_argument("--seconds", type=float, default=6, help="repeat each command this long")
    parser.add_argument("--scale", type=float, default=1, help="0.01 only tries the benchmark out")
    parser.add_argument("--oracle-python", required=True, help="the SDK's Python; nox gives it")
    options = parser.parse_args()
    known = MEASUREMENTS | {"against": partial(beside_a_commit, ref=options.against)}
    measurements = {name: known[name] for name in options.only or names}

    if "publish" in measurements:  # Its server grows this process, and children inherit the peak.
        measurements["publish"] = measurements.pop("publish")

    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print("| Name | Task | streamt-datahub | Beside | Ratio | Floor |\n|---|---|---|---|---|---|")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.oracle_python, options.seconds, options.scale)
        _compile_modules(bench)
        for name, measure in measurements.items():
            for row in measure(bench):
                cells = name, row.task, row.ours, row.beside or "", row.ratio, row.floor
                print("|", " | ".join(map(str, cells)), "|", flush=True)
                missed += [] if row.holds else [f"{name}: {row.task}"]
    if missed:
        print(f"Below the floor: {'; '.join(missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

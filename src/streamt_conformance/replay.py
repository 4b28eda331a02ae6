"""Runs one case against an exporter, once in each of its modes."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from streamt_conformance import review, streams, workspace
from streamt_conformance.corpus import (
    Case,
    Level,
    Subcommand,
    SuiteError,
    missing_golden,
    parse_golden,
)
from streamt_conformance.envelope import envelope_problems
from streamt_conformance.explain import brief, explain, explain_events, printable
from streamt_conformance.exporter import Exporter, Outcome, StoppedError
from streamt_conformance.problem import Problem, without_values

OUTPUT_FILE = "catalog.json"

# Path under the working folder -> content; None for a folder, a link or the like.
Tree = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Replay:
    name: str
    global_options: tuple[str, ...] = ()


STDOUT = Replay("stdout")
FILE = Replay("file")
JSON = Replay("json", ("--output", "json"))
QUIET = Replay("quiet", ("--quiet",))
REPLAYS = (STDOUT, FILE, JSON, QUIET)
REVIEW_REPLAYS = (JSON, STDOUT)  # A wrong finding says more than the report that follows from it.


@dataclass(frozen=True)
class Failure:
    replay: str
    arguments: tuple[str, ...]
    found: tuple[Problem, ...]

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(problem.text for problem in self.found)


@dataclass(frozen=True)
class Observation:
    outcome: Outcome
    before: Tree
    after: Tree


def check_case(case: Case, exporter: Exporter, level: Level = Level.READER) -> Failure | None:
    """Return the first replay that fails. Later ones would mostly repeat it."""
    if case.golden is None and case.valid:
        raise SuiteError(f"it {missing_golden(case)}")
    if case.golden is not None and case.level is not Level.REVIEW:
        parse_golden(case, case.golden)  # a broken one is not the exporter's fault
    for replay in REVIEW_REPLAYS if case.level is Level.REVIEW else REPLAYS:
        try:
            problems = list(replay_problems(case, replay, observe(case, exporter, replay), level))
        except StoppedError as reason:
            problems = [Problem.of(str(reason))]
        if problems:
            mode = "" if replay is STDOUT else f" ({replay.name} replay)"
            found = (
                Problem(printable(cause and cause + mode), printable(text))
                for cause, text in problems
            )
            return Failure(replay.name, _arguments(case, replay), tuple(found))
    return None


def observe(case: Case, exporter: Exporter, replay: Replay) -> Observation:
    """Run the exporter once, on a fresh copy of the case."""
    with tempfile.TemporaryDirectory(
        prefix="streamt-conformance-", ignore_cleanup_errors=True
    ) as scratch:
        folder, home = Path(scratch, "work"), Path(scratch, "home")
        temporary = folder / "tmp"  # inside the working folder, so that files left there are seen
        workspace.prepare(case, folder)
        home.mkdir()
        temporary.mkdir()
        if case.existing_output is not None:
            (folder / OUTPUT_FILE).write_bytes(case.existing_output)
        before = _tree(folder)
        environment = workspace.environment(case, home, temporary)
        outcome = exporter(_arguments(case, replay), folder, environment)
        return Observation(outcome, before, _tree(folder))


def _output_file(case: Case, replay: Replay) -> str | None:
    """The --output-file that the replay adds, if any."""
    # A case about an existing file also shows that JSON and quiet modes write, or keep, it.
    adds = replay is FILE or (replay is not STDOUT and case.existing_output is not None)
    return OUTPUT_FILE if adds and "output-file" not in case.options else None


def _arguments(case: Case, replay: Replay) -> tuple[str, ...]:
    words = (*replay.global_options, *workspace.arguments(case))
    output_file = _output_file(case, replay)
    return (*words, "--output-file", output_file) if output_file else words


def _tree(folder: Path) -> Tree:
    return {
        path.relative_to(folder).as_posix(): (
            path.read_bytes() if path.is_file() and not path.is_symlink() else None
        )
        for path in sorted(folder.rglob("*"))
    }


def replay_problems(
    case: Case, replay: Replay, seen: Observation, level: Level = Level.READER
) -> Iterator[Problem]:
    """All that is wrong with one run."""
    outcome = seen.outcome
    output_file = _output_file(case, replay)
    written = output_file if case.valid else None
    yield from _leaks(case, seen)
    yield from _file_changes(seen, written)
    if case.level is Level.REVIEW:
        yield from review.problems(case, outcome, as_json=replay is JSON)
        return
    if wrong_status := list(streams.status_problems(case, level, outcome)):
        for text in wrong_status:
            ours, separator, theirs = text.partition(streams.LAST_LINE)
            yield Problem(ours + separator + without_values(theirs), text)
        return  # whatever else is wrong follows from this
    if replay is JSON:
        yield from envelope_problems(case, level, outcome.stdout, output_file)
        if outcome.stderr and not outcome.stdout:
            yield Problem("", f"stderr: {brief(outcome.stderr)}")
    elif replay is STDOUT and case.golden:
        yield from _mismatch("stdout", case.command, case.golden, outcome.stdout)
    elif outcome.stdout:
        yield Problem.of("stdout should be empty", f", not {brief(outcome.stdout)}")
    if written and case.golden:
        yield from _mismatch("the output file", case.command, case.golden, seen.after.get(written))
    yield from streams.stderr_problems(case, level, outcome.stderr, warns=replay in (STDOUT, FILE))


def _mismatch(
    surface: str, command: Subcommand, golden: bytes, actual: bytes | None
) -> Iterator[Problem]:
    if actual is None:
        yield Problem.of(f"{surface} was not written")
    elif actual != golden:
        yield Problem("", f"{surface} differs from {command.golden_file}:")
        lines = (explain_events if command is Subcommand.OPENLINEAGE else explain)(golden, actual)
        yield from (Problem(cause, f"  {text}") for cause, text in lines)


def _file_changes(seen: Observation, written: str | None) -> Iterator[Problem]:
    for path in sorted({*seen.before, *seen.after} - {written}):
        if path not in seen.before:
            yield Problem("a file is left behind", f"left {path} behind")
        elif path not in seen.after:
            yield Problem("a file is removed", f"removed {path}")
        elif seen.before[path] != seen.after[path]:
            yield Problem("a file is changed", f"changed {path}")


def _leaks(case: Case, seen: Observation) -> Iterator[Problem]:
    if not case.sentinels:
        return
    surfaces = {"stdout": seen.outcome.stdout, "stderr": seen.outcome.stderr}
    for path, content in seen.after.items():
        if content and content != seen.before.get(path):
            surfaces[path] = content
    for surface, content in surfaces.items():
        for sentinel in streams.shown_sentinels(case.sentinels, content):
            yield Problem(
                f"{surface} shows a sentinel", f"{surface} shows the sentinel {brief(sentinel)}"
            )

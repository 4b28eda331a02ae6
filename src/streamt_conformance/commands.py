"""The commands `run` and `lint`."""

import io
import os
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from streamt_conformance import report
from streamt_conformance.corpus import Case, Level, SuiteError, case_ids, load_cases
from streamt_conformance.explain import printable
from streamt_conformance.exporter import OWN_COMMAND, Command, parse_command
from streamt_conformance.lint import lint_corpus
from streamt_conformance.suite import (
    BAD_STATUSES,
    ExpectedFailures,
    Result,
    Status,
    read_expected_failures,
    run_cases,
)

DEFAULT_CORPUS = Path("fixtures")
DEFAULT_TIMEOUT = 30.0
_CLEAR_LINE = "\r\x1b[K"

app = typer.Typer(
    help="Test any exporter of streamt projects to DataHub against the conformance corpus.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
Corpus = Annotated[Path, typer.Option(metavar="DIR", help="The folder that holds rules.json.")]


@app.command()
def run(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Cases, folders of cases or globs. Default: all."),
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="What stands in for `streamt`. Default: our exporter."),
    ] = None,
    corpus: Corpus = DEFAULT_CORPUS,
    level: Annotated[
        Level,
        typer.Option(
            help="contract: only what binds every exporter. "
            "reader: also our input format, locations and messages. "
            "build: also `datahub build` and `datahub retire`."
        ),
    ] = Level.READER,
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Stop at the first case that fails.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cases at once. Default: all cores.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="The limit on one run of CMD.")
    ] = DEFAULT_TIMEOUT,
    expected_failures: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Cases that must fail, one a line.")
    ] = None,
    json_report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as JSON.")
    ] = None,
    junit_report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as JUnit XML.")
    ] = None,
) -> None:
    """Run cases against an exporter.

    Exit status: 0 when all pass, 1 when any fails, 2 when the suite could not run.
    """
    formats = ((json_report, report.as_json), (junit_report, report.as_junit))
    reports = {path: render for path, render in formats if path}
    if json_report and json_report == junit_report:
        raise SuiteError("--json-report and --junit-report name the same file.")
    for path in reports:
        _write_report(path, b"")  # fail early, and never leave an earlier run's verdict
    cases = _select(corpus, patterns or (), level)
    exporter = Command(OWN_COMMAND if command is None else parse_command(command), timeout)
    known = ExpectedFailures()
    if expected_failures:
        known = read_expected_failures(expected_failures, case_ids(corpus))
    settings = {
        "--command": (command, None),
        "--corpus": (corpus, DEFAULT_CORPUS),
        "--level": (level.value, Level.READER.value),
        "--timeout": (timeout, DEFAULT_TIMEOUT),
    }
    rerun_options = tuple(
        word
        for option, (value, default) in settings.items()
        if value != default
        for word in (option, str(value))
    )
    pending = run_cases(cases, exporter, level, known.cases, jobs or os.cpu_count() or 1)
    results = _follow(pending, len(cases), rerun_options, fail_fast)
    results += [Result(case, Status.NOT_RUN) for case in cases[len(results) :]]
    finished = report.Run(level, exporter.words, rerun_options, results, known.stale_entries)
    for path, render in reports.items():
        _write_report(path, render(finished))
    print(*report.summary(finished), sep="\n")
    raise typer.Exit(finished.exit_status)


@app.command()
def lint(corpus: Corpus = DEFAULT_CORPUS) -> None:
    """Check the corpus itself.

    Exit status: 0 when it is clean, 1 when it has problems, 2 when it could not be read.
    """
    problems = lint_corpus(corpus)
    for problem in problems:
        print(printable(problem))
    print(f"Cases: {len(case_ids(corpus))}. Problems: {len(problems)}.")
    raise typer.Exit(1 if problems else 0)


def _select(corpus: Path, patterns: Sequence[str], level: Level) -> list[Case]:
    named = load_cases(corpus, patterns)
    cases = [case for case in named if level.includes(case.level)]
    if not cases:
        needed = named[0].level.value
        raise SuiteError(f"None of these cases is at level {level.value}. Set --level {needed}.")
    return cases


def _follow(
    pending: Generator[Result, None, None],
    total: int,
    rerun_options: Sequence[str],
    fail_fast: bool,
) -> list[Result]:
    """Collect the results, printing each bad one as it arrives."""
    results = []
    on_terminal = sys.stderr.isatty()
    screen = sys.stderr if on_terminal else io.StringIO()
    bar = typer.progressbar(length=total, show_pos=True, file=screen)
    with closing(pending), bar:
        for result in pending:
            results.append(result)
            if result.status in BAD_STATUSES:
                if on_terminal:
                    typer.echo(_CLEAR_LINE, nl=False, err=True)
                print(report.describe(result, rerun_options), end="\n\n", flush=True)
                if fail_fast:
                    break
            bar.update(1)
    return results


def _write_report(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise SuiteError(f"The report {path} cannot be written: {error.strerror}.") from None

"""The commands of `streamt-conformance`."""

import io
import os
import sys
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from streamt_conformance import report
from streamt_conformance.corpus import Case, Level, SuiteError, case_ids, load_cases
from streamt_conformance.expected_failures import (
    ExpectedFailures,
    read_expected_failures,
    updated_list,
)
from streamt_conformance.explain import printable
from streamt_conformance.exporter import OWN_COMMAND, Command, parse_command
from streamt_conformance.lint import lint_corpus
from streamt_conformance.packaged import LOCAL_CORPUS, extract_corpus, find_corpus
from streamt_conformance.schema import SchemaName, schema_text
from streamt_conformance.suite import BAD_STATUSES, Result, Status, run_cases

DEFAULT_TIMEOUT = 30.0
_CLEAR_LINE = "\r\x1b[K"
_INTERRUPTED = 130

app = typer.Typer(
    help="Test any exporter of streamt projects to DataHub against the conformance corpus.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder that holds rules.json. Default: ./fixtures, else the package's copy.",
        ),
    ] = None,
    level: Annotated[
        Level,
        typer.Option(
            help="contract: only what the specification requires. "
            "reader: also our input format, locations and messages. "
            "build: also `datahub build` and `datahub retire`. "
            "lineage: also format 2. "
            "openlineage: also `datahub build --format openlineage`. "
            "review: also `datahub diff`, `check` and `impact`."
        ),
    ] = Level.READER,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", "-v", help="Show every failed case, not one for each cause."),
    ] = False,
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
    write_expected_failures: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write or update such a list.")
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
    outputs = [path for path in (json_report, junit_report, write_expected_failures) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SuiteError("Two options name the same file to write.")
    formats = ((json_report, report.as_json), (junit_report, report.as_junit))
    reports = {path: render for path, render in formats if path}
    if expected_failures and expected_failures.resolve() in map(Path.resolve, reports):
        raise SuiteError("A report would replace the list of expected failures.")
    for path in reports:
        _write(path, b"")  # fail early, and never leave an earlier run's verdict
    settings = {
        "--command": (command, None),
        "--corpus": (corpus, None),
        "--level": (level.value, Level.READER.value),
        "--timeout": (timeout, DEFAULT_TIMEOUT),
    }
    rerun_options = tuple(
        word
        for option, (value, default) in settings.items()
        if value != default
        for word in (option, str(value))
    )
    with find_corpus(corpus) as folder:
        cases = _select(folder, patterns or (), level)
        exporter = Command(OWN_COMMAND if command is None else parse_command(command), timeout)
        known = listed = ExpectedFailures()
        if write_expected_failures:
            is_new = not os.path.lexists(write_expected_failures)
            _write(write_expected_failures, b"", mode="ab")  # fail early, and keep the list
            listed = read_expected_failures(write_expected_failures, case_ids(folder))
        if expected_failures:
            known = read_expected_failures(expected_failures, case_ids(folder))
        if write_expected_failures and is_new:
            write_expected_failures.unlink()  # a run that is cut short leaves no list
        pending = run_cases(cases, exporter, level, known.cases, jobs or os.cpu_count() or 1)
        results, interrupted = _follow(pending, len(cases), rerun_options, verbose, fail_fast)
    results += [Result(case, Status.NOT_RUN) for case in cases[len(results) :]]
    finished = report.Run(level, exporter.words, rerun_options, results, known.stale_entries)
    print(*report.summary(finished, verbose=verbose), sep="\n")
    if folder not in (corpus, LOCAL_CORPUS) and any(
        each.status is Status.FAILED for each in results
    ):
        print("To read a case's files, run: streamt-conformance extract DIR")
    if interrupted:
        raise typer.Exit(_INTERRUPTED)
    for path, render in reports.items():
        _write(path, render(finished))
    if write_expected_failures:
        _write(write_expected_failures, updated_list(results, listed.cases))
    raise typer.Exit(finished.exit_status)


@app.command()
def lint(
    corpus: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder that holds rules.json.")
    ] = LOCAL_CORPUS,
) -> None:
    """Check the corpus itself.

    Exit status: 0 when it is clean, 1 when it has problems, 2 when it could not be read.
    """
    problems = lint_corpus(corpus)
    for problem in problems:
        print(printable(problem))
    print(f"Cases: {len(case_ids(corpus))}. Problems: {len(problems)}.")
    raise typer.Exit(1 if problems else 0)


@app.command()
def extract(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or an empty folder.")],
) -> None:
    """Copy the package's corpus to a folder, to read its cases."""
    extract_corpus(folder)


@app.command()
def schema(
    name: Annotated[SchemaName, typer.Argument(metavar="case|review|rules|vectors")],
) -> None:
    """Print the JSON Schema of a file of the corpus."""
    print(schema_text(name), end="")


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
    verbose: bool,
    fail_fast: bool,
) -> tuple[list[Result], bool]:
    """Collect the results under a progress bar, and tell whether Ctrl-C cut them short."""
    results: list[Result] = []
    failed = 0
    screen = sys.stderr if sys.stderr.isatty() else io.StringIO()
    bar = typer.progressbar(
        range(total), show_pos=True, item_show_func=lambda _: f"{failed} failed", file=screen
    )
    with suppress(KeyboardInterrupt), closing(pending), bar:
        for result in pending:
            results.append(result)
            if result.status in BAD_STATUSES:
                failed += 1
                if verbose:
                    screen.write(_CLEAR_LINE)
                    screen.flush()
                    print(report.describe(result, rerun_options), end="\n\n", flush=True)
            bar.update(1)
            if failed and fail_fast:
                break
        return results, False
    return results, True


def _write(path: Path, content: bytes, mode: str = "wb") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(content)
    except OSError as error:
        raise SuiteError(f"{path} cannot be written: {error.strerror}.") from None

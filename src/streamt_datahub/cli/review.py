"""`check` and `diff`, which judge projects and metadata files. Each imports only its own code."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Annotated

import typer

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.cli.deliver import REVIEW_CODES, deliver, write_stderr
from streamt_datahub.cli.files import writers
from streamt_datahub.cli.options import (
    EnvOption,
    OutputOption,
    QuietOption,
    ReportFileOption,
    VerboseOption,
    merge_global_options,
)

_SECONDS_BEFORE_PROGRESS = 0.5

commands = typer.Typer()
commands.add_typer(writers)

PathsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Folders of projects, builds or plain exports. By default, the current folder.",
    ),
]


class ReportFormat(str, Enum):
    TEXT = "text"
    MARKDOWN = "markdown"


class DiffFormat(str, Enum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    GITHUB = "github"


class CheckFormat(str, Enum):
    TEXT = "text"
    GITHUB = "github"


class FailOn(str, Enum):
    CHANGE = "change"
    REMOVAL = "removal"
    BREAKING = "breaking"
    POSSIBLE = "possible"
    SENSITIVE = "sensitive"


ReportFormatOption = Annotated[
    ReportFormat, typer.Option("--format", help="markdown suits a pull-request comment.")
]


@contextmanager
def progress_line(is_quiet: bool) -> Iterator[Callable[[str], None]]:
    """Show the steps of long work on one line of a terminal, and erase it at the end."""
    is_shown = not is_quiet and sys.stderr is not None and sys.stderr.isatty()
    start, width = time.monotonic(), 0

    def show(step: str) -> None:
        nonlocal width
        if is_shown and time.monotonic() - start >= _SECONDS_BEFORE_PROGRESS:
            write_stderr(f"\r{step:{width}}")
            width = len(step)

    try:
        yield show
    finally:
        if width:
            write_stderr(f"\r{'':{width}}\r")


@commands.command(short_help="Find missing columns, broken contracts and invalid files.")
def check(
    context: typer.Context,
    paths: PathsArgument = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DUMP",
            help="Compare with what a source of DataHub's, such as Kafka or a warehouse, wrote to "
            "a file sink. May be repeated.",
        ),
    ] = None,
    subset: Annotated[
        bool, typer.Option("--subset", help="Accept edges that leave a file, as after `select`.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning too.")] = False,
    report_format: Annotated[
        CheckFormat, typer.Option("--format", help="github adds workflow annotations.")
    ] = CheckFormat.TEXT,
    env: EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Check projects and metadata files together: list every error, and warn of likely problems.

    \b
    Example:
      streamt-datahub check projects --against kafka.json

    Exit status: 0 valid; 1 an error or, with --strict, a warning; 2 a path cannot be read.
    """
    from streamt_datahub.datahub.dump import read_dumps
    from streamt_datahub.datahub.jsonfile import read_file
    from streamt_datahub.reports.check import check_outcome
    from streamt_datahub.reports.checked import (
        check_failure,
        check_file,
        check_project,
        check_together,
    )
    from streamt_datahub.review.rules import CAN_BE_IGNORED
    from streamt_datahub.workspace.inputs import resolve_folders, split_paths
    from streamt_datahub.workspace.policies import find_policy

    def run() -> Outcome:
        folders, file_paths = split_paths(paths or [])
        dumped = read_dumps(against) if against else None
        files = [check_file(p, read_file(p), subset, bool(folders)) for p in file_paths]
        valid = [e.file.pipeline for e in files if not any(map(e.is_error, e.findings))]
        with progress_line(settings.quiet) as progress:
            projects, failures = resolve_folders(folders, valid, env, progress)
        policy = find_policy([*folders, *(each.path for each in projects)], CAN_BE_IGNORED)
        alone = [*map(check_failure, failures), *map(check_project, projects), *files]
        results = check_together(alone, dumped, policy)
        return check_outcome(results, strict, policy, report_format is CheckFormat.GITHUB)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub check", run, settings, REVIEW_CODES)


@commands.command(short_help="Say whom a change breaks, and where sensitive data now flows.")
def diff(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OLD NEW] [PATH]...",
            help="Each is a folder of projects or a metadata file. With --base, each folder of the "
            "repository is compared, and by default the current one. The others are neighbours.",
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Compare the working tree with the merge base of this Git branch and HEAD.",
        ),
    ] = None,
    report_format: Annotated[
        DiffFormat,
        typer.Option(
            "--format",
            help="markdown suits a pull request's comment, github adds workflow annotations, and "
            "html is the lineage page with the change marked.",
        ),
    ] = DiffFormat.TEXT,
    fail_on: Annotated[
        list[FailOn] | None,
        typer.Option(
            help="Exit 1 on any change; on a removal; on what breaks or was not checked; on that "
            "or a possible break; or on a finding on sensitive data. May be repeated. "
            "[default: change]"
        ),
    ] = None,
    output_file: ReportFileOption = None,
    env: EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Say what a change breaks, whom to tell, and where sensitive data now flows.

    \b
    Example:
      streamt-datahub diff --base origin/main --fail-on breaking --format markdown

    Exit status: 0 passed; 1 as --fail-on says; 2 a path is unreadable or invalid.
    """
    from streamt_datahub.reports.diff import Form, diff_outcome, unreviewed_outcome
    from streamt_datahub.reports.page import diff_page, unreviewed_page
    from streamt_datahub.review.diff import review
    from streamt_datahub.review.rules import CAN_BE_IGNORED
    from streamt_datahub.workspace.policies import find_old_policy, find_policy
    from streamt_datahub.workspace.sides import open_sides

    if base is None and len(paths or ()) < 2:
        context.fail("Give OLD and NEW, or --base REF.")
    form: Form = report_format.value

    def run() -> Outcome:
        with (
            progress_line(settings.quiet) as progress,
            open_sides(paths or [], base, env, progress) as sides,
        ):
            if sides.new.failures:
                outcome = unreviewed_outcome(sides.new.failures, form)
                return unreviewed_page(outcome) if form == "html" else outcome
            progress("Comparing")
            old, new = sides.old, sides.new
            new_policy = find_policy(new.folders, CAN_BE_IGNORED, new.top)
            # A file has no policy of its own, so every entry is as old as it.
            old_policy = find_old_policy(old.folders or new.folders, CAN_BE_IGNORED, old.top)
        versions = old.pipelines, new.pipelines, old.neighbours, new.neighbours
        found = review(*versions, old_policy, new_policy)
        conditions = [each.value for each in fail_on or [FailOn.CHANGE]]
        outcome = diff_outcome(found, sides, form, conditions)
        return diff_page(outcome, found, sides) if form == "html" else outcome

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub diff", lambda: run()._replace(output_file=output_file), settings, REVIEW_CODES)

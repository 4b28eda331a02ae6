"""The commands that report on metadata files. Each imports its own code, and no other's."""

from enum import Enum
from typing import Annotated

import typer

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.cli.deliver import REVIEW_CODES, deliver
from streamt_datahub.cli.files import NewArgument, OldArgument, writers
from streamt_datahub.cli.options import (
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)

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


class FailOn(str, Enum):
    CHANGE = "change"
    REMOVAL = "removal"
    BREAKING = "breaking"


ReportFormatOption = Annotated[
    ReportFormat, typer.Option("--format", help="markdown suits a pull-request comment.")
]


@commands.command(short_help="Validate metadata files, and warn of likely problems.")
def check(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Several files are also checked for collisions."),
    ],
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
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """List every error in builds, plain exports and files of `retire`; warn of likely problems.

    \b
    Example:
      streamt-datahub check catalog.json --against kafka.json

    Exit status: 0 valid; 1 an error or, with --strict, a warning; 2 a file cannot be read.
    """
    from streamt_datahub.datahub.dump import read_dumps
    from streamt_datahub.datahub.jsonfile import read_file
    from streamt_datahub.reports.check import check_file, check_outcome, check_together

    def run() -> Outcome:
        dumped = read_dumps(against) if against else None
        alone = [check_file(path, read_file(path), subset) for path in files]
        return check_outcome(list(check_together(alone, dumped)), strict)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub check", run, settings, REVIEW_CODES)


@commands.command(short_help="Say what a new file changes, and whom that breaks.")
def diff(
    context: typer.Context,
    old: OldArgument,
    new: NewArgument,
    others: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OTHER]...", help="The other projects' files. NEW may be among them."
        ),
    ] = None,
    report_format: ReportFormatOption = ReportFormat.TEXT,
    fail_on: Annotated[
        FailOn,
        typer.Option(
            help="breaking exits 1 only when a topic or a column is gone and still read; removal, "
            "when any entity or edge is gone."
        ),
    ] = FailOn.CHANGE,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Say what an ingest of NEW would change after OLD, and which readers that breaks.

    \b
    Example:
      streamt-datahub diff main.json orders.json catalogs/*.json --fail-on breaking

    Exit status: 0 the same meaning; 1 different; 2 a file is unreadable or invalid.
    """
    from streamt_datahub.reports.diff import diff_outcome
    from streamt_datahub.review.diff import review
    from streamt_datahub.review.lineage import Lineage
    from streamt_datahub.workspace.inputs import load_versions

    def run() -> Outcome:
        as_markdown = report_format is ReportFormat.MARKDOWN
        before, after, pipelines, warnings = load_versions(old, new, others or [])
        aspects = list(before.other_aspects | after.other_aspects)
        found = review(before.pipeline, after.pipeline, Lineage(pipelines), aspects)
        return diff_outcome(found, as_markdown, fail_on.value)._replace(warnings=warnings)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub diff", run, settings, REVIEW_CODES)

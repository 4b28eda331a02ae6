"""The commands that report on metadata files. Each imports its own code, and no other's."""

from enum import Enum
from typing import Annotated

import typer

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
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

FilesArgument = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="A build or a plain export of each project.")
]
ColumnOption = Annotated[
    str | None,
    typer.Option("--column", metavar="COLUMN", parser=as_typed, help="Follow only this column."),
]


class ReportFormat(str, Enum):
    TEXT = "text"
    MARKDOWN = "markdown"


class FailOn(str, Enum):
    CHANGE = "change"
    REMOVAL = "removal"
    BREAKING = "breaking"


class GraphFormat(str, Enum):
    MERMAID = "mermaid"
    DOT = "dot"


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
      streamt datahub check catalog.json --against kafka.json

    Exit status: 0 valid; 1 an error or, with --strict, a warning; 2 a file cannot be read.
    """
    from streamt_datahub.review.check.report import check_outcome
    from streamt_datahub.review.check.run import check

    def run() -> Outcome:
        return check_outcome(check(files, subset, against or []), strict)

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
      streamt datahub diff main.json orders.json catalogs/*.json --fail-on breaking

    Exit status: 0 the same meaning; 1 different; 2 a file is unreadable or invalid.
    """
    from streamt_datahub.review.diff.compare import review
    from streamt_datahub.review.diff.report import diff_outcome

    def run() -> Outcome:
        as_markdown = report_format is ReportFormat.MARKDOWN
        return diff_outcome(review(old, new, others or []), as_markdown, fail_on.value)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub diff", run, settings, REVIEW_CODES)


@commands.command(short_help="List what lies downstream of a topic or a column.")
def impact(
    context: typer.Context,
    files: FilesArgument,
    of: Annotated[
        str, typer.Option(metavar="NAME", parser=as_typed, help="A model, a topic or a URN.")
    ],
    column: ColumnOption = None,
    report_format: ReportFormatOption = ReportFormat.TEXT,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """List the jobs, columns, destinations and exposures downstream, with their owners.

    \b
    Example:
      streamt datahub impact catalogs/*.json --of paid_orders --column email

    Exit status: 0 done; 2 a file is unreadable or invalid, or none holds the name.
    """
    from streamt_datahub.review.impact import impact

    def run() -> Outcome:
        return impact(files, of, column, report_format is ReportFormat.MARKDOWN)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub impact", run, settings, REVIEW_CODES)


@commands.command(short_help="Draw the lineage for Mermaid or Graphviz.")
def graph(
    context: typer.Context,
    files: FilesArgument,
    graph_format: Annotated[
        GraphFormat, typer.Option("--format", help="dot is the language of Graphviz.")
    ] = GraphFormat.MERMAID,
    focus: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            parser=as_typed,
            help="Draw only what is upstream and downstream of this source, model, topic or URN.",
        ),
    ] = None,
    column: ColumnOption = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="With --focus, stop after N jobs each way."),
    ] = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Draw topics, jobs, destinations and exposures, with a box for each of several projects.

    \b
    Example:
      streamt datahub graph catalog.json --format dot | dot -Tsvg > lineage.svg

    Exit status: 0 done; 2 a file is unreadable or invalid, or none holds the focus.
    """
    from streamt_datahub.review.graph.choose import graph

    if focus is None and (depth, column) != (None, None):
        context.fail(f"{'--column' if depth is None else '--depth'} needs --focus.")

    def run() -> Outcome:
        return graph(files, graph_format is GraphFormat.DOT, focus, column, depth)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub graph", run, settings, REVIEW_CODES)

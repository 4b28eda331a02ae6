"""`streamt datahub`. Each command imports its own code, so that an export never pays for it."""

from enum import Enum
from typing import Annotated

import typer

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
from streamt_datahub.cli.deliver import REVIEW_CODES, deliver
from streamt_datahub.cli.options import OutputFileOption
from streamt_datahub.cli.proposals import proposals_outcome
from streamt_datahub.cli.settings import (
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)

commands = typer.Typer()

ExportArgument = Annotated[str, typer.Argument(metavar="FILE", help="An exported file.")]


class ReportFormat(str, Enum):
    TEXT = "text"
    MARKDOWN = "markdown"


class FailOn(str, Enum):
    CHANGE = "change"
    REMOVAL = "removal"


class GraphFormat(str, Enum):
    MERMAID = "mermaid"
    DOT = "dot"


@commands.command(short_help="Validate exported files, and warn of likely problems.")
def check(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Several files are also checked for collisions."),
    ],
    against: Annotated[
        str | None,
        typer.Option(
            metavar="DUMP", help="Compare with what DataHub's Kafka source wrote to a file sink."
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
    """List every error in exported files, and warn of likely problems in DataHub.

    \b
    Example:
      streamt datahub check catalog.json --against kafka.json

    Exit status: 0 valid; 1 an error or, with --strict, a warning; 2 a file cannot be read.
    """
    from streamt_datahub.review.check.report import check_outcome
    from streamt_datahub.review.check.run import check

    def run() -> Outcome:
        return check_outcome(check(files, subset, against), strict)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub check", run, settings, REVIEW_CODES)


@commands.command(short_help="Say what an ingest of a new export would change.")
def diff(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The file that was ingested last.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The file to ingest next.")],
    report_format: Annotated[
        ReportFormat, typer.Option("--format", help="markdown suits a pull-request comment.")
    ] = ReportFormat.TEXT,
    fail_on: Annotated[
        FailOn, typer.Option(help="removal exits 1 only when an entity or an edge is gone.")
    ] = FailOn.CHANGE,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Say what an ingest of NEW would change after OLD, and what would stay behind in DataHub.

    \b
    Example:
      streamt datahub diff main.json catalog.json --format markdown

    Exit status: 0 the same meaning; 1 different; 2 a file is unreadable or invalid.
    """
    from streamt_datahub.artifact.load import load
    from streamt_datahub.review.diff.compare import diff
    from streamt_datahub.review.diff.report import diff_outcome

    def run() -> Outcome:
        difference = diff(load(old), load(new))
        as_markdown = report_format is ReportFormat.MARKDOWN
        return diff_outcome(difference, as_markdown, fail_on is FailOn.REMOVAL)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub diff", run, settings, REVIEW_CODES)


@commands.command(short_help="Write an export's lineage without some or all of its datasets.")
def select(
    context: typer.Context,
    file: ExportArgument,
    jobs_only: Annotated[
        bool, typer.Option("--jobs-only", help="Keep the flow and its jobs, and no dataset.")
    ] = False,
    skip_inputs: Annotated[
        bool,
        typer.Option("--skip-inputs", help="Drop the datasets that a job reads and none writes."),
    ] = False,
    output_file: OutputFileOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write a subset that keeps all lineage, and erases less of what others know of a topic.

    \b
    Example:
      streamt datahub select catalog.json --jobs-only --output-file jobs.json

    Exit status: 0 done; 2 a file is unreadable, invalid or cannot be written.
    """
    from streamt_datahub.artifact.load import load
    from streamt_datahub.mcp.canonical import canonical_bytes
    from streamt_datahub.review import select

    if jobs_only == skip_inputs:
        context.fail("Give exactly one of --jobs-only and --skip-inputs.")

    def run() -> Outcome:
        choose = select.jobs_only if jobs_only else select.skip_inputs
        proposals = choose(load(file, subset=False, other_aspects=False))
        return proposals_outcome(proposals, canonical_bytes(proposals), [], output_file)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub select", run, settings, REVIEW_CODES)


@commands.command(short_help="Draw an export's lineage for Mermaid or Graphviz.")
def graph(
    context: typer.Context,
    file: ExportArgument,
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
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="With --focus, stop after N jobs each way."),
    ] = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Draw topics, jobs and the lineage between them.

    \b
    Example:
      streamt datahub graph catalog.json --format dot | dot -Tsvg > lineage.svg

    Exit status: 0 done; 2 the file is unreadable or invalid, or does not hold the focus.
    """
    from streamt_datahub.artifact.load import load
    from streamt_datahub.review.graph.choose import graph

    if depth is not None and focus is None:
        context.fail("--depth needs --focus.")

    def run() -> Outcome:
        return graph(load(file), graph_format is GraphFormat.DOT, focus, depth)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub graph", run, settings, REVIEW_CODES)

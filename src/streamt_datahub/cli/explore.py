"""`impact` and `graph`, which answer questions about lineage as it is."""

from enum import Enum
from typing import Annotated

import typer

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
from streamt_datahub.cli.deliver import REVIEW_CODES, deliver
from streamt_datahub.cli.options import (
    EnvOption,
    OutputOption,
    QuietOption,
    ReportFileOption,
    VerboseOption,
    merge_global_options,
)
from streamt_datahub.cli.review import PathsArgument, ReportFormat, ReportFormatOption

commands = typer.Typer()

ColumnOption = Annotated[
    str | None,
    typer.Option("--column", metavar="COLUMN", parser=as_typed, help="Follow only this column."),
]


class GraphFormat(str, Enum):
    MERMAID = "mermaid"
    DOT = "dot"
    HTML = "html"


@commands.command(short_help="List what lies downstream of a topic or a column.")
def impact(
    context: typer.Context,
    of: Annotated[
        str, typer.Option(metavar="NAME", parser=as_typed, help="A model, a topic or a URN.")
    ],
    paths: PathsArgument = None,
    column: ColumnOption = None,
    report_format: ReportFormatOption = ReportFormat.TEXT,
    env: EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """List the jobs, columns, destinations and exposures downstream, with their owners.

    \b
    Example:
      streamt-datahub impact catalogs/*.json --of paid_orders --column email

    Exit status: 0 done; 2 a file is unreadable or invalid, or none holds the name.
    """
    from streamt_datahub.reports.impact import impact_outcome, named_columns, named_nodes
    from streamt_datahub.review.impact import impact
    from streamt_datahub.review.lineage import Lineage
    from streamt_datahub.workspace.inputs import load_inputs

    def run() -> Outcome:
        lineage = Lineage(load_inputs(paths or [], env))
        starts = named_nodes(lineage, of, "of")
        columns, warnings = named_columns(lineage, starts, column)
        answer, as_markdown = (
            impact(lineage, starts, columns),
            report_format is ReportFormat.MARKDOWN,
        )
        return impact_outcome(answer, lineage, of, column, as_markdown)._replace(warnings=warnings)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub impact", run, settings, REVIEW_CODES)


@commands.command(short_help="Draw the lineage as a page to explore, or for Mermaid or Graphviz.")
def graph(
    context: typer.Context,
    paths: PathsArgument = None,
    graph_format: Annotated[
        GraphFormat,
        typer.Option(
            "--format", help="html is one page that needs no network; dot is for Graphviz."
        ),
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
    output_file: ReportFileOption = None,
    env: EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Draw topics, jobs, destinations and exposures, with a box for each of several projects.

    \b
    Example:
      streamt-datahub graph --format html --output-file lineage.html
      streamt-datahub graph catalog.json --format dot | dot -Tsvg > lineage.svg

    Exit status: 0 done; 2 a file is unreadable or invalid, or none holds the focus.
    """
    from streamt_datahub.reports.graph import graph_outcome
    from streamt_datahub.reports.impact import named_columns, named_nodes
    from streamt_datahub.reports.page import graph_page
    from streamt_datahub.review.graph import choose
    from streamt_datahub.review.lineage import Lineage
    from streamt_datahub.workspace.inputs import load_inputs

    if focus is None and (depth, column) != (None, None):
        context.fail(f"{'--column' if depth is None else '--depth'} needs --focus.")
    if graph_format is GraphFormat.HTML and depth is not None:
        context.fail("--depth does not apply to html: the page holds everything.")

    def run() -> Outcome:
        lineage = Lineage(load_inputs(paths or [], env))
        focused = set() if focus is None else named_nodes(lineage, focus, "focus")
        columns, warnings = named_columns(lineage, focused, column)
        picture = choose(lineage, focused, columns, depth)
        outcome = graph_outcome(picture, lineage, graph_format is not GraphFormat.MERMAID, warnings)
        if graph_format is GraphFormat.HTML:
            outcome = graph_page(outcome, lineage, focused, columns)
        return outcome._replace(output_file=output_file)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub graph", run, settings, REVIEW_CODES)

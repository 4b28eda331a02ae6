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
from streamt_datahub.cli.review import PathsArgument

commands = typer.Typer()

ColumnOption = Annotated[
    str | None,
    typer.Option(
        "--column",
        metavar="COLUMN",
        parser=as_typed,
        help="Follow only this column, or this field: after.email.",
    ),
]


class ImpactFormat(str, Enum):
    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"


class GraphFormat(str, Enum):
    MERMAID = "mermaid"
    DOT = "dot"
    HTML = "html"


@commands.command(short_help="Say where a topic, a column or classified data goes, or comes from.")
def impact(
    context: typer.Context,
    paths: PathsArgument = None,
    of: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            parser=as_typed,
            help="A source, a model, PROJECT/NAME, a topic, a table or a URN.",
        ),
    ] = None,
    column: ColumnOption = None,
    upstream: Annotated[
        bool, typer.Option("--upstream", help="Say where it comes from instead.")
    ] = False,
    classified: Annotated[
        bool,
        typer.Option(
            "--classified",
            help="Follow data that is confidential or above: all, or that of --of and --column.",
        ),
    ] = False,
    report_format: Annotated[
        ImpactFormat,
        typer.Option(
            "--format", help="markdown suits a pull request's comment; csv needs --classified."
        ),
    ] = ImpactFormat.TEXT,
    env: EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """List the jobs, columns, destinations and exposures downstream, with their owners.

    \b
    Example:
      streamt-datahub impact --of order_changes --column after.email
      streamt-datahub impact --classified --format csv > personal-data.csv

    Exit status: 0 done; 2 a project or a file is unreadable or invalid, or none holds the name.
    """
    from streamt_datahub.reports import impact as report
    from streamt_datahub.reports.classified import Question, classified_outcome
    from streamt_datahub.review.data.places import map_data
    from streamt_datahub.review.impact import datasets_of, impact
    from streamt_datahub.review.lineage import Lineage
    from streamt_datahub.workspace.inputs import load_inputs

    if of is None and not classified:
        context.fail("Give --of, --classified or both.")
    if of is None and upstream:
        context.fail("--upstream needs --of.")
    if report_format is ImpactFormat.CSV and not classified:
        context.fail("--format csv needs --classified.")

    def run() -> Outcome:
        lineage = Lineage(each.with_error_jobs() for each in load_inputs(paths or [], env))
        starts = None if of is None else report.named_nodes(lineage, of, "of")
        if not classified and of is not None and starts:
            columns, warnings = report.named_columns(lineage, starts, column)
            answer = impact(lineage, starts, columns, upstream)
            as_markdown = report_format is ImpactFormat.MARKDOWN
            outcome = report.impact_outcome(answer, lineage, of, column, upstream, as_markdown)
        else:
            # An exposure has no columns of its own, and any of its inputs' may be asked about.
            has_columns = starts is None or datasets_of(lineage, starts)
            warnings = report.column_warnings(lineage, starts, column) if has_columns else []
            found = map_data(lineage, starts, column, upstream)
            question = Question(of, starts, column, upstream)
            outcome = classified_outcome(found, lineage, question, report_format.value)
        return outcome._replace(warnings=[*warnings, *outcome.warnings])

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

    Exit status: 0 done; 2 a project or a file is unreadable or invalid, or none holds the focus.
    """
    from streamt_datahub.reports.checked import check_pipelines
    from streamt_datahub.reports.graph import graph_outcome
    from streamt_datahub.reports.impact import named_columns, named_nodes
    from streamt_datahub.reports.page import graph_page
    from streamt_datahub.review.graph import choose
    from streamt_datahub.review.lineage import Lineage
    from streamt_datahub.review.rules import CAN_BE_IGNORED
    from streamt_datahub.workspace.inputs import load_inputs, split_paths
    from streamt_datahub.workspace.policies import find_policy

    if focus is None and (depth, column) != (None, None):
        context.fail(f"{'--column' if depth is None else '--depth'} needs --focus.")
    if graph_format is GraphFormat.HTML and depth is not None:
        context.fail("--depth does not apply to html: the page holds everything.")

    def run() -> Outcome:
        pipelines = load_inputs(paths or [], env)
        lineage = Lineage(each.with_error_jobs() for each in pipelines)
        focused = set() if focus is None else named_nodes(lineage, focus, "focus")
        columns, warnings = named_columns(lineage, focused, column)
        picture = choose(lineage, focused, columns, depth)
        outcome = graph_outcome(picture, lineage, graph_format is not GraphFormat.MERMAID, warnings)
        if graph_format is GraphFormat.HTML:
            projects = [each.path for each in pipelines if each.origin == "project"]
            policy = find_policy([*split_paths(paths or [])[0], *projects], CAN_BE_IGNORED)
            checked = check_pipelines(pipelines, policy)
            outcome = graph_page(outcome, lineage, checked, focused, columns)
        return outcome._replace(output_file=output_file)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub graph", run, settings, REVIEW_CODES)

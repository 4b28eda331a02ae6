"""`streamt datahub`. Each command imports its own code, so that an export never pays for it."""

from typing import Annotated

import typer

from streamt_datahub.cli.atomic import write_atomically
from streamt_datahub.cli.export import _data as export_data
from streamt_datahub.cli.settings import (
    OutputOption,
    QuietOption,
    VerboseOption,
    command_group,
    settle,
)
from streamt_datahub.mcp.canonical import canonical_bytes

datahub = command_group("Review an exported file: check, diff, select, graph.")

ExportArgument = Annotated[str, typer.Argument(metavar="FILE", help="An exported file.")]


@datahub.command(short_help="Validate exported files, and warn of what will hurt in DataHub.")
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
    """List every error in exported files, and warn of what is legal but will hurt in DataHub.

    \b
    Example:
      streamt datahub check catalog.json --against kafka.json

    Exit status: 0 valid; 1 an error or, with --strict, a warning; 2 a file cannot be read.
    """
    from streamt_datahub.cli.review_run import show, stopping_cleanly
    from streamt_datahub.review.check import check
    from streamt_datahub.review.check_report import check_outcome

    settings = settle(context, output, quiet, verbose)
    with stopping_cleanly("check", settings):
        outcome = check_outcome(check(files, subset, against), strict)
        show("check", outcome, settings)
    raise typer.Exit(outcome.exit_status)


@datahub.command(short_help="Write an export's lineage without some or all of its datasets.")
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
    output_file: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Write here, atomically, instead of to standard output."),
    ] = None,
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
    from streamt_datahub.cli.review_run import show, stopping_cleanly
    from streamt_datahub.review import select
    from streamt_datahub.review.artifact import load
    from streamt_datahub.review.outcome import Outcome

    if jobs_only == skip_inputs:
        context.fail("Give exactly one of --jobs-only and --skip-inputs.")
    settings = settle(context, output, quiet, verbose)
    with stopping_cleanly("select", settings):
        choose = select.jobs_only if jobs_only else select.skip_inputs
        proposals = choose(load(file, subset=False))
        content = canonical_bytes(proposals)
        if output_file is not None:
            write_atomically(output_file, content)
        text = content.decode() if output_file is None else ""
        show("select", Outcome(text, export_data(proposals, output_file)), settings)

"""`retire` and `select`, which make a metadata file from others."""

from typing import Annotated

import typer

from streamt_datahub.base.errors import ExportError, internal_error
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import ReviewError
from streamt_datahub.cli.deliver import REVIEW_CODES, deliver, proposals_outcome
from streamt_datahub.cli.options import (
    OutputFileOption,
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.plain import Json

writers = typer.Typer()

OldArgument = Annotated[
    str,
    typer.Argument(metavar="OLD", help="The file that was ingested last; it holds [] for none."),
]
NewArgument = Annotated[str, typer.Argument(metavar="NEW", help="The file to ingest next.")]


@writers.command(short_help="Write the removals that an ingest cannot express.")
def retire(
    context: typer.Context,
    old: OldArgument,
    new: NewArgument,
    force: Annotated[
        bool, typer.Option("--force", help="Allow retiring the flow, or most of its jobs.")
    ] = False,
    output_file: OutputFileOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write a file that takes out of DataHub what OLD put there and NEW lacks. Ingest it first.

    It soft-deletes jobs, dashboards and assertions, and takes our tags, owners and descriptions off
    datasets. It never deletes a dataset.

    \b
    Example:
      streamt-datahub retire main.json catalog.json --output-file retire.json

    Exit status: 0 done; 2 a file is unreadable, invalid or cannot be written, or --force is needed.
    """
    from streamt_datahub.datahub.jsonfile import is_same_file

    def run() -> Outcome:
        proposals = _retirement(old, new, force)
        if any(is_same_file(output_file or "", path) for path in (old, new)):
            raise ExportError("output_file", "this would replace OLD or NEW")
        return proposals_outcome(proposals, canonical_bytes(proposals), [], output_file)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub retire", run, settings, REVIEW_CODES)


def _retirement(old_path: str, new_path: str, force: bool) -> list[Json]:
    from streamt_datahub.datahub.read import load
    from streamt_datahub.datahub.retire import footprint, needs_force, retirement
    from streamt_datahub.datahub.validate import validate_retirement

    old, new = (footprint(load(path, may_be_empty=True).proposals) for path in (old_path, new_path))
    if old.format and new.format == 0:
        problem = "a plain export cannot follow a build, whose tags and owners it cannot replace"
        raise ReviewError("invalid-export", new_path, f"{problem}; is the order OLD NEW?")
    if not force and (reason := needs_force(old, new)):
        raise ReviewError("too-much-retired", "force", reason)
    proposals = retirement(old, new)
    if findings := validate_retirement(proposals):
        raise internal_error(findings)
    return proposals


@writers.command(short_help="Write a plain export without some or all of its datasets.")
def select(
    context: typer.Context,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A plain export. A build needs none.")
    ],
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
      streamt-datahub select catalog.json --jobs-only --output-file jobs.json

    Exit status: 0 done; 2 a file is unreadable, invalid or cannot be written.
    """
    from streamt_datahub.datahub.select import select

    if jobs_only == skip_inputs:
        context.fail("Give exactly one of --jobs-only and --skip-inputs.")

    def run() -> Outcome:
        proposals, warnings = select(file, jobs_only)
        return proposals_outcome(proposals, canonical_bytes(proposals), warnings, output_file)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub select", run, settings, REVIEW_CODES)

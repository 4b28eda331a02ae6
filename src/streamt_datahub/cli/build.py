"""`streamt-datahub init` and `build`."""

import json
import os
import shlex
from enum import Enum
from pathlib import Path
from typing import Annotated, cast

import typer

from streamt_datahub import api
from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed, os_cause
from streamt_datahub.base.text import escape
from streamt_datahub.cli import options
from streamt_datahub.cli.deliver import EXPORT_CODES, deliver, proposals_outcome
from streamt_datahub.cli.options import (
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)
from streamt_datahub.datahub.identities import check_options

commands = typer.Typer()


class FileFormat(str, Enum):
    DATAHUB = "datahub"
    OPENLINEAGE = "openlineage"


@commands.command(short_help="Write a first datahub.yml, the settings of `build`.")
def init(
    context: typer.Context,
    catalog_id: options.CatalogIdOption = None,
    fabric: options.FabricOption = None,
    kafka_platform_instance: options.KafkaInstanceOption = None,
    gateway_platform_id: options.GatewayPlatformOption = None,
    gateway_platform_instance: options.GatewayInstanceOption = None,
    project_dir: options.ProjectDirOption = ".",
    env: options.EnvOption = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write datahub.yml beside stream_project.yml. An existing file is never replaced.

    Its comments list the project's clusters, owners, sinks and environments, ready to fill in.

    \b
    Example:
      streamt-datahub init --catalog-id payments --fabric PROD

    Exit status: 0 written; 1 refused (E508); 2 wrong usage.
    """

    def run() -> Outcome:
        from streamt_datahub.workspace.init import Identity, create_config

        gateway = gateway_platform_id, gateway_platform_instance
        identity = Identity(
            cast(str, catalog_id), cast(str, fabric), kafka_platform_instance, *gateway
        )
        check_options(*identity, api.FLAGS)
        path, environment = create_config(project_dir, identity, env)
        option = "" if environment is None else f" --env {shlex.quote(environment)}"
        text = f"Wrote {as_typed(path)}. Complete it, then run `streamt-datahub build{option}`."
        return Outcome(f"{escape(text)}\n".encode(), lambda: {"config_file": as_typed(path)})

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub init", run, settings, EXPORT_CODES)


@commands.command(short_help="Write lineage, owners, tags and columns for a shared DataHub.")
def build(
    context: typer.Context,
    project_dir: options.ProjectDirOption = ".",
    env: options.EnvOption = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Read this in place of the project's datahub.yml."),
    ] = None,
    neighbours: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="PATH",
            help="A folder of other projects, or another project's build. May be repeated.",
        ),
    ] = None,
    output_file: options.OutputFileOption = None,
    file_format: Annotated[
        FileFormat,
        typer.Option("--format", help="openlineage writes JSON Lines, for other catalogs."),
    ] = FileFormat.DATAHUB,
    event_time: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="The time of OpenLineage events, such as 2026-01-31T12:00:00Z. "
            "[default: $SOURCE_DATE_EPOCH]",
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if --output-file is out of date.")
    ] = False,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write a project as a DataHub metadata file whose ingest keeps what others wrote.

    It holds topics, jobs, sinks' destinations, exposures, owners, tags and column lineage, as
    datahub.yml says. Nothing is sent anywhere, and the same project always gives the same bytes.

    \b
    Example:
      streamt-datahub build --output-file catalog.json

    Exit status: 0 built or up to date; 1 refused or out of date (E508); 2 wrong usage.
    """
    if check and output_file is None:
        context.fail("--check needs --output-file.")
    if event_time is not None and file_format is not FileFormat.OPENLINEAGE:
        context.fail("--event-time needs --format openlineage.")

    def run() -> Outcome:
        others, written = neighbours or [], None if check else output_file
        if file_format is FileFormat.OPENLINEAGE:
            outcome = _events_outcome(project_dir, env, config, others, event_time, written)
        else:
            result = api.build(project_dir, env=env, config=config, neighbours=others)
            outcome = proposals_outcome(result.proposals, result.content, result.warnings, written)
        options.refuse_project_file(output_file, project_dir, config)
        if check:
            _refuse_outdated(Path(cast(str, output_file)), outcome.content)
            outcome = outcome._replace(content=b"")
        return outcome._replace(groups_warnings=True)

    settings = merge_global_options(context, output, quiet, verbose)
    deliver("datahub build", run, settings, EXPORT_CODES)


def _events_outcome(
    folder: str,
    env: str | None,
    config: str | None,
    neighbours: list[str],
    event_time: str | None,
    output_file: str | None,
) -> Outcome:
    from streamt_datahub import openlineage
    from streamt_datahub.workspace.builds import resolve_beside
    from streamt_datahub.workspace.load import load_project

    time = openlineage.event_time(event_time, os.environ.get("SOURCE_DATE_EPOCH"))
    project = load_project(folder, env, config, for_catalog=True, among_others=bool(neighbours))
    settings = project.settings
    pipeline = resolve_beside([project], neighbours, env, "project")[0]
    events, warnings = openlineage.build_events(
        pipeline, settings.openlineage, time, settings.choices.column_lineage
    )
    content, warnings = openlineage.json_lines(events), sorted([*pipeline.warnings, *warnings])

    def data() -> dict[str, object]:
        return {
            "standard": "OpenLineage",
            # Read back, so that their keys are in the file's order.
            "events": [json.loads(line) for line in content.splitlines()],
            "counts": {"events": len(events)},
            "output_file": output_file and as_typed(output_file),
        }

    return Outcome(content, data, warnings, output_file=output_file)


def _refuse_outdated(path: Path, content: bytes) -> None:
    try:
        if not os.path.isfile(path):
            problem = "the file is missing, or is no regular file"
        # With core.autocrlf=true, Git checks the file out with CRLF, at most twice as large.
        elif path.stat().st_size > 2 * len(content) or _with_lf(path) != content:
            problem = "the file differs from what the project builds"
        else:
            return
    except OSError as error:
        raise ExportError("output_file", f"cannot read the file: {os_cause(error)}") from None
    raise ExportError("output_file", f"{problem}; run this command without --check")


def _with_lf(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")

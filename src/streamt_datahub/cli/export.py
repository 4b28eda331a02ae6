"""`streamt docs datahub`."""

import os
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from streamt_datahub.api import Export, export
from streamt_datahub.cli.atomic import write_atomically
from streamt_datahub.cli.report import Json, as_json, envelope, report_error, report_warnings
from streamt_datahub.cli.settings import (
    OutputOption,
    QuietOption,
    Settings,
    VerboseOption,
    command_group,
    settle,
)
from streamt_datahub.cli.streams import write_stdout
from streamt_datahub.errors import ExportError, internal_error
from streamt_datahub.mcp.urns import FABRICS
from streamt_datahub.mcp.validate.aspects import ASPECTS
from streamt_datahub.system import as_typed

_COMMAND = "docs datahub"

docs = command_group("Export a project's metadata.")


def _option(metavar: str, help_text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help_text, show_default=False)


def _identity(metavar: str, help_text: str, *flags: str) -> Any:
    """An option that ends up in the export, and so must read alike in every locale."""
    return typer.Option(*flags, metavar=metavar, help=help_text, parser=as_typed)


@docs.command(short_help="Write the project as a DataHub 1.7.0 metadata file.")
def datahub(
    context: typer.Context,
    catalog_id: Annotated[
        str | None,
        _identity(
            "ID",
            "Required. A stable ID of your choice for this project and environment. It names the "
            "DataFlow, so changing it moves every job.",
        ),
    ] = None,
    fabric: Annotated[
        str | None,
        _identity("NAME", f"Required. DataHub's environment: {', '.join(FABRICS)}."),
    ] = None,
    kafka_platform_instance: Annotated[
        str | None,
        _identity(
            "ID",
            "The platform_instance of your DataHub Kafka source. Leave it out if that source has "
            "none, or the URNs will not meet.",
        ),
    ] = None,
    gateway_platform_id: Annotated[
        str | None,
        _identity(
            "ID", "The DataHub platform of Gateway virtual topics. Required if there are any."
        ),
    ] = None,
    gateway_platform_instance: Annotated[
        str | None, _identity("ID", "That platform's instance. Goes with --gateway-platform-id.")
    ] = None,
    output_file: Annotated[
        str | None,
        _option(
            "PATH",
            "Write here, atomically, instead of to standard output. DataHub needs the name to "
            "end in .json.",
        ),
    ] = None,
    project_dir: Annotated[
        str,
        _option("PATH", "The folder with stream_project.yml. [default: .]", "--project-dir", "-p"),
    ] = ".",
    env: Annotated[
        str | None,
        _identity("NAME", "A file in environments/. [default: $STREAMT_ENV]", "--env", "-e"),
    ] = None,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Write a project's topics, jobs and lineage as a DataHub 1.7.0 metadata file.

    Nothing is sent anywhere, and no secret is needed. The same project always gives the same bytes.

    \b
    Example:
      streamt docs datahub --catalog-id payments --fabric PROD --output-file catalog.json

    Exit status: 0 exported, with or without warnings; 1 refused (E508); 2 wrong usage.
    """
    settings = settle(context, output, quiet, verbose)
    try:
        result = export(
            project_dir,
            # A missing one is an E508 like any other, so export() reports it and typer does not.
            catalog_id=cast(str, catalog_id),
            fabric=cast(str, fabric),
            kafka_platform_instance=kafka_platform_instance,
            gateway_platform_id=gateway_platform_id,
            gateway_platform_instance=gateway_platform_instance,
            env=env,
        )
        if output_file is not None:
            _refuse_project_file(output_file, project_dir)
        _deliver(result, output_file, settings)
    except Exception as error:  # Any other exception's text or traceback might quote a secret.
        report_error(
            _COMMAND, error if isinstance(error, ExportError) else internal_error(), settings
        )
        raise typer.Exit(1) from None


def _refuse_project_file(output_file: str, project_dir: str) -> None:
    """A slip of tab completion must not replace the project with its export."""
    if output_file.endswith((".yml", ".yaml", ".j2")) and os.path.isfile(output_file):
        target = Path(output_file).resolve()
        if Path(project_dir).resolve() in target.parents:
            raise ExportError("output_file", "this would replace a file of the project")


def _deliver(result: Export, output_file: str | None, settings: Settings) -> None:
    printed = b""
    if settings.as_json and not settings.quiet:
        warnings = [as_json(warning) for warning in result.warnings]
        printed = envelope(_COMMAND, export_data(result.proposals, output_file), [], warnings)
    elif output_file is None and not settings.quiet:
        printed = result.content

    if output_file is not None:
        write_atomically(output_file, result.content)
    if printed:
        write_stdout(printed)
    if not settings.as_json and not settings.quiet:
        report_warnings(result.warnings, settings)


def export_data(proposals: list[Json], output_file: str | None) -> Json:
    urns: dict[str, set[str]] = {entity_type: set() for entity_type in ASPECTS}
    aspects = {name: 0 for names in ASPECTS.values() for name in names}
    for proposal in proposals:
        urns[proposal["entityType"]].add(proposal["entityUrn"])
        aspects[proposal["aspectName"]] += 1
    return {
        "standard": "DataHub MCP",
        "release": "1.7.0",
        "api_version": "MetadataChangeProposal",
        "proposals": proposals,
        "counts": {
            "proposals": len(proposals),
            "entities": {entity_type: len(found) for entity_type, found in urns.items()},
            "aspects": aspects,
        },
        "output_file": output_file and as_typed(output_file),
    }

"""`streamt docs datahub`."""

from typing import cast

import typer

from streamt_datahub.api import export
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.cli import options
from streamt_datahub.cli.deliver import EXPORT_CODES, deliver, proposals_outcome
from streamt_datahub.cli.options import (
    OutputOption,
    QuietOption,
    VerboseOption,
    command_group,
    merge_global_options,
)

group = command_group("Export a project's metadata.")


@group.command(short_help="Write the project as a DataHub 1.7.0 metadata file.")
def datahub(
    context: typer.Context,
    catalog_id: options.CatalogIdOption = None,
    fabric: options.FabricOption = None,
    kafka_platform_instance: options.KafkaInstanceOption = None,
    gateway_platform_id: options.GatewayPlatformOption = None,
    gateway_platform_instance: options.GatewayInstanceOption = None,
    output_file: options.OutputFileOption = None,
    project_dir: options.ProjectDirOption = ".",
    env: options.EnvOption = None,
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

    def run() -> Outcome:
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
        options.refuse_project_file(output_file, project_dir)
        return proposals_outcome(result.proposals, result.content, result.warnings, output_file)

    deliver(
        "docs datahub", run, merge_global_options(context, output, quiet, verbose), EXPORT_CODES
    )

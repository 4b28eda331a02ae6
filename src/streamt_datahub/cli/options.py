"""The options of the commands that read a project."""

import os
from typing import Annotated, Any

import typer

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed, real_path
from streamt_datahub.mcp.urns import FABRICS


def _identity(metavar: str, help_text: str, *flags: str) -> Any:
    """An option that ends up in the export, and so must read alike in every locale."""
    return typer.Option(*flags, metavar=metavar, help=help_text, parser=as_typed)


CatalogIdOption = Annotated[
    str | None,
    _identity(
        "ID",
        "Required. A stable ID of your choice for this project and environment. It names the "
        "DataFlow, so changing it changes every job's URN.",
    ),
]
FabricOption = Annotated[
    str | None, _identity("NAME", f"Required. DataHub's environment: {', '.join(FABRICS)}.")
]
KafkaInstanceOption = Annotated[
    str | None,
    _identity(
        "ID",
        "The platform_instance of your DataHub Kafka source. Leave it out if that source has "
        "none, or the URNs will not match.",
    ),
]
GatewayPlatformOption = Annotated[
    str | None,
    _identity("ID", "The DataHub platform of Gateway virtual topics. Required if there are any."),
]
GatewayInstanceOption = Annotated[
    str | None, _identity("ID", "That platform's instance. Goes with --gateway-platform-id.")
]
EnvOption = Annotated[
    str | None,
    _identity("NAME", "The environment to use. [default: $STREAMT_ENV]", "--env", "-e"),
]
ProjectDirOption = Annotated[
    str,
    typer.Option(
        "--project-dir",
        "-p",
        metavar="PATH",
        help="The folder with stream_project.yml. [default: .]",
        show_default=False,
    ),
]
OutputFileOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="Write here, atomically, instead of to standard output. DataHub needs the name to "
        "end in .json.",
    ),
]


def refuse_project_file(
    output_file: str | None, project_dir: str, config: str | None = None
) -> None:
    """A mistake in tab completion must not replace the project with its export."""
    if output_file is None or not os.path.isfile(output_file):
        return
    target = real_path(output_file, "output_file")
    is_source = output_file.endswith((".yml", ".yaml", ".j2"))
    is_config = config is not None and os.path.samefile(config, target)
    if is_config or (is_source and real_path(project_dir, "project_dir") in target.parents):
        raise ExportError("output_file", "this would replace a file of the project")

"""The options that several commands share. The global ones may stand before a command or after."""

import os
from enum import Enum
from typing import Annotated, Any, NamedTuple

import typer

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed, real_path
from streamt_datahub.datahub.urns import FABRICS
from streamt_datahub.version import __version__


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"


OutputOption = Annotated[
    Format | None,
    typer.Option("--output", "-o", help="json wraps the result in an envelope. [default: text]"),
]
QuietOption = Annotated[
    bool, typer.Option("--quiet", "-q", help="Print no result or warning; still write files.")
]
VerboseOption = Annotated[
    bool, typer.Option("--verbose", "-v", help="Name the project's file behind a fault.")
]


class Settings(NamedTuple):
    as_json: bool = False
    quiet: bool = False
    verbose: bool = False


def merge_global_options(
    context: typer.Context, output: Format | None, quiet: bool, verbose: bool
) -> Settings:
    """Add one level's global options to those before it. The last --output wins."""
    earlier = context.obj or Settings()
    as_json = earlier.as_json if output is None else output is Format.JSON
    context.obj = settings = Settings(as_json, quiet or earlier.quiet, verbose or earlier.verbose)
    return settings


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"streamt-datahub {__version__}")
        raise typer.Exit


_VersionOption = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def command_group(help_text: str, cls: type[typer.core.TyperGroup] | None = None) -> typer.Typer:
    """Make a group of commands that takes the global options too."""
    group = typer.Typer(
        cls=cls,
        help=help_text,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        no_args_is_help=True,
        rich_markup_mode=None,
    )

    @group.callback()
    def take_global_options(
        context: typer.Context,
        output: OutputOption = None,
        quiet: QuietOption = False,
        verbose: VerboseOption = False,
        version: _VersionOption = False,
    ) -> None:
        merge_global_options(context, output, quiet, verbose)

    return group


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

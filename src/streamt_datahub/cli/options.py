"""The options that several commands share. The global ones may stand before a command or after."""

import os
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed, real_path
from streamt_datahub.datahub.urns import FABRICS
from streamt_datahub.version import __version__


class OutputFormat(str, Enum):
    TEXT = "text"
    JSON = "json"


OutputOption = Annotated[
    OutputFormat | None,
    typer.Option("--output", "-o", help="json wraps the result in an envelope. [default: text]"),
]
QuietOption = Annotated[
    bool, typer.Option("--quiet", "-q", help="Print no result or warning; still write files.")
]
VerboseOption = Annotated[
    bool, typer.Option("--verbose", "-v", help="Name the file, or our code, behind a fault.")
]


class GlobalOptions(NamedTuple):
    as_json: bool = False
    quiet: bool = False
    verbose: bool = False


def merge_global_options(
    context: typer.Context, output: OutputFormat | None, quiet: bool, verbose: bool
) -> GlobalOptions:
    """Add one level's global options to those before it. The last --output wins."""
    earlier = context.obj or GlobalOptions()
    as_json = earlier.as_json if output is None else output is OutputFormat.JSON
    context.obj = settings = GlobalOptions(
        as_json, quiet or earlier.quiet, verbose or earlier.verbose
    )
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
ReportFileOption = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Write here, atomically, instead of to standard output."),
]
OutputFileOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="Write here, atomically, instead of to standard output. DataHub needs the name to "
        "end in .json.",
    ),
]


_PROJECT_FILES = ("stream_project.yml", "stream_project.yaml")
_PROJECT_FOLDERS = ("sources", "models", "exposures", "environments", "tests", "macros")
_SOURCE_SUFFIXES = (".yml", ".yaml", ".j2")


def refuse_project_file(
    output_file: str | None, project_dir: str | None = None, config: str | None = None
) -> None:
    """Refuse an output that is, or links to, a file that people write for any project.

    `deliver` does this for every command. One that knows its project calls it too, which also
    protects that project's other YAML, the files that it links to, and a `config` of any name.
    """
    if output_file is None or not os.path.isfile(output_file):
        return
    names = list(_names_of(output_file))
    inputs = [] if config is None else [Path(config)]
    if project_dir is not None:
        project = real_path(project_dir, "project_dir")
        inputs += [name for name in names if project in name.parents and _is_source(name)]
        patterns = "*", *(f"{folder}/*" for folder in _PROJECT_FOLDERS)
        links = (path for each in patterns for path in project.glob(each) if os.path.islink(path))
        inputs += filter(_is_read_by_a_project, links)
    is_input = any(os.path.isfile(each) and os.path.samefile(each, output_file) for each in inputs)
    if is_input or any(map(_is_read_by_a_project, names)):
        raise ExportError("output_file", "this would replace a file of the project")


def _names_of(file: str) -> Iterator[Path]:
    """Yield each path by which the links lead to an existing file, the typed one first."""
    while True:
        resolved = real_path(os.path.dirname(file), "output_file") / os.path.basename(file)
        yield from (Path(os.path.abspath(file)), resolved)
        if not resolved.is_symlink():
            return
        file = os.path.join(resolved.parent, os.readlink(resolved))


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in _SOURCE_SUFFIXES


def _is_read_by_a_project(path: Path) -> bool:
    # In lower case, since some file systems give the same file for any case.
    if path.name.lower() in (*_PROJECT_FILES, "datahub.yml") or path.suffix.lower() == ".avsc":
        return True
    return any(
        os.path.isfile(folder.parent / project_file)
        for folder in path.parents
        if folder.name.lower() in _PROJECT_FOLDERS
        # A macro may include a file of any name.
        and (_is_source(path) or (folder.name.lower() == "macros" and path.suffix != ".json"))
        for project_file in _PROJECT_FILES
    )

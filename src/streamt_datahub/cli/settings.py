"""The global options, which may stand before a command or after it."""

from enum import Enum
from typing import Annotated, NamedTuple

import typer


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


def command_group(help_text: str) -> typer.Typer:
    """A group of commands that takes the global options too."""
    group = typer.Typer(help=help_text, no_args_is_help=True, rich_markup_mode=None)

    @group.callback()
    def take_global_options(
        context: typer.Context,
        output: OutputOption = None,
        quiet: QuietOption = False,
        verbose: VerboseOption = False,
    ) -> None:
        merge_global_options(context, output, quiet, verbose)

    return group

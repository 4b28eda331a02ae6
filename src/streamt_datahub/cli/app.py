"""Assembles the commands, and turns whatever happens into an exit status."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

from streamt_datahub.cli.deliver import stdout_error, write_stderr
from streamt_datahub.cli.options import (
    OutputOption,
    QuietOption,
    VerboseOption,
    merge_global_options,
)
from streamt_datahub.version import __version__

_GROUP_MODULES = {"docs": "streamt_datahub.cli.export", "datahub": "streamt_datahub.cli.datahub"}


class _LazyGroups(typer.core.TyperGroup):
    """Imports only the group that is asked for; all of them for a suggestion after a mistake."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_GROUP_MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in _GROUP_MODULES else _GROUP_MODULES:
            if name not in self.commands:
                self.commands[name] = typer.main.get_group(
                    import_module(_GROUP_MODULES[name]).group
                )
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_LazyGroups,
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"streamt-datahub {__version__}")
        raise typer.Exit


@app.callback()
def streamt(
    context: typer.Context,
    output: OutputOption = None,
    quiet: QuietOption = False,
    verbose: VerboseOption = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Export a streamt project to DataHub, offline, and review the file before you ingest it.

    Start with: streamt datahub --help
    """
    merge_global_options(context, output, quiet, verbose)


@cache
def _command() -> Any:
    return typer.main.get_command(app)


def run(argv: Sequence[str] | None, finish: Callable[[int], int]) -> int:
    """`finish` gets the exit status before the command's result is freed."""
    try:
        # On Windows, typer would expand * and $VAR in the arguments, and an ID must stay exact.
        _command().main(argv, prog_name="streamt", windows_expand_args=False)
    except SystemExit as stop:
        return finish(int(stop.code or 0))
    except OSError as error:  # The commands report their own, so this is --help or --version.
        write_stderr(f"ERROR: {stdout_error(error)}\n")
        with suppress(OSError):  # Or Python would try the buffered text again when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0

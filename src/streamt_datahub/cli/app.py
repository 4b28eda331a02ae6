"""Assembles the commands, and turns whatever happens into an exit status."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import typer

from streamt_datahub.cli.deliver import stdout_error, write_stderr
from streamt_datahub.cli.options import command_group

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


_STREAMT = command_group(
    """Export a streamt project to DataHub, and follow its columns from source to warehouse.

    Start with: streamt datahub --help
    """,
    _LazyGroups,
)


@cache
def _executable(name: str) -> Any:
    group = _STREAMT if name == "streamt" else import_module(_GROUP_MODULES["datahub"]).group
    return typer.main.get_command(group)


def run(name: str, argv: Sequence[str] | None, finish: Callable[[int], int]) -> int:
    """Run an executable. `finish` gets the exit status before the command's result is freed."""
    try:
        # On Windows, typer would expand * and $VAR in the arguments, and an ID must stay exact.
        _executable(name).main(argv, prog_name=name, windows_expand_args=False)
    except SystemExit as stop:
        return finish(int(stop.code or 0))
    except OSError as error:  # The commands report their own, so this is --help or --version.
        write_stderr(f"ERROR: {stdout_error(error)}\n")
        with suppress(OSError):  # Or Python would try the buffered text again when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0

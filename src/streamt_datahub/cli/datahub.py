"""The commands of `streamt-datahub`, which are also the group `streamt datahub`."""

import re
from typing import Any

import typer

from streamt_datahub.cli import build, explore, publish, review
from streamt_datahub.cli.options import command_group

# In the order of a user's work. A command that is named in neither follows the everyday ones.
_EVERYDAY = ("init", "graph", "impact", "check", "diff", "publish", "build")
_FOR_FILES = ("retire", "select")
_START_OF_EXAMPLE = re.compile(r"^( +)streamt[- ]datahub(?= )", re.MULTILINE)


class _Commands(typer.core.TyperGroup):
    """Lists the commands under two headings, and writes examples with the name that was typed."""

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        _name_examples(self, ctx.command_path)
        super().format_help_text(ctx, formatter)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if command := super().get_command(ctx, cmd_name):
            _name_examples(command, ctx.command_path)
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = [name for name in self.commands if name not in _EVERYDAY + _FOR_FILES]
        sections = {"Commands": [*_EVERYDAY, *others], "Commands for metadata files": _FOR_FILES}
        for heading, names in sections.items():
            listed = [name for name in names if name in self.commands]
            with formatter.section(heading):
                formatter.write_dl([(name, self.commands[name].short_help) for name in listed])


def _name_examples(command: Any, typed_name: str) -> None:
    command.help = _START_OF_EXAMPLE.sub(rf"\1{typed_name}", command.help or "")


group = command_group(
    """Follow a streamt project's columns, see whom a change breaks, and tell DataHub.

    \b
    Each command's help has an example:
      streamt-datahub diff --help
    """,
    _Commands,
)
group.add_typer(build.commands)
group.add_typer(publish.commands)
group.add_typer(review.commands)
group.add_typer(explore.commands)

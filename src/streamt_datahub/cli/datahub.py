"""The group `streamt datahub`."""

from streamt_datahub.cli import build, review
from streamt_datahub.cli.options import command_group

group = command_group("Build a project's metadata file, and review it before you ingest it.")
group.add_typer(build.commands)
group.add_typer(review.commands)

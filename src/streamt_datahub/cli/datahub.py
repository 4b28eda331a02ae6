"""The group `streamt datahub`."""

from streamt_datahub.cli import review
from streamt_datahub.cli.settings import command_group

group = command_group("Review an exported file before you ingest it.")
group.add_typer(review.commands)

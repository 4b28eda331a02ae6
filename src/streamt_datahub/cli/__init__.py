"""The `streamt` command."""

from streamt_datahub.cli.app import main

__all__ = ["main"]

"""The official `datahub` command, without the version check that reaches for the internet."""

from collections.abc import Sequence
from typing import Any

import datahub.entrypoints
import datahub.upgrade.upgrade


async def _no_version_stats(server: Any = None) -> None:
    return None


def run_datahub(arguments: Sequence[str]) -> int:
    datahub.upgrade.upgrade._retrieve_version_stats = _no_version_stats
    try:
        datahub.entrypoints.main(args=list(arguments), prog_name="datahub")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0

"""Reads a DataHub Lite database back."""

from pathlib import Path
from typing import Any

from datahub.lite.lite_util import get_datahub_lite


def read_lite(database: Path) -> dict[str, dict[str, Any]]:
    """URN to aspect name to that aspect's `json` and its `version`, which counts its changes."""
    config = {"file": str(database), "options": {"autoinstall_known_extensions": False}}
    lite: Any = get_datahub_lite({"type": "duckdb", "config": config}, read_only=True)
    entities: dict[str, dict[str, Any]] = {}
    for urn in list(lite.list_ids()):
        entities[urn] = {}
        for name, aspect in lite.get(urn, None, details=True).items():
            if name != "urn":
                version = aspect.pop("__systemMetadata")["properties"]["sysVersion"]
                entities[urn][name] = {"json": aspect, "version": version}
    return entities

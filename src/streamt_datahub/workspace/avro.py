"""Reads sources' Avro schemas, inline or from a folder, as the records of their topics."""

from pathlib import Path

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Details
from streamt_datahub.model import Record


def read_schemas(
    catalog: Catalog, details: Details, folder: Path | None, warnings: list[Diagnostic]
) -> dict[str, Record]:
    """By the source's name. A schema that cannot be read gets a warning and no entry."""
    return {}  # PENDING

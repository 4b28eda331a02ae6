"""Export a streamt project as a DataHub metadata file. Only the names below are public."""

from streamt_datahub.api import Export, build, export
from streamt_datahub.base.diagnostic import Diagnostic as ExportWarning
from streamt_datahub.base.errors import ExportError

__all__ = ["Export", "ExportError", "ExportWarning", "build", "export"]

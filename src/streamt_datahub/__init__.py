"""Export a streamt project as a DataHub metadata file. Only the names below are public."""

# Imported on first use: the command must start, and catch a Ctrl-C, before anything slow loads.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from streamt_datahub.api import Export, build, export
    from streamt_datahub.base.errors import Diagnostic as ExportWarning
    from streamt_datahub.base.errors import ExportError

__all__ = ["Export", "ExportError", "ExportWarning", "build", "export"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from streamt_datahub import api

        return getattr(api, "Diagnostic" if name == "ExportWarning" else name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

"""Collects what is wrong with a project's settings, of which some stops a build and no review."""

from dataclasses import dataclass, field

from streamt_datahub.base.errors import Diagnostic, ExportError, without_position


@dataclass
class Problems:
    # Whether the project is loaded to be written to a catalog.
    for_catalog: bool
    warnings: list[Diagnostic] = field(default_factory=list)
    _build_errors: list[ExportError] = field(default_factory=list)

    def stop_build(self, error: ExportError) -> None:
        """Raise an error in a setting that only a catalog needs, unless this is a review."""
        if self.for_catalog:
            raise error from None
        self._build_errors.append(error)

    def build_warnings(self) -> list[Diagnostic]:
        """A warning for each error that would have stopped a build."""
        return [
            Diagnostic(
                error.location,
                "W000_WARNING",
                f"`build` and `publish` refuse the project: {without_position(error.message)}",
                error._places,
                cause="build-refused",
                subject=error.location.rpartition("/")[2],
            )
            for error in self._build_errors
        ]

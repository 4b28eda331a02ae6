"""What stops a command."""

from streamt_datahub.base.diagnostic import Place
from streamt_datahub.base.text import escape, shorten

_LOCATION_LENGTH = 300


class ExportError(Exception):
    """The project or the options cannot be exported exactly.

    `code`, `location` and `message` are safe to show: they quote nothing but names.
    """

    code = "E508_DATAHUB_INVALID"

    def __init__(self, location: str, message: str, places: tuple[Place, ...] = ()) -> None:
        super().__init__(location, message, places)
        self.location = escape(shorten(location, _LOCATION_LENGTH))
        self.message = message
        self._places = places

    def __str__(self) -> str:
        return f"{self.code} {self.location}: {self.message}"

    def __repr__(self) -> str:
        return f"ExportError({self.location!r}, {self.message!r})"


def error_at(location: str, problem: str, place: Place, *others: Place) -> ExportError:
    """An error in a file: adds the position and, where needed, how to learn the file's name."""
    notes = [f"line {place.line}, column {place.column}"] if place.line else []
    if not location.startswith(("sources/", "models/", "config")):
        notes.append("--verbose names the file")
    message = f"{problem} ({'; '.join(notes)})" if notes else problem
    return ExportError(location, message, (place, *others))


def internal_error() -> ExportError:
    return ExportError(
        "internal", "this is a bug in streamt-datahub, not in your files; please report it"
    )

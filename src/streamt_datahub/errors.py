"""The one error type and the one warning type."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from streamt_datahub.text import escape, shorten

_LOCATION_LENGTH = 300


class Place(NamedTuple):
    """A spot in a project's file, counted from 1. Only --verbose ever shows the file."""

    file: str
    line: int = 0
    column: int = 0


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


@dataclass(frozen=True, order=True, slots=True)
class ExportWarning:
    """Something in the project that the export leaves out. Sorts as the contract asks."""

    location: str
    code: str
    message: str
    _places: tuple[Place, ...] = field(default=(), compare=False, repr=False)


def error_at(location: str, problem: str, place: Place, *others: Place) -> ExportError:
    """An error in a file: adds the position and, where needed, how to learn the file's name."""
    notes = [f"line {place.line}, column {place.column}"] if place.line else []
    if not location.startswith(("sources/", "models/")):
        notes.append("--verbose names the file")
    message = f"{problem} ({'; '.join(notes)})" if notes else problem
    return ExportError(location, message, (place, *others))


def ignored(location: str, message: str, place: Place) -> ExportWarning:
    """The warning for input that has no part in the export."""
    return ExportWarning(location, "W000_WARNING", message, (place,))


def once_each(warnings: Iterable[ExportWarning]) -> list[ExportWarning]:
    """One warning for each location and cause, which knows every place where it arose."""
    places: dict[ExportWarning, list[Place]] = {}
    for warning in warnings:
        places.setdefault(warning, []).extend(warning._places)
    return [replace(warning, _places=tuple(found)) for warning, found in places.items()]


def internal_error() -> ExportError:
    return ExportError(
        "internal", "this is a bug in streamt-datahub, not in the project; please report it"
    )

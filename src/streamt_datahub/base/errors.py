"""Warnings, findings and errors, with the place in a file that each is about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from streamt_datahub.base.text import escape, shorten


class Place(NamedTuple):
    """A position in a project's file, counted from 1. Only --verbose ever shows the file."""

    file: str
    line: int = 0
    column: int = 0


@dataclass(frozen=True, order=True, slots=True)
class Diagnostic:
    """A warning or a finding.

    `location`, `code` and `message` are safe to show, and sort as the specification asks.
    """

    location: str
    code: str
    message: str
    _places: tuple[Place, ...] = field(default=(), compare=False, repr=False)
    # Only what is found in an exported file has these three.
    fix: str | None = field(default=None, compare=False, repr=False)
    file: str | None = field(default=None, compare=False, repr=False)
    urn: str | None = field(default=None, compare=False, repr=False)
    # It warns of a name that took in the next line, so no error may quote that name.
    _is_folded_name: bool = field(default=False, compare=False, repr=False)
    # Only what `check` finds has these two. The id is the same on every run.
    id: str | None = field(default=None, compare=False, repr=False)
    _is_error: bool = field(default=False, compare=False, repr=False)
    # Tells the warnings of one code apart without their text: a slug such as "unknown-key", and
    # the column or key that it is about, if a declaration can have several such warnings.
    cause: str = field(default="", compare=False, repr=False)
    subject: str = field(default="", compare=False, repr=False)


def general_warning(
    location: str, message: str, place: Place, cause: str, subject: str = ""
) -> Diagnostic:
    """The warning for input that is ignored, or is probably not what its author meant."""
    return Diagnostic(location, "W000_WARNING", message, (place,), cause=cause, subject=subject)


def deployment_warning(
    location: str, message: str, place: Place, cause: str, subject: str = ""
) -> Diagnostic:
    """The warning for input that streamt deploys otherwise than it reads."""
    code = "W902_NOT_DEPLOYED_AS_WRITTEN"
    return Diagnostic(location, code, message, (place,), cause=cause, subject=subject)


def merge_repeats(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One warning for each location and cause, with every place where it arose."""
    places: dict[Diagnostic, list[Place]] = {}
    for warning in warnings:
        places.setdefault(warning, []).extend(warning._places)
    return [replace(warning, _places=tuple(found)) for warning, found in places.items()]


_LOCATION_LENGTH = 300


class ExportError(Exception):
    """The project or the options cannot be exported exactly.

    `code`, `location` and `message` are safe to show: they quote nothing but names.
    """

    code = "E508_DATAHUB_INVALID"
    # What our validator found in our own output. Only --verbose shows it.
    _finding_codes: tuple[str, ...] = ()

    def __init__(self, location: str, message: str, places: tuple[Place, ...] = ()) -> None:
        super().__init__(location, message, places)
        self.location = escape(shorten(location, _LOCATION_LENGTH))
        self.message = message
        self._places = places

    def __str__(self) -> str:
        return f"{self.code} {self.location}: {self.message}"

    def __repr__(self) -> str:
        return f"ExportError({self.location!r}, {self.message!r})"


class TooLargeError(ExportError):
    """The projects are past a stated limit on their size."""


def error_at(location: str, problem: str, place: Place, *others: Place) -> ExportError:
    """An error in a file: adds the position and, where needed, how to learn the file's name."""
    notes = [f"line {place.line}, column {place.column}"] if place.line else []
    if not location.startswith(("sources/", "models/", "config")):
        notes.append("--verbose names the file")
    message = f"{problem} ({'; '.join(notes)})" if notes else problem
    return ExportError(location, message, (place, *others))


def without_position(message: str) -> str:
    """A message without what `error_at` added, for a report that gives the file and line itself."""
    return re.sub(r" \((line \d+, column \d+)?(; )?(--verbose names the file)?\)\Z", "", message)


def internal_error(findings: Iterable[Diagnostic] = ()) -> ExportError:
    """Make the error for a bug of ours. It keeps the validator's codes, which quote nothing."""
    error = ExportError(
        "internal", "this is a bug in streamt-datahub, not in your files; please report it"
    )
    error._finding_codes = tuple(sorted({finding.code for finding in findings}))
    return error

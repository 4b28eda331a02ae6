"""The one type in which a warning, an error or a finding of `check` is reported."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Place(NamedTuple):
    """A position in a project's file, counted from 1. Only --verbose ever shows the file."""

    file: str
    line: int = 0
    column: int = 0


@dataclass(frozen=True, order=True, slots=True)
class Diagnostic:
    """`location`, `code` and `message` are safe to show, and sort as the specification asks."""

    location: str
    code: str
    message: str
    _places: tuple[Place, ...] = field(default=(), compare=False, repr=False)
    # Only what is found in an exported file has these three.
    fix: str | None = field(default=None, compare=False, repr=False)
    file: str | None = field(default=None, compare=False, repr=False)
    urn: str | None = field(default=None, compare=False, repr=False)


def general_warning(location: str, message: str, place: Place) -> Diagnostic:
    """The warning for input that is ignored, or is probably not what its author meant."""
    return Diagnostic(location, "W000_WARNING", message, (place,))


def merge_repeats(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One warning for each location and cause, with every place where it arose."""
    places: dict[Diagnostic, list[Place]] = {}
    for warning in warnings:
        places.setdefault(warning, []).extend(warning._places)
    return [replace(warning, _places=tuple(found)) for warning, found in places.items()]

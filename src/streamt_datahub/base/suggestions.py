"""Names for error messages, always few and short."""

from collections.abc import Iterable, Sequence

from streamt_datahub.base.text import escape, quote, shorten

_LISTED_NAMES = 20
_NAME_LENGTH = 80
# Comparing is quadratic in a name's length, so only the likeliest candidates are compared.
_COMPARED_NAMES = 2000


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A clause that offers the nearest name, or nothing."""
    from difflib import get_close_matches  # Only an error needs it.

    wanted = _comparable(typed)
    letters = set(wanted)
    by_form = {_comparable(name): name for name in sorted(names)}
    likeliest = sorted(by_form, key=lambda form: len(letters.symmetric_difference(form)))
    matches = get_close_matches(wanted, likeliest[:_COMPARED_NAMES], n=1)
    return f"; did you mean {quote(by_form[matches[0]])}?" if matches else ""


def _comparable(name: str) -> str:
    return shorten(name, _NAME_LENGTH).lower()


def some_names(names: Sequence[str]) -> str:
    listed = ", ".join(escape(shorten(name, _NAME_LENGTH)) for name in names[:_LISTED_NAMES])
    more = len(names) - _LISTED_NAMES
    return f"{listed} and {more} more" if more > 0 else listed

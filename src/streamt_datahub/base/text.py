"""What a name or a description may hold, and how names are shown in a message.

Every range is written out, because Unicode's tables differ between Pythons.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

Flaw = Literal["blank", "control", "surrogate"]

FLAW_WORDING: dict[Flaw, str] = {
    "blank": "is blank",
    "control": "holds a control character",
    "surrogate": "holds a surrogate, so it is not valid Unicode",
}

_BARRED_IN_NAME = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_BARRED_IN_DESCRIPTION = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Controls, surrogates, and whatever is invisible or reorders a line on a terminal. Last, the start
# of ##[error] or ##vso[, which a CI system obeys wherever it stands in a line of its log.
_UNSAFE_TO_SHOW = re.compile(
    "[\x00-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202f\u2060-\u2069\ud800-\udfff\ufeff]"
    "|#(?=#[A-Za-z]*\\[)"
)
# Joiners are part of the spelling of some scripts and of emoji, so they count only beside ASCII.
_INVISIBLE = (
    "[\xa0\xad\u034f\u061c\u115f\u1160\u180e\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f"
    "\u3164\ufeff\uffa0]|(?<![^ -~])[\u200c\u200d\u3000]|[\u200c\u200d\u3000](?![^ -~])"
)
_SHOWN_LENGTH = 80


def name_flaw(text: str) -> Flaw | None:
    """Say why text cannot be a name, a topic or an ID, if it cannot."""
    return _flaw(text, _BARRED_IN_NAME)


def description_flaw(text: str) -> Flaw | None:
    """Say why text cannot be a description, which unlike a name may hold tab, LF and CR."""
    return _flaw(text, _BARRED_IN_DESCRIPTION)


def _flaw(text: str, barred: re.Pattern[str]) -> Flaw | None:
    if found := barred.search(text):
        return "surrogate" if found[0] >= "\ud800" else "control"
    return None if text.strip() else "blank"


def has_invisible_character(name: str) -> bool:
    """Whether the name holds a character that shows as nothing, or as an ordinary space."""
    return re.search(_INVISIBLE, name) is not None


def utf16_length(text: str) -> int:
    """The length that Java, and so DataHub, gives this text."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def escape(text: str) -> str:
    """Make text safe for one line of a terminal or of a CI log."""
    return _UNSAFE_TO_SHOW.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def shorten(text: str, length: int) -> str:
    # Names that share a long prefix differ at the end, so both ends stay.
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}...{text[-length // 2 :]}"


def quote(name: str) -> str:
    return f"'{escape(shorten(name, _SHOWN_LENGTH))}'"


_LISTED_NAMES = 20
_NAME_LENGTH = 80
# Comparing is quadratic in a name's length, so only the likeliest candidates are compared.
_COMPARED_NAMES = 2000


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A clause that offers the nearest name, or nothing."""
    nearest = nearest_name(typed, names)
    return f"; did you mean {quote(nearest)}?" if nearest else ""


def nearest_name(typed: str, names: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # Only an error needs it.

    wanted = _comparable(typed)
    letters = set(wanted)
    by_form = {_comparable(name): name for name in sorted(names)}
    likeliest = sorted(by_form, key=lambda form: len(letters.symmetric_difference(form)))
    matches = get_close_matches(wanted, likeliest[:_COMPARED_NAMES], n=1)
    return by_form[matches[0]] if matches else None


_KNOWN_MISSPELLINGS = {"topic_name": "topic", "materialization": "materialized"}


def intended_key(unknown: str, candidates: tuple[str, ...]) -> str | None:
    """The key that was probably meant, if there is one."""
    typed = unknown.strip().lower()
    typed = _KNOWN_MISSPELLINGS.get(typed, typed)
    for key in candidates:
        if abs(len(key) - len(typed)) <= 1 and is_within_one_edit(typed, key.lower()):
            return key
    return None


def is_misspelling(typed: str, name: str) -> bool:
    """Say whether two names differ in case or by one letter. Another number is no slip."""
    has_other_number = re.findall(r"\d+", typed) != re.findall(r"\d+", name)
    return not has_other_number and is_within_one_edit(typed.lower(), name.lower())


def is_within_one_edit(typed: str, key: str) -> bool:
    """Say whether adding, dropping or changing a letter, or swapping two, gives the key."""
    while typed and key and typed[0] == key[0]:
        typed, key = typed[1:], key[1:]
    is_swap = typed[:2] == key[:2][::-1] and typed[2:] == key[2:]
    return is_swap or key in (typed[1:], key[:1] + typed, key[:1] + typed[1:])


def _comparable(name: str) -> str:
    return shorten(name, _NAME_LENGTH).lower()


def some_names(names: Sequence[str]) -> str:
    listed = ", ".join(escape(shorten(name, _NAME_LENGTH)) for name in names[:_LISTED_NAMES])
    more = len(names) - _LISTED_NAMES
    return f"{listed} and {more} more" if more > 0 else listed


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(words: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)

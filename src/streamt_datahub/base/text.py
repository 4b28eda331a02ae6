"""What a name or a description may hold, and how a name is shown in a message.

Every range is written out, because Unicode's tables differ between Pythons.
"""

import re
from typing import Literal

Flaw = Literal["blank", "control", "surrogate"]

FLAW_WORDING: dict[Flaw, str] = {
    "blank": "is blank",
    "control": "holds a control character",
    "surrogate": "holds a surrogate, so it is not valid Unicode",
}

_BARRED_IN_NAME = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_BARRED_IN_DESCRIPTION = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Controls, surrogates, and whatever is invisible or reorders a line on a terminal.
_UNSAFE_TO_SHOW = re.compile(
    "[\x00-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202f\u2060-\u2069\ud800-\udfff\ufeff]"
)
_SHOWN_LENGTH = 80


def name_flaw(text: str) -> Flaw | None:
    """Say why text cannot be a name, a topic or an ID, if it cannot."""
    return _flaw(text, _BARRED_IN_NAME)


def description_flaw(text: str) -> Flaw | None:
    """As name_flaw, with tab, LF and CR allowed."""
    return _flaw(text, _BARRED_IN_DESCRIPTION)


def _flaw(text: str, barred: re.Pattern[str]) -> Flaw | None:
    if found := barred.search(text):
        return "surrogate" if found[0] >= "\ud800" else "control"
    return None if text.strip() else "blank"


def utf16_length(text: str) -> int:
    """The length that Java, and so DataHub, gives this text."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def escape(text: str) -> str:
    """Make text safe for one line of a terminal."""
    return _UNSAFE_TO_SHOW.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def shorten(text: str, length: int) -> str:
    # Names that share a long prefix differ at the end, so both ends stay.
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}...{text[-length // 2 :]}"


def quote(name: str) -> str:
    return f"'{escape(shorten(name, _SHOWN_LENGTH))}'"

"""All that a project's files say, in a form that can be compared and that holds no secret.

A text that might be a secret is replaced by its fingerprint. No output may show a fingerprint,
since a short password can be guessed from one.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Literal, NamedTuple, Union

from streamt_datahub.base.errors import Place

# A key or a value: the text if it may be shown, and else its fingerprint.
Text = str | bytes
Data = Union[Text, None, tuple["Data", ...], Mapping[Text, "Data"], "NamedList"]
PartKind = Literal[
    "source", "model", "exposure", "test", "project", "environment", "settings", "macro", "file"
]
KIND_OF_SECTION: dict[str, PartKind] = {
    "sources": "source",
    "models": "model",
    "exposures": "exposure",
    "tests": "test",
}


class NamedList(NamedTuple):
    """A list of columns, whose entries are compared by name."""

    order: tuple[Text, ...]
    entries: Mapping[Text, Data]


class SqlShape(NamedTuple):
    """A model's SQL apart from the names in its placeholders, so that a rename can be followed."""

    rest: bytes
    names: tuple[str, ...]


class Part(NamedTuple):
    """A declaration, or all else that one file says."""

    data: Data
    place: Place
    sql: SqlShape | None = None
    # For each key that is nearly a known one, that one and the place.
    misspelt: tuple[tuple[str, Place], ...] = ()


# A declaration goes by its name, and a macro or an unreadable file by its path. The others have "".
PartId = tuple[PartKind, str]
Contents = Mapping[PartId, Part]


def fingerprint(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()

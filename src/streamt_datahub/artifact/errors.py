"""What stops a command that reads exported files."""

from typing import Literal

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed

# Public: scripts may match on these.
ReviewCode = Literal[
    "cannot-read",
    "too-large",
    "malformed-json",
    "invalid-export",
    "invalid-dump",
    "unknown-focus",
    "shared-catalog-id",
    "too-much-retired",
]


class ReviewError(ExportError):
    """`location` is a file as typed, or an option."""

    def __init__(self, code: ReviewCode, location: str, message: str) -> None:
        super().__init__(as_typed(location), message)
        self.code = code

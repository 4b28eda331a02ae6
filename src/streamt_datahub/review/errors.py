"""What stops a review command."""

from typing import Literal

from streamt_datahub.errors import ExportError
from streamt_datahub.system import as_typed

# Public: scripts may match on these.
StopCode = Literal[
    "cannot-read",
    "too-large",
    "malformed-json",
    "invalid-export",
    "invalid-dump",
    "unknown-focus",
    "cannot-write",
    "internal-error",
]


class ReviewError(ExportError):
    """Reported as an export's error is. `location` is a file as typed, or an option."""

    def __init__(self, code: StopCode, location: str, message: str) -> None:
        super().__init__(as_typed(location), message)
        self.code = code

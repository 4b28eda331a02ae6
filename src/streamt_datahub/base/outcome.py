"""What every command hands to the command line."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from streamt_datahub.base.errors import Diagnostic


class Outcome(NamedTuple):
    # What text mode prints, unless it goes to `output_file`.
    content: bytes
    # Makes the envelope's `data`, which only --output json needs.
    data: Callable[[], dict[str, Any]]
    warnings: Sequence[Diagnostic] = ()
    errors: Sequence[Diagnostic] = ()
    exit_status: int = 0
    output_file: str | None = None
    # A report lists its own warnings and errors, so text mode does not repeat them on stderr.
    is_report: bool = False
    # Whether text mode gives many warnings of one code as one line.
    groups_warnings: bool = False

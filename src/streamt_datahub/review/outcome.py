"""What every command hands to the command line."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    """`text` is what text mode prints. The next three go into the envelope of --output json."""

    text: str
    data: dict[str, Any]
    errors: Sequence[dict[str, Any]] = ()
    warnings: Sequence[dict[str, Any]] = ()
    exit_status: int = 0

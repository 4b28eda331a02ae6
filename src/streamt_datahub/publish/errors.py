"""Why a publish stops."""

from collections.abc import Sequence
from typing import Literal

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.text import count

# Public: scripts may match on these.
PublishCode = Literal[
    "bad-record",
    "bad-server",
    "bad-token",
    "forbidden",
    "no-environment",
    "no-record",
    "not-arrived",
    "old-server",
    "overlap",
    "refused",
    "server-error",
    "shared-dataset",
    "too-large",
    "unreachable",
]
_NAMED_ASPECTS = 5


class PublishError(ExportError):
    def __init__(self, code: PublishCode, location: str, message: str) -> None:
        super().__init__(location, message)
        self.code = code


def not_arrived(missing: Sequence[tuple[str, str]]) -> PublishError:
    """`missing` has (URN, aspect) for each."""
    names = ", ".join(f"{aspect} of {urn}" for urn, aspect in missing[:_NAMED_ASPECTS])
    more = ", and others that --dry-run lists" if len(missing) > _NAMED_ASPECTS else ""
    problem = f"the server reported success, and {count(len(missing), 'aspect')} did not arrive"
    fix = "see the server's log, and publish again"
    return PublishError("not-arrived", "server", f"{problem}: {names}{more}; {fix}")

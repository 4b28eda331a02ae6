"""Why a publish stops."""

from typing import Literal

from streamt_datahub.base.errors import ExportError

# Public: scripts may match on these.
PublishCode = Literal[
    "bad-record",
    "bad-server",
    "bad-token",
    "forbidden",
    "no-record",
    "not-arrived",
    "old-server",
    "refused",
    "server-error",
    "shared-dataset",
    "too-large",
    "unreachable",
]


class PublishError(ExportError):
    def __init__(self, code: PublishCode, location: str, message: str) -> None:
        super().__init__(location, message)
        self.code = code

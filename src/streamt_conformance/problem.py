"""One thing that an exporter did wrong, and the cause that it may share with other cases."""

import re
from typing import NamedTuple

# What varies from case to case in an exporter's own words: quoted text, a path, a number.
_VALUE = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`)|[^\s"'`]*/\S*[^\s:,]|\b\d+\b""")


class Problem(NamedTuple):
    cause: str  # holds no name or value of the case; empty in a line that only gives context
    text: str

    @classmethod
    def of(cls, cause: str, detail: str = "") -> "Problem":
        return cls(cause, cause + detail)

    def within(self, subject: str) -> "Problem":
        return Problem(self.cause and f"{subject}: {self.cause}", f"{subject}: {self.text}")


def without_values(text: str) -> str:
    return _VALUE.sub("...", text)

"""Text, paths and faults that come from the operating system or from Git."""

import os
import re
from pathlib import Path
from typing import Literal

from streamt_datahub.base.errors import ExportError


def as_typed(system_text: str) -> str:
    """An argument, variable or file name as UTF-8 reads it, so that the locale plays no part."""
    try:
        return os.fsencode(system_text).decode()
    except UnicodeError:
        return system_text


def real_path(path: str | os.PathLike[str], location: str) -> Path:
    """The absolute path, with every link followed."""
    try:
        return Path(os.path.realpath(path))
    except FileNotFoundError:  # Only asking for the current folder raises this.
        problem = "the current folder has been deleted; change to one that exists"
        raise ExportError(location, problem) from None


def repository_top(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has a .git, without asking Git."""
    tops = (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git"))
    return next(tops, None)


def os_cause(error: OSError) -> str:
    """The system's words for an error, without the path that str() would add."""
    return os.strerror(error.errno).lower() if error.errno else "the system refused"


LFS_POINTER = "is a Git LFS pointer, not the content; run `git lfs pull`"


def is_lfs_pointer(content: bytes) -> bool:
    return content.startswith(b"version https://git-lfs.github.com/spec/")


def conflict_line(text: str) -> int | None:
    """The line on which a merge conflict is marked. A row of = alone is an ordinary underline."""
    marker = re.search(r"(?<![^\r\n])(?:<{7}|>{7})(?!\S)", text)
    return len(text[: marker.end()].encode().splitlines()) if marker else None


# Public: scripts may match on these.
ReviewCode = Literal[
    "cannot-read",
    "too-large",
    "malformed-json",
    "invalid-export",
    "invalid-dump",
    "invalid-project",
    "invalid-review-file",
    "unknown-focus",
    "shared-catalog-id",
    "too-much-retired",
    "no-base",
]


class ReviewError(ExportError):
    """An error that stops a review. `location` is a file as it was typed, or an option."""

    def __init__(self, code: ReviewCode, location: str, message: str) -> None:
        super().__init__(as_typed(location), message)
        self.code = code

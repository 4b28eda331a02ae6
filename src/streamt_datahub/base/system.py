"""Text and paths that come from the operating system."""

import os
from pathlib import Path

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


def os_cause(error: OSError) -> str:
    """The system's words for an error, without the path that str() would add."""
    return os.strerror(error.errno).lower() if error.errno else "the system refused"

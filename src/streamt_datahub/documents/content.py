"""Reads one file as UTF-8, within limits that are far above any real project."""

import codecs
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from streamt_datahub.base.errors import Place, error_at
from streamt_datahub.base.system import LFS_POINTER, is_lfs_pointer, os_cause

MIB = 1024 * 1024
FILE_BYTES = 64 * MIB
PROJECT_BYTES = 256 * MIB
YAML_DEPTH = 100
# A value costs far more to read and to hold than the two bytes in which it can be written.
FILE_VALUES = 3_000_000

OVER_BUDGET = (
    f"the project is larger than {PROJECT_BYTES // MIB} MiB with its aliases and macros expanded"
)
TOO_MANY_VALUES = f"a file holds more than {FILE_VALUES:,} keys and values; split it"
TOO_DEEP = f"the YAML nests deeper than {YAML_DEPTH} levels"


@dataclass
class Budget:
    """What is left of the project's size limit."""

    left: int = PROJECT_BYTES

    def spend(self, size: int) -> bool:
        """Take `size` bytes, and say whether the project still fits."""
        self.left -= size
        return self.left >= 0


# Without O_NONBLOCK, opening a FIFO waits for a writer. Windows has neither that flag nor FIFOs.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_RESAVE = "save it as UTF-8"


class _RefusedError(Exception):
    """Completes a sentence about the file. `before` is the text that precedes the fault."""

    def __init__(self, problem: str, before: str | None = None) -> None:
        super().__init__(problem)
        self.before = before


def read_utf8(
    path: Path, file: str, location: str, budget: Budget, subject: str = "a file"
) -> bytes:
    """Read a file as UTF-8. Errors call it `subject`, and `file` is its name in the project."""
    try:
        raw = _read_regular_file(path)
        content = _as_utf8(raw)
    except OSError as error:
        problem = f"{subject} cannot be read: {os_cause(error)}"
        raise error_at(location, problem, Place(file)) from None
    except _RefusedError as error:
        place = Place(file) if error.before is None else place_after(error.before, file)
        raise error_at(location, f"{subject} {error}", place) from None
    if not budget.spend(len(raw)):
        raise error_at(location, OVER_BUDGET, Place(file))
    return content


def check_total_size(folder: Path, locations: dict[str, str]) -> None:
    """Refuse files that cannot fit the project's limit, before any time goes into reading them."""
    budget = Budget()
    for file, location in locations.items():
        with suppress(OSError):  # Reading the file reports this, and a file that is too large.
            size = os.stat(folder / file).st_size
            if size <= FILE_BYTES and not budget.spend(size):
                raise error_at(location, OVER_BUDGET, Place(file))


def place_after(text: str, file: str) -> Place:
    """The place of the character that follows `text`, which starts the file."""
    line = text.count("\n") + text.count("\r") - text.count("\r\n")
    return Place(file, line + 1, len(text) - max(text.rfind("\n"), text.rfind("\r")))


def _read_regular_file(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise _RefusedError("is a pipe, a device or a folder, and must be a regular file")
    if status.st_size <= FILE_BYTES:
        with open(os.open(path, _OPEN_FLAGS), "rb") as stream:
            raw = stream.read(status.st_size + 1)
            if len(raw) > status.st_size:  # It has grown, or its size was never true.
                raw += stream.read(FILE_BYTES + 1 - len(raw))
        if len(raw) <= FILE_BYTES:
            return raw
    raise _RefusedError(f"is larger than {FILE_BYTES // MIB} MiB; split it")


def _as_utf8(raw: bytes) -> bytes:
    if is_lfs_pointer(raw):
        raise _RefusedError(LFS_POINTER)
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise _RefusedError(f"is UTF-32; {_RESAVE}")
    if b"\0" in raw[:2]:
        raise _RefusedError(f"looks like UTF-16 without a byte order mark; {_RESAVE}")
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "UTF-16" if is_utf16 else "UTF-8"
    raw = raw.removeprefix(codecs.BOM_UTF8)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        before = raw[: error.start].decode(encoding)
        raise _RefusedError(f"is not valid {encoding}; {_RESAVE}", before) from None
    return text.encode() if is_utf16 else raw

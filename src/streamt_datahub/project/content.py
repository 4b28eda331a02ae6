"""Reads one file, within the limits, and gives it back as UTF-8."""

import codecs
import os
import stat
from pathlib import Path

from streamt_datahub.errors import Place, error_at
from streamt_datahub.project.limits import FILE_BYTES, MIB, OVER_BUDGET, Budget
from streamt_datahub.system import os_cause

# Without O_NONBLOCK, opening a FIFO waits for a writer. Windows has neither that flag nor FIFOs.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_RESAVE = "save it as UTF-8"


def read_utf8(path: Path, file: str, location: str, budget: Budget) -> bytes:
    """`file` is the project-relative name, and `location` is where its faults are reported."""
    try:
        raw = _read_regular_file(path)
    except OSError as error:
        raise error_at(location, f"cannot read a file: {os_cause(error)}", Place(file)) from None
    if isinstance(raw, str):
        raise error_at(location, raw, Place(file))
    if not budget.spend(len(raw)):
        raise error_at(location, OVER_BUDGET, Place(file))
    return _as_utf8(raw, file, location)


def place_after(text: str, file: str) -> Place:
    """The place of the character that follows `text`, which starts the file."""
    line = text.count("\n") + text.count("\r") - text.count("\r\n")
    return Place(file, line + 1, len(text) - max(text.rfind("\n"), text.rfind("\r")))


def _read_regular_file(path: Path) -> bytes | str:
    """The file's bytes, or why they were refused."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        return "a project's file must be a regular file, not a pipe, a device or a folder"
    if status.st_size <= FILE_BYTES:
        with open(os.open(path, _OPEN_FLAGS), "rb") as stream:
            raw = stream.read(status.st_size + 1) or b""
            if len(raw) > status.st_size:  # It has grown, or its size was never true.
                raw += stream.read(FILE_BYTES + 1 - len(raw)) or b""
        if len(raw) <= FILE_BYTES:
            return raw
    return f"a file is larger than {FILE_BYTES // MIB} MiB; split it"


def _as_utf8(raw: bytes, file: str, location: str) -> bytes:
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise error_at(location, f"a file is UTF-32; {_RESAVE}", Place(file))
    if b"\0" in raw[:2]:
        problem = f"a file looks like UTF-16 without a byte order mark; {_RESAVE}"
        raise error_at(location, problem, Place(file))
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "UTF-16" if is_utf16 else "UTF-8"
    raw = raw.removeprefix(codecs.BOM_UTF8)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        place = place_after(raw[: error.start].decode(encoding, "replace"), file)
        raise error_at(location, f"a file is not valid {encoding}; {_RESAVE}", place) from None
    return text.encode() if is_utf16 else raw

"""Standard output and error as UTF-8 bytes with LF, whatever the locale or the system."""

import errno
import os
import select
import sys
from contextlib import suppress
from typing import TextIO

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import os_cause


def write_stdout(content: bytes) -> None:
    try:
        _write(sys.stdout, content)
    except OSError as error:
        raise stdout_error(error) from None


def write_stderr(text: str) -> None:
    with suppress(OSError):  # There is nowhere left to report this.
        _write(sys.stderr, text.encode(errors="backslashreplace"))


def stdout_error(error: OSError) -> ExportError:
    return ExportError("stdout", f"cannot write to standard output: {os_cause(error)}")


def _write(stream: TextIO | None, content: bytes) -> None:
    if stream is None:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    stream.flush()
    # Bytes left in a buffer would fail again when Python exits, with a traceback and status 120.
    raw = getattr(stream.buffer, "raw", stream.buffer)
    remaining = memoryview(content)
    while remaining:
        written = raw.write(remaining)
        if written is None:  # A full pipe that the parent process made non-blocking.
            select.select([], [raw], [])
        else:
            remaining = remaining[written:]

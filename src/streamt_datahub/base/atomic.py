"""Writes a file so that it always holds its old bytes or all of the new ones."""

import itertools
import os
import re
import signal
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import os_cause, real_path

_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_PRIVATE = 0o600
# On Windows a file cannot be replaced while a reader, such as a virus scanner, holds it open.
_RETRY_PAUSES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4)
_DESCRIPTOR_FOLDER = r"/dev/fd|/proc/.+/fd"
_STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


def write_atomically(path: str, content: bytes) -> None:
    """Replace the file at `path`, or what it links to. Raises ExportError at `output_file`."""
    try:
        existing = _existing_file(path)
        target = real_path(path, "output_file")
        with _stop_signals_held() as received, _parents_of(target):
            _replace(target, content, existing, received)
    except OSError as error:
        raise ExportError("output_file", f"cannot write the file: {os_cause(error)}") from None


def _existing_file(path: str) -> os.stat_result | None:
    if "\0" in path or os.path.basename(path) in ("", ".", ".."):
        raise ExportError("output_file", "--output-file must name a regular file, not a folder")
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):  # Windows gives the first for both.
        if any(os.path.exists(each) and not os.path.isdir(each) for each in Path(path).parents):
            raise ExportError("output_file", "a parent of the file is not a folder") from None
        return None
    if not stat.S_ISREG(status.st_mode):
        raise ExportError(
            "output_file",
            "--output-file must name a regular file, not a folder, a pipe or a device; "
            "leave it out to write to standard output",
        )
    if _names_a_descriptor(path) or _is_a_log_of_this_run(status):
        raise ExportError(
            "output_file",
            "--output-file names a stream that the shell has opened, whose earlier content would "
            "be lost; leave it out to write to standard output",
        )
    return status


def _names_a_descriptor(path: str) -> bool:
    """Whether the path leads through /dev/fd, as /dev/stdout does. It must hold no loop."""
    folder = str(real_path(os.path.dirname(path), "output_file"))
    if re.fullmatch(_DESCRIPTOR_FOLDER, folder):
        return True
    return os.path.islink(path) and _names_a_descriptor(os.path.join(folder, os.readlink(path)))


def _is_a_log_of_this_run(status: os.stat_result) -> bool:
    for descriptor in 1, 2:
        with suppress(OSError):  # It may be closed.
            if status.st_size and status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return True
    return False


def _replace(
    target: Path, content: bytes, existing: os.stat_result | None, signals: list[int]
) -> None:
    staging, descriptor = _create_staging(target.parent)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if existing and hasattr(os, "chown"):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(staging, existing.st_uid, existing.st_gid)
        with suppress(PermissionError):  # Some mounted file systems have no modes.
            os.chmod(staging, stat.S_IMODE(existing.st_mode) if existing else _PRIVATE)
        _swap(staging, target, signals)
    except BaseException:
        with suppress(OSError):
            os.unlink(staging)
        raise


def _swap(staging: Path, target: Path, signals: list[int]) -> None:
    for pause in (*_RETRY_PAUSES, None):
        if signals:
            raise KeyboardInterrupt
        try:
            os.replace(staging, target)
            return
        except PermissionError:
            if pause is None:
                raise
            time.sleep(pause)


def _create_staging(folder: Path) -> tuple[Path, int]:
    """Take the first free name. O_EXCL steps over other writers and what a kill left behind."""
    numbers = itertools.count()
    while True:
        staging = folder / f".streamt-staging-{next(numbers)}"
        with suppress(FileExistsError):
            return staging, os.open(staging, _CREATE_FLAGS, _PRIVATE)


@contextmanager
def _parents_of(target: Path) -> Iterator[None]:
    """Create the missing parents, and take them back on failure."""
    missing = [parent for parent in target.parents if not os.path.exists(parent)]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
        raise


@contextmanager
def _stop_signals_held() -> Iterator[list[int]]:
    """Note a request to stop and deliver it afterwards, so that it cannot cut a clean-up short."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (_STOP_SIGNALS if is_main_thread else [])
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])

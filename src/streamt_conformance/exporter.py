"""An exporter as the suite sees it: arguments in; a status and two streams out."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from streamt_conformance.corpus import SuiteError

OWN_COMMAND = (sys.executable, "-m", "streamt_datahub")
OUTPUT_LIMIT = 32 * 2**20
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: bytes
    stderr: bytes


class StoppedError(Exception):
    """The exporter had to be stopped. The argument says why."""


# Called with the words after `streamt`, the folder to run in, and the whole environment.
Exporter = Callable[[Sequence[str], Path, Mapping[str, str]], Outcome]


def parse_command(text: str) -> tuple[str, ...]:
    """Split a command as a POSIX shell would, and make it work from any folder."""
    if sys.platform == "win32":
        text = text.replace("\\", "/")  # there a backslash separates folders and escapes nothing
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise SuiteError(f"--command cannot be split into words: {error}.") from None
    if not words:
        raise SuiteError("--command is empty.")
    if (program := shutil.which(words[0])) is None:
        raise SuiteError(f"--command: {words[0]!r} is not a program that can be run.")
    # Not resolve(): a virtual environment's python is a link that must be called by that name.
    return (
        os.path.abspath(program),
        *(os.path.abspath(word) if os.path.isfile(word) else word for word in words[1:]),
    )


@dataclass(frozen=True)
class Command:
    """An exporter that is a program."""

    words: tuple[str, ...]
    timeout: float
    cancelled: threading.Event = field(default_factory=threading.Event)

    def __call__(
        self, arguments: Sequence[str], folder: Path, environment: Mapping[str, str]
    ) -> Outcome:
        # Files, not pipes: a child that outlives the exporter would hold a pipe open for ever.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                [*self.words, *map(_as_utf8, arguments)],
                cwd=folder,
                env={name: _as_utf8(value) for name, value in environment.items()},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                self._wait(process, (stdout, stderr))
            finally:
                _kill_with_children(process)
            return captured(process.returncode, stdout, stderr)

    def _wait(self, process: subprocess.Popen[bytes], streams: Sequence[IO[bytes]]) -> None:
        deadline = time.monotonic() + self.timeout
        while process.poll() is None:
            if self.cancelled.wait(_POLL_SECONDS):
                raise StoppedError("was cancelled")
            if time.monotonic() > deadline:
                raise StoppedError(f"did not finish within {self.timeout:g} seconds")
            if sum(os.fstat(stream.fileno()).st_size for stream in streams) > OUTPUT_LIMIT:
                raise StoppedError(f"printed more than {OUTPUT_LIMIT // 2**20} MiB")


def captured(status: int, stdout: IO[bytes], stderr: IO[bytes]) -> Outcome:
    """The outcome of a run whose streams went to these files."""
    stdout.seek(0)
    stderr.seek(0)
    return Outcome(status, stdout.read(OUTPUT_LIMIT), stderr.read(OUTPUT_LIMIT))


def _as_utf8(text: str) -> str:
    """The text that reaches a process as UTF-8, whatever the runner's own locale."""
    if sys.platform == "win32":
        return text
    return os.fsdecode(text.encode("utf-8", "surrogateescape"))


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        # macOS answers EPERM when all that is left of the group is a zombie.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        kill = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(kill, capture_output=True, check=False)
        process.kill()
    process.wait()

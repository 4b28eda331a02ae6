"""Our exporter for the conformance runner, without the cost of starting a process."""

import os
import sys
import tempfile
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from unittest import mock

from streamt_conformance.exporter import Outcome, captured
from streamt_datahub.cli import main


def run_in_process(
    arguments: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> Outcome:
    """Borrows this process's folder, environment and streams, so it is not for threads."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with (
            _inside(folder),
            mock.patch.dict(os.environ, environment, clear=True),
            _redirected("stdout", 1, stdout),
            _redirected("stderr", 2, stderr),
        ):
            try:
                status = main(list(arguments))
            except Exception:  # end as the interpreter would, and let the runner judge that
                traceback.print_exc()
                status = 1
        return captured(status, stdout, stderr)


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    previous = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(previous)


@contextmanager
def _redirected(name: str, descriptor: int, target: IO[bytes]) -> Iterator[None]:
    """Send a standard stream to a file, whether it is written through `sys` or by number."""
    getattr(sys, name).flush()
    saved = os.dup(descriptor)
    os.dup2(target.fileno(), descriptor)
    try:
        with (
            open(
                descriptor, "w", encoding="utf-8", errors="backslashreplace", closefd=False
            ) as new,
            mock.patch.object(sys, name, new),
        ):
            yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)

"""The executables `streamt` and `streamt-datahub`, which equals `streamt datahub`."""

import gc
import os
from collections.abc import Callable, Sequence

_INTERRUPTED = 130


def program() -> int:
    """Run `streamt`, and exit at once: freeing a large export takes a twentieth of the run.

    Nothing is lost: the streams are written unbuffered or flushed, and every file is closed.
    """
    return main(finish=os._exit)


def datahub_program() -> int:
    """Run `streamt-datahub`, the name to use beside streamt's own `streamt`."""
    return main(finish=os._exit, name="streamt-datahub")


def main(
    argv: Sequence[str] | None = None, finish: Callable[[int], int] = int, name: str = "streamt"
) -> int:
    """Run the executable `name` with these arguments, and return its exit status."""
    # A run builds millions of objects and no cycles, so collecting garbage would only cost time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from streamt_datahub.cli.app import run

        return run(name, argv, finish)
    except KeyboardInterrupt:  # Once typer runs, it gives this status itself.
        os.write(2, b"Interrupted while starting.\n")
        return _INTERRUPTED
    finally:
        if was_collecting:
            gc.enable()

"""The `streamt` command."""

import gc
import os
from collections.abc import Callable, Sequence

__all__ = ["main", "program"]

_INTERRUPTED = 130


def program() -> int:
    """Exits at once, as freeing a large export object by object takes a twentieth of the run.

    Nothing is lost: the streams are written unbuffered or flushed, and every file is closed.
    """
    return main(finish=os._exit)


def main(argv: Sequence[str] | None = None, finish: Callable[[int], int] = int) -> int:
    # A run builds millions of objects and no cycles, so collecting garbage would only cost time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from streamt_datahub.cli.app import run

        return run(argv, finish)
    except KeyboardInterrupt:  # Once typer runs, it gives this status itself.
        os.write(2, b"Interrupted while starting.\n")
        return _INTERRUPTED
    finally:
        if was_collecting:
            gc.enable()

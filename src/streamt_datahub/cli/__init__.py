"""The `streamt` command."""

import gc
import os
from collections.abc import Sequence

__all__ = ["main"]

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    # A run builds millions of objects and no cycles, so collecting garbage would only cost time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from streamt_datahub.cli.app import run

        return run(argv)
    except KeyboardInterrupt:  # Once typer runs, it gives this status itself.
        os.write(2, b"Interrupted while starting.\n")
        return _INTERRUPTED
    finally:
        if argv is None:  # The process ends next, and Python would search all objects for cycles.
            gc.freeze()
        if was_collecting:
            gc.enable()

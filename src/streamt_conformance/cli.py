"""The entry point of `streamt-conformance`."""

import io
import sys
from collections.abc import Sequence
from importlib.util import find_spec

_MISSING_EXTRA = (
    "streamt-conformance needs the extra `conformance`. "
    'Install the package again with it; in a clone, run: pip install ".[conformance]"'
)


def main(argv: Sequence[str] | None = None) -> int:
    # The script is installed with or without the extra, so import nothing of it until here.
    if not (find_spec("deepdiff") and find_spec("jsonschema")):
        print(_MISSING_EXTRA, file=sys.stderr)
        return 2
    from streamt_conformance.commands import app
    from streamt_conformance.corpus import SuiteError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cases hold text in every script
    try:
        app(argv, prog_name="streamt-conformance")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (SuiteError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0

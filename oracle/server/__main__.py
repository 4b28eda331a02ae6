"""Ingest metadata files in order into an empty catalog, and print what it then holds."""

import argparse
import json
import sys
from pathlib import Path

from oracle.server.harness import ingest
from oracle.server.toolchain import ToolchainError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m oracle.server", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--jar-only", action="store_true", help="Leave out the modelled rules.")
    options = parser.parse_args()
    if missing := [str(file) for file in options.files if not file.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    try:
        (catalog,) = ingest([options.files], modelled=not options.jar_only)
    except ToolchainError as error:
        parser.exit(2, f"error: {error}\n")
    print(json.dumps(catalog, indent=2, sort_keys=True))
    return 1 if catalog["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())

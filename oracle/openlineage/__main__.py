"""Judges files of events: python -m oracle.openlineage client|openmetadata.

Standard input maps each case's ID to its `claims` and its `export`, the file's text. Standard
output maps each ID to its problems.
"""

import argparse
import importlib
import json
import sys

from oracle.sdk import isolation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", choices=["client", "openmetadata"])
    name = parser.parse_args().judge
    isolation.guard_sockets(allow_loopback=False)
    isolation.require_our_packages_absent()
    judge = importlib.import_module(f"oracle.openlineage.{name}")  # Each has its own venv.
    verdicts = {
        case_id: list(judge.problems(case["claims"], case["export"]))
        for case_id, case in json.load(sys.stdin).items()
    }
    isolation.require_no_socket_was_refused()
    json.dump(verdicts, sys.stdout)


if __name__ == "__main__":
    main()

"""`python -m oracle`: exit status 0 for agreement, 1 for a disagreement, 2 if it could not judge.

Each command imports its module only once the process is isolated.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from oracle import isolation


def _judge(arguments: argparse.Namespace) -> dict[str, list[str]]:
    from oracle.judge import find_exports, judge

    exports = find_exports(arguments.exports)
    if not exports:
        raise isolation.IsolationError(f"there is no export under {arguments.exports}")
    verdicts = {
        case: judge(arguments.corpus / case / "case.json", path) for case, path in exports.items()
    }
    arguments.report.write_text(json.dumps(verdicts, indent=2) + "\n", encoding="utf-8")
    return verdicts


def main() -> int:
    if not sys.flags.utf8_mode:  # The SDK's file reader decodes by locale.
        return subprocess.call([sys.executable, "-X", "utf8", "-m", "oracle", *sys.argv[1:]])
    parser = argparse.ArgumentParser(prog="python -m oracle")
    judge = parser.add_subparsers(required=True).add_parser("judge")
    for option in ("--corpus", "--exports", "--report"):
        judge.add_argument(option, type=Path, required=True)
    arguments = parser.parse_args()
    try:
        isolation.isolate()
        verdicts = _judge(arguments)
    except isolation.IsolationError as error:
        print(f"oracle: {error}", file=sys.stderr)
        return 2
    for case, problems in verdicts.items():
        for problem in problems:
            print(ascii(case), problem)
    return int(any(verdicts.values()) or bool(isolation.refused_sockets))


if __name__ == "__main__":
    sys.exit(main())

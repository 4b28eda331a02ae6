"""Exit status 0 for agreement, 1 for a disagreement, 2 if it could not judge.

Each command imports its module only once the process is isolated, since those import the SDK.
"""

import argparse
import io
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from oracle.sdk import isolation
from oracle.sdk.verdict import Verdict, write_json


def judge(options: argparse.Namespace) -> int:
    """Judge the exports of some valid cases; the report maps each case to its problems."""
    from oracle.sdk.judge import judge_exports

    if options.wait:
        sys.stdin.read()
    verdict = Verdict()
    judge_exports(verdict, options.corpus, options.exports)
    write_json(options.report, verdict.problems)
    return _conclude(verdict)


def verify(options: argparse.Namespace) -> int:
    """Judge all that tools.corpus.oracle_inputs wrote, and require that nothing is left out."""
    from oracle.sdk.verify import verify_all

    verdict = verify_all(options.corpus, options.inputs, sweeps=not options.no_sweeps)
    return _conclude(verdict, options.evidence)


def ingest(options: argparse.Namespace) -> int:
    """Put exports through the official command line: a dry run, then file to file."""
    from oracle.sdk.ingest import ingest_exports

    return _conclude(ingest_exports(options.exports), options.evidence)


def datahub(options: argparse.Namespace) -> int:
    """Run the official command line, offline."""
    from oracle.sdk.datahub_cli import run_datahub

    return run_datahub(options.arguments)


def cluster(options: argparse.Namespace) -> int:
    """Serve Kafka topics on loopback until stdin closes. Needs the extra `kafka`."""
    from oracle.sdk.kafka_cluster import serve

    serve(options.arguments)
    return 0


def lite(options: argparse.Namespace) -> int:
    """Print a DataHub Lite database as JSON. Needs the extra `datahub-lite`."""
    from oracle.sdk.lite import read_lite

    print(json.dumps(read_lite(options.database)))
    return 0


def _conclude(verdict: Verdict, evidence: Path | None = None) -> int:
    verdict.show()
    if verdict.failed:
        return 1
    if evidence:
        verdict.write_evidence(evidence)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m oracle.sdk")
    parser.add_argument("--loopback", action="store_true", help="Allow sockets to loopback.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(run: Callable[[argparse.Namespace], int], *paths: str) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=run.__doc__)
        command.set_defaults(run=run)
        for path in paths:
            command.add_argument(path, type=Path, required=True)
        return command

    add(judge, "--corpus", "--exports", "--report").add_argument(
        "--wait", action="store_true", help="Load the SDK, and judge once stdin closes."
    )
    add(verify, "--corpus", "--inputs", "--evidence").add_argument(
        "--no-sweeps", action="store_true"
    )
    add(ingest, "--exports", "--evidence")
    add(datahub).add_argument("arguments", nargs=argparse.REMAINDER)
    add(cluster).add_argument("arguments", nargs="+", metavar="TOPIC")
    add(lite, "--database")
    return parser


def main() -> int:
    if not sys.flags.utf8_mode:  # The SDK's file reader decodes by locale.
        return subprocess.call([sys.executable, "-X", "utf8", "-m", "oracle.sdk", *sys.argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):  # A broken URN may hold a lone surrogate.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args()
    try:
        isolation.isolate(allow_loopback=options.loopback)
        status: int = options.run(options)
        isolation.require_no_socket_was_refused()
    except isolation.IsolationError as error:
        print(f"oracle: {error}", file=sys.stderr)
        return 2
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Write a case's golden, but only if its claims and an oracle agree with the output.

The oracle is DataHub's SDK, OpenLineage's client for events, or Flink for what a review case claims
of SQL. An invalid case has no golden, so it is only checked. Exit status: 0 when every case is in
order, 1 when one is refused, 2 when nothing could be judged.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from streamt_conformance.corpus import Case, Level, Subcommand, SuiteError, load_cases
from streamt_conformance.flink_answers import needs_flink
from tools.corpus import rule_index
from tools.corpus.ask_flink import ask_flink
from tools.corpus.goldens import write_goldens
from tools.corpus.review_goldens import write_reports

_ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def started_oracle(
    python: Path, corpus: Path
) -> Iterator[Callable[[Mapping[str, bytes]], dict[str, list[str]]]]:
    """A judge of one batch. The SDK takes longest to load, so it does that while we export.

    Only files cross to the SDK's environment, where our package is not installed.
    """
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as stderr:
        folder, report = Path(scratch, "exports"), Path(scratch, "report.json")
        paths = [f"--corpus={corpus.absolute()}", f"--exports={folder}", f"--report={report}"]
        oracle = subprocess.Popen(
            [str(python.absolute()), "-X", "utf8", "-m", "oracle.sdk", "judge", "--wait", *paths],
            cwd=_ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
        )

        def judge(exports: Mapping[str, bytes]) -> dict[str, list[str]]:
            for case_id, content in exports.items():
                path = folder / f"{case_id}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            oracle.communicate()
            verdicts: dict[str, list[str]] = (
                json.loads(report.read_bytes()) if report.exists() else {}
            )
            if not verdicts or oracle.returncode != int(any(verdicts.values())):
                stderr.seek(0)
                said = stderr.read().decode("utf-8", "replace").strip()
                raise OSError(
                    f"The oracle could not judge (exit status {oracle.returncode}).\n{said}"
                )
            return verdicts

        with oracle:
            try:
                yield judge
            finally:
                oracle.kill()  # It still waits, if there was nothing to judge.


def judge_events(
    python: Path, judge: str, claims: Mapping[str, object], exports: Mapping[str, bytes]
) -> dict[str, list[str]]:
    """The problems of each file of events, from the judge `client` or `openmetadata`."""
    batch = {key: {"claims": claims[key], "export": each.decode()} for key, each in exports.items()}
    done = subprocess.run(
        [str(python.absolute()), "-X", "utf8", "-m", "oracle.openlineage", judge],
        cwd=_ROOT,
        input=json.dumps(batch),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise OSError(f"The oracle could not judge (exit status {done.returncode}).\n{done.stderr}")
    verdicts: dict[str, list[str]] = json.loads(done.stdout)
    return verdicts


def _oracle_of(case: Case) -> str | None:
    """The oracle that has to be asked before this case is blessed, if any."""
    if case.level is Level.REVIEW:
        return "flink" if needs_flink(case) else None
    if not case.valid:
        return None
    return "openlineage" if case.command is Subcommand.OPENLINEAGE else "sdk"


def _bless(options: argparse.Namespace) -> int:
    cases = load_cases(options.corpus, options.ids)
    if options.list_oracles:
        print(*sorted({oracle for case in cases if (oracle := _oracle_of(case))}))
        return 0
    reviews = [case for case in cases if case.level is Level.REVIEW]
    exports = [case for case in cases if case.level is not Level.REVIEW]
    sdk, overwrite = options.oracle_python, options.overwrite
    with started_oracle(sdk, options.corpus) if sdk else nullcontext() as judge:
        # Imported here, so that the product loads while the SDK does, and not for --list-oracles.
        from tools.corpus.in_process import run_in_process

        client, claims = options.openlineage_python, {case.id: case.claims for case in exports}
        judges = judge, client and partial(judge_events, client, "client", claims)
        refused = write_goldens(exports, run_in_process, *judges, overwrite=overwrite)
    flink = partial(ask_flink, options.flink_python)
    refused += write_reports(reviews, run_in_process, flink, overwrite=overwrite)
    print(f"Cases: {len(cases)}. Refused: {refused}.")
    if exports and refused < len(cases) and rule_index.main(["--corpus", str(options.corpus)]):
        print("So docs/rules.md was not brought up to date.", file=sys.stderr)
    if reviews and refused < len(cases):
        from tools.corpus import review_page  # It loads the product too.

        if review_page.main(["--corpus", str(options.corpus)]):
            print("So the page of rules was not brought up to date.", file=sys.stderr)
    return 1 if refused else 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s bless --", description=__doc__)
    parser.add_argument("ids", nargs="+", metavar="ID", help="a case, a folder of cases or a glob")
    parser.add_argument("--overwrite", action="store_true", help="replace a golden that differs")
    parser.add_argument("--oracle-python", type=Path, help="the SDK's Python")
    parser.add_argument("--openlineage-python", type=Path, help="the OpenLineage client's Python")
    parser.add_argument("--flink-python", type=Path, help="the Python of Flink's oracle")
    parser.add_argument("--list-oracles", action="store_true", help="only name those it would ask")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    try:
        return _bless(parser.parse_args(argv))
    except (OSError, SuiteError) as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())

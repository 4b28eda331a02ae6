"""Write a case's golden, but only if its claims and an oracle agree with the export.

The oracle is DataHub's SDK or, for events, OpenLineage's client.
An invalid case has no golden, so it is only checked. Exit status: 0 when every case is in order,
1 when one is refused, 2 when nothing could be judged.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tools.corpus import rule_index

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


def _bless(options: argparse.Namespace) -> int:
    with started_oracle(options.oracle_python, options.corpus) as judge:
        # Imported here, so that they load while the SDK does.
        from streamt_conformance.corpus import SuiteError, load_cases
        from tools.corpus.goldens import write_goldens
        from tools.corpus.in_process import run_in_process

        try:
            cases = load_cases(options.corpus, options.ids)
            python, claims = options.openlineage_python, {case.id: case.claims for case in cases}
            judges = judge, python and partial(judge_events, python, "client", claims)
            refused = write_goldens(cases, run_in_process, *judges, overwrite=options.overwrite)
        except SuiteError as error:
            print(error, file=sys.stderr)
            return 2
    print(f"Cases: {len(cases)}. Refused: {refused}.")
    if refused < len(cases) and rule_index.main(["--corpus", str(options.corpus)]):
        print("So docs/rules.md was not brought up to date.", file=sys.stderr)
    return 1 if refused else 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s bless --", description=__doc__)
    parser.add_argument("ids", nargs="+", metavar="ID", help="a case, a folder of cases or a glob")
    parser.add_argument("--overwrite", action="store_true", help="replace a golden that differs")
    parser.add_argument("--oracle-python", type=Path, required=True, help="the SDK's Python")
    parser.add_argument("--openlineage-python", type=Path, help="the OpenLineage client's Python")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    try:
        return _bless(parser.parse_args(argv))
    except OSError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())

"""Write a case's expected.json, but only if its claims and DataHub's SDK agree with the export.

An invalid case has no golden, so it is only checked. Exit status: 0 when every case is in order,
1 when one is refused, 2 when nothing could be judged.
"""

import argparse
import difflib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamt_conformance.corpus import GOLDEN_FILE, Case, Level, SuiteError, load_cases
from streamt_conformance.explain import decode_patch, printable
from streamt_conformance.exporter import Exporter
from streamt_conformance.lint import case_problems, golden_problems
from streamt_conformance.replay import STDOUT, check_case, observe
from streamt_conformance.streams import status_problems
from tools.corpus import rule_index
from tools.corpus.in_process import run_in_process

_ROOT = Path(__file__).resolve().parents[2]

# Case ID -> export, in; case ID -> problems, out.
Judge = Callable[[Mapping[str, bytes]], Mapping[str, list[str]]]


def bless(cases: Sequence[Case], exporter: Exporter, judge: Judge, *, overwrite: bool) -> int:
    """Write the goldens that have earned it, and return how many cases were refused."""
    trials = {case.id: _trial(case, exporter) for case in cases}
    exports = {name: export for name, (export, _) in trials.items() if export}
    verdicts = judge(exports) if exports else {}
    refused = 0
    for case in cases:
        export, problems = trials[case.id]
        if export:
            problems += verdicts.get(case.id, ["the oracle gave no verdict"])
        change = []
        if case.golden is not None and export and export != case.golden and not problems:
            change = _difference(case.golden, export)
            if not overwrite:
                problems = [f"{GOLDEN_FILE} would change; if that is meant, add --overwrite"]
        if problems:
            refused += 1
            outcome = "REFUSED"
        elif export is None:
            outcome = "checked"
        elif export == case.golden:
            outcome = "unchanged"
        else:
            (case.folder / GOLDEN_FILE).write_bytes(export)
            outcome = "replaced" if change else "blessed"
        details = [line for problem in [*problems, *change] for line in problem.split("\n")]
        print(f"{outcome} {case.id}", *map(printable, details), sep="\n    ")
    return refused


def _trial(case: Case, exporter: Exporter) -> tuple[bytes | None, list[str]]:
    """Export a case, then hold every replay to that export and to what case.json says."""
    if problems := list(case_problems(case)):
        return None, problems
    export = None
    if case.valid:
        outcome = observe(case, exporter, STDOUT).outcome
        if problems := list(status_problems(case, Level.READER, outcome)):
            return None, problems
        export = outcome.stdout
        if problems := list(golden_problems(case, export)):
            return None, problems
    failure = check_case(replace(case, golden=export), exporter)
    return export, [f"{failure.replay}: {line}" for line in failure.problems] if failure else []


def _difference(old: bytes, new: bytes) -> list[str]:
    """All of it, unlike a failure's few lines: someone is about to vouch for each change."""
    before, after = (content.decode("utf-8", "replace") for content in (old, new))
    if _with_patches_decoded(before) != _with_patches_decoded(after):
        before, after = _with_patches_decoded(before), _with_patches_decoded(after)
    lines = before.split("\n"), after.split("\n")
    return list(difflib.unified_diff(*lines, GOLDEN_FILE, "the export", lineterm=""))


def _with_patches_decoded(text: str) -> str:
    try:
        proposals = [decode_patch(proposal) for proposal in json.loads(text)]
    except (ValueError, TypeError):
        return text
    return json.dumps(proposals, indent=2, ensure_ascii=False)


def ask_oracle(python: str, corpus: Path, exports: Mapping[str, bytes]) -> dict[str, list[str]]:
    """Only files cross to the SDK's environment, where our package is not installed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, report = Path(scratch, "exports"), Path(scratch, "report.json")
        for case_id, content in exports.items():
            path = folder / f"{case_id}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        paths = ["--corpus", corpus.absolute(), "--exports", folder, "--report", report]
        done = subprocess.run(
            [python, "-m", "oracle.sdk", "judge", *map(str, paths)],
            cwd=_ROOT,
            capture_output=True,
            check=False,
        )
        verdicts: dict[str, list[str]] = json.loads(report.read_bytes()) if report.exists() else {}
    if not verdicts or done.returncode != int(any(verdicts.values())):
        said = done.stderr.decode("utf-8", "replace").strip()
        raise SuiteError(f"The oracle could not judge (exit status {done.returncode}).", said)
    return verdicts


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s bless --", description=__doc__)
    parser.add_argument("ids", nargs="+", metavar="ID", help="a case, a folder of cases or a glob")
    parser.add_argument("--overwrite", action="store_true", help="replace a golden that differs")
    parser.add_argument("--oracle-python", type=Path, required=True, help="the SDK's Python")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    options = parser.parse_args(argv)
    judge = partial(ask_oracle, str(options.oracle_python.absolute()), options.corpus)
    try:
        cases = load_cases(options.corpus, options.ids)
        refused = bless(cases, run_in_process, judge, overwrite=options.overwrite)
    except (SuiteError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Cases: {len(cases)}. Refused: {refused}.")
    if refused < len(cases) and rule_index.main(["--corpus", str(options.corpus)]):
        print("So docs/rules.md was not brought up to date.", file=sys.stderr)
    return 1 if refused else 0


if __name__ == "__main__":
    sys.exit(main())

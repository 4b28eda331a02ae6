"""Runs nox sessions side by side, lets none skip its work, and prints each one's time.

`ci` runs the sessions that are tagged "ci". `release` adds those tagged "release" and those of a
bare `nox`, on every Python and in fresh venvs, and writes down the evidence.

It runs on nox's own interpreter, so it imports only the standard library and nox.
"""

import argparse
import importlib.metadata
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from tools.release import interpreters
from tools.release.evidence import EvidenceError, Json, file_digest, folder_digest, read_evidence

ROOT = Path(__file__).resolve().parents[2]
_NOX = (sys.executable, "-m", "nox")
_THIS_PYTHON = "{}.{}".format(*sys.version_info)
# What does not depend on the Python runs only on this one, the newest that DataHub's CLI supports.
_MAIN_PYTHON = "3.11"


class Step(NamedTuple):
    session: str
    python: str
    arguments: tuple[str, ...] = ()


def tagged_steps(root: Path, tags: Sequence[str], python: str) -> list[Step]:
    """List the sessions that have one of these tags. `python` is for those that name none."""
    command = [*_NOX, "--list", "--json", "--tags", *tags]
    listed = json.loads(subprocess.check_output(command, cwd=root, env=_environment()))
    return [Step(each["name"], each["python"] or python) for each in listed]


def release_steps(root: Path) -> list[Step]:
    """List a release's steps. Those that use every core come last, so that none ends idle."""
    tagged = tagged_steps(root, ["ci", "release"], _MAIN_PYTHON)
    return [
        *(each._replace(arguments=("--runner",) * (each.session == "package")) for each in tagged),
        Step("lint", _MAIN_PYTHON),
        Step("oracle", _MAIN_PYTHON),
        # The specification asks for parity with the SDK on these too.
        *(Step("oracle", python, ("--no-sweeps",)) for python in ("3.10", "3.12")),
        *(Step("tests", python) for python in interpreters.PYTHONS),
    ]


def run_steps(root: Path, steps: Sequence[Step], scratch: Path, venvs: Path) -> list[Json] | None:
    """Run one step on each core until all are done. Return their results, or None if any failed."""
    found = {version: interpreters.find(version) for version in sorted({s.python for s in steps})}
    pythons = {version: path for version, path in found.items() if path}
    if missing := [version for version in found if version not in pythons]:
        print(f"Python {', '.join(missing)} is missing. Try: python -m tools.release.interpreters")
        return None
    if scratch.exists():
        shutil.rmtree(scratch)

    corpus_digest = folder_digest(root / "fixtures")
    folders = {step: scratch / f"{step.session}-{step.python}" for step in steps}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = {
            pool.submit(_run, step, pythons[step.python], root, folders[step], venvs): step
            for step in steps
        }
        for run in as_completed(runs):
            log = (folders[runs[run]] / "log").read_text(encoding="utf-8", errors="replace")
            print(log, _row(run.result()), sep="", end="\n\n", flush=True)
    results = [run.result() for run in runs]
    print(f"{'Step':<20}{'Python':<9}{'Seconds':>7}  Result", *map(_row, results), sep="\n")
    if folder_digest(root / "fixtures") != corpus_digest:
        print("FAILED: the corpus changed while the steps ran.")
        return None
    return None if any("failure" in result for result in results) else results


def ci(root: Path) -> int:
    steps = tagged_steps(root, ["ci"], _THIS_PYTHON)
    return 0 if run_steps(root, steps, root / ".nox" / "ci", root / ".nox") else 1


def release(root: Path, steps: Sequence[Step]) -> int:
    evidence_file, scratch = root / "dist" / "release-evidence.json", root / ".nox" / "release"
    evidence_file.unlink(missing_ok=True)
    results = run_steps(root, steps, scratch, scratch / "venvs")
    if not results:
        print("Not fit for release.")
        return 1

    archives = sorted([*root.glob("dist/*.whl"), *root.glob("dist/*.tar.gz")])
    digests = {path.name: file_digest(path) for path in archives}
    evidence = {
        "system": platform.platform(),
        "nox": importlib.metadata.version("nox"),
        "sha256": {"fixtures": folder_digest(root / "fixtures"), **digests},
        "steps": results,
    }
    evidence_file.write_text(json.dumps(evidence, indent=2) + "\n", encoding="utf-8")
    print(f"Fit for release. The evidence is in {evidence_file.relative_to(root)}.")
    return 0


def _run(step: Step, python: Path, root: Path, folder: Path, venvs: Path) -> Json:
    evidence = folder / "evidence"
    evidence.mkdir(parents=True)
    command = [
        *(*_NOX, "--session", step.session, "--force-python", step.python, "--envdir", str(venvs)),
        *("--report", str(evidence / "nox.json"), "--", *step.arguments),
    ]
    environment = {**_environment(), "RELEASE_EVIDENCE": str(evidence)}
    print(f"Started {step.session}; its output goes to {folder / 'log'}\n", end="", flush=True)
    started = time.monotonic()
    with open(folder / "log", "wb") as log:
        status = subprocess.call(command, cwd=root, env=environment, stdout=log, stderr=log)
    version = subprocess.check_output([python, "--version"], text=True).split()[1]
    result = {"step": step.session, "python": version, "seconds": round(time.monotonic() - started)}
    if status:
        return result | {"failure": f"exit status {status}"}
    try:
        return result | read_evidence(evidence, root / "fixtures")
    except EvidenceError as error:
        return result | {"failure": str(error)}


def _environment() -> Mapping[str, str]:
    # Through these, a shell could narrow a step to less than its whole work.
    return {k: v for k, v in os.environ.items() if not k.startswith(("NOXS", "NOXP", "PYTEST_"))}


def _row(result: Json) -> str:
    if "failure" in result:
        outcome = f"FAILED: {result['failure']}"
    else:
        counts = [f"{count:,} {name}" for name, count in result["counts"].items()]
        if skipped := len(result["skipped_tests"]):
            counts.append(f"{skipped} skipped")
        outcome = ", ".join(["passed", *counts])
    return f"{result['step']:<20}{result['python']:<9}{result['seconds']:>7}  {outcome}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gate", choices=["ci", "release"])
    sys.exit(ci(ROOT) if parser.parse_args().gate == "ci" else release(ROOT, release_steps(ROOT)))

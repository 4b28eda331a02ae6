"""The release gate: fresh venvs, no step or test skipped, and the evidence written down.

It runs on nox's own interpreter, so it imports only the standard library and nox.
"""

import importlib.metadata
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.release import interpreters
from tools.release.evidence import EvidenceError, Json, file_digest, folder_digest, read_evidence

ROOT = Path(__file__).resolve().parents[2]
# The slow tests, the sweeps and the runner's processes need only one Python.
_MAIN_PYTHON = "3.11"
_ORACLE_EVIDENCE = ("oracle.json", "pytest.xml")


@dataclass(frozen=True)
class Step:
    session: str
    python: str
    evidence: tuple[str, ...] = ()  # the files that the session must leave
    arguments: tuple[str, ...] = ()


STEPS = (
    Step("lint", _MAIN_PYTHON),
    *(
        # An empty marker expression brings the slow tests back.
        Step("tests", python, ("pytest.xml",), ("-m", "") if python == _MAIN_PYTHON else ())
        for python in interpreters.PYTHONS
    ),
    *(
        Step("oracle", python, _ORACLE_EVIDENCE, () if python == _MAIN_PYTHON else ("--no-sweeps",))
        for python in ("3.10", "3.11", "3.12")
    ),
    Step("oracle-cli", "3.11", _ORACLE_EVIDENCE),
    Step("package", _MAIN_PYTHON, ("package.json", "conformance.json"), ("--runner",)),
)


def release(root: Path, steps: Sequence[Step]) -> int:
    evidence_file, scratch = root / "dist" / "release-evidence.json", root / ".nox" / "release"
    evidence_file.unlink(missing_ok=True)
    found = {version: interpreters.find(version) for version in sorted({s.python for s in steps})}
    pythons = {version: path for version, path in found.items() if path}
    if missing := [version for version in found if version not in pythons]:
        print(f"Python {', '.join(missing)} is missing. Try: python -m tools.release.interpreters")
        return 1

    if scratch.exists():
        shutil.rmtree(scratch)
    corpus_digest = folder_digest(root / "fixtures")
    results = [_run(step, pythons[step.python], root, scratch) for step in steps]
    print(f"\n{'Step':<12}{'Python':<9}{'Seconds':>7}  Result", *map(_row, results), sep="\n")
    if any("failure" in result for result in results):
        print("Not fit for release.")
        return 1
    if folder_digest(root / "fixtures") != corpus_digest:
        print("Not fit for release: the corpus changed while the steps ran.")
        return 1

    archives = sorted([*root.glob("dist/*.whl"), *root.glob("dist/*.tar.gz")])
    evidence = {
        "system": platform.platform(),
        "nox": importlib.metadata.version("nox"),
        "sha256": {"fixtures": corpus_digest} | {path.name: file_digest(path) for path in archives},
        "steps": results,
    }
    evidence_file.write_text(json.dumps(evidence, indent=2) + "\n", encoding="utf-8")
    print(f"Fit for release. The evidence is in {evidence_file.relative_to(root)}.")
    return 0


def _run(step: Step, python: Path, root: Path, scratch: Path) -> Json:
    folder = scratch / "evidence" / f"{step.session}-{step.python}"
    folder.mkdir(parents=True)
    command = [
        *(sys.executable, "-m", "nox", "--session", step.session, "--force-python", step.python),
        *("--envdir", str(scratch / "venvs"), "--report", str(folder / "nox.json")),
        *("--", *step.arguments),
    ]
    started = time.monotonic()
    done = subprocess.run(command, cwd=root, env=_environment(folder), check=False)
    version = subprocess.check_output([python, "--version"], text=True).split()[1]
    result = {"step": step.session, "python": version, "seconds": round(time.monotonic() - started)}
    if done.returncode:
        return result | {"failure": f"exit status {done.returncode}"}
    try:
        return result | read_evidence(folder, step.evidence, root / "fixtures")
    except EvidenceError as error:
        return result | {"failure": str(error)}


def _environment(evidence: Path) -> Mapping[str, str]:
    # Through these, a shell could narrow a step to less than its whole work.
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NOXS", "NOXP", "PYTEST_"))}
    return kept | {"RELEASE_EVIDENCE": str(evidence)}


def _row(result: Json) -> str:
    if "failure" in result:
        outcome = f"FAILED: {result['failure']}"
    else:
        counts = [f"{count:,} {name}" for name, count in result["counts"].items()]
        if skipped := len(result["skipped_tests"]):
            counts.append(f"{skipped} skipped")
        outcome = ", ".join(["passed", *counts])
    return f"{result['step']:<12}{result['python']:<9}{result['seconds']:>7}  {outcome}"


if __name__ == "__main__":
    sys.exit(release(ROOT, STEPS))

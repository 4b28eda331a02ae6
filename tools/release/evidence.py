"""Reads what a release's step left behind. A step that cannot show its counts did not run."""

import hashlib
import json
import re
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Json = dict[str, Any]


class EvidenceError(Exception):
    """The step did not do all of its work, whatever its exit status."""


def read_evidence(folder: Path, corpus: Path) -> Json:
    """Collect the counts, versions and skipped tests from a step's files.

    A session creates each of its files empty before the work that is to fill it.
    """
    results = [session["result"] for session in _json(folder / "nox.json")["sessions"]]
    if results != ["success"]:
        raise EvidenceError(f"nox reports {', '.join(results) or 'no session'}")
    evidence: Json = {"counts": {}, "versions": {}, "skipped_tests": {}}
    for path in sorted(set(folder.iterdir()) - {folder / "nox.json"}):
        if not path.stat().st_size:
            raise EvidenceError(f"left no {path.name}")
        for key, values in _read_one(path, corpus).items():
            evidence[key] |= values
    if nothing := [name for name, count in evidence["counts"].items() if not count]:
        raise EvidenceError(f"counted 0 {nothing[0]}")
    return evidence


def _read_one(path: Path, corpus: Path) -> Json:
    if path.suffix == ".xml":
        return _pytest_results(path)
    if path.name == "conformance.json":
        passed = _json(path)["counts"]["passed"]
        folders = (each for each in corpus.glob("*valid/*/*") if each.is_dir())
        plain = sum("command" not in _json(each / "case.json") for each in folders)
        if passed != plain:
            raise EvidenceError(f"{passed} cases passed, but the default level has {plain}")
        return {"counts": {"conformance cases": passed}}
    return _json(path)


def _pytest_results(junit: Path) -> Json:
    passed, skipped = 0, {}
    for test in ElementTree.parse(junit).iter("testcase"):
        name = f"{test.get('classname')}::{test.get('name')}"
        if test.find("failure") is not None or test.find("error") is not None:
            raise EvidenceError(f"{name} failed")
        if (skip := test.find("skipped")) is not None:
            skipped[name] = reason = skip.get("message", "")
            if not _is_expected(reason):
                raise EvidenceError(f"{name} skipped itself: {reason}")
        else:
            passed += 1
    return {"counts": {junit.stem: passed}, "skipped_tests": skipped}


def _is_expected(skip_reason: str) -> bool:
    """A test may skip itself only because it needs another system than this one."""
    others = {"linux": "Windows", "win32": "Linux|POSIX"}.get(sys.platform, "Linux|Windows")
    return bool(re.search(f"needs .*({others})", skip_reason))


def _json(path: Path) -> Json:
    content: Json = json.loads(path.read_bytes())
    return content


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def folder_digest(folder: Path) -> str:
    """The SHA-256 of what `sha256sum` prints for every file, in the byte order of their paths."""
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    listing = "".join(f"{file_digest(files[name])}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode("utf-8")).hexdigest()

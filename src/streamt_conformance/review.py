"""Holds what `diff`, `check` or `impact` printed to the claims and the golden of a review case."""

import difflib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from streamt_conformance.corpus import Case, Subcommand
from streamt_conformance.explain import brief
from streamt_conformance.exporter import Outcome
from streamt_conformance.problem import Problem
from streamt_conformance.streams import has_crashed

_STOPPED = "stopped"
_FAILING_VERDICTS = ("breaks", "not checked", "sensitive", "invalid")
_SECTIONS = {
    Subcommand.DIFF: ("breaks", "may_break", "unchecked", "sensitive", "accepted", "ignored"),
    Subcommand.CHECK: ("accepted", "ignored"),
    Subcommand.IMPACT: ("certain", "possible"),
}
_MOST_LINES_OF_DIFFERENCE = 30


def problems(case: Case, outcome: Outcome, *, as_json: bool) -> Iterator[Problem]:
    """What is wrong with one run, which printed either the envelope or the report."""
    if has_crashed(outcome):
        yield Problem.of(
            "crashed", f" with status {outcome.status}: {brief(outcome.stderr[-200:])}"
        )
        return
    yield from (_claim_problems if as_json else _report_problems)(case, outcome)
    if outcome.status != _exit_status(case):
        yield Problem.of(f"should exit with {_exit_status(case)}, not {outcome.status}")


def _exit_status(case: Case) -> int:
    """The exit status that a case claims, or that its verdict implies."""
    verdict = case.claims.get("verdict")
    implied = 2 if verdict == _STOPPED else int(verdict in _FAILING_VERDICTS)
    return int(case.claims.get("exit_status", implied))


def report_of(outcome: Outcome) -> bytes:
    """All that a user sees, which is what the golden holds."""
    return outcome.stdout + outcome.stderr


def _claim_problems(case: Case, outcome: Outcome) -> Iterator[Problem]:
    """How the answer to `--output json` differs from the claims."""
    try:
        answer = _answer(case.command, json.loads(outcome.stdout), outcome.status)
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        yield Problem.of("stdout is not the command's envelope", f": {brief(report_of(outcome))}")
        return
    claimed, verdict = case.claims.get("verdict"), answer.pop("verdict")
    if verdict != claimed:
        yield Problem.of(f"the verdict should be {claimed!r}, not {verdict!r}")
    for section, found in answer.items():
        wanted = Counter(case.claims.get(section, []))
        given = Counter(_as_claimed(entry, wanted) for entry in found)
        for what, entries in ("is missing", wanted - given), ("is not claimed", given - wanted):
            for entry in sorted(entries.elements()):
                kind = entry.partition("/")[0]
                yield Problem(f"{section}: {kind} {what}", f"{section}: {entry} {what}")


def _as_claimed(entry: str, claimed: Collection[str]) -> str:
    """A finding about a file or a whole project names no reader, and its code may stand for it."""
    code, *parts = entry.split("/")
    return code if len(parts) < 3 and code in claimed else entry


def _answer(command: Subcommand, envelope: Mapping[str, Any], status: int) -> dict[str, Any]:
    """An envelope in the form of a case's claims."""
    data = envelope["data"] or {}
    name_of = _place if command is Subcommand.IMPACT else _finding
    answer: dict[str, Any] = {key: [*map(name_of, data.get(key, []))] for key in _SECTIONS[command]}
    if status == 2 or command is Subcommand.CHECK:
        answer["errors"] = [*map(_finding, envelope["errors"])]
    verdict = data.get("verdict") if command is Subcommand.DIFF else None
    if command is Subcommand.CHECK:
        answer["warnings"] = [*map(_finding, envelope["warnings"])]
        verdict = "invalid" if envelope["errors"] else "valid"
    return answer | {"verdict": _STOPPED if status == 2 else verdict}


def _finding(entry: Mapping[str, Any]) -> str:
    return str(entry.get("id") or entry.get("code") or entry["cause"])


def _place(node: Mapping[str, Any]) -> str:
    masked = [f"masked({column})" for column in sorted(node.get("masked", []))]
    columns = ",".join([*sorted(node["columns"] or []), *masked])
    return "/".join(filter(None, (node["kind"], node["catalog_id"], node["name"], columns)))


def _report_problems(case: Case, outcome: Outcome) -> Iterator[Problem]:
    """How the report differs from the golden, if the case has one, and what it fails to mention."""
    report = report_of(outcome)
    for text in case.claims.get("mentions", []):
        if text.encode() not in report:
            yield Problem("the report lacks a claimed text", f"the report should say {text!r}")
    if case.golden is not None and report != case.golden:
        yield Problem.of(f"the report differs from {case.command.golden_file}", ":")
        lines = difference(case.golden, report)[:_MOST_LINES_OF_DIFFERENCE]
        yield from (Problem("", f"  {line}") for line in lines)


def difference(golden: bytes, report: bytes) -> list[str]:
    """The lines that differ, each after `-` or `+`."""
    old, new = (each.decode("utf-8", "replace").split("\n") for each in (golden, report))
    lines = list(difflib.unified_diff(old, new, lineterm="", n=0))[2:]
    return [line for line in lines if not line.startswith("@@")]

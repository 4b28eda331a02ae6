"""Puts the results of a run into words, JSON and JUnit XML."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from streamt_conformance.corpus import Level
from streamt_conformance.explain import printable
from streamt_conformance.suite import BAD_STATUSES, Result, Status

_MOST_RULES = 6
_JUNIT_TAGS = {
    Status.FAILED: "failure",
    Status.STALE: "failure",
    Status.ERRORED: "error",
    Status.EXPECTED_FAILURE: "skipped",
    Status.NOT_RUN: "skipped",
}
_STALE_ENTRY = "this expected failure names no case"


@dataclass(frozen=True)
class Run:
    level: Level
    command: tuple[str, ...]
    rerun_options: tuple[str, ...]  # what `run ID` needs in order to repeat a result
    results: Sequence[Result]
    stale_entries: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        statuses = {result.status for result in self.results}
        if Status.ERRORED in statuses:
            return 2
        return 1 if self.stale_entries or statuses.intersection(BAD_STATUSES) else 0


def describe(result: Result, rerun_options: Sequence[str]) -> str:
    case = result.case
    lines = [f"{result.status.value.upper()} {case.id}", f"  {case.why}"]
    lines.append(f"  rules: {', '.join(case.rules)}")
    if result.failure:
        lines.append(f"  replay: {shlex.join(['streamt', *result.failure.arguments])}")
    lines += [f"    {problem}" for problem in result.problems]
    rerun = shlex.join(["streamt-conformance", "run", case.id, *rerun_options])
    return "\n".join(map(printable, [*lines, f"  reproduce: {rerun}"]))


def summary(run: Run) -> Iterator[str]:
    """A line for each topic, with the rules that its failed cases cite, and then the totals."""
    topics = _by_topic(run.results)
    width = max(map(len, topics))
    for topic, results in topics.items():
        passed = sum(result.status is Status.PASSED for result in results)
        failed = [result.case for result in results if result.status is Status.FAILED]
        cited = Counter(rule for case in failed for rule in case.rules)
        rules = [rule for rule, _ in cited.most_common()]
        if len(rules) > _MOST_RULES:
            rules[_MOST_RULES:] = [f"and {len(rules) - _MOST_RULES} more"]
        note = f"  failed: {', '.join(rules)}" if rules else ""
        yield f"{topic:<{width}}  {passed:>3}/{len(results):<3}{note}".rstrip()
    yield from (printable(f"STALE {entry}: {_STALE_ENTRY}") for entry in run.stale_entries)
    counts = _counts(run.results)
    totals = ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in counts.items() if n)
    yield f"Level {run.level.value}: {totals}."


def as_json(run: Run) -> bytes:
    report = {
        "level": run.level.value,
        "command": run.command,
        "counts": _counts(run.results),
        "stale_entries": run.stale_entries,
        "cases": [
            {
                "id": result.case.id,
                "status": result.status.value,
                "rules": result.case.rules,
                "replay": result.failure.replay if result.failure else None,
                "problems": result.problems,
            }
            for result in run.results
        ],
    }
    return f"{json.dumps(report, indent=2)}\n".encode()


def as_junit(run: Run) -> bytes:
    root = ElementTree.Element("testsuites", name="streamt-conformance")
    for topic, results in _by_topic(run.results).items():
        suite = ElementTree.SubElement(root, "testsuite", name=topic)
        for result in results:
            test = ElementTree.SubElement(suite, "testcase", classname=topic, name=result.case.id)
            if tag := _JUNIT_TAGS.get(result.status):
                message = printable(result.problems[0] if result.problems else "not run")
                note = ElementTree.SubElement(test, tag, type=result.status.value, message=message)
                note.text = describe(result, run.rerun_options)
    if run.stale_entries:
        suite = ElementTree.SubElement(root, "testsuite", name="expected-failures")
        for entry in run.stale_entries:
            test = ElementTree.SubElement(suite, "testcase", name=printable(entry))
            ElementTree.SubElement(test, "failure", type=Status.STALE.value, message=_STALE_ENTRY)
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for attribute, tag in totals.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return f"{ElementTree.tostring(root, encoding='unicode')}\n".encode()


def _counts(results: Sequence[Result]) -> dict[str, int]:
    found = Counter(result.status for result in results)
    return {"selected": len(results)} | {status.value: found[status] for status in Status}


def _by_topic(results: Sequence[Result]) -> dict[str, list[Result]]:
    topics: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.case.topic):
        topics.setdefault(result.case.topic, []).append(result)
    return topics

"""Formats the results of a run as text, JSON and JUnit XML."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent
from xml.etree import ElementTree

from streamt_conformance.causes import Group, group_by_cause
from streamt_conformance.corpus import Level
from streamt_conformance.explain import printable
from streamt_conformance.streams import LAST_LINE
from streamt_conformance.suite import BAD_STATUSES, Result, Status

_MOST_CAUSES = 10
_MOST_TOPICS = 5
_MOST_PROBLEMS = 2
_MOST_CHARACTERS = 300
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
    """All that is known of one result."""
    rules = f"  rules: {', '.join(result.case.rules)}"
    return _block(result, [rules], result.problems, rerun_options)


def _describe_group(group: Group, rerun_options: Sequence[str]) -> str:
    """A cause and one example, short enough for one screen."""
    example = group.example
    problems = list(example.problems)
    if example.failure:
        problems = [
            text.strip()
            for cause, text in example.failure.found
            if group.cause in (cause, cause.partition(LAST_LINE)[0])
        ]
    shown = [_shortened(problem) for problem in problems[:_MOST_PROBLEMS]]
    counts = Counter(result.case.topic for result in group.results).most_common()
    topics = [f"{topic} {count}" for topic, count in counts]
    if len(topics) > _MOST_TOPICS:
        topics[_MOST_TOPICS:] = [f"and {len(topics) - _MOST_TOPICS} more"]
    return "\n".join(
        [
            f"{_count(len(group.results), 'case')}: {_shortened(group.cause)}",
            printable(f"  topics: {', '.join(topics)}"),
            indent(_block(example, [], shown, [*rerun_options, "--verbose"]), "  "),
        ]
    )


def _block(
    result: Result, notes: Sequence[str], problems: Sequence[str], rerun_options: Sequence[str]
) -> str:
    case = result.case
    lines = [f"{result.status.value.upper()} {case.id}", f"  {case.why}", *notes]
    if result.failure:
        lines.append(f"  replay: {shlex.join(['streamt', *result.failure.arguments])}")
    lines += [f"    {problem}" for problem in problems]
    rerun = shlex.join(["streamt-conformance", "run", case.id, *rerun_options])
    return "\n".join(map(printable, [*lines, f"  reproduce: {rerun}"]))


def summary(run: Run, *, verbose: bool) -> Iterator[str]:
    """The causes of what failed, and then the totals. In verbose mode, each case came before."""
    groups = group_by_cause(result for result in run.results if result.status in BAD_STATUSES)
    if verbose or not groups:
        yield from _topic_table(run.results)
    if verbose:
        yield from (f"{_count(len(each.results), 'case')}: {each.cause}" for each in groups)
    else:
        for group in groups[:_MOST_CAUSES]:
            yield _describe_group(group, run.rerun_options) + "\n"
        if rest := groups[_MOST_CAUSES:]:
            cases = _count(sum(len(group.results) for group in rest), "case")
            yield f"And {_count(len(rest), 'more cause')}, in {cases}. --verbose shows them all."
    yield from (printable(f"STALE {entry}: {_STALE_ENTRY}") for entry in run.stale_entries)
    counts = _counts(run.results)
    totals = ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in counts.items() if n)
    yield f"Level {run.level.value}: {totals}."


def _topic_table(results: Sequence[Result]) -> Iterator[str]:
    topics = _by_topic(results)
    width = max(map(len, topics))
    for topic, members in topics.items():
        passed = sum(result.status is Status.PASSED for result in members)
        yield f"{topic:<{width}}  {passed:>3}/{len(members)}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _shortened(line: str) -> str:
    return line if len(line) <= _MOST_CHARACTERS else f"{line[:_MOST_CHARACTERS]}..."


def as_json(run: Run) -> bytes:
    groups = group_by_cause(run.results)
    causes = {result.case.id: group.cause for group in groups for result in group.results}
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
                "cause": causes.get(result.case.id),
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

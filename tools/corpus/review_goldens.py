"""Writes the report of each review case whose claims both the product and Flink agree with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from streamt_conformance import flink_answers, review
from streamt_conformance.corpus import Case
from streamt_conformance.explain import printable
from streamt_conformance.exporter import Exporter
from streamt_conformance.lint import case_problems
from streamt_conformance.lint_review import flink_record_problems
from streamt_conformance.replay import REVIEW_REPLAYS, STDOUT, observe, replay_problems

# Cases in; for each case's ID, what Flink says of its jobs, out.
AskFlink = Callable[[Sequence[Case]], Mapping[str, flink_answers.Answers]]


def write_reports(
    cases: Sequence[Case], exporter: Exporter, ask_flink: AskFlink, *, overwrite: bool
) -> int:
    """Write the goldens that pass every check, and return how many cases were refused."""
    if unseen := [case for case in cases if flink_answers.needs_flink(case)]:
        answers = ask_flink(unseen)
        for case in unseen:
            flink_answers.record_answers(case, answers[case.id])
    refused = 0
    for case in cases:
        report, problems = _trial(case, exporter)
        if problems:
            refused += 1
            _print("REFUSED", case, [*problems, "the report:", *_lines(report)])
        elif case.golden is None:
            (case.folder / case.command.golden_file).write_bytes(report)
            _print("blessed", case, [*_lines(report), *_refusals(case)])
        elif report != case.golden and overwrite:
            (case.folder / case.command.golden_file).write_bytes(report)
            _print("replaced", case, review.difference(case.golden, report))
        elif report != case.golden:
            refused += 1
            problem = f"{case.command.golden_file} would change; if that is meant, add --overwrite"
            _print("REFUSED", case, [problem, *review.difference(case.golden, report)])
    return refused


def _trial(case: Case, exporter: Exporter) -> tuple[bytes, list[str]]:
    """Run a case, and hold what it prints to the claims alone."""
    unblessed = replace(case, golden=None)
    seen = {replay: observe(unblessed, exporter, replay) for replay in REVIEW_REPLAYS}
    found = [each.text for one in seen for each in replay_problems(unblessed, one, seen[one])]
    problems = [*case_problems(case), *flink_record_problems(case), *dict.fromkeys(found)]
    return review.report_of(seen[STDOUT].outcome), problems


def _lines(report: bytes) -> list[str]:
    return [f"| {line}".rstrip() for line in report.decode("utf-8", "replace").splitlines()]


def _refusals(case: Case) -> list[str]:
    """Flink's reasons, so that the author sees whether they are the ones that were meant."""
    answers = flink_answers.recorded_answers(case) or {}
    return [f"Flink refuses {job}: {reason}" for job, reason in answers.items() if reason]


def _print(outcome: str, case: Case, details: Sequence[str]) -> None:
    print(f"{outcome} {case.id}", *map(printable, details), sep="\n    ")

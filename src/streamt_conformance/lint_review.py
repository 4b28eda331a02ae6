"""Finds review cases whose claims contradict each other, or that Flink has not confirmed."""

from collections.abc import Iterator

from streamt_conformance.corpus import PROJECT_FOLDER, Case, Subcommand
from streamt_conformance.flink_answers import (
    FLINK_CLAIM,
    FLINK_FILE,
    answer_problems,
    recorded_answers,
)

# The verdict of a `diff` is that of its first section with a finding.
_VERDICTS = {
    "errors": "stopped",
    "breaks": "breaks",
    "unchecked": "not checked",
    "sensitive": "sensitive",
    "may_break": "may break",
}


def review_claim_problems(case: Case) -> Iterator[str]:
    """The problems that need neither a run nor another case to be found."""
    for name in {"old", "new", PROJECT_FOLDER} - {*case.command.folders}:
        if (case.folder / name).exists():
            yield f"has {name}/, which its command does not read"
    for rule in case.near_miss_of:
        if rule in case.rules:
            yield f"claims a finding of {rule}, so it is no near miss of that rule"
    for rule in case.example_of:
        if rule not in case.rules:
            yield f"claims no finding of {rule}, so it is no example of that rule"
    if case.command is Subcommand.DIFF:
        verdict = case.claims["verdict"]
        implied = [each for section, each in _VERDICTS.items() if case.claims.get(section)]
        if verdict not in (implied[:1] or ["changed", "no change"]):
            yield f"its findings do not give the verdict {verdict!r}"
    elif case.command is Subcommand.IMPACT and not case.claims:
        yield "claims nothing; if there is no place, claim an empty `certain`"


def flink_record_problems(case: Case) -> Iterator[str]:
    if FLINK_CLAIM not in case.claims:
        if (case.folder / FLINK_FILE).exists():
            yield f"has {FLINK_FILE}, but no claim `{FLINK_CLAIM}`"
    elif (answers := recorded_answers(case)) is None:
        yield f"Flink has not seen these inputs; run `nox -s bless -- {case.id}`"
    else:
        yield from answer_problems(case, answers)

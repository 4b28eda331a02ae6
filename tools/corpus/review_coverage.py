"""Checks that each rule of `check` and `diff` has a case that triggers it, and a near miss."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from streamt_conformance.corpus import Case, Subcommand, SuiteError, load_cases
from streamt_conformance.flink_answers import FLINK_CLAIM, recorded_answers
from streamt_datahub.review.findings import Rule
from streamt_datahub.review.rules import RULES


def coverage_problems(rules: Mapping[str, Rule], cases: Sequence[Case]) -> Iterator[str]:
    for code, rule in rules.items():
        yield from (f"{code}: {problem}" for problem in _rule_problems(rule, cases))
    for case in cases:
        yield from (f"{case.id}: {problem}" for problem in _case_problems(case, rules))


def _rule_problems(rule: Rule, cases: Sequence[Case]) -> Iterator[str]:
    triggers = [case for case in cases if rule.code in case.rules]
    near_misses = [case for case in cases if rule.code in case.near_miss_of]
    if not triggers:
        yield "no case claims a finding of this rule"
    elif rule.refused_by_flink and not any(case.claims.get(FLINK_CLAIM) for case in triggers):
        yield f"no case that triggers it has a job under `{FLINK_CLAIM}`"
    if not near_misses:
        yield "no case has this rule under `near_miss_of`"
    elif rule.refused_by_flink and not any(FLINK_CLAIM in case.claims for case in near_misses):
        yield f"no near miss claims `{FLINK_CLAIM}`, to show that Flink plans it"
    if len(examples := [case.id for case in triggers if rule.code in case.example_of]) > 1:
        yield f"it has more than one example: {', '.join(examples)}"


def _case_problems(case: Case, rules: Mapping[str, Rule]) -> Iterator[str]:
    for code in case.near_miss_of:
        if code not in rules:
            yield f"`near_miss_of` has {code}, which is no rule"
    for finding in [*case.claims.get("breaks", []), *case.claims.get("errors", [])]:
        code, *parts = finding.split("/")
        if parts and code in rules and rules[code].refused_by_flink:
            yield from _unconfirmed_break(case, finding, reader=parts[1])
    if case.command is Subcommand.DIFF:
        yield from _unreported_refusals(case)


def _unconfirmed_break(case: Case, finding: str, reader: str) -> Iterator[str]:
    if FLINK_CLAIM not in case.claims:
        yield f"{finding} says that Flink refuses a job, so the case must claim `{FLINK_CLAIM}`"
    refusals = [
        refusal
        for job, refusal in (recorded_answers(case) or {}).items()
        if job.endswith(f"/{reader}") and not job.startswith("old/")
    ]
    if refusals and not any(refusals):
        yield f"{finding} says that Flink refuses a job, and Flink plans it"


def _unreported_refusals(case: Case) -> Iterator[str]:
    """A case must not pin an all-clear for a change that stops a job."""
    is_set_aside = case.claims.get("accepted") or case.claims.get("ignored")
    if case.claims["verdict"] in ("changed", "no change") and not is_set_aside:
        refused = case.claims.get(FLINK_CLAIM, [])
        before = [job for job in refused if job.startswith("old/")]
        if len(refused) - len(before) > len(before):
            yield "Flink refuses more jobs after the change than before, and nothing is found"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m tools.corpus.review_coverage", description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    try:
        cases = load_cases(parser.parse_args(argv).corpus, ["review"])
    except SuiteError as error:
        print(error, file=sys.stderr)
        return 2
    problems = list(coverage_problems(RULES, cases))
    summary = f"Rules: {len(RULES)}. Review cases: {len(cases)}. Problems: {len(problems)}."
    print(*problems, summary, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

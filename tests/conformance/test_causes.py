"""One fault of an exporter is reported once, however many cases it fails."""

from pathlib import Path

import pytest

from streamt_conformance.causes import group_by_cause
from streamt_conformance.corpus import Level, load_cases
from streamt_conformance.problem import Problem, without_values
from streamt_conformance.replay import Failure, check_case
from streamt_conformance.report import Run, summary
from streamt_conformance.streams import LAST_LINE
from streamt_conformance.suite import Result, Status
from tests.conformance.wrong_exporters import edits_json, with_fault
from tools.corpus.in_process import run_in_process

CASES = load_cases(Path(__file__).parents[2] / "fixtures", ["valid/fabrics", "valid/mapping"])


def failed(case, *causes):
    failure = Failure("stdout", (), tuple(map(Problem.of, causes)))
    return Result(case, Status.FAILED, failure.problems, failure)


def printed(results, *, verbose=False):
    return "\n".join(summary(Run(Level.READER, (), (), results, ()), verbose=verbose))


def test_one_missing_key_is_one_cause_on_one_screen():
    drops_env = edits_json(lambda proposals: proposals[0]["aspect"]["json"].pop("env"))
    failures = [(case, check_case(case, with_fault(run_in_process, drops_env))) for case in CASES]
    out = printed([Result(case, Status.FAILED, each.problems, each) for case, each in failures])
    assert len(CASES) > 20
    assert out.startswith(f"{len(CASES)} cases: dataFlowInfo: env is missing\n")
    assert sum(len(line) // 80 + 1 for line in out.splitlines()) <= 24
    assert not any(rule in out for case in CASES for rule in case.rules)


def test_a_case_counts_once_under_its_most_frequent_cause():
    causes = [("rare", "common"), ("other",), ("common", "other"), ("common",)]
    results = [failed(case, *each) for case, each in zip(CASES, causes, strict=False)]
    groups = group_by_cause(results)
    assert [(each.cause, len(each.results)) for each in groups] == [("common", 3), ("other", 1)]
    assert groups[0].example is results[3]  # the one with no other fault


@pytest.mark.parametrize(("endings", "groups"), [(5, 5), (6, 1)])
def test_last_lines_that_differ_from_case_to_case_are_one_cause(endings, groups):
    causes = [f"exited with 3{LAST_LINE}project {letter}" for letter in "abcdef"[:endings]]
    results = [failed(case, cause) for case, cause in zip(CASES, causes, strict=False)]
    assert len(group_by_cause(results)) == groups
    assert f"{LAST_LINE}project " in printed(results)


def test_rare_causes_are_counted_and_verbose_names_them():
    results = [failed(case, f"fault {number}") for number, case in enumerate(CASES[:13])]
    assert "And 3 more causes, in 3 cases." in printed(results)
    assert "fault 12" not in printed(results)
    assert "1 case: fault 12" in printed(results, verbose=True)


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("KeyError: 'topic'", "KeyError: ..."),
        ('E508 models/clean: can\'t read "x" on line 12', "E508 ...: can't read ... on line ..."),
    ],
)
def test_an_exporters_own_words_are_grouped_without_their_values(said, cause):
    assert without_values(said) == cause

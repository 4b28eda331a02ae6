"""Flink confirms again what the review cases claim of SQL, whatever their flink.json records."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from streamt_conformance.corpus import load_cases
from streamt_conformance.flink_answers import FLINK_CLAIM, answer_problems
from tools.corpus.ask_flink import ask_flink
from tools.corpus.exports import CORPUS

CASES = [case for case in load_cases(CORPUS, ["review"]) if FLINK_CLAIM in case.claims]


@pytest.fixture(scope="module")
def answers():
    return ask_flink(Path(os.environ["ORACLE_PYTHON"]), CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_flink_refuses_the_claimed_jobs_and_plans_the_others(answers, case):
    assert list(answer_problems(case, answers[case.id])) == []


def test_the_opposite_claim_of_any_job_is_caught(answers):
    assert any(case.claims[FLINK_CLAIM] for case in CASES)
    for case in CASES:
        for job in answers[case.id]:
            spoiled = replace(case, claims={FLINK_CLAIM: {job} ^ {*case.claims[FLINK_CLAIM]}})
            [problem] = answer_problems(spoiled, answers[case.id])
            assert job in problem

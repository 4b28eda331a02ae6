"""Random queries, each traced with all tables declared and with none or some."""

import os
import random
from collections import Counter

import pytest

from streamt_datahub.columns import trace_columns
from tests.columns.support import declare, query
from tests.oracle.flink.projects import claim, judge, model, table
from tests.oracle.flink.queries import TABLES, models

FIRST_SEED = int(os.environ.get("FLINK_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + 2000)


def project(seed, is_declared):
    chance = random.Random(seed)
    share = 1 if is_declared else chance.choice([0, 0, 0.5])
    declared = {
        name: declare(columns) if chance.random() < share else []
        for name, columns in TABLES.items()
    }
    queries = {name: query(sql, *inputs) for name, (sql, inputs) in models(seed).items()}
    jobs, known = trace_columns(declared, queries)
    found = [model(name, each, claim(jobs[name]), known) for name, each in queries.items()]
    for each in found:
        # One plan for each column would take too long.
        each["needed"] = chance.sample(each["needed"], min(is_declared, len(each["needed"])))
    return {"tables": {name: table(columns) for name, columns in TABLES.items()}, "models": found}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """For each project that Flink accepts: whether it is declared, its models, its problems."""
    keys = {f"{seed} {flag}": (seed, flag) for seed in SEEDS for flag in (True, False)}
    projects = {name: project(*key) for name, key in keys.items()}
    return [
        (keys[name][1], projects[name]["models"], problems)
        for name, problems in judge(tmp_path_factory.mktemp("random"), projects).items()
        if not any(": rejected: " in problem for problem in problems)
    ]


def test_no_edge_is_false_and_a_complete_job_misses_none(judged):
    wrong = [
        (is_declared, [each["sql"] for each in found], problems)
        for is_declared, found, problems in judged
        if problems
    ]
    assert wrong == []


@pytest.mark.parametrize(("declared", "understood"), [(True, 0.9), (False, 0.5)])
def test_enough_was_judged(judged, declared, understood):
    states = Counter(
        each["claim"]["state"] for flag, found, _ in judged if flag == declared for each in found
    )
    assert states.total() >= 2000
    assert states["complete"] + states["partial"] >= understood * states.total()
    assert min(states["complete"], states["partial"]) >= 200

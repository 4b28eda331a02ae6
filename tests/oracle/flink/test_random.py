"""Random queries, each traced with all tables declared and with none or some."""

import random
from collections import Counter

import pytest

from tests.oracle.flink import queries, typed_queries
from tests.oracle.flink.workspaces import (
    claimed_workspace,
    judge,
    problems,
    seeds,
    write_project,
)

SEEDS = seeds(600)


def workspaces(folder, seed):
    """Each with its kind: whether its tables are declared."""
    chance, models = random.Random(seed), queries.models(seed)
    share = chance.choice([0, 0, 0.5])
    some = [name for name in queries.TABLES if chance.random() < share]
    for kind, declared in {"declared": queries.TABLES, "undeclared": some}.items():
        project = write_project(folder, queries.TABLES, declared, models)
        workspace = claimed_workspace(project, queries.TABLES)
        for claim in (model["claim"] for model in workspace["models"]):
            # One plan for each column would take too long.
            count = kind == "declared" and bool(claim["needed"])
            claim["needed"] = chance.sample(claim["needed"], count)
        yield kind, workspace
    tables = typed_queries.TABLES
    project = write_project(folder, tables, tables, typed_queries.models(seed))
    workspace = claimed_workspace(project, tables)
    # Flink folds much of these queries, so only their types are judged.
    claim = workspace["models"][0]["claim"]
    claim |= {"state": "partial", "edges": {}, "reads": [], "known": [], "needed": []}
    yield "typed", workspace


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """For each workspace that Flink accepts: its seed, kind, models and problems."""
    folder = tmp_path_factory.mktemp("random")
    found = {f"{seed} {kind}": each for seed in SEEDS for kind, each in workspaces(folder, seed)}
    return [
        (*name.split(" ", 1), found[name]["models"], problems(found[name], verdict))
        for name, verdict in judge(folder, found).items()
        if not any(model["objection"] for model in verdict["models"].values())
    ]


def claims(judged, wanted):
    return [model["claim"] for _, kind, models, _ in judged if kind == wanted for model in models]


def test_no_edge_or_type_is_false_and_a_complete_job_misses_nothing(judged):
    wrong = [
        f"{seed} {kind}: {[(model['sql'], model['masks']) for model in models]}: {found}"
        for seed, kind, models, found in judged
        if found
    ]
    assert not wrong, "\n".join(sorted(wrong, key=len))


@pytest.mark.parametrize(("kind", "understood"), [("declared", 0.8), ("undeclared", 0.45)])
def test_enough_queries_were_judged(judged, kind, understood):
    states = Counter(claim["state"] for claim in claims(judged, kind))
    print(kind, dict(states))
    assert states.total() >= 0.7 * len(SEEDS)
    assert states["complete"] + states["partial"] >= understood * states.total()
    assert states["complete"] >= 0.1 * states.total()


def test_enough_fields_and_types_were_judged(judged):
    edges = [each for claim in claims(judged, "declared") for each in claim["edges"].items()]
    from_fields = sum("." in path for _, origins in edges for _, path in origins)
    to_fields = sum("." in output for output, _ in edges)
    types = [kind for claim in claims(judged, "typed") for kind in claim["types"].values() if kind]
    print(f"{from_fields=} {to_fields=} types={len(types)} distinct={len(set(types))}")
    assert from_fields >= len(SEEDS)
    assert to_fields >= 0.1 * len(SEEDS)
    assert len(types) >= 2 * len(SEEDS)
    assert len(set(types)) >= 40

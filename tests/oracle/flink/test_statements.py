"""Flink checks the statements of the unit tests, and notices each way to spoil a claim."""

import copy
import re

import pytest

from tests.columns.support import TABLES, statements
from tests.oracle.flink.workspaces import (
    claimed_workspace,
    judge,
    problems,
    table,
    write_project,
)

STATEMENTS = {f"{declared} {sql}": (sql, declared) for sql, declared, _ in statements()}
# Flink refuses many of these, which the names alone do not always tell.
DECLINED = {sql for sql, _, expected in statements() if expected.cause}

SQL = """SELECT a + b AS x, s, r.deep AS d, CAST(ROW(k, w.y) AS ROW<p STRING, q INT>) AS o
FROM t, n, UNNEST(rs) AS e WHERE id > 0"""
A, B, S, ID = (["t", name] for name in ("a", "b", "s", "id"))
DEEP, K, Y = (["n", path] for path in ("r.deep", "rs.k", "rs.w.y"))
RIGHT = {
    "state": "complete",
    "is_refused": False,
    "whole": [],
    "edges": {"x": [A, B], "s": [S], "d": [DEEP], "o": [], "o.p": [K], "o.q": [Y]},
    "copied": ["s", "d"],
    "masked": ["s"],
    "types": {"x": "integer", "s": None, "d": "ROW(z INT NOT NULL)", "d.z": "INT", "o": None},
    "closed": ["", "d"],
    "reads": [A, B, S, ID, DEEP, K, Y],
    "known": [ID],
    "needed": [ID, DEEP, K],
}
# The problem that must be found, and the change to the right claim. `...` removes an entry.
SPOILED = [
    (None, {}),
    (None, {"state": "partial", "edges": {"x": [A], "d": ...}}),
    ("false edge: x", {"edges": {"x": [A, B, ID]}}),
    ("false edge: x", {"state": "partial", "edges": {"x": [A, S]}}),
    ("missing edge: x", {"edges": {"x": [A]}}),
    ("missing output: x", {"edges": {"x": ...}}),
    ("false output: X", {"edges": {"X": []}}),
    ("false output: o.r", {"edges": {"o.r": []}}),
    ("false edge: o.p", {"edges": {"o.p": [K, ["n", "r"]]}, "whole": [["n", "r"]]}),
    ("false edge: d from", {"edges": {"d": [["n", "r"]]}}),
    ("false edge: o.p", {"edges": {"o.p": [["n", "rs"]]}}),
    ("false edge: o.p", {"edges": {"o.p": [K, ["n", "k"]]}}),
    ("false edge: o.q", {"edges": {"o.q": [["n", "rs.w"]]}}),
    ("false edge: o.p", {"edges": {"o": [K, Y], "o.p": ..., "o.q": ...}}),
    ("false edge: d.z", {"copied": ["s"]}),
    ("missing edge: d", {"edges": {"d": [["n", "r.deep.z"]]}, "copied": []}),
    ("missing edge: o.q", {"edges": {"o.q": ...}}),
    ("false type: x", {"types": {"x": "BIGINT"}}),
    ("false type: s", {"types": {"s": "VARCHAR(5)"}}),
    ("false type: d", {"types": {"d": "ROW<y INT>"}}),
    ("false type: d.z", {"types": {"d.z": "no type"}}),
    ("false column: d.y", {"types": {"d.y": None}}),
    ("missing column: d.z", {"types": {"d.z": ...}}),
    ("missing column: o", {"types": {"o": ...}}),
    ("false mask: x", {"masked": ["x"]}),
    ("false refusal", {"is_refused": True}),
    ("missing read", {"reads": [A, B, S, DEEP, K, Y]}),
    ("missing read", {"reads": [A, B, S, DEEP, K, Y], "state": "partial"}),
    ("missing read", {"reads": [A, B, S, ID, DEEP, Y]}),
    ("false read", {"needed": [["t", "ts"]]}),
    ("false read", {"needed": [["n", "r.x"]]}),
    ("false read", {"reads": [*RIGHT["reads"], ["t", "pt"]]}),
]


def spoiled(changes, sql=SQL):
    claim = copy.deepcopy(RIGHT)
    for key, change in changes.items():
        if isinstance(change, dict):
            change = {name: v for name, v in (claim[key] | change).items() if v is not ...}
        claim[key] = change
    model = {"topic": "m", "sql": sql, "inputs": {"t": "t", "n": "n"}, "masks": {"s": "hash"}}
    topics = {name: table(columns) for name, columns in TABLES.items()}
    return {"topics": topics, "models": [model | {"claim": claim}]}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("statements")
    found = {str(changes): spoiled(changes) for _, changes in SPOILED}
    found["invalid"] = spoiled({}, "SELECT other FROM t")
    for name, (sql, is_declared) in STATEMENTS.items():
        models = {"m": (re.sub(r"\{\{ ref", "{{ source", sql), TABLES, {})}
        project = write_project(folder, TABLES, TABLES if is_declared else (), models)
        workspace = found[name] = claimed_workspace(project, TABLES)
        claim = workspace["models"][0]["claim"]
        if claim["state"] == "unknown" and not claim["is_refused"]:
            workspace["models"] = []  # Nothing is claimed, and the plan may be unreadable.
    verdicts = judge(folder, found)
    return {name: problems(each, verdicts[name]) for name, each in found.items()}


@pytest.mark.parametrize("name", STATEMENTS)
def test_flink_agrees(judged, name):
    excused = ("rejected",) * (STATEMENTS[name][0] in DECLINED)
    assert [each for each in judged[name] if not each.startswith(excused)] == []


@pytest.mark.parametrize(("problem", "changes"), [*SPOILED, ("rejected", "invalid")], ids=str)
def test_a_spoiled_claim_is_noticed(judged, problem, changes):
    found = judged[str(changes)]
    assert any(each.startswith(problem) for each in found) if problem else found == []

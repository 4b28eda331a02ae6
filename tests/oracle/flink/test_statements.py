"""Flink checks the expectations of the unit tests, and notices each way to spoil one."""

import pytest

from tests.columns.support import TABLES, job, query, statements, trace
from tests.oracle.flink.projects import claim, judge, model, table

SPOILED_SQL = "SELECT a + b AS x, s FROM t WHERE id > 0"
SPOILED = {
    "complete x=t.a,t.b s=t.s | t.id": None,
    "partial x=t.a | t.b t.s t.id": None,
    "complete x=t.a,t.b,t.id s=t.s": "false edge: x",
    "partial x=t.a,t.s | t.b t.id": "false edge: x",
    "complete x=t.a s=t.s | t.b t.id": "missing edge: x",
    "complete x=t.a,t.b | t.s t.id": "missing output: s",
    "complete x=t.a,t.b s=t.s X= | t.id": "false output: X",
    "complete x=t.a,t.b s=t.s": "missing read",
    "partial x=t.a,t.b s=t.s": "missing read",
    "complete x=t.a,t.b s=t.s | t.id t.ts": "false read",
    "complete x=t.a,t.b s=t.s | t.id t.pt": "false read",
}
ACCEPTED = [statement for statement in statements() if statement[2].state != "unknown"]


def project(sql, is_declared, expected):
    known = trace(sql, is_declared).known
    return {
        "tables": {name: table(columns) for name, columns in TABLES.items()},
        "models": [model("model", query(sql, *TABLES), claim(expected), known)],
    }


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    projects = {str(statement[:2]): project(*statement) for statement in ACCEPTED}
    projects |= {text: project(SPOILED_SQL, True, job(text)) for text in SPOILED}
    projects["invalid"] = project("SELECT other FROM t", True, job("complete other=t.other"))
    return judge(tmp_path_factory.mktemp("statements"), projects)


@pytest.mark.parametrize("name", [str(statement[:2]) for statement in ACCEPTED])
def test_flink_agrees(problems, name):
    assert problems[name] == []


@pytest.mark.parametrize(("answer", "problem"), [*SPOILED.items(), ("invalid", "rejected")])
def test_a_spoiled_answer_is_noticed(problems, answer, problem):
    assert bool(problems[answer]) == bool(problem)
    assert all(found.startswith(f"model: {problem}") for found in problems[answer])

"""Limits are counted, so each has an exact edge, whatever the stack holds."""

import inspect
import sys

import pytest

from streamt_datahub.columns import scope
from streamt_datahub.details import Query
from streamt_datahub.model import Column
from tests.columns.support import job, query, trace, trace_project

# What opens and closes one level, and how many levels that counts for.
VALUES = [
    ("(", ")"),
    ("f(", ")"),
    ("ROW(", ")"),
    ("ARRAY[", "]"),
    ("CASE WHEN NOT ", " THEN 1 END"),
]
VALUES += [("1 + -(SELECT ", ")"), ("MAX(1) OVER (ORDER BY ", ")")]


def cause(sql):
    return trace(sql).jobs["model"].cause


def with_little_stack(function):
    """Call it with 50 frames left."""

    def descend(levels):
        return descend(levels - 1) if levels else function()

    return descend(sys.getrecursionlimit() - len(inspect.stack(0)) - 50)


@pytest.mark.parametrize(("opening", "closing"), VALUES)
def test_forty_levels_are_accepted_at_any_depth_of_the_stack(opening, closing):
    limit = sys.getrecursionlimit()
    deepest = f"SELECT {opening * 40}a{closing * 40} AS x FROM t"
    assert with_little_stack(lambda: trace(deepest)).jobs["model"] == job("complete x=t.a")
    assert sys.getrecursionlimit() == limit
    assert "40 levels" in cause(f"SELECT {opening * 41}a{closing * 41} AS x FROM t")


def test_forty_levels_of_tables():
    sql = f"{'SELECT a FROM (' * 40}SELECT a FROM t{') AS x' * 40}"
    assert with_little_stack(lambda: trace(sql)).jobs["model"] == job("complete a=t.a")
    assert "40 levels" in cause(f"SELECT a FROM t{' JOIN (u' * 41}{') ON TRUE' * 41}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT " + "NOT - " * 5000 + "a AS x FROM t",
        "SELECT " + "a + " * 5000 + "a AS x FROM t",
        "SELECT a" + "[1]" * 5000 + " AS x FROM t",
        "SELECT a AS x FROM t" + " UNION SELECT a FROM t" * 5000,
    ],
    ids=["signs", "sum", "subscripts", "unions"],
)
def test_a_long_chain_is_not_deep(sql):
    assert trace(sql).jobs["model"] == job("complete x=t.a")


@pytest.mark.slow
def test_a_chain_of_stars_is_longer_than_the_stack_is_deep():
    queries = {f"m{n + 1}": query(f"SELECT * FROM m{n}", f"m{n}") for n in range(5000)}
    queries["end"] = query("SELECT a FROM m5000", "m5000")
    jobs, known = trace_project({"m0": []}, queries)
    assert set(known.values()) == {("a",)}
    assert jobs["m1"] == job("partial a=m0.a")


def test_characters():
    for length, state in [(1_000_000, "complete"), (1_000_001, "unknown")]:
        sql = "SELECT 1 AS x --".ljust(length)
        found = trace_project({}, {"m": Query(sql, ())}).jobs["m"]
        assert found.state == state
    assert "1,000,000 characters" in found.cause


def test_tokens():
    strings = "'' " * 49_997
    assert cause(f"SELECT {strings} AS x") is None
    assert "50,000 tokens" in cause(f"SELECT {strings} '' AS x")


@pytest.mark.parametrize("form", ["{}", "`{}`"])
def test_the_length_of_a_name(form):
    assert cause(f"SELECT 1 AS {form.format('x' * 256)}") is None
    assert "too long" in cause(f"SELECT 1 AS {form.format('x' * 257)}")


@pytest.mark.parametrize("name", [" ", "a\nb", "a\x7f", "\ud800", "x{{ ref('t') }}"])
def test_a_name_that_cannot_be_written(name):
    assert "not printable" in cause(f"SELECT 1 AS `{name}`")


def test_a_nul_cannot_pass_for_a_placeholder():
    assert "not supported" in cause("SELECT a FROM \x000\x00")


def test_a_long_chain_of_fields_is_not_deep():
    """Each field makes the path longer, so the count of steps ends this chain."""
    assert "too complex" in cause("SELECT (a)" + ".f" * 5000 + " AS x FROM t")


def test_outputs():
    declared = {"s": [Column(f"c{number}") for number in range(10_000)]}
    queries = {"fits": query("SELECT * FROM s", "s"), "over": query("SELECT *, 1 FROM s", "s")}
    jobs, _ = trace_project(declared, queries)
    assert len(jobs["fits"].outputs) == 10_000
    assert "10,000 outputs" in jobs["over"].cause


def test_steps(monkeypatch):
    """What counts as a step decides which statements are declined, so it may not drift."""
    sql = """
        SELECT x.*, n.r.deep.z, (SELECT MAX(e + t.a) FROM v) AS m FROM t JOIN u USING (id), n,
        (SELECT * FROM v UNION ALL SELECT c + b, d FROM (SELECT *, 1 AS b FROM u)) AS x
    """
    monkeypatch.setattr(scope, "MAX_STEPS", 140)
    assert cause(sql) is None
    monkeypatch.setattr(scope, "MAX_STEPS", 139)
    assert "too complex" in cause(sql)


@pytest.mark.slow
def test_stars_that_multiply():
    assert "too complex" in cause(f"{'SELECT *, *, *, * FROM (' * 30}SELECT 1{')' * 30}")


@pytest.mark.slow
def test_each_join_counts_the_tables_before_it():
    assert "too complex" in cause("SELECT 1 FROM t" + "".join(f", v AS v{n}" for n in range(9000)))


def test_a_mistake_deep_in_brackets_is_found_without_backtracking():
    assert "syntax error" in cause(f"SELECT * FROM {'(VALUES (' * 19}1{') x y)' * 19}")

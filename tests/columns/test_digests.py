"""What counts as the same SQL, the same expression, and the same use of a column."""

import pytest

from streamt_datahub.columns import sql_digest
from streamt_datahub.project.sql import find_placeholders
from tests.columns.support import topic, workspace

SQL = "SELECT a, 'x  y' AS b FROM {{ ref('t') }} WHERE c > 1 AND d > 2"


def digest(sql):
    return sql_digest(sql, find_placeholders(sql))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a, ", "a -- why\n  , /* it's */ "),
        ("c > 1", "c>1"),
        ("{{ ref('t') }}", '{{ref("t")}}'),
        ("2", "2 // the end"),
    ],
)
def test_comments_and_layout_are_no_change(old, new):
    assert digest(SQL.replace(old, new)) == digest(SQL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("AND", "-- AND"),
        ("'x  y'", "'x y'"),
        ("1", "10"),
        ("AS b", "AS B"),
        ("'t'", "'u'"),
        ("SELECT", "SELECT /*+ STATE_TTL('t' = '1d') */"),
        ("2", "2 /* never closed"),
        ("2", "2 \0\ud800"),
    ],
)
def test_any_token_is_a_change(old, new):
    assert digest(SQL.replace(old, new)) != digest(SQL)


def job(sql):
    source = topic("t", {"a": "INT", "b": "INT", "r": "ROW<x INT, y INT>"})
    columns = workspace([source, topic("m", sql=sql)])[0].jobs["m"]
    outputs = {each.path: digest for each, digest in columns.expressions.items()}
    return outputs, {each.path: digests for each, digests in columns.uses.items()}


def test_an_expression_stays_the_same_whatever_changes_around_it():
    outputs, uses = job("SELECT a * 2 AS x FROM $t WHERE b > 0")
    later = "SELECT b, y AS x FROM (SELECT q.b, q.a*2 AS y FROM $t q) WHERE b > 0 AND b < 9"
    new_outputs, new_uses = job(later)
    assert new_outputs["x"] == outputs["x"]
    assert new_uses["a"] == uses["a"]
    assert new_uses["b"] > uses["b"]


def test_expressions_that_differ_have_different_digests():
    values = ["a", "b", "a * 2", "a * 3", "2 * a", "a + 2", "a - 2", "r.x", "r.y", "-a", "ABS(a)"]
    values += ["CAST(a AS BIGINT)", "CAST(a AS DOUBLE)", "a > 2", "a >= 2", "ARRAY[a][1]"]
    outputs, _ = job(f"SELECT {', '.join(f'{v} AS x{n}' for n, v in enumerate(values))} FROM $t")
    assert len(set(outputs.values())) == len(values)


def test_a_column_that_is_only_passed_on_or_cast_has_no_use():
    assert job("SELECT a, CAST(b AS STRING) AS b FROM $t")[1] == {}

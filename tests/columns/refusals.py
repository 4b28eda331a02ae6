"""Statements on the tables of support.py, each with the cause for which Flink refuses it, or None.

They are model-labelled, and the Flink oracle checks each.
"""

_UNGROUPED = [
    "SELECT a, b, COUNT(*) AS n FROM t GROUP BY a",
    "SELECT a AS b, b AS c FROM t GROUP BY a",
    "SELECT t.a, t.b FROM t GROUP BY t.a",
    "SELECT q.a, d FROM t AS q JOIN u ON q.id = u.id GROUP BY q.a",
    "SELECT a, b FROM t GROUP BY ROLLUP (a)",
    "SELECT r.deep FROM n GROUP BY r.x",
    "SELECT k, w FROM n, UNNEST(rs) AS e GROUP BY k",
    "SELECT * FROM v GROUP BY c",
    "SELECT v.* FROM u, v GROUP BY v.c, d",
    "SELECT x FROM (SELECT a AS x, b FROM t GROUP BY a)",
    "SELECT a, ts FROM t GROUP BY a, TUMBLE(pt, INTERVAL '1' MINUTE)",
]
_TOO_WIDE = [
    "SELECT a FROM t WHERE a IN (SELECT * FROM v)",
    "SELECT a FROM t WHERE b > 0 AND t.a NOT IN (SELECT c, e FROM v)",
    "SELECT a FROM t WHERE (a, b) IN (SELECT c, e, 1 FROM v)",
    "SELECT a FROM t WHERE a > (SELECT MAX(c), MAX(e) FROM v)",
    "SELECT (SELECT * FROM v) AS x FROM t",
]
_SOUND = [
    "SELECT a, SUM(b) AS b FROM t GROUP BY a",
    "SELECT t.a, b FROM t GROUP BY a, t.b",
    "SELECT `a`, b FROM t GROUP BY a, `b`",
    "SELECT a, b FROM t GROUP BY GROUPING SETS ((a), (b), ())",
    "SELECT a, b FROM t GROUP BY (a, b)",
    "SELECT a + b AS x FROM t GROUP BY a + b",
    "SELECT a, 1 AS x, CURRENT_DATE AS y FROM t GROUP BY a",
    "SELECT r.deep.z FROM n GROUP BY r.deep.z",
    "SELECT n.r.x FROM n GROUP BY r.x",
    "SELECT e.k FROM n, UNNEST(rs) AS e GROUP BY k",
    "SELECT * FROM v GROUP BY e, c",
    "SELECT v.* FROM u, v GROUP BY v.c, e",
    "SELECT c FROM u JOIN v USING (c) GROUP BY c",
    "SELECT a FROM t WHERE a IN (SELECT c FROM v)",
    "SELECT a FROM t WHERE id > 0 AND (a, b) IN (SELECT * FROM v)",
    "SELECT a FROM t WHERE NOT (a, b) IN (SELECT * FROM v)",
    "SELECT a FROM t WHERE ((a, b)) IN (SELECT * FROM v)",
    "SELECT a FROM t WHERE ROW(a, b) IN (SELECT * FROM v)",
    "SELECT a FROM t WHERE (a, b) IN (VALUES (1, 2))",
    "SELECT a FROM t WHERE (a, b) IN (SELECT * FROM v) OR a IN (SELECT c FROM v)",
    "SELECT a FROM t WHERE (SELECT MAX(c) FROM v) > a",
    "SELECT a FROM t WHERE a IN (1, 2) AND (SELECT MAX(c) FROM v) > 0",
    "SELECT a FROM t WHERE EXISTS (SELECT * FROM v)",
    "SELECT (SELECT MAX(c) FROM v) AS x FROM t",
]
REFUSALS = {
    **dict.fromkeys(_UNGROUPED, "ungrouped-column"),
    **dict.fromkeys(_TOO_WIDE, "subquery-width"),
    **dict.fromkeys(_SOUND),
}

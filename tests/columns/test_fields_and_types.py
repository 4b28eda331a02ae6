"""Format 2 within one statement. The expectations are model-labelled."""

import pytest

from tests.columns.refusals import REFUSALS
from tests.columns.support import TABLES, columns, job, names, query, summary, topic, workspace

ROWS = {"id": "INT", "m": "MAP<STRING, ROW<p INT, q DATE>>", "d": "DECIMAL(10, 2)", "f": "DOUBLE"}


def traced(sql, is_declared=True):
    tables = TABLES | {"w": ROWS}
    sources = [topic(name, each if is_declared else ()) for name, each in tables.items()]
    return workspace([*sources, topic("model", sql=query(sql, *tables))])[0]


def model(sql, is_declared=True):
    return traced(sql, is_declared).jobs["model"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT n.r.deep.z, r.x + 1 AS y FROM n", "complete z=n.r.deep.z y=n.r.x"),
        ("WITH c AS (SELECT r AS q FROM n) SELECT q.x FROM c", "complete x=n.r.x"),
        ("SELECT rs[1].w.y AS y FROM n WHERE rs[2].k = ''", "complete y=n.rs.w.y | n.rs.k"),
        (
            "SELECT m['a'].p AS p, m[CAST(id AS STRING)].q AS q FROM w",
            "complete p=w.m.p q=w.m.q,w.id",
        ),
        ("SELECT e.k FROM n CROSS JOIN UNNEST(rs) AS e", "complete k=n.rs.k"),
        ("SELECT COUNT(*) AS c FROM n CROSS JOIN UNNEST(rs) AS e", "complete c= | n.rs"),
        ("SELECT COALESCE(r, r).x AS x FROM n", "complete x=n.r"),
        (
            "SELECT CAST(ROW(a, ROW(s)) AS ROW<p INT, q ROW<z STRING>>) AS r FROM t",
            "complete r= r.p=t.a r.q= r.q.z=t.s",
        ),
        (
            "SELECT r.q FROM (SELECT CAST((a, s) AS ROW<p INT, q STRING>) AS r FROM t)",
            "complete q=t.s | t.a",
        ),
        ("SELECT ROW(a, s) AS r, $rowtime AS x FROM t", "complete r=t.a,t.s x="),
    ],
)
@pytest.mark.parametrize("is_declared", [True, False])
def test_fields_need_no_declaration(sql, expected, is_declared):
    assert summary(model(sql, is_declared)) == job(expected)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT * FROM v UNION ALL SELECT * FROM (SELECT a, b FROM t)",
            "complete c=v.c,t.a e=v.e,t.b",
        ),
        ("SELECT id, word FROM u, LATERAL TABLE(f(d))", "complete id=u.id word=u.d"),
        ("SELECT r.* FROM n", "complete x=n.r.x deep=n.r.deep"),
        ("SELECT z FROM n", "complete z=n.r.deep.z"),
        ("SELECT p, q.y FROM n, UNNEST(rs) AS e (p, q)", "complete p=n.rs.k y=n.rs.w.y"),
        ("SELECT x.q FROM w, UNNEST(m) AS e (k, x)", "complete q=w.m.q"),
        (
            "SELECT CAST(r AS ROW<a INT, b ROW<c INT>>).a AS a FROM n",
            "complete a=n.r.x | n.r n.r.deep n.r.deep.z",
        ),
        (
            "SELECT q.z FROM (SELECT r.deep AS q FROM n UNION ALL SELECT rs[1].w FROM n)",
            "complete z=n.r.deep.z,n.rs.w.y",
        ),
        (
            "SELECT CAST(ROW(a) AS ROW<p INT>) AS x FROM t UNION ALL SELECT r.deep FROM n",
            "complete x= x.p=t.a,n.r.deep.z | n.r.deep",
        ),
    ],
)
def test_a_declared_list_is_the_whole_table(sql, expected):
    assert summary(model(sql)) == job(expected)


def test_a_name_that_two_inputs_could_have_costs_only_its_own_outputs():
    found = traced("SELECT t.a, d, d || t.s AS x FROM t JOIN u ON t.a = u.c", is_declared=False)
    assert summary(found.jobs["model"]) == job("partial a=t.a d= x= | u.c t.s")
    assert found.jobs["model"].refusal is None
    [warning] = found.warnings
    assert warning.code.startswith("W901")
    assert "'d'" in warning.message


@pytest.mark.parametrize(
    ("sql", "refusal", "named"),
    [
        ("SELECT r.x FROM n WHERE arr[1] > 0", None, "n.r n.r.x n.arr"),
        ("SELECT c FROM (SELECT * FROM v)", None, "v.c v.e"),
        ("SELECT pt, $rowtime AS x FROM t", None, ""),
        ("SELECT e FROM v JOIN t FOR SYSTEM_TIME AS OF pt ON c = a", None, "v.e v.c t.a"),
        ("SELECT c, gone FROM v", "missing-column", "v.c v.gone"),
        ("SELECT e, gone FROM v, t", "missing-column", "v.e v.gone t.gone"),
        ("SELECT r.gone FROM n", "missing-column", "n.r n.r.gone"),
        ("SELECT e.gone FROM n, UNNEST(rs) AS e", "missing-column", "n.rs n.rs.gone"),
        ("SELECT k FROM n", "missing-column", "n.k"),
        ("SELECT a0 FROM t", "missing-column", "t.a0"),
        ("SELECT c, e FROM u, v", "ambiguous-name", "v.e"),
        ("SELECT x FROM n, (SELECT e AS x FROM v)", "ambiguous-name", "v.e"),
        ("SELECT * FROM (SELECT c, e AS c FROM v)", "ambiguous-name", "v.c v.e"),
        ("SELECT a FROM t UNION SELECT * FROM v WHERE c > 0", "union-width", "t.a v.c v.e"),
        ("SELECT a FROM t UNION SELECT d FROM u", "union-type", "t.a u.d"),
        ("SELECT r FROM n UNION SELECT r.deep FROM n", "union-type", "n.r n.r.deep"),
        ("SELECT a FROM t UNION SELECT uts FROM u", None, "t.a u.uts"),
        ("SELECT a FROM t UNION SELECT f(d) FROM u", None, "t.a u.d"),
        ("SELECT e FROM u JOIN v USING (c) WHERE c > 0", "ambiguous-name", "u.c v.c v.e"),
        ("SELECT c FROM u JOIN v USING (c) WHERE v.c > 0 GROUP BY c", None, "u.c v.c"),
        ("SELECT p FROM v AS x (p)", "list-width", ""),
        ("SELECT p FROM n, UNNEST(rs) AS x (p)", "list-width", "n.rs"),
    ],
)
def test_what_flink_needs_and_refuses(sql, refusal, named):
    found = model(sql)
    assert (found.refusal, names(found.named)) == (refusal, columns(named))


@pytest.mark.parametrize(("sql", "cause"), REFUSALS.items())
def test_ungrouped_columns_and_the_width_of_subqueries(sql, cause):
    assert model(sql).refusal == cause


def test_a_subquery_is_not_refused_for_what_is_not_known():
    assert model("SELECT arr FROM n WHERE r IN (SELECT r.x, r.deep FROM n)").refusal is None
    assert model("SELECT a FROM t WHERE a IN (SELECT c, e FROM v)", False).refusal is None
    assert model("SELECT a FROM t WHERE (1, 2) IN (SELECT * FROM v)", False).refusal is None


@pytest.mark.parametrize("keys", ["1", "a, 1"])
def test_a_position_groups_nothing_in_flink(keys):
    assert model(f"SELECT b AS x FROM t GROUP BY {keys}").refusal == "ungrouped-column"


def test_an_alias_under_group_by_is_only_a_missing_column():
    assert model("SELECT b AS x FROM t GROUP BY x").refusal == "missing-column"


def test_what_is_computed_with_and_what_is_copied():
    found = model(
        "SELECT a, SUM(x) AS x, MAX(y) AS y FROM "
        "(SELECT a, CAST(s AS INT) AS x, b AS y FROM t WHERE id > 0) AS q"
    )
    assert names(found.computed) == {"t.b", "t.id"}
    assert names(found.copied) == {"model.a"}


@pytest.mark.parametrize(
    ("expression", "kind"),
    [
        ("r.deep", "ROW<`z` INT>"),
        ("rs[1].k", "STRING"),
        ("pt", "TIMESTAMP_LTZ(3)"),
        ("TRY_CAST(CAST(s AS INT) AS decimal(12,3))", "DECIMAL(12, 3)"),
        ("CAST(s AS TIME(6))", None),
        ("COUNT(*) FILTER (WHERE a > 0)", "BIGINT"),
        ("SUM(w.d) OVER (ORDER BY ts)", "DECIMAL(38, 2)"),
        ("a + 1 > b OR s IS NULL", "BOOLEAN"),
        ("NOT EXISTS (SELECT 1)", "BOOLEAN"),
        ("a * 2 - CAST(b AS BIGINT)", "BIGINT"),
        ("a + 3000000000", None),
        ("a * 1.5", None),
        ("f * 1.5", "DOUBLE"),
        ("w.d / 100", "DECIMAL(21, 13)"),
        ("w.d * a", "DECIMAL(21, 2)"),
        ("w.d + 1", "DECIMAL(13, 2)"),
        ("ts - INTERVAL '1' DAY", "TIMESTAMP(3)"),
        ("TIMESTAMPDIFF(DAY, ts, ts)", "INT"),
        ("TIMESTAMPDIFF(NANOSECOND, ts, ts)", None),
        ("IFNULL(s, '')", "STRING"),
        ("IFNULL('', s)", None),
        ("INTERVAL a DAY", None),
        ("CASE WHEN a > 0 THEN s ELSE 'x' END", "STRING"),
        ("CASE WHEN a > 0 THEN 'x' END", None),
        ("COALESCE(w.d, 0, NULL)", "DECIMAL(12, 2)"),
        ("JSON_VALUE(s, '$' RETURNING INT)", None),
        ("own_function(a)", None),
    ],
)
def test_types(expression, kind):
    found = model(f"SELECT {expression} AS out FROM t, n, w")
    assert found.writes.columns["out"].type == kind


def test_a_set_operation_widens_a_type_and_an_open_branch_hides_it():
    sql = "SELECT a FROM t EXCEPT SELECT CAST(c AS BIGINT) FROM v"
    assert model(sql).writes.columns["a"].type == "BIGINT"
    sql = "SELECT 1 AS a UNION SELECT * FROM v"
    assert model(sql, is_declared=False).writes.columns["a"].type is None

"""Random streaming queries: joins, windows, deduplication and aggregates, stacked on each other.

Each step reads and gives the columns id, van, km and ts, and perhaps a window's edges. It makes its
choices blindly, so about half of the queries cannot be planned.
"""

from typing import NamedTuple

_EDGES = "window_start, window_end"


class Table(NamedTuple):
    sql: str
    has_edges: bool = False

    def columns(self, prefix=""):
        names = ["id", "van", "km", "ts", *(_EDGES.split(", ") if self.has_edges else ())]
        return ", ".join(prefix + name for name in names)


def random_model(chance):
    """A model's keys, all but its name and `materialized`."""
    table = _table(chance, chance.choice([1, 2, 2, 3]))
    items = chance.choice([table.columns(), table.columns(), "id, van", "van, km, ts"])
    ending = chance.choice([""] * 16 + [" ORDER BY ts", " ORDER BY km", " ORDER BY km LIMIT 5"])
    model = {"sql": f"SELECT {items} FROM {table.sql}{ending}"}
    if chance.random() < 0.15:
        model |= {"primary_key": ["van"], "flink": {"changelog_mode": "upsert"}}
    return model


def _table(chance, steps):
    if steps:
        sql, has_edges = chance.choice(_STEPS)(chance, _table(chance, steps - 1))
        return Table(f"({sql})", has_edges)
    name = chance.choice(["rides"] * 4 + ["tolls"] * 4 + ["vans", "processing time"])
    if name == "processing time":
        return Table('(SELECT id, van, km, pt AS ts FROM {{ source("rides") }})')
    return Table(f'{{{{ source("{name}") }}}}')


def _other(chance, table):
    """A second input, which has windows if the first does."""
    other = _table(chance, int(chance.random() < 0.3))
    return Table(f"({_window(chance, other).sql})", True) if table.has_edges else other


def _projection(chance, table):
    time = chance.choice(
        ["ts"] * 6 + ["CAST(ts AS TIMESTAMP(3))", "ts + INTERVAL '1' HOUR", "PROCTIME()"]
    )
    km = chance.choice(["km", "km", "km + 1", "COALESCE(km, 0)"])
    edges = f", {_EDGES}" if table.has_edges else ""
    where = chance.choice(["", " WHERE km > 3", " WHERE van <> 'a'", " WHERE km IS NULL"])
    sql = f"SELECT id, van, {km} AS km, {time} AS ts{edges} FROM {table.sql}{where}"
    return Table(sql, table.has_edges)


def _windows(chance, table):
    function, sizes = chance.choice(
        [("TUMBLE", "INTERVAL '1' HOUR")] * 6
        + [(each, "INTERVAL '5' MINUTE, INTERVAL '1' HOUR") for each in ("HOP", "CUMULATE")]
    )
    data = f"(SELECT id, van, km, ts FROM {table.sql})"
    return f"TABLE({function}({data}, DESCRIPTOR(ts), {sizes}))"


def _window(chance, table):
    sql = f"SELECT id, van, km, window_time AS ts, {_EDGES} FROM {_windows(chance, table)}"
    return Table(sql, has_edges=True)


def _window_aggregate(chance, table):
    keys = chance.choice([_EDGES] * 5 + ["window_start"])
    time, key = chance.choice([("window_time", ", window_time")] * 3 + [("window_start", "")])
    items = f"MAX(id) AS id, van, SUM(km) AS km, {time} AS ts, {keys}"
    sql = f"SELECT {items} FROM {_windows(chance, table)} GROUP BY van, {keys}{key}"
    return Table(sql, keys == _EDGES)


def _group_window(chance, table):
    time = chance.choice(["TUMBLE_ROWTIME", "TUMBLE_ROWTIME", "TUMBLE_END"])
    arguments = "(ts, INTERVAL '1' HOUR)"
    items = f"COUNT(*) AS id, van, MAX(km) AS km, {time}{arguments} AS ts"
    return Table(f"SELECT {items} FROM {table.sql} GROUP BY van, TUMBLE{arguments}")


def _aggregate(chance, table):
    if chance.random() < 0.3:
        return Table(f"SELECT DISTINCT {table.columns()} FROM {table.sql}", table.has_edges)
    edges = f", {_EDGES}" if table.has_edges else ""
    items = f"MAX(id) AS id, van, SUM(km) AS km, CAST(MAX(ts) AS TIMESTAMP(3)) AS ts{edges}"
    having = chance.choice(["", "", " HAVING COUNT(*) > 1"])
    return Table(f"SELECT {items} FROM {table.sql} GROUP BY van{edges}{having}", table.has_edges)


def _ranked(chance, table):
    keys = chance.choice(["van", *([_EDGES, f"van, {_EDGES}"] if table.has_edges else ["id"])])
    order = chance.choice(["ts", "ts", "ts DESC", "km DESC"])
    number = f"ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {order}) AS rn"
    kept = chance.choice(["rn = 1", "rn = 1", "rn <= 1", "rn < 2", "rn <= 3", "rn = 1 AND km > 0"])
    inner = f"SELECT {table.columns()}, {number} FROM {table.sql}"
    return Table(f"SELECT {table.columns()} FROM ({inner}) WHERE {kept}", table.has_edges)


def _over(chance, table):
    function = chance.choice(["SUM(km)", "MAX(km)", "LAG(km)"])
    order = chance.choice(["ts"] * 6 + ["ts DESC", "km"])
    frame = "" if "LAG" in function else chance.choice(["", " ROWS 2 PRECEDING"])
    over = f"{function} OVER (PARTITION BY van ORDER BY {order}{frame})"
    return Table(f"SELECT id, van, {over} AS km, ts FROM {table.sql}")


def _join(chance, table):
    kind = chance.choice(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
    bounds = [
        "",
        " AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' HOUR",
        " AND b.ts >= a.ts - INTERVAL '5' MINUTE AND b.ts < a.ts + INTERVAL '1' HOUR",
        " AND b.ts > a.ts",
    ]
    same_window = " AND a.window_start = b.window_start AND a.window_end = b.window_end"
    bound = chance.choice([same_window] * 3 + [""] if table.has_edges else bounds)
    where = chance.choice(
        [""] * 6
        + [" WHERE b.km > 1", " WHERE a.km > 1", " WHERE b.van IS NULL", " WHERE a.km = b.km"]
    )
    km, time = chance.choice(["a.km", "b.km", "b.km"]), chance.choice(["a.ts", "a.ts", "b.ts"])
    edges = ", a.window_start, a.window_end" if table.has_edges else ""
    tables = f"{table.sql} a {kind} {_other(chance, table).sql} b ON a.van = b.van{bound}"
    return Table(f"SELECT a.id, a.van, {km}, {time}{edges} FROM {tables}{where}", table.has_edges)


def _temporal_join(chance, table):
    number = "ROW_NUMBER() OVER (PARTITION BY van ORDER BY ts DESC) AS rn"
    other = _table(chance, 0).sql
    view = f"SELECT van, km, ts FROM (SELECT van, km, ts, {number} FROM {other}) WHERE rn = 1"
    right = chance.choice(["latest"] * 4 + ['{{ source("tolls") }}'])
    join = f"{chance.choice(['JOIN', 'LEFT JOIN'])} {right} FOR SYSTEM_TIME AS OF a.ts AS b"
    query = f"SELECT a.id, a.van, b.km, a.ts FROM {table.sql} a {join} ON a.van = b.van"
    return Table(f"WITH latest AS ({view}) {query}")


def _subquery(chance, table):
    other = _table(chance, int(chance.random() < 0.3)).sql
    condition = chance.choice(
        [
            f"van IN (SELECT van FROM {other})",
            f"van NOT IN (SELECT van FROM {other})",
            f"EXISTS (SELECT 1 FROM {other} b WHERE b.van = a.van)",
            f"NOT EXISTS (SELECT 1 FROM {other} b WHERE b.van = a.van)",
            f"km > (SELECT MAX(km) FROM {other})",
        ]
    )
    return Table(f"SELECT {table.columns()} FROM {table.sql} a WHERE {condition}", table.has_edges)


def _set_operation(chance, table):
    operator = chance.choice(["UNION ALL"] * 5 + ["UNION", "EXCEPT", "INTERSECT"])
    first, second = (
        f"SELECT {table.columns()} FROM {e.sql}" for e in (table, _other(chance, table))
    )
    return Table(f"{first} {operator} {second}", table.has_edges)


def _unnest(_, table):
    tables = f"{table.sql} a CROSS JOIN UNNEST(ARRAY[a.km, 1]) AS u (n)"
    return Table(f"SELECT {table.columns('a.')} FROM {tables}", table.has_edges)


def _match(chance, table):
    time = chance.choice(["MATCH_ROWTIME()", "CAST(B.ts AS TIMESTAMP(3))"])
    clauses = f"PARTITION BY van ORDER BY ts MEASURES A.id AS id, B.km AS km, {time} AS ts"
    rows = f"(SELECT id, van, km, ts FROM {table.sql})"
    pattern = "PATTERN (A B) DEFINE B AS B.km > A.km"
    return Table(f"SELECT id, van, km, ts FROM {rows} MATCH_RECOGNIZE ({clauses} {pattern})")


_STEPS = [
    *[_projection, _window, _window_aggregate, _ranked] * 2,
    *[_join] * 4,
    *(_group_window, _aggregate, _over, _temporal_join, _subquery, _set_operation),
    *(_unnest, _match),
]

"""Random queries, typed well enough that Flink accepts most of them.

They keep to the assumptions in docs/columns.md, and avoid what Flink would fold to a constant.
"""

import itertools
import random
from typing import NamedTuple

INT, TEXT, TIME, ROW, ARRAY = "INT", "STRING", "TIMESTAMP(3)", "ROW<f INT, g STRING>", "ARRAY<INT>"
TABLES = {
    "t": {"id": INT, "a": INT, "b": INT, "s": TEXT, "ts": TIME, "r": ROW},
    "u": {"c": INT, "id": INT, "A": INT, "name": TEXT, "ts": TIME, "arr": ARRAY},
    "v": {"s": TEXT, "e": INT, "c": INT, "key": TEXT, "first": INT},
}
# A letter in braces is an operand: i an integer, s a string, c a condition.
_FORMS = {
    "i": [
        "{i} + {i}", "({i} * {i})", "-({i})", "MOD({i}, {i})", "GREATEST({i}, {i}, {i})",
        "CHAR_LENGTH({s})", "POSITION({s} IN {s})", "TRY_CAST({s} AS INT)", "IF({c}, {i}, -1)",
        "CASE WHEN {c} THEN {i} + 1 ELSE {i} END", "ARRAY[{i}, {i}][1]", "MAP[{s}, {i}]['k']",
        "JSON_VALUE({s}, '$.a' RETURNING INT DEFAULT 0 ON ERROR)", "LOCATE({s}, {s}, {i})",
        "TIMESTAMPDIFF(DAY, TO_TIMESTAMP({s}), TO_TIMESTAMP({s}))",
    ],
    "s": [
        "{s} || {s}", "UPPER({s})", "CAST({i} AS STRING)", "SUBSTRING({s} FROM {i} FOR {i})",
        "TRIM(LEADING 'a, b' FROM {s})", "REPLACE({s}, '\\', {s})", "LEFT({s}, {i})",
        "JSON_OBJECT('k' VALUE {i} NULL ON NULL)", "SPLIT_INDEX({s}, ',', {i})",
        "DATE_FORMAT(TO_TIMESTAMP({s}) + INTERVAL '1' DAY, {s})", "/* a, */ LPAD({s}, {i}, '--')",
    ],
    "c": [
        "{i} > {i} + 1", "{s} NOT LIKE {s}", "{i} BETWEEN 1 + {i} AND 9", "{i} IN (1, 2, 3)",
        "{s} IS JSON", "NOT ({i} = 7 OR {s} SIMILAR TO 'a')",
    ],
}  # fmt: skip
_TYPES = {"i": INT, "s": TEXT}


class Column(NamedTuple):
    table: str
    name: str
    type: str


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count(1)
        self.tables = dict(TABLES)
        self.inputs = set()

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        return f"{prefix}{next(self.numbers)}_"

    def reference(self, column, scope):
        is_unique = sum(other.name == column.name for other in scope) == 1
        return column.name if is_unique and self.chance(0.4) else f"{column.table}.{column.name}"

    def pick(self, kind, scope):
        columns = [column for column in scope if column.type == kind]
        return self.reference(self.random.choice(columns), scope) if columns else None

    def expression(self, letter, scope, depth=2):
        if letter == "c" or (depth > 0 and self.chance(0.5)):
            first, *parts = self.random.choice(_FORMS[letter]).split("{")
            return first + "".join(self.expression(p[0], scope, depth - 1) + p[2:] for p in parts)
        if self.chance(0.15) and (row := self.pick(ROW, scope)):
            return f"{row}.{'f' if letter == 'i' else 'g'}"
        other = self.random.choice([column for column in scope if column.type in (INT, TEXT)])
        kind = _TYPES[letter]
        return self.pick(kind, scope) or f"CAST({self.reference(other, scope)} AS {kind})"

    def query(self, depth):
        """The SQL, and the type of each output."""
        if depth and self.chance(0.15):
            sql, columns = self.query(depth - 1)
            name = self.fresh("w")
            self.tables[name] = columns
            body, result = self.select(depth - 1, name)
            del self.tables[name]
            return f"WITH {name} AS ({sql}) {body}", result
        sql, columns = self.select(depth)
        while set(columns.values()) <= {INT, TEXT} and self.chance(0.25):
            source, scope = self.table(0)
            letters = ("i" if kind == INT else "s" for kind in columns.values())
            items = ", ".join(self.expression(letter, scope, 1) for letter in letters)
            operator = self.random.choice(["UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
            sql += f" {operator} SELECT {items} FROM {source}"
        return sql, columns

    def table(self, depth, name=None):
        """One table of a FROM clause, and its columns."""
        alias = self.fresh("q")
        if not name and depth and self.chance(0.4):
            sql, columns = self.query(depth - 1)
            sql = f"({sql}) AS {alias}"
            if self.chance(0.15):
                columns = {self.fresh("n"): kind for kind in columns.values()}
                sql += f" ({', '.join(columns)})"
        else:
            sql = name or self.random.choice(list(self.tables))
            self.inputs.add(sql)
            columns = self.tables[sql]
            if sql in ("t", "u") and self.chance(0.2):
                sql, columns = self.random.choice([self.window, self.pattern])(sql)
            sql += f" {alias}"
        return sql, [Column(alias, *column) for column in columns.items()]

    def window(self, name):
        function, sizes = self.random.choice([("TUMBLE", 1), ("HOP", 2), ("CUMULATE", 2)])
        intervals = ", INTERVAL '1' HOUR" * sizes
        added = dict.fromkeys(["window_start", "window_end", "window_time"], TIME)
        return f"TABLE({function}(TABLE {name}, DESCRIPTOR(ts){intervals}))", TABLES[name] | added

    def pattern(self, name):
        scope = [Column("P", *each) for each in TABLES[name].items() if each[1] in (INT, TEXT)]
        value, time = self.fresh("x"), self.fresh("x")
        return (
            f"{name} MATCH_RECOGNIZE (PARTITION BY id ORDER BY ts MEASURES"
            f" LAST(P.{self.random.choice(scope[1:3]).name}) AS {value}, MATCH_ROWTIME() AS {time}"
            f" PATTERN (P+ Q) DEFINE P AS {self.pick(INT, scope)} > 0)"
        ), {"id": INT, value: INT, time: TIME}

    def source(self, depth, name):
        """A FROM clause, its columns, and the names that USING has merged."""
        sql, scope = self.table(depth, name)
        merged = []
        while not merged and self.chance(0.35):
            alias, output = self.fresh("q"), self.fresh("x")
            if self.chance(0.3) and (array := self.pick(ARRAY, scope)):
                sql += f" CROSS JOIN UNNEST({array}) AS {alias} ({output})"
                scope = [*scope, Column(alias, output, INT)]
            elif self.chance(0.15):
                call = f"split_words({self.expression('s', scope, 0)})"
                size = self.fresh("x")
                sql += f", LATERAL TABLE({call}) AS {alias} ({output}, {size})"
                scope = [*scope, Column(alias, output, TEXT), Column(alias, size, INT)]
            else:
                right, columns = self.table(depth)
                sql += f" {self.random.choice(['', 'LEFT', 'RIGHT', 'FULL OUTER'])} JOIN {right}"
                names = [column.name for column in scope]
                common = [c.name for c in columns if names.count(c.name) == 1 and c.type == INT]
                scope = scope + columns
                if common and self.chance(0.4):
                    merged = [self.random.choice(common)]
                    sql += f" USING ({merged[0]})"
                else:
                    sql += f" ON {self.expression('c', scope, 0)}"
        for _ in range(2 if merged else 0):
            right, columns = self.table(0)
            if any((column.name, column.type) == (merged[0], INT) for column in columns):
                sql += f" {self.random.choice(['', 'FULL'])} JOIN {right} USING ({merged[0]})"
                scope = scope + columns
        return sql, scope, merged

    def subquery(self, scope):
        source, inner = self.table(0)
        value, condition = self.expression("i", inner, 1), self.expression("c", inner + scope, 0)
        return self.random.choice(
            [
                f"EXISTS (SELECT {value} FROM {source} WHERE {condition})",
                f"{self.expression('i', scope, 0)} IN (SELECT {value} FROM {source})",
                f"(SELECT MAX({value}) FROM {source} WHERE {condition}) > 0",
            ]
        )

    def select(self, depth, name=None):
        source, scope, merged = self.source(depth, name)
        if self.chance(0.4):
            condition = self.subquery(scope) if self.chance(0.3) else self.expression("c", scope)
            source += f" WHERE {condition}"
        if self.chance(0.2):
            key, total = self.fresh("x"), self.fresh("x")
            value, condition = self.expression("i", scope), self.expression("c", scope, 0)
            group = self.expression("s", scope, 0)
            return (
                f"SELECT {group} AS {key}, SUM({value}) FILTER (WHERE {condition}) AS {total}"
                f" FROM {source} GROUP BY {group} HAVING MIN({self.expression('i', scope, 0)}) > 0"
            ), {key: TEXT, total: INT}
        items, columns = self.leading_items(scope, merged)
        for _ in range(self.random.randint(0 if items else 1, 2)):
            letter, output = self.random.choice("is"), self.fresh("x")
            value = self.expression(letter, scope)
            if self.chance(0.15):
                keys = self.expression("s", scope, 0), self.expression("i", scope, 0)
                value = f"MAX({value}) OVER (PARTITION BY {keys[0]} ORDER BY {keys[1]} DESC)"
            elif self.chance(0.1):
                value = f"CASE WHEN {self.subquery(scope)} THEN {value} END"
            items.append(f"{value} {self.random.choice(['AS ', ''])}{output}")
            columns[output] = _TYPES[letter]
        return f"SELECT {', '.join(items)} FROM {source}", columns

    def leading_items(self, scope, merged):
        """A star, or columns under their own names."""
        if self.chance(0.25):
            table = self.random.choice(scope).table
            return [f"{table}.*"], {c.name: c.type for c in scope if c.table == table}
        if self.chance(0.25):
            columns = dict.fromkeys(merged, INT)
            for column in (column for column in scope if column.name not in merged):
                names = (f"{column.name}{suffix}" for suffix in ["", *range(len(scope))])
                columns[next(name for name in names if name not in columns)] = column.type
            return ["*"], columns
        plain = [column for column in scope if column.type in (INT, TEXT)]
        chosen = {c.name: c for c in self.random.choices(plain, k=self.random.randint(0, 2))}
        items = [name if name in merged else self.reference(c, scope) for name, c in chosen.items()]
        return items, {name: column.type for name, column in chosen.items()}


def models(seed):
    """One model, or two of which the second reads the first: {name: (SQL, inputs)}."""
    generator = Generator(seed)
    found = {}
    for name in ["m1", "m2"][: 1 + generator.chance(0.2)]:
        generator.inputs = set()
        sql, columns = generator.select(1, "m1") if found else generator.query(2)
        found[name] = sql, sorted(generator.inputs & generator.tables.keys())
        generator.tables[name] = columns
    return found

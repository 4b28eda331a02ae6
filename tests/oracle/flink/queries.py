"""Random queries, typed well enough that Flink accepts most of them.

They keep to the assumptions in docs/reference/lineage.md, and avoid what Flink would fold.
"""

import itertools
import random
from typing import NamedTuple

INT, TEXT, TIME = "INT", "STRING", "TIMESTAMP(3)"
PAIR, OTHER_PAIR = "ROW<f INT, g STRING>", "ROW<p INT, q STRING>"
DEEP = f"ROW<h INT, i {PAIR}, j ARRAY<{PAIR}>>"
# What may follow a value of each type, and the type that it gives.
_STEPS = {
    PAIR: {".f": INT, ".g": TEXT},
    OTHER_PAIR: {".p": INT, ".q": TEXT},
    DEEP: {".h": INT, ".i": PAIR, ".j": f"ARRAY<{PAIR}>"},
    **{f"ARRAY<{kind}>": {"[1]": kind} for kind in (INT, PAIR, DEEP)},
    **{f"MAP<STRING, {kind}>": {"['k']": kind} for kind in (INT, PAIR)},
}
TABLES = {
    "t": {"id": INT, "a": INT, "b": INT, "s": TEXT, "ts": TIME, "r": PAIR, "deep": DEEP},
    "u": {"c": INT, "id": INT, "A": INT, "name": TEXT, "ts": TIME, "arr": "ARRAY<INT>"}
    | {"items": f"ARRAY<{DEEP}>", "r": PAIR},
    "v": {"s": TEXT, "e": INT, "c": INT, "key": TEXT, "first": INT}
    | {"counts": "MAP<STRING, INT>", "pairs": f"MAP<STRING, {PAIR}>"},
}
# A letter in braces is an operand: i an integer, s a string, c a condition, r a PAIR.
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
    "r": [
        f"CAST(ROW(0 + {{i}}, '' || {{s}}) AS {PAIR})", "COALESCE({r}, {r})", "ARRAY[{r}, {r}][1]",
        "CASE WHEN {c} THEN {r} END", f"CAST({{r}} AS {PAIR})",
    ],
    "c": [
        "{i} > {i} + 1", "{s} NOT LIKE {s}", "{i} BETWEEN 1 + {i} AND 9", "{i} IN (1, 2, 3)",
        "{s} IS JSON", "NOT ({i} = 7 OR {s} SIMILAR TO 'a')",
    ],
}  # fmt: skip
_TYPES = {"i": INT, "s": TEXT, "r": PAIR}
_LETTERS = {kind: letter for letter, kind in _TYPES.items()}


class Column(NamedTuple):
    table: str
    name: str
    type: str


def _reachable(text, kind):
    """Each field and element inside a value, as its SQL and its type."""
    for step, inner in _STEPS.get(kind, {}).items():
        yield text + step, inner
        yield from _reachable(text + step, inner)


def _fields(kind):
    return {step[1:]: inner for step, inner in _STEPS.get(kind, {}).items() if step[0] == "."}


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

    def nested(self, kinds, scope):
        """A column, field or element of one of these types, as its SQL and its type; or None."""
        found = [
            (column, steps, kind)
            for column in scope
            for steps, kind in [("", column.type), *_reachable("", column.type)]
            if kind in kinds and column.type in _STEPS
        ]
        if not found:
            return None
        column, steps, kind = self.random.choice(found)
        if self.chance(0.2) and (index := self.pick(INT, scope)):
            steps = steps.replace("[1]", f"[{index}]", 1)
        return self.reference(column, scope) + steps, kind

    def expression(self, letter, scope, depth=2):
        if letter == "c" or (depth > 0 and self.chance(0.5)):
            return self.filled(self.random.choice(_FORMS[letter]), scope, depth - 1)
        kind = _TYPES[letter]
        if (letter == "r" or self.chance(0.3)) and (found := self.nested([kind], scope)):
            return found[0]
        if letter == "r":
            return self.filled(_FORMS["r"][0], scope, 0)
        other = self.random.choice([column for column in scope if column.type in (INT, TEXT)])
        return self.pick(kind, scope) or f"CAST({self.reference(other, scope)} AS {kind})"

    def filled(self, form, scope, depth):
        first, *parts = form.split("{")
        return first + "".join(self.expression(p[0], scope, depth) + p[2:] for p in parts)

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
        while set(columns.values()) <= _LETTERS.keys() and self.chance(0.25):
            source, scope = self.table(0)
            letters = (_LETTERS[kind] for kind in columns.values())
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

    def unnest(self, collection, kind, alias):
        [element] = _STEPS[kind].values()
        call, fields = f"UNNEST({collection})", _fields(element)
        if kind.startswith("ARRAY") and fields and self.chance(0.5):
            return f"{call} AS {alias}", fields
        kinds = [TEXT, element] if kind.startswith("MAP") else [*fields.values()] or [element]
        if self.chance(0.15):
            call, kinds = f"{call} WITH ORDINALITY", [*kinds, INT]
        columns = {self.fresh("x"): each for each in kinds}
        return f"{call} AS {alias} ({', '.join(columns)})", columns

    def source(self, depth, name):
        """A FROM clause, its columns, and the names that USING has merged."""
        sql, scope = self.table(depth, name)
        merged = []
        while not merged and self.chance(0.35):
            alias, output = self.fresh("q"), self.fresh("x")
            collections = [kind for kind in _STEPS if not kind.startswith("ROW")]
            if self.chance(0.4) and (found := self.nested(collections, scope)):
                call, columns = self.unnest(*found, alias)
                sql += f" CROSS JOIN {call}"
                scope = [*scope, *(Column(alias, *column) for column in columns.items())]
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
        for _ in range(self.random.randint({INT, TEXT}.isdisjoint(columns.values()), 2)):
            letter, output = self.random.choice("is"), self.fresh("x")
            value = self.expression(letter, scope)
            if self.chance(0.15):
                keys = self.expression("s", scope, 0), self.expression("i", scope, 0)
                value = f"MAX({value}) OVER (PARTITION BY {keys[0]} ORDER BY {keys[1]} DESC)"
            elif self.chance(0.1):
                value = f"CASE WHEN {self.subquery(scope)} THEN {value} END"
            items.append(f"{value} {self.random.choice(['AS ', ''])}{output}")
            columns[output] = _TYPES[letter]
        while self.chance(0.35):
            value, columns[output := self.fresh("x")] = self.structured(scope)
            items.append(f"{value} AS {output}")
        return f"SELECT {', '.join(items)} FROM {source}", columns

    def structured(self, scope):
        """A ROW, an array or a map, and its type."""
        if self.chance(0.4) and (found := self.nested(_STEPS, scope)):
            return found
        form, kind = self.random.choice(
            [
                *[("{r}", PAIR)] * 3,
                ("ARRAY[{r}]", f"ARRAY<{PAIR}>"),
                ("MAP[{s}, {r}]", f"MAP<STRING, {PAIR}>"),
                (f"CAST({{r}} AS {OTHER_PAIR})", OTHER_PAIR),
                (f"CAST(ROW(0 + {{i}}, {{r}}, ARRAY[{{r}}]) AS {DEEP})", DEEP),
                ("ROW(0 + {i}, '' || {s})", "a ROW without names"),
            ]
        )
        return self.filled(form, scope, 1), kind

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
        if self.chance(0.1) and (rows := [column for column in scope if _fields(column.type)]):
            table, name, kind = self.random.choice(rows)
            return [f"{table}.{name}.*"], _fields(kind)
        plain = [column for column in scope if column.type != TIME]
        chosen = {c.name: c for c in self.random.choices(plain, k=self.random.randint(0, 2))}
        items = [name if name in merged else self.reference(c, scope) for name, c in chosen.items()]
        return items, {name: column.type for name, column in chosen.items()}


def models(seed):
    """One model, or two of which the second reads the first: {name: (SQL, inputs, masks)}."""
    generator = Generator(seed)
    found = {}
    for name in ["m1", "m2"][: 1 + generator.chance(0.2)]:
        generator.inputs = set()
        sql, columns = generator.select(1, "m1") if found else generator.query(2)
        inputs = sorted(generator.inputs & generator.tables.keys())
        # streamt's mask reads the input column of the output's name.
        names = [each for each in columns if any(each in generator.tables[i] for i in inputs)]
        plain = [each for each in names if columns[each] in (INT, TEXT)]
        # What `redact` leaves of a column depends on a type that may not be declared.
        masks = {
            each: generator.random.choice(["hash", "null", "redact"][: 2 + (columns[each] == TEXT)])
            for each in plain[: generator.chance(0.2)]
        }
        found[name] = sql, inputs, masks
        generator.tables[name] = columns
    return found

"""Parses a query of Flink SQL into the tree of syntax.py.

The grammar accepts all that Flink's does, or else declines the statement by name, so a failure is
a syntax error. It accepts some mistakes too, and notes them, so that such a job keeps its lineage.
"""

from typing import NamedTuple

from streamt_datahub.columns import syntax
from streamt_datahub.columns.parse_calls import CallParser
from streamt_datahub.columns.parse_values import AFTER_QUERY, NILADIC, SET_OPERATORS
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.syntax import (
    SYNTAX_ERROR,
    UNSUPPORTED,
    Call,
    DeclinedError,
    Literal,
    Source,
    SqlSyntaxError,
    Value,
)
from streamt_datahub.columns.tokens import END, NUMBER, PLACEHOLDER, words
from streamt_datahub.details import Query

_OTHER_STATEMENTS = words("INSERT UPSERT CREATE ALTER DROP SET USE EXECUTE BEGIN EXPLAIN") | {END}
_WINDOW_FUNCTIONS = words("TUMBLE HOP CUMULATE SESSION")
_JOIN_STARTS = words(", JOIN INNER LEFT RIGHT FULL CROSS NATURAL")
_EVERYTHING = (syntax.Star(()),)


class Parsed(NamedTuple):
    # The query, or why it is declined.
    statement: Source | str
    problems: tuple[Problem, ...] = ()


def parse(query: Query, is_filter: bool = False) -> Parsed:
    try:
        parser = _Parser(query)
        parser.is_filter = is_filter
        if parser.key in _OTHER_STATEMENTS:
            return Parsed("it is not a query")
        statement = parser.query()
        parser.expect(END)
    except DeclinedError as error:
        return Parsed(str(error))
    except SqlSyntaxError as error:
        return Parsed(SYNTAX_ERROR, (Problem("syntax-error", "", error.args[0]),))
    return Parsed(statement, tuple(parser.problems))


class _Parser(CallParser):
    def query(self, first: Source | None = None) -> Source:
        if first is None and self.take("WITH"):
            if self.key == "RECURSIVE":
                raise DeclinedError(UNSUPPORTED)
            return syntax.With(self.listed(self._definition), self._ordered(None))
        return self._ordered(first)

    def _definition(self) -> syntax.Aliased:
        name = self.name()
        columns = self.names() if self.key == "(" else ()
        self.expect("AS")
        return syntax.Aliased(self._bracketed_query(), name, columns)

    def _bracketed_query(self) -> Source:
        self.open()
        query = self.query()
        self.close()
        return query

    def _ordered(self, first: Source | None) -> Source:
        """A query's branches, with its ORDER BY and its limits."""
        is_bare_select, at = first is None and self.key == "SELECT", self.at
        body = self._branches(first or self._branch(), is_bare_select)
        if self.key not in AFTER_QUERY:
            return body
        order = self.listed(self.sort_key) if self.take("ORDER", "BY") else ()
        limit = offset = None
        while word := self.take_any(("LIMIT", "OFFSET", "FETCH")):
            if word == "OFFSET" and not offset:
                offset = self._count()
                self.take_any(("ROW", "ROWS"))
            elif word == "LIMIT" and not limit:
                limit = None if self.take("ALL") else self._count()
            elif word == "FETCH" and not limit:
                self.expect_any(("FIRST", "NEXT"))
                limit = self._count() if self.key == NUMBER else Literal("INT", "1", self.at)
                self.expect_any(("ROW", "ROWS"))
                self.expect("ONLY")
            else:
                self.fail()
        if not (is_bare_select and isinstance(body, syntax.Select)):
            body = syntax.Select(_EVERYTHING, body, at=at)
        return body._replace(order=order, limit=limit, offset=offset)

    def _count(self) -> Literal:
        count = Literal("INT", self.texts[self.position], self.at)
        self.expect(NUMBER)
        return count

    def _branches(self, first: Source, is_bare_select: bool) -> Source:
        others = []
        gives_values, are_bracketed = True, [not is_bare_select]
        while self.key in SET_OPERATORS:
            at, word = self.at, self.next().upper()
            if word == "MINUS":
                self.refuse("Flink has no MINUS; write EXCEPT", at)
                word = "EXCEPT"
            # INTERSECT binds tighter, so it shares the fate of the branch before it.
            if word != "INTERSECT":
                gives_values = word == "UNION"
            operator = f"{word} ALL" if self.take_any(("ALL", "DISTINCT")) == "ALL" else word
            are_bracketed.append(self.key == "(")
            others.append(syntax.Branch(self._branch(), operator, gives_values, at))
        if not others:
            return first
        # streamt takes the first of the SELECTs that are nearest the top of a left-deep tree.
        depths = [len(others) + 1 - max(at, 1) + extra for at, extra in enumerate(are_bracketed)]
        is_plain = is_bare_select and len(others) == 1
        return syntax.SetOperation(first, tuple(others), is_plain, depths.index(min(depths)))

    def _branch(self) -> Source:
        at = self.at
        if self.key == "(":
            return self._bracketed_query()
        if self.take("TABLE"):
            return syntax.Select((syntax.Star((), at),), self._table_name(), at=at)
        if self.take_any(("VALUES", "VALUE")):
            first, *others = self.listed(self._row)
            rows = tuple(syntax.Branch(row, "UNION ALL", True, at) for row in others)
            return syntax.Select(_EVERYTHING, syntax.SetOperation(first, rows), at=at)
        self.expect("SELECT")
        return self._select(at)

    def _row(self) -> syntax.Select:
        row = self.expression()
        values = row.arguments if isinstance(row, Call) and row.name == "@ROW" else (row,)
        return syntax.Select(tuple(syntax.Output(None, value) for value in values), at=row.at)

    def _select(self, at: int) -> syntax.Select:
        is_distinct = self.take_any(("DISTINCT", "ALL")) == "DISTINCT"
        items = self.listed(self._item)
        if not self.take("FROM"):
            return syntax.Select(items, is_distinct=is_distinct, at=at)
        source = self._joined_tables()
        where = self.expression() if self.take("WHERE") else None
        group: tuple[Value, ...] = ()
        if self.take("GROUP", "BY"):
            self.take_any(("DISTINCT", "ALL"))
            group = self.listed(self._group_key)
        having = self.expression() if self.take("HAVING") else None
        windows = self.listed(self._named_window) if self.take("WINDOW") else ()
        qualify = None
        if self.key == "QUALIFY":
            self._only_in_flink_2("QUALIFY", self.at)
            self.next()
            qualify = self.expression()
        return syntax.Select(
            items, source, where, group, having, windows, qualify, is_distinct=is_distinct, at=at
        )

    def _only_in_flink_2(self, what: str, at: int) -> None:
        self.problems.append(Problem("invalid-sql", f"Flink 1.18 has no {what}", at, False))

    def _item(self) -> syntax.Output | syntax.Star:
        at, length = self.at, 0
        while self.ahead(length + 1) == ".":
            length += 2
        if self.ahead(length) == "*":
            qualifier = []
            while not self.take("*"):
                qualifier.append(self.name())
                self.expect(".")
            return syntax.Star(tuple(qualifier), at)
        value = self.expression()
        if self.take("AS") or self.is_bare_alias():
            return syntax.Output(self.name(), value)
        if isinstance(value, syntax.Name):
            return syntax.Output(value.path[-1], value)
        # A function without brackets gives its name to the output.
        if isinstance(value, Call) and value.name in NILADIC and value.words != ("(",):
            return syntax.Output(next(iter(value.words), None), value)
        return syntax.Output(None, value)

    def _group_key(self) -> Value:
        at, word = self.at, self.key
        if self.take("(", ")"):
            return Call("@ROW", (), at)
        is_list = self.ahead() == "(" and self.take_any(("ROLLUP", "CUBE"))
        if not (is_list or self.take("GROUPING", "SETS")):
            return self.expression()
        self.open()
        keys = self.listed(self._group_key)
        self.close()
        return Call("@GROUPS", keys, at, (word,))

    def _named_window(self) -> tuple[str, syntax.Window]:
        name = self.name()
        self.expect("AS")
        return name, self.window()

    def _joined_tables(self) -> Source:
        first, time = self._table()
        if time:
            raise DeclinedError(UNSUPPORTED)
        joins = []
        while self.key in _JOIN_STARTS:
            joins.append(self._join())
        return syntax.Joined(first, tuple(joins)) if joins else first

    def _join(self) -> syntax.Join:
        at, is_comma = self.at, self.take(",")
        is_natural, kind = False, "CROSS"
        if not is_comma:
            is_natural = self.take("NATURAL")
            kind = self.take_any(("INNER", "LEFT", "RIGHT", "FULL", "CROSS")) or "INNER"
            if kind not in ("INNER", "CROSS"):
                self.take("OUTER")
            self.expect("JOIN")
        is_lateral = self.key in ("LATERAL", "UNNEST", "TABLE")
        source, time = self._table()
        condition = self.expression() if not is_comma and self.take("ON") else None
        using = self.names() if not (is_comma or condition) and self.take("USING") else ()
        if (kind == "CROSS" or is_natural) and (condition or using):
            self.refuse("a CROSS or NATURAL JOIN takes no ON or USING", at)
        elif not (kind == "CROSS" or is_natural or condition or using):
            self.refuse("a JOIN needs ON or USING", at)
        kind = "INNER" if kind == "CROSS" else kind
        return syntax.Join(source, kind, at, is_lateral, time, condition, using, is_natural)

    def _table(self) -> tuple[Source, Value | None]:
        """One table of a FROM clause, and the time after its FOR SYSTEM_TIME AS OF."""
        source = self._bare_table()
        time = None
        if self.take("FOR"):
            self.expect("SYSTEM_TIME", "AS", "OF")
            time = self.expression()
        source = self._aliased(source)
        if self.key == "MATCH_RECOGNIZE":
            source = self._aliased(self._match(source))
        return source, time

    def _aliased(self, source: Source) -> Source:
        if not (self.take("AS") or self.is_bare_alias()):
            return source
        name = self.name()
        return syntax.Aliased(source, name, self.names() if self.key == "(" else ())

    def _bare_table(self) -> Source:
        self.take("LATERAL")
        if self.key == "(":
            return self._bracketed_table()
        if self.take("UNNEST"):
            self.open()
            array, *others = self.listed(self.expression)
            self.close()
            if others:
                raise DeclinedError(UNSUPPORTED)
            return syntax.Unnest(array, self.take("WITH", "ORDINALITY"))
        if self.take("TABLE"):
            self.expect("(")
            function = self._table_function()
            self.expect(")")
            return function
        if self.ahead() == "(" and self.key != PLACEHOLDER:
            self._only_in_flink_2("table function outside TABLE(...)", self.at)
            return self._table_function()
        return self._table_name()

    def _bracketed_table(self) -> Source:
        at = self.at
        self.open()
        source = self.query() if self.starts_query() else self._joined_tables()
        if self.key in AFTER_QUERY:
            source = self.query(source)
        elif isinstance(source, syntax.Table):
            self.refuse("a table's name stands alone in brackets", at)
        self.close()
        return source

    def _table_name(self) -> syntax.Table:
        at, is_placeholder = self.at, self.key == PLACEHOLDER
        table = syntax.Table(self.name(), is_placeholder, at)
        if self.key == ".":
            raise DeclinedError(UNSUPPORTED)
        return table

    def _table_function(self) -> Source:
        at = self.at
        if self.key in _WINDOW_FUNCTIONS:
            return self._windowed(self.next().upper(), at)
        if not self.is_name():
            self.fail()
        call = self.arithmetic()
        if not (isinstance(call, Call) and call.is_function):
            raise DeclinedError(UNSUPPORTED)
        if any(isinstance(each, syntax.Subquery) for each in syntax.walk(call)):
            raise DeclinedError("it passes a table to a function that is not a window")
        return syntax.TableFunction(call)

    def _windowed(self, function: str, at: int) -> syntax.Windowed:
        tables: list[Source] = []
        times: list[Value] = []
        keys: list[Value] = []
        sizes: list[Value] = []
        self.open()
        while not (tables or times or sizes) or self.take(","):
            self.argument_name()
            value = self._table_name() if self.take("TABLE") else self.expression()
            if isinstance(value, syntax.Table | syntax.Subquery):
                tables.append(value.query if isinstance(value, syntax.Subquery) else value)
                keys += [self.expression()] if self.take("PARTITION", "BY") else []
            elif isinstance(value, Call) and value.name == "DESCRIPTOR":
                times += value.arguments or [value]
            else:
                sizes.append(value)
        self.close()
        if len(tables) != 1 or len(times) != 1 or not isinstance(times[0], syntax.Name):
            raise DeclinedError(UNSUPPORTED)
        if function == "SESSION":
            self._only_in_flink_2("SESSION as a table function", at)
        return syntax.Windowed(function, tables[0], times[0], tuple(keys), tuple(sizes), at)

    def _match(self, source: Source) -> syntax.Match:
        at = self.at
        self.next()
        self.open()
        keys = self.listed(self.expression) if self.take("PARTITION", "BY") else ()
        order = self.listed(self.sort_key) if self.take("ORDER", "BY") else ()
        measures = self.listed(self._measure) if self.take("MEASURES") else ()
        if self.take("ALL", "ROWS"):
            raise DeclinedError(UNSUPPORTED)
        if self.take("ONE"):
            self.expect("ROW", "PER", "MATCH")
        if self.take("AFTER"):
            self._skip()
        self.expect("PATTERN")
        variables = frozenset(self._pattern())
        if self.take("WITHIN"):
            self.arithmetic()
        self.expect("DEFINE")
        definitions = self.listed(self._variable_definition)
        # A variable may be defined and named although the pattern does not have it.
        variables |= {name for name, _ in definitions}
        conditions = tuple(condition for _, condition in definitions)
        self.close()
        names = [key.path[-1] if isinstance(key, syntax.Name) else None for key in keys]
        outputs = (*map(syntax.Output, names, keys), *measures)
        # Without MEASURES, Flink would give every column of the input.
        if not (order and measures) or len({each.name for each in outputs} - {None}) < len(outputs):
            raise DeclinedError(UNSUPPORTED)
        return syntax.Match(source, variables, outputs, order, conditions, at)

    def _measure(self) -> syntax.Output:
        value = self.expression()
        self.expect("AS")
        return syntax.Output(self.name(), value)

    def _skip(self) -> None:
        self.expect("MATCH", "SKIP")
        if self.take("PAST"):
            self.expect("LAST", "ROW")
        elif not self.take("TO", "NEXT", "ROW"):
            self.expect("TO")
            if self.ahead() != "PATTERN":
                self.take_any(("FIRST", "LAST"))
            self.name()

    def _pattern(self) -> list[str]:
        """The variables of a pattern. How they are arranged has no bearing on columns."""
        self.open()
        variables: list[str] = []
        while self.key != ")" or not variables:
            if variables:
                self.take("|")
            if self.key in ("PERMUTE", "^", "$"):
                raise DeclinedError(UNSUPPORTED)
            variables += self._pattern() if self.key == "(" else [self.name()]
            is_greedy = self._quantifier()
        if self.ahead() in ("WITHIN", "DEFINE"):
            reason = "a PATTERN ends with a greedy quantifier" if is_greedy else None
            reason = (
                "a PATTERN repeats a variable" if len({*variables}) < len(variables) else reason
            )
            self.problems += [Problem("cannot-stream", reason, self.at)] if reason else []
        self.close()
        return variables

    def _quantifier(self) -> bool:
        """Move past a quantifier, if there is one, and say whether it is a `+` or `*` alone."""
        symbol = self.take_any(("+", "*", "?", "{"))
        if symbol == "{":
            while self.take_any((NUMBER, ",")):
                pass
            self.expect("}")
        return bool(symbol) and not self.take("?") and symbol in ("+", "*")

    def _variable_definition(self) -> tuple[str, Value]:
        name = self.name()
        self.expect("AS")
        return name, self.expression()

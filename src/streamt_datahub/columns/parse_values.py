"""Parses the expressions of Flink SQL, by recursive descent from the loosest operator inward."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from streamt_datahub.columns import syntax
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.syntax import (
    TOO_COMPLEX,
    UNSUPPORTED,
    Call,
    DeclinedError,
    Literal,
    Value,
)
from streamt_datahub.columns.tokens import NUMBER, STRING, Tokens, words
from streamt_datahub.columns.vocabulary import RESERVED

_Item = TypeVar("_Item")

SET_OPERATORS = words("UNION INTERSECT EXCEPT MINUS")
AFTER_QUERY = SET_OPERATORS | words("ORDER LIMIT OFFSET FETCH")
_UNITS = words("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND")
UNITS = _UNITS | {f"{unit}S" for unit in _UNITS}

_COMPARISONS = words("= < > <= >= <> !=")
_MEMBERSHIPS = words("NOT IN BETWEEN LIKE SIMILAR ILIKE RLIKE OVERLAPS REGEXP")
_ARITHMETIC = {"+": "+", "-": "+", "*": "*", "/": "/", "%": "%", "||": "||"}
_SIGNS = words("+ - NOT")
_CONSTANTS = {"NULL": "NULL", "TRUE": "BOOLEAN", "FALSE": "BOOLEAN", "UNKNOWN": "other"}
# Functions that Flink calls without brackets, even if a column has the same name.
NILADIC = words("PI LOCALTIME LOCALTIMESTAMP CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP")
# Reserved words that Flink takes for a column all the same, at the start of a name.
_CONTEXT_VARIABLES = words(
    """USER CURRENT_USER SESSION_USER SYSTEM_USER CURRENT_CATALOG CURRENT_PATH CURRENT_ROLE
    CURRENT_SCHEMA CURRENT_DEFAULT_TRANSFORM_GROUP"""
)
_NO_PLAIN_NAMES = RESERVED | NILADIC
_AFTER_ITEM = words(", ) AS FROM")
# Each of `a = b IS NULL IS NULL ...` is a level of the tree, and no real query has more.
_MOST_PREDICATES = 4


class ValueParser(Tokens, ABC):
    # A Gateway's filter may use REGEXP as an operator.
    is_filter = False

    @abstractmethod
    def query(self, first: syntax.Source | None = None) -> syntax.Source:
        """A whole query, or the rest of one whose first branch was in brackets."""

    @abstractmethod
    def function(self, name: str, at: int) -> Value:
        """A call, from the bracket after its name."""

    def listed(self, item: Callable[[], _Item]) -> tuple[_Item, ...]:
        found = [item()]
        while self.take(","):
            found.append(item())
        return tuple(found)

    def starts_query(self) -> bool:
        is_table = self.key == "TABLE" and self.ahead() != "("
        return is_table or self.key in ("SELECT", "WITH", "VALUES")

    def sort_key(self) -> syntax.SortKey:
        key = syntax.SortKey(self.expression(), self.take_any(("ASC", "DESC")) == "DESC")
        if self.take("NULLS"):
            self.expect_any(("FIRST", "LAST"))
        return key

    def expression(self) -> Value:
        # Most items and arguments are one name, which need not pass through every operator.
        if self.ahead() in _AFTER_ITEM and self.key not in _NO_PLAIN_NAMES and self.is_name():
            at = self.at
            return syntax.Name((self.next(),), at)
        at, value = self.at, self._conjunction()
        return self._joined("OR", value, at, self._conjunction) if self.key == "OR" else value

    def _conjunction(self) -> Value:
        at, value = self.at, self._negation()
        return self._joined("AND", value, at, self._negation) if self.key == "AND" else value

    def _joined(self, word: str, first: Value, at: int, operand: Callable[[], Value]) -> Call:
        operands = [first]
        while self.take(word):
            operands.append(operand())
        return Call(f"@{word}", tuple(operands), at)

    def _negation(self) -> Value:
        at, count = self.at, 0
        while self.take("NOT"):
            count += 1
        value = self._comparison()
        return Call("@NOT", (value,), at, ("NOT",) * count) if count else value

    def _comparison(self) -> Value:
        value = self._membership()
        for _ in range(_MOST_PREDICATES):
            at, symbol = self.at, self.key
            if self.take("IS"):
                value = self._test(value, at)
            elif not self.take_any(_COMPARISONS):
                return value
            elif self.ahead() == "(" and (quantifier := self.take_any(("ANY", "SOME", "ALL"))):
                value = Call("@IN", (value, *self._members()), at, (symbol, quantifier))
            else:
                value = Call("=", (value, self._membership()), at, (symbol,))
            if symbol == "!=":
                self.refuse("Flink has no operator !=; write <>", at)
        raise DeclinedError(TOO_COMPLEX)

    def _test(self, value: Value, at: int) -> Call:
        """What follows IS."""
        start = self.position
        self.take("NOT")
        if self.take("DISTINCT", "FROM"):
            said = self._keys_since(start)
            return Call("@IS", (value, self._membership()), at, said)
        if self.take("JSON"):
            self.take_any(("VALUE", "OBJECT", "ARRAY", "SCALAR"))
        elif not self.take("A", "SET"):
            self.expect_any(("NULL", "TRUE", "FALSE", "UNKNOWN", "EMPTY"))
        return Call("@IS", (value,), at, self._keys_since(start))

    def _keys_since(self, start: int) -> tuple[str, ...]:
        return tuple(self.keys[start : self.position])

    def _membership(self) -> Value:
        value = self.arithmetic()
        if self.key not in _MEMBERSHIPS or (self.key == "REGEXP" and not self.is_filter):
            return value
        at, start = self.at, self.position
        self.take("NOT")
        word = self.expect_any(_MEMBERSHIPS - {"NOT"})
        if word == "SIMILAR":
            self.expect("TO")
        elif word == "BETWEEN":
            self.take_any(("SYMMETRIC", "ASYMMETRIC"))
        elif word in ("ILIKE", "RLIKE"):
            self.refuse(f"Flink has no operator {word}", at)
        said = self._keys_since(start)
        if word == "IN":
            return Call("@IN", (value, *self._members()), at, said)
        operands = [value, self.arithmetic()]
        if word == "BETWEEN":
            self.expect("AND")
            return Call("@BETWEEN", (*operands, self.arithmetic()), at, said)
        if self.take("ESCAPE"):
            operands.append(self.arithmetic())
        return Call("@LIKE", tuple(operands), at, said)

    def _members(self) -> tuple[Value, ...]:
        """The list or the query after IN."""
        self.open()
        found = self._bracketed_values()
        self.close()
        return found

    def _bracketed_values(self) -> tuple[Value, ...]:
        at = self.at
        if self.starts_query():
            return (syntax.Subquery(self.query(), at),)
        found = self.listed(self.expression)
        if self.key in AFTER_QUERY and isinstance(found[0], syntax.Subquery) and not found[1:]:
            return (syntax.Subquery(self.query(found[0].query), at),)
        return found

    def arithmetic(self) -> Value:
        """A chain is one call, since precedence changes neither its columns nor a certain type."""
        first = self._signed()
        if self.key not in _ARITHMETIC:
            return first
        at, operands, symbols = self.at, [first], []
        while self.key in _ARITHMETIC:
            symbols.append(self.next())
            operands.append(self._signed())
        name = "".join(sorted({_ARITHMETIC[symbol] for symbol in symbols}))
        return Call(name, tuple(operands), at, tuple(symbols))

    def _signed(self) -> Value:
        at, start = self.at, self.position
        while self.key in _SIGNS:
            self.next()
        signs = self._keys_since(start) if self.position > start else ()
        value = self._primary()
        if self.key in ("[", "."):
            value = self._access(value)
        return Call("@SIGN", (value,), at, signs) if signs else value

    def _access(self, value: Value) -> syntax.Access:
        at = self.at
        steps: list[str | None] = []
        subscripts = []
        while self.key in ("[", "."):
            if self.take("."):
                if self.key == "*" or self.ahead() == "(":
                    raise DeclinedError(UNSUPPORTED)
                steps.append(self.name())
            else:
                self.open("[")
                subscripts.append(self.expression())
                steps.append(None)
                self.close("]")
        return syntax.Access(value, tuple(steps), tuple(subscripts), at)

    def _primary(self) -> Value:
        key, at = self.key, self.at
        if self.is_name():
            return self._named()
        if key == NUMBER:
            text = self.next()
            return Literal("INT" if text.isdigit() and len(text) < 10 else "number", text, at)
        if key == STRING:
            return self._string()
        if self.take_any(_CONSTANTS):
            return Literal(_CONSTANTS[key], key, at)
        if key == "(":
            found = self._members()
            value = Call("@ROW", found, at) if found[1:] else found[0]
            return self._as_interval(value) if self.key in UNITS else value
        if key == "CASE":
            return self._case()
        if self.take("INTERVAL"):
            return self._interval(at)
        self.expect("EXISTS")
        self.open()
        exists = syntax.Subquery(self.query(), at, is_exists=True)
        self.close()
        return exists

    def _named(self) -> Value:
        """What starts with a word: a column, a call, or a literal of a named type."""
        key, at, following = self.key, self.at, self.ahead()
        if following == "(":
            return self.function(self.next().upper(), at)
        if following == "[" and self.take_any(("ARRAY", "MAP", "MULTISET")):
            self.open("[")
            elements = () if self.key == "]" else self.listed(self.expression)
            self.close("]")
            if not elements or (key == "MAP" and len(elements) % 2):
                self.refuse(f"an element of {key}[...] is missing", at)
            return Call(key, elements, at)
        if following in (STRING, "WITH") and self.take_any(("DATE", "TIME", "TIMESTAMP")):
            if self.take("WITH"):
                self.take("LOCAL")
                self.expect("TIME", "ZONE")
            return Literal("other", f"{key} {self._string().text}", at)
        if key in NILADIC and following != ".":
            return Call(key, (), at, (self.next(),))
        if key in ("RUNNING", "FINAL") and self.ahead(2) in ("(", ".") and following.isidentifier():
            self.next()
            return self._primary()
        path = [self.next() if key in _CONTEXT_VARIABLES else self.name()]
        while self.take("."):
            path.append(self.name())
        if self.key == "(":
            return self.function(".".join(path).upper(), at)
        return syntax.Name(tuple(path), at)

    def _string(self) -> Literal:
        at, texts = self.at, [self.texts[self.position]]
        self.expect(STRING)
        while self.key == STRING:
            if "\n" not in self.sql[self.starts[self.position - 1] : self.at]:
                self.refuse("two strings follow each other on one line", self.at)
            texts.append(self.next())
        if self.take("UESCAPE"):
            self.expect(STRING)
        return Literal("text", "".join(texts), at)

    def _case(self) -> Call:
        at = self.at
        self.open("CASE")
        is_simple = self.key != "WHEN"
        conditions = [self.expression()] if is_simple else []
        results: list[Value] = []
        while not results or self.key == "WHEN":
            self.expect("WHEN")
            conditions += self.listed(self.expression)
            self.expect("THEN")
            results.append(self.expression())
        if self.take("ELSE"):
            results.append(self.expression())
        self.close("END")
        return Call("@CASE", tuple(results), at, ("CASE",) * is_simple, tuple(conditions))

    def _interval(self, at: int) -> Value:
        sign = self.take_any(("+", "-")) or ""
        if self.key not in (STRING, NUMBER):
            if not (self.key == "(" or self.is_name()):
                self.fail()
            return self._as_interval(self._members()[0] if self.key == "(" else self._named())
        is_string, text = self.key == STRING, self.next()
        qualifier = self._qualifier()
        if is_string and (reason := _interval_flaw(text.strip("'"), qualifier)):
            self.refuse(reason, at)
        return Literal("interval", " ".join([sign + text, *qualifier]), at)

    def _as_interval(self, value: Value) -> Call:
        at = self.at
        return Call("@INTERVAL", (value,), at, self._qualifier())

    def _qualifier(self) -> tuple[str, ...]:
        """The units of an interval, as in `DAY(3) TO HOUR`."""
        start = self.position
        if self.key.startswith(("WEEK", "QUARTER")):
            reason = "Flink 1.18 has no intervals of weeks or quarters"
            self.problems.append(Problem("invalid-sql", reason, self.at, is_certain=False))
        self._unit()
        if self.take("TO"):
            self._unit()
        return tuple(text.upper() for text in self.texts[start : self.position])

    def _unit(self) -> None:
        self.expect_any(UNITS)
        if self.take("("):
            self.listed(lambda: self.expect(NUMBER))
            self.expect(")")


def _interval_flaw(text: str, qualifier: tuple[str, ...]) -> str | None:
    """Why Flink refuses the string of an interval that has one unit and no precision."""
    if qualifier[1:] or "\0" in text:
        return None
    fraction = r"(?:\.[0-9]*)?" if qualifier[0].startswith("SECOND") else ""
    if not (match := re.fullmatch(rf"[-+]?0*([0-9]+){fraction}", text.strip())):
        return "the string of an INTERVAL is not a whole number of its unit"
    if len(match[1]) > 2:
        return "an INTERVAL of 100 or more needs a precision, as in MINUTE(3)"
    return None

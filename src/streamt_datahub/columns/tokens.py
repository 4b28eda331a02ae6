"""Splits SQL into tokens by Flink's rules, and reads them one at a time for the parser."""

import hashlib
import re
from collections.abc import Collection
from typing import NoReturn

from streamt_datahub.base.placeholders import Placeholder
from streamt_datahub.base.text import name_flaw
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.syntax import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_NAME_LENGTH,
    MAX_TOKENS,
    TOO_DEEP,
    UNSUPPORTED,
    DeclinedError,
    SqlSyntaxError,
)
from streamt_datahub.columns.vocabulary import ALWAYS_RESERVED, RESERVED
from streamt_datahub.details import Query

# A token's key is its word in capitals, its symbol, or else one of these.
NAME, QUOTED, PLACEHOLDER = "a name", "a quoted name", "a placeholder"
STRING, NUMBER, END, UNKNOWN = "a string", "a number", "the end", "no token"

# Of ASCII, a word has letters, digits, `$` and `_`. Flink's other letters are checked afterwards,
# because their ranges take longer to compile than a small project takes to trace.
_IN_WORD = r"[^\0-#%-/:-@\[-^`{-\x7f]"
_FLINK_WORD = (
    "[\0-\x7f\xc0-\xd6\xd8-\xf6\xf8-\u1fff\u3040-\u318f\u3300-\u337f\u3400-\u3d2d\u4e00-\u9fff"
    "\uf900-\ufaff]+"
)
_TOKEN = re.compile(
    r"[ \t\n\r\f]*(?:"
    r"(?P<comment>(?:--|//)[^\r\n]*|/\*(?!\+).*?\*/|\Z)"
    r"|(?P<hint>/\*\+(?:'[^']*'|[^'])*?\*/)"
    r"|(?P<string>[Ee]'(?:[^'\\]|\\.|'')*'|(?:[NnXx]|[Uu]&|_[A-Za-z0-9]+)?(?:'[^']*')+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)"
    rf"|(?P<word>{_IN_WORD}+)"
    rf"|(?P<placeholder>(?P<tick>`?)\0\x01*\0(?P=tick))(?!{_IN_WORD}|[`\0])"
    r"|(?P<quoted>(?:`[^`]*`)+)"
    r"|(?P<symbol><>|[<>!]=|[-=]>|\|\||/(?!\*)|[-+*%=<>.,:;()\[\]{}|?^])"
    r"|(?P<unknown>/\*.*|.))",
    re.DOTALL,
)
_KEYS = {"string": STRING, "number": NUMBER, "quoted": QUOTED, "placeholder": PLACEHOLDER}
_NAMES = frozenset([NAME, QUOTED, PLACEHOLDER])


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Flink takes no reserved word for a name. The parser notes that and goes on, so that such a job
# keeps its lineage. These are the exceptions, since they give a statement its shape.
STRUCTURE = words(
    """SELECT DISTINCT ALL FROM WHERE HAVING QUALIFY WINDOW WITH VALUES UNION INTERSECT EXCEPT MINUS
    JOIN NATURAL CROSS INNER OUTER FULL LATERAL UNNEST ON USING MATCH_RECOGNIZE CASE WHEN THEN ELSE
    END OVER AS AND OR NOT IN IS LIKE ESCAPE BETWEEN OVERLAPS EXISTS NULL TRUE FALSE UNKNOWN
    INTERVAL TABLE LIMIT FETCH FOR BY DEFAULT"""
)
# Where one of these is beside the token at which parsing stops, the statement may be valid in a
# way that the parser does not know. A brace may also be Jinja, or a variable.
_NOT_PARSED = words(
    """ALLOW APPLY ASOF COLLATE CONNECTION CONTAINS CONTAINS_SUBSTR CONVERT CURSOR DATETIME
    DATETIME_DIFF DATETIME_TRUNC DATE_DIFF DATE_TRUNC DEFAULT DISALLOW EQUALS EXCLUDE EXTEND FORMAT
    IMMEDIATELY MATCH_CONDITION MEMBER MODEL MULTISET NEW NEXT NTH_VALUE ORDINAL PERIOD PERMUTE
    PIVOT PRECEDES RECURSIVE SAFE_CAST SAFE_OFFSET SAFE_ORDINAL SEPARATOR SPECIFIC STREAM
    SUBMULTISET SUBSET SUCCEEDS TABLESAMPLE TIMESTAMP_DIFF TIMESTAMP_TRUNC TIME_DIFF TIME_TRUNC
    TRANSLATE UESCAPE UNIQUE UNPIVOT UUID WITHIN -> { } ? ;"""
)


def sql_digest(sql: str, placeholders: tuple[Placeholder, ...] = ()) -> bytes:
    """A digest of any text's tokens, literals and hints included, but not comments or layout."""
    parts: list[str] = []
    end = 0
    for start, next_end, dataset in placeholders:
        # As a word, so that no character of the name starts a string or a comment.
        parts += sql[end:start], f"${dataset.encode(errors='surrogatepass').hex()}$"
        end = next_end
    tokens: list[str] = []
    for token in _TOKEN.finditer("".join(parts) + sql[end:]):
        kind = token.lastgroup or ""
        if kind == "hint":
            tokens += re.findall(r"'[^']*'|\w+|\S", token[kind])
        elif kind != "comment":
            # A reserved word is never a name, so its case means nothing.
            upper = token[kind].upper()
            is_keyword = upper in ALWAYS_RESERVED and token[kind].isascii()
            tokens.append(upper if is_keyword and tokens[-1:] != ["."] else token[kind])
    return hashlib.sha256(ascii(tokens).encode()).digest()


def _without_placeholders(query: Query) -> str:
    """Blank out each placeholder, at its own length, between two NULs.

    streamt replaces them before Flink reads anything, so their quotes end no string.
    """
    parts: list[str] = []
    end = 0
    for start, next_end, _ in query.placeholders:
        parts += query.sql[end:start], "\0", "\x01" * (next_end - start - 2), "\0"
        end = next_end
    return "".join(parts) + query.sql[end:]


class Tokens:
    """The tokens of one statement, and the parser's position in them."""

    def __init__(self, query: Query) -> None:
        if len(query.sql) > MAX_CHARACTERS:
            raise DeclinedError(f"it is longer than {MAX_CHARACTERS:,} characters")
        if "\0" in query.sql:
            raise DeclinedError(UNSUPPORTED)
        self.sql = query.sql
        self.keys: list[str] = []
        # A name without its quotes, the dataset of a placeholder, and else the token as written.
        self.texts: list[str] = []
        self.starts: list[int] = []
        self._split(query)
        self.position = 0
        self.key = self.keys[0]
        self.depth = 0
        # What Flink refuses, although the statement can be understood.
        self.problems: list[Problem] = []

    def _split(self, query: Query) -> None:
        keys, texts, starts = self.keys, self.texts, self.starts
        datasets = {each.start: each.dataset for each in query.placeholders}
        sql = _without_placeholders(query)
        for token in _TOKEN.finditer(sql):
            kind = token.lastgroup or ""
            if kind in ("comment", "hint"):
                continue
            key = text = token[kind]
            start = token.start(kind)
            if kind == "word":
                key = text.upper()
                if not text.isascii():
                    key = NAME if re.fullmatch(_FLINK_WORD, text) else UNKNOWN
                if key == NAME or len(text) > MAX_NAME_LENGTH:
                    _check_name(text)
            elif kind != "symbol":
                key = _KEYS.get(kind, UNKNOWN)
                if kind == "quoted":
                    text = _check_name(text[1:-1].replace("``", "`"))
                elif kind == "placeholder":
                    text = _check_name(datasets[start + len(token["tick"])])
                # streamt would join the dataset's name to the text that the placeholder touches.
                if text == "\0" or (sql[start] == "\0" and re.match(_IN_WORD, sql[start - 1])):
                    raise DeclinedError(UNSUPPORTED)
            keys.append(key)
            texts.append(text)
            starts.append(start)
            if len(keys) > MAX_TOKENS:
                raise DeclinedError(f"it has more than {MAX_TOKENS:,} tokens")
        if keys[-1:] == [";"]:
            del keys[-1], texts[-1], starts[-1]
        # The end has the position of the last token, and is repeated for those that look ahead.
        keys += [END] * 6
        texts += [""] * 6
        starts += (starts[-1:] or [0]) * 6

    @property
    def at(self) -> int:
        return self.starts[self.position]

    def ahead(self, count: int = 1) -> str:
        return self.keys[self.position + count]

    def next(self) -> str:
        """Move past the token, and return its text."""
        self.position += 1
        self.key = self.keys[self.position]
        return self.texts[self.position - 1]

    def take(self, *phrase: str) -> bool:
        """Move past these tokens if they come next, and say whether they did."""
        if self.key != phrase[0]:
            return False
        end = self.position + len(phrase)
        if len(phrase) > 1 and tuple(self.keys[self.position : end]) != phrase:
            return False
        self.position, self.key = end, self.keys[end]
        return True

    def take_any(self, keys: Collection[str]) -> str | None:
        key = self.key
        return key if key in keys and self.take(key) else None

    def expect(self, *phrase: str) -> None:
        for key in phrase:
            if not self.take(key):
                self.fail()

    def expect_any(self, keys: Collection[str]) -> str:
        return self.take_any(keys) or self.fail()

    def open(self, key: str = "(") -> None:
        """Move past a token that starts a level of nesting."""
        self.expect(key)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise DeclinedError(TOO_DEEP)

    def close(self, key: str = ")") -> None:
        self.expect(key)
        self.depth -= 1

    def fail(self) -> NoReturn:
        """Stop at this token: with a syntax error, unless Flink may know more syntax than this."""
        if _NOT_PARSED.isdisjoint(self.keys[max(self.position - 2, 0) : self.position + 2]):
            raise SqlSyntaxError(self.at)
        raise DeclinedError(UNSUPPORTED)

    def refuse(self, reason: str, at: int) -> None:
        self.problems.append(Problem("invalid-sql", reason, at))

    def is_word(self) -> bool:
        return self.key[0] in "ABCDEFGHIJKLMNOPQRSTUVWXYZ_$"

    def is_name(self) -> bool:
        """Whether a name starts here, or a reserved word that is meant as one."""
        if self.key in STRUCTURE:
            return False
        return self.key in _NAMES or (self.is_word() and self.ahead() != "BY")

    def is_bare_alias(self) -> bool:
        """Whether an alias without AS is here. A reserved word is one only at an item's end."""
        is_last = self.ahead() in (",", "FROM", ")", "ON", "WHERE", END)
        return self.is_name() and (self.key not in RESERVED or is_last)

    def name(self) -> str:
        is_meant_as_name = self.key in RESERVED and self.ahead() in (",", "FROM")
        if not (self.is_name() or is_meant_as_name):
            self.fail()
        if self.key in RESERVED:
            word, is_certain = self.texts[self.position], self.key in ALWAYS_RESERVED
            self.problems.append(Problem("reserved-word", "", self.at, is_certain, word))
        return self.next()

    def names(self) -> tuple[str, ...]:
        """A list of names in brackets."""
        self.expect("(")
        found = [self.name()]
        while self.take(","):
            found.append(self.name())
        self.expect(")")
        return tuple(found)


def _check_name(name: str) -> str:
    if name_flaw(name) or len(name) > MAX_NAME_LENGTH:
        raise DeclinedError("a name in it is blank, too long or not printable")
    return name

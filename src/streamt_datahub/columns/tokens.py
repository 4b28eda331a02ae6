"""Splits SQL into words by Flink's rules, and has sqlglot parse them once they are rewritten.

A word is a keyword or plain name as written, a symbol, a literal without its text, or a backtick
and an index into `names` for a name that must not be taken for a keyword.

sqlglot knows the keywords and functions of thirty dialects and none of Flink, so it is shown as
little as possible: the keywords below, names in a form that matches none of its own, and one
operator for each rule of typing. Precedence moves no column.
"""

import re
from typing import NamedTuple

from sqlglot import Parser, Token, TokenType, exp

from streamt_datahub.base.text import name_flaw
from streamt_datahub.columns.rewrite import rewrite
from streamt_datahub.columns.syntax import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_NAME_LENGTH,
    MAX_TOKENS,
    TOO_DEEP,
    UNSUPPORTED,
    DeclinedError,
)
from streamt_datahub.details import Query

# The first character of a name says how it was written.
PLAIN, QUOTED, PLACEHOLDER = " ", "`", "{"
# A CAST becomes a function whose name is this, and then the text of its type.
CAST = "#"

# Of ASCII, a word has letters, digits, `$` and `_`. Flink's other letters are checked afterwards,
# because their ranges take longer to compile than a small project takes to trace.
_IN_WORD = r"[^\0-#%-/:-@\[-^`{-\x7f]"
_FLINK_WORD = (
    "[\0-\x7f\xc0-\xd6\xd8-\xf6\xf8-\u1fff\u3040-\u318f\u3300-\u337f\u3400-\u3d2d\u4e00-\u9fff"
    "\uf900-\ufaff]+"
)
_TOKEN = re.compile(
    r"[ \t\n\r\f]*(?:"
    r"(?P<comment>(?:--|//)[^\r\n]*|/\*\+(?:'[^']*'|[^'])*?\*/|/\*(?!\+).*?\*/|\Z)"
    r"|(?P<string>[Ee]'(?:[^'\\]|\\.|'')*'|(?:[NnXx]|[Uu]&|_[A-Za-z0-9]+)?(?:'[^']*')+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)"
    rf"|(?P<word>{_IN_WORD}+)(?!\0)"
    rf"|(?P<tick>`?)\0(?P<placeholder>[0-9]+)\0(?P=tick)(?!{_IN_WORD}|[`\0])"
    r"|(?P<quoted>(?:`[^`]*`)+)"
    r"|(?P<symbol><>|[<>!]=|=>|\|\||/(?!\*)|[-+*%=<>.,:;()\[\]{}|?^])"
    r"|.)",
    re.DOTALL,
)
_SAME_NAME = """
    SELECT DISTINCT ALL FROM WHERE HAVING QUALIFY WINDOW WITH VALUES UNION INTERSECT EXCEPT JOIN
    NATURAL LATERAL UNNEST ON USING MATCH_RECOGNIZE CASE WHEN THEN ELSE END OVER
    @JOIN @FILTER @FOR @GROUP_BY @ORDER_BY @PARTITION_BY @ORDINALITY
"""
_OTHERS = {
    "0 0N 0I 0X ' NULL TRUE FALSE UNKNOWN": TokenType.NUMBER,
    "= < > <= >= <> != AND OR IN LIKE ESCAPE BETWEEN OVERLAPS": TokenType.MOD,
    "- + NOT": TokenType.DASH,
    "/": TokenType.SLASH,
    "%": TokenType.PLUS,
    "||": TokenType.LR_ARROW,
    "@DEFINE @MEASURES @SYSTEM_TIME @TABLE EXISTS": TokenType.VAR,
    "AS": TokenType.ALIAS,
    "MINUS": TokenType.EXCEPT,
    "*": TokenType.STAR,
    ",": TokenType.COMMA,
    ".": TokenType.DOT,
    "(": TokenType.L_PAREN,
    ")": TokenType.R_PAREN,
    "[": TokenType.L_BRACKET,
    "]": TokenType.R_BRACKET,
}
_TYPES = {word: TokenType[word.lstrip("@")] for word in _SAME_NAME.split()} | {
    word: kind for words, kind in _OTHERS.items() for word in words.split()
}
# sqlglot finds these by their text. The other two are for parse.py to find.
_TEXTS = {word: word.lstrip("@") for word in _TYPES} | {
    word: f"@{word.lstrip('@')}" for word in ("@TABLE", "EXISTS")
}
# Reserved words that no rule has removed. They are not columns, whatever they are.
_REFUSED = re.compile("IS|INTERVAL|TABLE|LIMIT|FETCH|FOR|DEFAULT|RECURSIVE|CROSS|OUTER|INNER|FULL")
# What sqlglot recurses on, and the words that end it.
_CLOSERS = {"(": (")",), "[": ("]",), "CASE": ("END",), "JOIN": ("ON", "USING")}
_ANY_CLOSER = frozenset().union(*_CLOSERS.values())
# sqlglot overlooks an operand that is missing between one of the first and one of the second.
_BEFORE_OPERAND = """
    SELECT FROM JOIN LATERAL ON WHERE HAVING QUALIFY WHEN THEN ELSE AS , = / % || - .
    @GROUP_BY @ORDER_BY @PARTITION_BY
"""
_OPERAND = "0 - * ( EXISTS CASE DISTINCT ALL LATERAL UNNEST VALUES"
_NEEDS_OPERAND = {_TYPES[word] for word in _BEFORE_OPERAND.split()}
_STARTS_OPERAND = {_TYPES[word] for word in _OPERAND.split()} | {TokenType.IDENTIFIER}
_CASTS = ("CAST", "TRY_CAST")
_CAST_NAMES = [PLAIN + word for word in _CASTS]
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN)
# sqlglot backtracks, on some input exponentially. Ordinary SQL takes about one node a token.
_NODES_PER_TOKEN = 8


class _Words(NamedTuple):
    words: list[str]
    names: list[str]
    # The text of the type in each CAST, in order.
    casts: list[str]


def parse_tree(query: Query, is_filter: bool) -> exp.Expr | None:
    """sqlglot's tree of a statement. A Gateway's filter may use REGEXP as an operator."""
    words, names, casts = _split(query)
    if is_filter:
        words = [
            "LIKE" if word.upper() == "REGEXP" and after == "'" else word
            for word, after in zip(words, [*words[1:], ""], strict=False)
        ]
    tokens = _tokens(_Words(rewrite(words), names, casts))
    if not tokens or tokens[0].token_type not in _QUERY_STARTS:
        raise DeclinedError("it is not a query")
    return Parser(max_nodes=_NODES_PER_TOKEN * len(tokens)).parse(tokens, "")[0]


def _split(query: Query) -> _Words:
    if len(query.sql) > MAX_CHARACTERS:
        raise DeclinedError(f"it is longer than {MAX_CHARACTERS:,} characters")
    words: list[str] = []
    names: list[str] = []
    # The text of each number and quoted name, by position, in case it is part of a type.
    texts: dict[int, str] = {}

    def index(name: str) -> str:
        names.append(name)
        return f"`{len(names) - 1}"

    for token in _TOKEN.finditer(_mark_placeholders(query)):
        kind = token.lastgroup
        if kind is None:
            raise DeclinedError(UNSUPPORTED)
        word = token[kind]
        if kind == "comment":
            continue
        if kind == "word":
            if not word.isascii() and not re.fullmatch(_FLINK_WORD, word):
                raise DeclinedError(UNSUPPORTED)
            if not word.isascii() or len(word) > MAX_NAME_LENGTH or words[-1:] == ["."]:
                texts[len(words)] = word
                word = index(QUOTED + _checked(word))
        elif kind == "quoted":
            texts[len(words)] = word
            word = index(QUOTED + _checked(word[1:-1].replace("``", "`")))
        elif kind == "placeholder":
            word = index(PLACEHOLDER + _checked(query.placeholders[int(word)].dataset))
        elif kind == "number":
            texts[len(words)] = word
            word = "0" if word.isdigit() and len(word) < 10 else "0N"
        elif kind == "string":
            texts[len(words)] = "''"
            word = "'"
        words.append(word)
        if len(words) > MAX_TOKENS:
            raise DeclinedError(f"it has more than {MAX_TOKENS:,} tokens")
    return _Words(words, names, _cast_types(words, texts) if "CAST" in query.sql.upper() else [])


def _cast_types(words: list[str], texts: dict[int, str]) -> list[str]:
    casts: list[str] = []
    # For each open bracket: the number of its CAST, if it has one, and where the type starts.
    brackets: list[tuple[int | None, int]] = []
    for position, word in enumerate(words):
        if word == "(":
            is_cast = position and words[position - 1].upper() in _CASTS
            brackets.append((len(casts) if is_cast else None, 0))
            casts += [""] * bool(is_cast)
        elif word == ")" and brackets:
            number, start = brackets.pop()
            if number is not None and start:
                casts[number] = " ".join(texts.get(at, words[at]) for at in range(start, position))
        elif brackets and not brackets[-1][1] and word.upper() == "AS":
            brackets[-1] = (brackets[-1][0], position + 1)
    return casts


def _mark_placeholders(query: Query) -> str:
    """streamt replaces them before Flink reads anything, so their quotes end no string."""
    if "\0" in query.sql:
        raise DeclinedError(UNSUPPORTED)
    parts = []
    end = 0
    for number, placeholder in enumerate(query.placeholders):
        parts.append(f"{query.sql[end : placeholder.start]}\0{number}\0")
        end = placeholder.end
    return "".join(parts) + query.sql[end:]


def _checked(name: str) -> str:
    if name_flaw(name) or len(name) > MAX_NAME_LENGTH:
        raise DeclinedError("a name in it is blank, too long or not printable")
    return name


def _tokens(rewritten: _Words) -> list[Token]:
    words, names, casts = rewritten
    tokens: list[Token] = []
    cast_tokens: list[Token] = []
    last = None
    unclosed: list[str] = []
    for word in words:
        upper = word.upper()
        if upper in _CLOSERS:
            unclosed.append(upper)
            if len(unclosed) > MAX_DEPTH:
                raise DeclinedError(TOO_DEEP)
        elif upper in _ANY_CLOSER and not (unclosed and upper in _CLOSERS[unclosed.pop()]):
            raise DeclinedError(UNSUPPORTED)
        # Flink allows a list after WHEN.
        if upper == "," and unclosed[-1:] == ["CASE"]:
            upper = "="
        kind = _TYPES.get(upper, TokenType.IDENTIFIER)
        if last in _NEEDS_OPERAND and kind not in _STARTS_OPERAND:
            raise DeclinedError(UNSUPPORTED)
        # Each of a run of subscripts, or of signs, would take a level of the stack.
        if kind is TokenType.L_BRACKET and last is TokenType.R_BRACKET:
            tokens[-1] = Token(TokenType.COMMA, ",")
        elif not (kind is last is TokenType.DASH):
            if casts and word == "(" and tokens and tokens[-1].text.upper() in _CAST_NAMES:
                cast_tokens.append(tokens[-1])
            tokens.append(Token(kind, _TEXTS.get(upper) or _name(word, names)))
        last = kind
    if unclosed or last in _NEEDS_OPERAND:
        raise DeclinedError(UNSUPPORTED)
    # The rewrite drops a CAST only from a statement that is not valid.
    if len(cast_tokens) != len(casts):
        raise DeclinedError(UNSUPPORTED)
    for token, text in zip(cast_tokens, casts, strict=True):
        token.text = CAST + text
    return tokens


def _name(word: str, names: list[str]) -> str:
    if word[0] == "`":
        return names[int(word[1:])]
    if _REFUSED.fullmatch(word.upper()) or not word.replace("$", "_").isidentifier():
        raise DeclinedError(UNSUPPORTED)
    return PLAIN + word

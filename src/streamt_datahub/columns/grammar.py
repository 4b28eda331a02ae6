"""Has sqlglot parse the rewritten words.

sqlglot knows the keywords and functions of thirty dialects and none of Flink, so it is shown as
little as possible: the keywords below, names in a form that matches none of its own, one literal,
and one operator of each arity, since precedence moves no column. It never sees a literal's text.
"""

import re

from sqlglot import Parser, Token, TokenType, exp

from streamt_datahub.columns.lexer import PLAIN, split
from streamt_datahub.columns.limits import MAX_DEPTH, TOO_DEEP, UNSUPPORTED, DeclinedError
from streamt_datahub.columns.rewrite import rewrite
from streamt_datahub.details import Query

_SAME_NAME = """
    SELECT DISTINCT ALL FROM WHERE HAVING QUALIFY WINDOW WITH VALUES UNION INTERSECT EXCEPT JOIN
    NATURAL LATERAL UNNEST ON USING MATCH_RECOGNIZE CASE WHEN THEN ELSE END OVER
    @JOIN @FILTER @FOR @GROUP_BY @ORDER_BY @PARTITION_BY @ORDINALITY
"""
_OTHERS = {
    "0 ' NULL TRUE FALSE UNKNOWN": TokenType.NUMBER,
    "% / = < > <= >= <> != || AND OR IN LIKE ESCAPE BETWEEN OVERLAPS": TokenType.MOD,
    "- + NOT": TokenType.DASH,
    "@DEFINE @MEASURES @SYSTEM_TIME @TABLE @ROW EXISTS": TokenType.VAR,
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
# sqlglot finds these by their text. The other three are for parse.py to find.
_TEXTS = {word: word.lstrip("@") for word in _TYPES} | {
    word: f"@{word.lstrip('@')}" for word in ("@TABLE", "@ROW", "EXISTS")
}
# Reserved words that no rule has removed. They are not columns, whatever they are.
_REFUSED = re.compile("IS|INTERVAL|TABLE|LIMIT|FETCH|FOR|DEFAULT|RECURSIVE|CROSS|OUTER|INNER|FULL")
# What sqlglot recurses on, and the words that end it.
_CLOSERS = {"(": (")",), "[": ("]",), "CASE": ("END",), "JOIN": ("ON", "USING")}
_ANY_CLOSER = frozenset().union(*_CLOSERS.values())
# sqlglot overlooks an operand that is missing between one of the first and one of the second.
_BEFORE_OPERAND = """
    SELECT FROM JOIN LATERAL ON WHERE HAVING QUALIFY WHEN THEN ELSE AS , % - .
    @GROUP_BY @ORDER_BY @PARTITION_BY
"""
_OPERAND = "0 - * ( EXISTS CASE DISTINCT ALL LATERAL UNNEST VALUES"
_NEEDS_OPERAND = {_TYPES[word] for word in _BEFORE_OPERAND.split()}
_STARTS_OPERAND = {_TYPES[word] for word in _OPERAND.split()} | {TokenType.IDENTIFIER}
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN)
# sqlglot backtracks, on some input exponentially. Ordinary SQL takes about one node a token.
_NODES_PER_TOKEN = 8


def parse_tree(query: Query) -> exp.Expr | None:
    words, names = split(query)
    tokens = _tokens(rewrite(words), names)
    if not tokens or tokens[0].token_type not in _QUERY_STARTS:
        raise DeclinedError("it is not a query")
    return Parser(max_nodes=_NODES_PER_TOKEN * len(tokens)).parse(tokens, "")[0]


def _tokens(words: list[str], names: list[str]) -> list[Token]:
    tokens: list[Token] = []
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
            upper = "%"
        kind = _TYPES.get(upper, TokenType.IDENTIFIER)
        if last in _NEEDS_OPERAND and kind not in _STARTS_OPERAND:
            raise DeclinedError(UNSUPPORTED)
        # Each of a run of subscripts, or of signs, would take a level of the stack.
        if kind is TokenType.L_BRACKET and last is TokenType.R_BRACKET:
            tokens[-1] = Token(TokenType.MOD, "%")
        elif not (kind is last is TokenType.DASH):
            tokens.append(Token(kind, _TEXTS.get(upper) or _name(word, names)))
        last = kind
    if unclosed or last in _NEEDS_OPERAND:
        raise DeclinedError(UNSUPPORTED)
    return tokens


def _name(word: str, names: list[str]) -> str:
    if word[0] == "`":
        return names[int(word[1:])]
    if _REFUSED.fullmatch(word.upper()) or not word.replace("$", "_").isidentifier():
        raise DeclinedError(UNSUPPORTED)
    return PLAIN + word

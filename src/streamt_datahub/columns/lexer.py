"""Splits SQL into words by Flink's rules. The text of literals and comments ends here.

A word is a keyword or plain name as written, a symbol, `0` for any number, `'` for any string, or
a backtick and an index into `names` for a name that must not be taken for a keyword.
"""

import re
from typing import NamedTuple

from streamt_datahub.base.text import name_flaw
from streamt_datahub.columns.limits import (
    MAX_CHARACTERS,
    MAX_NAME_LENGTH,
    MAX_TOKENS,
    UNSUPPORTED,
    DeclinedError,
)
from streamt_datahub.details import Query

# The first character of a name says how it was written.
PLAIN, QUOTED, PLACEHOLDER = " ", "`", "{"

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


class Words(NamedTuple):
    words: list[str]
    names: list[str]


def split(query: Query) -> Words:
    if len(query.sql) > MAX_CHARACTERS:
        raise DeclinedError(f"it is longer than {MAX_CHARACTERS:,} characters")
    words: list[str] = []
    names: list[str] = []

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
                word = index(QUOTED + _checked(word))
        elif kind == "quoted":
            word = index(QUOTED + _checked(word[1:-1].replace("``", "`")))
        elif kind == "placeholder":
            word = index(PLACEHOLDER + _checked(query.placeholders[int(word)].dataset))
        elif kind != "symbol":
            word = "'" if kind == "string" else "0"
        words.append(word)
        if len(words) > MAX_TOKENS:
            raise DeclinedError(f"it has more than {MAX_TOKENS:,} tokens")
    return Words(words, names)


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

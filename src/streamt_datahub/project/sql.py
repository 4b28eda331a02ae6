"""Scans SQL as plain text, comments and literals included.

streamt decides this way, and an SQL parser would name topics that are never deployed.
"""

import re
from typing import Literal, NamedTuple
from unicodedata import ucd_3_2_0

SqlKind = Literal["stateful", "passthrough", "other"]

# A placeholder or, failing that, any other call of source or ref inside Jinja's delimiters.
_CALL = re.compile(
    r"""\{\{-?\s*(source|ref)\s*\(\s*(?:"([^"]*)"|'([^']*)')\s*\)\s*-?\}\}"""
    r"|\{(?:\{|%(?=[^{}]*%\}))[^{}]*?(?<![\w.])(?:source|ref)\s*\(",
)
_STATEFUL = re.compile(
    r"\b(?:(?:TUMBLE|HOP|SESSION|CUMULATE|ROW_NUMBER|LAG|LEAD|RANK|DENSE_RANK|FIRST_VALUE"
    r"|LAST_VALUE|NTH_VALUE|COUNT|SUM|AVG|MIN|MAX|COLLECT|LISTAGG|ML_PREDICT|ML_EVALUATE)\s*\("
    r"|(?:GROUP\s+BY|ORDER\s+BY|SELECT\s+DISTINCT)\b|(?<=\s)JOIN\s)"
)
_SELECTS_ALL = re.compile(r"\s*SELECT\s+\*\s+FROM\s")
_FILTERS = re.compile(r"\b(?:WHERE|LIMIT)\b")


class Dependency(NamedTuple):
    kind: str  # "source" or "ref"
    name: str


def find_dependencies(sql: str) -> tuple[Dependency, ...] | None:
    """Each distinct placeholder in the SQL, or None if it has a call of another form."""
    found = []
    for kind, double_quoted, single_quoted in dict.fromkeys(_CALL.findall(sql)):
        name = double_quoted or single_quoted
        if not name.strip():
            return None
        found.append(Dependency(kind, name))
    return tuple(dict.fromkeys(found))


def classify(sql: str) -> SqlKind:
    text = (sql if sql.isascii() else _without_young_characters(sql)).upper()
    if _STATEFUL.search(text):
        return "stateful"
    return "passthrough" if _SELECTS_ALL.match(text) and not _FILTERS.search(text) else "other"


def _without_young_characters(text: str) -> str:
    """Whether a recent character is a letter depends on the Python, and a word boundary may not."""
    return text.translate(
        {ord(char): "?" for char in set(text) if ucd_3_2_0.category(char) == "Cn"}
    )

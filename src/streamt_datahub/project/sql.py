"""Scans SQL as plain text, comments and literals included.

streamt decides this way, and an SQL parser would name topics that are never deployed.
"""

import re
from typing import Literal, NamedTuple
from unicodedata import ucd_3_2_0

from streamt_datahub.details import Placeholder

SqlKind = Literal["stateful", "passthrough", "other"]

# A placeholder or, failing that, any other call of source or ref inside Jinja's delimiters
# and outside its quotes.
_CALL = re.compile(
    r"""\{\{-?\s*(source|ref)\s*\(\s*(?:"([^"]*)"|'([^']*)')\s*\)\s*-?\}\}"""
    r"|\{(?:\{|%(?=[^{}]*%\}))"
    r"""(?:[^{}"']|"[^{}"]*"|'[^{}']*'){0,1000}?(?<![\w.])(?:source|ref)\s*\(""",
)
_STATEFUL = re.compile(
    r"\b(?:(?:TUMBLE|HOP|SESSION|CUMULATE|ROW_NUMBER|LAG|LEAD|RANK|DENSE_RANK|FIRST_VALUE"
    r"|LAST_VALUE|NTH_VALUE|COUNT|SUM|AVG|MIN|MAX|COLLECT|LISTAGG|ML_PREDICT|ML_EVALUATE)\s*\("
    r"|(?:GROUP\s+BY|ORDER\s+BY|SELECT\s+DISTINCT)\b|(?<=\s)JOIN\s)"
)
_SELECTS_ALL = re.compile(r"\s*SELECT\s+\*\s+FROM\s")
_FILTERS = re.compile(r"\b(?:WHERE|LIMIT)\b")
# These are compiled when first used, which most projects never do.
_COMMENT_OR_LITERAL = r"""--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'|"[^"]*"|`[^`]*`"""
_LOOKALIKE = (
    r"(?i)\{\s*[{%]|\{[\s-]*(?:source|ref)\b"
    r"|\b(?:FROM|JOIN|TABLE)\W{1,40}(?:source|ref)\s*\("
)
_FILE_NAME = r"(?i)(?!SELECT\s).*\.(?:sql|j2)"

_NO_PLACEHOLDER = (
    "the SQL holds text that looks like a placeholder and is none, so it gives no input; write "
    '{{ source("NAME") }} or {{ ref("NAME") }}, and put any other Jinja in a macro'
)
_DASHES = (
    "streamt does not resolve a placeholder with {{- or -}} in SQL, so this job may not deploy "
    "with that input; remove the dashes"
)
_IS_A_FILE_NAME = "the SQL is only a file's name, and no file is read; write the SQL itself here"


class Dependency(NamedTuple):
    kind: str  # "source" or "ref"
    name: str


class Scan(NamedTuple):
    dependencies: tuple[Dependency, ...]
    kind: SqlKind
    # What is probably not meant, as the text of a warning.
    doubt: str | None = None


class BadCallError(ValueError):
    """source or ref is called in another way than as a placeholder."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line


def scan(sql: str) -> Scan:
    dependencies = find_dependencies(sql)
    return Scan(dependencies, classify(sql), _doubt(sql, len(dependencies)))


def find_dependencies(sql: str) -> tuple[Dependency, ...]:
    found: dict[Dependency, None] = {}
    for call in _CALL.finditer(sql):
        name = call[2] or call[3]
        if not name or name.isspace():
            raise BadCallError(sql.count("\n", 0, call.start()) + 1)
        found[Dependency(call[1], name)] = None
    return tuple(found)


def find_placeholders(sql: str) -> tuple[Placeholder, ...]:
    """For SQL that find_dependencies has accepted."""
    return tuple(Placeholder(*call.span(), call[2] or call[3]) for call in _CALL.finditer(sql))


def looks_like_query(text: str, needs_input: bool = False) -> bool:
    if re.search(r"\{\{[\s-]*(?:source|ref)\b", text):
        return True
    return not needs_input and re.match(r"(?i)\s*(?:SELECT|WITH)\s", text) is not None


def without_comments_and_literals(sql: str) -> str:
    return re.sub(_COMMENT_OR_LITERAL, " ", sql)


def _doubt(sql: str, inputs: int) -> str | None:
    lower = sql.lower()
    calls = lower.count("source(") + lower.count("ref(")
    if 0 < calls == inputs and sql.count("{") == 2 * inputs and "-}" not in sql and "{-" not in sql:
        return None  # The placeholders account for every brace and call, as they nearly always do.
    if re.search(_LOOKALIKE, without_comments_and_literals(_CALL.sub("x", sql))):
        return _NO_PLACEHOLDER
    if any("-" in (call[0][2], call[0][-3]) for call in _CALL.finditer(sql)):
        return _DASHES
    return _IS_A_FILE_NAME if not inputs and re.fullmatch(_FILE_NAME, sql.strip()) else None


def classify(sql: str) -> SqlKind:
    text = (sql if sql.isascii() else _mask_characters_after_unicode_3_2(sql)).upper()
    if _STATEFUL.search(text):
        return "stateful"
    return "passthrough" if _SELECTS_ALL.match(text) and not _FILTERS.search(text) else "other"


def _mask_characters_after_unicode_3_2(text: str) -> str:
    """Whether a recent character is a letter depends on the Python, and a word boundary may not."""
    return text.translate(
        {ord(char): "?" for char in set(text) if ucd_3_2_0.category(char) == "Cn"}
    )

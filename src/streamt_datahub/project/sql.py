"""Scans SQL as plain text, comments and literals included.

streamt decides this way, and an SQL parser would name topics that are never deployed.
"""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal
from unicodedata import ucd_3_2_0

from streamt_datahub.base.placeholders import Placeholder

SqlKind = Literal["stateful", "passthrough", "other"]

# A placeholder or, failing that, any other call of source or ref inside Jinja's delimiters
# and outside its quotes.
_CALL = re.compile(
    r"""\{\{-?\s*(source|ref)\s*\(\s*(?:"([^"]*)"|'([^']*)')\s*\)\s*-?\}\}"""
    r"|\{(?:\{|%(?=[^{}]*%\}))"
    r"""(?:[^{}"']|"[^{}"]*"|'[^{}']*'){0,1000}?(?<![\w.])(?:source|ref)\s*\(""",
)
# Neither starts with \b, which would keep a search from skipping ahead quickly.
_GROUP_BY = re.compile(r"GROUP(?<!\wGROUP)\s+BY\b")
_STATEFUL = re.compile(
    r"\W(?:(?:TUMBLE|HOP|SESSION|CUMULATE|ROW_NUMBER|LAG|LEAD|RANK|DENSE_RANK|FIRST_VALUE"
    r"|LAST_VALUE|NTH_VALUE|COUNT|SUM|AVG|MIN|MAX|COLLECT|LISTAGG|ML_PREDICT|ML_EVALUATE)\s*\("
    r"|ORDER\s+BY\b|SELECT\s+DISTINCT\b|JOIN(?<=\sJOIN)\s)"
)
_SELECTS_ALL = re.compile(r"\s*SELECT\s+\*\s+FROM\s")
_FILTERS = re.compile(r"\b(?:WHERE|LIMIT)\b")
_COMMENT_OR_LITERAL = r"""--.*|/\*(?s:.*?)(?:\*/|\Z)|'[^']*'|"[^"]*"|`[^`]*`"""
_LOOKALIKE = (
    r"(?i)\{\s*[{%]|\{[\s-]*(?:source\b|ref\b|\w+\s*\()"
    r"|\b(?:FROM|JOIN|TABLE)\W{1,40}(?:source|ref)\s*\("
)
_QUOTED_LOOKALIKE = r"(?i)\b(?:FROM|JOIN|TABLE)\s+`\{[{\s-]{0,40}\w+\s*\("
_CONFLICT_MARKER = "<" * 7
_FILE_NAME = r"(?i)(?!SELECT\s).*\.(?:sql|j2)"

_NO_PLACEHOLDER = (
    "the SQL holds text that looks like a placeholder and is none, so it gives no input; write "
    '{{ source("NAME") }} or {{ ref("NAME") }}, and put any other Jinja in a macro'
)
_DASHES = (
    "streamt does not resolve a placeholder with {{- or -}} in SQL, so this job may not deploy "
    "with that input; remove the dashes"
)
_CONFLICT = "the SQL has a merge conflict, so the inputs of both sides count; resolve it"
_IS_A_FILE_NAME = "the SQL is only a file's name, and no file is read; write the SQL itself here"


# "source" or "ref", and a name. A plain pair, since a project has so many.
Dependency = tuple[str, str]


@dataclass(slots=True)
class Scan:
    dependencies: tuple[Dependency, ...]
    kind: SqlKind
    # What is probably not meant, as the text of a warning.
    warning: str | None = None


class BadCallError(ValueError):
    """source or ref is called in another way than as a placeholder."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line


def scan(sql: str) -> Scan:
    found: list[Dependency] = []
    for kind, double_quoted, single_quoted in _CALL.findall(sql):
        name = double_quoted or single_quoted
        if not name or name.isspace():
            call = next(islice(_CALL.finditer(sql), len(found), None))
            raise BadCallError(sql.count("\n", 0, call.start()) + 1)
        found.append((kind, name))
    # Nearly always the placeholders account for every brace and quoted argument, and have no dash.
    is_plain = 0 < 2 * len(found) == sql.count("{") == 2 * sql.replace("'", '"').count('("')
    if ("-" in sql and ("{-" in sql or "-}" in sql)) or _CONFLICT_MARKER in sql:
        is_plain = False
    dependencies = tuple(dict.fromkeys(found) if len(found) > 1 else found)
    return Scan(dependencies, classify(sql), None if is_plain else _warning(sql, bool(found)))


def find_placeholders(sql: str) -> tuple[Placeholder, ...]:
    """Find each source() and ref() in SQL that scan has accepted."""
    return tuple(Placeholder(*call.span(), call[2] or call[3]) for call in _CALL.finditer(sql))


def has_placeholder(text: str) -> bool:
    return _CALL.search(text) is not None


def looks_like_query(text: str) -> bool:
    return has_placeholder(text) or re.match(r"(?i)\s*(?:SELECT|WITH)\s", text) is not None


def without_comments_and_literals(sql: str) -> str:
    return re.sub(_COMMENT_OR_LITERAL, " ", sql)


def _warning(sql: str, has_inputs: bool) -> str | None:
    rest = _CALL.sub("x", sql)
    code = without_comments_and_literals(rest)
    if _CONFLICT_MARKER in code:
        return _CONFLICT
    if re.search(_LOOKALIKE, code) or re.search(_QUOTED_LOOKALIKE, rest):
        return _NO_PLACEHOLDER
    if any("-" in (call[0][2], call[0][-3]) for call in _CALL.finditer(sql)):
        return _DASHES
    return _IS_A_FILE_NAME if not has_inputs and re.fullmatch(_FILE_NAME, sql.strip()) else None


def classify(sql: str) -> SqlKind:
    text = (sql if sql.isascii() else _mask_characters_after_unicode_3_2(sql)).upper()
    if _GROUP_BY.search(text) or _STATEFUL.search(";" + text):
        return "stateful"
    return "passthrough" if _SELECTS_ALL.match(text) and not _FILTERS.search(text) else "other"


def _mask_characters_after_unicode_3_2(text: str) -> str:
    """Replace newer characters, since whether one is a letter depends on the Python."""
    return text.translate(
        {ord(char): "?" for char in set(text) if ucd_3_2_0.category(char) == "Cn"}
    )

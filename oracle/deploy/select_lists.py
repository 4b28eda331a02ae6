"""Splits a query into the pieces from which streamt names its outputs."""

import re
from itertools import pairwise

_TOKEN = re.compile(r"--.*|/\*(?s:.*?)\*/|(?:'[^']*')+|(?:`[^`]*`)+|[\w$]+|\S")
_SET_OPERATORS = {"UNION", "INTERSECT", "EXCEPT"}


def outer_tokens(sql: str) -> list[re.Match[str]]:
    """The tokens outside all brackets, with the outermost brackets and without comments."""
    tokens, depth = [], 0
    for token in _TOKEN.finditer(sql):
        depth -= token[0] in (")", "]")
        if depth == 0 and not token[0].startswith(("--", "/*")):
            tokens.append(token)
        depth += token[0] in ("(", "[")
    return tokens


def naming_branch(sql: str) -> str:
    """The branch that names the outputs, as a query: the last of three or more, else the first."""
    tokens = outer_tokens(sql)
    words = [token[0].upper() for token in tokens]
    operators = [at for at, word in enumerate(words) if word in _SET_OPERATORS]
    if len(operators) < 2 or "SELECT" not in words[: operators[0]]:
        return sql
    with_clause = sql[: tokens[words.index("SELECT")].start()]
    last = operators[-1] + (words[operators[-1] + 1] in ("ALL", "DISTINCT"))
    return with_clause + sql[tokens[last].end() :]


def items(sql: str) -> list[list[str]]:
    """The outer tokens of each item of the first outer SELECT."""
    texts = [token[0] for token in outer_tokens(sql)]
    words = [*(text.upper() for text in texts), "FROM"]
    if "SELECT" not in words:
        return []
    start = words.index("SELECT")
    start += words[start + 1] in ("ALL", "DISTINCT")
    end = words.index("FROM", start)
    commas = [at for at in range(start, end) if words[at] == ","]
    return [texts[left + 1 : right] for left, right in pairwise([start, *commas, end])]

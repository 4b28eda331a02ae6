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
    """The branch of a UNION that names its outputs, as a query. Any other query is its own.

    streamt takes the SELECT that is highest in the syntax tree, where each later branch lies above
    those before it, but for the first two. So of three or more it takes the last.
    """
    tokens = outer_tokens(sql)
    words = [token[0].upper() for token in tokens]
    operators = [at for at, word in enumerate(words) if word in _SET_OPERATORS]
    if not operators or (words[0] == "WITH" and "SELECT" not in words[: operators[0]]):
        return sql
    first = words.index("SELECT") if words[0] == "WITH" else 0
    starts = [first, *(at + 1 + (words[at + 1] in ("ALL", "DISTINCT")) for at in operators)]
    branches = []
    for number, (start, end) in enumerate(zip(starts, [*operators, len(words)], strict=True)):
        is_bracketed = words[start:end] == ["(", ")"]
        text = sql[tokens[start].start() : tokens[end - 1].end()]
        depth = is_bracketed - max(number, 1)
        branches.append((depth, number, text[1:-1] if is_bracketed else text))
    return sql[: tokens[first].start()] + min(branches)[2]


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

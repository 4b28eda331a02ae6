"""Rewrites a query as streamt deploys a model's masks."""

import re

from oracle.flink.planner import Table, quote

_TOKEN = re.compile(r"--.*|/\*(?s:.*?)\*/|(?:'[^']*')+|(?:`[^`]*`)+|[\w$]+|\S")
_OPERATORS = {*"+-*/%|<>=", "AND", "OR", "NOT", "LIKE"}


def with_masks(
    sql: str, masks: dict[str, str], tables: dict[str, Table], is_virtual: bool = False
) -> str:
    """Replace each item that has a masked name with a function of the input column of that name."""
    types = {name: kind for table in tables.values() for name, kind in table["columns"].items()}
    if masks and is_virtual:  # The Gateway's masks reach every column of the record.
        sql = sql.replace("*", ", ".join(map(quote, types)), 1)
    for item in reversed(_items(sql) if masks else []):
        words = ["", *(token[0] for token in item)]
        name = words[-1].strip("`")
        if name in masks and words[-2].upper() not in _OPERATORS:
            value = _masked(quote(name), masks[name], types.get(name, "STRING"))
            sql = f"{sql[: item[0].start()]}{value} AS {quote(name)}{sql[item[-1].end() :]}"
    return sql


def _masked(column: str, method: str, kind: str) -> str:
    """The value, cast to the type of the topic's column that it is written into."""
    is_text = kind.upper().startswith(("STRING", "VARCHAR", "CHAR"))
    if method == "null" or not (is_text or method == "hash"):
        return f"CAST(NULL AS {kind})"
    value = f"MD5({column})" if is_text else f"ABS(HASH_CODE(CAST({column} AS STRING)))"
    return f"CAST({value} AS {kind})"


def _items(sql: str) -> list[list[re.Match[str]]]:
    """The tokens of each item of the SELECT that streamt rewrites."""
    tokens, depth = [], 0
    for token in _TOKEN.finditer(sql):
        depth += (token[0] in "([") - (token[0] in ")]")
        if not token[0].startswith(("--", "/*")):
            tokens.append((depth, token[0].upper(), token))
    selects = [(depth, at) for at, (depth, word, _) in enumerate(tokens) if word == "SELECT"]
    top = min(selects)[0]
    branches = [at for depth, at in selects if depth == top]
    # streamt searches the syntax tree breadth first, where the last of three branches is highest.
    start = branches[-1 if len(branches) > 2 else 0] + 1
    items: list[list[re.Match[str]]] = [[]]
    for depth, word, token in tokens[start + (tokens[start][1] in ("DISTINCT", "ALL")) :]:
        if depth < top or (depth, word) == (top, "FROM"):
            break
        if (depth, word) == (top, ","):
            items.append([])
        else:
            items[-1].append(token)
    return items

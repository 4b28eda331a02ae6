"""Reads from a declared type the one thing that lineage needs: the fields of its ROWs."""

import re

# Stands for the fields of a ROW that does not list them.
ANY_FIELD = ""

_TOKEN = re.compile(r"(?:`[^`]*`)+|'[^']*'|[<>(),]|[^ \t\r\n<>(),`']+")
_DEPTH = {"<": 1, "(": 1, ">": -1, ")": -1}

Type = tuple[str, ...]


def split_type(text: str | None) -> Type:
    return tuple(_TOKEN.findall(text or ""))


def nested_names(kind: Type) -> frozenset[str]:
    """The names of the fields at any depth."""
    names = set()
    in_row = [False]
    for before, token, after in zip(("", *kind), kind, (*kind[1:], ""), strict=False):
        if token in ("<", "("):
            in_row.append(before.upper() == "ROW")
        elif token in (">", ")"):
            in_row = in_row[:-1] or [False]
        elif in_row[-1] and before in ("<", "(", ","):
            names.add(_unquote(token))
        elif token.upper() == "ROW" and after not in ("<", "("):
            names.add(ANY_FIELD)
    return frozenset(names)


def row_fields(kind: Type) -> dict[str, Type]:
    """Nothing, unless the type is a ROW that lists its fields."""
    return {_unquote(field[0]): field[1:] for field in _parameters(kind, "ROW") if field}


def array_element(kind: Type) -> Type:
    """Nothing, unless the type is an ARRAY<...>."""
    return next(iter(_parameters(kind, "ARRAY")), ())


def _parameters(kind: Type, constructor: str) -> list[Type]:
    if "".join(kind[:2]).upper() not in (f"{constructor}<", f"{constructor}("):
        return []
    parameters = []
    start = 2
    depth = 1
    for position, token in enumerate(kind[2:], 2):
        depth += _DEPTH.get(token, 0)
        if depth == 0 or (depth == 1 and token == ","):
            parameters.append(kind[start:position])
            start = position + 1
        if depth == 0:
            # `ROW<...> ARRAY` is an array.
            return [] if {"ARRAY", "MULTISET"} & set(map(str.upper, kind[start:])) else parameters
    return []


def _unquote(token: str) -> str:
    return token[1:-1].replace("``", "`") if token[0] == "`" else token

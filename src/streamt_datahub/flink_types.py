"""Reads, writes and compares Flink's SQL types. Nullability and time attributes are left out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from streamt_datahub.model import Column


class Type(NamedTuple):
    """A type, of which parts may be UNKNOWN. A ROW without members has unknown fields."""

    # As Flink prints it, but VARCHAR for STRING and VARBINARY for BYTES.
    kind: str
    # Its length, or its precision and scale.
    sizes: tuple[int, ...] = ()
    # A ROW's fields. With the name "", a collection's element, or a map's key and value.
    members: tuple[tuple[str, "Type"], ...] = ()


UNKNOWN = Type("")
MAX_LENGTH = 2**31 - 1
STRING = Type("VARCHAR", (MAX_LENGTH,))
BYTES = Type("VARBINARY", (MAX_LENGTH,))
# The decimal digits that each may need.
INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INT": 10, "BIGINT": 19}

# The decimal digits that each holds exactly.
_FLOAT_DIGITS = {"FLOAT": 6, "DOUBLE": 15}
_WITHOUT_SIZE = {
    **{kind: Type(kind) for kind in (*INTEGER_DIGITS, *_FLOAT_DIGITS, "BOOLEAN", "DATE")},
    "STRING": STRING,
    "BYTES": BYTES,
}
# The size of a type that gives none, and the least and the greatest that Flink accepts.
_SIZES = {
    "CHAR": (1, 1, MAX_LENGTH),
    "VARCHAR": (MAX_LENGTH, 1, MAX_LENGTH),
    "BINARY": (1, 1, MAX_LENGTH),
    "VARBINARY": (MAX_LENGTH, 1, MAX_LENGTH),
    "DECIMAL": (10, 1, 38),
    "TIME": (0, 0, 9),
    "TIMESTAMP": (6, 0, 9),
    "TIMESTAMP_LTZ": (6, 0, 9),
}
_SYNONYMS = {"INTEGER": "INT", "DEC": "DECIMAL", "NUMERIC": "DECIMAL", "CHARACTER": "CHAR"}
_VARYING = {"CHAR": "VARCHAR", "BINARY": "VARBINARY"}
_MEMBERS = {"ARRAY": 1, "MULTISET": 1, "MAP": 2}
_TOKEN = re.compile(r"(?:`[^`]*`)+|(?:'[^']*')+|[\w$]+|\S")
_NAME = re.compile(r"`.+`|[^\W\d][\w$]*|\$[\w$]*", re.DOTALL)
# Room for an Avro schema of 64 levels that has an array at each.
_MAX_DEPTH = 140


class _NotATypeError(Exception):
    pass


@lru_cache(maxsize=4096)
def parse(text: str | None) -> Type | None:
    """The type that a declaration gives, or None if it is not understood."""
    found = parse_partly(text)
    return found if to_text(found) else None


@lru_cache(maxsize=4096)
def parse_partly(text: str | None) -> Type:
    """As much of a declared type as is understood: `ROW<a TEXT>` has a field of UNKNOWN type."""
    tokens = _TOKEN.findall(text or "")[::-1]
    fallback = Type("ROW") if "ROW" in map(str.upper, tokens) else UNKNOWN
    try:
        found = _take_type(tokens, 0)
    except _NotATypeError:
        return fallback
    return fallback if tokens else found


def canonical(text: str | None) -> str | None:
    """A declared type as Flink prints it, or None if it is not understood."""
    return to_text(parse(text) or UNKNOWN)


def to_text(kind: Type) -> str | None:
    """A type as Flink prints it, or None if any part of it is UNKNOWN."""
    if not kind.kind or (kind.kind == "ROW" and not kind.members):
        return None
    if kind.members:
        parts = []
        for name, member in kind.members:
            if (text := to_text(member)) is None:
                return None
            parts.append(f"`{name.replace('`', '``')}` {text}" if name else text)
        return f"{kind.kind}<{', '.join(parts)}>"
    if kind in (STRING, BYTES):
        return "STRING" if kind == STRING else "BYTES"
    return f"{kind.kind}({', '.join(map(str, kind.sizes))})" if kind.sizes else kind.kind


def fits(narrow: str | None, wide: str | None) -> bool | None:
    """Whether `narrow` is the same as `wide`, or narrower. None if that cannot be told."""
    first, second = parse(narrow), parse(wide)
    if first is None or second is None:
        return True if narrow and narrow == wide else None
    return _fits(first, second)


def innermost(kind: Type) -> Type:
    """The type past any arrays and map values, whose fields continue a path."""
    while kind.kind in _MEMBERS:
        kind = kind.members[-1][1]
    return kind


def with_fields(column: Column, kind: Type | None = None) -> list[Column]:
    """The column, followed by its fields at any depth. `kind` stands in for its type's text."""
    return list(_with_fields(column, kind or parse_partly(column.type)))


def _with_fields(column: Column, kind: Type) -> Iterator[Column]:
    inner = innermost(kind)
    yield column._replace(is_closed=bool(inner.members) or inner.kind not in ("", "ROW"))
    for name, member in inner.members:
        path = f"{column.name}.{name}"
        field = Column(path, to_text(member), parent=column.name, place=column.place)
        yield from _with_fields(field, member)


def _fits(narrow: Type, wide: Type) -> bool | None:
    if narrow.members or wide.members:
        return narrow.kind == wide.kind and _members_fit(narrow, wide)
    if narrow.kind in INTEGER_DIGITS or narrow.kind == "DECIMAL":
        digits, scale = narrow.sizes or (INTEGER_DIGITS[narrow.kind], 0)
        if wide.kind == "DECIMAL":
            return scale <= wide.sizes[1] and digits - scale <= wide.sizes[0] - wide.sizes[1]
        if wide.kind in INTEGER_DIGITS:
            return narrow == wide or (not scale and digits < INTEGER_DIGITS[wide.kind])
        return digits <= _FLOAT_DIGITS.get(wide.kind, 0)
    if (narrow.kind, wide.kind) == ("FLOAT", "DOUBLE"):
        return True
    return wide.kind in (narrow.kind, _VARYING.get(narrow.kind)) and narrow.sizes <= wide.sizes


def _members_fit(narrow: Type, wide: Type) -> bool | None:
    if [name for name, _ in narrow.members] == [name for name, _ in wide.members]:
        pairs = zip(narrow.members, wide.members, strict=True)
        answers = {_fits(ours, theirs) for (_, ours), (_, theirs) in pairs}
    else:
        # More fields, or another order, suit a reader by name and not one by position.
        fields = dict(narrow.members)
        answers = {None, *(n in fields and _fits(fields[n], each) for n, each in wide.members)}
    return False if False in answers else None if None in answers else True


# Each function below takes tokens off the end of a list that is in reverse order.


def _take_type(tokens: list[str], depth: int) -> Type:
    _require(tokens and depth <= _MAX_DEPTH)
    word = "" if tokens[-1] in ",>)" else tokens.pop().upper()
    if (word == "ROW" or word in _MEMBERS) and tokens[-1:] in (["<"], ["("]):
        closer = ")" if word == "ROW" and _take(tokens, "(") else ">"
        _require(closer == ")" or _take(tokens, "<"))
        members: list[tuple[str, Type]] = []
        while not members or _take(tokens, ","):
            name = _take_name(tokens) if word == "ROW" else ""
            members.append((name, _take_type(tokens, depth + 1)))
            if name and tokens and tokens[-1][0] == "'":
                tokens.pop()  # The field's description.
        _require(_take(tokens, closer) and len(members) == _MEMBERS.get(word, len(dict(members))))
        found = Type(word, (), tuple(members))
    else:
        found = _take_scalar(_SYNONYMS.get(word, word), tokens)
    while True:
        _take(tokens, "NOT NULL") or _take(tokens, "NULL")
        if not tokens or tokens[-1].upper() not in ("ARRAY", "MULTISET"):
            return found
        depth += 1
        _require(depth <= _MAX_DEPTH)
        found = Type(tokens.pop().upper(), (), (("", found),))


def _take_scalar(word: str, tokens: list[str]) -> Type:
    if word == "DOUBLE":
        _take(tokens, "PRECISION")
    if word in _WITHOUT_SIZE:
        return _WITHOUT_SIZE[word]
    if word not in _SIZES:
        _skip_rest_of_type(tokens)
        return Type("ROW") if word == "ROW" else UNKNOWN
    if word in _VARYING and _take(tokens, "VARYING"):
        word = _VARYING[word]
    size, least, greatest = _SIZES[word]
    scale = 0
    if _take(tokens, "("):
        size = _take_number(tokens)
        if word == "DECIMAL" and _take(tokens, ","):
            scale = _take_number(tokens)
        _require(_take(tokens, ")") and least <= size <= greatest and scale <= size)
    if word == "TIMESTAMP" and _take(tokens, "WITH LOCAL TIME ZONE"):
        word = "TIMESTAMP_LTZ"
    elif word in ("TIME", "TIMESTAMP"):
        _take(tokens, "WITHOUT TIME ZONE")
    return Type(word, (size, scale) if word == "DECIMAL" else (size,))


def _skip_rest_of_type(tokens: list[str]) -> None:
    depth = 0
    while tokens and (depth or tokens[-1] not in ",>)"):
        token = tokens.pop()
        depth += (token in "<(") - (token in ">)")


def _take_name(tokens: list[str]) -> str:
    _require(tokens and _NAME.fullmatch(tokens[-1]))
    name = tokens.pop()
    return name[1:-1].replace("``", "`") if name[0] == "`" else name


def _take_number(tokens: list[str]) -> int:
    _require(tokens and re.fullmatch("[0-9]{1,10}", tokens[-1]))
    return int(tokens.pop())


def _take(tokens: list[str], phrase: str) -> bool:
    """Take the words of the phrase if they come next, and say whether they did."""
    words = phrase.split()
    if [token.upper() for token in tokens[: -len(words) - 1 : -1]] != words:
        return False
    del tokens[-len(words) :]
    return True


def _require(condition: object) -> None:
    if not condition:
        raise _NotATypeError

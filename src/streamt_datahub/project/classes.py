"""Reads the classes that a source or a model declares, and refuses slips that would lose one."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.base.errors import ExportError, Place, error_at, general_warning
from streamt_datahub.base.text import did_you_mean, intended_key, listing, quote
from streamt_datahub.documents.fields import LIST_ENTRY, Fields, find_nested
from streamt_datahub.documents.yaml_reader import Node

_SECURITY_KEYS = ("classification", "policies")
_ABOUT_CLASSES = re.compile(r"(?i)^clas|classif|sensitiv|confidential|^secur|^pii\b")
_WANTED = frozenset({"classification", "security"})
# Where `classification` is read, and the blocks whose keys are the user's own.
_READ_AT = {
    ("security",),
    ("security", "classification"),
    ("contract", "columns", LIST_ENTRY),
    ("schema", "fields", LIST_ENTRY),
}
_UNSEARCHED = frozenset({"columns", "params", "ml_outputs"})
_CLASS_IN_TEXT = re.compile(rf"(?m)^\s*classification: *(?:{'|'.join(PROTECTED)})\s*$")
_SECURITY_IN_TEXT = re.compile(r"(?m)^\s*security:[\s{]*classification:")
# Any other key may be a pasted secret.
_SHOWN_KEY = re.compile(r"[\w.$-]{1,64}(?: ?[: =] ?[a-z_]{1,16})?")

_ON_A_COLUMN = "write classification: CLASS"
_ON_A_DECLARATION = (
    "write classification on a column, or security: {classification: {COLUMN: CLASS}} on a model"
)
_FOR_MASKS = "write policies under the security of a model"
_ONE_OF = f"must be one of {', '.join(CLASSIFICATIONS)}"


class Classes(NamedTuple):
    """Both are by the path of a column or a field."""

    levels: dict[str, str]
    places: dict[str, Place]


def read_classes(fields: Fields, columns: Iterable[tuple[str, Fields]]) -> Classes:
    """Those of these columns, and of `security`. Of two for one column, the first counts."""
    on_columns = (
        (name, level, entry.place_of("classification"))
        for name, entry in columns
        if (level := entry.choice("classification", CLASSIFICATIONS))
    )
    classes = Classes({}, {})
    for name, level, place in (*on_columns, *_under_security(fields)):
        kept = classes.levels.setdefault(name, level)
        classes.places.setdefault(name, place)
        if CLASSIFICATIONS.index(level) > CLASSIFICATIONS.index(kept):
            message = (
                f"the column {quote(name)} is classified twice, and the lower class, {kept}, "
                "counts; keep one classification"
            )
            fields.warnings.append(
                general_warning(fields.declaration, message, place, "classified-twice", name)
            )
    return classes


def refuse_slips_on_column(entry: Fields, known: Container[str]) -> None:
    _refuse_unread_keys(entry, known, _ON_A_COLUMN)
    for key in "type", "description":
        text = entry.members[key].value if key in entry.members else None
        if type(text) is not str or "classification:" not in text or entry.has("classification"):
            continue
        if key == "type" or _CLASS_IN_TEXT.search(text):
            raise entry.error(key, _taken_as_text("classification", key))


def refuse_slips_on_declaration(fields: Fields, known: frozenset[str]) -> None:
    """`known` has the keys that streamt allows there."""
    _refuse_unread_keys(fields, known, _ON_A_DECLARATION)
    for found in find_nested(fields.members, fields.members.keys() - _UNSEARCHED, _WANTED):
        is_users_own = "config" in found.path and type(found.node.value) is not dict
        if found.path not in _READ_AT and not is_users_own and "types" not in found.path:
            problem = f"is not read inside {_key(found.path[0])}; {_ON_A_DECLARATION}"
            raise _slip(fields, found.key, found.node, problem)
    for key in "description", "sql":
        text = fields.members[key].value if key in fields.members else None
        if type(text) is str and "security:" in text and _SECURITY_IN_TEXT.search(text):
            raise fields.error(key, _taken_as_text("security", key))


def refuse_slips_at_top(top: Fields) -> None:
    for key in sorted(_WANTED & top.members.keys()):
        problem = "is not read at the top of a file; indent it under its model"
        raise _slip(top, key, top.members[key], problem)


def _under_security(fields: Fields) -> Iterator[tuple[str, str, Place]]:
    security = fields.mapping("security", None)
    if security is None:
        return
    for key, node in security.members.items():
        if key not in _SECURITY_KEYS:
            fix = did_you_mean(key, _SECURITY_KEYS) or f"; its keys are {listing(_SECURITY_KEYS)}"
            raise _slip(security, key, node, f"is not read under security{fix}")
    by_column = security.mapping("classification", None)
    if by_column is None:
        return
    for column, node in by_column.members.items():
        if node.value is None:
            problem = "has no class; write COLUMN: CLASS, with a space after the colon"
            raise _slip(by_column, column, node, problem)
        if node.value not in CLASSIFICATIONS:
            problem = f"each column's classification {_ONE_OF}, and that of {_key(column)} is not"
            raise error_at(by_column.location, problem, by_column.place_of(column))
        yield column, str(node.value), by_column.place_of(column)


def _refuse_unread_keys(fields: Fields, known: Container[str], fix: str) -> None:
    """Refuse each unknown key that looks like a class, or whose value is one."""
    for key, node in fields.members.items():
        if key not in known and (key == "policies" or intended_key(key, ("policies",))):
            raise _slip(fields, key, node, f"is not read, so it masks nothing; {_FOR_MASKS}")
        if key not in known and (_looks_like_a_class(key) or _holds_a_class(node)):
            raise _slip(fields, key, node, f"is not read, so it classifies nothing; {fix}")


def _looks_like_a_class(key: str) -> bool:
    return bool(_ABOUT_CLASSES.search(key) or intended_key(key, ("security", *_SECURITY_KEYS)))


def _holds_a_class(node: Node) -> bool:
    value = node.value
    nodes = value if type(value) is list else value.values() if type(value) is dict else [node]
    return any(type(each.value) is str and each.value.lower() in PROTECTED for each in nodes)


def _slip(holder: Fields, key: str, node: Node, problem: str) -> ExportError:
    location = holder.location or holder.declaration
    return error_at(location, f"{_key(key)} {problem}", node.place(holder.file))


def _key(key: str) -> str:
    return f"the key {quote(key)}" if _SHOWN_KEY.fullmatch(key) else "a key"


def _taken_as_text(key: str, holder: str) -> str:
    return f"the key '{key}' is taken as text of {holder}; it is probably indented too far"

"""Text that has taken in a key meant to follow it, or has lost its end to a comment."""

import re

from streamt_datahub.documents.fields import Fields, Keys
from streamt_datahub.documents.yaml_reader import Node, TypedText
from streamt_datahub.project import keys
from streamt_datahub.project.sql import looks_like_query, without_comments_and_literals

# These are compiled when first used, which most projects never do.
_KEY_LINE = r"\n *(- +name|[a-z_]+):(?: +|(?=\n|\Z))(.*)"
_NEXT_KEY = r"(?:\n *#.*)*\n *(?:- +)?(\w+)"
_END_OR_KEY = r"\s*\Z|\n *(\w+):"
_FENCED = r"(?s)```.*?```"
_DECLARATION_KEY = r"\n +(?:sql|macro|from|topic|materialized|consumes|depends_on|produces):"
# Enough of what follows a key to tell whether it is a query.
_QUERY_START = 200

_CUT = "ends at ' #', where YAML starts a comment; write it as a | block to keep the rest"
_TAKEN_AS_TEXT = (
    "a line of {} looks like the key '{}', and is taken as text; it is probably indented too far"
)
# Text deeper in a model has a description, an owner or tags of its own subject beside it.
_INNER_KEYS = keys.MODEL._replace(
    read=tuple(set(keys.MODEL.read) - {"name", "description", "owner", "tags"})
)


def check_text(fields: Fields, key: str, text: str, known: Keys) -> None:
    """`text` is the description or the sql, under `key`, of a mapping with the keys `known`."""
    node = fields.members[key]
    if ":" not in text and type(node) is not TypedText:
        return
    if type(node) is TypedText and node.comment and _was_cut(key, text, node.comment):
        fields.warn(f"{key} {_CUT}", node)
    if "\n" not in (text := _as_typed(node, text)):
        return
    found = _key_in_sql(text, known) if key == "sql" else _key_in_prose(text, fields, known)
    if found:
        fields.warn(_TAKEN_AS_TEXT.format(key, found), node)


def check_inner_text(model: Fields, node: Node, block: str) -> bool:
    """For a param, or the description of a column or the like. Says whether it has warned."""
    if type(node.value) is not str:
        return False
    if block == "params" and type(node) is TypedText and _is_cut_literal(node.value, node.comment):
        model.warn(f"a param {_CUT}", node)
        return True
    text = _as_typed(node, node.value)
    if found := "\n" in text and _key_in_prose(text, model, _INNER_KEYS):
        model.warn(_TAKEN_AS_TEXT.format(f"a text inside '{block}'", found), node)
    return bool(found)


def _as_typed(node: Node, text: str) -> str:
    """With the line breaks that a > block folds away."""
    if type(node) is TypedText and node.typed.startswith(">"):
        return re.sub(r"\r\n?", "\n", node.typed)
    return text


def _was_cut(key: str, kept: str, comment: str) -> bool:
    """A comment that is meant as one has a space after its #, and leaves the text whole."""
    if re.match(r" #\w", comment) and (key == "description" or "{" in comment):
        return True
    if key == "description":
        return False
    return _has_open_quote(kept) or ("{{" in comment and "{{" not in kept)


def _is_cut_literal(kept: str, comment: str) -> bool:
    """A param may be prose, in which an apostrophe opens nothing."""
    return _has_open_quote(kept) and not _has_open_quote(kept + comment)


def _has_open_quote(sql: str) -> bool:
    return re.search("['\"`]", without_comments_and_literals(sql)) is not None


def _key_in_sql(sql: str, known: Keys) -> str | None:
    """SQL has no line that starts with a word and a colon."""
    for line in re.finditer(_KEY_LINE, "\n" + without_comments_and_literals(sql)):
        if (key := line[1].lstrip("- ")) in known.known:
            return key
    return None


def _key_in_prose(text: str, fields: Fields, known: Keys) -> str | None:
    text = "\n" + re.sub(_FENCED, "", text)
    # A list of fields has entries too. A declaration is the last line, or has a key of its own.
    last_line = text.rstrip().rpartition("\n")[2]
    is_lone_entry = text.count("- name") == 1 and "- name" in last_line
    may_hold_entry = is_lone_entry or re.search(_DECLARATION_KEY, text)
    for line in re.finditer(_KEY_LINE, text):
        key = line[1].lstrip("- ")
        is_missing = key in known.read and key not in fields.members
        is_wanted = may_hold_entry if line[1].startswith("-") else is_missing
        if is_wanted and _has_its_value(key, line, fields):
            return key
    return None


def _has_its_value(key: str, line: re.Match[str], fields: Fields) -> bool:
    value = line[2].partition(" #")[0].strip()
    after = re.compile(_END_OR_KEY).match(line.string, line.end())
    if key == "params" and not value:
        return fields.has("macro") and bool(after and after[1])
    if key == "sql" and not value:
        value = line.string[line.end() : line.end() + _QUERY_START].strip()
    if key in keys.MODEL_BLOCKS or not value:
        below = re.compile(_NEXT_KEY).match(line.string, line.end())
        inner = keys.MODEL_BLOCKS.get(key, keys.FROM_ENTRY).known
        return value.startswith("{") or bool(not value and below and below[1] in inner)
    if key in ("sql", "macro", "from") and (fields.has("sql") or fields.has("macro")):
        return False
    if key == "sql":
        return looks_like_query(value.lstrip("\"'")) or value[0] in "|>"
    if key in keys.MODEL_CHOICES:
        return value.strip("\"'") in keys.MODEL_CHOICES[key]
    # Prose has several words after a colon, or goes on below it.
    is_one_value = " " not in value or value[0] in "\"'[{"
    return is_one_value and after is not None and (after[1] is None or after[1] in keys.EVERY_KEY)

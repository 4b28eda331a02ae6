"""Text that has taken in a key meant to follow it, or has lost its end to a comment."""

import re

from streamt_datahub.documents.fields import Fields
from streamt_datahub.documents.keys import Keys
from streamt_datahub.documents.yaml_reader import TypedText
from streamt_datahub.project import keys
from streamt_datahub.project.sql import looks_like_query, without_comments_and_literals

# These are compiled when first used, which most projects never do.
_KEY_LINE = r"\n *(- +name|[a-z_]+):(?: +|(?=\n|\Z))(.*)"
_NEXT_KEY = r"\n *(?:- +)?(\w+)"
_END_OR_KEY = r"\s*\Z|\n *(\w+):"


def check_text(fields: Fields, key: str, text: str, known: Keys) -> None:
    """`text` is the description or the sql, under `key`, of a mapping with the keys `known`."""
    node = fields.members[key]
    if ":" not in text and type(node) is not TypedText:
        return
    if type(node) is TypedText:
        if node.comment and _was_cut(key, text, node.comment):
            problem = f"{key} ends at ' #', where YAML starts a comment"
            fields.warn(f"{problem}; write it as a | block to keep the rest", node)
        if node.typed.startswith(">"):
            text = re.sub(r"\r\n?", "\n", node.typed)
    if "\n" not in text:
        return
    found = _key_in_sql(text, known) if key == "sql" else _key_in_prose(text, fields, known)
    if found:
        problem = f"a line of {key} looks like the key '{found}', and is taken as text"
        fields.warn(f"{problem}; it is probably indented too far", node)


def _was_cut(key: str, kept: str, comment: str) -> bool:
    """A comment that is meant as one has a space after its #, and leaves the text whole."""
    if re.match(r" #\w", comment) and (key == "description" or "{" in comment):
        return True
    if key == "description":
        return False
    has_open_quote = re.search("['\"`]", without_comments_and_literals(kept)) is not None
    return has_open_quote or ("{{" in comment and "{{" not in kept)


def _key_in_sql(sql: str, known: Keys) -> str | None:
    """SQL has no line that starts with a word and a colon."""
    for line in re.finditer(_KEY_LINE, "\n" + without_comments_and_literals(sql)):
        if (key := line[1].lstrip("- ")) in known.known:
            return key
    return None


def _key_in_prose(text: str, fields: Fields, known: Keys) -> str | None:
    text = "\n" + text
    for line in re.finditer(_KEY_LINE, text):
        key = line[1].lstrip("- ")
        is_wanted = line[1].startswith("-") or (key in known.read and key not in fields.members)
        if is_wanted and _has_its_value(key, line, fields):
            return key
    return None


def _has_its_value(key: str, line: re.Match[str], fields: Fields) -> bool:
    value = line[2].partition(" #")[0].strip()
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
    is_one_value = " " not in value or value[0] in "\"'["
    after = re.compile(_END_OR_KEY).match(line.string, line.end())
    return is_one_value and after is not None and (after[1] is None or after[1] in keys.EVERY_KEY)

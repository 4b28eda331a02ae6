"""Warns of input that is valid, and is probably not what its author meant.

That is text that took in the next key or lost its end to a comment, a key that is indented into a
block that we skip, a misspelt param, and topics that differ from those in the export. Nothing here
changes an export or refuses one, since streamt would deploy the project as it stands.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import Diagnostic, Place, general_warning
from streamt_datahub.base.text import intended_key
from streamt_datahub.catalog import CatalogDataset, Process
from streamt_datahub.documents.fields import (
    LIST_ENTRY,
    Fields,
    Keys,
    Nested,
    find_nested,
    value_at,
)
from streamt_datahub.documents.yaml_reader import Node, TypedText
from streamt_datahub.project import keys
from streamt_datahub.project.sql import (
    has_placeholder,
    looks_like_query,
    without_comments_and_literals,
)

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

_INPUT_KEYS = frozenset({"sql", "macro", "from"})
_HEADER_KEYS = frozenset({"description", "owner", "tags"})
_SOURCE_KEYS = _HEADER_KEYS | {"topic", "sql", "macro"}
_MODEL_KEYS = frozenset(keys.MODEL.read) - {"name", "params"} | {"enforced"}
_DECLARATION_BLOCKS = (keys.SOURCE.known | keys.MODEL.known) - {"name", "description", "sql"}
_TOP_BLOCKS = keys.TOP.known - {"project", "sources", "models", "environments"}
_CHECKED_PATHS = {
    *(("topic",), ("advanced",), ("advanced", "topic")),
    *(("gateway",), ("gateway", "virtual_topic")),
}
# A mapping with one of these describes a thing of its own, such as a column.
_OWN_SUBJECT = ("name", "type", "columns")
_EMPTY_CONTRACT = (
    "contract is empty, which means no contract; its columns are probably not indented under it"
)

# Comparing each param with each variable would cost their product.
_COMPARED_PARAMS = 50

_SINK_BLOCKS = ("connector",), ("advanced", "connector"), ("sink",)

_TWO_CLUSTERS = (
    "sources name more than one cluster, but all their topics get one platform instance; "
    "`streamt-datahub build` can give each cluster its own"
)
OTHER_TOPICS = (
    "the connector's config chooses topics that may not be this sink's inputs, so its edges may "
    "be wrong; remove topics and topics.regex, since streamt takes the topics from the inputs"
)


def check_text(fields: Fields, key: str, text: str, known: Keys) -> None:
    """Warn if a description or SQL ends at a comment, or holds one of the `known` keys."""
    node = fields.members[key]
    if ":" not in text and type(node) is not TypedText:
        return
    if type(node) is TypedText and node.comment and _was_cut(key, text, node.comment):
        fields.warn(f"{key} {_CUT}", node, "cut-by-comment", key)
    if "\n" not in (text := _as_typed(node, text)):
        return
    found = _key_in_sql(text, known) if key == "sql" else _key_in_prose(text, fields, known)
    if found:
        fields.warn(_TAKEN_AS_TEXT.format(key, found), node, "key-in-text", key)


def _check_inner_text(model: Fields, node: Node, block: str) -> bool:
    """Check a param or a column's description as check_text does, and say whether it warned."""
    if type(node.value) is not str:
        return False
    if block == "params" and type(node) is TypedText and _is_cut_literal(node.value, node.comment):
        model.warn(f"a param {_CUT}", node, "cut-by-comment", block)
        return True
    text = _as_typed(node, node.value)
    if found := "\n" in text and _key_in_prose(text, model, _INNER_KEYS):
        model.warn(
            _TAKEN_AS_TEXT.format(f"a text inside '{block}'", found), node, "key-in-text", block
        )
    return bool(found)


def _as_typed(node: Node, text: str) -> str:
    """Restore the line breaks that a > block folds away."""
    if type(node) is TypedText and node.typed.startswith(">"):
        return re.sub(r"\r\n?", "\n", node.typed)
    return text


def _was_cut(key: str, kept: str, comment: str) -> bool:
    """Say whether a comment was meant as text: no space follows its #, or the text is broken."""
    if re.match(r" #\w", comment) and (key == "description" or "{" in comment):
        return True
    if key == "description":
        return False
    return _has_open_quote(kept) or ("{{" in comment and "{{" not in kept)


def _is_cut_literal(kept: str, comment: str) -> bool:
    """Say whether the comment closes an open quote. In prose, an apostrophe opens nothing."""
    return _has_open_quote(kept) and not _has_open_quote(kept + comment)


def _has_open_quote(sql: str) -> bool:
    return re.search("['\"`]", without_comments_and_literals(sql)) is not None


def _key_in_sql(sql: str, known: Keys) -> str | None:
    """Find a key that starts a line, as no SQL does."""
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
        if is_wanted and _looks_like_a_key(key, line, fields):
            return key
    return None


def _looks_like_a_key(key: str, line: re.Match[str], fields: Fields) -> bool:
    """Say whether what follows the colon is a value that this key takes, and not prose."""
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


def check_source(source: Fields) -> None:
    for found in find_nested(source.members, _DECLARATION_BLOCKS, _SOURCE_KEYS):
        if _belongs_to_a_declaration(found, source):
            _warn_of_indentation(source, found)
            break  # An alias could repeat it thousands of times.


def check_model(model: Fields, is_sink: bool) -> None:
    for found in find_nested(model.members, _DECLARATION_BLOCKS, _MODEL_KEYS):
        if not _is_read(found.path, model, is_sink) and _belongs_to_a_declaration(found, model):
            _warn_of_indentation(model, found)
            break
        if found.key == "description" and _check_inner_text(model, found.node, found.path[0]):
            break
    members = model.members
    if "contract" in members and "columns" in members and not model.has("contract"):
        model.warn(_EMPTY_CONTRACT, members["contract"], "empty-contract")


def check_unnamed_topic(topic: Fields) -> None:
    for found in find_nested(topic.members, {"config"}, {"name"})[:1]:
        _warn_of_indentation(topic, found)


def check_top(top: Fields) -> None:
    for found in find_nested(top.members, _TOP_BLOCKS, {*keys.SECTIONS, "runtime"}):
        if _belongs_at_the_top(found):
            _warn_of_indentation(top, found)
    for section in "tests", "udfs":
        entries = value_at(top.members, section)
        for entry in entries if type(entries) is list else ():
            check_entry(top, entry, section)


def check_environment(top: Fields) -> None:
    for key in keys.SECTIONS:
        if _lists_declarations(value_at(top.members, key)):
            problem = f"'{key}' is ignored in an environment's file, of which only runtime is read"
            top.warn(
                f"{problem}; move it to the project file",
                top.members[key],
                "key-in-environment",
                key,
            )


def check_entry(holder: Fields, entry: Node, section: str) -> None:
    """Warn of a source or model in another list, as when it is added at the end of a file."""
    members = entry.value
    if type(members) is not dict or "model" in members:  # A test names its model.
        return
    texts = {key: node.value for key, node in members.items() if type(node.value) is str}
    is_sink = "from" in members and "sink" in members
    if is_sink or texts.keys() & {"macro", "materialized"} or has_placeholder(texts.get("sql", "")):
        kind = "model"
    elif "topic" in texts and "type" not in members:
        kind = "source"
    else:
        return
    problem = f"an entry of {section} is probably a {kind}, since it has the keys of one"
    holder.warn(f"{problem}; move it under {kind}s", entry, "wrong-section", section)


def _warn_of_indentation(fields: Fields, found: Nested) -> None:
    problem = f"the key '{found.key}' is ignored inside '{found.path[0]}'"
    fields.warn(
        f"{problem}; it is probably indented too far", found.node, "indented-key", found.key
    )


def _is_read(path: tuple[str, ...], model: Fields, is_sink: bool) -> bool:
    """Whether the keys of the mapping at this path are read, and so have been checked."""
    if path == ("params",):
        return model.has("macro")
    if path == ("contract",):
        return not is_sink
    return path in _CHECKED_PATHS


def _belongs_to_a_declaration(found: Nested, declaration: Fields) -> bool:
    """Say whether a nested key has the shape that we read, and so is not the block's own."""
    key, value, path = found.key, found.node.value, found.path
    if key == "enforced":
        return path[0] == "contract" and len(path) > 1
    # An entry with a name may be a whole declaration, whatever the one around it holds.
    is_entry = path[-1] == LIST_ENTRY and "name" in found.siblings
    if key in _HEADER_KEYS:
        return not declaration.has(key) and _describes_its_declaration(found)
    if not is_entry and declaration.has(key):
        return False
    if key in keys.MODEL_CHOICES:
        return value in keys.MODEL_CHOICES[key]
    if key in keys.MODEL_BLOCKS:
        if type(value) is dict:
            return value.keys() <= keys.MODEL_BLOCKS[key].known and path[-1] != "columns"
        is_sinks_own = key == "connector" and path == ("sink",)
        return (value is None and not is_sinks_own) or (key == "topic" and is_entry)
    if key == "sql":
        # A connector may have SQL of its own.
        is_ours = has_placeholder if "config" in path else looks_like_query
        return type(value) is str and is_ours(value)
    has_inputs = not _INPUT_KEYS.isdisjoint(declaration.members)
    is_name_or_list = type(value) in (str, list) and value not in CLASSIFICATIONS
    return is_name_or_list and (not has_inputs or (key == "macro" and is_entry))


def _describes_its_declaration(found: Nested) -> bool:
    value = found.node.value
    if type(value) not in (str, list) or value in CLASSIFICATIONS or LIST_ENTRY in found.path:
        return False
    if len(found.path) == 1:
        # An Avro record has a name and a description, and a map of fields has a type for each.
        is_record = found.key == "description" and "name" in found.siblings
        types = (
            type(each.value) is str and each.value.isupper() for each in found.siblings.values()
        )
        return not is_record and not (len(found.siblings) > 1 and all(types))
    return found.key == "description" and not any(key in found.siblings for key in _OWN_SUBJECT)


def _belongs_at_the_top(found: Nested) -> bool:
    value = found.node.value
    if found.key == "runtime":
        return type(value) is dict and ("kafka" in value or "conduktor" in value)
    if value is None:  # Its entries have joined the list that it fell into.
        return found.path[1:] == (LIST_ENTRY,)
    return _lists_declarations(value)


def _lists_declarations(value: object) -> bool:
    entries = value if type(value) is list else []
    return any(type(entry.value) is dict and "name" in entry.value for entry in entries)


def check_params(model: Fields, variables: frozenset[str]) -> None:
    """Warn of an unused param that looks like a key or a variable. Others may just be shared."""
    params = model.get("params", dict) or {}
    for node in islice(params.values(), _COMPARED_PARAMS):
        _check_inner_text(model, node, "params")
    unused = list(islice((key for key in params if key not in variables), _COMPARED_PARAMS))
    unset = (
        tuple(variables.difference(params)) if unused and len(variables) <= _COMPARED_PARAMS else ()
    )
    for key in unused:
        if key in keys.MODEL.read and key not in model.members:
            problem = f"the macro never uses the param '{key}'; it is probably indented too far"
            model.warn(problem, params[key], "indented-key", key)
        elif len(key) > 2 and intended_key(key, unset):
            problem = "the macro never uses a param whose name is nearly that of a variable"
            model.warn(f"{problem}; check its spelling", params[key], "misspelt-param")


def cluster_warnings(clusters: dict[str, Place]) -> list[Diagnostic]:
    places = clusters.values() if len(clusters) > 1 else ()
    return [general_warning("sources", _TWO_CLUSTERS, place, "two-clusters") for place in places]


def configured_topics(sink: Fields, connections: object) -> tuple[str, ...]:
    """Each list of topics, or pattern, with which the connector's config replaces its inputs."""
    name = value_at(sink.members, "sink", "connection")
    blocks = [value_at(sink.members, *path) for path in _SINK_BLOCKS]
    blocks.append(value_at(connections, name) if type(name) is str else None)
    settings = []
    for key in "topics", "topics.regex":
        values = (value_at(block, "config", key) for block in blocks)
        value = next((each for each in values if each is not None), None)
        if type(value) is list:
            value = ",".join(each.value for each in value if type(each.value) is str)
        if type(value) is str and "${" not in value:  # A variable may hold anything.
            settings.append(value)
    return tuple(settings)


def sink_warnings(
    sinks: Sequence[tuple[Process, tuple[str, ...]]], datasets: Sequence[CatalogDataset]
) -> Iterator[Diagnostic]:
    topics = {dataset.name: dataset.physical_name for dataset in datasets} if sinks else {}
    for sink, settings in sinks:
        inputs = {topics[name] for name in sink.inputs}
        if any({each.strip() for each in text.split(",")} != inputs for text in settings):
            yield general_warning(sink.location, OTHER_TOPICS, sink.place, "other-topics")

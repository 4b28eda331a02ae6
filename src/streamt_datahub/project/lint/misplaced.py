"""A key that we read, found inside a block that we skip.

Such a block may use the same word for something of its own, as a column's description or a
connector's topic. So a key counts only if its value has the shape that we would read.
"""

from streamt_datahub.documents.fields import LIST_ENTRY, Fields, Nested, find_nested, value_at
from streamt_datahub.documents.yaml_reader import Node
from streamt_datahub.model import CLASSIFICATIONS
from streamt_datahub.project import keys
from streamt_datahub.project.lint.text import check_inner_text
from streamt_datahub.project.sql import has_placeholder, looks_like_query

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


def check_source(source: Fields) -> None:
    for found in find_nested(source.members, _DECLARATION_BLOCKS, _SOURCE_KEYS):
        if _belongs_to_a_declaration(found, source):
            _warn(source, found)
            break  # An alias could repeat it thousands of times.


def check_model(model: Fields, is_sink: bool) -> None:
    for found in find_nested(model.members, _DECLARATION_BLOCKS, _MODEL_KEYS):
        if not _is_read(found.path, model, is_sink) and _belongs_to_a_declaration(found, model):
            _warn(model, found)
            break
        if found.key == "description" and check_inner_text(model, found.node, found.path[0]):
            break
    members = model.members
    if "contract" in members and "columns" in members and not model.has("contract"):
        model.warn(_EMPTY_CONTRACT, members["contract"])


def check_unnamed_topic(topic: Fields) -> None:
    for found in find_nested(topic.members, {"config"}, {"name"})[:1]:
        _warn(topic, found)


def check_top(top: Fields) -> None:
    for found in find_nested(top.members, _TOP_BLOCKS, {*keys.SECTIONS, "runtime"}):
        if _belongs_at_the_top(found):
            _warn(top, found)
    for section in "tests", "udfs":
        entries = value_at(top.members, section)
        for entry in entries if type(entries) is list else ():
            check_entry(top, entry, section)


def check_environment(top: Fields) -> None:
    for key in keys.SECTIONS:
        if _lists_declarations(value_at(top.members, key)):
            problem = f"'{key}' is ignored in an environment's file, of which only runtime is read"
            top.warn(f"{problem}; move it to the project file", top.members[key])


def check_entry(holder: Fields, entry: Node, section: str) -> None:
    """A declaration added at the end of a file joins whichever list is last."""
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
    holder.warn(f"{problem}; move it under {kind}s", entry)


def _warn(fields: Fields, found: Nested) -> None:
    problem = f"the key '{found.key}' is ignored inside '{found.path[0]}'"
    fields.warn(f"{problem}; it is probably indented too far", found.node)


def _is_read(path: tuple[str, ...], model: Fields, is_sink: bool) -> bool:
    """Whether the keys of the mapping at this path are read, and so have been checked."""
    if path == ("params",):
        return model.has("macro")
    if path == ("contract",):
        return not is_sink
    return path in _CHECKED_PATHS


def _belongs_to_a_declaration(found: Nested, declaration: Fields) -> bool:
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

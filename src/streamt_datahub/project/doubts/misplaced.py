"""A key that we read, found inside a block that we skip.

Such a block may use the same word for something of its own, as a column's description or a
connector's topic. So a key counts only if its value has the shape that we would read.
"""

from streamt_datahub.documents.fields import Fields
from streamt_datahub.documents.nested import LIST_ENTRY, Nested, find_nested
from streamt_datahub.project import keys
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


def check_exposure(exposure: Fields) -> None:
    reads_a_topic = exposure.holds_text("sql") and has_placeholder(exposure.get("sql", str))
    if reads_a_topic or exposure.holds_text("macro") or exposure.holds_text("materialized"):
        problem = "an exposure has sql, macro or materialized, so it is probably a model"
        exposure.warn(f"{problem}; move it under models", exposure.node)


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
    is_name_or_list = type(value) in (str, list) and value not in keys.CLASSIFICATIONS
    return is_name_or_list and (not has_inputs or (key == "macro" and is_entry))


def _describes_its_declaration(found: Nested) -> bool:
    value = found.node.value
    if type(value) not in (str, list) or value in keys.CLASSIFICATIONS or LIST_ENTRY in found.path:
        return False
    if len(found.path) == 1:
        return True
    return found.key == "description" and not any(key in found.siblings for key in _OWN_SUBJECT)


def _belongs_at_the_top(found: Nested) -> bool:
    value = found.node.value
    if found.key == "runtime":
        return type(value) is dict and ("kafka" in value or "conduktor" in value)
    if value is None:  # Its entries have joined the list that it fell into.
        return found.path[1:] == (LIST_ENTRY,)
    entries = value if type(value) is list else []
    return any(type(entry.value) is dict and "name" in entry.value for entry in entries)

"""Reads the properties and types of a JSON Schema. Its other constraints name no column."""

from typing import Any
from urllib.parse import unquote

from streamt_datahub.base.text import name_flaw, quote
from streamt_datahub.schema_types import SchemaField, SchemaType, SchemaTypes
from streamt_datahub.schemas.errors import MOST_FIELDS, OverLimitError, UnreadableError
from streamt_datahub.schemas.files import SchemaFolder, SchemaText, description_of
from streamt_datahub.schemas.json_text import JsonObject

_ANY = SchemaType("any")
_SCALARS = {
    "null": SchemaType("null"),
    "boolean": SchemaType("boolean", flink_type="BOOLEAN"),
    "integer": SchemaType("long", flink_type="BIGINT"),
    "number": SchemaType("double", flink_type="DOUBLE"),
    "string": SchemaType("string", flink_type="STRING"),
}
# The type that a schema without `type` has, if it has this keyword.
_IMPLIED_TYPES = {"properties": "object", "items": "array"}


def read_json_schema(text: SchemaText, folder: SchemaFolder, used: set[SchemaText]) -> SchemaTypes:
    """Adds each file that a `$ref` names to `used`, even if it then fails."""
    document = text.document()
    if type(document) is JsonObject and type(document.get("schema")) is str:
        raise UnreadableError("it is the registry's whole answer; keep only its `schema`")
    reader = _Reader(folder, used)
    top = reader.reference("#", text)
    named = {}
    while reader.pending:
        name, given, holder = reader.pending.pop()
        named[name] = reader.type_of(given, holder)
    return SchemaTypes(top, named)


class _Reader:
    def __init__(self, folder: SchemaFolder, used: set[SchemaText]) -> None:
        self._folder, self._used = folder, used
        self._names: set[str] = set()
        self._fields = 0
        # Each target of a `$ref` that is still to be read: its name, its JSON and its text.
        self.pending: list[tuple[str, Any, SchemaText]] = []

    def reference(self, target: object, text: SchemaText) -> SchemaType:
        _require(type(target) is str, "a `$ref` is not text")
        address, _, pointer = map(unquote, str(target).partition("#"))
        if address and address != _own_id(text):
            # An address may hold a token, so no message quotes it.
            if not (other := self._folder.text(address.removeprefix("./"))):
                raise UnreadableError("a `$ref` names a schema that is no file of avro_dir")
            self._used.add(text := other)
            try:
                text.document()
            except UnreadableError as cause:
                problem = f"it refers to {quote(text.file_name)}, which cannot be read: {cause}"
                raise UnreadableError(problem) from None
        name = f"{text.file_name}#{pointer}"
        if name not in self._names:
            self._names.add(name)
            self.pending.append((name, _at_pointer(text.document(), pointer), text))
        return SchemaType("reference", name)

    def type_of(self, given: Any, text: SchemaText) -> SchemaType:
        """All that `type`, `$ref`, `allOf`, `anyOf` and `oneOf` give, as one union."""
        if type(given) is bool:
            return _ANY
        _require(type(given) is JsonObject, "a schema in it is no object")
        implied = [kind for key, kind in _IMPLIED_TYPES.items() if key in given]
        kinds = given.get("type", implied)
        parts = [self.reference(given["$ref"], text)] if "$ref" in given else []
        for key in "allOf", "anyOf", "oneOf":
            _require(type(given.get(key, [])) is list, f"`{key}` is no list")
            found = [self.type_of(each, text) for each in given.get(key, [])]
            # Beside a type, a branch that has none is only a constraint.
            parts += (each for each in found if each != _ANY or not (kinds or key == "allOf"))
        listed = kinds if type(kinds) is list else [kinds]
        own = [self._of_kind(kind, given, text) for kind in listed]
        # Beside other parts, a bare `type` only repeats what they say.
        parts = [*own, *parts] if implied or not parts else parts
        union = parts[0] if len(parts) == 1 else SchemaType("union", members=tuple(parts))
        whole = union if parts else _ANY
        return whole._replace(marks=whole.marks + text.marks(given))

    def _of_kind(self, kind: object, given: JsonObject, text: SchemaText) -> SchemaType:
        if kind == "object":
            return self._object(given, text)
        if kind == "array":
            items = given.get("items", True)
            # A list gives the type of each position.
            listed = items if type(items) is list else [items]
            members = tuple(self.type_of(each, text) for each in listed)
            return SchemaType("array", members=(SchemaType("union", members=members),))
        _require(type(kind) is str and kind in _SCALARS, "a `type` is none of JSON's")
        return _SCALARS[str(kind)]

    def _object(self, given: JsonObject, text: SchemaText) -> SchemaType:
        properties, others = given.get("properties", {}), given.get("additionalProperties", True)
        _require(isinstance(properties, dict), "`properties` is no object")
        if not properties and type(others) is JsonObject:
            return SchemaType("map", members=(self.type_of(others, text),))
        self._fields += len(properties)
        if self._fields > MOST_FIELDS:
            raise OverLimitError(f"{MOST_FIELDS:,} fields")
        listed = given.get("required")
        required = {each for each in listed if type(each) is str} if type(listed) is list else ()
        fields = []
        for name, member in properties.items():
            _require(
                not name_flaw(name), "a property's name is blank, or holds a control character"
            )
            if member is False:  # No record may have it.
                continue
            try:
                kind = self.type_of(member, text)
            except UnreadableError as error:
                raise error.in_field(name) from None
            about = given if member is True else member
            description = description_of(member is not True and member.get("description"))
            is_optional = name not in required
            fields.append(SchemaField(name, kind, text.place(about), description, is_optional))
        is_open = others is not False or "patternProperties" in given
        return SchemaType("record", fields=tuple(fields), is_open=is_open)


def _own_id(text: SchemaText) -> object:
    document = text.document()
    return document.get("$id") if type(document) is JsonObject else None


def _at_pointer(document: Any, pointer: str) -> Any:
    anchor, *steps = pointer.split("/")
    if anchor:
        raise UnreadableError("a `$ref` names an anchor; write a pointer such as #/$defs/NAME")
    for step in steps:
        if type(document) is list:
            document = {str(index): each for index, each in enumerate(document)}
        key = step.replace("~1", "/").replace("~0", "~")
        _require(isinstance(document, dict) and key in document, "a `$ref` points to nothing")
        document = document[key]
    return document


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise UnreadableError(f"it is not a valid JSON Schema, since {problem}")

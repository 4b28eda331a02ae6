"""Reads an Avro schema, with the named types that it takes from other files of `avro_dir`.

Avro's Python library is not used. Its time grows with the square of a record's fields, and it
finds no type in another file. We follow the Java library, but check neither the spelling of names
nor the values of defaults: Debezium writes schemas that would fail both checks.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from streamt_datahub.base.text import name_flaw, quote
from streamt_datahub.schema_types import SchemaField, SchemaType, SchemaTypes
from streamt_datahub.schemas.errors import MOST_FIELDS, OverLimitError, UnreadableError
from streamt_datahub.schemas.files import SchemaFolder, SchemaText, description_of
from streamt_datahub.schemas.json_text import JsonObject

# The types that Flink's Avro format gives. What that format cannot read has none.
_PRIMITIVES = {
    "null": None,
    "boolean": "BOOLEAN",
    "int": "INT",
    "long": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "bytes": "BYTES",
    "string": "STRING",
}
_LOGICAL_TYPES = {
    ("int", "date"): "DATE",
    ("int", "time-millis"): "TIME(3)",
    ("long", "time-micros"): "TIME(6)",
    ("long", "timestamp-millis"): "TIMESTAMP(3)",
    ("long", "timestamp-micros"): "TIMESTAMP(6)",
    # An option of the table decides whether these are timestamps or numbers.
    ("long", "local-timestamp-millis"): None,
    ("long", "local-timestamp-micros"): None,
}
_MOST_FLINK_DIGITS = 38
_LOG10_OF_2 = 0.3010299956639812


class _File:
    """The types that one text defines. Its references are not yet looked up."""

    def __init__(self, text: SchemaText) -> None:
        self.text = text
        self.named: dict[str, SchemaType] = {}
        self.definitions: dict[str, JsonObject] = {}
        self._fields = 0
        document = text.document()
        if type(document) is JsonObject and "type" not in document and "schema" in document:
            raise UnreadableError("it is the registry's whole answer; keep only its `schema`")
        self.top = self._type(document, "")
        self.top_names = {each.name for each in (self.top, *self.top.members)}

    def _type(self, given: Any, namespace: str) -> SchemaType:
        if type(given) is list:
            return _union([self._type(each, namespace) for each in given])
        kind: Any = given.get("type") if type(given) is JsonObject else given
        _require(type(kind) is str and kind, "a type is no name, list or object with a `type`")
        if type(given) is str:
            return _primitive_or_reference(kind, namespace)
        if kind in ("array", "map"):
            key = "items" if kind == "array" else "values"
            _require(key in given, f"an array or a map has no `{key}`")
            found = SchemaType(kind, members=(self._type(given[key], namespace),))
        elif kind in ("record", "error", "enum", "fixed"):
            return self._named_type(given, namespace)
        else:
            _require(kind in _PRIMITIVES, "an object's `type` is none of Avro's own")
            found = _with_logical_type(_primitive_or_reference(kind, namespace), given)
        return found._replace(marks=self.text.marks(given))

    def _named_type(self, given: JsonObject, namespace: str) -> SchemaType:
        name, own = given.get("name"), given.get("namespace")
        _require(type(name) is str and name, "a record, an enum or a fixed has no `name`")
        name = _full_name(str(name), own if type(own) is str else namespace)
        _require(name not in _PRIMITIVES, "a named type has the name of a primitive one")
        _require(name not in self.definitions, f"it defines {quote(name)} twice")
        self.definitions[name], namespace = given, name.rpartition(".")[0]
        aliases = tuple(_full_name(each, namespace) for each in _texts(given, "aliases", []))
        found = SchemaType(given["type"], name, aliases=aliases, marks=self.text.marks(given))
        if found.kind == "enum":
            found = _enum(found, given)
        elif found.kind == "fixed":
            found = _fixed(found, given)
        else:
            found = found._replace(kind="record", fields=self._record_fields(given, namespace))
        self.named[name] = found
        return found

    def _record_fields(self, record: JsonObject, namespace: str) -> tuple[SchemaField, ...]:
        _require(type(record.get("fields")) is list, "a record has no list of `fields`")
        self._fields += len(record["fields"])
        if self._fields > MOST_FIELDS:
            raise OverLimitError(f"{MOST_FIELDS:,} fields")
        fields: dict[str, SchemaField] = {}
        for given in record["fields"]:
            is_field = type(given) is JsonObject and type(given.get("name")) is str
            _require(is_field and "type" in given, "a field has no `name` or no `type`")
            name = given["name"]
            _require(not name_flaw(name), "a field's name is blank, or holds a control character")
            if name in fields:
                raise _invalid(f"a record has two fields named {quote(name)}")
            try:
                kind = self._type(given["type"], namespace)
            except UnreadableError as error:
                raise error.in_field(name) from None
            fields[name] = SchemaField(
                name,
                kind,
                self.text.place(given),
                description_of(given.get("doc")),
                "default" in given,
                tuple(dict.fromkeys(_texts(given, "aliases", []))),
                self.text.marks(given),
            )
        return tuple(fields.values())


class _Others(NamedTuple):
    """What the files of the folder offer to a schema."""

    by_name: dict[str, list[_File]]
    unreadable: list[SchemaText]


class AvroReader:
    """Reads the schemas of one project. The other files are opened only if a name is missing."""

    def __init__(self, folder: SchemaFolder) -> None:
        self._folder = folder
        self._files: dict[SchemaText, _File] = {}
        self._chosen: dict[str, _File | None] = {}

    def read(self, text: SchemaText, used: set[SchemaText]) -> SchemaTypes:
        """Adds each other text that the result depends on to `used`, even if it then fails."""
        own = self._file(text)
        named: dict[str, SchemaType] = {}
        pending, missing = [(own.top, own)], []
        while pending:
            kind, holder = pending.pop()
            for reference in _references(kind):
                if reference.name in named:
                    continue
                if found := self._definition(reference, holder, own):
                    named[reference.name] = found[0]
                    used.add(found[1].text)
                    pending += [] if found[1] is own else [found]
                else:
                    missing.append(reference.name)
        if missing:
            raise UnreadableError(self._explain(min(missing), used))
        return SchemaTypes(_top_type(own.top, named), named)

    def _file(self, text: SchemaText) -> _File:
        if text not in self._files:
            self._files[text] = _File(text)
        return self._files[text]

    def _definition(
        self, reference: SchemaType, holder: _File, own: _File
    ) -> tuple[SchemaType, _File] | None:
        names = (reference.name, *reference.aliases)
        for name in names:
            for file in holder, own:
                if name in file.named:
                    return file.named[name], file
        for name in names:
            if name not in self._chosen:
                self._chosen[name] = _defining_file(name, self._others.by_name.get(name, []))
            if other := self._chosen[name]:
                return other.named[name], other
        return None

    @cached_property
    def _others(self) -> _Others:
        others = _Others({}, [])
        names = sorted(name for name in self._folder.names if name.endswith(".avsc"))
        for text in filter(None, map(self._folder.text, names)):
            with suppress(UnreadableError, OverLimitError):
                for name in self._file(text).named:
                    others.by_name.setdefault(name, []).append(self._file(text))
                continue
            others.unreadable.append(text)
        return others

    def _explain(self, name: str, used: set[SchemaText]) -> str:
        by_name, unreadable = self._others
        if rivals := by_name.get(name):
            used.update(each.text for each in rivals)
            return f"it uses the type {quote(name)}, which files of avro_dir define differently"
        used.update(unreadable)
        problem = f"it uses the type {quote(name)}, which it does not define"
        if self._folder.names:
            problem += ", nor does another file of avro_dir"
        if unreadable:
            problem += f", unless it is {quote(unreadable[0].file_name)}, which cannot be read"
        return problem


def _defining_file(name: str, files: list[_File]) -> _File | None:
    """A file that has the type at its top comes before those that hold a copy of it."""
    at_top = [file for file in files if name in file.top_names]
    files = at_top or files
    is_agreed = all(each.definitions[name] == files[0].definitions[name] for each in files[1:])
    return files[0] if files and is_agreed else None


def _references(kind: SchemaType) -> Iterator[SchemaType]:
    pending = [kind]
    while pending:
        kind = pending.pop()
        if kind.kind == "reference":
            yield kind
        pending += kind.members
        pending += (field.type for field in kind.fields)


def _top_type(top: SchemaType, named: dict[str, SchemaType]) -> SchemaType:
    """Of a list of types, the records that no other type of the list uses."""
    if top.kind != "union":
        return top
    parts = {
        named[reference.name].name
        for member in top.members
        for reference in _references(member)
        if reference is not member and named[reference.name].name != member.name
    }
    roots = [
        each
        for each in top.members
        if each.kind not in ("null", "enum", "fixed") and each.name not in parts
    ]
    return roots[0] if len(roots) == 1 else top._replace(members=tuple(roots))


def _invalid(problem: str) -> UnreadableError:
    return UnreadableError(f"it is not a valid Avro schema, since {problem}")


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _invalid(problem)


def _texts(given: JsonObject, key: str, default: list[str] | None = None) -> list[str]:
    found: Any = given.get(key, default)
    is_list = type(found) is list and all(type(each) is str for each in found)
    _require(is_list, f"`{key}` is not a list of names")
    return list(found)


def _full_name(name: str, namespace: str) -> str:
    return name.removeprefix(".") if "." in name or not namespace else f"{namespace}.{name}"


def _primitive_or_reference(name: str, namespace: str) -> SchemaType:
    if name in _PRIMITIVES:
        return SchemaType(name, flink_type=_PRIMITIVES[name])
    # Java looks for a short name in the enclosing namespace, and then among the types with none.
    return SchemaType("reference", _full_name(name, namespace), aliases=(name,))


def _union(members: list[SchemaType]) -> SchemaType:
    names = {each.name or each.kind for each in members}
    _require("union" not in names, "a union holds a union")
    _require(len(names) == len(members), "a union holds one type twice")
    return SchemaType("union", members=tuple(members))


def _enum(named: SchemaType, given: JsonObject) -> SchemaType:
    symbols = frozenset(_texts(given, "symbols"))
    _require(len(symbols) == len(given["symbols"]), "an enum has one symbol twice")
    default = given.get("default")
    has_default = type(default) is str
    _require(not has_default or default in symbols, "an enum's default is none of its symbols")
    return named._replace(flink_type="STRING", symbols=symbols, has_default=has_default)


def _fixed(named: SchemaType, given: JsonObject) -> SchemaType:
    size: Any = given.get("size")
    _require(type(size) is int and 0 <= size < 2**31, "a fixed has no `size`")
    found = named._replace(flink_type=f"VARBINARY({size})" if size else None, size=size)
    return _with_logical_type(found, given)


def _with_logical_type(found: SchemaType, given: JsonObject) -> SchemaType:
    """Avro ignores a logical type that does not suit its type or is out of range."""
    logical = given.get("logicalType")
    if logical != "decimal" or found.kind not in ("bytes", "fixed"):
        key = found.kind, logical if type(logical) is str else ""
        return found._replace(flink_type=_LOGICAL_TYPES.get(key, found.flink_type))
    precision, scale = given.get("precision"), given.get("scale", 0)
    most = int(_LOG10_OF_2 * (8 * found.size - 1)) if found.kind == "fixed" else 2**31 - 1
    if type(precision) is not int or type(scale) is not int:
        return found
    if not (0 < precision <= most and 0 <= scale <= precision):
        return found
    flink_type = f"DECIMAL({precision}, {scale})" if precision <= _MOST_FLINK_DIGITS else None
    return found._replace(flink_type=flink_type)

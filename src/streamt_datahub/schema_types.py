"""The types of a topic's schema, as Avro has them. A JSON Schema is read into the same form."""

from collections.abc import Mapping
from typing import NamedTuple

from streamt_datahub.base.errors import Place


class ClassMark(NamedTuple):
    """One value of `classification`, `tags` or `confluent:tags` in a schema."""

    # As it is typed, so it may be a near miss of one of the three.
    key: str
    # None if the value is not text.
    text: str | None
    place: Place
    # The column or field that it stands on, once the schema is expanded. "" is the whole record.
    path: str = ""


class SchemaField(NamedTuple):
    name: str
    type: "SchemaType"
    place: Place
    description: str | None = None
    # Whether a record may lack it: it has a default in Avro, or JSON Schema does not require it.
    is_optional: bool = False
    aliases: tuple[str, ...] = ()
    marks: tuple[ClassMark, ...] = ()


class SchemaType(NamedTuple):
    # One of Avro's types, `reference` for the use of a name, or `any` where nothing is said.
    kind: str
    # The full name of a record, an enum or a fixed, or the name that a reference uses.
    name: str = ""
    # Flink's type of a scalar, if it has one.
    flink_type: str | None = None
    fields: tuple[SchemaField, ...] = ()
    # A union's branches, an array's items or a map's values.
    members: tuple["SchemaType", ...] = ()
    aliases: tuple[str, ...] = ()
    symbols: frozenset[str] = frozenset()
    # Whether an enum has a symbol that stands for those which it lacks.
    has_default: bool = False
    # A fixed's size in bytes.
    size: int = 0
    # Whether a record may hold other fields too.
    is_open: bool = False
    marks: tuple[ClassMark, ...] = ()


class SchemaTypes(NamedTuple):
    """A schema's top type, and what each reference in it stands for."""

    top: SchemaType
    named: Mapping[str, SchemaType]

    def parts(self, kind: SchemaType) -> list[SchemaType]:
        """A type, and all that it leads to through unions and references."""
        found, pending, followed = [], [kind], set()
        while pending:
            found.append(kind := pending.pop())
            if kind.kind == "union":
                pending += reversed(kind.members)
            elif kind.kind == "reference" and kind.name not in followed:
                followed.add(kind.name)
                pending.append(self.named[kind.name])
        return found

    def branches(self, kind: SchemaType) -> list[SchemaType]:
        """The types that a value of this type may have."""
        return [each for each in self.parts(kind) if each.kind not in ("union", "reference")]

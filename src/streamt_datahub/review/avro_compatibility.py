"""Avro's rules for whether a reader with one schema can decode what is written with another."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.base.errors import Place
from streamt_datahub.schema_types import SchemaType, SchemaTypes

# The reader's types into which a value of each type can be promoted.
_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}


class Conflict(NamedTuple):
    # `no-default`, `two-fields`, `type`, `name`, `symbol` or `size`.
    cause: str
    # The reader's field, or "" for the whole record.
    path: str
    # Of the field in each schema, where it has one.
    reader_place: Place | None
    writer_place: Place | None


class _Pair(NamedTuple):
    reader: SchemaType
    writer: SchemaType
    path: str = ""
    reader_place: Place | None = None
    writer_place: Place | None = None

    def conflict(self, cause: str) -> Conflict:
        return Conflict(cause, self.path, self.reader_place, self.writer_place)


def find_conflicts(reader: SchemaTypes, writer: SchemaTypes) -> Iterator[Conflict]:
    """Why the reader may fail. A named type that is used twice is reported at its first field."""
    pending, compared = deque([_Pair(reader.top, writer.top)]), set()
    while pending:
        pair = pending.popleft()
        offered = _by_what_they_read(reader.branches(pair.reader))
        for written in writer.branches(pair.writer):
            read = next((offered[key] for key in _keys_of(written) if key in offered), None)
            if read is None:
                is_renamed = any(kind == written.kind for kind, _ in offered)
                yield pair.conflict("name" if is_renamed else "type")
            elif (id(read), id(written)) not in compared:
                compared.add((id(read), id(written)))
                for found in _compare(pair._replace(reader=read, writer=written)):
                    if isinstance(found, Conflict):
                        yield found
                    else:
                        pending.append(found)


def _by_what_they_read(branches: list[SchemaType]) -> dict[tuple[str, str], SchemaType]:
    """A named type reads one of its full name, of one of its aliases, or of its short name."""
    offered = {(each.kind, _short(each.name)): each for each in reversed(branches)}
    offered |= {(each.kind, f"={alias}"): each for each in branches for alias in each.aliases}
    return offered | {(each.kind, f"={each.name}"): each for each in branches}


def _keys_of(written: SchemaType) -> Iterator[tuple[str, str]]:
    """What to look for among the reader's branches, the best first."""
    yield written.kind, f"={written.name}"
    yield written.kind, _short(written.name)
    yield from ((kind, "") for kind in _PROMOTIONS.get(written.kind, ()))


def _short(name: str) -> str:
    return name.rpartition(".")[2]


def _compare(pair: _Pair) -> Iterator[Conflict | _Pair]:
    """The conflicts of two types that match by kind and name, and the pairs inside them."""
    reader, writer = pair.reader, pair.writer
    if reader.members:
        yield pair._replace(reader=reader.members[0], writer=writer.members[0])
    if reader.size != writer.size:
        yield pair.conflict("size")
    if not (reader.has_default or writer.symbols <= reader.symbols):
        yield pair.conflict("symbol")
    written = {each.name: each for each in writer.fields}
    for field in reader.fields:
        path = f"{pair.path}.{field.name}" if pair.path else field.name
        found = [written[name] for name in (field.name, *field.aliases) if name in written]
        if len(found) == 1:
            yield _Pair(field.type, found[0].type, path, field.place, found[0].place)
        elif found or not field.is_optional:
            yield Conflict("two-fields" if found else "no-default", path, field.place, None)

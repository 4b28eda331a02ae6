"""A record's fields on their way through a sink, each with the input field that it comes from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from streamt_datahub import flink_types
from streamt_datahub.connect.config import COLUMN_NAME, Config, NotDerivedError
from streamt_datahub.model import Column, Record, holders

Shape = Literal["struct", "map", "other", "unknown"]

_MAX_DEPTH = 100
_SHAPES: dict[str, Shape] = {"ROW": "struct", "MAP": "map", "MULTISET": "map"}


class SinkField(NamedTuple):
    """A record's value, or a field in it. The default is one that the sink adds."""

    # Its path in the input, where "" is the whole value.
    origin: str | None = None
    fields: Mapping[str, "SinkField"] = {}
    shape: Shape = "other"
    # Whether it may hold other fields too.
    is_open: bool = False
    # Whether all that its origin holds is still in it; and if so, whether that is unchanged.
    is_whole: bool = False
    is_copy: bool = False
    is_masked: bool = False
    # The names that its origin lists. One that is not among `fields` was removed.
    listed: frozenset[str] = frozenset()
    # Input fields that it may hold under names which are not known.
    unplaced: frozenset[str] = frozenset()

    def with_fields(self, fields: Iterable[tuple[str, "SinkField"]]) -> "SinkField":
        found: dict[str, SinkField] = {}
        for name, field in fields:
            if name in found:
                raise NotDerivedError("the sink gives two fields one name")
            found[name] = field
        return self._replace(fields=found, is_whole=False, is_copy=False)

    def adding(self, fields: Mapping[str, "SinkField"]) -> "SinkField":
        return self.with_fields([*self.fields.items(), *fields.items()])

    def without(self, names: Iterable[str]) -> "SinkField":
        dropped = set(names)
        return self.with_fields(each for each in self.fields.items() if each[0] not in dropped)

    def only(self, names: Iterable[str]) -> "SinkField":
        kept = set(names)
        field = self.without(self.fields.keys() - kept)
        if self.origin is None and not kept <= self.fields.keys():
            return field  # Which input field has that name is not known.
        return field._replace(is_open=False, unplaced=frozenset())

    def renamed(self, rename: Callable[[str], str]) -> "SinkField":
        return self.with_fields((rename(name), field) for name, field in self.fields.items())

    def changing(
        self, names: Iterable[str], change: Callable[["SinkField"], "SinkField"]
    ) -> "SinkField":
        changed = {name: change(self.fields[name]) for name in names if name in self.fields}
        return self.with_fields({**self.fields, **changed}.items())

    def input_paths(self, name: str) -> list[str]:
        """The path in the input of its field of this name, even if the input may lack it."""
        if name in self.fields:
            return list(filter(None, [self.fields[name].origin]))
        is_traced = self.origin is not None and name not in self.listed and "." not in name
        return [_joined(self.origin or "", name)] if is_traced else []

    def origins(self) -> Iterator[str]:
        """The input fields that it holds. `a.` stands for the fields of `a` that are not listed."""
        if self.origin and self.is_whole:
            yield self.origin
            return
        yield from self.unlisted_origins()
        for field in self.fields.values():
            yield from field.origins()

    def unlisted_origins(self) -> frozenset[str]:
        """The origins of what it may hold beyond the listed `fields`."""
        return self.unplaced | ({f"{self.origin}."} if self.origin and self.is_open else set())


class Message(NamedTuple):
    """A Kafka record."""

    value: SinkField
    # None while it is the input's own key, of which nothing is known.
    key: SinkField | None = None
    # Input fields that may be written although the value does not show them, as from a header.
    unplaced: frozenset[str] = frozenset()
    # Input fields without which the sink fails.
    required: frozenset[str] = frozenset()
    # The value before any transform.
    original: SinkField = SinkField()

    def requiring(self, holder: SinkField, names: Iterable[str]) -> "Message":
        return self._replace(required=self.required.union(*map(holder.input_paths, names)))


class AbsentFieldError(NotDerivedError):
    """The sink fails, since the input lacks a field that it needs."""

    def __init__(self, cause: NotDerivedError, paths: Iterable[str]) -> None:
        super().__init__(*cause.args)
        self.paths = paths


class UnlistedError(Exception):
    """The sink names fields that an open record may have. Add `paths` to it, and start again."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def look_up(holder: SinkField, config: Config, key: str, names: Iterable[str]) -> list[str]:
    """Check names that the key gives for fields of `holder`, and return them."""
    names = list(names)
    absent = [config.checked(key, name, COLUMN_NAME) for name in names if name not in holder.fields]
    # A transform reads `a.b` as one name, so it must not be taken for the field b of a.
    unlisted = [name for name in absent if name not in holder.listed and "." not in name]
    if unlisted and holder.is_open and holder.origin is not None:
        raise UnlistedError([_joined(holder.origin, name) for name in unlisted])
    return names


def named_fields(holder: SinkField, config: Config, key: str) -> list[str]:
    """The names in a key that lists fields of `holder`."""
    return look_up(holder, config, key, config.items(key))


def with_paths(record: Record, paths: Iterable[str]) -> Record:
    """The record with those of the paths that it may have, and with what holds them."""
    grown = record._replace(columns=(columns := dict(record.columns)))
    for path in paths:
        if path in columns or grown.lacks(path):
            continue
        for name in (path, *holders(path)):
            if name in columns:
                break
            columns[name] = Column(name, parent=name.rpartition(".")[0] or None)
    return grown


def input_value(record: Record) -> SinkField:
    members: dict[str, list[Column]] = {}
    for column in record.columns.values():
        if not column.is_proctime:
            members.setdefault(column.parent or "", []).append(column)

    def field(path: str, shape: Shape, is_closed: bool, depth: int) -> SinkField:
        if depth > _MAX_DEPTH:
            raise NotDerivedError(f"an input's fields are nested over {_MAX_DEPTH} deep")
        fields = {
            each.name.removeprefix(f"{path}." if path else ""): field(
                each.name, _shape(each, each.name in members), each.is_closed, depth + 1
            )
            for each in members.get(path, ())
        }
        return SinkField(path, fields, shape, not is_closed, True, True, listed=frozenset(fields))

    return field("", "struct", record.is_closed, 0)


def _shape(column: Column, has_fields: bool) -> Shape:
    if parsed := column.type and flink_types.parse(column.type):
        return _SHAPES.get(parsed.kind, "other")
    return "struct" if has_fields else "other" if column.is_closed else "unknown"


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name

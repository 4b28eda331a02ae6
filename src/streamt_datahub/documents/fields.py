"""Typed access to YAML mappings. Every fault becomes an error that says where and why."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from streamt_datahub.base.errors import Diagnostic, ExportError, Place, error_at, general_warning
from streamt_datahub.base.text import (
    FLAW_WORDING,
    description_flaw,
    escape,
    has_invisible_character,
    intended_key,
    name_flaw,
)
from streamt_datahub.documents.yaml_reader import (
    ODD_INDENT,
    ODD_SPACES,
    Node,
    TypedText,
    Unreadable,
)


class Keys(NamedTuple):
    """A mapping's keys. Those in `read` can change the export, and `known` has them all."""

    read: tuple[str, ...]
    known: frozenset[str]


def keys_of(read: str, unread: str = "") -> Keys:
    return Keys(tuple(read.split()), frozenset(f"{read} {unread}".split()))


Choice = TypeVar("Choice", bound=str)

_SHAPES = {str: "text", list: "a list", dict: "a mapping", type(None): "empty"}
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")
_UNKNOWN_KEY = "an unknown key is ignored; --verbose gives its file and line"
_INVISIBLE = "holds an invisible character or a no-break space, so it will not match; retype it"
_FOLDED_NAME = (
    "a name runs on into the next line, which YAML joins to it; check that line's colon and "
    "indentation"
)
# Merges can give every mapping thousands of unknown keys, and they share one warning.
_EXAMINED_UNKNOWN_KEYS = 20


@dataclass(slots=True)
class Fields:
    """A mapping at `location`. Its warnings are reported at `declaration`, which holds it."""

    members: dict[str, Node]
    node: Node
    file: str
    location: str
    declaration: str
    warnings: list[Diagnostic]
    # No path leads into a list entry until it has a name, so its faults are the list's.
    is_nameless: bool = False

    @property
    def place(self) -> Place:
        return self.node.place(self.file)

    def place_of(self, key: str) -> Place:
        return self.members.get(key, self.node).place(self.file)

    def path(self, key: str) -> str:
        if self.is_nameless:
            return self.location
        return f"{self.location}/{key}" if self.location else key

    def error(self, key: str, problem: str) -> ExportError:
        """An error about one key's value, or about its absence."""
        return error_at(self.path(key), problem, self.place_of(key))

    def take_name(self, name: str) -> None:
        """Make a list's entry a declaration, with a location of its own."""
        self.location = self.declaration = f"{self.location}/{name}"
        self.is_nameless = False

    def warn(self, problem: str, node: Node, cause: str, subject: str = "") -> None:
        # Escaped, so that an invisible character in a name shows in JSON as it does on stderr.
        location = escape(self.location if self.is_nameless else self.declaration)
        self.warnings.append(
            general_warning(location, problem, node.place(self.file), cause, subject)
        )

    def check_keys(self, keys: Keys) -> None:
        """Refuse a misspelling of a key that is read, and warn of any other unknown key."""
        if keys.known.issuperset(self.members):
            return
        unknown = (key for key in self.members if key not in keys.known)
        for key in islice(unknown, _EXAMINED_UNKNOWN_KEYS):
            self.refuse_misspelling(key, keys.read)
            place = self.place_of(key)
            self.warnings.append(
                general_warning(self.declaration, _UNKNOWN_KEY, place, "unknown-key")
            )

    def refuse_misspelling(self, key: str, candidates: tuple[str, ...]) -> None:
        if key.startswith(ODD_SPACES):  # YAML takes them for part of the key, at the wrong depth.
            problem = ODD_INDENT
        elif meant := intended_key(key, candidates):
            problem = f"a key looks misspelt; did you mean '{meant}'?"
        else:
            return
        raise error_at(self.location or self.declaration, problem, self.place_of(key))

    def has(self, key: str) -> bool:
        return key in self.members and self.members[key].value is not None

    def holds_text(self, key: str) -> bool:
        return key in self.members and type(self.members[key].value) is str

    def get(self, key: str, shape: type, expected: str = "") -> Any:
        """The value, which must have this shape, or None if it is absent."""
        node = self.members.get(key)
        if node is None or node.value is None:
            return None
        if type(node.value) is not shape:
            raise self.error(key, shape_problem(key, node, expected or _SHAPES[shape]))
        return node.value

    def text(self, key: str) -> str | None:
        node = self.members.get(key)
        if node is None or node.value is None:
            return None
        if type(node.value) is not str:
            raise self.error(key, shape_problem(key, node, "text"))
        return node.value

    def name(self, key: str) -> str:
        """A required name or topic."""
        name = self.text(key)
        if name and name.isascii() and name.isprintable() and " " not in name:
            return name  # As nearly every name is.
        if name is None:
            raise self.error(key, f"{key} is required")
        if flaw := name_flaw(name):
            raise self.error(key, f"{key} {FLAW_WORDING[flaw]}{_block_hint(name)}")
        node = self.members[key]
        if has_invisible_character(name):
            self.warn(f"{key} {_INVISIBLE}", node, "invisible-character", key)
        if type(node) is TypedText and name not in node.typed:
            self.warn(_FOLDED_NAME, node, "folded-name")
            self.warnings[-1] = replace(self.warnings[-1], _is_folded_name=True)
        return name

    def description(self) -> str | None:
        text = self.text("description")
        if text is None or (text.isascii() and text.isprintable()):
            return text if text and not text.isspace() else None
        flaw = description_flaw(text)
        if flaw and flaw != "blank":
            problem = f"description {FLAW_WORDING[flaw]}; only tab, LF and CR are allowed"
            raise self.error("description", problem)
        return None if flaw else text

    def choice(self, key: str, choices: tuple[Choice, ...]) -> Choice | None:
        text = self.text(key)
        if text is None:
            return None
        if text not in choices:
            raise self.error(key, f"{key} must be one of {', '.join(choices)}")
        return choices[choices.index(text)]

    def boolean(self, key: str) -> bool | None:
        text = self.get(key, str, "true or false")
        if text is None:
            return None
        if text.lower() not in _TRUE + _FALSE:
            raise self.error(key, f"{key} must be true or false")
        return text.lower() in _TRUE

    def mapping(self, key: str, keys: Keys | None, expected: str = "") -> "Fields | None":
        """The mapping under a key, its own keys checked if `keys` is given."""
        members = self.get(key, dict, expected) if key in self.members else None
        if members is None:
            return None
        node = self.members[key]
        fields = Fields(members, node, self.file, self.path(key), self.declaration, self.warnings)
        if keys:
            fields.check_keys(keys)
        return fields

    def entries(self, key: str, example: str) -> list["Fields"]:
        """The mappings in the list under a key. `example` shows one, for the error."""
        location = self.path(key)
        entries = []
        for node in self.get(key, list, f"a list of entries such as '- {example}'") or ():
            if type(node.value) is not dict:
                expected = f"a mapping such as '- {example}'"
                problem = shape_problem(f"each entry of {key}", node, expected)
                raise error_at(location, problem, node.place(self.file))
            entries.append(
                Fields(node.value, node, self.file, location, self.declaration, self.warnings, True)
            )
        return entries


def root_fields(root: Node, file: str, declaration: str, warnings: list[Diagnostic]) -> Fields:
    """A file's top level, whose keys are locations of their own. An empty file has no keys."""
    members = {} if root.value is None else root.value
    if type(members) is not dict:
        example = {"env": "runtime"}.get(declaration, declaration)
        problem = shape_problem("the file", root, f"a mapping that starts '{example}:'")
        raise error_at(declaration, problem, root.place(file))
    return Fields(members, root, file, "", declaration, warnings)


@contextmanager
def errors_without_folded_names(warnings: list[Diagnostic]) -> Iterator[None]:
    """Replace any error by the warning of a name that runs on into the next line, if there is one.

    Errors quote names, and the line that YAML joined to a name may hold a secret.
    """
    try:
        yield
    except ExportError:
        for warning in warnings:
            if warning._is_folded_name:
                raise error_at(warning.location, warning.message, *warning._places) from None
        raise


def shape_problem(subject: str, node: Node, expected: str) -> str:
    if isinstance(node.value, Unreadable):
        return f"{subject} must be {expected}, but {node.value.problem}"
    return f"{subject} must be {expected}, but is {_SHAPES[type(node.value)]}"


def _block_hint(name: str) -> str:
    return ", the line feed at its end; after | or >, add a -" if name.endswith("\n") else ""


LIST_ENTRY = "-"

# Deeper than the blocks of any project go, so deeper than a mistake in indentation can land.
_DEPTH = 6


class Nested(NamedTuple):
    key: str
    node: Node
    siblings: dict[str, Node]
    # The keys that lead to the mapping that holds it, with LIST_ENTRY for a step into a list.
    path: tuple[str, ...]


def value_at(value: Any, *path: str) -> Any:
    """The value under these keys, or None if the path leads through anything but mappings."""
    for key in path:
        value = value[key].value if type(value) is dict and key in value else None
    return value


def find_nested(members: dict[str, Node], blocks: Set[str], wanted: Set[str]) -> list[Nested]:
    """Each of the `wanted` keys that stands anywhere under one of the keys in `blocks`."""
    found: list[Nested] = []
    for key, node in members.items():
        if key in blocks and type(node.value) is not str:
            _search(node.value, (key,), wanted, found)
    return found


def _search(value: object, path: tuple[str, ...], wanted: Set[str], found: list[Nested]) -> None:
    if len(path) > _DEPTH:
        return
    if type(value) is dict:
        for key, node in value.items():
            if key in wanted:
                found.append(Nested(key, node, value, path))
            if node.value and type(node.value) is not str:
                _search(node.value, (*path, key), wanted, found)
    elif type(value) is list:
        path = (*path, LIST_ENTRY)
        for node in value:
            if node.value and type(node.value) is not str:
                _search(node.value, path, wanted, found)

"""Turns YAML into Data, keeping only the keys and values that cannot be secrets."""

import re
from functools import lru_cache
from typing import Any

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.contents import Data, NamedList, Text, fingerprint
from streamt_datahub.columns import sql_digest
from streamt_datahub.documents.digests import digest_of
from streamt_datahub.documents.yaml_reader import Node, Unreadable
from streamt_datahub.project.keys import EXECUTORS, MATERIALIZATIONS

# No value beneath these keys is shown, whatever it is.
_PRIVATE_KEYS = frozenset(
    ("sink", "connector", "connections", "runtime", "deployment_state", "params", "variables")
)
_WORDS = frozenset(
    (
        *("true", "false", "none", "models", "all", "group", "user", "omit", "keep"),
        *("hash", "redact", "partial", "tokenize", "null", "managed", "external", "adopted"),
        *("avro", "json", "protobuf", "append", "upsert", "delete", "compact", "compact,delete"),
        *("schema", "sample", "continuous", "private", "protected"),
        *CLASSIFICATIONS,
        *EXECUTORS,
        *MATERIALIZATIONS,
    )
)
# The keys whose numbers are sizes and times. Any other number might be a PIN.
_MEASURE = re.compile(
    r"partitions|replication_factor|parallelism|min\.insync\.replicas|.*[._](?:ms|seconds|bytes)"
)
_NUMBER = re.compile(r"-?[0-9]{1,19}")
# A key is shown if it is made of words. A token or a URL that was pasted in its place is not.
_WORD = r"(?:[^\W\d_]{1,30}(?:[0-9]{1,3}[^\W\d_]{0,30})?|[0-9]{1,3})"
_KEY = re.compile(rf"_{{0,2}}{_WORD}(?:[._ -]{{1,2}}{_WORD}){{0,15}}")
_LISTS_OF_COLUMNS = ("columns", "fields")
_SQL_KEYS = ("sql", "where")
# Deeper than any key that has a meaning. Aliases can nest far deeper than Python can recurse.
_DEPTH = 12


class Redactor:
    """Converts the values of one project. What an alias repeats is converted once."""

    def __init__(self) -> None:
        # The value is kept, so that no other gets its id.
        self._converted: dict[tuple[int, str, bool, int], tuple[object, Data]] = {}

    def data(self, value: Any, key: str = "", is_private: bool = False, depth: int = 0) -> Data:
        """`key` is the one that holds the value, or its list."""
        if type(value) is str:
            return self._text(value, key, is_private)
        if value is None:
            return None
        if (seen := (id(value), key, is_private, depth)) not in self._converted:
            self._converted[seen] = value, self._container(value, key, is_private, depth + 1)
        return self._converted[seen][1]

    def _text(self, text: str, key: str, is_private: bool) -> Text:
        if is_private:
            return fingerprint(text)
        if key in _SQL_KEYS:
            return sql_digest(text)
        is_plain = text in _WORDS or (_NUMBER.fullmatch(text) and _MEASURE.fullmatch(key))
        return text if is_plain else fingerprint(text)

    def _container(self, value: Any, key: str, is_private: bool, depth: int) -> Data:
        if depth > _DEPTH or type(value) is Unreadable:
            return digest_of(value)
        if type(value) is dict:
            return self.members(value, is_private, depth)
        entries = tuple([self.data(node.value, key, is_private, depth) for node in value])
        names = _column_names(value) if key in _LISTS_OF_COLUMNS and not is_private else None
        return NamedList(names, dict(zip(names, entries, strict=True))) if names else entries

    def members(
        self, members: dict[str, Node], is_private: bool = False, depth: int = 0
    ) -> dict[Text, Data]:
        data: dict[Text, Data] = {}
        for key, node in members.items():
            # In { }, YAML makes a bare key of what follows a comma in an unquoted password.
            shown = fingerprint(key) if is_private and node.value is None else shown_key(key)
            is_within = is_private or key in _PRIVATE_KEYS or key.startswith("x-")
            data[shown] = self.data(node.value, key, is_within, depth)
        return data


@lru_cache(maxsize=4096)
def shown_key(key: str) -> Text:
    return key if _KEY.fullmatch(key) else fingerprint(key)


def _column_names(entries: list[Node]) -> tuple[Text, ...] | None:
    """The entries' names, if each has one of its own."""
    names = []
    for entry in entries:
        name = entry.value.get("name") if type(entry.value) is dict else None
        if name is None or type(name.value) is not str:
            return None
        names.append(shown_key(name.value))
    return tuple(names) if len(set(names)) == len(names) else None

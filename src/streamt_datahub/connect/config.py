"""Reads a connector's configuration as Kafka Connect does.

A configuration holds secrets, and a mistyped line can put one under any key. So a cause names keys
and never a value, and a value becomes part of a name only if it has the form of one.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from streamt_datahub.model import SinkRefusal

# No space, which is how YAML folds a line that is indented too far into the one above, and none of
# the characters that a URL or a property needs.
PLAIN_NAME = re.compile(r"[\w$-]+")
DOTTED_NAME = re.compile(r"[\w$.-]+")
COLUMN_NAME = re.compile(r"[@#]?[\w$.-]+")

_VARIABLE = re.compile(r"\$\{([^${}]*)\}")
# What Java's trim() removes.
_BLANKS = "".join(map(chr, range(33)))


class NotDerivedError(Exception):
    """The configuration does not determine the answer. The text says why, as a clause."""


class RefusedError(NotDerivedError):
    """There is no answer because Connect, the connector or the database refuses the sink."""

    def __init__(self, problem: str, refusal: SinkRefusal) -> None:
        super().__init__(problem)
        self.refusal = refusal


class Config(NamedTuple):
    """A connector's settings under `prefix`. A value that is not known raises NotDerivedError."""

    # A value that is not text is None.
    values: Mapping[str, str | None]
    variables: Mapping[str, str]
    prefix: str = ""
    # The key that is read in the place of each of these, for a connector that names it otherwise.
    own_keys: Mapping[str, str] = {}

    def under(self, prefix: str) -> "Config":
        return self._replace(prefix=self.prefix + prefix)

    def full_key(self, key: str) -> str:
        return self.own_keys.get(self.prefix + key, self.prefix + key)

    def has(self, key: str) -> bool:
        return self.full_key(key) in self.values

    def first(self, *keys: str) -> str:
        """The first of these keys that is set, for a setting that was renamed."""
        return next(filter(self.has, keys), keys[0])

    def error(self, key: str, problem: str) -> NotDerivedError:
        return NotDerivedError(f"{self.full_key(key)} {problem}")

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(lambda found: self.variables.get(found[1], found[0]), text)

    def template(self, key: str, default: str | None = None) -> str:
        """A value that may still hold ${...}. Without a default, it is required."""
        value = self.values.get(self.full_key(key), default or "")
        if value is None:
            raise self.error(key, "is not text")
        value = self.expand(value).strip(_BLANKS)
        if default is None and not value:
            raise self.error(key, "is missing or empty")
        return value

    def text(self, key: str, default: str | None = None, placeholder: str = "") -> str:
        """A value without ${...}, but for the connector's own `placeholder`."""
        value = self.template(key, default)
        if "${" in value.replace(placeholder, ""):
            raise self.error(key, "holds a ${...} variable that has no value under variables")
        return value

    def name(self, key: str, default: str | None = None, form: re.Pattern[str] = PLAIN_NAME) -> str:
        return self.checked(key, self.text(key, default), form)

    def checked(self, key: str, name: str, form: re.Pattern[str] = PLAIN_NAME) -> str:
        """A name that was taken from the key's value, if it has the form of one."""
        if not form.fullmatch(name):
            raise self.error(key, "does not give a plain name")
        return name

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.text(key, str(default)).lower()
        if value not in ("true", "false"):
            raise self.error(key, "is neither true nor false")
        return value == "true"

    def items(self, key: str) -> list[str]:
        return list(filter(None, (each.strip(_BLANKS) for each in self.text(key, "").split(","))))

    def pairs(self, key: str, separator: str = ":") -> dict[str, str]:
        pairs = [[side.strip() for side in item.split(separator)] for item in self.items(key)]
        found = {pair[0]: pair[1] for pair in pairs if len(pair) == 2 and all(pair)}
        if len(found) != len(pairs):
            raise self.error(key, f"is not a list of from{separator}to, with each name once")
        return found

"""Seeded random Avro schemas, and the fields that a build lists for each."""

import itertools
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streamt_datahub import build

_SEED, _SCHEMAS, _DEPTH = 20260131, 300, 4
_FIELD_NAMES = ("id", "ID", "after", "items", "type", "key", "value", "_x", "string")
_SCALARS: list[Any] = [
    *("boolean", "int", "long", "double", "bytes", "string"),
    {"type": "long", "logicalType": "timestamp-millis"},
    {"type": "int", "logicalType": "date"},
]
_SETTINGS = "catalog_id: avro\nfabric: PROD\nschemas: all\navro_dir: schemas\n"


class _Generator:
    """Makes one schema, in which a named type may be used again, inside its own record too.

    The SDK's converter never ends on `["null", Self]` or on a second cut of one recursive type, and
    it cuts an optional record one level late. So no recursion has those forms.
    """

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._numbers = itertools.count()
        self._usable: list[str] = []
        # Each record that holds the present field, and whether it is optional.
        self._open: dict[str, bool] = {}

    def record(self, depth: int, is_optional: bool = False) -> Any:
        record = self._named("record")
        self._open[self._usable[-1]] = is_optional
        names = self._chance.sample(_FIELD_NAMES, self._chance.randint(1, 3))
        fields = [{"name": name, "type": self._any(depth)} for name in names]
        self._open.popitem()
        return record | {"fields": fields}

    def _named(self, kind: str) -> dict[str, Any]:
        name, namespace = f"T{next(self._numbers)}", self._chance.choice(("a", "a.b"))
        self._usable.append(f"{namespace}.{name}")
        return {"type": kind, "name": name, "namespace": namespace}

    def _reference(self, is_optional: bool) -> str:
        names = [
            n for n in self._usable if n not in self._open or not (is_optional or self._open[n])
        ]
        name = self._chance.choice(names or ["float"])
        if name in self._open:
            self._usable = [each for each in self._usable if each not in self._open]
        return name

    def _any(self, depth: int) -> Any:
        nested = ["record", "record", "array", "map"] if depth else []
        kinds = ["scalar", "enum", "fixed", "name", *nested]
        if self._chance.random() < 0.6:
            return self._one(self._chance.choice(kinds), depth, False)
        # A reference comes first, so that it cannot name a type which this union defines.
        kinds = sorted(
            self._chance.sample(kinds, self._chance.choice((1, 1, 2, 3))),
            key=lambda kind: kind != "name",
        )
        is_nullable = len(kinds) == 1 or self._chance.random() < 0.5
        branches = [self._one(kind, depth, len(kinds) == 1) for kind in kinds]
        if is_nullable:
            branches.insert(self._chance.randint(0, len(branches)), "null")
        return branches

    def _one(self, kind: str, depth: int, is_optional: bool) -> Any:
        match kind:
            case "record":
                return self.record(depth - 1, is_optional)
            case "array":
                return {"type": kind, "items": self._any(depth - 1)}
            case "map":
                return {"type": kind, "values": self._any(depth - 1)}
            case "enum":
                return self._named(kind) | {"symbols": ["A"]}
            case "fixed":
                return self._named(kind) | {"size": 4}
        return self._reference(is_optional) if kind == "name" else self._chance.choice(_SCALARS)


def answers() -> Iterator[dict[str, Any]]:
    """Give each schema with the paths of the fields that a build writes for it."""
    chance = random.Random(_SEED)
    schemas = {f"t{number}": _Generator(chance).record(_DEPTH) for number in range(_SCHEMAS)}
    sources = [{"name": name, "topic": name, "schema": {"format": "avro"}} for name in schemas]
    files = {f"schemas/{name}-value.avsc": json.dumps(each) for name, each in schemas.items()}
    files["stream_project.yml"] = json.dumps({"project": {"name": "avro"}, "sources": sources})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schemas").mkdir()
        for name, text in (files | {"datahub.yml": _SETTINGS}).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        proposals = build(folder).proposals
    written = (
        each["aspect"]["json"] for each in proposals if each["aspectName"] == "schemaMetadata"
    )
    fields = {each["schemaName"]: each["fields"] for each in written}
    for name, schema in schemas.items():
        yield {"schema": schema, "paths": [each["fieldPath"] for each in fields.get(name, [])]}

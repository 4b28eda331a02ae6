"""Generates the inputs whose cost could grow faster than their size, each with its command."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
_SOURCE = '{{ source("raw") }}'


class Shape(NamedTuple):
    # Its text, with a place for the size.
    task: str
    size: int
    # Writes an input of a size into a folder, and gives the words after `streamt datahub`.
    write: Callable[[Path, int], list[str | Path]]
    status: int = 0


def _write(folder: Path, source: Json, models: list[Json], sinks: tuple[str, ...] = ()) -> Path:
    """Write a project with one source, `raw`, and a sink to S3 for each model in `sinks`."""
    config = {"connector": "s3-sink", "config": {"s3.bucket.name": "lake"}}
    project = {
        "project": {"name": "shape"},
        "sources": [{"name": "raw", "topic": "raw", **source}],
        "models": [
            *({"materialized": "flink", **each} for each in models),
            *({"name": f"{name}_store", "from": name, "sink": config} for name in sinks),
        ],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stream_project.yml").write_text(json.dumps(project, indent=1), encoding="utf-8")
    return folder


def _names(count: int, prefix: str = "c") -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


def _classified_model(folder: Path, columns: int, has_sink: bool) -> Path:
    names = _names(columns)
    model = {
        "name": "wide",
        "sql": f"SELECT {', '.join(names)} FROM {_SOURCE}",
        "security": {"classification": dict.fromkeys(names, "sensitive")},
    }
    source = {"columns": [{"name": name, "type": "STRING"} for name in names]}
    return _write(folder, source, [model], ("wide",) * has_sink)


def _diff_of_classified_columns(folder: Path, columns: int) -> list[str | Path]:
    old = _classified_model(folder / "old", columns, has_sink=False)
    new = _classified_model(folder / "new", columns, has_sink=True)
    return ["diff", old, new, "--fail-on", "sensitive"]


def _impact_of_classified_columns(folder: Path, columns: int) -> list[str | Path]:
    return ["impact", _classified_model(folder, columns, has_sink=True), "--classified"]


def _check_of_missing_columns(folder: Path, columns: int) -> list[str | Path]:
    names, missing = _names(columns), _names(columns, "d")
    models = [
        {"name": "wide", "sql": f"SELECT {', '.join(names)} FROM {_SOURCE}"},
        {"name": "reader", "sql": f'SELECT {", ".join(missing)} FROM {{{{ ref("wide") }}}}'},
    ]
    source = {"columns": [{"name": name, "type": "STRING"} for name in names]}
    return ["check", _write(folder, source, models)]


def _impact_along_a_chain(folder: Path, length: int) -> list[str | Path]:
    names = _names(length, "m")
    inputs = [_SOURCE, *(f'{{{{ ref("{name}") }}}}' for name in names[:-1])]
    models = [
        {"name": name, "sql": f"SELECT id, ssn FROM {table}"}
        for name, table in zip(names, inputs, strict=True)
    ]
    source = {"columns": [{"name": "id"}, {"name": "ssn", "classification": "sensitive"}]}
    return ["impact", _write(folder, source, models, (names[-1],)), "--classified"]


def _check_of_an_avro_record(folder: Path, fields: int) -> list[str | Path]:
    listed = [{"name": name, "type": "string"} for name in _names(fields)]
    definition = json.dumps({"type": "record", "name": "Wide", "fields": listed})
    return ["check", _write(folder, {"schema": {"definition": definition}}, [])]


SHAPES = {
    "classified-diff": Shape(
        "Diff a model with {:,} classified columns", 5_000, _diff_of_classified_columns, 1
    ),
    "classified-impact": Shape(
        "Follow {:,} classified columns", 5_000, _impact_of_classified_columns
    ),
    "missing-columns": Shape("Check {:,} missing columns", 5_000, _check_of_missing_columns, 1),
    "chain": Shape("Follow a class along a chain of {:,}", 10_000, _impact_along_a_chain),
    "avro-record": Shape("Check an Avro record of {:,} fields", 50_000, _check_of_an_avro_record),
}

"""The tables of the statements in statements/, and how an expectation is written there.

A statement is one line. The next is indented, and holds `unknown` and part of the cause, or the
state, each output as `name=table.column,...`, and after a `|` the columns that are only read.
After a `;` stands part of the warning for a name that is not resolved.
They are model-labelled; the Flink oracle checks each that is not `unknown`.
"""

import re
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.errors import Place
from streamt_datahub.catalog import Process
from streamt_datahub.columns import Topic, trace_workspace
from streamt_datahub.details import Declaration, Mask, Query
from streamt_datahub.model import Column, DatasetId
from streamt_datahub.project.sql import find_placeholders

PLACE = Place("stream_project.yml")
STATEMENT_FILES = sorted((Path(__file__).parent / "statements").glob("*.txt"))
TABLES = {
    "t": {
        "id": "INT",
        "a": "INT",
        "b": "INT",
        "s": "STRING",
        "ts": "TIMESTAMP(3)",
        "pt": "PROCTIME",
    },
    "u": {"id": "INT", "c": "INT", "d": "STRING", "uts": "TIMESTAMP(3)"},
    "v": {"c": "INT", "e": "INT"},
    "n": {
        "r": "ROW<x INT, deep ROW<z INT>>",
        "arr": "ARRAY<INT>",
        "rs": "ARRAY<ROW<k STRING, w ROW<y INT>>>",
        "m": "MAP<STRING, INT>",
    },
    # Words that Flink does not reserve, or that another dialect does.
    "k": dict.fromkeys(
        ["key", "desc", "pi", "final", "returning", "first", "user", "A", "é"], "STRING"
    ),
}


def declare(columns):
    return [Column(name, kind, is_proctime=kind == "PROCTIME") for name, kind in columns.items()]


def query(sql, *inputs):
    """Bare names in the SQL become dependencies through placeholders in a comment."""
    sql += "\n-- " + " ".join(f"{{{{ ref('{name}') }}}}" for name in inputs)
    return Query(sql, find_placeholders(sql))


def topic(name, columns=(), sql=None, kind="flink", masks=(), schema=None, **declared):
    """A source, or with `sql` a model. In the SQL, `$name` is a placeholder."""
    if isinstance(sql, str):
        sql = re.sub(r"(?<=\s)\$(?!rowtime)(\w+)", r"{{ ref('\1') }}", sql)
        sql = Query(sql, find_placeholders(sql))
    columns = tuple(declare(columns) if isinstance(columns, dict) else columns)
    inputs = declared.pop("inputs", sql and tuple({each.dataset for each in sql.placeholders}))
    job = None if inputs is None else Process(name, kind, None, inputs, name, PLACE)
    masks = tuple(Mask(column, method, tuple(roles), PLACE) for column, method, *roles in masks)
    declaration = Declaration(not job, None, (), None, columns, {}, name, PLACE, columns, masks)
    return Topic(dataset(name), declaration._replace(**declared), job, sql, schema)


def dataset(name):
    return DatasetId("kafka", name, "PROD")


def workspace(*projects, written=()):
    by_name = [{each.id.name: each for each in topics} for topics in projects]
    return trace_workspace(by_name, written)


def names(columns):
    return frozenset(f"{key.name}.{path}" for key, path in columns)


class Job(NamedTuple):
    state: str
    outputs: dict
    reads: frozenset
    cause: str | None = None


def summary(columns):
    edges = {output.path: names(origins) for output, origins in columns.edges.items()}
    return Job(columns.state, edges, names(columns.reads), columns.cause)


class Lineage(NamedTuple):
    jobs: dict
    known: dict


def trace_project(declared, queries):
    """One project's jobs, and the names in each topic's record."""
    topics = [topic(name, declared.get(name, ()), queries.get(name)) for name in declared | queries]
    [traced] = workspace(topics)
    jobs = {name: summary(columns) for name, columns in traced.jobs.items()}
    for warning in traced.warnings:
        if warning.code == "W901_COLUMN_LINEAGE_UNKNOWN":
            jobs[warning.location] = jobs[warning.location]._replace(cause=warning.message)
    return Lineage(jobs, {name: tuple(each.columns) for name, each in traced.records.items()})


def trace(sql, is_declared=True):
    declared = {name: columns if is_declared else [] for name, columns in TABLES.items()}
    return trace_project(declared, {"model": query(sql, *TABLES)})


def job(expectation):
    state, _, rest = expectation.strip().partition(" ")
    if state == "unknown":
        return Job(state, {}, frozenset(), rest)
    rest, _, cause = rest.partition(" ; ")
    listed, _, others = rest.partition("|")
    pairs = (output.split("=") for output in listed.split())
    outputs = {name: columns(origins) for name, origins in pairs}
    return Job(state, outputs, columns(others).union(*outputs.values()), cause or None)


def columns(text):
    return frozenset(text.replace(",", " ").split())


def statements(files=STATEMENT_FILES):
    """Each as (SQL, whether the tables are declared, the expected job)."""
    for file in files:
        lines = [line for line in file.read_text("utf-8").splitlines() if line and line[0] != "#"]
        for sql, expectation in zip(lines[::2], lines[1::2], strict=True):
            yield sql, file.stem != "undeclared", job(expectation)

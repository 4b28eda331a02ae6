"""The tables of the statements in statements/, and how an expectation is written there.

A statement is one line. The next is indented, and holds `unknown` and part of the cause, or the
state, each output as `name=table.column,...`, and after a `|` the columns that are only read.
The expectations are model-labelled; the Flink oracle checks each that is not `unknown`.
"""

from pathlib import Path

from streamt_datahub.columns import trace_columns
from streamt_datahub.columns.results import ColumnRef, JobColumns
from streamt_datahub.details import Query
from streamt_datahub.model import Column
from streamt_datahub.project.sql import find_placeholders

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


def trace(sql, is_declared=True):
    declared = {name: declare(columns) if is_declared else [] for name, columns in TABLES.items()}
    return trace_columns(declared, {"model": query(sql, *TABLES)})


def job(expectation):
    state, _, rest = expectation.strip().partition(" ")
    if state == "unknown":
        return JobColumns(state, {}, frozenset(), rest)
    listed, _, others = rest.partition("|")
    pairs = (output.split("=") for output in listed.split())
    outputs = {name: _columns(origins) for name, origins in pairs}
    return JobColumns(state, outputs, _columns(others).union(*outputs.values()))


def _columns(text):
    return frozenset(ColumnRef(*each.split(".")) for each in text.replace(",", " ").split())


def statements(files=STATEMENT_FILES):
    """Each as (SQL, whether the tables are declared, the expected job)."""
    for file in files:
        lines = [line for line in file.read_text("utf-8").splitlines() if line and line[0] != "#"]
        for sql, expectation in zip(lines[::2], lines[1::2], strict=True):
            yield sql, file.stem != "undeclared", job(expectation)

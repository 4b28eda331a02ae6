"""Writes the statements that streamt submits to Flink.

The types of a query's outputs are Flink's own, so streamt's faults in inferring them do not show.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from oracle.deploy.project import Declared, Model, source_columns
from oracle.flink.masks import with_masks
from oracle.flink.planner import quote

# The type of each column, in order.
Columns = dict[str, str]

FAILURES_TOPIC = "_streamt_test_failures"
NO_COLUMNS = {"_raw": "STRING"}
PROCTIME = "AS PROCTIME()"
_FAILURE_COLUMNS = {
    **dict.fromkeys(["test_name", "violation_type", "violation_details", "record"], "STRING"),
    "detected_at": "TIMESTAMP(3)",
}
_ACCEPTED_TYPES = {
    name: kind
    for kind, names in {
        "STRING": "string str text",
        "DOUBLE": "number numeric double float",
        "INT": "int integer",
        "BIGINT": "bigint long",
        "BOOLEAN": "boolean bool",
        "TIMESTAMP(3)": "timestamp datetime",
        "DATE": "date",
        "TIME": "time",
    }.items()
    for name in names.split()
}


class Table(NamedTuple):
    name: str
    topic: str
    columns: Columns
    constraint: str = ""  # A watermark or a primary key.
    is_upsert: bool = False

    def create(self, broker: str) -> str:
        lines = [f"{quote(name)} {kind}" for name, kind in self.columns.items()]
        options = {"topic": self.topic, "properties.bootstrap.servers": broker}
        if self.is_upsert:
            options |= {"connector": "upsert-kafka", "key.format": "json", "value.format": "json"}
        else:
            options |= {"connector": "kafka", "format": "json"}
            # streamt's jobs never end. Ours stop after the records that are there.
            options |= {
                "scan.startup.mode": "earliest-offset",
                "scan.bounded.mode": "latest-offset",
            }
        body = ", ".join(filter(None, [*lines, self.constraint]))
        settings = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
        return f"CREATE TABLE {self.name} ({body}) WITH ({settings})"

    def types(self) -> Columns:
        return {
            name: "TIMESTAMP_LTZ(3)" if kind == PROCTIME else kind
            for name, kind in self.columns.items()
        }


class Job(NamedTuple):
    inputs: list[Table]
    sink: Table
    query: str

    @property
    def insert(self) -> str:
        """It has no list of columns, so values land by position."""
        return f"INSERT INTO {self.sink.name}\n{self.query}"


def source_table(source: Declared) -> Table:
    event_time = source.get("event_time") or {}

    def definition(column: Declared) -> str:
        if column.get("proctime"):
            return PROCTIME
        if column["name"] == event_time.get("column"):
            return "TIMESTAMP(3)"
        return column.get("type") or "STRING"

    columns = {each["name"]: definition(each) for each in source_columns(source)}
    watermark = _watermark(event_time) if event_time else ""
    return Table(source["name"], source["topic"], columns or NO_COLUMNS, watermark)


def _watermark(event_time: Declared) -> str:
    column, settings = quote(event_time["column"]), event_time.get("watermark") or {}
    seconds = (settings.get("max_out_of_orderness_ms") or 5000) // 1000
    expression = {
        "custom": settings.get("expression") or column,
        "monotonously_increasing": column,
    }.get(settings.get("strategy", ""), f"{column} - INTERVAL '{seconds}' SECOND")
    return f"WATERMARK FOR {column} AS {expression}"


def model_job(model: Model, inputs: list[Table], outputs: Columns) -> Job:
    key = ", ".join(map(quote, model.declared.get("primary_key") or ()))
    sink = Table(
        re.sub(r"[.-]", "_", model.topic) + "_sink",
        model.topic,
        outputs,
        f"PRIMARY KEY ({key}) NOT ENFORCED" if key else "",
        is_upsert=(model.declared.get("flink") or {}).get("changelog_mode") == "upsert",
    )
    tables = {each.name: {"columns": each.types()} for each in inputs}
    return Job(inputs, sink, with_masks(model.sql, model.masks, tables))


def continuous_test_job(test: Declared, topic: str, columns: list[str]) -> Job | None:
    """The job that copies each offending value, unless no assertion is on a known column."""
    tested = Table(f"test_source_{test['name']}", topic, dict.fromkeys(columns, "STRING"))
    branches = [
        f"SELECT '{test['name']}', '{kind}', {quote(column)}, '', CURRENT_TIMESTAMP "
        f"FROM {tested.name} WHERE {condition}"
        for assertion in test.get("assertions") or ()
        for kind, settings in assertion.items()
        for column, condition in _violations(kind, settings, columns)
        if column in columns
    ]
    sink = Table(f"test_failures_{test['name']}", FAILURES_TOPIC, _FAILURE_COLUMNS)
    return Job([tested], sink, "\nUNION ALL\n".join(branches)) if branches else None


def _violations(
    kind: str, settings: Mapping[str, Any], columns: list[str]
) -> Iterator[tuple[str, str]]:
    """Each column that an assertion copies, with the condition on which it does."""
    column = settings.get("column", "")
    if kind == "not_null":
        yield from ((each, f"{quote(each)} IS NULL") for each in settings.get("columns", ()))
    elif kind == "accepted_values" and settings.get("values"):
        values = ", ".join(f"'{each}'" for each in settings["values"])
        yield column, f"{quote(column)} NOT IN ({values})"
    elif kind == "range":
        for bound, operator in ("min", "<"), ("max", ">"):
            if settings.get(bound) is not None:
                yield column, f"CAST({quote(column)} AS DOUBLE) {operator} {settings[bound]}"
    elif kind == "accepted_types":
        for each, name in settings.get("types", {}).items():
            if cast := _ACCEPTED_TYPES.get(name.lower()):
                value = quote(each)
                yield each, f"TRY_CAST({value} AS {cast}) IS NULL AND {value} IS NOT NULL"
    elif kind == "custom_sql" and settings.get("where") and columns:
        yield settings.get("detail_column", columns[0]), settings["where"]

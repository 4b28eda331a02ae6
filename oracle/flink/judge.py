"""Compares what is claimed of a project's columns with Flink's plans.

A project is {"tables": {name: table}, "models": [model]}, each model after its inputs. A model has:

    name, sql, inputs
    claim     {"state", "outputs": {name: [column]}, "reads": [column]}
    known     the columns that a partial claim speaks of
    needed    columns of `reads` without each of which Flink must refuse the query

A column is [table, name].
"""

import re
from collections.abc import Iterator
from typing import Any

from oracle.flink.planner import PROCTIME, Plan, Table

_UNNAMED = re.compile(r"EXPR\$\d+")


def judge(project: dict[str, Any], plan: Plan) -> list[str]:
    tables = dict(project["tables"])
    problems: list[str] = []
    for model in project["models"]:
        inputs = {name: tables[name] for name in model["inputs"]}
        answer = plan(inputs, model["sql"])
        if "objection" in answer:
            return [*problems, f"{model['name']}: rejected: {answer['objection']}"]
        columns = answer["columns"]
        # A model may be among the tables too, with the columns that its readers compute.
        computed = tables.get(model["name"], {}).get("columns", {})
        tables[model["name"]] = {
            "columns": {column["name"]: column["type"] for column in columns} | computed,
            "rowtime": next((column["name"] for column in columns if column["is_rowtime"]), None),
        }
        if model["claim"]["state"] != "unknown":
            found = [*_edges(model["claim"], columns), *_reads(model, inputs, plan)]
            problems += [f"{model['name']}: {problem}" for problem in found]
    return problems


def _edges(claim: dict[str, Any], columns: list[dict[str, Any]]) -> Iterator[str]:
    planned = {column["name"]: set(map(tuple, column["origins"])) for column in columns}
    claimed = {name: set(map(tuple, origins)) for name, origins in claim["outputs"].items()}
    for name, origins in claimed.items():
        if name not in planned or _UNNAMED.fullmatch(name):
            yield f"false output: {name}"
        elif origins - planned[name]:
            yield f"false edge: {name} from {sorted(origins - planned[name])}"
        elif origins != planned[name] and claim["state"] == "complete":
            yield f"missing edge: {name} from {sorted(planned[name] - origins)}"
    if claim["state"] == "complete":
        yield from (f"missing output: {name}" for name in planned if name not in claimed)


def _reads(model: dict[str, Any], inputs: dict[str, Table], plan: Plan) -> Iterator[str]:
    """A column is named if Flink objects to its absence."""
    reads = set(map(tuple, model["claim"]["reads"]))
    stored = {
        (name, column)
        for name, table in inputs.items()
        for column, kind in table["columns"].items()
        if kind != PROCTIME
    }
    yield from (f"false read: {column}" for column in sorted(reads - stored))
    # A partial claim says nothing of the columns that it does not know.
    known = stored if model["claim"]["state"] == "complete" else set(map(tuple, model["known"]))
    if (unread := known & stored - reads) and (objection := _without(unread, model, inputs, plan)):
        yield f"missing read: one of {sorted(unread)}: {objection}"
    for column in map(tuple, model["needed"]):
        if not _without({column}, model, inputs, plan):
            yield f"false read: {column}"


def _without(
    dropped: set[Any], model: dict[str, Any], inputs: dict[str, Table], plan: Plan
) -> str | None:
    tables = {
        name: table
        | {"columns": {c: kind for c, kind in table["columns"].items() if (name, c) not in dropped}}
        for name, table in inputs.items()
    }
    return plan(tables, model["sql"]).get("objection")

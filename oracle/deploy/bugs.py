"""Finds where a project could meet a bug that stops streamt's own deployment.

The statements that Flink plans here are free of those bugs, so the examples are held to this too.
It errs towards reporting: it knows only a few of the expressions whose types streamt infers.
"""

import re
from collections.abc import Iterator, Mapping

from oracle.deploy import select_lists
from oracle.deploy.project import Model, Project
from oracle.deploy.statements import Columns, source_table

# An item's outer tokens with spaces between them, and without its alias.
_INFERRED = re.compile(r"\*|(?:(\w+) \. )?[\w`]+|(?:CAST|COUNT|SUM|MIN|MAX) \( \)", re.I)
_REPRINTED_WRONGLY = re.compile(r"\b(DATE_FORMAT|TUMBLE|HOP|CUMULATE|SESSION|OVER)\s*\(", re.I)


def find(project: Project, outputs: Mapping[str, Columns]) -> Iterator[str]:
    """Name each bug with its model. `outputs` has the columns of each Flink model."""
    if outputs and not (project.declared.get("runtime") or {}).get("flink"):
        yield "validate needs runtime.flink"
    for name, model in project.models.items():
        if model.kind == "gateway":
            yield f"{name}: planning refuses a virtual topic's masks, and most of its filters"
        elif model.kind == "flink":
            inputs = [outputs.get(each) or _source(project, each) for each in model.inputs]
            found = [*_of_settings(model), *_of_items(model, inputs, outputs[name])]
            yield from (f"{name}: {bug}" for bug in found)


def _source(project: Project, name: str) -> Columns:
    return source_table(project.sources[name]).columns if name in project.sources else {}


def _of_settings(model: Model) -> Iterator[str]:
    if (model.declared.get("flink") or {}).get("changelog_mode") == "upsert":
        yield "upsert omits value.format"
    if {"redact", "partial"} & set(model.masks.values()):
        yield "redact and partial call REGEXP_REPLACE with one argument"
    if model.masks and _REPRINTED_WRONGLY.search(model.sql):
        yield "a mask reprints this query wrongly"
    if re.search(r"\bWITH\b", model.sql, re.I):
        yield "with WITH, the outputs may be taken from another SELECT"


def _of_items(model: Model, inputs: list[Columns], outputs: Columns) -> Iterator[str]:
    contract = (model.declared.get("contract") or {}).get("columns") or ()
    promised = {each["name"] for each in contract}
    for item in select_lists.items(select_lists.naming_branch(model.sql)):
        has_alias = len(item) > 2 and item[-2].upper() == "AS"
        expression, name = " ".join(item[:-2] if has_alias else item), item[-1].strip("`")
        inferred = _INFERRED.fullmatch(expression)
        is_field = inferred and any(inferred[1] in columns for columns in inputs)
        if expression.endswith(". *"):
            yield "t.* is taken for the columns of all inputs"
        elif expression == "*":
            continue
        elif name not in outputs:
            yield "an item with no name is left out"
        elif outputs[name] == "STRING":
            continue
        elif is_field or not inferred:
            yield f"{name} is typed STRING unless it is cast"
        elif name in promised and not expression.upper().startswith("CAST"):
            yield f"validate takes {name} for a STRING unless it is cast"

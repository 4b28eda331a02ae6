"""Plans the models of a workspace, and compares what is claimed of their columns with the plans.

A workspace is {"topics": {name: table}, "models": [model]}, each model after its inputs. A model is
planned against the columns that Flink gave its inputs, and has:

    topic     what it writes
    sql       with no placeholder
    inputs    {name in the SQL: topic}
    listed?   {name in the SQL: table}, for a source that declares its columns
    selected? {name in the SQL: [column]}, for a ref() to a virtual topic with a SELECT list
    masks?    {column: method}
    is_virtual?
    claim?    what is to be judged

With "wants_types", the verdict has the type of each column and field of each topic.

A claim has the keys below. A column is [name in the SQL, path], and an output is a path.

    state, is_refused
    whole        the origins that may stand for any of their fields, whose names are not known
    edges        {output: [column]}
    copied       the outputs whose fields each come from their origins' field of that name
    masked       the outputs that have no origin once each mask gives NULL
    types        {output: type or null}, for each output that is said to exist
    closed       the outputs that have no other fields than those of `types`; "" is the record
    reads        [column]
    known        the columns that a partial claim speaks of
    needed       the columns without each of which Flink must refuse the query
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from oracle.flink.masks import with_masks
from oracle.flink.planner import PROCTIME, Plan, Table, quote

Claim = dict[str, Any]
# A column or a field, as Planner.java describes it.
Field = dict[str, Any]
Column = tuple[str, str]

_UNNAMED = re.compile(r"EXPR\$\d+")


class Paths(NamedTuple):
    """A table's or a query's columns and fields, each with the path that holds it, or ""."""

    fields: dict[str, Field]
    parents: dict[str, str]

    def outwards(self, path: str) -> Iterator[str]:
        """The path, then what holds it."""
        while path:
            yield path
            path = self.parents.get(path, "")

    def inside(self, path: str) -> list[str]:
        """The path, and all that it holds."""
        return [each for each in self.fields if path in self.outwards(each)]


def judge(workspace: dict[str, Any], plan: Plan) -> dict[str, Any]:
    """The type of each path of each topic, and for each model Flink's objection and our problems.

    A model that Flink refuses writes no topic, and those downstream of it are left out.
    """
    topics, unplanned = dict(workspace["topics"]), set[str]()
    models: dict[str, dict[str, Any]] = {}
    for model in workspace["models"]:
        # A model's topic may be given too, with the columns that its readers compute.
        computed = topics.pop(model["topic"], {}).get("columns", {})
        if unplanned.intersection(model["inputs"].values()):
            unplanned.add(model["topic"])
            continue
        tables = {
            name: _table(topics[topic], model.get("listed", {}).get(name), plan)
            for name, topic in model["inputs"].items()
            if topic in topics
        }
        for name in tables.keys() & model.get("selected", {}).keys():
            types = tables[name]["columns"]
            kept = {each: types[each] for each in model["selected"][name] if each in types}
            tables[name] = {"columns": kept, "rowtime": None}
        sql = with_masks(model["sql"], model.get("masks", {}), tables, "is_virtual" in model)
        answer = {"objection": "an input has no topic"}
        if len(tables) == len(model["inputs"]):
            answer = plan(tables, sql)
        models[model["topic"]] = {"objection": answer.get("objection"), "problems": []}
        if "objection" in answer:
            unplanned.add(model["topic"])
            continue
        columns: Any = answer["columns"]
        topics[model["topic"]] = {
            "columns": {column["name"]: column["type"] for column in columns} | computed,
            "rowtime": next((column["name"] for column in columns if column["is_rowtime"]), None),
        }
        if "claim" in model:
            problems = _problems(model, sql, _paths(columns), tables, plan)
            models[model["topic"]]["problems"] = list(problems)
    types = {
        topic: {path: field["type"] for path, field in _described(table, plan).fields.items()}
        for topic, table in topics.items()
        if workspace.get("wants_types")
    }
    return {"models": models, "types": types}


def _table(topic: Table, listed: Table | None, plan: Plan) -> Table:
    """A declared list is the table, but what the topic lacks cannot be read from it."""
    if listed is None:
        return topic
    lacking = _described(listed, plan).fields.keys() - _described(topic, plan).fields.keys()
    return _without(listed, {p for p in lacking if listed["columns"].get(p) != PROCTIME}, plan)


def _problems(
    model: dict[str, Any], sql: str, outputs: Paths, tables: dict[str, Table], plan: Plan
) -> Iterator[str]:
    claim = model["claim"]
    if claim["is_refused"]:
        yield "false refusal"
    if claim["state"] == "unknown":
        return
    inputs = {name: _described(table, plan) for name, table in tables.items()}
    for path in claim["edges"]:
        if path not in outputs.fields or (_UNNAMED.fullmatch(path) and path not in sql):
            yield f"false output: {path}"
    yield from _edges(claim, outputs, inputs)
    yield from _types(claim, outputs, plan)
    yield from _reads(claim, sql, tables, inputs, plan)
    if claim["masked"]:
        nulls = dict.fromkeys(model.get("masks", {}), "null")
        blanked = _paths(plan(tables, with_masks(model["sql"], nulls, tables))["columns"]).fields
        yield from (f"false mask: {p}" for p in claim["masked"] if blanked.get(p, {}).get("most"))


def _edges(claim: Claim, outputs: Paths, inputs: dict[str, Paths]) -> Iterator[str]:
    """An origin stands for all that it holds, so `r` is false where the plan reads only `r.f`."""

    def expanded(columns: Iterable[Column]) -> set[Column]:
        return {
            (table, each)
            for table, path in columns
            for each in (table in inputs and inputs[table].inside(path)) or [path]
        }

    edges, whole = claim["edges"], [expanded([each]) for each in claim["whole"]]
    for path, field in outputs.fields.items():
        holder = next((each for each in outputs.outwards(path) if each in edges), None)
        if holder is None:
            if claim["state"] == "complete" and not outputs.parents[path]:
                yield f"missing output: {path}"
            continue
        rest = path.removeprefix(holder) if holder in claim["copied"] else ""
        claimed = expanded((table, origin + rest) for table, origin in edges[holder])
        most = set(map(tuple, field["most"]))
        most = most.union(*(each for each in whole if each & most))
        # Beside an origin whose fields are not known, a ROW's edge need not be split by field.
        if (path == holder or not whole) and claimed - most:
            yield f"false edge: {path} from {sorted(claimed - most)}"
        missing = set(map(tuple, field["least"])) - claimed
        is_by_field = any(f"{path}.{each['name']}" in edges for each in field["fields"])
        if missing and not is_by_field and claim["state"] == "complete":
            yield f"missing edge: {path} from {sorted(missing)}"


def _types(claim: Claim, outputs: Paths, plan: Plan) -> Iterator[str]:
    for path, claimed in claim["types"].items():
        if path not in outputs.fields:
            yield f"false column: {path}"
        elif claimed not in (None, planned := outputs.fields[path]["type"]):
            # Flink reads the claimed type, so that any spelling of it will do.
            read = plan({"t": {"columns": {"c": claimed}, "rowtime": None}}, "SELECT c FROM t")
            if [column["type"] for column in read.get("columns", ())] != [planned]:
                yield f"false type: {path} is {planned}, not {claimed}"
    for path, parent in outputs.parents.items():
        if parent in claim["closed"] and path not in claim["types"]:
            yield f"missing column: {path}"


def _reads(
    claim: Claim, sql: str, tables: dict[str, Table], inputs: dict[str, Paths], plan: Plan
) -> Iterator[str]:
    """A column or a field is read if Flink objects to its absence."""

    def objection(dropped: set[Column], keeps_width: bool = False) -> str | None:
        rest = {
            name: _without(
                table, {path for each, path in dropped if each == name}, plan, keeps_width
            )
            for name, table in tables.items()
        }
        return plan(rest, sql).get("objection")

    stored = {
        (name, path)
        for name, paths in inputs.items()
        for path in paths.fields
        if tables[name]["columns"].get(path) != PROCTIME
    }
    reads = set(map(tuple, claim["reads"]))
    yield from (f"false read: {column}" for column in sorted(reads - stored))
    touched = {
        (name, each)
        for name, path in reads & stored
        for each in (*inputs[name].outwards(path), *inputs[name].inside(path))
    }
    # A partial claim says nothing of the columns that it does not know.
    known = stored if claim["state"] == "complete" else set(map(tuple, claim["known"]))
    if (unread := known & stored - touched) and (found := objection(unread, keeps_width=True)):
        yield f"missing read: one of {sorted(unread)}: {found}"
    for column in map(tuple, claim["needed"]):
        # Flink takes a name that is no column for a ROW's field.
        namesakes = (path for _, path in stored if path.endswith(f".{column[1]}"))
        if not any(namesakes) and not objection({column}):
            yield f"false read: {column}"


def _described(table: Table, plan: Plan) -> Paths:
    return _paths(plan({"t": table}, "SELECT * FROM t").get("columns", []))


def _paths(fields: list[Field], parent: str = "") -> Paths:
    found = Paths({}, {})
    for field in fields:
        path = f"{parent}.{field['name']}" if parent else field["name"]
        inner = _paths(field["fields"], path)
        found.fields.update({path: field} | inner.fields)
        found.parents.update({path: parent} | inner.parents)
    return found


def _without(table: Table, dropped: set[str], plan: Plan, keeps_width: bool = False) -> Table:
    """Drop columns and fields. A ROW may keep its width, which a column list depends on."""

    def row(fields: Iterable[tuple[str, str]]) -> str:
        members = ", ".join(f"{quote(name)} {kind}" for name, kind in fields)
        return f"ROW<{members or '`a ROW needs a field` INT'}>"

    def pruned(path: str, field: Field) -> str:
        inner = {f"{path}.{each['name']}": each for each in field["fields"]}
        whole = row((each["name"], each["type"]) for each in inner.values())
        kept = row(
            ("not " * (p in dropped) + each["name"], pruned(p, each))
            for p, each in inner.items()
            if keeps_width or p not in dropped
        )
        return kept.join(field["type"].rsplit(whole, 1))

    fields = _described(table, plan).fields if dropped else {}
    columns = {
        name: pruned(name, fields[name]) if fields.get(name, {}).get("fields") else kind
        for name, kind in table["columns"].items()
        if name not in dropped
    }
    return table | {"columns": columns}

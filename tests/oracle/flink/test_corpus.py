"""Flink checks what we find in the examples, and in every valid case that claims columns."""

import re
from graphlib import CycleError

import pytest

from streamt_conformance.corpus import load_cases
from streamt_conformance.workspace import prepare
from streamt_datahub.model import Record
from streamt_datahub.project.details import environment_names
from streamt_datahub.workspace.load import find_projects, load_project
from streamt_datahub.workspace.resolve import resolve
from tests.oracle.flink.workspaces import claimed_models, judge, problems, table
from tests.oracle.support import ROOT

# The cases that Apache Flink cannot plan, and why.
LEFT_OUT = {
    "valid/lineage-deployed/rowtime": "a system column of Confluent's Flink",
    "valid/lineage-fields/table-function": "a user's function",
    "valid/lineage-types/not-certain": "a user's function",
    "valid/lineage-neighbours/two-writers": "a topic with two schemas",
    "valid/lineage-views/both-in-one-job": "one topic with two lists of columns in one query",
}
CASES = {
    case.id: case
    for case in load_cases(ROOT / "fixtures", ["valid/*"])
    if case.id not in LEFT_OUT
    and any(
        "columns" in job and job["columns"]["state"] != "unknown"
        for job in case.claims.get("jobs", {}).values()
    )
}
EXAMPLES = {f"examples/{each.name}": each for each in ROOT.glob("examples/*") if each.is_dir()}
# Flink needs a type for each column, and most projects declare none. If it rejects a new case for
# its types, declare them there.
GUESSES = {
    "TIMESTAMP(3)": "ts|.*_at|.rowtime",
    "BOOLEAN": "paid|is_.*",
    "DOUBLE": "reading|weight_.*|.*_cents|.*_bps",
}
# Columns that a case leaves undeclared on purpose, and that cannot be guessed.
ADDED = {
    "valid/columns-subqueries/inner-or-outer-undeclared": ("fines.v1", {"paid": "BOOLEAN"}),
    "valid/schemas/ambiguous-model-shows-certain-names": ("docks.v1", {"city": "STRING"}),
    "valid/lineage-fields/ambiguous-name": ("scores", {"score": "INT"}),
    # UNNEST takes a ROW of one field for that field.
    "valid/lineage-fields/unnest": ("carts", {"xs": "ARRAY<ROW<k STRING, other INT>>"}),
    "valid/columns-nested/field-declared-on-model": (
        "rides.v1",
        {"bike": "ROW<maker STRING, gears INT>"},
    ),
    "valid/columns-sets/filter-over-union-of-stars": ("tours.v1", {"kind": "STRING"}),
}
# Flink folds these expressions to less than they name, and we go by the text.
FOLDED = {
    "valid/columns-aggregates/count-of-not-null": "trips from [('rides', 'id')]",
    "valid/columns-expressions/dead-case-arm": "due from [('rides', 'tip')]",
}


def workspace(folder, env=None):
    """The projects in a folder, resolved together."""
    projects = [
        load_project(path, env or min(environment_names(folder / path) or [None]))
        for path in find_projects([str(folder)])
    ]
    pipelines = resolve(projects, [], "project")
    try:
        models = claimed_models(projects, pipelines)
    except CycleError:  # Flink cannot give columns to models that read each other.
        models = []
    sql = " ".join(model["sql"] for model in models)
    found = topics(projects, pipelines, models, sql)
    add_declared_lists(projects, pipelines, models, sql)
    return {"topics": found, "models": models}


def topics(projects, pipelines, models, sql):
    """A table for each topic, with all that is declared of it or read from it."""
    paths, types, times = {}, {}, {}
    for project, pipeline in zip(projects, pipelines, strict=True):
        for key, dataset in pipeline.datasets.items():
            if dataset.name not in project.homes or dataset.kind == "destination":
                continue
            declared = project.details.declarations[dataset.name]
            schema = project.schemas.get(dataset.name)
            columns = ((schema and schema.record) or Record()).columns.values()
            types.setdefault(key.name, {}).update(declared_types(columns, declared))
            times[key.name] = times.get(key.name) or declared.event_time
            listed = [column.name for column in declared.listed if declared.is_source]
            paths.setdefault(key.name, []).extend([*listed, *dataset.record.columns])
    for job in (job for each in pipelines for job in each.jobs.values() if job.own_topic):
        for column in sorted(job.columns.reads | job.columns.named if job.columns else ()):
            paths[column.dataset.name].append(column.path)
    for model in reversed(models):
        if model["claim"]["state"] != "unknown":
            # A column behind a star is in one of the inputs, and any will do.
            edges = model["claim"]["edges"]
            hidden = [
                p for p in paths[model["topic"]] if edges.keys().isdisjoint([p, p.split(".")[0]])
            ]
            for topic in list(model["inputs"].values())[: model["claim"]["state"] == "partial"]:
                paths[topic] += hidden
            paths[model["topic"]] = []
    return {key: table(typed(paths[key], types[key], sql), times[key]) for key in paths}


def add_declared_lists(projects, pipelines, models, sql):
    by_topic = {model["topic"]: model for model in models}
    for project, pipeline in zip(projects, pipelines, strict=True):
        for job in pipeline.jobs.values():
            for key in job.inputs if job.kind == "flink" and job.own_topic.name in by_topic else ():
                name = pipeline.views_read(job, key)[0].name
                declared = project.details.declarations[name]
                if declared.is_source and declared.listed:
                    names = [column.name for column in declared.listed]
                    fields = [c.path for c in job.columns.reads if c.path.split(".")[0] in names]
                    columns = typed([*names, *fields], declared_types([], declared), sql)
                    listed = by_topic[job.own_topic.name].setdefault("listed", {})
                    listed[name] = table(columns, declared.event_time)
                # The table's watermark needs the event time, even if the query does not.
                claim = by_topic[job.own_topic.name]["claim"]
                claim["needed"] = [c for c in claim["needed"] if c != (name, declared.event_time)]


def declared_types(schema, declared):
    columns = (*schema, *declared.columns, *declared.listed)
    types = {column.name: column.type for column in columns if column.type and not column.parent}
    types |= {declared.event_time: "TIMESTAMP(3)"} if declared.event_time else {}
    return types | {column.name: "PROCTIME" for column in columns if column.is_proctime}


def typed(paths, types, sql):
    """The type of each column: as declared, or else guessed from its name and its fields."""
    fields = {}
    for path in paths:
        name, _, rest = (
            (path, "", "") if path in types or f"`{path}`" in sql else path.partition(".")
        )
        fields.setdefault(name, []).extend([rest] if rest else [])
    found = {name: types.get(name) or guess(name, inner, sql) for name, inner in fields.items()}
    return found | {name: kind for name, kind in types.items() if kind == "PROCTIME"}


def guess(name, fields, sql):
    kind = next((kind for kind, names in GUESSES.items() if re.fullmatch(names, name)), "STRING")
    if fields:
        kind = f"ROW<{', '.join(f'`{n}` {each}' for n, each in typed(fields, {}, sql).items())}>"
    name = re.escape(name)
    if re.search(rf"\b{name}\['", sql):
        return f"MAP<STRING, {kind}>"
    return f"ARRAY<{kind}>" if re.search(rf"UNNEST\(([\w.]+\.)?{name}\)|\b{name}\[", sql) else kind


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    found = {name: workspace(folder) for name, folder in EXAMPLES.items()}
    for name, case in CASES.items():
        prepare(case, folder := tmp_path_factory.mktemp("case"))
        found[name] = workspace(folder, case.options.get("env"))
        if name in ADDED:
            found[name]["topics"][ADDED[name][0]]["columns"] |= ADDED[name][1]
    verdicts = judge(tmp_path_factory.mktemp("corpus"), found)
    return {name: problems(each, verdicts[name]) for name, each in found.items()}


@pytest.mark.parametrize("name", [*CASES, *sorted(EXAMPLES)])
def test_flink_agrees(judged, name):
    edge = FOLDED.get(name)
    assert judged[name] == ([f"false edge: {edge}"] if edge else [])

"""Puts what we find in project folders in the form that oracle/flink/judge.py describes."""

import json
import os
import re
import subprocess
from graphlib import TopologicalSorter

from streamt_datahub.workspace.load import load_project
from streamt_datahub.workspace.resolve import resolve
from tests.oracle.support import ROOT

# Without a column, a star or NATURAL takes what is left, and a name may mean another table's.
# Flink does not look up the partition keys of SESSION at this stage.
_FLEXIBLE = re.compile(r"(SELECT|DISTINCT|[,.])\s*\*|NATURAL|^TABLE|SESSION\(\s*TABLE", re.I)
# These take a ROW's fields by position, so that the SQL does not name them.
_BY_POSITION = re.compile(r"UNNEST.*?\)[\w\s]*\(|AS ROW|UNION|INTERSECT", re.I | re.S)


def table(columns, rowtime=None):
    """By default the first timestamp is the event time."""
    times = (name for name, kind in columns.items() if re.match(r"TIMESTAMP\w*\([0-3]", kind, re.I))
    return {"columns": columns, "rowtime": rowtime or next(times, None)}


def write_project(folder, tables, declared, models):
    """Write and load a project of Flink models, each given as its SQL, inputs and masks."""
    sources = [{"name": name, "topic": name} for name in tables]
    for source in sources:
        if source["name"] in declared:
            source["columns"] = [
                {"name": name, **({"proctime": True} if kind == "PROCTIME" else {"type": kind})}
                for name, kind in tables[source["name"]].items()
            ]
    project = {"project": {"name": "p"}, "sources": sources, "models": []}
    for name, (sql, inputs, masks) in models.items():
        # A placeholder in a comment makes the bare name a dependency.
        calls = (f"{{{{ {'source' if each in tables else 'ref'}('{each}') }}}}" for each in inputs)
        model = {"name": name, "materialized": "flink", "sql": f"{sql}\n-- {' '.join(calls)}"}
        policies = [{"mask": {"column": key, "method": method}} for key, method in masks.items()]
        project["models"].append(model | ({"security": {"policies": policies}} if masks else {}))
    folder.mkdir(exist_ok=True)
    text = json.dumps(project, ensure_ascii=False)
    (folder / "stream_project.yml").write_text(text, encoding="utf-8")
    return load_project(str(folder), None)


def claimed_models(projects, pipelines):
    """Each model as streamt deploys it, with our claim, and after its inputs."""
    models = {}
    for project, pipeline in zip(projects, pipelines, strict=True):
        for job in pipeline.jobs.values():
            if job.columns and (job.kind == "gateway" or job.name in project.details.queries):
                names = {key: pipeline.views_read(job, key)[0].name for key in job.inputs}
                model = {"topic": job.own_topic.name, "inputs": {names[k]: k.name for k in names}}
                model |= _deployed(job, project.details, names)
                model["claim"] = _claim(job, pipeline, names, model["sql"])
                models[model["topic"]] = model
    order = TopologicalSorter({key: each["inputs"].values() for key, each in models.items()})
    return [models[topic] for topic in order.static_order() if topic in models]


def claimed_workspace(project, tables):
    """The workspace of a project from write_project."""
    models = claimed_models([project], resolve([project], [], "project"))
    return {"topics": {name: table(columns) for name, columns in tables.items()}, "models": models}


def _deployed(job, details, names):
    masks = details.declarations[job.name].masks
    if job.kind == "gateway":  # Its SELECT list does not run, and few masks keep a value from all.
        nulls = {each.column: "null" for each in masks if each.method == "null" and not each.roles}
        sql = f"SELECT * FROM `{names[job.inputs[0]]}`"
        return {"sql": sql, "masks": nulls, "is_virtual": True}
    sql, placeholders = details.queries[job.name]
    for start, end, dataset in reversed(placeholders):
        tick = "" if sql[start - 1 : start] == "`" else "`"
        sql = f"{sql[:start]}{tick}{dataset}{tick}{sql[end:]}"
    return {
        "sql": sql,
        "masks": {each.column: each.method for each in masks if job.kind == "flink"},
    }


def _claim(job, pipeline, names, sql):
    def pairs(columns):
        return sorted((names[column.dataset], column.path) for column in columns)

    found = job.columns
    writes = found.writes.columns
    known = [(names[key], path) for key in names for path in pipeline.datasets[key].record.columns]
    closed = [path for path, column in writes.items() if column.is_closed]
    origins = set().union(*found.edges.values())
    unknown = [each for each in origins if not _has_known_fields(each, pipeline)]
    return {
        "state": found.state,
        "is_refused": found.refusal is not None,
        "whole": pairs(unknown if _BY_POSITION.search(sql) else ()),
        "edges": {output.path: pairs(origins) for output, origins in found.edges.items()},
        "copied": sorted(output.path for output in found.copied),
        "masked": sorted(output.path for output in found.masked if job.kind != "gateway"),
        "types": {path: column.type for path, column in writes.items()},
        "closed": closed + [""] * found.writes.is_closed,
        "reads": pairs(found.reads),
        "known": known,
        "needed": _needed(pairs(found.reads), known, sql),
    }


def _has_known_fields(column, pipeline):
    known = pipeline.datasets[column.dataset].record.columns.get(column.path)
    return known and known.is_closed


def _needed(reads, known, sql):
    """The reads that nothing could stand in for, such as an outer query's column."""
    if _FLEXIBLE.search(sql):
        return []
    if len(re.findall("SELECT", sql, re.I)) == 1:
        return reads
    paths = [path for _, path in known]
    return [(name, path) for name, path in reads if paths.count(path) == 1]


def judge(folder, workspaces):
    """Flink's verdict on each workspace, by name."""
    question, report = folder / "workspaces.json", folder / "report.json"
    question.write_text(json.dumps(workspaces), encoding="utf-8")
    command = [os.environ["ORACLE_PYTHON"], "-m", "oracle.flink", question, report]
    subprocess.run(command, cwd=ROOT, check=True)
    verdicts = json.loads(report.read_bytes())
    assert verdicts.keys() == workspaces.keys()
    return verdicts


def problems(workspace, verdict):
    """What is wrong with a workspace's claims, such as that Flink refuses SQL that we accept."""
    found = []
    for model in workspace["models"]:
        claim, judged = model["claim"], verdict["models"].get(model["topic"])
        if judged and judged["objection"] and not claim["is_refused"]:
            found += [f"rejected: {judged['objection']}"] * (claim["state"] != "unknown")
        found += judged["problems"] if judged else []
    return found


def seeds(count):
    """The seeds of a random test. The environment can choose others, and more."""
    first = int(os.environ.get("FLINK_FIRST_SEED", "0"))
    return range(first, first + round(count * float(os.environ.get("FLINK_SCALE", "1"))))

"""Puts our claims in the form that oracle/flink/judge.py describes, and has them judged."""

import json
import os
import re
import subprocess

from tests.oracle.support import ROOT


def table(columns, rowtime=None):
    """By default the first timestamp is the event time."""
    times = (name for name, kind in columns.items() if kind.upper().startswith("TIMESTAMP"))
    return {"columns": columns, "rowtime": rowtime or next(times, None)}


def claim(job):
    outputs = {name: sorted(origins) for name, origins in job.outputs.items()}
    return {"state": job.state, "outputs": outputs, "reads": sorted(job.reads)}


def model(name, query, claimed, known):
    sql = query.sql
    for start, end, dataset in reversed(query.placeholders):
        tick = "" if sql[start - 1 : start] == "`" else "`"
        sql = f"{sql[:start]}{tick}{dataset}{tick}{sql[end:]}"
    inputs = sorted({placeholder.dataset for placeholder in query.placeholders})
    columns = [(dataset, column) for dataset in inputs for column in known[dataset]]
    # Without a column, a star or NATURAL takes what is left, and a name may mean another table's.
    # Flink does not look up the partition keys of SESSION at this stage.
    flexible = r"(SELECT|DISTINCT|[,.])\s*\*|NATURAL|^TABLE|SESSION\(\s*TABLE"
    is_flexible = re.search(flexible, sql, re.IGNORECASE)
    needed = [] if is_flexible else _unambiguous(claimed["reads"], columns, sql)
    return {
        "name": name,
        "sql": sql,
        "inputs": inputs,
        "claim": claimed,
        "known": columns,
        "needed": needed,
    }


def _unambiguous(reads, columns, sql):
    if len(re.findall("SELECT", sql, re.IGNORECASE)) == 1:
        return reads
    names = [name for _, name in columns]
    return [read for read in reads if names.count(read[1]) == 1]


def judge(folder, projects):
    """The problems that Flink finds, for each project by name."""
    question, report = folder / "projects.json", folder / "report.json"
    question.write_text(json.dumps(projects), encoding="utf-8")
    command = [os.environ["ORACLE_PYTHON"], "-m", "oracle.flink", question, report]
    subprocess.run(command, cwd=ROOT, check=True)
    problems = json.loads(report.read_bytes())
    assert problems.keys() == projects.keys()
    return problems

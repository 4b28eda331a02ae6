"""Flink checks the column claims of every valid build case, and what we find in the examples."""

import re
from graphlib import TopologicalSorter

import pytest

from streamt_conformance.corpus import load_cases
from streamt_conformance.workspace import prepare
from streamt_datahub.columns import trace_columns
from streamt_datahub.project.details import environment_names, load_details
from tests.oracle.flink.projects import claim, judge, model, table
from tests.oracle.support import ROOT

CASES = {
    case.id: case
    for case in load_cases(ROOT / "fixtures", ["valid/*"])
    if any(
        "columns" in job and job["columns"]["state"] != "unknown"
        for job in case.claims.get("jobs", {}).values()
    )
}
EXAMPLES = {
    file.parent.relative_to(ROOT).as_posix(): file.parent
    for file in sorted(ROOT.glob("examples/**/stream_project.yml"))
}
# Flink needs a type for each column, and most projects declare none. If it rejects a new case for
# its types, declare them there.
GUESSES = {
    "TIMESTAMP(3)": "ts|.*_at",
    "BOOLEAN": "paid|is_.*",
    "DOUBLE": "reading|weight_.*|.*_cents|.*_bps",
}
# Columns that a case leaves undeclared on purpose, and that cannot be guessed.
ADDED = {
    "valid/columns-nested/row-field-undeclared": ("rides", {"bike": "ROW<maker STRING>"}),
    "valid/columns-sets/filter-over-union-of-stars": ("tours", {"kind": "STRING"}),
}
# Flink folds these expressions to less than they name, and we go by the text.
FOLDED = {
    "valid/columns-aggregates/count-of-not-null": "trips from [('rides', 'id')]",
    "valid/columns-expressions/dead-case-arm": "due from [('rides', 'tip')]",
}


def project(folder, env=None, claims=None):
    names = environment_names(folder)
    _, details, _ = load_details(folder, names and (env or min(names)))
    declared = {name: each.columns for name, each in details.declarations.items()}
    jobs, known = trace_columns(declared, details.queries)
    claims = claims or {name: claim(job) for name, job in jobs.items()}
    planned = {
        name: model(name, query, {"outputs": {}, "reads": []} | claims[name], known)
        for name, query in details.queries.items()
        if claims[name]["state"] != "unknown"
    }
    # Without a column, Flink would take its name for a field of a ROW.
    rows = " ".join(column.type or "" for columns in declared.values() for column in columns)
    for each in planned.values():
        each["needed"] = [read for read in each["needed"] if f"{read[1]} " not in rows]
    order = list(TopologicalSorter({n: m["inputs"] for n, m in planned.items()}).static_order())
    columns = {name: list(known[name]) for name in order}
    for name in reversed(order):
        if name in planned:
            # A column behind two stars is in one of the inputs, and any will do.
            hidden = [each for each in columns.pop(name) if each not in claims[name]["outputs"]]
            for dataset in planned[name]["inputs"][:1]:
                columns[dataset] += hidden
    return {
        "tables": {name: table(typed(columns.get(name, []), declared[name])) for name in order},
        "models": [planned[name] for name in order if name in planned],
    }


def typed(names, declared):
    types = {column.name: column.type for column in declared}
    found = {name: types.get(name) or guess_type(name) for name in names}
    return found | {column.name: "PROCTIME" for column in declared if column.is_proctime}


def guess_type(name):
    return next((kind for kind, names in GUESSES.items() if re.fullmatch(names, name)), "STRING")


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    projects = {name: project(folder) for name, folder in EXAMPLES.items()}
    for name, case in CASES.items():
        folder = tmp_path_factory.mktemp("case")
        prepare(case, folder)
        claims = {job: each.get("columns") for job, each in case.claims["jobs"].items()}
        root = folder / case.options.get("project-dir", "project")
        projects[name] = project(root, case.options.get("env"), claims)
    for name, (dataset, columns) in ADDED.items():
        projects[name]["tables"][dataset]["columns"] |= columns
    return judge(tmp_path_factory.mktemp("corpus"), projects)


@pytest.mark.parametrize("name", [*CASES, *EXAMPLES])
def test_flink_agrees(problems, name):
    assert problems[name] == ([f"report: false edge: {FOLDED[name]}"] if name in FOLDED else [])

"""Flink plans every job of the examples and the tutorial, and refuses jobs that cannot run."""

import os
import re

import pytest
import yaml

from oracle.deploy import bugs
from oracle.deploy.ask import plan
from oracle.deploy.project import from_mapping, read_folders
from tests.oracle.support import ROOT

RIDES, VANS = '{{ source("rides") }}', '{{ ref("vans") }}'
HOURS = "TABLE(TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '1' HOUR))"
HOURLY = "SELECT COUNT(*) AS n FROM {} GROUP BY window_start, window_end"
TOTALS = f"SELECT van, SUM(km) AS km FROM {RIDES} GROUP BY van"
UPSERT = {"primary_key": ["van"], "flink": {"changelog_mode": "upsert"}}


def project(sql, **keys):
    types = {"van": "STRING", "km": "INT", "ts": "STRING", "stop": "ROW<n INT, town STRING>"}
    columns = [{"name": name, "type": kind} for name, kind in types.items()]
    return {
        "project": {"name": "p"},
        "runtime": {"flink": {"default": "main"}},
        "udfs": [{"name": "fare", "return_type": "INT"}],
        "sources": [
            {"name": "rides", "topic": "r", "columns": columns, "event_time": {"column": "ts"}},
            {"name": "bare", "topic": "b"},
            {"name": "order", "topic": "o", "columns": columns},
            {"name": "depots", "topic": "d", "columns": [{"name": "depot"}]},
        ],
        "models": [
            {"name": "m", "sql": sql, **keys},
            {"name": "vans", "sql": f"SELECT van FROM {RIDES}"},
            {"name": "times", "sql": f"SELECT ts FROM {RIDES}"},
        ],
    }


def masked(method):
    return {"security": {"policies": [{"mask": {"column": "van", "method": method}}]}}


# A project, and words of Flink's refusal.
REFUSALS = {
    "a window": (project(HOURLY.format(HOURS.format(RIDES))), None),
    "a window over a ref": (
        project(HOURLY.format(HOURS.format('{{ ref("times") }}'))),
        "time attribute",
    ),
    "updates": (project(TOTALS), "doesn't support consuming update"),
    "updates with upsert": (project(TOTALS, **UPSERT), None),
    "a key without upsert": (project(TOTALS, primary_key=["van"]), "PRIMARY KEY"),
    "no columns": (project('SELECT van FROM {{ source("bare") }}'), "'van' not found"),
    "a reserved name": (project('SELECT van FROM {{ source("order") }}'), 'Encountered "order"'),
    "a declared function": (project(f"SELECT fare(km) AS f FROM {RIDES}"), None),
    "another function": (project(f"SELECT fair(km) AS f FROM {RIDES}"), "No match found"),
    "a mask on no input": (
        project('SELECT depot AS van FROM {{ source("depots") }}', **masked("hash")),
        "'van' not found",
    ),
}
# A project, and the names that streamt gives its outputs.
NAMES = {
    "a star over a join": (
        project(f"SELECT * FROM {VANS} JOIN {{{{ source('depots') }}}} ON van = depot"),
        ["depot", "van"],
    ),
    "a star over a subquery": (
        project(f"SELECT * FROM (SELECT UPPER(van) AS loud, van FROM {VANS})"),
        ["van", "loud"],
    ),
    "branches in brackets": (
        project(" UNION ALL ".join(f"(SELECT van AS {name} FROM {RIDES})" for name in "abc")),
        ["c"],
    ),
    "two branches": (
        project(" UNION ALL ".join(f"SELECT van AS {name} FROM {RIDES}" for name in "ab")),
        ["a"],
    ),
    "three branches": (
        project(" UNION ALL ".join(f"SELECT van AS {name} FROM {RIDES}" for name in "abc")),
        ["c"],
    ),
}
# A project that plans here, and words of the bug that it would meet in streamt.
BUGS = {
    "a field": (project(f"SELECT stop.n FROM {RIDES}"), "n is typed STRING"),
    "a function": (project(f"SELECT ABS(km) AS n FROM {RIDES}"), "n is typed STRING"),
    "a table's star": (project(f"SELECT v.* FROM {VANS} v"), "t.*"),
    "no name": (project(f"SELECT UPPER(van) FROM {RIDES}"), "no name"),
    "upsert": (project(TOTALS, **UPSERT), "value.format"),
    "redact": (project(f"SELECT van FROM {RIDES}", **masked("redact")), "REGEXP_REPLACE"),
    "a contract": (
        project(f"SELECT km FROM {RIDES}", contract={"columns": [{"name": "km", "type": "INT"}]}),
        "validate takes km",
    ),
    "no runtime": (project(f"SELECT km FROM {RIDES}") | {"runtime": {}}, "runtime.flink"),
}


def tutorial_steps():
    """The tutorial's project, at first and after each edit of it."""
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    texts = [re.search(r"```yaml\n(.*?)```", page, re.S)[1]]
    for edit in re.findall(r"```diff\n(.*?)```", page, re.S):
        old, new = ("".join(re.findall(f"(?m)^[{sign}](.*\n)", edit)) for sign in "-+")
        if old in texts[-1]:
            texts.append(texts[-1].replace(old, new))
    assert len(texts) > 1
    return {f"tutorial, step {at}": yaml.safe_load(text) for at, text in enumerate(texts, 1)}


EXAMPLES = {f"examples/{each.name}": each for each in ROOT.glob("examples/*") if each.is_dir()}
EXAMPLES |= tutorial_steps()


@pytest.fixture(scope="module")
def planned():
    subjects = {name: each for name, (each, _) in (REFUSALS | NAMES | BUGS).items()}
    return plan(os.environ["ORACLE_PYTHON"], subjects | EXAMPLES)


def streamt_bugs(subject, verdicts):
    found = []
    for each in [from_mapping(subject)] if isinstance(subject, dict) else read_folders(subject):
        jobs = {name: verdicts.get(f"{each.name}/{name}") for name in each.models}
        found += bugs.find(each, {name: job["columns"] for name, job in jobs.items() if job})
    return found


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_job_of_an_example_plans_and_meets_no_bug_of_streamt(planned, name):
    assert len(planned[name]) >= 2
    assert {job: each for job, each in planned[name].items() if not each["plans"]} == {}
    assert streamt_bugs(EXAMPLES[name], planned[name]) == []


@pytest.mark.parametrize("name", REFUSALS)
def test_flink_refuses_what_cannot_run(planned, name):
    verdict, words = planned[name]["p/m"], REFUSALS[name][1]
    assert verdict["plans"] is (words is None), verdict
    assert (words or "") in (verdict["refusal"] or "")


@pytest.mark.parametrize("name", NAMES)
def test_outputs_have_the_names_that_streamt_gives_them(planned, name):
    verdict = planned[name]["p/m"]
    assert (verdict["plans"], list(verdict["columns"])) == (True, NAMES[name][1])


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_of_streamt_is_found(planned, name):
    subject, words = BUGS[name]
    [found] = streamt_bugs(subject, planned[name])
    assert words in found

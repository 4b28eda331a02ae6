"""Flink plans each job's whole INSERT. It must refuse what the gate calls a certain break."""

import json
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from oracle.deploy.ask import plan
from tests.oracle.flink.edits import edited
from tests.oracle.flink.streaming_queries import random_model
from tests.oracle.flink.workspaces import seeds
from tests.oracle.support import ROOT
from tests.review.streaming_statements import BASE, STATEMENTS, gate, project

VOCABULARY = ROOT / "src/streamt_datahub/columns/vocabulary.json"
# What Flink says, for each rule. It shows that a statement is refused for the cause that we give.
OBJECTIONS = {
    "syntax-error": "SQL parse failed",
    "reserved-word": "SQL parse failed",
    "unknown-function": "No match found for function",
    "invalid-sql": "SQL (parse|validation) failed|Unsupported call",
    "wrong-type": "Cannot apply|must be a condition|implicit type|Illegal mixing|cast from|"
    "Invalid (input|function call)",
    "ungrouped-column": "is not being grouped",
    "updating-query": "Table sink .* doesn't support consuming update",
    "no-time-attribute": "time.attribute|rowtime or proctime|OverAggregate|single time column",
    "cannot-stream": "support|more than one rowtime|must|only|requires|FETCH|same window|Greedy",
}


class Trial(NamedTuple):
    sql: str
    # The rules of the gate's findings, and Flink's words if it refuses the job.
    found: list
    refusal: str | None

    @property
    def is_certain(self):
        return any(not each.startswith(("may ", "declined-sql")) for each in self.found)

    @property
    def is_stopped(self):
        return self.is_certain or "declined-sql" in self.found


def real_queries():
    """Those of edited.sql and of the example, each as the project that it is in and its SQL."""
    text = re.sub("--.*", "", Path(__file__).with_name("edited.sql").read_text("utf-8"))
    queries = [(BASE, sql.strip()) for sql in text.split(";")[:-1]]
    for file in sorted((ROOT / "examples").rglob("stream_project.yml")):
        declared = yaml.safe_load(file.read_bytes())
        jobs = (each for each in declared["models"] if each.get("materialized") == "flink")
        queries += [(declared, each["sql"]) for each in jobs]
    return queries


def judged(folder, samples):
    """A Trial for each (project, model) of each sample, from one run of Flink."""
    projects = {}
    for sample, pairs in samples.items():
        for number, (declared, model) in enumerate(pairs):
            _, models = projects.setdefault(declared["project"]["name"], (declared, {}))
            models[f"{sample}{number}"] = model
    subjects = {name: project(models, base) for name, (base, models) in projects.items()}
    verdicts = plan(os.environ["ORACLE_PYTHON"], subjects)
    trials = {sample: [] for sample in samples}
    for key, (base, models) in projects.items():
        for name, found in gate(folder / key, models, base).items():
            verdict = verdicts[key][f"{key}/{name}"]
            assert verdict["plans"] is not None
            trial = Trial(models[name]["sql"], found, verdict["refusal"])
            trials[name.rstrip("0123456789")].append(trial)
    return trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    real = real_queries()

    def edit(chance):
        declared, sql = chance.choice(real)
        return declared, {"sql": edited(sql, chance)}

    stated = [sql for sql, rule in STATEMENTS.items() if rule == "none" or rule in OBJECTIONS]
    samples = {
        "stated": [(BASE, {"sql": sql}) for sql in stated],
        "real": [(declared, {"sql": sql}) for declared, sql in real],
        "edit": [edit(random.Random(seed)) for seed in seeds(1000)],
        "random": [(BASE, random_model(random.Random(seed))) for seed in seeds(150)],
    }
    return judged(tmp_path_factory.mktemp("streaming"), samples)


def summary(trials):
    """How many jobs there are of each verdict of Flink's and the gate's."""
    return Counter(
        (
            "refused" if each.refusal else "planned",
            "stopped" if each.is_stopped else "may break" if each.found else "passed",
        )
        for each in trials
    )


def test_flink_confirms_each_stated_finding_and_its_cause(trials):
    def is_confirmed(trial):
        if (rule := STATEMENTS[trial.sql]) == "none":
            return not trial.refusal
        return re.search(OBJECTIONS[rule], trial.refusal or "")

    assert {STATEMENTS[each.sql] for each in trials["stated"]} == {"none", *OBJECTIONS}
    assert [each for each in trials["stated"] if not is_confirmed(each)] == []


def test_the_real_queries_plan_and_pass(trials):
    assert [each for each in trials["real"] if each.found or each.refusal] == []
    assert any("ref(" in each.sql for each in trials["real"]), "the example's jobs are missing"


@pytest.mark.parametrize("sample", ["edit", "random"])
def test_flink_refuses_every_certain_break(trials, sample):
    assert [each for each in trials[sample] if each.is_certain and not each.refusal] == []
    assert summary(trials[sample])["planned", "passed"], "no job was sound"


def test_nine_in_ten_refused_edits_are_stopped(trials, capsys):
    refused = [each for each in trials["edit"] if each.refusal]
    # Most slips are syntax errors, so the floor also holds for the others alone.
    parsed = [each for each in refused if "SQL parse failed" not in each.refusal]
    with capsys.disabled():
        print("\nedits:", sorted(summary(trials["edit"]).items()))
        print("those that Flink parses:", sorted(summary(parsed).items()))
    for group in refused, parsed:
        missed = [each for each in group if not each.is_stopped]
        assert len(missed) <= len(group) / 10, missed


def test_few_refused_random_queries_pass_in_silence(trials, capsys):
    counts = summary(trials["random"])
    with capsys.disabled():
        print("\nrandom queries:", sorted(counts.items()))
    missed = [each for each in trials["random"] if each.refusal and not each.found]
    assert len(missed) <= sum(bool(each.refusal) for each in trials["random"]) / 20, missed
    # A gate that doubted everything would meet the two other bounds.
    assert counts["planned", "passed"] >= 3 * counts["planned", "may break"]
    assert counts["refused", "stopped"] >= 2 * counts["refused", "may break"]


def test_our_reserved_words_and_functions_are_those_of_this_flink(tmp_path):
    file = tmp_path / "vocabulary.json"
    command = [os.environ["ORACLE_PYTHON"], "-m", "oracle.flink.vocabulary", file]
    subprocess.run(command, cwd=ROOT, check=True)
    [(version, theirs)] = json.loads(file.read_bytes()).items()
    assert json.loads(VOCABULARY.read_bytes())[version] == theirs

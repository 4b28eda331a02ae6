"""Builds each Flink job of a project, and has Flink plan it."""

import re
from typing import Any, NamedTuple

from oracle.deploy import select_lists, statements
from oracle.deploy.flink import Flink, RefusalError
from oracle.deploy.project import Model, Project
from oracle.deploy.statements import Columns, Job, Table


class Verdict(NamedTuple):
    """What Flink says of a job. With neither a job nor a refusal, an input's query was refused."""

    job: Job | None = None
    refusal: RefusalError | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "plans": False if self.refusal else True if self.job else None,
            "stage": self.refusal and self.refusal.stage,
            "refusal": self.refusal and self.refusal.message,
            "columns": self.job and self.job.sink.columns,
        }


def plan(project: Project, flink: Flink) -> dict[str, Verdict]:
    """The verdict on each Flink model by its name, and on each continuous test as `test:NAME`."""
    functions = {
        each["name"]: each.get("return_type", "STRING")
        for each in project.declared.get("udfs") or ()
    }
    tables = {name: statements.source_table(each) for name, each in project.sources.items()}
    verdicts = {}

    def planned(job: Job) -> Verdict:
        try:
            flink.plan(job, functions)
        except RefusalError as refusal:
            return Verdict(job, refusal)
        return Verdict(job)

    for name, model in project.models.items():
        verdict = Verdict()
        if not model.sql:
            tables[name] = Table(name, model.topic, statements.NO_COLUMNS)
        elif all(each in tables for each in model.inputs):
            inputs = [tables[each] for each in model.inputs]
            try:
                outputs = _outputs(model, inputs, functions, flink)
            except RefusalError as refusal:
                verdict = Verdict(refusal=refusal)
            else:
                tables[name] = Table(name, model.topic, outputs)
                if model.kind == "flink":
                    verdict = planned(statements.model_job(model, inputs, outputs))
        if model.kind == "flink" and model.sql:
            verdicts[name] = verdict
    for test in project.declared.get("tests") or ():
        if test.get("type") == "continuous" and (tested := tables.get(test["model"])):
            job = statements.continuous_test_job(test, tested.topic, list(tested.columns))
            verdicts |= {f"test:{test['name']}": planned(job)} if job else {}
    return verdicts


def _outputs(model: Model, inputs: list[Table], functions: Columns, flink: Flink) -> Columns:
    """The columns that streamt gives the model's topic, which need not be in the query's order."""
    outputs = flink.describe(inputs, model.sql, functions)
    branch = select_lists.naming_branch(model.sql)
    if branch != model.sql:
        names = flink.describe(inputs, branch, functions)
        outputs = dict(zip(names, outputs.values(), strict=True))
    items, ordered = select_lists.items(branch), list(outputs)
    if items.count(["*"]) == 1 and not any(item[-2:] == [".", "*"] for item in items):
        start = items.index(["*"])
        starred = slice(start, start + len(outputs) - len(items) + 1)
        ordered[starred] = _as_streamt_lists(ordered[starred], inputs, branch)
    return {name: outputs[name] for name in ordered}


def _as_streamt_lists(starred: list[str], inputs: list[Table], sql: str) -> list[str]:
    """Order a star's columns: those of each input in turn, and then those that a subquery adds.

    Where that is another set of names, streamt's table does not fit the query. That is one of its
    bugs, so the query's own order stays.
    """
    added = [name for name in starred if re.search(rf"\b(?i:AS)\s+`?{re.escape(name)}\b", sql)]
    listed = dict.fromkeys([*(column for table in inputs for column in table.columns), *added])
    return list(listed) if listed.keys() == set(starred) else starred

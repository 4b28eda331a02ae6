"""Gathers what keeps a job from running, with the tables that streamt creates for its inputs."""

from __future__ import annotations

import re
from collections.abc import Callable

from streamt_datahub.columns import flaws, jobs
from streamt_datahub.columns.problems import Problem
from streamt_datahub.columns.scope import Findings
from streamt_datahub.columns.topics import TopicNode
from streamt_datahub.columns.vocabulary import ALWAYS_RESERVED, RESERVED
from streamt_datahub.model import ColumnRef


def deployment_problems(model: TopicNode, outcome: jobs.Resolution) -> list[Problem]:
    declared = model.topic.declared
    if not model.is_flink_job or (declared.settings and declared.settings.is_external):
        # streamt gives Flink none of this SQL, so all that counts is whether it can be read.
        is_declined = outcome.result is None
        return [e for e in model.parser_problems if e.kind == "syntax-error" and is_declined]
    problems = flaws.job_problems(model.parser_problems, outcome, declared, model.topic.udfs)
    findings = outcome.findings
    for name, node in model.inputs.items():
        if name.upper() in RESERVED or not re.fullmatch(r"(?!\d)[\w$]+", name):
            is_certain = name.upper() not in RESERVED - ALWAYS_RESERVED
            problems.append(Problem("unquoted-table", "", None, is_certain, name))
        if node.has_no_columns and node.topic.declared.event_time:
            problems.append(Problem("no-columns", "", None, name=name))
        problems += (
            Problem("unselected-column", name, findings.named[each], name=each.path)
            for each in sorted(_unselected(node, findings))
        )
    unlisted = set(filter(None, map(_unlisted_input(model), findings.named)))
    return problems + [Problem("no-columns", "", None, name=name) for name in sorted(unlisted)]


def _unselected(node: TopicNode, findings: Findings) -> set[ColumnRef]:
    """The columns of a model that a job names, and that streamt's table of it does not have."""
    if node.other_names:
        named = (each for each in findings.named if each not in findings.holders)
        missing = {each for each in named if each.path not in node.other_names}
    else:
        missing = findings.unselected if node.selected is not None else set()
    return {each for each in missing if each.dataset == node.dataset.id}


def _unlisted_input(model: TopicNode) -> Callable[[ColumnRef], str | None]:
    """For a column of a model's input, the source or model that should have listed it."""
    inputs = {node.dataset.id: (name, node) for name, node in model.inputs.items()}

    def cause(column: ColumnRef) -> str | None:
        name, node = inputs[column.dataset]
        if node.has_no_columns and column.path != "_raw":
            return name
        return node.unlisted_by.get(column.path)

    return cause


def unlisted_outputs(model: TopicNode) -> dict[str, str]:
    """A `*` passes on no more than streamt knows of. It takes a SELECT list as it is written."""
    result = model.outcome and model.outcome.result
    has_cause = any(each.has_no_columns or each.unlisted_by for each in model.inputs.values())
    if not (result and has_cause) or model.selected is not None:
        return {}
    cause = _unlisted_input(model)
    causes = ((each.name, cause(each.named)) for each in result.fields if each.named)
    return {name: found for name, found in causes if name and found}

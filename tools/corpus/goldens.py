"""Decides, case by case, whether an export may be written as the golden."""

import difflib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from streamt_conformance.corpus import Case, Level, Subcommand
from streamt_conformance.explain import decode_patch, printable
from streamt_conformance.exporter import Exporter
from streamt_conformance.lint import case_problems, golden_problems
from streamt_conformance.replay import STDOUT, check_case, observe
from streamt_conformance.streams import status_problems

# Case ID -> export, in; case ID -> problems, out.
Judge = Callable[[Mapping[str, bytes]], Mapping[str, list[str]]]


def write_goldens(
    cases: Sequence[Case],
    exporter: Exporter,
    judge: Judge | None,
    judge_events: Judge | None = None,
    *,
    overwrite: bool,
) -> int:
    """Write the goldens that pass every check, and return how many cases were refused."""
    trials = {case.id: _trial(case, exporter) for case in cases}
    verdicts: dict[str, list[str]] = {}
    for oracle, of_events in (judge, False), (judge_events, True):
        ids = [case.id for case in cases if (case.command is Subcommand.OPENLINEAGE) == of_events]
        if oracle and (exports := {key: export for key in ids if (export := trials[key][0])}):
            verdicts |= oracle(exports)
    refused = 0
    for case in cases:
        export, problems = trials[case.id]
        name = case.command.golden_file
        if export:
            problems += verdicts.get(case.id, ["the oracle gave no verdict"])
        change = []
        if case.golden is not None and export and export != case.golden and not problems:
            change = _difference(name, case.golden, export)
            if not overwrite:
                problems = [f"{name} would change; if that is meant, add --overwrite"]
        if problems:
            refused += 1
            outcome = "REFUSED"
        elif export is None:
            outcome = "checked"
        elif export == case.golden:
            outcome = "unchanged"
        else:
            (case.folder / name).write_bytes(export)
            outcome = "replaced" if change else "blessed"
        details = [line for problem in [*problems, *change] for line in problem.split("\n")]
        print(f"{outcome} {case.id}", *map(printable, details), sep="\n    ")
    return refused


def _trial(case: Case, exporter: Exporter) -> tuple[bytes | None, list[str]]:
    """Export a case, then hold every replay to that export and to what case.json says."""
    if problems := list(case_problems(case)):
        return None, problems
    export = None
    if case.valid:
        outcome = observe(case, exporter, STDOUT).outcome
        if problems := list(status_problems(case, Level.READER, outcome)):
            return None, problems
        export = outcome.stdout
        if problems := list(golden_problems(case, export)):
            return None, problems
    failure = check_case(replace(case, golden=export), exporter)
    return export, [f"{failure.replay}: {line}" for line in failure.problems] if failure else []


def _difference(name: str, old: bytes, new: bytes) -> list[str]:
    """All of it, unlike a failure's few lines: someone is about to vouch for each change."""
    before, after = (content.decode("utf-8", "replace") for content in (old, new))
    if _readable(name, before) != _readable(name, after):
        before, after = _readable(name, before), _readable(name, after)
    lines = before.split("\n"), after.split("\n")
    return list(difflib.unified_diff(*lines, name, "the export", lineterm=""))


def _readable(name: str, text: str) -> str:
    """Indent what the file has on one line: a patch's payload, or an event."""
    try:
        if name.endswith(".jsonl"):
            values = [json.loads(line) for line in text.split("\n") if line]
        else:
            values = [decode_patch(proposal) for proposal in json.loads(text)]
    except (ValueError, TypeError):
        return text
    return json.dumps(values, indent=2, ensure_ascii=False)

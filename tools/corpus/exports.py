"""The valid cases of the corpus, and what the command line prints for each."""

import tempfile
from pathlib import Path

from streamt_conformance import review, workspace
from streamt_conformance.corpus import Case, Level, Subcommand, load_cases
from streamt_conformance.exporter import Exporter
from tools.corpus.in_process import run_in_process

CORPUS = Path(__file__).resolve().parents[2] / "fixtures"


class ExportFailedError(Exception):
    """The exporter refused a valid case."""


def valid_cases() -> list[Case]:
    """Load the cases whose golden is a DataHub file."""
    cases = load_cases(CORPUS, ["valid"])
    return [case for case in cases if case.command is not Subcommand.OPENLINEAGE]


def export_case(case: Case, exporter: Exporter = run_in_process) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        workspace.prepare(case, folder)
        environment = workspace.environment(case, home=folder, temporary=folder)
        outcome = exporter(workspace.arguments(case), folder, environment)
    if case.level is Level.REVIEW:
        return review.report_of(outcome)
    if outcome.status:
        raise ExportFailedError(f"{case.id}: exit status {outcome.status}: {outcome.stderr!r}")
    return outcome.stdout

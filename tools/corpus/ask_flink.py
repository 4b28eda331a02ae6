"""Asks Flink whether it plans each job of some review cases."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from oracle.deploy.ask import plan
from streamt_conformance.corpus import Case
from streamt_conformance.workspace import input_folders


def ask_flink(python: Path | None, cases: Sequence[Case]) -> dict[str, dict[str, str | None]]:
    """For each case's ID and each job, why Flink refuses it, or None if Flink plans it.

    A job behind a refused query is left out, since the columns of its input are not known.
    """
    if python is None:
        raise OSError(f"Flink has to be asked about {cases[0].id}. Give --flink-python.")
    answers: dict[str, dict[str, str | None]] = {case.id: {} for case in cases}
    for environment in {case.options.get("env") for case in cases}:
        folders = {
            f"{case.id}/{name}": case.folder / name
            for case in cases
            for name in input_folders(case)
            if case.options.get("env") == environment
        }
        try:
            verdicts = plan(str(python.absolute()), folders, environment)
        except subprocess.CalledProcessError as error:
            raise OSError(f"The oracle could not judge (exit status {error.returncode}).") from None
        for subject, jobs in verdicts.items():
            case_id, _, folder = subject.rpartition("/")
            for job, verdict in jobs.items():
                if verdict["plans"] is not None:
                    reason = None if verdict["plans"] else " ".join(verdict["refusal"].split())
                    answers[case_id][f"{folder}/{job}"] = reason
    return answers

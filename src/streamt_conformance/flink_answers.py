"""Reads and writes flink.json, which records what Flink answered for a review case's projects."""

import hashlib
import json
from collections.abc import Iterator, Mapping

from streamt_conformance.corpus import Case
from streamt_conformance.workspace import input_files

FLINK_FILE = "flink.json"
FLINK_CLAIM = "flink_refuses"

# A job, as FOLDER/PROJECT/MODEL -> why Flink refuses it, or None if it plans.
Answers = Mapping[str, str | None]


def recorded_answers(case: Case) -> Answers | None:
    """What Flink answered, or None if it has not seen these very inputs."""
    try:
        record = json.loads((case.folder / FLINK_FILE).read_bytes())
        return dict(record["jobs"]) if record["inputs"] == _digest(case) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def record_answers(case: Case, answers: Answers) -> None:
    record = {"inputs": _digest(case), "jobs": dict(sorted(answers.items()))}
    (case.folder / FLINK_FILE).write_bytes(f"{json.dumps(record, indent=2)}\n".encode())


def needs_flink(case: Case) -> bool:
    """Whether a case says something of SQL that Flink has yet to be asked about."""
    return FLINK_CLAIM in case.claims and recorded_answers(case) is None


def answer_problems(case: Case, answers: Answers) -> Iterator[str]:
    """How Flink's answers differ from the claim."""
    claimed = case.claims[FLINK_CLAIM]
    if not answers:
        yield f"has no Flink job, so its `{FLINK_CLAIM}` shows nothing"
    for job in claimed:
        if job not in answers:
            yield f"`{FLINK_CLAIM}` names {job}, but the Flink jobs are: {', '.join(answers)}"
        elif answers[job] is None:
            yield f"Flink plans {job}, which the case claims that it refuses"
    for job, refusal in answers.items():
        if refusal is not None and job not in claimed:
            yield f"Flink refuses {job}, which the case does not claim: {refusal}"


def _digest(case: Case) -> str:
    files = {name: content.hex() for name, content in input_files(case).items()}
    inputs = [files, case.options.get("env"), case.environ]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()

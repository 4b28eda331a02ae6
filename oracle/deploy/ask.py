"""Asks the oracle from another environment, through files. It needs the standard library alone."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]


def plan(
    python: str, subjects: Mapping[str, Path | dict[str, Any]], environment: str | None = None
) -> dict[str, dict[str, dict[str, Any]]]:
    """Have Flink plan every job of each subject. Each call starts a JVM, so ask much at once.

    `python` has oracle/flink/requirements.txt. A subject is a folder of one or more projects, or
    what a stream_project.yml holds. Its jobs are `PROJECT/MODEL` and `PROJECT/test:NAME`, each with

        plans      true or false; null if Flink refuses the query of a model that it reads
        stage      what Flink refuses: one of the "tables", the "query" alone, or the "insert"
        refusal    Flink's words
        columns    {name: type} of the table that it writes, unless that is not known
    """
    given = {
        name: os.path.abspath(each) if isinstance(each, Path) else each
        for name, each in subjects.items()
    }
    options = [f"--env={environment}"] if environment else []
    return dict(_ask(python, "plan", given, *options))


def _ask(python: str, command: str, subjects: dict[str, Any], *options: str) -> Any:
    with tempfile.TemporaryDirectory(prefix="deploy-oracle-") as folder:
        question, answer = Path(folder, "subjects.json"), Path(folder, "report.json")
        question.write_text(json.dumps(subjects), encoding="ascii")
        files = [f"--subjects={question}", f"--report={answer}"]
        subprocess.run(
            [python, "-m", "oracle.deploy", command, *files, *options], cwd=_ROOT, check=True
        )
        return json.loads(answer.read_bytes())

"""`python -m oracle.flink PROJECTS REPORT`: from {name: project} to {name: [problem]}, in JSON."""

import importlib.util
import json
import sys
from pathlib import Path

from oracle.flink.judge import judge
from oracle.flink.planner import planner


def main(projects: str, report: str) -> None:
    if importlib.util.find_spec("streamt_datahub"):
        sys.exit("streamt_datahub can be imported here; only files may cross")
    with planner() as plan:
        problems = {
            name: judge(project, plan)
            for name, project in json.loads(Path(projects).read_bytes()).items()
        }
    Path(report).write_text(json.dumps(problems), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

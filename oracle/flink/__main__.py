"""`python -m oracle.flink WORKSPACES REPORT`: judges each of {name: workspace}, in JSON."""

import importlib.util
import json
import sys
from pathlib import Path

from oracle.flink.judge import judge
from oracle.flink.planner import planner


def main(workspaces: str, report: str) -> None:
    if importlib.util.find_spec("streamt_datahub"):
        sys.exit("streamt_datahub can be imported here; only files may cross")
    with planner() as plan:
        verdicts = {
            name: judge(workspace, plan)
            for name, workspace in json.loads(Path(workspaces).read_bytes()).items()
        }
    Path(report).write_text(json.dumps(verdicts), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

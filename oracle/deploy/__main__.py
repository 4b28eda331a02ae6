"""`python -m oracle.deploy plan FOLDER...` says whether Flink plans each job of the projects."""

import argparse
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

from oracle.deploy import flink, jobs
from oracle.deploy.project import Project, from_mapping, read_folders


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m oracle.deploy", description=__doc__)
    parser.add_argument("command", choices=["plan"])
    parser.add_argument("folders", nargs="*", help="each holds one or more projects")
    parser.add_argument("--subjects", type=Path, help="JSON of {name: folder or project}")
    parser.add_argument("--env", help="the environment, for the projects that have it")
    parser.add_argument("--report", type=Path, help="write JSON here, and exit 0 on a refusal")
    options = parser.parse_intermixed_args()
    if importlib.util.find_spec("streamt_datahub"):
        sys.exit("streamt_datahub can be imported here; only files may cross")
    given: dict[str, Any] = {folder: folder for folder in options.folders}
    given |= json.loads(options.subjects.read_bytes()) if options.subjects else {}
    subjects = {
        name: read_folders(Path(each), options.env)
        if isinstance(each, str)
        else [from_mapping(each)]
        for name, each in given.items()
    }
    report = _plan(subjects)
    if options.report:
        options.report.write_text(json.dumps(report), encoding="ascii")
        return 0
    verdicts = {
        f"{name}: {job}": each for name, found in report.items() for job, each in found.items()
    }
    for job, verdict in verdicts.items():
        words = verdict["refusal"] or "the query of a model that it reads is refused"
        print(f"{job}: {'plans' if verdict['plans'] else words}")
    return not all(verdict["plans"] for verdict in verdicts.values())


def _plan(subjects: dict[str, list[Project]]) -> dict[str, dict[str, dict[str, Any]]]:
    with flink.started() as planner:
        return {
            name: {
                f"{project.name}/{job}": verdict.as_json()
                for project in projects
                for job, verdict in jobs.plan(project, planner).items()
            }
            for name, projects in subjects.items()
        }


if __name__ == "__main__":
    sys.exit(main())

"""Runs every project beneath a folder on one broker, and writes where each marked value arrives."""

import argparse
import importlib.util
import json
import signal
import sys
from pathlib import Path

from oracle.deploy.project import read_folders
from oracle.pipeline.marks import Origin
from oracle.pipeline.run import run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m oracle.pipeline", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("report", type=Path)
    parser.add_argument("--values", default="{}", help="JSON of {topic: {field: chosen value}}")
    options = parser.parse_args()
    if importlib.util.find_spec("streamt_datahub"):
        sys.exit("streamt_datahub can be imported here; only files may cross")
    # As an exception, a request to end also stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = {
        Origin(topic, path): value
        for topic, values in json.loads(options.values).items()
        for path, value in values.items()
    }
    report = run(read_folders(options.folder), chosen)
    options.report.write_text(json.dumps(report), encoding="ascii")


if __name__ == "__main__":
    main()

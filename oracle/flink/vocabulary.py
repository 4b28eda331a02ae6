"""`python -m oracle.flink.vocabulary FILE` writes what this environment's Flink reserves and has.

FILE is JSON with an entry for each version of Flink. The entries of other versions stay.
"""

import importlib.metadata
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from oracle.flink.planner import java_command


def ask_flink() -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="flink-oracle-") as folder:
        command = java_command(folder, "Vocabulary")
        answer = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(answer))


def main(file: str) -> None:
    path = Path(file)
    versions = json.loads(path.read_bytes()) if path.exists() else {}
    versions[importlib.metadata.version("apache-flink-libraries")] = ask_flink()
    text = json.dumps(versions, indent=1, sort_keys=True)
    path.write_text(f"{text}\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

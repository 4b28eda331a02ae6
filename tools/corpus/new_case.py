"""Scaffold a case: nox -s new -- valid/urns/my-case"""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from streamt_conformance.corpus import CASE_FILE, PROJECT_FOLDER, SuiteError, load_rules
from streamt_conformance.lint import PLACEHOLDER, PROJECT_FILE
from streamt_conformance.lint_files import CASE_ID

# Plain streamt, so that the case is fair at level contract.
_PROJECT = """\
project:
  name: shop
runtime:
  kafka:
    bootstrap_servers: broker.invalid:9092
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
"""
_HEAD = f"""\
  "why": "{PLACEHOLDER}: one sentence on the behaviour that this case shows.",
  "rules": ["{PLACEHOLDER}: an ID from docs/rules.md"],
  "options": {{"catalog-id": "shop", "fabric": "PROD"}},
"""
_CLAIMS = """\
  "claims": {
    "flow": {"name": "shop"},
    "datasets": {
      "raw": {"transport": "kafka", "physical": "orders"},
      "clean": {"transport": "kafka", "physical": "clean"}
    },
    "jobs": {"clean": {"kind": "flink", "inputs": ["raw"]}},
    "warnings": []
  }
"""
_ERROR = f"""\
  "error": {{
    "location": "{PLACEHOLDER}: such as sources/raw/topic",
    "message": "{PLACEHOLDER}: a fragment that tells this refusal from others",
    "twin": "{PLACEHOLDER}: the ID of the nearest valid case"
  }}
"""


def scaffold(corpus: Path, case_id: str) -> list[Path]:
    """Write a new case's files, and return their paths."""
    load_rules(corpus)  # refuses a folder that is no corpus
    if not re.fullmatch(CASE_ID, case_id):
        raise SuiteError(
            f"{case_id!r} is not a case ID. Write valid/<topic>/<behaviour> or "
            "invalid/<topic>/<behaviour>, in lower-case letters, digits and hyphens."
        )
    folder = corpus / case_id
    if folder.exists():
        raise SuiteError(f"{folder} already exists.")
    verdict = _CLAIMS if case_id.startswith("valid/") else _ERROR
    files = {
        folder / PROJECT_FOLDER / PROJECT_FILE: _PROJECT,
        folder / CASE_FILE: f"{{\n{_HEAD}{verdict}}}\n",
    }
    (folder / PROJECT_FOLDER).mkdir(parents=True)
    for path, text in files.items():
        path.write_bytes(text.encode())
    return list(files)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s new --", description="Scaffold a case.")
    parser.add_argument("id", help="valid/<topic>/<behaviour> or invalid/<topic>/<behaviour>")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    options = parser.parse_args(argv)
    try:
        paths = scaffold(options.corpus, options.id)
    except (SuiteError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print("Edit these:", *paths, sep="\n  ")
    print(f"Then run: nox -s bless -- {options.id}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

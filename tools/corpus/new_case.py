"""Start a case as a copy of a small template, or of an existing case.

It imports nothing of the runner, whose libraries take longer to load than this takes to run.
"""

import argparse
import json
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools.corpus.citations import read_json

_TEMPLATES = Path(__file__).with_name("templates")
_CASE_ID = r"(valid|invalid|review)(/[a-z0-9]+(-[a-z0-9]+)*){2}"
_REVIEW_COMMANDS = ("diff", "check", "impact")
_WIDTH = 100


def scaffold(corpus: Path, case_id: str, original: str | None, command: str | None) -> list[Path]:
    """Write a new case's files, and return their paths."""
    if not (corpus / "rules.json").is_file():
        raise ValueError(f"{corpus} is not a corpus: it has no rules.json.")
    for each in filter(None, (case_id, original)):
        if not re.fullmatch(_CASE_ID, each):
            raise ValueError(
                f"{each!r} is not a case ID. Write valid/<topic>/<behaviour>, or the same under "
                "invalid/ or review/, in lower-case letters, digits and hyphens."
            )
    is_review = case_id.startswith("review/")
    template = _TEMPLATES / (command or ("diff" if is_review else "export"))
    folder, source = corpus / case_id, corpus / original if original else template
    if folder.exists():
        raise ValueError(f"{folder} already exists.")
    if not source.is_dir():
        raise ValueError(f"There is no case {original}.")
    copied = read_json(source / "case.json")
    if is_review != (copied.get("command") in _REVIEW_COMMANDS):
        raise ValueError("A case lies under review/ exactly if it runs diff, check or impact.")

    why = {"why": "TODO: one sentence on the behaviour that this case shows."}
    rules = {} if is_review else {"rules": ["TODO: find IDs with nox -s rules -- WORD"]}
    case: dict[str, Any] = why | rules | copied | why
    case.pop("example_of", None)
    if case_id.startswith("valid/") and "error" in case:
        case["claims"] = read_json(corpus / case.pop("error")["twin"] / "case.json")["claims"]
    elif case_id.startswith("invalid/") and "claims" in case:
        del case["claims"]
        case["error"] = _error(case.get("command"), twin=original)
    for inputs in filter(Path.is_dir, source.iterdir()):
        shutil.copytree(inputs, folder / inputs.name)
    (folder / "case.json").write_bytes(f"{layout(case)}\n".encode("utf-8", "backslashreplace"))
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _error(command: str | None, twin: str | None) -> dict[str, str]:
    return {
        **({"code": "TODO: such as invalid-export"} if command == "retire" else {}),
        "location": "TODO: such as sources/raw/topic",
        "message": "TODO: three words or more that tell this refusal from others",
        "twin": twin or "TODO: the ID of a valid case that differs by at most five lines",
    }


def layout(value: Any, indent: str = "", label: str = "") -> str:
    """JSON in which each value that fits on its line stays there."""
    line = indent + label + json.dumps(value, ensure_ascii=False)
    if len(line) < _WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        keys = [f"{json.dumps(key, ensure_ascii=False)}: " for key in value]
        brackets, members = "{}", list(zip(keys, value.values(), strict=True))
    else:
        brackets, members = "[]", [("", item) for item in value]
    body = ",\n".join(layout(member, f"{indent}  ", key) for key, member in members)
    return f"{indent}{label}{brackets[0]}\n{body}\n{indent}{brackets[1]}"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s new --", description="Start a case.")
    parser.add_argument("id", help="valid/<topic>/<behaviour>, or under invalid/ or review/")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--from", dest="original", metavar="ID", help="copy this case")
    templates = sorted(path.name for path in _TEMPLATES.iterdir())
    start.add_argument(
        "--command", choices=templates, help="by default export, or diff under review/"
    )
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    options = parser.parse_args(argv)
    try:
        paths = scaffold(options.corpus, options.id, options.original, options.command)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print("Edit these:", *paths, sep="\n  ")
    print(f"Then run: nox -s bless -- {options.id}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

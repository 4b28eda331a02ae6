"""Checks the built wheel and sdist, and the wheel as installed in this environment."""

import argparse
import importlib.metadata
import importlib.util
import json
import os
import platform
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamt_datahub
from streamt_conformance.corpus import Case, Level, Subcommand, load_cases
from streamt_conformance.exporter import Command
from tools.corpus.exports import CORPUS, export_case
from tools.release.archives import archive_problems

# Python turns the C locale into UTF-8 unless both of these forbid it.
_ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
SETTINGS = (
    {"PYTHONHASHSEED": "0", "LC_ALL": "C.UTF-8"},
    {"PYTHONHASHSEED": "1", **_ASCII},
    {"PYTHONHASHSEED": "4294967295", "LC_ALL": "POSIX", "PYTHONIOENCODING": "cp1252"},
)


def _installation_problems() -> Iterator[str]:
    installed, source = Path(sysconfig.get_path("purelib")), CORPUS.parent / "src"
    if not Path(streamt_datahub.__file__).is_relative_to(installed):
        yield f"this is not the installed wheel: {streamt_datahub.__file__}"
    for pattern in "*.json", "*.html", "*.css", "*.js":
        for data_file in (path.relative_to(source) for path in source.rglob(pattern)):
            if not (installed / data_file).is_file():
                yield f"the wheel lacks {data_file}"
    if importlib.util.find_spec("datahub"):
        yield "installing the wheel brought DataHub's SDK"


def _audit_problems() -> Iterator[str]:
    if subprocess.run([sys.executable, "-m", "tools.release.audit"], check=False).returncode:
        yield "the audited cases failed, as printed above"


def _under_other_settings(cases: Sequence[Case], every_build: bool) -> Iterator[Case]:
    """Choose cases to run under SETTINGS: the examples and non-ASCII ones under all of them."""
    for number, case in enumerate(each for each in cases if each.valid):
        if "examples" in case.topic or not (case.golden or b"").isascii():
            chosen = list(SETTINGS)
        elif every_build and not Level.READER.includes(case.level):  # The runner does the others.
            chosen = [SETTINGS[number % len(SETTINGS)]]
        else:
            chosen = []
        yield from (replace(case, environ={**case.environ, **settings}) for settings in chosen)


def _script_problems(runs: Sequence[Case], script: str) -> Iterator[str]:
    command = Command((script,), timeout=120)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        exports = pool.map(partial(export_case, exporter=command), runs)
        for case, export in zip(runs, exports, strict=True):
            if export != case.golden:
                yield f"{case.id}: the export is not the golden under {case.environ}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs=2, type=Path, help="The wheel and the sdist.")
    parser.add_argument("--command", required=True, help="The wheel's `streamt` script.")
    parser.add_argument("--evidence", type=Path, required=True)
    parser.add_argument("--runner", action="store_true", help="Start a process for every build.")
    options = parser.parse_args()

    cases = load_cases(CORPUS)
    runs = list(_under_other_settings(cases, options.runner))
    problems = [
        *(problem for archive in options.archives for problem in archive_problems(archive, CORPUS)),
        *_installation_problems(),
        *_audit_problems(),
        *_script_problems(runs, options.command),
    ]
    if problems:
        print(*problems, sep="\n")
        return 1
    evidence = {
        "versions": {
            "python": platform.python_version(),
            **{each.name: each.version for each in importlib.metadata.distributions()},
        },
        "counts": {
            **{
                f"audited cases of {each.value}": sum(c.command is each for c in cases)
                for each in Subcommand
            },
            "runs under other seeds and locales": len(runs),
        },
    }
    options.evidence.write_text(json.dumps(evidence), encoding="utf-8")
    print("The package is in order:", evidence["counts"])
    return 0


if __name__ == "__main__":
    sys.exit(main())

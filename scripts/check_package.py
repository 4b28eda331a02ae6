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
from dataclasses import replace
from pathlib import Path

import streamt_datahub
from scripts.archives import archive_problems
from scripts.exports import export_case, valid_cases
from streamt_conformance.corpus import Case
from streamt_conformance.exporter import Command, parse_command

# Python turns the C locale into UTF-8 unless both of these forbid it.
_ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
SETTINGS = (
    {"PYTHONHASHSEED": "0", "LC_ALL": "C.UTF-8"},
    {"PYTHONHASHSEED": "1", **_ASCII},
    {"PYTHONHASHSEED": "4294967295", "LC_ALL": "POSIX", "PYTHONIOENCODING": "cp1252"},
)


def _installation_problems() -> Iterator[str]:
    if not Path(streamt_datahub.__file__).is_relative_to(sysconfig.get_path("purelib")):
        yield f"this is not the installed wheel: {streamt_datahub.__file__}"
    if importlib.util.find_spec("datahub"):
        yield "installing the wheel brought DataHub's SDK"


def _audit_problems() -> Iterator[str]:
    for settings in SETTINGS:
        seed = {"PYTHONHASHSEED": settings["PYTHONHASHSEED"]}
        audit = [sys.executable, "-m", "scripts.audit"]
        if subprocess.run(audit, env=os.environ | seed, check=False).returncode:
            yield f"the audited exports failed, as printed above, under {seed}"


def _locale_problems(cases: Sequence[Case]) -> Iterator[str]:
    script = Path(sysconfig.get_path("scripts"), "streamt").as_posix()
    command = Command(parse_command(f'"{script}"'), timeout=120)
    for settings in SETTINGS:
        for case in cases:
            if (
                export_case(replace(case, environ={**case.environ, **settings}), command)
                != case.golden
            ):
                yield f"{case.id}: the export is not the golden under {settings}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs=2, type=Path, help="The wheel and the sdist.")
    parser.add_argument("--evidence", type=Path, required=True)
    options = parser.parse_args()

    cases = valid_cases()
    # A locale needs a process for each export, so it gets the cases that it could spoil.
    exposed = [c for c in cases if c.topic == "examples" or not (c.golden or b"").isascii()]
    problems = [
        *(problem for archive in options.archives for problem in archive_problems(archive)),
        *_installation_problems(),
        *_audit_problems(),
        *_locale_problems(exposed),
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
            "audited exports": len(cases) * len(SETTINGS),
            "runs under other locales": len(exposed) * len(SETTINGS),
        },
    }
    options.evidence.write_text(json.dumps(evidence), encoding="utf-8")
    print("The package is in order:", evidence["counts"])
    return 0


if __name__ == "__main__":
    sys.exit(main())

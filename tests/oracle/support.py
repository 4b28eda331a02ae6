"""The oracle as the tests meet it: another interpreter, and files."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAYMENTS = ROOT / "fixtures/valid/examples/payments"
PAYMENTS_BUILD = ROOT / "fixtures/valid/build-examples/payments"
FORMAT_2_BUILD = ROOT / "fixtures/valid/format-2/exposures-and-assertions"


def sdk_python(*arguments, **environ):
    return subprocess.run(
        [os.environ["ORACLE_PYTHON"], "-X", "utf8", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | environ,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )


def oracle(*arguments, **environ):
    return sdk_python("-m", "oracle.sdk", *arguments, **environ)


def payments_golden(case=PAYMENTS):
    return json.loads((case / "expected.json").read_bytes())


def payments_case(case=PAYMENTS):
    return json.loads((case / "case.json").read_bytes())


def canonical(document):
    return json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))
    return path


def judge(folder, exports, case_files=None):
    """Judge texts by name, against the payments example's claims unless others are given."""
    for name, text in exports.items():
        case = (case_files or {}).get(name, payments_case())
        write(folder / "corpus" / name / "case.json", json.dumps(case))
        write(folder / "exports" / f"{name}.json", text)
    report = folder / "report.json"
    paths = ["--corpus", folder / "corpus", "--exports", folder / "exports", "--report", report]
    done = oracle("judge", *paths)
    assert report.exists(), done.stderr
    return done, json.loads(report.read_bytes())

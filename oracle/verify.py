"""The whole oracle: the venv, the fabrics, URN parity, and the export of every valid case."""

import importlib.metadata
import json
import re
from pathlib import Path

from oracle import parity
from oracle.identities import FABRICS
from oracle.judge import find_exports, judge_exports
from oracle.problems import differences
from oracle.verdict import Verdict

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def verify_all(corpus: Path, inputs: Path) -> Verdict:
    verdict = Verdict()
    _check_pins(verdict)

    fabrics = json.loads((inputs / "fabrics.json").read_bytes())
    verdict.add("fabrics", differences("fabrics", "FabricType", sorted(FABRICS), sorted(fabrics)))
    verdict.counts["fabrics"] = len(fabrics)

    exported = find_exports(inputs / "exports")
    for folder in sorted(corpus.glob("valid/*/*")):
        case = folder.relative_to(corpus).as_posix()
        if folder.is_dir() and case not in exported:
            verdict.add(case, ["coverage: this case was not exported"])
    judge_exports(verdict, corpus, inputs / "exports")

    parity.check_vectors(verdict, corpus, inputs / "vectors.jsonl")
    parity.check_sweep(verdict, inputs / "sweep.jsonl")
    parity.check_random(verdict, inputs / "random.jsonl")
    return verdict


def _check_pins(verdict: Verdict) -> None:
    """Nothing may be installed but the pins, which also keeps the SDK's extras out."""
    pins = set(re.findall(r"(?m)^[\w-]+==\S+", _REQUIREMENTS.read_text(encoding="utf-8")))
    for distribution in importlib.metadata.distributions():
        pin = f"{re.sub(r'[-_.]+', '-', distribution.name).lower()}=={distribution.version}"
        verdict.counts["pinned packages"] += 1
        if pin not in pins:
            verdict.add("the oracle's venv", [f"pins: {pin} is not in {_REQUIREMENTS.name}"])

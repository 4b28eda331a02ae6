"""The whole oracle: the venv, the fabrics, URN parity, Avro paths, and every valid case."""

import importlib.metadata
import json
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from oracle.sdk import isolation, parity
from oracle.sdk.avro_paths import check_avro_paths
from oracle.sdk.identities import FABRICS
from oracle.sdk.judge import find_exports, judge_exports
from oracle.sdk.problems import differences
from oracle.sdk.verdict import Verdict

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_SWEEPS: dict[str, Callable[[Verdict, Path], None]] = {
    "sweep.jsonl": parity.check_sweep,
    "random.jsonl": parity.check_random,
    "avro.jsonl": check_avro_paths,
}


def verify_all(corpus: Path, inputs: Path, *, sweeps: bool) -> Verdict:
    verdict = Verdict()
    # The sweeps are most of the work, so they get processes of their own, isolated like this one.
    slow = _SWEEPS if sweeps else {}
    with ProcessPoolExecutor(2, get_context("spawn"), isolation.isolate) as pool:
        running = [pool.submit(_apart, check, inputs / name) for name, check in slow.items()]
        _check_pins(verdict)
        _check_fabrics(verdict, inputs / "fabrics.json")
        parity.check_vectors(verdict, corpus, inputs / "vectors.jsonl")
        _check_exports(verdict, corpus, inputs / "exports")
        for future in running:
            verdict.include(future.result())
    return verdict


def _apart(check: Callable[[Verdict, Path], None], answers: Path) -> Verdict:
    verdict = Verdict()
    check(verdict, answers)
    isolation.require_no_socket_was_refused()
    return verdict


def _check_fabrics(verdict: Verdict, ours: Path) -> None:
    fabrics = json.loads(ours.read_bytes())
    verdict.add("fabrics", differences("fabrics", "FabricType", sorted(FABRICS), sorted(fabrics)))
    verdict.counts["fabrics"] = len(fabrics)


def _check_exports(verdict: Verdict, corpus: Path, exports: Path) -> None:
    exported = find_exports(exports)
    for folder in sorted(corpus.glob("valid/*/*")):
        case = folder.relative_to(corpus).as_posix()
        is_datahub_file = not (folder / "expected.jsonl").exists()
        if folder.is_dir() and is_datahub_file and case not in exported:
            verdict.add(case, ["coverage: this case was not exported"])
    judge_exports(verdict, corpus, exports)


def _check_pins(verdict: Verdict) -> None:
    """Nothing may be installed but the pins, which also keeps the SDK's extras out."""
    pins = set(re.findall(r"(?m)^[\w-]+==\S+", _REQUIREMENTS.read_text(encoding="utf-8")))
    for distribution in importlib.metadata.distributions():
        pin = f"{re.sub(r'[-_.]+', '-', distribution.name).lower()}=={distribution.version}"
        verdict.counts["pinned packages"] += 1
        if pin not in pins:
            verdict.add("the oracle's venv", [f"pins: {pin} is not in {_REQUIREMENTS.name}"])

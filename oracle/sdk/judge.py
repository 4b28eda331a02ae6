"""The verdict on exports of corpus cases: the claims, the canonical bytes and the SDK's checks."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from oracle.sdk.build_claims import build_proposals, retire_proposals
from oracle.sdk.claims import export_proposals
from oracle.sdk.entities import ClaimError, Json
from oracle.sdk.official import check_file, check_proposal, decoded
from oracle.sdk.problems import differences, disagreement, label
from oracle.sdk.verdict import Verdict

_FROM_CLAIMS = {"export": export_proposals, "build": build_proposals, "retire": retire_proposals}


def find_exports(folder: Path) -> dict[str, Path]:
    """Case ID to file, for each `<case id>.json` under the folder."""
    paths = sorted(folder.rglob("*.json"))
    return {path.relative_to(folder).as_posix().removesuffix(".json"): path for path in paths}


def judge_exports(verdict: Verdict, corpus: Path, folder: Path) -> None:
    exports = find_exports(folder)
    if not exports:
        verdict.add(str(folder), ["file: there is no export to judge"])
    for case, export in exports.items():
        verdict.add(case, _judge(corpus / case / "case.json", export, verdict.counts))


def _judge(case_file: Path, export: Path, counts: Counter[str]) -> list[str]:
    """Every problem with one export. An empty list means that the SDK agrees with each byte."""
    counts["exports"] += 1
    content = export.read_bytes()
    try:
        records = json.loads(content.decode("utf-8"))
    except ValueError as error:
        return [f"file: not JSON in UTF-8: {error}"]
    if not isinstance(records, list):
        return ["file: not a JSON array"]

    counts["proposals"] += len(records)
    problems = [problem for record in records for problem in check_proposal(record)]
    # Only `retire` may have nothing to say, and its claims decide that.
    problems = problems or (check_file(export, records) if records else [])
    try:
        case = json.loads(case_file.read_bytes())
        claimed = _FROM_CLAIMS[case.get("command", "export")](case)
    except (ClaimError, OSError, ValueError, KeyError, TypeError) as error:
        return [*problems, f"claims: case.json is unusable: {type(error).__name__}: {error}"]
    return problems + (list(_against_claims(claimed, records)) or _not_canonical(claimed, content))


def _against_claims(claimed: list[Json], records: list[Any]) -> Iterator[str]:
    official = {label(record): decoded(record) for record in claimed}
    ours = {label(record): decoded(record) for record in records}
    missing = [key for key in official if key not in ours]
    extra = [key for key in ours if key not in official]
    # A wrong URN is one missing and one extra proposal, which read best side by side.
    for left, right in zip_longest(missing, extra):
        yield disagreement("claims", "a proposal on one side only", left, right)
    for key, record in official.items():
        if key in ours:
            yield from differences("claims", key, record, ours[key])
    if not missing and not extra:
        for index, (left, right) in enumerate(zip_longest(official, map(label, records))):
            if left != right:
                yield disagreement("claims", f"order, at proposal {index}", left, right)
                break


def _not_canonical(claimed: list[Json], content: bytes) -> list[str]:
    canonical = json.dumps(claimed, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
    lines = zip_longest(canonical.split("\n"), content.decode("utf-8").split("\n"))
    for number, (left, right) in enumerate(lines, 1):
        if left != right:
            return [disagreement("bytes", f"line {number}", left, right)]
    return []

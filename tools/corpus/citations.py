"""Which case cites which rule. The files are not validated here, so that this takes an instant."""

import json
from pathlib import Path
from typing import Any


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None


def read_citations(corpus: Path) -> dict[str, list[str]]:
    """Case ID to rule IDs, with the valid cases first."""
    return {
        case_id: read_json(corpus / case_id / "case.json").get("rules", [])
        for kind in ("valid", "invalid")
        for case_id in sorted(
            path.parent.relative_to(corpus).as_posix()
            for path in corpus.glob(f"{kind}/*/*/case.json")
        )
    }


def cases_by_rule(citations: dict[str, list[str]]) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = {}
    for case_id, rules in citations.items():
        for rule in rules:
            cases.setdefault(rule, []).append(case_id)
    return cases

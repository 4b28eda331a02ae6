"""How the oracle words a disagreement: the check, the URN, and both values."""

import json
from collections.abc import Iterator
from typing import Any

_ABSENT = object()


def disagreement(check: str, subject: str, official: Any, ours: Any) -> str:
    return f"{check}: {subject}\n    SDK:  {_shown(official)}\n    ours: {_shown(ours)}"


def differences(check: str, subject: str, official: Any, ours: Any) -> Iterator[str]:
    """One problem for each field in which two JSON values differ."""
    if isinstance(official, dict) and isinstance(ours, dict):
        for key in sorted(official.keys() | ours.keys()):
            left, right = official.get(key, _ABSENT), ours.get(key, _ABSENT)
            yield from differences(check, f"{subject} {key}", left, right)
    elif _shown(official) != _shown(ours):  # As text, since Python holds that 1 == True == 1.0.
        yield disagreement(check, subject, official, ours)


def label(record: Any) -> str:
    """A proposal's URN and aspect, however broken the proposal is."""
    if not isinstance(record, dict):
        return _shown(record)
    return f"{record.get('entityUrn')} {record.get('aspectName')}"


def _shown(value: Any) -> str:
    return "(absent)" if value is _ABSENT else json.dumps(value, sort_keys=True)

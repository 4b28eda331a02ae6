"""Checks what an exporter prints for `--output json`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from streamt_conformance.corpus import Case, Level, Refusal, without_repeated_keys
from streamt_conformance.explain import (
    brief,
    field_differences,
    first_differing_byte,
    proposal_differences,
)

GENERAL_WARNING = "W000_WARNING"
_ENTITIES = ("dataFlow", "dataset", "dataJob")
_ASPECTS = (
    "dataFlowInfo",
    "datasetProperties",
    "dataPlatformInstance",
    "dataJobInfo",
    "dataJobInputOutput",
)


def envelope_problems(
    case: Case, level: Level, stdout: bytes, output_file: str | None
) -> Iterator[str]:
    try:
        envelope = json.loads(stdout.decode("utf-8"), object_pairs_hook=without_repeated_keys)
    except (ValueError, RecursionError):
        envelope = None
    if not isinstance(envelope, dict):
        yield f"stdout is not one JSON object: {brief(stdout)}"
        return
    errors, warnings = envelope.get("errors"), envelope.get("warnings")
    if not (_are_notices(errors) and _are_notices(warnings)):
        yield "the envelope needs `errors` and `warnings`, each a list of objects with a `code`"
        return
    status = "ok" if case.valid else "error"
    data = _expected_data(case.golden, output_file) if case.golden else {}
    problems = [
        *field_differences({"status": status}, {"status": envelope.get("status")}),
        *_data_problems(data, envelope.get("data"), level),
        *_error_problems(case.error, envelope["errors"], level),
        *_warning_problems(case, envelope["warnings"], level),
    ]
    yield from (f"envelope: {problem}" for problem in problems)
    if level is not Level.CONTRACT and not problems:
        expected = _layout(case, status, data, envelope["errors"], envelope["warnings"])
        if stdout != expected:
            yield f"envelope layout: {first_differing_byte(expected, stdout)}"


def _expected_data(golden: bytes, output_file: str | None) -> dict[str, Any]:
    """Restated from the contract: sharing the exporter's builder would share its bugs."""
    proposals = json.loads(golden)
    kinds = Counter({each["entityUrn"]: each["entityType"] for each in proposals}.values())
    aspects = Counter(each["aspectName"] for each in proposals)
    return {
        "standard": "DataHub MCP",
        "release": "1.7.0",
        "api_version": "MetadataChangeProposal",
        "proposals": proposals,
        "counts": {
            "proposals": len(proposals),
            "entities": dict.fromkeys(_ENTITIES, 0) | kinds,
            "aspects": dict.fromkeys(_ASPECTS, 0) | aspects,
        },
        "output_file": output_file,
    }


def _data_problems(expected: dict[str, Any], actual: Any, level: Level) -> list[str]:
    # Sorted JSON text decides, since Python holds 1, 1.0 and true to be equal.
    if json.dumps(expected, sort_keys=True) == json.dumps(actual, sort_keys=True):
        return []
    if not expected and not actual and level is Level.CONTRACT:
        return []  # the contract does not say how "no data" is spelt
    if not expected or not isinstance(actual, dict):
        return [f"data should be {brief(expected)}, not {brief(actual)}"]
    rest = {"proposals": None}
    return [
        *proposal_differences(expected["proposals"], actual.get("proposals")),
        *field_differences({"data": expected | rest}, {"data": actual | rest}),
    ] or ["data differs from the golden"]


def _error_problems(refusal: Refusal | None, errors: list[Any], level: Level) -> Iterator[str]:
    codes = [error["code"] for error in errors]
    if refusal is None:
        if errors:
            yield f"a success has no errors, not {brief(errors)}"
    elif set(codes) != {refusal.code} or (level is not Level.CONTRACT and len(codes) > 1):
        yield f"the error should be {refusal.code}, not {brief(codes)}"
    elif level is not Level.CONTRACT:
        location, message = errors[0].get("location"), errors[0].get("message")
        if location != refusal.location:
            yield f"the error should be at {brief(refusal.location)}, not {brief(location)}"
        if not isinstance(message, str) or refusal.message not in message:
            yield f"the error should say {brief(refusal.message)}, not {brief(message)}"


def _warning_problems(case: Case, warnings: list[Any], level: Level) -> Iterator[str]:
    claimed = case.claims.get("warnings", [])
    if level is not Level.CONTRACT:
        expected, actual = _placed_codes(claimed), _placed_codes(warnings)
        if not all(isinstance(each.get("message"), str) and each["message"] for each in warnings):
            yield "a warning has no message"
    elif case.valid:
        expected, actual = contract_codes(claimed), contract_codes(warnings)
    else:
        return
    if expected != actual:
        yield f"the warnings should be {expected}, not {actual}"


def contract_codes(warnings: list[Any]) -> list[str]:
    """What the contract fixes about warnings: how many there are of each of its codes."""
    return sorted(each["code"] for each in warnings if each["code"] != GENERAL_WARNING)


def _placed_codes(warnings: list[Any]) -> list[str]:
    return [f"{each['code']} {each.get('location')}" for each in warnings]


def _are_notices(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(notice, dict) and isinstance(notice.get("code"), str) for notice in value
    )


def _layout(
    case: Case, status: str, data: dict[str, Any], errors: list[Any], warnings: list[Any]
) -> bytes:
    def in_order(notices: list[Any]) -> list[dict[str, Any]]:
        return [{key: each[key] for key in ("code", "message", "location")} for each in notices]

    envelope = {
        "status": status,
        "command": case.command.value,
        "data": data,
        "errors": in_order(errors),
        "warnings": in_order(warnings),
    }
    return f"{json.dumps(envelope, indent=2)}\n".encode()

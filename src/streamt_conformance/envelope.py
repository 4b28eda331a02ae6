"""Checks what an exporter prints for `--output json`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from streamt_conformance.corpus import (
    Case,
    Level,
    Refusal,
    Subcommand,
    is_judged,
    parse_golden,
    without_repeated_keys,
)
from streamt_conformance.explain import (
    brief,
    event_differences,
    field_differences,
    first_differing_byte,
    proposal_differences,
)
from streamt_conformance.problem import Problem

GENERAL_WARNING = "W000_WARNING"
_EXPOSURE_WARNING = "W116_DATAHUB_EXPOSURE_OMITTED"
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
) -> Iterator[Problem]:
    try:
        envelope = json.loads(stdout.decode("utf-8"), object_pairs_hook=without_repeated_keys)
    except (ValueError, RecursionError):
        envelope = None
    if not isinstance(envelope, dict):
        yield Problem.of("stdout is not one JSON object", f": {brief(stdout)}")
        return
    errors, warnings = envelope.get("errors"), envelope.get("warnings")
    if not (_are_diagnostics(errors) and _are_diagnostics(warnings)):
        yield Problem.of(
            "the envelope needs `errors` and `warnings`", ", each a list of objects with a `code`"
        )
        return
    status = "ok" if case.valid else "error"
    data = _expected_data(case, case.golden, output_file) if case.golden else {}
    problems = [
        *field_differences({"status": status}, {"status": envelope.get("status")}),
        *_data_problems(data, envelope.get("data"), level),
        *_error_problems(case.error, envelope["errors"], level),
        *_warning_problems(case, envelope["warnings"], level),
    ]
    yield from (problem.within("envelope") for problem in problems)
    if level is not Level.CONTRACT and not problems:
        expected = _layout(case, status, data, envelope["errors"], envelope["warnings"])
        if stdout != expected:
            yield Problem(
                "the envelope's layout is wrong",
                f"envelope layout: {first_differing_byte(expected, stdout)}",
            )


def _expected_data(case: Case, golden: bytes, output_file: str | None) -> dict[str, Any]:
    """Restated from the specification: sharing the exporter's builder would share its bugs."""
    if case.command is Subcommand.OPENLINEAGE:
        events = parse_golden(case, golden)
        counts = {"events": len(events)}
        return {
            "standard": "OpenLineage",
            "events": events,
            "counts": counts,
            "output_file": output_file,
        }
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


def _data_problems(expected: dict[str, Any], actual: Any, level: Level) -> list[Problem]:
    # Sorted JSON text decides, since Python holds 1, 1.0 and true to be equal.
    if json.dumps(expected, sort_keys=True) == json.dumps(actual, sort_keys=True):
        return []
    if not expected and not actual and level is Level.CONTRACT:
        return []  # the specification does not say how to write "no data"
    if not expected or not isinstance(actual, dict):
        return [Problem("data is wrong", f"data should be {brief(expected)}, not {brief(actual)}")]
    key = "events" if "events" in expected else "proposals"
    differences = event_differences if key == "events" else proposal_differences
    rest = {key: None}
    return [
        *differences(expected[key], actual.get(key)),
        *field_differences({"data": expected | rest}, {"data": actual | rest}),
    ] or [Problem.of("data differs from the expected output")]


def _error_problems(refusal: Refusal | None, errors: list[Any], level: Level) -> Iterator[Problem]:
    codes = [error["code"] for error in errors]
    if refusal is None:
        if errors:
            yield Problem.of("a success has no errors", f", not {brief(errors)}")
    elif set(codes) != {refusal.code} or (level is not Level.CONTRACT and len(codes) > 1):
        yield Problem.of(f"the error should be {refusal.code}", f", not {brief(codes)}")
    elif level is not Level.CONTRACT:
        location, message = errors[0].get("location"), errors[0].get("message")
        if location != refusal.location:
            text = f"the error should be at {brief(refusal.location)}, not {brief(location)}"
            yield Problem("the error has another location", text)
        if not isinstance(message, str) or refusal.message not in message:
            text = f"the error should say {brief(refusal.message)}, not {brief(message)}"
            yield Problem("the error has another message", text)


def _warning_problems(case: Case, warnings: list[Any], level: Level) -> Iterator[Problem]:
    claimed = case.claims.get("warnings", [])
    if level is not Level.CONTRACT:
        judged = [each for each in warnings if is_judged(case, each["code"])]
        expected, actual = _codes_with_locations(claimed), _codes_with_locations(judged)
        if not all(isinstance(each.get("message"), str) and each["message"] for each in warnings):
            yield Problem.of("a warning has no message")
    elif case.valid:
        expected, actual = specified_codes(claimed), specified_codes(warnings)
        yield from _order_problems(warnings)
    else:
        return
    if expected != actual:
        cause = _warning_cause(expected, actual)
        yield Problem(cause, f"the warnings should be {expected}, not {actual}")


def _warning_cause(expected: list[str], actual: list[str]) -> str:
    """Each warning is given as its code, which a location may follow."""
    wanted = Counter(each.partition(" ")[0] for each in expected)
    found = Counter(each.partition(" ")[0] for each in actual)
    if missing := wanted - found:
        return f"a warning {min(missing)} is missing"
    if unexpected := found - wanted:
        return f"a warning {min(unexpected)} is unexpected"
    return "the warnings have other locations, or another order"


def _order_problems(warnings: list[Any]) -> Iterator[Problem]:
    """The specification sorts by location and then code, but leaves locations to the exporter."""
    located = [
        (each["location"], each["code"])
        for each in warnings
        if each["code"] != GENERAL_WARNING and isinstance(each.get("location"), str)
    ]
    if located not in (sorted(located), sorted(located, key=_with_padded_ordinal)):
        cause = "the warnings are not sorted by location and then code"
        yield Problem.of(cause, f": {brief([' '.join(each) for each in located])}")


def _with_padded_ordinal(warning: tuple[str, str]) -> tuple[str, str]:
    """The specification also sorts by ordinal, so exposures/2 may precede exposures/10."""
    location, code = warning
    if code == _EXPOSURE_WARNING:
        location = re.sub(r"\d+", lambda number: number[0].zfill(20), location)
    return location, code


def specified_codes(warnings: list[Any]) -> list[str]:
    """The codes that the specification defines, each as often as it occurs."""
    return sorted(each["code"] for each in warnings if each["code"] != GENERAL_WARNING)


def _codes_with_locations(warnings: list[Any]) -> list[str]:
    return [f"{each['code']} {each.get('location')}" for each in warnings]


def _are_diagnostics(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict) and isinstance(each.get("code"), str) for each in value
    )


def _layout(
    case: Case, status: str, data: dict[str, Any], errors: list[Any], warnings: list[Any]
) -> bytes:
    def in_order(diagnostics: list[Any]) -> list[dict[str, Any]]:
        return [{key: each[key] for key in ("code", "message", "location")} for each in diagnostics]

    envelope = {
        "status": status,
        "command": case.command.in_envelope,
        "data": data,
        "errors": in_order(errors),
        "warnings": in_order(warnings),
    }
    return f"{json.dumps(envelope, indent=2)}\n".encode()

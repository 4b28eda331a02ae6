"""Says in a few lines how an output differs from what was expected. Only bytes decide a case."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from deepdiff import DeepDiff
from deepdiff.helper import notpresent

from streamt_conformance.problem import Problem

MOST_LINES = 8
_MOST_CHARACTERS = 160
_CONTEXT_BYTES = 24


class _Key(NamedTuple):
    urn: str
    aspect: str

    def __str__(self) -> str:
        return f"{self.urn} {self.aspect}"


def brief(value: object) -> str:
    """A value, short enough for one line of a report."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."


def printable(text: str) -> str:
    """Escape whatever could drive a terminal or break an XML report."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def explain(expected: bytes, actual: bytes) -> list[Problem]:
    """Explain two metadata files that differ. The answer is never empty."""
    return _explained(expected, actual, json.loads, proposal_differences)


def explain_events(expected: bytes, actual: bytes) -> list[Problem]:
    """Explain two files of JSON Lines that differ. The answer is never empty."""

    def parse(content: bytes) -> list[Any]:
        return [json.loads(line) for line in content.splitlines()]

    return _explained(expected, actual, parse, event_differences)


def _explained(
    expected: bytes,
    actual: bytes,
    parse: Callable[[bytes], Any],
    differences: Callable[[Any, Any], list[Problem]],
) -> list[Problem]:
    try:
        lines = differences(parse(expected), parse(actual))
    except (ValueError, RecursionError):
        return [
            Problem(
                "the output is not JSON",
                f"it is not JSON; {first_differing_byte(expected, actual)}",
            )
        ]
    if lines:
        return lines
    where = first_differing_byte(expected, actual)
    return [Problem("the JSON is equal, but not its bytes", f"the JSON is equal, but {where}")]


def first_differing_byte(expected: bytes, actual: bytes) -> str:
    pairs = enumerate(zip(expected, actual, strict=False))
    shorter = min(len(expected), len(actual))
    offset = next((index for index, (ours, theirs) in pairs if ours != theirs), shorter)
    line = expected.count(b"\n", 0, offset) + 1

    def excerpt(content: bytes) -> str:
        rest = content[offset : offset + _CONTEXT_BYTES]
        return repr(rest) if rest else "the end"

    return f"byte {offset} (line {line}) should be {excerpt(expected)}, not {excerpt(actual)}"


def proposal_differences(expected: Any, actual: Any) -> list[Problem]:
    """Compare two arrays of proposals by URN, aspect and field."""
    return _first_few(list(_proposal_differences(expected, actual)))


def event_differences(expected: list[Any], actual: Any) -> list[Problem]:
    """Compare two arrays of events by position and field."""
    if not isinstance(actual, list):
        return [Problem.of("expected an array of events", f", got {brief(actual)}")]
    if len(actual) != len(expected):
        return [
            Problem.of("the number of events is wrong", f": {len(actual)}, not {len(expected)}")
        ]
    lines = [
        Problem(f"an event: {cause}", f"event {number}: {text}")
        for number, pair in enumerate(zip(expected, actual, strict=True), 1)
        for cause, text in field_differences(*pair)
    ]
    return _first_few(lines)


def _first_few(lines: list[Problem]) -> list[Problem]:
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [Problem("", f"and {len(lines) - MOST_LINES} more differences")]
    return lines


def _proposal_differences(expected: Any, actual: Any) -> Iterator[Problem]:
    if not (_are_proposals(expected) and _are_proposals(actual)):
        yield Problem.of("expected an array of proposals", f", got {brief(actual)}")
        return
    wanted = {_key(proposal): proposal for proposal in expected}
    found = {_key(proposal): proposal for proposal in actual}
    yield from _unmatched(
        [k for k in wanted if k not in found], [k for k in found if k not in wanted]
    )
    for key, count in Counter(map(_key, actual)).items():
        if count > 1:
            yield Problem(f"{key.aspect} is written twice", f"{key}: written {count} times")
    for key, proposal in wanted.items():
        if key in found:
            decoded = field_differences(decode_patch(proposal), decode_patch(found[key]))
            for cause, text in list(decoded) or field_differences(proposal, found[key]):
                # A key such as changeType is written by the same code for every aspect.
                is_shared = cause.partition(" ")[0] in {*proposal, *found[key]}
                subject = "a proposal" if is_shared else key.aspect
                yield Problem(f"{subject}: {cause}", f"{key}: {text}")
    if wanted.keys() == found.keys() and list(wanted) != list(found):
        right, wrong = next(pair for pair in zip(wanted, found, strict=True) if pair[0] != pair[1])
        text = f"{right}: out of order, it belongs before {wrong}"
        yield Problem("the proposals are out of order", text)


def _unmatched(missing: list[_Key], unexpected: list[_Key]) -> list[Problem]:
    # A wrong URN shows as one of each: give both one cause, and show them side by side.
    renamed = {key.aspect for key in missing} & {key.aspect for key in unexpected}

    def problem(key: _Key, state: str) -> Problem:
        cause = "has a wrong URN" if key.aspect in renamed else f"is {state}"
        return Problem(f"{key.aspect} {cause}", f"{key}: {state}")

    absent = [problem(key, "missing") for key in missing]
    extra = [problem(key, "unexpected") for key in unexpected]
    return [each for pair in zip_longest(absent, extra) for each in pair if each]


def decode_patch(proposal: dict[str, Any]) -> dict[str, Any]:
    """A patch's payload is JSON inside a string, where no one can see a difference."""
    try:
        aspect = proposal["aspect"]
        return proposal | {"aspect": aspect | {"value": json.loads(aspect["value"])}}
    except (KeyError, TypeError, ValueError, RecursionError):
        return proposal


def field_differences(expected: Any, actual: Any) -> Iterator[Problem]:
    """Compare two JSON values, naming each field that differs by its path."""
    if json.dumps(expected) == json.dumps(actual):
        return  # the common case, and DeepDiff is slow
    tree = DeepDiff(
        expected, actual, view="tree", zip_ordered_iterables=True, threshold_to_diff_deeper=0
    )
    for changes in tree.values():
        for change in changes:
            steps = change.path(output_format="list")
            # A list's index, or a URN that is a key in a patch, belongs to one case.
            general = ["*" if isinstance(step, int) or "urn:" in step else step for step in steps]
            field, kind = _field_name(steps), _field_name(general)
            if change.t1 is notpresent:
                yield Problem(f"{kind} is unexpected", f"{field} is unexpected: {brief(change.t2)}")
            elif change.t2 is notpresent:
                yield Problem(f"{kind} is missing", f"{field} is missing: {brief(change.t1)}")
            else:
                text = f"{field} should be {brief(change.t1)}, not {brief(change.t2)}"
                yield Problem(f"{kind} is wrong", text)


def _field_name(steps: list[str | int]) -> str:
    return ".".join(map(str, steps)).removeprefix("aspect.json.") or "the value"


def _are_proposals(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, dict) for member in value)


def _key(proposal: dict[str, Any]) -> _Key:
    return _Key(str(proposal.get("entityUrn")), str(proposal.get("aspectName")))

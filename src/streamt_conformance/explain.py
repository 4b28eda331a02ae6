"""Says in a few lines how an output differs from what was expected. It never decides."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from deepdiff import DeepDiff
from deepdiff.helper import notpresent

MOST_LINES = 8
_MOST_CHARACTERS = 160
_CONTEXT_BYTES = 24


def brief(value: object) -> str:
    """A value, short enough for one line of a report."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."


def printable(text: str) -> str:
    """Escape whatever could drive a terminal or break an XML report."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def explain(expected: bytes, actual: bytes) -> list[str]:
    """Explain two metadata files that differ. The answer is never empty."""
    try:
        lines = proposal_differences(json.loads(expected), json.loads(actual))
    except (ValueError, RecursionError):
        return [f"it is not JSON; {first_differing_byte(expected, actual)}"]
    return lines or [f"the JSON is equal, but {first_differing_byte(expected, actual)}"]


def first_differing_byte(expected: bytes, actual: bytes) -> str:
    pairs = enumerate(zip(expected, actual, strict=False))
    shorter = min(len(expected), len(actual))
    offset = next((index for index, (ours, theirs) in pairs if ours != theirs), shorter)
    line = expected.count(b"\n", 0, offset) + 1

    def excerpt(content: bytes) -> str:
        rest = content[offset : offset + _CONTEXT_BYTES]
        return repr(rest) if rest else "the end"

    return f"byte {offset} (line {line}) should be {excerpt(expected)}, not {excerpt(actual)}"


def proposal_differences(expected: Any, actual: Any) -> list[str]:
    """Compare two arrays of proposals by URN, aspect and field."""
    lines = list(_proposal_differences(expected, actual))
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES} more differences"]
    return lines


def _proposal_differences(expected: Any, actual: Any) -> Iterator[str]:
    if not (_are_proposals(expected) and _are_proposals(actual)):
        yield f"expected an array of proposals, got {brief(actual)}"
        return
    wanted = {_title(proposal): proposal for proposal in expected}
    found = {_title(proposal): proposal for proposal in actual}
    # A changed URN shows as one missing and one unexpected: keep both inside the first lines.
    missing = (f"{title}: missing" for title in wanted if title not in found)
    yield from islice(missing, MOST_LINES // 2)
    yield from (f"{title}: unexpected" for title in found if title not in wanted)
    yield from missing
    for title, count in Counter(map(_title, actual)).items():
        if count > 1:
            yield f"{title}: written {count} times"
    for title, proposal in wanted.items():
        if title in found:
            decoded = field_differences(decode_patch(proposal), decode_patch(found[title]))
            lines = list(decoded) or field_differences(proposal, found[title])
            yield from (f"{title}: {line}" for line in lines)
    if wanted.keys() == found.keys() and list(wanted) != list(found):
        right, wrong = next(pair for pair in zip(wanted, found, strict=True) if pair[0] != pair[1])
        yield f"{right}: out of order, it belongs before {wrong}"


def decode_patch(proposal: dict[str, Any]) -> dict[str, Any]:
    """A patch's payload is JSON inside a string, where no one can see a difference."""
    try:
        aspect = proposal["aspect"]
        return proposal | {"aspect": aspect | {"value": json.loads(aspect["value"])}}
    except (KeyError, TypeError, ValueError, RecursionError):
        return proposal


def field_differences(expected: Any, actual: Any) -> Iterator[str]:
    """Compare two JSON values, naming each field that differs by its path."""
    if json.dumps(expected) == json.dumps(actual):
        return  # the common case, and DeepDiff is slow
    tree = DeepDiff(
        expected, actual, view="tree", zip_ordered_iterables=True, threshold_to_diff_deeper=0
    )
    for changes in tree.values():
        for change in changes:
            path = ".".join(map(str, change.path(output_format="list"))) or "the value"
            field = path.removeprefix("aspect.json.")
            if change.t1 is notpresent:
                yield f"{field} is unexpected: {brief(change.t2)}"
            elif change.t2 is notpresent:
                yield f"{field} is missing: {brief(change.t1)}"
            else:
                yield f"{field} should be {brief(change.t1)}, not {brief(change.t2)}"


def _are_proposals(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, dict) for member in value)


def _title(proposal: dict[str, Any]) -> str:
    return f"{proposal.get('entityUrn')} {proposal.get('aspectName')}"

"""Checks an exporter's exit status, stdout and stderr."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from streamt_conformance.corpus import Case, Level, Refusal, Subcommand, is_judged
from streamt_conformance.envelope import specified_codes
from streamt_conformance.explain import brief
from streamt_conformance.exporter import Outcome
from streamt_conformance.problem import Problem

LAST_LINE = "; stderr ends: "
# Shells keep 126 and up for a failed start or a signal. Windows reports crashes far above it.
_ORDINARY_STATUSES = range(126)
_STACK_TRACE = re.compile(
    rb"Traceback \(most recent call last\)"  # Python
    rb"|^goroutine \d+ \["  # Go
    rb"|^thread .* panicked at"  # Rust
    rb"|^Exception in thread "  # Java
    rb"|^[ \t]+at \S.*:(line )?\d+\)?\r?$",  # a frame of Java, Node.js or .NET
    re.MULTILINE,
)
_WARNING_CODE = re.compile(rb"\bW(000_WARNING|11[5-8])")
_MOST_LINES_OF_ONE_CODE = 3


def has_crashed(outcome: Outcome) -> bool:
    return outcome.status not in _ORDINARY_STATUSES or bool(_STACK_TRACE.search(outcome.stderr))


def status_problems(case: Case, level: Level, outcome: Outcome) -> Iterator[str]:
    last_line = b"".join(outcome.stderr.splitlines()[-1:]).decode("utf-8", "backslashreplace")
    because = LAST_LINE + last_line[:400] if last_line else ""
    refusal_status = 2 if case.command is Subcommand.RETIRE else 1
    if outcome.status not in _ORDINARY_STATUSES:
        yield f"crashed with status {outcome.status}{because}"
    elif _STACK_TRACE.search(outcome.stderr) or (
        not case.valid and _STACK_TRACE.search(outcome.stdout)
    ):
        yield f"crashed with a stack trace{because}"
    elif case.valid and outcome.status != 0:
        yield f"should succeed, but exited with {outcome.status}{because}"
    elif not case.valid and outcome.status == 0:
        yield "should be refused, but exited with 0"
    elif not case.valid and level is not Level.CONTRACT and outcome.status != refusal_status:
        yield f"should exit with {refusal_status}, not {outcome.status}{because}"


def stderr_problems(case: Case, level: Level, stderr: bytes, *, warns: bool) -> Iterator[Problem]:
    """`warns` tells whether this mode prints warnings at all."""
    warnings = case.claims.get("warnings", []) if warns else []
    if level is Level.CONTRACT:
        if warns and not stderr.strip() and (specified_codes(warnings) or not case.valid):
            what = "warnings" if case.valid else "error"
            yield Problem.of(f"stderr should give the {what}, but is empty")
        if not warns and _WARNING_CODE.search(stderr):
            yield Problem.of("stderr should hold no warning in this mode", f": {brief(stderr)}")
        return
    # Split the bytes: str.splitlines() would also cut a name that holds U+2028.
    lines = [line.decode("utf-8", "backslashreplace") for line in stderr.splitlines()]
    if case.error:
        yield from _error_line_problems(case.error, lines)
        return
    if warns:
        lines = [line for line in lines if is_judged(case, "".join(line.split(" ", 2)[1:2]))]
    collapse = case.command in (Subcommand.BUILD, Subcommand.OPENLINEAGE)
    starts = list(_warning_starts(warnings, collapse=collapse))
    if len(lines) != len(starts) or not all(map(str.startswith, lines, starts)):
        text = f"stderr should have lines that start {starts}, not {[line[:400] for line in lines]}"
        yield Problem("stderr does not have the expected WARNING lines", text)


def _warning_starts(warnings: Sequence[Mapping[str, str]], *, collapse: bool) -> Iterator[str]:
    """A build gives many warnings of one code as one line, in the place of the first."""
    counts = Counter(each["code"] for each in warnings)
    seen = set()
    for each in warnings:
        code, location = each["code"], each["location"]
        if not collapse or counts[code] <= _MOST_LINES_OF_ONE_CODE:
            yield f"WARNING: {code} {location}: "
        elif code not in seen:
            yield f"WARNING: {code} {location} and {counts[code] - 1} more: "
        seen.add(code)


def _error_line_problems(refusal: Refusal, lines: list[str]) -> Iterator[Problem]:
    start = f"ERROR: {refusal.code} {refusal.location}: "
    if len(lines) != 1:
        yield Problem.of(
            "stderr should be one ERROR line", f", but has {len(lines)}: {brief(lines)}"
        )
    elif not lines[0].startswith(start):
        text = f"stderr should start {brief(start)}, but is: {lines[0][:400]}"
        yield Problem("the ERROR line has another code or location", text)
    elif refusal.message not in lines[0].removeprefix(start):
        text = f"the error should say {brief(refusal.message)}, but is: {lines[0][:400]}"
        yield Problem("the ERROR line has another message", text)


def shown_sentinels(sentinels: Sequence[str], content: bytes) -> list[str]:
    """The sentinels in an output, in any letter case and behind JSON's escapes too."""
    text = content.decode("utf-8", "replace")
    unescaped = _unescaped(text) or "".join(map(_unescaped, text.split("\n")))  # JSON Lines
    text, unescaped = text.casefold(), unescaped.casefold()
    return [
        sentinel
        for sentinel in sentinels
        if sentinel.casefold() in text
        or json.dumps(sentinel, ensure_ascii=False)[1:-1].casefold() in unescaped
    ]


def _unescaped(text: str) -> str:
    try:
        return json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):
        return ""

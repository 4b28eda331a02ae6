"""Finds invalid cases that an exporter could pass by refusing for the wrong reason."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from streamt_conformance.corpus import Case, Level, Refusal
from streamt_conformance.workspace import input_files

FEWEST_WORDS = 3
MOST_CHANGED_LINES = 5
_POSITION = re.compile(r"\b(?:line|column) \d+")
_DECLARED_NAME = re.compile(r"^(sources|models|exposures)/[^/]+")


def fragment_problems(error: Refusal) -> Iterator[str]:
    words = [word for word in _POSITION.sub("", error.message).split() if re.search(r"\w", word)]
    if len(words) < FEWEST_WORDS:
        yield (
            f"its message {error.message!r} does not tell the cause; "
            f"give at least {FEWEST_WORDS} words, besides a line or column number"
        )


def ambiguous_fragments(cases: Sequence[Case], messages: Mapping[str, str]) -> Iterator[str]:
    """Fragments that also fit an error of another rule at the same location.

    `messages` gives, by case ID, as much of each error's message as the caller knows.
    """
    by_location: dict[tuple[str, str], list[tuple[Case, str]]] = {}
    for case in cases:
        if case.error:
            location = _DECLARED_NAME.sub(r"\1/*", case.error.location)
            by_location.setdefault((case.command, location), []).append((case, case.error.message))
    reported = set()
    for neighbours in by_location.values():
        for (case, fragment), (other, _) in permutations(neighbours, 2):
            other_cause = set(case.rules).isdisjoint(other.rules)
            if other_cause and fragment in messages[other.id] and case.id not in reported:
                reported.add(case.id)
                yield (
                    f"{case.id}: its message {fragment!r} also fits {other.id}; "
                    "lengthen it or, if the cause is the same, cite one rule in both"
                )


def twin_problems(case: Case, twin: Case) -> Iterator[str]:
    if twin.command is not case.command:
        yield f"its twin {twin.id} runs another command"
    elif twin.level is Level.LINEAGE and case.level is Level.BUILD:
        yield f"its twin {twin.id} is at level lineage, so it must cite a rule of that level too"
    elif not _is_near(_input_lines(case), _input_lines(twin), MOST_CHANGED_LINES):
        yield (
            f"its twin {twin.id} differs by more than {MOST_CHANGED_LINES} lines; "
            "a twin is the same input with the fault fixed"
        )


def _is_near(one: list[object], other: list[object], edits: int) -> bool:
    """Whether so many replaced, added or removed lines suffice. difflib may count too many."""
    for index, (line, other_line) in enumerate(zip(one, other, strict=False)):
        if line != other_line:
            return edits > 0 and any(
                _is_near(one[index + skip :], other[index + other_skip :], edits - 1)
                for skip, other_skip in ((1, 1), (1, 0), (0, 1))
            )
    return abs(len(one) - len(other)) <= edits


def _input_lines(case: Case) -> list[object]:
    lines: list[object] = [
        *sorted(case.options.items()),
        *case.flags,
        *case.neighbours,
        *sorted(case.environ.items()),
    ]
    for name, content in sorted(input_files(case).items()):
        lines += [name, *content.splitlines()]
    return lines

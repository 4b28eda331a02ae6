"""Reads and writes the list of cases that an exporter is known to fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamt_conformance.causes import group_by_cause
from streamt_conformance.corpus import SuiteError, matching
from streamt_conformance.suite import Result, Status

_REMOVED = Path(__file__).with_name("removed_cases.txt")


@dataclass(frozen=True)
class ExpectedFailures:
    cases: frozenset[str] = frozenset()
    stale_entries: tuple[str, ...] = ()  # those that name no case, present or removed


def read_expected_failures(path: Path, ids: Sequence[str]) -> ExpectedFailures:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise SuiteError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SuiteError(f"{path} is not UTF-8 text.") from None
    found = {entry: matching(ids, entry) for entry in _entries(lines)}
    removed = removed_case_ids()
    stale = (entry for entry in found if not found[entry] and not matching(removed, entry))
    return ExpectedFailures(frozenset().union(*found.values()), tuple(stale))


def removed_case_ids() -> list[str]:
    """The released cases that the corpus no longer has. A stored list may still name them."""
    return _entries(_REMOVED.read_text(encoding="utf-8").splitlines())


def _entries(lines: Sequence[str]) -> list[str]:
    return [entry for line in lines if (entry := line.partition("#")[0].strip())]


def updated_list(results: Sequence[Result], listed: frozenset[str]) -> bytes:
    """The cases that failed, by cause. A listed case that this run did not judge stays."""
    groups = group_by_cause(result for result in results if result.failure)
    sections = {group.cause: [result.case.id for result in group.results] for group in groups}
    unjudged = (Status.NOT_RUN, Status.ERRORED)
    if kept := listed - {result.case.id for result in results if result.status not in unjudged}:
        sections["listed before, and not judged by the last run"] = sorted(kept)
    return "\n".join(
        "\n".join([f"# {title}", *ids, ""]) for title, ids in sections.items()
    ).encode()

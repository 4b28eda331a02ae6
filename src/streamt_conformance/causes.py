"""Groups failed cases by cause, so that one fault of an exporter is reported once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from streamt_conformance.streams import LAST_LINE
from streamt_conformance.suite import Result, Status

_Failures = list[tuple[Result, list[str]]]

_MOST_ENDINGS = 5
_CAUSE_OF_STATUS = {
    Status.ERRORED: "the suite cannot judge the case",
    Status.STALE: "the case passes, but is listed as an expected failure",
}


@dataclass(frozen=True)
class Group:
    cause: str
    results: list[Result]

    @property
    def example(self) -> Result:
        """The case with the fewest other faults, and then the smallest."""
        return min(self.results, key=lambda each: (len(_causes(each)), len(each.case.golden or "")))


def group_by_cause(results: Iterable[Result]) -> list[Group]:
    """Most frequent first. A case with several causes counts once, under the most frequent."""
    groups = []
    remaining = _without_scattered_endings([(result, _causes(result)) for result in results])
    while counts := Counter(cause for _, causes in remaining for cause in causes):
        [(cause, _)] = counts.most_common(1)
        groups.append(Group(cause, [result for result, causes in remaining if cause in causes]))
        remaining = [(result, causes) for result, causes in remaining if cause not in causes]
    return groups


def _without_scattered_endings(failures: _Failures) -> _Failures:
    """An exporter's last line tells causes apart, unless it differs from case to case."""
    distinct = {cause for _, causes in failures for cause in causes}
    endings = Counter(cause.partition(LAST_LINE)[0] for cause in distinct)

    def general(cause: str) -> str:
        start = cause.partition(LAST_LINE)[0]
        return start if endings[start] > _MOST_ENDINGS else cause

    return [(result, [*map(general, causes)]) for result, causes in failures]


def _causes(result: Result) -> list[str]:
    if result.failure:
        return list(dict.fromkeys(each.cause for each in result.failure.found if each.cause))
    return [_CAUSE_OF_STATUS[result.status]] if result.status in _CAUSE_OF_STATUS else []

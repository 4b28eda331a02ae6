"""Runs many cases in parallel, and compares the results with the expected failures."""

from collections.abc import Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum

from streamt_conformance.corpus import Case, Level, SuiteError
from streamt_conformance.exporter import Command
from streamt_conformance.replay import Failure, check_case


class Status(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"  # the suite could not judge the case
    EXPECTED_FAILURE = "expected_failure"
    STALE = "stale"  # passed, though listed as an expected failure
    NOT_RUN = "not_run"  # --fail-fast stopped the run first


BAD_STATUSES = (Status.FAILED, Status.ERRORED, Status.STALE)


@dataclass(frozen=True)
class Result:
    case: Case
    status: Status
    problems: tuple[str, ...] = ()
    failure: Failure | None = None


def run_cases(
    cases: Sequence[Case], command: Command, level: Level, may_fail: Collection[str], jobs: int
) -> Generator[Result, None, None]:
    """Yield results in the order of the cases. Closing the generator stops the exporters."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(lambda case: _run(case, command, level, case.id in may_fail), cases)
    finally:
        command.cancelled.set()
        pool.shutdown(cancel_futures=True)


def _run(case: Case, command: Command, level: Level, should_fail: bool) -> Result:
    try:
        failure = check_case(case, command, level)
    except (SuiteError, OSError) as error:
        return Result(case, Status.ERRORED, (str(error),))
    if failure:
        status = Status.EXPECTED_FAILURE if should_fail else Status.FAILED
        return Result(case, status, failure.problems, failure)
    if should_fail:
        return Result(case, Status.STALE, ("it passes; take it out of the expected failures",))
    return Result(case, Status.PASSED)

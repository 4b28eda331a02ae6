"""A pytest plugin that runs the tests once, and then on each mutant those that could notice it.

A test can notice a mutant only if it runs the changed statement. Most of a review case's time goes
into loading its projects, so the calls of the review are recorded too. Such a call is repeated with
the mutant, and its test runs only if the result differs. Only a failing test kills a mutant.
"""

import gc
import os
import resource
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

from streamt_datahub.review.diff import review
from streamt_datahub.review.faults import find_faults
from streamt_datahub.review.lineage import Lineage
from tools.measure.mutations import Mutant, install

# Their results depend on their arguments alone.
_REPEATABLE: dict[object, Callable[..., Any]] = {e.__code__: e for e in (review, find_faults)}
# A mutant that hangs or fills the memory has been noticed too.
_SPARE_SECONDS = 10
_MEMORY_BYTES = 3 * 1024**3

_Lines = set[tuple[str, int]]


class _Call(NamedTuple):
    function: Callable[..., Any]
    arguments: dict[str, Any]
    result: Any

    def gives_the_same(self) -> bool:
        return _comparable(self.function(**self.arguments)) == _comparable(self.result)


def _comparable(result: Any) -> list[object]:
    return [(e.pipelines, e.forbidden) if isinstance(e, Lineage) else e for e in result]


@dataclass
class _Test:
    item: pytest.Item
    seconds: float = 0
    calls: list[_Call] = field(default_factory=list)
    # The mutated files' lines that it runs inside those calls, and elsewhere.
    in_calls: _Lines = field(default_factory=set)
    elsewhere: _Lines = field(default_factory=set)

    def passes(self) -> bool:
        reports = runtestprotocol(self.item, log=False)
        self.seconds = sum(each.duration for each in reports)
        return not any(each.failed for each in reports)

    def could_notice(self, lines: _Lines) -> bool:
        if not lines.isdisjoint(self.elsewhere):
            return True
        try:
            return bool(lines & self.in_calls) and not all(e.gives_the_same() for e in self.calls)
        except Exception:
            return True


class _Recorder:
    """A trace function that fills in a test's calls and lines."""

    def __init__(self, test: _Test, files: set[str]) -> None:
        self._test, self._files = test, files
        self._open_call: tuple[FrameType, dict[str, Any]] | None = None

    def __call__(self, frame: FrameType, event: str, result: Any) -> "_Recorder | None":
        code = frame.f_code
        if event == "call" and not self._open_call and code in _REPEATABLE:
            self._open_call = frame, dict(frame.f_locals)
        elif code.co_filename not in self._files and code not in _REPEATABLE:
            return None
        lines = self._test.in_calls if self._open_call else self._test.elsewhere
        lines.add((code.co_filename, frame.f_lineno))
        if event == "return" and self._open_call and frame is self._open_call[0]:
            self._test.calls.append(_Call(_REPEATABLE[code], self._open_call[1], result))
            self._open_call = None
        return self


class MutantTests:
    def __init__(self, mutants: Sequence[Mutant]) -> None:
        self._mutants = mutants
        self.killed: set[Mutant] = set()

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            pytest.exit("the tests could not be collected")
        files = {str(each.file) for each in self._mutants}
        tests = sorted((_recorded(e, files) for e in session.items), key=lambda e: e.seconds)
        gc.freeze()  # Else each child's first collection copies all of this process's memory.
        # If a function fails its tests merely by being installed, each of its mutants seems killed.
        functions = {(each.file, each.names): each for each in self._mutants}.values()
        unchanged = [each._replace(changed=each.original) for each in functions]
        for each in _killed(unchanged, tests, most_tests=3):
            pytest.exit(f"{'.'.join(each.names)} of {each.file} fails a test without any change")
        self.killed = set(_killed(self._mutants, tests))
        return True


def _recorded(item: pytest.Item, files: set[str]) -> _Test:
    test = _Test(item)
    sys.settrace(_Recorder(test, files))
    passes = test.passes()
    sys.settrace(None)
    # A mutant's process runs it once more, so it must also pass when it is repeated.
    if not passes or not test.passes():
        pytest.exit(f"{item.nodeid} fails without any mutant")
    return test


def _killed(
    mutants: Sequence[Mutant], tests: list[_Test], most_tests: int | None = None
) -> Iterator[Mutant]:
    """Test each mutant in a process of its own, with one process on each core."""
    waiting, running = list(reversed(mutants)), dict[int, Mutant]()
    while waiting or running:
        while waiting and len(running) < (os.cpu_count() or 1):
            mutant = waiting.pop()
            if not (child := os.fork()):
                _test_and_exit(mutant, tests, most_tests)
            running[child] = mutant
            if len(waiting) % 500 == 0:
                print(f"{len(waiting)} of {len(mutants)} left", flush=True)
        child, status = os.wait()
        ended = running.pop(child, None)
        if ended and status:
            yield ended


def _test_and_exit(mutant: Mutant, tests: list[_Test], most_tests: int | None) -> None:
    status = 1
    try:
        lines = {(str(mutant.file), line) for line in mutant.lines}
        covering = [each for each in tests if lines & each.in_calls or lines & each.elsewhere]
        seconds = _SPARE_SECONDS + round(3 * sum(each.seconds for each in covering))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
        install(mutant)
        status = not all(e.passes() for e in covering[:most_tests] if e.could_notice(lines))
    finally:
        os._exit(status)

"""Counts what a template does, so that it stops at the same point on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from streamt_datahub.documents.content import MIB

OUTPUT_BYTES = MIB
TOO_BIG = f"builds a value larger than {OUTPUT_BYTES // MIB} MiB"

_STEPS_PER_RENDER = 2_000_000
# Many macros just under that limit could still take hours. So they share a reserve, and each
# adds to it far more than an ordinary macro uses.
_RESERVE = 3 * _STEPS_PER_RENDER
_RESERVE_PER_RENDER = 20_000


class MacroError(Exception):
    """The text completes "the macro X ...", and never quotes the template."""

    def __init__(self, problem: str, line: int = 0, file: str = "") -> None:
        super().__init__(problem)
        self.line = line
        self.file = file


@dataclass
class Meter:
    steps_left: int = 0
    reserve: int = _RESERVE

    def restart(self) -> None:
        self.steps_left = _STEPS_PER_RENDER
        self.reserve += _RESERVE_PER_RENDER

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For work that is done once, so that the first rendering to need it pays no more."""
        steps_left, self.steps_left = self.steps_left, _STEPS_PER_RENDER
        try:
            yield
        finally:
            self.steps_left = steps_left

    def charge(self, steps: int) -> None:
        self.steps_left -= steps
        self.reserve -= steps
        if self.steps_left < 0:
            raise MacroError("does more work than a macro may; look for a runaway loop")
        if self.reserve < 0:
            raise MacroError("does more work, with the macros before it, than a project may")


def expect_size(size: int) -> None:
    """Refuse a text or a list of this length, where possible before it is built."""
    if size > OUTPUT_BYTES:
        raise MacroError(TOO_BIG)

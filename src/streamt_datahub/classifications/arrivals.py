"""The data of one origin in one column, and the order of classes and of masks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.model import ColumnRef, DatasetId, Job

# As a path, stands for any column, past a job whose columns are not fully known.
ANY = ""

_EXPOSURES = {"null": 0, "redact": 1, "hash": 2, "tokenize": 2, "partial": 3, None: 4}
_RANKS = {None: -1} | {level: rank for rank, level in enumerate(CLASSIFICATIONS)}


@dataclass(frozen=True, slots=True, eq=False)
class Arrival:
    """The data of one origin in one column, with the way that it came."""

    column: ColumnRef
    # The column whose class it has.
    origin: ColumnRef
    level: str
    # The method of the strongest mask that it has passed.
    mask: str | None = None
    is_certain: bool = True
    # Whether the column has the origin's value unchanged.
    is_copy: bool = True
    # If only one field of the origin came: the rest of its path, as in `.email`.
    field: str = ""
    # The last job that it passed, and where it was before that.
    job: Job | None = None
    previous: Arrival | None = None
    # The first job past which it is only possible.
    doubt: Job | None = None

    @property
    def is_exposed(self) -> bool:
        return self.level in PROTECTED and self.mask is None

    @property
    def source(self) -> ColumnRef:
        """The origin, or the one field of it that came."""
        return ColumnRef(self.origin.dataset, self.origin.path + self.field)


# By dataset and path.
Held = Mapping[DatasetId, Mapping[str, Sequence[Arrival]]]


def exposure_of(mask: str | None) -> int:
    """How much of a value gets past a mask: nothing past `null`, and all of it without a mask."""
    return _EXPOSURES[mask]


def rank_of(level: str | None) -> int:
    return _RANKS[level]

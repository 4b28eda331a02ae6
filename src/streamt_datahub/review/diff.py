"""Compares old and new Pipelines, and finds what that means for their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, Job, Pipeline
from streamt_datahub.review.breaks import Break, find_breaks
from streamt_datahub.review.changes import Difference, Entity, difference
from streamt_datahub.review.lineage import Lineage, in_file_order


class Review(NamedTuple):
    # The new Pipeline with its neighbours.
    after: Lineage
    difference: Difference
    breaks: list[Break]
    # What the old Pipeline wrote and only a neighbour writes now, with that neighbour's job.
    taken_over: list[tuple[Dataset, Job]]
    left_behind: list[Entity]
    other_aspects: list[str]


def review(old: Pipeline, new: Pipeline, after: Lineage, other_aspects: Sequence[str]) -> Review:
    before, found = Lineage([old]), difference(old, new)
    taken_over = [
        (old.datasets[key], after.writers[key][0])
        for key in sorted(before.writers.keys() & after.writers.keys(), key=urn_of)
        if not any(job.id in new.jobs for job in after.writers[key])
    ]
    gone = sorted([*found.moved, *found.removed], key=in_file_order)
    left_behind = [each for each in gone if each.id in new.datasets or each.id not in after.writers]
    breaks = list(find_breaks(before, new, after))
    return Review(after, found, breaks, taken_over, left_behind, sorted(other_aspects))

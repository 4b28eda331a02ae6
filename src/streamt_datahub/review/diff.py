"""Compares old and new Pipelines, and finds what that means for them and their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, Job, Pipeline, ProjectId
from streamt_datahub.review.breaks import Break, find_breaks
from streamt_datahub.review.changes import Difference, Entity, difference
from streamt_datahub.review.lineage import Lineage, in_file_order
from streamt_datahub.review.sensitive import Flow, Lowered, find_sensitive
from streamt_datahub.review.versions import Versions

_NO_PROJECT = Pipeline(ProjectId("", ""), "", None, "plain export", "", {}, {})


class Review(NamedTuple):
    # Both with the neighbours.
    before: Lineage
    after: Lineage
    # One for each project that is compared, even if it is the same.
    differences: list[Difference]
    breaks: list[Break]
    flows: list[Flow]
    lowered: list[Lowered]
    # What one project wrote and only another writes now, with that one's job.
    taken_over: list[tuple[Dataset, Job]]
    left_behind: list[Entity]


def review(
    old: Sequence[Pipeline],
    new: Sequence[Pipeline],
    old_neighbours: Sequence[Pipeline],
    new_neighbours: Sequence[Pipeline],
) -> Review:
    """The neighbours are the same projects twice: resolved beside `old`, and beside `new`."""
    differences = [difference(*pair) for pair in _pairs(old, new)]
    # A neighbour may be a deleted project under another file name.
    old_ids = {each.id for each in old}
    others = [each for each in old_neighbours if each.id not in old_ids]
    versions = Versions([*old, *others], [*new, *new_neighbours], differences)
    after = versions.after
    taken_over, left_behind = [], []
    for each in differences:
        written = {key for job in each.old.jobs.values() for key in job.outputs}
        taken_over += [
            (each.old.datasets[key], after.writers[key][0])
            for key in sorted(written & after.writers.keys(), key=urn_of)
            if not any(job.id in each.new.jobs for job in after.writers[key])
        ]
        left_behind += [
            entity
            for entity in sorted([*each.moved, *each.removed], key=in_file_order)
            if entity.id in each.new.datasets or entity.id not in after.writers
        ]
    breaks, (flows, lowered) = find_breaks(versions), find_sensitive(versions)
    # A job that Flink refuses passes nothing on, although its columns are not known.
    refused = [job for job in after.jobs.values() if job.columns and job.columns.refusal]
    stopped = {key for job in refused for key in (job.id, *job.outputs)}
    flows = [e for e in flows if e.is_certain or stopped.isdisjoint([e.reader.id, e.dataset.id])]
    return Review(
        versions.before, after, differences, breaks, flows, lowered, taken_over, left_behind
    )


def _pairs(old: Sequence[Pipeline], new: Sequence[Pipeline]) -> list[tuple[Pipeline, Pipeline]]:
    """Pair projects by ID, and the rest by their folders, so that a new ID is a move."""
    if len(old) == len(new) == 1 and not old[0].origin == new[0].origin == "project":
        return [(old[0], new[0])]
    new_ids = {each.id for each in new}
    by_id = {each.id: each for each in old if each.id in new_ids}
    by_path = {each.path: each for each in old if each.id not in new_ids}
    pairs = [
        (by_id.get(each.id) or by_path.pop(each.path, _NO_PROJECT), each)
        for each in sorted(new, key=lambda each: each.id)
    ]
    return pairs + [(each, _NO_PROJECT) for each in sorted(by_path.values(), key=lambda e: e.id)]

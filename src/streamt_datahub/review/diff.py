"""Compares old and new Pipelines, and finds what that means for them and their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, Job, Pipeline, ProjectId
from streamt_datahub.review.acceptance import added_entries, judge
from streamt_datahub.review.causes import without_consequences
from streamt_datahub.review.changes import Difference, Entity, difference
from streamt_datahub.review.faults import find_new_faults
from streamt_datahub.review.findings import Finding, Section
from streamt_datahub.review.lineage import Lineage, in_file_order
from streamt_datahub.review.versions import Versions
from streamt_datahub.workspace.policy import Accepted, Policy

_NO_PROJECT = Pipeline(ProjectId("", ""), "", None, "plain export", "", {}, {})
_NO_POLICY = Policy()


class Review(NamedTuple):
    # Both with the neighbours.
    before: Lineage
    after: Lineage
    # One for each project that is compared, even if it is the same.
    differences: list[Difference]
    # Those that are neither accepted nor ignored.
    findings: list[Finding]
    accepted: list[tuple[Finding, Accepted]]
    ignored: list[Finding]
    # That of NEW, and whether it says anything else than that of OLD.
    policy: Policy
    has_other_policy: bool
    # What one project wrote and only another writes now, with that one's job.
    taken_over: list[tuple[Dataset, Job]]
    left_behind: list[Entity]
    # Whether a project of OLD does not build. NEW has none such, so the two differ.
    has_old_failure: bool = False

    def section(self, name: Section) -> list[Finding]:
        return [each for each in self.findings if each.section == name]

    @property
    def has_projects(self) -> bool:
        """Whether OLD or NEW is a folder. Neighbours do not decide how two files are compared."""
        sides = [side for each in self.differences for side in (each.old, each.new)]
        return not sides or any(each.origin == "project" for each in sides)

    @property
    def is_different(self) -> bool:
        is_found = self.findings or self.accepted or self.ignored or self.has_other_policy
        return bool(is_found or self.has_old_failure) or any(
            each.is_different for each in self.differences
        )


def review(
    old: Sequence[Pipeline],
    new: Sequence[Pipeline],
    old_neighbours: Sequence[Pipeline],
    new_neighbours: Sequence[Pipeline],
    old_policy: Policy | None = _NO_POLICY,
    new_policy: Policy = _NO_POLICY,
) -> Review:
    """The neighbours are the same projects twice: resolved beside `old`, and beside `new`.

    The old policy is None if its file is faulty.
    """
    if any(each.origin != "project" for each in (*old, *new)):
        # A build has the jobs that write errors among its others.
        old, new = ([each.with_error_jobs() for each in side] for side in (old, new))
    differences = [difference(*pair) for pair in _pairs(old, new)]
    # A neighbour may be a deleted project under another file name.
    old_ids = {each.id for each in old}
    others = [each for each in old_neighbours if each.id not in old_ids]
    before = Lineage([*old, *others], (old_policy or new_policy).forbidden)
    after = Lineage([*new, *new_neighbours], new_policy.forbidden)
    versions = Versions(before, after, differences)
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
    findings = without_consequences(find_new_faults(versions), after, new_policy.ignored)
    judged = judge(findings, added_entries(old_policy, new_policy), new_policy.ignored)
    has_other_policy = old_policy is None or old_policy.meaning() != new_policy.meaning()
    return Review(
        before, after, differences, *judged, new_policy, has_other_policy, taken_over, left_behind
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

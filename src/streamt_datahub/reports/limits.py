"""Words what a `diff` cannot know."""

from collections import Counter
from collections.abc import Iterator

from streamt_datahub.base.errors import Diagnostic, without_position
from streamt_datahub.base.text import count
from streamt_datahub.reports.layout import Mark, as_text, few_names
from streamt_datahub.review.data.forbidden import find_unknown_places
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import columns_of, is_build, is_complete
from streamt_datahub.workspace.inputs import Failure, Sides, failure_error, path_and_line

_DOUBTS = "W000_WARNING", "W902_NOT_DEPLOYED_AS_WRITTEN"


def failure_line(failure: Failure, mark: Mark) -> str:
    error = failure_error(failure)
    return f"{mark(error.location)}: {as_text(error.message, mark)}"


def limits_of(review: Review, sides: Sides, mark: Mark) -> Iterator[str]:
    for failure in sides.old.failures:
        yield (
            f"what {mark(failure.path)} wrote before, and so whether a topic lost its writer, "
            f"since it did not build: {failure_line(failure, mark)}"
        )
    yield from (_limits_of_projects if review.has_projects else _limits_of_files)(review, mark)
    if sides.not_given:
        projects = few_names(sides.not_given, mark)
        yield f"the effect on {projects}, which the repository has but diff was not given"
    if sides.other_aspects:
        aspects = few_names(sides.other_aspects, mark)
        yield f"changes to aspects that streamt does not write: {aspects}"


def _limits_of_projects(review: Review, mark: Mark) -> Iterator[str]:
    after = review.after
    sides = [side for each in review.differences for side in (each.old, each.new)]
    if any(each.origin != "project" and each.id.catalog_id for each in sides):
        yield "changes besides names and edges, since a file is compared with a project"
    touched = {
        entity.id
        for each in review.differences
        for entity in (*each.added, *(change.entity for change in each.changed))
    }
    listed = {each.reader.id for each in review.findings}
    if names := [
        job.name
        for job in after.jobs.values()
        if job.place and job.own_topic and columns_of(job).state == "unknown"
        if job.id not in listed and not touched.isdisjoint([job.id, *job.inputs])
    ]:
        yield f"whether {few_names(names, mark)} can still run, since we cannot read the SQL"
    sinks = {key for job in after.jobs.values() for key in job.sinks if key in touched}
    if names := sorted(after.jobs[key].name for key in sinks if not after.jobs[key].outputs):
        yield f"whether the destination of {few_names(names, mark)} changed under an exposure"
    yield from _new_warnings(review, mark)
    yield from _unknown_places(review, mark)
    if review.is_different:
        yield from _limits_of_neighbours(review, mark)
        if names := [each.id.catalog_id for each in after.pipelines if is_build(each)]:
            yield f"how {few_names(names, mark)} would run after the change: a build holds no SQL"


def _new_warnings(review: Review, mark: Mark) -> Iterator[str]:
    """What is newly ignored, or is not deployed as it is written, cannot be compared."""
    broken = {(e.project and e.project.id, e.reader.location) for e in review.section("breaks")}
    unchecked = {(e.project and e.project.id, e.place) for e in review.section("not checked")}
    for old, new, *_ in review.differences:
        if old.origin != "project" and old.id.catalog_id:
            continue
        # Counted without their places, since a rename or an added line moves them.
        had = Counter(map(_kind_of, old.warnings))
        places = {each.location for each in old.warnings}
        for each in sorted(new.warnings, key=lambda e: (e.location not in places, e)):
            message = without_position(each.message)
            had[_kind_of(each)] -= 1
            place = next(iter(each._places), None)
            is_reported = (new.id, each.location) in broken or (new.id, place) in unchecked
            if had[_kind_of(each)] < 0 and each.code in _DOUBTS and not is_reported:
                at = mark(path_and_line(new.path, place))
                yield f"the effect of a new warning, at {at}: {as_text(message, mark)}"


def _unknown_places(review: Review, mark: Mark) -> Iterator[str]:
    """Each entry of `forbid` whose place is gone, or that is new and close to a place's name."""
    before = {each.entry[:3] for each in find_unknown_places(review.before)}
    entries_before = {each[:3] for each in review.before.forbidden}
    for entry, nearest, meant in find_unknown_places(review.after):
        if entry[:3] not in before and (nearest or entry[:3] in entries_before):
            effect = "" if meant else ", so it forbids nothing"
            hint = f"; did you mean {mark(nearest)}?" if nearest else ""
            yield (
                f"what forbid means by the {entry.kind} {mark(entry.name)}, which these projects "
                f"do not have{effect}{hint}"
            )


def _kind_of(warning: Diagnostic) -> tuple[str, str, str]:
    return warning.code, warning.cause or warning.message, warning.subject


def _limits_of_neighbours(review: Review, mark: Mark) -> Iterator[str]:
    compared = {each.new.id for each in review.differences}
    plain = [each.id for each in review.after.pipelines if each.origin == "plain export"]
    if names := [key.catalog_id for key in plain if key not in compared]:
        yield f"the exposures of {few_names(names, mark)}, since a plain export has none"


def _limits_of_files(review: Review, mark: Mark) -> Iterator[str]:
    old, new, after = review.differences[0].old, review.differences[0].new, review.after
    if plain := [
        name
        for name, each in (("OLD", old), ("NEW", new))
        if each.id.catalog_id and not is_build(each)
    ]:
        which = f"{plain[0]} is a plain export" if len(plain) == 1 else "both are plain exports"
        yield f"changes to owners, tags, destinations, exposures and columns, since {which}"
    yield from _limits_of_neighbours(review, mark)
    if is_build(new) and (
        names := [
            job.name
            for job in new.jobs.values()
            if job.own_topic in after.readers and not is_complete(job)
        ]
    ):
        jobs = f"{count(len(names), 'job')} whose columns are not fully known"
        yield f"other columns dropped by {jobs}: {few_names(names, mark)}"
    jobless = after.readers.keys() - after.writers.keys() if is_build(new) else set()
    contracts = [each for key, each in new.datasets.items() if each.contract and key in jobless]
    if names := [each.physical_name for each in contracts if not each.record.columns]:
        yield (
            f"columns dropped from the contract of {few_names(names, mark)}, since a model with "
            "no SQL has columns only with `schemas` in datahub.yml"
        )

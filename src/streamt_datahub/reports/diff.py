"""Words the result of `diff` as text, Markdown and JSON data: the verdict first."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from streamt_datahub.base.errors import Diagnostic, without_position
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import count, listing
from streamt_datahub.datahub.ids import entity_type, urn_of
from streamt_datahub.model import Dataset
from streamt_datahub.reports.breaks import Sentences, as_lines, break_data, sensitive_data
from streamt_datahub.reports.changes import file_sections, project_lines
from streamt_datahub.reports.layout import (
    Json,
    Mark,
    Report,
    few_names,
    in_quotes,
    node_data,
    render,
)
from streamt_datahub.review.changes import Entity, JobEdge
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import Node, columns_of, is_build, is_complete, name_of
from streamt_datahub.workspace.inputs import Failure, Sides, failure_error, path_and_line

_DOUBTS = "W000_WARNING", "W902_NOT_DEPLOYED_AS_WRITTEN"
_CLASSES_IN_FILES = (
    "files hold a column's class only as a tag in a schema, so a new flow may be missed; "
    "compare the projects' folders"
)


def diff_outcome(
    review: Review, sides: Sides, as_markdown: bool, fail_on: Collection[str]
) -> Outcome:
    text = render(partial(diff_report, review, sides), as_markdown)
    fails = {
        "change": _is_different(review),
        "removal": any(each.has_removal for each in review.differences),
        "breaking": any(each.is_certain for each in review.breaks),
        "sensitive": bool(review.flows or review.lowered),
    }
    status = int(any(fails[each] for each in fail_on))
    warnings = sides.warnings + _diagnostics(sides.old.failures)
    if "sensitive" in fail_on and not _has_projects(review):
        warnings.append(Diagnostic("fail_on", "unknown-classes", _CLASSES_IN_FILES))
    return Outcome(text.encode(), partial(_data, review, sides, text), warnings, exit_status=status)


def unreviewed_outcome(failures: Sequence[Failure], as_markdown: bool) -> Outcome:
    """Nothing is compared, since a project that is absent would look like one that was deleted."""

    def write(mark: Mark) -> Report:
        does = "does" if len(failures) == 1 else "do"
        title = f"Not reviewed: {count(len(failures), 'project')} {does} not build"
        return Report(title, {"Errors": [_failure(each, mark) for each in failures]}, "", [])

    text = render(write, as_markdown)
    errors = _diagnostics(failures)
    return Outcome(text.encode(), lambda: {"text": text}, errors=errors, exit_status=2)


def _diagnostics(failures: Sequence[Failure]) -> list[Diagnostic]:
    return [Diagnostic(e.location, e.code, e.message) for e in map(failure_error, failures)]


def _failure(failure: Failure, mark: Mark) -> str:
    error = failure_error(failure)
    return f"{mark(error.location)}: {_as_text(error.message, mark)}"


def _as_text(message: str, mark: Mark) -> str:
    """A message quotes a user's names, which must not be read as Markdown."""
    return message if mark is in_quotes else mark(message)


def diff_report(review: Review, sides: Sides, mark: Mark) -> Report:
    say, has_projects = Sentences(review, mark), _has_projects(review)
    found = {
        "Breaks": (say.of_break(each) for each in review.breaks if each.is_certain),
        "May break": (say.of_break(each) for each in review.breaks if not each.is_certain),
        "Sensitive data": map(say.of_flow, review.flows),
    }
    sections = {name: list(as_lines(each, has_projects)) for name, each in found.items()}
    sections["Sensitive data"] += map(say.of_lowered, review.lowered)
    limits = list(_limits(review, sides, mark))
    if not has_projects:
        title, (old, new, *_) = "DataHub changes", review.differences[0]
        if key := next((each.id for each in (new, old) if each.id.catalog_id), None):
            title += f" of {mark(key.catalog_id)} in {key.fabric}"
        sections |= file_sections(review, say.names)
        return Report(title, sections, "No change: both files mean the same.", limits)
    not_compared = {each.path for each in sides.old.failures}
    changes = list(project_lines(review, say.names, not_compared))
    sections["Other changes" if any(sections.values()) else "Changes"] = changes
    opening = [f"Tell {few_names(owners, mark)}."] if (owners := _to_tell(review)) else []
    title = verdict(review, is_all_known=not limits)
    return Report(title, sections, "", limits, opening, is_of_projects=True)


def verdict(review: Review, is_all_known: bool) -> str:
    broken = {each.reader.id for each in review.breaks if each.is_certain}
    at_risk = {each.reader.id for each in review.breaks} - broken
    counts = {
        ("break", ""): len(broken),
        ("possible break", ""): len(at_risk),
        ("new flow of sensitive data", "new flows of sensitive data"): len(review.flows),
        ("lowered class", "lowered classes"): len(review.lowered),
    }
    if found := [count(number, *words) for words, number in counts.items() if number]:
        return listing(found)
    projects = count(len(review.after.pipelines), "project")
    if not is_all_known:
        return f"No break is found in {projects}, but not everything is known"
    return f"Nothing breaks in {projects}" if _is_different(review) else f"No change in {projects}"


def _has_projects(review: Review) -> bool:
    """Whether OLD or NEW is a folder. Neighbours do not decide how two files are compared."""
    sides = [side for each in review.differences for side in (each.old, each.new)]
    return not sides or any(each.origin == "project" for each in sides)


def _is_different(review: Review) -> bool:
    return any(each.is_different for each in review.differences)


def _to_tell(review: Review) -> list[str]:
    """The owners of what breaks first, then of what may, then of sensitive data and its readers."""
    breaks = sorted(review.breaks, key=lambda each: not each.is_certain)
    nodes: list[Node] = [each.reader for each in breaks]
    for each in review.flows:
        nodes += [*_with_owners(each.dataset, review), each.reader]
    nodes += (node for each in review.lowered for node in _with_owners(each.dataset, review))
    return list(dict.fromkeys(owner.text for node in nodes for owner in node.owners))


def _with_owners(dataset: Dataset, review: Review) -> list[Dataset]:
    """The dataset or, if it has no owner there, as every project declares it."""
    return [dataset] if dataset.owners else [each for each, _ in review.after.mentions[dataset.id]]


def _limits(review: Review, sides: Sides, mark: Mark) -> Iterator[str]:
    for failure in sides.old.failures:
        yield (
            f"what {mark(failure.path)} wrote before, and so whether a topic lost its writer, "
            f"since it did not build: {_failure(failure, mark)}"
        )
    yield from (_limits_of_projects if _has_projects(review) else _limits_of_files)(review, mark)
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
    listed = {each.reader.id for each in review.breaks}
    if names := [
        job.name
        for job in after.jobs.values()
        if job.place and job.own_topic and columns_of(job).state == "unknown"
        if job.id not in listed and not touched.isdisjoint([job.id, *job.inputs])
    ]:
        yield f"whether {few_names(names, mark)} can still run, since we decline the SQL"
    sinks = {key for job in after.jobs.values() for key in job.sinks if key in touched}
    if names := sorted(after.jobs[key].name for key in sinks if not after.jobs[key].outputs):
        yield f"whether the destination of {few_names(names, mark)} changed under an exposure"
    yield from _new_warnings(review, mark)
    if _is_different(review):
        yield from _limits_of_neighbours(review, mark)
        if names := [each.id.catalog_id for each in after.pipelines if is_build(each)]:
            yield f"how {few_names(names, mark)} would run after the change: a build holds no SQL"


def _new_warnings(review: Review, mark: Mark) -> Iterator[str]:
    """What is newly ignored, or is not deployed as it is written, cannot be compared."""
    broken = {(e.reader.id.project, e.reader.location) for e in review.breaks if e.is_certain}
    for old, new, *_ in review.differences:
        if old.origin != "project" and old.id.catalog_id:
            continue
        # Counted by their words alone, since a rename or an added line moves them.
        had = Counter(without_position(each.message) for each in old.warnings)
        places = {each.location for each in old.warnings}
        for each in sorted(new.warnings, key=lambda e: (e.location not in places, e)):
            message = without_position(each.message)
            had[message] -= 1
            if had[message] < 0 and each.code in _DOUBTS and (new.id, each.location) not in broken:
                at = mark(path_and_line(new.path, next(iter(each._places), None)))
                yield f"the effect of a new warning, at {at}: {_as_text(message, mark)}"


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


def _data(review: Review, sides: Sides, text: str) -> Json:
    differences, project_of = review.differences, review.after.project_of
    # Plain exports hold no class and no owner, so an empty list would claim too much.
    pipelines = review.before.pipelines + review.after.pipelines
    are_plain = all(each.origin == "plain export" for each in pipelines)
    return {
        "different": _is_different(review),
        "breaks": [break_data(each, review) for each in review.breaks if each.is_certain],
        "may_break": [break_data(each, review) for each in review.breaks if not each.is_certain],
        **({} if are_plain else {"sensitive": sensitive_data(review), "notify": _to_tell(review)}),
        "moves": [move._asdict() for each in differences for move in each.moves],
        "taken_over": [
            {"dataset": urn_of(dataset.id), "writer": node_data(job, project_of[job.id])}
            for dataset, job in review.taken_over
        ],
        "added": [_entity(entity) for each in differences for entity in each.added],
        "removed": [_entity(entity) for each in differences for entity in each.removed],
        "changed": [
            {**_entity(entity), "field": field, "old": old, "new": new, "column": column}
            for each in differences
            for entity, field, old, new, column in each.changed
        ],
        "added_edges": [_edge(edge) for each in differences for edge in each.added_edges],
        "removed_edges": [_edge(edge) for each in differences for edge in each.removed_edges],
        "renames": [
            {
                "type": _entity(old)["type"],
                "old": urn_of(old.id),
                "new": urn_of(new.id),
                "reason": reason,
            }
            for each in differences
            for old, new, reason in each.renames
        ],
        "downstream": [urn_of(entity.id) for each in differences for entity in each.downstream],
        "left_behind": [urn_of(entity.id) for entity in review.left_behind],
        "limits": list(_limits(review, sides, in_quotes)),
        "text": text,
    }


def _entity(entity: Entity) -> Json:
    urn = urn_of(entity.id)
    return {"type": entity_type(urn), "urn": urn, "name": name_of(entity)}


def _edge(edge: JobEdge) -> Json:
    job, direction, dataset = edge
    return {"job": urn_of(job.id), "direction": direction, "dataset": urn_of(dataset.id)}

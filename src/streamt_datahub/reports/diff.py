"""Words the result of `diff` as text, Markdown and JSON data: the verdict first."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import count, listing
from streamt_datahub.datahub.ids import entity_type, urn_of
from streamt_datahub.model import Dataset
from streamt_datahub.reports.acceptance import (
    accepted_data,
    accepted_lines,
    ignored_lines,
    lines_to_paste,
)
from streamt_datahub.reports.changes import changed_sql_data, file_sections, project_lines
from streamt_datahub.reports.checked import check_failure
from streamt_datahub.reports.edits import edits_data
from streamt_datahub.reports.findings import Sentences, finding_data
from streamt_datahub.reports.github import diagnostic_annotations, diff_annotations
from streamt_datahub.reports.layout import (
    Json,
    Mark,
    Names,
    Report,
    few_names,
    in_quotes,
    node_data,
    render,
)
from streamt_datahub.reports.limits import failure_line, limits_of
from streamt_datahub.review.changes import Entity, JobEdge
from streamt_datahub.review.diff import Review
from streamt_datahub.review.findings import Finding, Section
from streamt_datahub.review.lineage import Node, name_of
from streamt_datahub.workspace.inputs import Failure, Sides, failure_error

Form = Literal["text", "markdown", "html", "github"]


class _Heading(NamedTuple):
    title: str
    json_key: str
    one: str
    several: str


# From the worst to the mildest. The first that has a finding is the verdict.
_HEADINGS: dict[Section, _Heading] = {
    "breaks": _Heading("Breaks", "breaks", "break", "breaks"),
    "not checked": _Heading(
        "Not checked", "unchecked", "change not checked", "changes not checked"
    ),
    "sensitive": _Heading(
        "Sensitive data", "sensitive", "finding on sensitive data", "findings on sensitive data"
    ),
    "may break": _Heading("May break", "may_break", "possible break", "possible breaks"),
    "warning": _Heading("New warnings", "new_warnings", "new warning", "new warnings"),
}
_VERDICTS = tuple(each for each in _HEADINGS if each != "warning")
# The sections on which each value of --fail-on fails. `change` and `removal` look at the changes.
_FAILING: dict[str, tuple[Section, ...]] = {
    "breaking": ("breaks", "not checked"),
    "possible": ("breaks", "not checked", "may break"),
    "sensitive": ("sensitive",),
}
_CLASSES_IN_FILES = (
    "files hold a column's class only as a tag in a schema, so a new flow may be missed; "
    "compare the projects' folders"
)


def diff_outcome(review: Review, sides: Sides, form: Form, fail_on: Collection[str]) -> Outcome:
    review = review._replace(has_old_failure=bool(sides.old.failures))
    failing = failing_findings(review, fail_on)
    text = render(partial(diff_report, review, sides, failing), form == "markdown")
    if form == "github":
        text = diff_annotations(_findings_data(review), {each.id for each in failing}) + text
    fails = (
        bool(failing)
        or ("change" in fail_on and review.is_different)
        or ("removal" in fail_on and any(each.has_removal for each in review.differences))
    )
    warnings = sides.warnings + _diagnostics(sides.old.failures)
    if "sensitive" in fail_on and not review.has_projects:
        warnings.append(Diagnostic("fail_on", "unknown-classes", _CLASSES_IN_FILES))
    data = partial(_data, review, sides, text)
    return Outcome(text.encode(), data, warnings, exit_status=int(fails))


def failing_findings(review: Review, fail_on: Collection[str]) -> list[Finding]:
    sections = {section for each in fail_on for section in _FAILING.get(each, ())}
    return [each for name in _HEADINGS if name in sections for each in review.section(name)]


def unreviewed_outcome(failures: Sequence[Failure], form: Form) -> Outcome:
    """Nothing is compared, since a project that is absent would look like one that was deleted."""

    def write(mark: Mark) -> Report:
        does = "does" if len(failures) == 1 else "do"
        title = f"Not reviewed: {count(len(failures), 'project')} {does} not build"
        return Report(title, {"Errors": [failure_line(each, mark) for each in failures]}, "", [])

    text = render(write, form == "markdown")
    if form == "github":
        found = (each for failure in failures for each in check_failure(failure).findings)
        text = diagnostic_annotations("error", found) + text
    errors = _diagnostics(failures)
    return Outcome(text.encode(), lambda: {"text": text}, errors=errors, exit_status=2)


def _diagnostics(failures: Sequence[Failure]) -> list[Diagnostic]:
    return [Diagnostic(e.location, e.code, e.message) for e in map(failure_error, failures)]


def sentences_of(review: Review, mark: Mark) -> Sentences:
    return Sentences(review.after, Names([*review.before.pipelines, *review.after.pipelines], mark))


def diff_report(review: Review, sides: Sides, failing: Sequence[Finding], mark: Mark) -> Report:
    say, limits = sentences_of(review, mark), list(limits_of(review, sides, mark))
    sections = {
        heading.title: list(say.lines(review.section(name), review.has_projects))
        for name, heading in _HEADINGS.items()
    }
    sections["Accepted"] = list(accepted_lines(review.accepted, say))
    sections["Ignored"] = list(ignored_lines(review.ignored, say))
    if not review.has_projects:
        title, (old, new, *_) = "DataHub changes", review.differences[0]
        if key := next((each.id for each in (new, old) if each.id.catalog_id), None):
            title += f" of {mark(key.catalog_id)} in {key.fabric}"
        sections |= file_sections(review, say.names)
        return Report(title, sections, "No change: both files mean the same.", limits)
    not_compared = {each.path for each in sides.old.failures}
    changes = list(project_lines(review, say.names, not_compared))
    if review.has_other_policy:
        changes.append("; ".join([f"{mark(review.policy.file)} changed", *_lifted(review, mark)]))
    sections["Other changes" if any(sections.values()) else "Changes"] = changes
    opening = [f"Tell {few_names(owners, mark)}."] if (owners := _to_tell(review)) else []
    closing = lines_to_paste((each.id for each in failing), review.policy, mark)
    return Report(headline(review, not limits), sections, "", limits, opening, True, closing)


def verdict(review: Review) -> str:
    found = {each.section for each in review.findings}
    otherwise = "changed" if review.is_different else "no change"
    return next((each for each in _VERDICTS if each in found), otherwise)


def headline(review: Review, is_all_known: bool) -> str:
    """Its numbers are those of the report's sections."""
    counts = [(len(review.section(each)), _HEADINGS[each]) for each in _VERDICTS]
    if found := [count(number, each.one, each.several) for number, each in counts if number]:
        return listing(found)
    projects = count(len(review.after.pipelines), "project")
    if waived := len(review.accepted) + len(review.ignored):
        return f"Nothing fails in {projects}, with {count(waived, 'finding')} accepted or ignored"
    if not is_all_known:
        return f"No break is found in {projects}, but not everything is known"
    return f"Nothing breaks in {projects}" if review.is_different else f"No change in {projects}"


def _lifted(review: Review, mark: Mark) -> list[str]:
    """What `forbid` no longer says. Nothing fails for that, so a reviewer must see it."""
    kept = {each[:3] for each in review.after.forbidden}
    return [
        f"it loses the entry that forbids {level} data in the {kind} {mark(name)}"
        for level, kind, name in sorted({each[:3] for each in review.before.forbidden} - kept)
    ]


def _to_tell(review: Review) -> list[str]:
    """The owners of what breaks first, then of what may, then of sensitive data and its readers."""
    nodes: list[Node] = [
        each.reader
        for name in ("breaks", "not checked", "may break")
        for each in review.section(name)
    ]
    for each in review.section("sensitive"):
        nodes += [*_with_owners(each.dataset, review), each.reader]
    return list(dict.fromkeys(owner.text for node in nodes for owner in node.owners))


def _with_owners(dataset: Dataset, review: Review) -> list[Dataset]:
    """The dataset or, if it has no owner there, as every project declares it."""
    mentions = review.after.mentions.get(dataset.id, ())
    return [dataset] if dataset.owners else [each for each, _ in mentions]


def _findings_data(review: Review) -> Json:
    say = sentences_of(review, in_quotes)
    return {
        **{
            heading.json_key: [finding_data(each, say) for each in review.section(name)]
            for name, heading in _HEADINGS.items()
        },
        "accepted": [accepted_data(*each, say) for each in review.accepted],
        "ignored": [finding_data(each, say) for each in review.ignored],
    }


def _data(review: Review, sides: Sides, text: str) -> Json:
    differences, project_of = review.differences, review.after.project_of
    found = _findings_data(review) | {"notify": _to_tell(review)}
    pipelines = review.before.pipelines + review.after.pipelines
    if all(each.origin == "plain export" for each in pipelines):
        # Plain exports hold no class and no owner, so an empty list would claim too much.
        del found["sensitive"], found["notify"]
    return {
        "verdict": verdict(review),
        "different": review.is_different,
        **found,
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
        "edits": edits_data(review),
        "changed_sql": changed_sql_data(review),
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
        "limits": list(limits_of(review, sides, in_quotes)),
        "text": text,
    }


def _entity(entity: Entity) -> Json:
    urn = urn_of(entity.id)
    return {"type": entity_type(urn), "urn": urn, "name": name_of(entity)}


def _edge(edge: JobEdge) -> Json:
    job, direction, dataset = edge
    return {"job": urn_of(job.id), "direction": direction, "dataset": urn_of(dataset.id)}

"""Words what a diff changes besides its breaks: in full for files, and briefly for projects."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from streamt_datahub.base.contents import PartId
from streamt_datahub.base.text import count, listing
from streamt_datahub.datahub.ids import decode, urn_of
from streamt_datahub.model import Dataset, Job, JobId, Pipeline
from streamt_datahub.reports.edits import key_clauses, part_line, unexplained_edits
from streamt_datahub.reports.layout import (
    SUB_ITEM,
    Json,
    Mark,
    Names,
    few_names,
    node_data,
    the_columns,
)
from streamt_datahub.review.changes import (
    NO_TYPE,
    Change,
    Difference,
    Entity,
    JobEdge,
    described_columns,
    part_of,
)
from streamt_datahub.review.diff import Review
from streamt_datahub.review.downstream import Downstream, find_downstream
from streamt_datahub.review.edits import Edit
from streamt_datahub.review.leftovers import Leftovers
from streamt_datahub.review.lineage import is_complete
from streamt_datahub.review.pairing import Move

_EXCERPT_LENGTH = 160
_EXCERPT_LEAD = 40
_NAMED_DOWNSTREAM = 10
_ONLY_SPACES = "differs only in spaces or line breaks"
_VERBS = {"input": "reads", "output": "writes"}
_KEYS_OF_A_SINK = ("sink", "connector", "advanced")
_KEYS_OF_A_BUILD = {
    "catalog-id": "catalog_id",
    "fabric": "fabric",
    "kafka-platform-instance": "a Kafka instance",
    "gateway-platform-instance": "gateway.instance",
    "gateway-platform-id": "gateway.platform",
}
# A model's job and its topic have these in common.
_OF_BOTH = {"name", "description", "contract", "owners", "tags", "kind"}
_STATES = {"complete": "fully known", "partial": "only partly known", "unknown": "not known"}
# The facts that are lists, each with what parts its items.
_LISTS = {"tests": "; ", "classifications": ", ", "masks": ", ", "tags": ", "}


class ChangeLine(NamedTuple):
    """One line of a report, with what it is about."""

    action: Literal["added", "removed", "changed"]
    # As it is now, unless it is removed. None for a setting, a test or a file.
    subject: Entity | None
    text: str
    # The changed facts that the line tells.
    changes: Sequence[Change] = ()


def file_sections(review: Review, names: Names) -> dict[str, list[str]]:
    """All that an ingest of one file after another changes."""
    [difference], label, mark = review.differences, names.label, names.mark
    return {
        "Settings that move URNs": [_move(move, difference, mark) for move in difference.moves],
        "Moved to another project": [
            f"{label(dataset)} is now written by "
            + names.with_owners(job, review.after.project_of[job.id])
            for dataset, job in review.taken_over
        ],
        "Likely renames": [
            f"{label(old)} is now {label(new)}: {reason}" for old, new, reason in difference.renames
        ],
        "Added": list(map(label, difference.added)),
        "Removed": list(map(label, difference.removed)),
        "Changed": [f"{label(each.entity)}: {_change(each, mark)}" for each in difference.changed],
        "Edges added": [_edge(edge, names) for edge in difference.added_edges],
        "Edges removed": [_edge(edge, names) for edge in difference.removed_edges],
        "Downstream of a change": list(map(label, difference.downstream)),
        "Left behind in DataHub, since an ingest never deletes": [
            mark(urn_of(entity.id)) for entity in review.left_behind
        ],
    }


def project_lines(review: Review, names: Names, not_compared: set[str]) -> Iterator[str]:
    """Each project's changes, under its name."""
    for difference, lines in change_lines(review, names, not_compared):
        if isinstance(lines[0].subject, Pipeline) and lines[0].action != "changed":
            yield lines[0].text
        else:
            yield from (names.label(difference.new), *(SUB_ITEM + each.text for each in lines))


def change_lines(
    review: Review, names: Names, not_compared: set[str]
) -> Iterator[tuple[Difference, list[ChangeLine]]]:
    """Each project that changes, with one line for a model and its topic, however much changed."""
    arrived: set[object] = {key for _, job in review.taken_over for key in (job.id, *job.outputs)}
    left: dict[object, Job] = {dataset.id: job for dataset, job in review.taken_over}
    findings = [*review.findings, *review.ignored, *(each for each, _ in review.accepted)]
    broken: set[object] = {each.reader.id for each in findings if each.section == "breaks"}
    reached = _downstream_of_changed_sql(review)
    for difference in review.differences:
        old, new = difference.old, difference.new
        if not new.id.catalog_id:
            running = _still_running(old, new, left)
            text = f"{names.label(old)} is gone{running}{_removal(old, names)}"
            yield difference, [ChangeLine("removed", old, text)]
        elif not old.id.catalog_id:
            if new.path not in not_compared:
                text = f"{names.label(new)} is new, with {count(len(new.jobs), 'job')}"
                yield difference, [ChangeLine("added", new, text)]
        else:
            edited = (
                _edited_lines(difference, names, broken, reached)
                if review.has_projects
                else _lines_of_files(difference, names)
            )
            if lines := [*_lines(difference, names, arrived, left), *edited]:
                yield difference, lines


def _lines_of_files(difference: Difference, names: Names) -> Iterator[ChangeLine]:
    for each in difference.changed:
        text = f"{names.label(each.entity)}: {_change(each, names.mark)}"
        yield ChangeLine("changed", each.entity, text, [each])
    for start, edges in ("now", difference.gained_edges), ("no longer", difference.lost_edges):
        for job, direction, dataset in edges:
            text = f"{names.label(job)} {start} {_VERBS[direction]} {names.label(dataset)}"
            yield ChangeLine("changed", job, text)


def _still_running(old: Pipeline, new: Pipeline, left: dict[object, Job]) -> str:
    leftovers = Leftovers(old, new)
    jobs = [
        e for e in old.jobs.values() if leftovers.goes_on_running(e) and e.own_topic not in left
    ]
    return f", but streamt leaves its {count(len(jobs), 'job')} running" if jobs else ""


def _leftover(job: Entity, leftovers: Leftovers, mark: Mark, what: str) -> str:
    """The warning that a job whose model is deleted or renamed does not stop."""
    if not isinstance(job, Job) or not leftovers.goes_on_running(job):
        return ""
    if job.kind == "connect":
        return f"; {what} goes on running until {mark('lifecycle.connector_removals')} names it"
    return f"; {what} goes on running, since streamt does not stop it"


def _removal(project: Pipeline, names: Names) -> str:
    """How to remove a project from DataHub. One without settings was never published."""
    if not project.has_settings:
        return ""
    catalog_id, fabric = shlex.quote(decode(project.id.catalog_id)), project.id.fabric
    command = f"streamt-datahub publish --remove --catalog-id {catalog_id} --fabric {fabric}"
    return f"; to take it out of DataHub, run {names.mark(command)}"


def _lines(
    difference: Difference, names: Names, arrived: set[object], left: dict[object, Job]
) -> Iterator[ChangeLine]:
    old, new, label = difference.old, difference.new, names.label
    for move in difference.moves:
        yield ChangeLine("changed", None, _move(move, difference, names.mark))
    if old.id != new.id and old.has_settings:
        yield ChangeLine("changed", None, f"its old ID stays behind{_removal(old, names)}")
    successors = {before.id: after for before, after, _ in difference.renames}
    leftovers = Leftovers(old, new)
    yield from _renames(difference, names, leftovers)
    renamed = {*successors, *(each.id for each in successors.values())}
    for verb, entities, pipeline in (
        ("adds", difference.added, new),
        ("removes", difference.removed, old),
    ):
        jobs = [each for each in entities if isinstance(each, Job) and each.id not in renamed]
        outputs = {key for job in jobs for key in job.outputs}
        for entity in entities:
            if entity.id in renamed or entity.id in outputs or entity.id in arrived:
                continue
            if isinstance(entity, Job) and verb == "removes" and entity.own_topic in left:
                writer = left[entity.own_topic]
                project = names.mark(writer.id.project.catalog_id)
                yield ChangeLine("changed", writer, f"{label(entity)} moves to {project}")
            else:
                warning = _leftover(entity, leftovers, names.mark, "it") if pipeline is old else ""
                text = f"{verb} {_with_outputs(entity, pipeline, names)}{warning}"
                yield ChangeLine("added" if verb == "adds" else "removed", entity, text)


def _renames(difference: Difference, names: Names, leftovers: Leftovers) -> Iterator[ChangeLine]:
    """A model that takes its topic along is one line."""
    topics = {old.id: (old, new) for old, new, _ in difference.renames if isinstance(old, Dataset)}
    for old, new, _ in difference.renames:
        if isinstance(old, Job):
            line = f"{names.label(old)} is now {names.mark(new.name or '')}"
            if old.own_topic in topics and isinstance(
                topic := topics.pop(old.own_topic)[1], Dataset
            ):
                line += f", and writes {names.mark(topic.physical_name)}"
            line += _leftover(old, leftovers, names.mark, "the old job")
            yield ChangeLine("changed", new, line)
    for old, new in topics.values():
        yield ChangeLine("changed", new, f"{names.label(old)} is now {names.label(new)}")


def _with_outputs(entity: Entity, pipeline: Pipeline, names: Names) -> str:
    if not isinstance(entity, Job) or not entity.outputs:
        return names.label(entity)
    first, *others = entity.outputs
    more = f" and {len(others):,} more" if others else ""
    return f"{names.label(entity)}, which writes {names.label(pipeline.datasets[first])}{more}"


def _edited_lines(
    difference: Difference, names: Names, broken: set[object], reached: Mapping[JobId, Downstream]
) -> Iterator[ChangeLine]:
    """One line for each model, with its job, topic, edges and keys, and one for each other part."""
    edits = unexplained_edits(difference)
    for subject, changes, clauses in _clauses_by_subject(difference, names, broken, edits):
        if isinstance(subject, Job) and (found := reached.get(subject.id)):
            clauses += _downstream_clause(found, names.mark)
        if clauses:
            text = f"{names.label(subject)}: {'; '.join(clauses)}"
            yield ChangeLine("changed", subject, text, changes)
    for each in edits.values():
        yield ChangeLine("changed", None, part_line(each, names.mark))


def _clauses_by_subject(
    difference: Difference, names: Names, broken: set[object], edits: dict[PartId, list[Edit]]
) -> Iterator[tuple[Entity, list[Change], list[str]]]:
    """What changed in each job or dataset. The edits that belong to one are taken from `edits`."""
    new = difference.new
    writers: dict[object, Job] = {each.own_topic: each for each in new.jobs.values()}
    renamed = {each.id for _, each, _ in difference.renames}
    has_test_edits = any(e.kind == "test" or "freshness" in e.path for e in difference.edits)
    subjects: dict[object, Entity] = {}
    changes: dict[object, list[Change]] = {}
    edges: dict[object, list[str]] = {}
    for change in difference.changed:
        subject = writers.get(change.entity.id, change.entity)
        if change.entity.id in renamed and _comes_with_a_rename(change, has_test_edits):
            continue
        if subject is change.entity or change.field not in _OF_BOTH:
            subjects[subject.id] = subject
            changes.setdefault(subject.id, []).append(change)
    for start, found in ("now", difference.gained_edges), ("no longer", difference.lost_edges):
        for job, direction, dataset in found:
            subjects[job.id] = job
            clause = f"{start} {_VERBS[direction]} {names.label(dataset)}"
            edges.setdefault(job.id, []).append(clause)
    declared: list[Entity] = [*new.datasets.values(), *new.jobs.values()] if edits else []
    entities = {part_of(each): each for each in declared if each.name}
    with_keys = {entities[e].id: e for e in edits if e in entities and edits[e][0].path}
    subjects |= {key: entities[part] for key, part in with_keys.items()}
    for key, subject in subjects.items():
        own = changes.get(key, [])
        keys = edits.pop(with_keys[subject.id]) if subject.id in with_keys else []
        if key in broken and all(each.field != "sql" for each in own):
            # Its columns changed only since it is broken.
            own = [each for each in own if each.field not in ("schema", "output", "columns")]
        if any(each.path[0] in _KEYS_OF_A_SINK for each in keys):
            own = [each for each in own if each.field != "configuration"]
        clauses = [*_clauses(subject, own, names.mark), *edges.get(key, ())]
        yield subject, own, [*clauses, *key_clauses(keys, names.mark)]


def _comes_with_a_rename(change: Change, has_test_edits: bool) -> bool:
    """Whether the line of the rename shows it, or a test merely stayed behind."""
    if isinstance(change.entity, Dataset) and change.field in ("kind", "tests"):
        return change.field == "kind" or not has_test_edits
    return change.field == "name"


def _downstream_of_changed_sql(review: Review) -> dict[JobId, Downstream]:
    changes = (change for each in review.differences for change in each.changed)
    jobs = [e.entity.id for e in changes if e.field == "sql" and isinstance(e.entity, Job)]
    return find_downstream(review.after, jobs)


def _downstream_clause(found: Downstream, mark: Mark) -> list[str]:
    def some(noun: str, names: list[str], total: int) -> str:
        more = [f"{total - _NAMED_DOWNSTREAM:,} more"] if total > _NAMED_DOWNSTREAM else []
        listed = listing([*map(mark, names[:_NAMED_DOWNSTREAM]), *more])
        return f"for {noun}{'s' if total > 1 else ''} {listed}" if total else ""

    owners = some("owner", found.owners, found.owner_count)
    exposures = some("exposure", [each.name for each in found.exposures], found.exposure_count)
    whom = ", and ".join(filter(None, (owners, exposures)))
    return [f"rows may change downstream {whom}"] if whom else []


def changed_sql_data(review: Review) -> list[Json]:
    """Each job whose SQL changed, with the owners and exposures downstream."""
    after = review.after
    return [
        {
            "job": node_data(after.jobs[key], after.project_of[key]),
            "owners": found.owners,
            "owner_count": found.owner_count,
            "exposures": [node_data(each, after.project_of[each.id]) for each in found.exposures],
            "exposure_count": found.exposure_count,
        }
        for key, found in _downstream_of_changed_sql(review).items()
    ]


def _clauses(subject: Entity, changes: list[Change], mark: Mark) -> Iterator[str]:
    if any(each.field == "sql" for each in changes):
        yield "its SQL changed"
    # A sink's outputs are told of its destinations.
    columns = [
        each
        for each in changes
        if each.column and each.field != "read" and getattr(each.entity, "kind", "") != "connect"
    ]
    if gained := sorted({str(each.column) for each in columns if each.old is None}):
        yield f"gains {the_columns(gained, mark)}"
    if lost := sorted({str(each.column) for each in columns if each.new is None}):
        verb = "loses" if _lists_all_columns(subject) else "is no longer known to have"
        yield f"{verb} {the_columns(lost, mark)}"
    if untyped := [str(each.column) for each in columns if _only_lost_its_type(each)]:
        yield f"no type is known any more for {the_columns(untyped, mark)}"
    told = {*gained, *lost, *untyped}
    for _, field, old, new, column in columns:
        if old is None or new is None or (field == "schema" and column in told):
            continue
        if field == "schema" and old == NO_TYPE:
            yield f"column {mark(column or '')} is now known to be {mark(_excerpt(new, 0))}"
        else:
            what = "column" if field == "schema" else "the origins of"
            yield f"{what} {mark(column or '')} went from {_from_to(old, new, mark)}"
    for change in changes:
        if change.field == "columns":
            yield f"its columns are now {_STATES.get(change.new or '', 'not stated')}"
        elif change.field == "configuration":
            yield "its configuration changed"
        elif change.field in _LISTS:
            yield _list_change(change, mark)
        elif change.column or change.field == "sql":
            continue
        elif change.field != "schema":
            yield _went_from(change, mark)
        elif change.old and change.new:
            yield "its columns are in another order"
        elif change.new and isinstance(change.entity, Dataset):
            if known := [each for each in described_columns(change.entity) if each not in gained]:
                yield f"is now known to have {the_columns(known, mark)}"
        elif not any(each.field == "columns" for each in changes):
            yield "none of its columns is known any more"


def _went_from(change: Change, mark: Mark) -> str:
    shown = _from_to(change.old, change.new, mark)
    return f"{change.field} {shown if shown == _ONLY_SPACES else f'went from {shown}'}"


def _lists_all_columns(entity: Entity) -> bool:
    """Whether a column that it is not known to have is gone. A source's are those it declares."""
    if isinstance(entity, Job):
        return is_complete(entity)
    return (
        not isinstance(entity, Dataset) or entity.kind != "destination" or entity.record.is_closed
    )


def _only_lost_its_type(change: Change) -> bool:
    old, new = ((text or "").partition("; ") for text in (change.old, change.new))
    return change.field == "schema" and bool(old[0]) and new == (NO_TYPE, *old[1:])


def _list_change(change: Change, mark: Mark) -> str:
    """Only the items that came or went."""
    old, new = (set((text or "").split(_LISTS[change.field])) - {""} for text in change[2:4])
    parts = [
        f"{verb} {few_names(sorted(items), mark)}"
        for verb, items in (("gain", new - old), ("lose", old - new))
        if items
    ]
    return f"{change.field} {listing(parts)}" if parts else _change(change, mark)


def _move(move: Move, difference: Difference, mark: Mark) -> str:
    is_plain = difference.new.origin == "plain export"
    setting = f"--{move.option}" if is_plain else _KEYS_OF_A_BUILD[move.option]
    old, new = (mark(value) if value else "none" for value in (move.old, move.new))
    inferred = " (or every topic's prefix did)" if move.inferred else ""
    return f"{setting} went from {old} to {new}{inferred}"


def _edge(edge: JobEdge, names: Names) -> str:
    return f"{names.label(edge.job)} {_VERBS[edge.direction]} {names.label(edge.dataset)}"


def _change(change: Change, mark: Mark) -> str:
    entity, field, old, new, column = change
    if column is None:
        return f"{field} {_from_to(old, new, mark)}"
    if not isinstance(entity, Job):
        return f"column {mark(column)} of the schema {_from_to(old, new, mark)}"
    verb = "read" if field == "read" else "write"
    if new is None:
        gone = f"no longer {verb}s" if is_complete(entity) else f"is no longer known to {verb}"
        return f"{gone} the column {mark(column)}"
    if old is None:
        return f"{verb}s the column {mark(column)}"
    return f"origins of the column {mark(column)} {_from_to(old or None, new or None, mark)}"


def _from_to(old: str | None, new: str | None, mark: Mark) -> str:
    """A text of several lines is shown as one, and a long one from just before it differs."""
    before, after = (" ".join((text or "").split()) for text in (old, new))
    if before == after:
        return _ONLY_SPACES
    same = next((n for n, (a, b) in enumerate(zip_longest(before, after)) if a != b))
    return " to ".join(mark(_excerpt(text, same)) if text else "none" for text in (before, after))


def _excerpt(text: str, same: int) -> str:
    start = same - _EXCERPT_LEAD if same > _EXCERPT_LENGTH - _EXCERPT_LEAD else 0
    end = start + _EXCERPT_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"

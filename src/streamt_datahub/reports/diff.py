"""The result of `diff`, as text, as Markdown and as JSON."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import count
from streamt_datahub.datahub.ids import entity_type, urn_of
from streamt_datahub.model import Job
from streamt_datahub.reports.layout import (
    Json,
    Mark,
    Names,
    Report,
    few_names,
    in_quotes,
    node_data,
    render,
    the_columns,
)
from streamt_datahub.review.breaks import Break
from streamt_datahub.review.changes import Change, Entity, JobEdge
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import columns_of, is_build, is_complete, name_of
from streamt_datahub.review.pairing import Move

_EXCERPT_LENGTH = 160
_EXCERPT_LEAD = 40
_KEYS_OF_A_BUILD = {
    "catalog-id": "catalog_id",
    "fabric": "fabric",
    "kafka-platform-instance": "a Kafka instance",
    "gateway-platform-instance": "gateway.instance",
    "gateway-platform-id": "gateway.platform",
}


def diff_outcome(review: Review, as_markdown: bool, fail_on: str) -> Outcome:
    text = render(partial(_report, review), as_markdown)
    fails = {
        "change": review.difference.is_different,
        "removal": review.difference.has_removal,
        "breaking": any(each.is_certain for each in review.breaks),
    }[fail_on]
    data = partial(_data, review, text)
    return Outcome(text.encode(), data, exit_status=int(fails))


def _report(review: Review, mark: Mark) -> Report:
    difference, project_of = review.difference, review.after.project_of
    names = Names([difference.old, *review.after.pipelines], mark)
    sections = {
        "Breaks": [_break(each, review, names) for each in review.breaks if each.is_certain],
        "May break": [_break(each, review, names) for each in review.breaks if not each.is_certain],
        "Settings that move URNs": [_move(move, review, mark) for move in difference.moves],
        "Moved to another project": [
            f"{names.label(dataset)} is now written by "
            + names.with_owners(job, project_of[job.id])
            for dataset, job in review.taken_over
        ],
        "Likely renames": [
            f"{names.label(old)} is now {names.label(new)}: {reason}"
            for old, new, reason in difference.renames
        ],
        "Added": [names.label(node) for node in difference.added],
        "Removed": [names.label(node) for node in difference.removed],
        "Changed": [f"{names.label(c.entity)}: {_change(c, mark)}" for c in difference.changed],
        "Edges added": [_edge(edge, names) for edge in difference.added_edges],
        "Edges removed": [_edge(edge, names) for edge in difference.removed_edges],
        "Downstream of a change": [names.label(node) for node in difference.downstream],
        "Left behind in DataHub, since an ingest never deletes": [
            mark(urn_of(node.id)) for node in review.left_behind
        ],
    }
    title = "DataHub changes"
    if key := next(
        (each.id for each in (difference.new, difference.old) if each.id.catalog_id), None
    ):
        title += f" of {mark(key.catalog_id)} in {key.fabric}"
    same = "No change: both files mean the same."
    return Report(title, sections, same, list(_limits(review, mark)))


def _break(found: Break, review: Review, names: Names) -> str:
    mark = names.mark
    dataset, columns, reader, is_gone, is_read = found
    subject, is_plural = names.label(dataset), columns is None or len(columns) > 1
    if columns != []:
        which = the_columns(columns, mark) if columns else "columns that OLD does not name"
        subject = f"{which} of {subject}"
    state = f"{'are' if is_plural else 'is'} no longer" if is_gone else "may no longer be"
    who = names.with_owners(reader, review.after.project_of[reader.id])
    use = f"{'reads' if is_read else 'may read'} {'them' if is_plural else 'it'}"
    if columns and is_read and columns_of(reader).state == "unknown":
        use = (
            f"read {'them' if is_plural else 'it'} in OLD, and has SQL that is no longer understood"
        )
    return f"{subject} {state} written, and {who} {use}"


def _move(move: Move, review: Review, mark: Mark) -> str:
    setting = (
        _KEYS_OF_A_BUILD[move.option] if is_build(review.difference.new) else f"--{move.option}"
    )
    old, new = (mark(value) if value else "none" for value in (move.old, move.new))
    doubt = " (or every topic's prefix did)" if move.inferred else ""
    return f"{setting} went from {old} to {new}{doubt}"


def _edge(edge: JobEdge, names: Names) -> str:
    verb = "reads" if edge.direction == "input" else "writes"
    return f"{names.label(edge.job)} {verb} {names.label(edge.dataset)}"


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
        return "differs only in spaces or line breaks"
    same = next((n for n, (a, b) in enumerate(zip_longest(before, after)) if a != b))
    return " to ".join(mark(_excerpt(text, same)) if text else "none" for text in (before, after))


def _excerpt(text: str, same: int) -> str:
    start = same - _EXCERPT_LEAD if same > _EXCERPT_LENGTH - _EXCERPT_LEAD else 0
    end = start + _EXCERPT_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def _limits(review: Review, mark: Mark) -> Iterator[str]:
    old, new, after = review.difference.old, review.difference.new, review.after
    if plain := [
        name
        for name, each in (("OLD", old), ("NEW", new))
        if each.id.catalog_id and not is_build(each)
    ]:
        which = f"{plain[0]} is a plain export" if len(plain) == 1 else "both are plain exports"
        yield f"changes to owners, tags, destinations, exposures and columns, since {which}"
    neighbours = [each for each in after.pipelines if each is not new]
    if names := [each.id.catalog_id for each in neighbours if not is_build(each)]:
        yield f"the exposures of {few_names(names, mark)}, since a plain export has none"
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
    if names := review.other_aspects:
        yield f"changes to aspects that streamt does not write: {few_names(names, mark)}"


def _data(review: Review, text: str) -> Json:
    difference, project_of = review.difference, review.after.project_of
    return {
        "different": difference.is_different,
        "breaks": [_break_data(each, review) for each in review.breaks if each.is_certain],
        "may_break": [_break_data(each, review) for each in review.breaks if not each.is_certain],
        "moves": [move._asdict() for move in difference.moves],
        "taken_over": [
            {"dataset": urn_of(dataset.id), "writer": node_data(job, project_of[job.id])}
            for dataset, job in review.taken_over
        ],
        "added": [_entity(node) for node in difference.added],
        "removed": [_entity(node) for node in difference.removed],
        "changed": [
            {**_entity(entity), "field": field, "old": old, "new": new, "column": column}
            for entity, field, old, new, column in difference.changed
        ],
        "added_edges": [_edge_data(edge) for edge in difference.added_edges],
        "removed_edges": [_edge_data(edge) for edge in difference.removed_edges],
        "renames": [
            {
                "type": entity_type(urn_of(old.id)),
                "old": urn_of(old.id),
                "new": urn_of(new.id),
                "reason": reason,
            }
            for old, new, reason in difference.renames
        ],
        "downstream": [urn_of(node.id) for node in difference.downstream],
        "left_behind": [urn_of(node.id) for node in review.left_behind],
        "limits": list(_limits(review, in_quotes)),
        "text": text,
    }


def _break_data(found: Break, review: Review) -> Json:
    reader = node_data(found.reader, review.after.project_of[found.reader.id])
    return {"dataset": urn_of(found.dataset.id), "columns": found.columns, "reader": reader}


def _entity(node: Entity) -> Json:
    return {"type": entity_type(urn_of(node.id)), "urn": urn_of(node.id), "name": name_of(node)}


def _edge_data(edge: JobEdge) -> Json:
    return {
        "job": urn_of(edge.job.id),
        "direction": edge.direction,
        "dataset": urn_of(edge.dataset.id),
    }

"""Words the answer of `impact --classified`, as text, Markdown, CSV and JSON."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import escape, listing, quote
from streamt_datahub.classifications import Arrival, exposure_of, rank_of
from streamt_datahub.datahub.ids import decode, urn_of
from streamt_datahub.model import ColumnRef, Dataset, Job
from streamt_datahub.reports.impact import common_limits, these, warnings_about
from streamt_datahub.reports.layout import (
    SUB_ITEM,
    Json,
    Mark,
    Names,
    Report,
    few_names,
    in_quotes,
    node_data,
    render,
)
from streamt_datahub.review.data.lost import Unattached, find_unattached
from streamt_datahub.review.data.places import DataMap, Routes, is_end, with_owners
from streamt_datahub.review.lineage import Lineage, Node, NodeId, columns_of, is_build, name_of
from streamt_datahub.workspace.inputs import path_and_line

_CSV_HEADER = (
    *("origin", "origin_column", "class", "place", "kind", "platform", "project", "columns"),
    *("mask", "certainty", "owner", "path"),
)
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_LISTED_STEPS = 4


class Question(NamedTuple):
    """What `--of`, `--column` and `--upstream` ask."""

    name: str | None
    subjects: Collection[NodeId] | None
    column: str | None
    is_upstream: bool


class _Place(NamedTuple):
    # With the owners that it has, or else those of what writes it.
    node: Node
    arrivals: list[Arrival]


class _Answer(NamedTuple):
    found: DataMap
    places: list[_Place]
    unattached: list[Unattached]
    lineage: Lineage
    question: Question
    routes: Routes


def classified_outcome(found: DataMap, lineage: Lineage, question: Question, form: str) -> Outcome:
    by_node: dict[NodeId, _Place] = {}
    for node, arrival in found.reached:
        if node.id not in by_node:
            by_node[node.id] = _Place(with_owners(lineage, node), [])
        by_node[node.id].arrivals.append(arrival)
    places = sorted(by_node.values(), key=lambda each: _order(each.node, lineage))
    answer = _Answer(found, places, list(find_unattached(lineage)), lineage, question, Routes())
    write = partial(_report, answer)
    text = _csv(answer) if form == "csv" else render(write, as_markdown=form == "markdown")
    jobs = [job for job in lineage.jobs.values() if not by_node.keys().isdisjoint(job.inputs)]
    warnings = warnings_about(lineage, [*(each.node for each in places), *jobs], every_doubt=True)
    warnings += (_warning(each, lineage) for each in answer.unattached if each.is_certain)
    return Outcome(text.encode(), partial(_data, answer, text), warnings)


def _order(node: Node, lineage: Lineage) -> tuple[bool, bool, bool]:
    """Destinations come first, then exposures, then topics, and last those that are read on."""
    is_dataset = isinstance(node, Dataset)
    is_topic = is_dataset and node.kind != "destination"
    return not is_end(lineage, node), is_topic, not is_dataset and node.kind != "connect"


def _warning(found: Unattached, lineage: Lineage) -> Diagnostic:
    holder, _, path, level, _ = found
    project = lineage.declaring_project(holder)
    where = path_and_line(project.path, holder.class_places.get(path)) if project else ""
    message = f"the class {level} is given to {quote(path)}, and there is no such column"
    return Diagnostic(where, "unattached-class", f"{holder.location}: {message}")


# Text and Markdown


def _report(answer: _Answer, mark: Mark) -> Report:
    lineage, (name, _, column, is_upstream) = answer.lineage, answer.question
    names = Names(lineage.pipelines, mark)

    def label(node: Node) -> str:
        return names.with_owners(node, lineage.project_of.get(node.id))

    ends: dict[str, list[str]] = {"Unmasked": [], "Possibly unmasked": [], "Masked": []}
    on_the_way = []
    for node, arrivals in answer.places:
        if not (is_upstream or is_end(lineage, node)):
            on_the_way.append(f"{label(node)}: {_columns_in_short(arrivals, mark)}")
            continue
        lines: dict[str, list[str]] = {}
        for group in _by_column(arrivals):
            lines.setdefault(_heading(group[0]), []).append(_column_line(group, answer, mark))
        for heading, columns in lines.items():
            ends[heading] += label(node), *(SUB_ITEM + each for each in columns)
    masks = [f"{label(job)}: {mark(path)} by {method}" for job, path, method in answer.found.masks]
    lowered = [
        f"{label(dataset)}: {mark(path)} is declared {level}, and holds {_highest(group)} data of "
        + _origins(group, lineage, mark)
        for dataset, path, level, group in _lowered(answer)
    ]
    subject = " of ".join(mark(each) for each in (column, name) if each is not None)
    title = f"Where {'the ' * bool(subject)}classified data{f' in {subject}' * bool(subject)}"
    return Report(
        f"{title} {'comes from' if is_upstream else 'ends up'}",
        ends | {"Masks": masks, "Lowered classes": lowered, "Topics on the way": on_the_way},
        f"{these(lineage)} show no data of class confidential or above{' there' * bool(subject)}.",
        list(_limits(answer, mark)),
        is_of_projects=lineage.has_projects,
    )


def _heading(arrival: Arrival) -> str:
    return "Masked" if arrival.mask else "Unmasked" if arrival.is_certain else "Possibly unmasked"


def _by_column(arrivals: Iterable[Arrival]) -> list[list[Arrival]]:
    """Those that share a column, a mask and their certainty."""
    groups: dict[tuple[ColumnRef, str | None, bool], list[Arrival]] = {}
    for each in arrivals:
        groups.setdefault((each.column, each.mask, each.is_certain), []).append(each)
    return list(groups.values())


def _column_line(group: list[Arrival], answer: _Answer, mark: Mark) -> str:
    """As in: column 'email' (sensitive), from 'users.after.email'."""
    first, lineage = group[0], answer.lineage
    line = f"{'column ' * bool(first.column.path)}{_with_class(group, mark)}"
    if all(each.previous is None for each in group):
        return f"{line}, classified here"
    line += f", from {_origins(group, lineage, mark)}"
    # The whole map would be too long to read with every route.
    if len(group) > 1 or (answer.question.subjects is None and answer.question.column is None):
        return line
    start, omitted, end = answer.routes.of(first)
    steps = [mark(_column_name(each, lineage)) for each in (*start, *end)][1:-1]
    if len(steps) > _LISTED_STEPS:
        steps[2:-2] = [f"{len(steps) + omitted - 4:,} more"]
    return f"{line} by way of {', '.join(steps)}" if steps else line


def _columns_in_short(arrivals: list[Arrival], mark: Mark) -> str:
    return listing([_with_class(group, mark) for group in _by_column(arrivals)])


def _with_class(group: list[Arrival], mark: Mark) -> str:
    first = group[0]
    notes = [_highest(group) if first.is_certain else f"possibly {_highest(group)}"]
    notes += [f"masked by {first.mask}"] if first.mask else []
    return f"{mark(first.column.path) if first.column.path else 'any column'} ({', '.join(notes)})"


def _origins(group: list[Arrival], lineage: Lineage, mark: Mark) -> str:
    return few_names(sorted({_column_name(each.source, lineage) for each in group}), mark)


def _column_name(column: ColumnRef, lineage: Lineage) -> str:
    return ".".join(filter(None, [name_of(lineage.datasets[column.dataset]), column.path]))


def _highest(arrivals: Iterable[Arrival]) -> str:
    return max((each.level for each in arrivals), key=rank_of)


def _lowered(answer: _Answer) -> list[tuple[Dataset, str, str, list[Arrival]]]:
    """Each column with a lowered class: its topic, its path, that class, and what flows into it."""
    groups: dict[tuple[ColumnRef, str], list[Arrival]] = {}
    for arrival, path, level in answer.found.lowerings:
        groups.setdefault((ColumnRef(arrival.column.dataset, path), level), []).append(arrival)
    datasets = answer.lineage.datasets
    return [(datasets[key], path, level, group) for ((key, path), level), group in groups.items()]


def _limits(answer: _Answer, mark: Mark) -> Iterator[str]:
    lineage = answer.lineage
    for holder, _, path, level, is_certain in answer.unattached:
        why = "there is no such column" if is_certain else "no topic is known to have that column"
        yield f"where the {level} data is that {mark(name_of(holder))} calls {mark(path)}: {why}"
    doubts = {each.doubt.id: each.doubt for _, each in answer.found.reached if each.doubt}
    if names := [job.name for job in doubts.values() if columns_of(job).is_misnamed]:
        jobs = few_names(names, mark)
        yield f"which column of {jobs} holds what, as streamt names them unlike the query"
    if names := sorted({job.name for job in doubts.values() if not columns_of(job).is_misnamed}):
        yield f"which columns, keys or headers of {few_names(names, mark)} carry the data"
    writers = [node for node, _ in answer.places if isinstance(node, Job) and not node.is_exposure]
    if writers:
        yield f"where the data is written by {few_names([each.name for each in writers], mark)}"
    targets = {job.name: job.target for job in lineage.jobs.values() if job.target}
    if names := [n for n, each in targets.items() if each.has_pattern or not each.has_known_topics]:
        yield f"which further topics are read by {few_names(names, mark)}"
    yield from common_limits(lineage, "readers", mark)
    yield "data that nobody has classified"
    if files := [each.id.catalog_id for each in lineage.pipelines if is_build(each)]:
        yield f"masks, and classes outside a schema, in the build of {few_names(files, mark)}"


# CSV


def _csv(answer: _Answer) -> str:
    lineage, rows = answer.lineage, [_CSV_HEADER]
    for node, arrivals in answer.places:
        project = lineage.project_of.get(node.id)
        by_origin: dict[ColumnRef, list[Arrival]] = {}
        for each in arrivals:
            by_origin.setdefault(each.source, []).append(each)
        for origin, group in sorted(by_origin.items()):
            clearest = max(group, key=lambda each: (exposure_of(each.mask), each.is_certain))
            rows.append(
                (
                    lineage.datasets[origin.dataset].physical_name,
                    origin.path or "(any)",
                    _highest(group),
                    node.physical_name if isinstance(node, Dataset) else node.name,
                    node.kind,
                    _platform(node) or "",
                    decode(project.id.catalog_id) if project else "",
                    ", ".join(dict.fromkeys(each.column.path or "(any)" for each in group)),
                    clearest.mask or "none",
                    "certain" if clearest.is_certain else "possible",
                    ", ".join(each.text for each in node.owners),
                    " > ".join(_path(clearest, answer)),
                )
            )
    text = io.StringIO()
    # In quotes, a semicolon starts no cell in a spreadsheet that takes it for the separator.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(text: str) -> str:
    text = escape(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _path(arrival: Arrival, answer: _Answer) -> list[str]:
    first, omitted, last = answer.routes.of(arrival)
    start, end = ([_column_name(e, answer.lineage) for e in each] for each in (first, last))
    return [*start, *([f"({omitted:,} more)"] if omitted else []), *end]


def _platform(node: Node) -> str | None:
    if isinstance(node, Dataset):
        return node.id.platform
    return node.target.platform if node.target else None


# JSON


def _data(answer: _Answer, text: str) -> Json:
    lineage, (_, subjects, column, _) = answer.lineage, answer.question
    origins = (each.origin.dataset for _, each in answer.found.reached)
    nodes = [
        (_node(each, lineage), any(e.is_certain for e in each.arrivals)) for each in answer.places
    ]
    return {
        "of": sorted(set(map(urn_of, origins if subjects is None else subjects))),
        "column": column,
        "certain": [node for node, is_certain in nodes if is_certain],
        "possible": [node for node, is_certain in nodes if not is_certain],
        "flows": [flow for each in answer.places for flow in _flows(each, answer)],
        "masks": [
            {"job": node_data(job, lineage.project_of[job.id]), "column": path, "method": method}
            for job, path, method in answer.found.masks
        ],
        "lowered": [
            {
                "dataset": urn_of(dataset.id),
                "column": path,
                "classification": _highest(group),
                "lowered_to": level,
                "origins": [_origin(e, lineage) for e in sorted({each.source for each in group})],
            }
            for dataset, path, level, group in _lowered(answer)
        ],
        "limits": list(_limits(answer, in_quotes)),
        "text": text,
    }


def _node(place: _Place, lineage: Lineage) -> Json:
    """A place with the class of each column. Unmasked data in a column hides masked data."""
    node, arrivals = place
    by_column: dict[ColumnRef, list[Arrival]] = {}
    for each in arrivals:
        by_column.setdefault(each.column, []).append(each)
    columns = [
        max(group, key=lambda each: (not each.mask, each.is_certain, rank_of(each.level)))
        for group in by_column.values()
    ]
    is_certain = any(each.is_certain for each in arrivals)
    # Beside certain columns, a possible one shows in `doubt` and in `classifications` alone.
    listed = [each for each in columns if each.column.path and each.is_certain == is_certain]
    return {
        **node_data(node, lineage.project_of.get(node.id)),
        "columns": sorted({each.column.path for each in listed if not each.mask}),
        "masked": sorted({each.column.path for each in listed if each.mask}),
        "doubt": None if all(each.is_certain for each in columns) else "open-columns",
        "classifications": [
            {
                "column": each.column.path or None,
                "classification": each.level,
                "masked": each.mask is not None,
                "certain": each.is_certain,
            }
            for each in columns
        ],
    }


def _flows(place: _Place, answer: _Answer) -> Iterator[Json]:
    node, lineage = place.node, answer.lineage
    where = node_data(node, lineage.project_of.get(node.id)) | {
        "dataset": node.physical_name if isinstance(node, Dataset) else None,
        "platform": _platform(node),
    }
    for each in place.arrivals:
        yield {
            "origin": _origin(each.source, lineage),
            "place": where,
            "column": each.column.path or None,
            "classification": each.level,
            "mask": each.mask,
            "certain": each.is_certain,
            "copied": each.is_copy,
            "path": _path(each, answer),
        }


def _origin(column: ColumnRef, lineage: Lineage) -> Json:
    dataset = lineage.datasets[column.dataset]
    return {
        "urn": urn_of(dataset.id),
        "name": name_of(dataset),
        "dataset": dataset.physical_name,
        "column": column.path or None,
    }

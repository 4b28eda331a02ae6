"""Finds unmasked data in the places that `forbid` of streamt-review.yml names."""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.base.text import is_misspelling, nearest_name
from streamt_datahub.classifications import Arrival, Held, follow, rank_of
from streamt_datahub.connect.connectors import PLATFORMS
from streamt_datahub.datahub.ids import decode
from streamt_datahub.model import ColumnRef, Dataset, Job, Pipeline
from streamt_datahub.review.data.places import Reached, reached_in, with_error_jobs
from streamt_datahub.review.impact import datasets_of, find_nodes
from streamt_datahub.review.lineage import Lineage, Node, NodeId, name_of
from streamt_datahub.workspace.policy import Forbidden


class Violation(NamedTuple):
    # With the name of the place, even if the file misspells it.
    entry: Forbidden
    # The job that brings the data there or reads it there, or else the topic where it starts.
    reader: Node
    place: Node
    arrival: Arrival
    is_certain: bool
    # The name as the file has it, if that is misspelt.
    misspelling: str | None = None


class UnknownPlace(NamedTuple):
    """An entry that names no place of the projects."""

    entry: Forbidden
    # The name that it may have been meant to have.
    nearest: str | None
    # The places whose names are one letter away. The entry counts for each of them.
    meant: list[str]


def find_violations(lineage: Lineage) -> list[Violation]:
    """One for each named place, reader and origin."""
    if not lineage.forbidden:
        return []
    misspellings = {
        each.entry._replace(name=name): each.entry.name
        for each in find_unknown_places(lineage)
        for name in each.meant
    }
    entries, lineage = (*lineage.forbidden, *misspellings), with_error_jobs(lineage)
    lowest = min((each.level for each in entries), key=rank_of)
    held = follow(lineage.pipelines, lowest=lowest).held
    reached = list(reached_in(lineage, held))
    found: dict[tuple[str, str, NodeId, ColumnRef], Violation] = {}
    for entry in entries:
        for each in _at_place(entry, lineage, held, reached):
            if each.arrival.mask is None and rank_of(each.arrival.level) >= rank_of(entry.level):
                key = entry.kind, entry.name, each.reader.id, each.arrival.source
                violation = each._replace(misspelling=misspellings.get(entry))
                found[key] = max(found.get(key, violation), violation, key=lambda e: e.is_certain)
    return list(found.values())


def find_unknown_places(lineage: Lineage) -> Iterator[UnknownPlace]:
    for entry in lineage.forbidden:
        if entry.name not in (names := _names_of_kind(lineage, entry)):
            meant = sorted(each for each in names if is_misspelling(entry.name, each))
            yield UnknownPlace(entry, nearest_name(entry.name, meant or names), meant)


def _names_of_kind(lineage: Lineage, entry: Forbidden) -> set[str]:
    """The names that an entry of this kind could mean."""
    nodes = with_error_jobs(lineage).nodes()
    if entry.kind == "project":
        return {name for each in lineage.pipelines for name in _names(each)}
    if entry.kind == "exposure":
        return {each.name for each in nodes if isinstance(each, Job) and each.is_exposure}
    datasets = [each for each in nodes if isinstance(each, Dataset)]
    if entry.kind == "platform":
        return {"kafka", *PLATFORMS, *(each.id.platform for each in datasets)}
    datasets += (each for project in lineage.pipelines for each in project.views.values())
    names = {name for each in datasets for name in (name_of(each), each.physical_name)}
    return names | ({entry.name} if find_nodes(lineage, entry.name) else set())


def _at_place(
    entry: Forbidden, lineage: Lineage, held: Held, reached: list[Reached]
) -> Iterator[Violation]:
    if entry.kind == "project":
        for project in lineage.pipelines:
            if entry.name in _names(project):
                yield from _in_project(entry, project, held)
        return
    named = find_nodes(lineage, entry.name) if entry.kind == "dataset" else set()
    named |= datasets_of(lineage, named)
    for node, arrival in reached:
        is_there: bool | None
        if entry.kind == "platform":
            is_there = _is_on(entry.name, node, arrival.job)
        elif entry.kind == "exposure":
            is_there = isinstance(node, Job) and node.is_exposure and node.name == entry.name
        else:
            is_there = node.id in named
        if is_there is not False:
            is_certain = arrival.is_certain and is_there is not None
            yield Violation(entry, arrival.job or node, node, arrival, is_certain)


def _is_on(platform: str, node: Node, writer: Job | None) -> bool | None:
    """Whether a place is on the platform, or None if it may be."""
    if isinstance(node, Dataset):
        # The settings may give a destination another platform than its connector writes to.
        return platform in (node.id.platform, writer and writer.target and writer.target.platform)
    if node.kind == "dead_letters":
        return platform == "kafka"
    if node.kind != "connect":
        return False
    if node.target and node.target.platform:
        return node.target.platform == platform
    # Of the connectors that we know, only JDBC's can leave the platform open.
    is_jdbc = node.target and node.target.has_known_connector
    is_no_database = platform in PLATFORMS and PLATFORMS[platform].has_nested_fields
    return False if is_jdbc and (is_no_database or platform == "kafka") else None


def _in_project(entry: Forbidden, project: Pipeline, held: Held) -> Iterator[Violation]:
    """The data that enters a project, in a topic that it reads, and the data that starts in it."""
    jobs = sorted(project.jobs.values(), key=lambda each: each.id)
    written = {key for job in jobs for key in job.outputs if not job.is_exposure}
    readers = {key: job for job in reversed(jobs) for key in job.inputs}
    for key, dataset in project.datasets.items():
        reader: Node | None = dataset if key in written else readers.get(key)
        for arrivals in held.get(key, {}).values() if reader else ():
            for each in arrivals:
                is_passed_on = each.job is not None and each.job.id in project.jobs
                if reader and not is_passed_on:
                    yield Violation(entry, reader, dataset, each, each.is_certain)


def _names(project: Pipeline) -> tuple[str, str]:
    return project.name, decode(project.id.catalog_id)

"""Follows a dataset or a column through the lineage, and keeps the certain from the possible."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Job
from streamt_datahub.artifact.urns import Field
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.datahub.urns import UrnError, encode
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.reach import reachable

# Why a job leaves in doubt what lies past it. The keys are public.
REASONS = {
    "open-columns": "its columns are not fully known",
    "rows": "it uses the column only to filter, join or group, which may change every row",
    "unknown-route": "the files do not say which of its inputs goes to which output",
}


class Trace(NamedTuple):
    """All by URN, and with the starting points."""

    certain: set[str]
    # Never one that is certain too.
    possible: set[str]
    # The columns that certainly derive from the start or, upstream, go into it.
    columns: dict[str, set[str]]
    # The jobs at which certainty ends, each with a key of REASONS.
    doubts: dict[str, str]


def downstream(lineage: Lineage, starts: set[str]) -> Trace:
    mixing = {urn for urn, job in lineage.jobs.items() if _mixes(job)} - starts
    edges = lineage.edges()
    certain = reachable((edge for edge in edges if edge[0] not in mixing), dict.fromkeys(starts, 0))
    possible = reachable(edges, dict.fromkeys(starts, 0)) - certain
    written = {urn for start in starts & lineage.jobs.keys() for urn in lineage.jobs[start].outputs}
    column_edges = list(_column_edges(lineage.jobs[urn] for urn in certain if urn in lineage.jobs))
    first = starts | written
    origins = {origin: 0 for origin, _ in column_edges if origin.dataset_urn in first}
    columns = _by_dataset(reachable(column_edges, origins) - origins.keys())
    return Trace(certain, possible, columns, dict.fromkeys(mixing & certain, "unknown-route"))


def column_downstream(lineage: Lineage, starts: Collection[Field]) -> Trace:
    column_edges = list(_column_edges(lineage.jobs.values()))
    columns = _by_dataset(reachable(column_edges, dict.fromkeys(starts, 0)))
    certain, doubts = set(columns), {}
    readers = {job.urn: job for urn in columns for job in lineage.readers.get(urn, ())}
    for urn, job in readers.items():
        read = {
            Field(dataset, column)
            for dataset, names in job.columns.reads.items()
            for column in names & columns.get(dataset, set())
        }
        if read:
            certain.add(urn)
        if not job.columns.is_complete:
            doubts[urn] = "open-columns"
        elif read.difference(*job.columns.origins.values()):
            doubts[urn] = "rows"
    possible = reachable(lineage.edges(), dict.fromkeys(doubts, 0)) - certain
    return Trace(certain, possible, columns, doubts)


def column_upstream(lineage: Lineage, starts: Collection[Field]) -> Trace:
    backwards = [(output, origin) for origin, output in _column_edges(lineage.jobs.values())]
    columns = _by_dataset(reachable(backwards, dict.fromkeys(starts, 0)))
    certain, doubts = set(columns), {}
    for urn, names in columns.items():
        for job in lineage.writers.get(urn, ()):
            listed = {output.column for output in job.columns.origins}
            if names & listed:
                certain.add(job.urn)
            if names - listed and not job.columns.is_complete:
                doubts[job.urn] = "open-columns"
    edges = ((target, origin) for origin, target in lineage.edges())
    return Trace(certain, reachable(edges, dict.fromkeys(doubts, 0)) - certain, columns, doubts)


def find_column(lineage: Lineage, found: set[str], column: str) -> tuple[list[Field], str]:
    """The column in each of these datasets and jobs' outputs, and a caution if no file names it."""
    jobs = [lineage.jobs[urn] for urn in found if urn in lineage.jobs]
    datasets = sorted(found & lineage.datasets.keys() | {u for job in jobs for u in job.outputs})
    try:
        fields = [Field(urn, encode(column)) for urn in datasets]
    except UrnError as error:
        raise ReviewError("unknown-focus", "column", f"the column's name {error}") from None
    known = {field for urn in datasets for field in _known_columns(lineage, urn)}
    possible = [each for each in fields if each in known or not lineage.is_closed(each.dataset_urn)]
    if known.intersection(fields):
        return possible, ""
    hint = did_you_mean(column, {field.column for field in known})
    if not possible:
        what = "its topic has" if datasets else "it writes no dataset, and so has"
        raise ReviewError("unknown-focus", "column", f"{what} no column {quote(column)}{hint}")
    return possible, f"no file names the column {quote(column)} there{hint}"


def _known_columns(lineage: Lineage, urn: str) -> Iterator[Field]:
    for job in lineage.writers.get(urn, ()):
        yield from job.columns.origins
    for job in lineage.readers.get(urn, ()):
        yield from (Field(urn, column) for column in job.columns.reads.get(urn, ()))
    yield from (Field(urn, column) for column in lineage.datasets[urn].schema_columns)


def _mixes(job: Job) -> bool:
    """An application need not pass on what it reads, and a sink gives each topic its own table."""
    return bool(job.outputs) and (job.is_exposure or min(len(job.inputs), len(job.outputs)) > 1)


def _column_edges(jobs: Iterable[Job]) -> Iterator[tuple[Field, Field]]:
    for job in jobs:
        for output, origins in job.columns.origins.items():
            yield from ((origin, output) for origin in origins)


def _by_dataset(fields: Iterable[Field]) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = {}
    for urn, column in fields:
        columns.setdefault(urn, set()).add(column)
    return columns

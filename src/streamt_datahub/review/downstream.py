"""Finds the owners and exposures downstream of each model whose SQL changed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from streamt_datahub.model import Job, JobId
from streamt_datahub.review.lineage import Lineage

# Without a limit, a long chain whose models all change would take quadratic room.
MOST_LISTED = 100

_Item = TypeVar("_Item")


class Downstream(NamedTuple):
    """The first owners and exposures, and how many there are in all."""

    owners: list[str]
    owner_count: int
    exposures: list[Job]
    exposure_count: int


def find_downstream(lineage: Lineage, changed: Sequence[JobId]) -> dict[JobId, Downstream]:
    """What each of these jobs reaches, in any project."""
    jobs = _readers_first(lineage, changed)
    owners = sorted({owner.text for job in jobs for owner in job.owners})
    exposures = sorted((job for job in jobs if job.is_exposure), key=lambda e: (e.name, e.id))
    # A set of owners and exposures is the bits of one number, so a union costs little.
    bits: dict[object, int] = {
        key: 1 << number for number, key in enumerate([*owners, *(each.id for each in exposures)])
    }
    own = {job.id: bits.get(job.id, 0) | sum({bits[e.text] for e in job.owners}) for job in jobs}
    reached = dict.fromkeys(own, 0)
    is_growing = True
    while is_growing:  # One pass is enough, unless jobs form a circle.
        is_growing = False
        for job in jobs:
            found = 0
            for reader in _readers(lineage, job):
                found |= own[reader.id] | reached[reader.id]
            is_growing |= found != reached[job.id]
            reached[job.id] = found

    def listed(key: JobId) -> Downstream:
        of_exposures, of_owners = divmod(reached[key], 1 << len(owners))
        return Downstream(*_first(owners, of_owners), *_first(exposures, of_exposures))

    return {key: listed(key) for key in changed}


def _readers(lineage: Lineage, job: Job) -> Iterator[Job]:
    return (reader for key in job.outputs for reader in lineage.readers.get(key, ()))


def _readers_first(lineage: Lineage, starts: Iterable[JobId]) -> list[Job]:
    """These jobs and all that they reach, each after its readers unless they form a circle."""
    ordered, seen = [], set()
    pending = [(lineage.jobs[key], False) for key in starts]
    while pending:
        job, has_readers_listed = pending.pop()
        if has_readers_listed:
            ordered.append(job)
        elif job.id not in seen:
            seen.add(job.id)
            pending += [(job, True), *((reader, False) for reader in _readers(lineage, job))]
    return ordered


def _first(items: Sequence[_Item], bits: int) -> tuple[list[_Item], int]:
    def chosen(rest: int) -> Iterator[_Item]:
        while lowest := rest & -rest:
            yield items[lowest.bit_length() - 1]
            rest ^= lowest

    return list(islice(chosen(bits), MOST_LISTED)), bits.bit_count()

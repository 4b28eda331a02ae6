"""Pairs what a file lost with what it gained. Only a match that is unique on both sides counts.

Everything is looked up by key, never compared pair by pair, so the time is linear.
"""

from collections import Counter, deque
from collections.abc import Iterable, Mapping

from streamt_datahub.artifact.model import Artifact, Job

_Signature = tuple[str, str | None, frozenset[str]]


class _Pairing:
    """Old URNs and the new URNs that take their places, one to one."""

    def __init__(self, kept: Mapping[str, str]) -> None:
        self.successors = dict(kept)
        self.taken = set(kept.values())
        self.reasons: dict[str, str] = {}

    def add(self, old_urn: str, new_urn: str, reason: str) -> bool:
        if old_urn in self.successors or new_urn in self.taken:
            return False
        self.successors[old_urn] = new_urn
        self.taken.add(new_urn)
        self.reasons[old_urn] = reason
        return True


def find_renames(
    old: Artifact, new: Artifact, kept: Mapping[str, str]
) -> list[tuple[str, str, str]]:
    """(old URN, new URN, reason). `kept` pairs the URNs that stayed, or only moved."""
    pairing = _Pairing(kept)
    named = {data.properties.get("name"): urn for urn, data in new.datasets.items()}
    for urn, dataset in old.datasets.items():
        if (name := dataset.properties.get("name")) and name in named:
            pairing.add(urn, named[name], "same name")
    writers = {job.own_topic: job.urn for job in new.jobs.values() if job.own_topic}
    for urn, job in old.jobs.items():
        if urn in kept:
            _pair_outputs(job, new.jobs[kept[urn]], pairing)
    for urn, job in old.jobs.items():
        if writer := writers.get(pairing.successors.get(job.own_topic or "", "")):
            pairing.add(urn, writer, "same output")
    _follow_inputs(old, new, pairing)
    return [(urn, pairing.successors[urn], why) for urn, why in sorted(pairing.reasons.items())]


def _follow_inputs(old: Artifact, new: Artifact, pairing: _Pairing) -> None:
    """A renamed model takes its default topic along, and that may explain the next job's inputs."""
    departed = _unique(job for job in old.jobs.values() if job.urn not in pairing.successors)
    arrived = _unique(job for job in new.jobs.values() if job.urn not in pairing.taken)
    readers: dict[str, list[Job]] = {}
    unexplained: Counter[str] = Counter()
    for job in departed.values():
        for urn in job.inputs:
            if urn not in pairing.successors:
                readers.setdefault(urn, []).append(job)
                unexplained[job.urn] += 1
    ready = deque(job for job in departed.values() if not unexplained[job.urn])
    while ready:
        job = ready.popleft()
        twin = arrived.get(_signature(job, (pairing.successors[urn] for urn in job.inputs)))
        if twin and pairing.add(job.urn, twin.urn, "same inputs"):
            for urn in _pair_outputs(job, twin, pairing):
                for reader in readers.get(urn, ()):
                    unexplained[reader.urn] -= 1
                    if not unexplained[reader.urn]:
                        ready.append(reader)


def _pair_outputs(job: Job, twin: Job, pairing: _Pairing) -> list[str]:
    is_single = len(job.outputs) == len(twin.outputs) == 1
    return (
        job.outputs
        if is_single and pairing.add(job.outputs[0], twin.outputs[0], "same writer")
        else []
    )


def _unique(jobs: Iterable[Job]) -> dict[_Signature, Job]:
    signed = [(_signature(job, job.inputs), job) for job in jobs if job.inputs]
    tally = Counter(signature for signature, _ in signed)
    return {signature: job for signature, job in signed if tally[signature] == 1}


def _signature(job: Job, inputs: Iterable[str]) -> _Signature:
    return job.kind, job.description, frozenset(inputs)

"""Pairs the IDs of an old Pipeline with those of a new one: what a setting moved, and renames.

Everything is looked up by key, never compared pair by pair, so the time is linear.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of, with_instance, without_instance
from streamt_datahub.model import Dataset, DatasetId, Job, JobId, Pipeline, ProjectId
from streamt_datahub.review.lineage import instance_of, is_build

EntityId = ProjectId | DatasetId | JobId
# The datasets of one kind that share a platform and an instance.
_Groups = dict[tuple[str, tuple[str, ...]], list[Dataset]]
_Signature = tuple[str, str | None, frozenset[EntityId]]


class Move(NamedTuple):
    """A setting that moved many IDs at once. Values are spelled as in a URN, and None is none."""

    option: str
    old: str | None
    new: str | None
    # From the names alone, since a jobs-only file does not record its instance.
    inferred: bool = False


def find_moves(old: Pipeline, new: Pipeline) -> tuple[list[Move], dict[EntityId, EntityId]]:
    """The settings that changed, and the ID that each old one would have under the new ones."""
    before, after = old.id, new.id
    if not (before.catalog_id and after.catalog_id):
        return [], {}
    moves = [
        Move("catalog-id", before.catalog_id, after.catalog_id),
        Move("fabric", before.fabric, after.fabric),
    ]
    moved: dict[EntityId, EntityId] = {key: key._replace(project=after) for key in old.jobs}
    moved[before] = after
    for key in old.datasets:
        if key.fabric == before.fabric:
            moved[key] = key._replace(fabric=after.fabric)
    for transport, kind in ("kafka", "topic"), ("gateway", "virtual topic"):
        for olds, news in _paired(_groups(old, kind), _groups(new, kind)):
            old_instance, new_instance = _instances(olds, news)
            inferred = None in (instance_of(olds[0]), instance_of(news[0]))
            option, platform = f"{transport}-platform-instance", olds[0].id.platform
            moves.append(Move(option, old_instance or None, new_instance or None, inferred))
            if transport == "gateway":
                moves.append(Move("gateway-platform-id", platform, news[0].id.platform))
                platform = news[0].id.platform
            for each in olds:
                name = with_instance(new_instance, without_instance(old_instance, each.id.name))
                moved[each.id] = DatasetId(platform, name, after.fabric)
    return [move for move in moves if move.old != move.new], moved


def _groups(pipeline: Pipeline, kind: str) -> _Groups:
    groups: _Groups = {}
    for dataset in pipeline.datasets.values():
        if dataset.kind == kind:
            groups.setdefault((dataset.id.platform, dataset.instances), []).append(dataset)
    return groups


def _paired(olds: _Groups, news: _Groups) -> Iterator[tuple[list[Dataset], list[Dataset]]]:
    """Of several clusters, one that is gone became the one that has most of its topics."""
    if len(olds) == len(news) == 1:
        yield from zip(olds.values(), news.values(), strict=True)
        return
    homes = {dataset.physical_name: home for home, group in news.items() for dataset in group}
    for home, group in olds.items():
        votes = Counter(homes[each.physical_name] for each in group if each.physical_name in homes)
        if votes and home not in news:
            yield group, news[votes.most_common(1)[0][0]]


def _instances(olds: list[Dataset], news: list[Dataset]) -> tuple[str, str]:
    """Of the instances that each side may have, the two under which most topics are the same."""
    before, after = _topics_by_instance(olds), _topics_by_instance(news)
    shared = {(old, new): len(before[old] & after[new]) for old in before for new in after}
    best = max(shared, key=lambda pair: (shared[pair], pair[0] == pair[1]))
    # A single name with a new prefix is more likely a renamed topic.
    return best if shared[best] > 1 or len(shared) == 1 else ("", "")


def _topics_by_instance(datasets: list[Dataset]) -> dict[str, set[str]]:
    names = [dataset.id.name for dataset in datasets]
    return {each: {without_instance(each, n) for n in names} for each in datasets[0].instances}


class _Pairing:
    """Old IDs and the new IDs that take their places, one to one."""

    def __init__(self, kept: Mapping[EntityId, EntityId]) -> None:
        self.successors = dict(kept)
        self.taken = set(kept.values())
        self.reasons: dict[EntityId, str] = {}

    def add(self, old: EntityId, new: EntityId, reason: str) -> bool:
        if old in self.successors or new in self.taken:
            return False
        self.successors[old], self.reasons[old] = new, reason
        self.taken.add(new)
        return True


def find_renames(
    old: Pipeline, new: Pipeline, kept: Mapping[EntityId, EntityId]
) -> list[tuple[EntityId, EntityId, str]]:
    """(old, new, reason) for each match that is unique on both sides. The reasons are public.

    `kept` pairs the IDs that stayed, or only moved.
    """
    pairing = _Pairing(kept)
    if not (is_build(old) or is_build(new)):
        named = {dataset.name: key for key, dataset in new.datasets.items() if dataset.name}
        for key, dataset in old.datasets.items():
            if dataset.name in named:
                pairing.add(key, named[dataset.name], "same name")
    for job in old.jobs.values():
        if isinstance(twin := kept.get(job.id), JobId):
            _pair_outputs(job, new.jobs[twin], pairing)
    writers: dict[EntityId | None, JobId] = {
        j.own_topic: j.id for j in new.jobs.values() if j.own_topic
    }
    for job in old.jobs.values():
        if job.own_topic and (writer := writers.get(pairing.successors.get(job.own_topic))):
            pairing.add(job.id, writer, "same output")
    _follow_inputs(old, new, pairing)
    renamed = sorted(pairing.reasons, key=urn_of)
    return [(key, pairing.successors[key], pairing.reasons[key]) for key in renamed]


def _follow_inputs(old: Pipeline, new: Pipeline, pairing: _Pairing) -> None:
    """Pair jobs by their inputs. A renamed model's topic may then explain the next job's."""
    departed = _unique(job for job in old.jobs.values() if job.id not in pairing.successors)
    arrived = _unique(job for job in new.jobs.values() if job.id not in pairing.taken)
    readers: dict[DatasetId, list[Job]] = {}
    unexplained: Counter[JobId] = Counter()
    for job in departed.values():
        for key in job.inputs:
            if key not in pairing.successors:
                readers.setdefault(key, []).append(job)
                unexplained[job.id] += 1
    ready = deque(job for job in departed.values() if not unexplained[job.id])
    while ready:
        job = ready.popleft()
        twin = arrived.get(_signature(job, (pairing.successors[key] for key in job.inputs)))
        if twin and pairing.add(job.id, twin.id, "same inputs"):
            for key in _pair_outputs(job, twin, pairing):
                for reader in readers.get(key, ()):
                    unexplained[reader.id] -= 1
                    if not unexplained[reader.id]:
                        ready.append(reader)


def _pair_outputs(job: Job, twin: Job, pairing: _Pairing) -> tuple[DatasetId, ...]:
    is_single = len(job.outputs) == len(twin.outputs) == 1
    return (
        job.outputs
        if is_single and pairing.add(job.outputs[0], twin.outputs[0], "same writer")
        else ()
    )


def _unique(jobs: Iterable[Job]) -> dict[_Signature, Job]:
    signed = [(_signature(job, job.inputs), job) for job in jobs if job.inputs]
    tally = Counter(signature for signature, _ in signed)
    return {signature: job for signature, job in signed if tally[signature] == 1}


def _signature(job: Job, inputs: Iterable[EntityId]) -> _Signature:
    return job.kind, job.description, frozenset(inputs)

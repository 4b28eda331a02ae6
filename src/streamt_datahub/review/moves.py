"""Finds the export options that moved many URNs at once."""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.review.artifact import Artifact, Dataset

# Where a subset does not tell the instance, it is looked for among this many leading segments.
_INSTANCE_SEGMENTS = 4


class Move(NamedTuple):
    """Values are spelt as in a URN. None is no instance."""

    option: str
    old: str | None
    new: str | None
    # From the names alone, since a jobs-only file does not tell its instance.
    inferred: bool = False


def find_moves(old: Artifact, new: Artifact) -> tuple[list[Move], dict[str, str]]:
    """The options that changed, and the URN that each old one would have under the new options."""
    before, after = old.flow.parts, new.flow.parts
    moves = [
        Move("catalog-id", before.flow_id, after.flow_id),
        Move("fabric", before.fabric, after.fabric),
    ]
    flow_urn = new.flow.urn
    moved = {
        urn: f"urn:li:dataJob:({flow_urn},{job.parts.job_id})" for urn, job in old.jobs.items()
    }
    moved[old.flow.urn] = flow_urn
    for transport, is_virtual in ("kafka", False), ("gateway", True):
        olds, news = _of_transport(old, is_virtual), _of_transport(new, is_virtual)
        platform, old_instance, new_instance = None, "", ""
        if _has_one_platform(olds) and _has_one_platform(news):
            old_instance, new_instance = _instances(olds, news)
            inferred = not (_is_told(olds) and _is_told(news))
            option = f"{transport}-platform-instance"
            moves.append(Move(option, old_instance or None, new_instance or None, inferred))
            if is_virtual:
                platform = news[0].parts.platform
                moves.append(Move("gateway-platform-id", olds[0].parts.platform, platform))
        for dataset in olds:
            name = _prefix(new_instance) + dataset.parts.name.removeprefix(_prefix(old_instance))
            home = f"urn:li:dataPlatform:{platform or dataset.parts.platform}"
            moved[dataset.urn] = f"urn:li:dataset:({home},{name},{after.fabric})"
    return [move for move in moves if move.old != move.new], moved


def _of_transport(artifact: Artifact, is_virtual: bool) -> list[Dataset]:
    return [dataset for dataset in artifact.datasets.values() if dataset.is_virtual == is_virtual]


def _has_one_platform(datasets: list[Dataset]) -> bool:
    """False for no datasets, and for an edited subset, whose edges may lead anywhere."""
    return len({dataset.parts.platform for dataset in datasets}) == 1


def _instances(olds: list[Dataset], news: list[Dataset]) -> tuple[str, str]:
    """Of the instances that each side may have, the two under which most topics are the same."""
    before, after = dict(_readings(olds)), dict(_readings(news))
    shared = {(old, new): len(before[old] & after[new]) for old in before for new in after}
    best = max(shared, key=lambda pair: (shared[pair], pair[0] == pair[1]))
    # A single name with a new prefix is more likely a renamed topic.
    return best if shared[best] > 1 or (_is_told(olds) and _is_told(news)) else ("", "")


def _is_told(datasets: list[Dataset]) -> bool:
    instances = {dataset.instance for dataset in datasets}
    return len(instances) == 1 and None not in instances


def _readings(datasets: list[Dataset]) -> Iterator[tuple[str, set[str]]]:
    """Each instance that these datasets may have, shortest first, with their topics under it."""
    names = [dataset.parts.name for dataset in datasets]
    if _is_told(datasets):
        instances = [datasets[0].instance or ""]
    else:
        segments = names[0].split(".")[:-1][:_INSTANCE_SEGMENTS]
        instances = [".".join(segments[:length]) for length in range(len(segments) + 1)]
    for instance in instances:
        prefix = _prefix(instance)
        if all(name.startswith(prefix) for name in names):
            yield instance, {name.removeprefix(prefix) for name in names}


def _prefix(instance: str) -> str:
    return f"{instance}." if instance else ""

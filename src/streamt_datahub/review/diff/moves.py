"""Finds the export options that moved many URNs at once."""

from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.urns import DatasetUrn, with_instance, without_instance


class Move(NamedTuple):
    """Values are spelt as in a URN. None is no instance."""

    option: str
    old: str | None
    new: str | None
    # From the names alone, since a jobs-only file does not record its instance.
    inferred: bool = False


def find_moves(old: Artifact, new: Artifact) -> tuple[list[Move], dict[str, str]]:
    """The options that changed, and the URN that each old one would have under the new options."""
    before, after = old.flow.parts, new.flow.parts
    moves = [
        Move("catalog-id", before.catalog_id, after.catalog_id),
        Move("fabric", before.fabric, after.fabric),
    ]
    moved = {urn: urn.replace(old.flow.urn, new.flow.urn) for urn in [*old.flows, *old.jobs]}
    for transport, is_virtual in ("kafka", False), ("gateway", True):
        olds, news = _of_transport(old, is_virtual), _of_transport(new, is_virtual)
        platform, old_instance, new_instance = None, "", ""
        # Not so for no datasets, and for an edited subset, whose edges may lead anywhere.
        if all(len({each.parts.platform for each in side}) == 1 for side in (olds, news)):
            old_instance, new_instance = _instances(olds, news)
            inferred = olds[0].instance is None or news[0].instance is None
            option = f"{transport}-platform-instance"
            moves.append(Move(option, old_instance or None, new_instance or None, inferred))
            if is_virtual:
                platform = news[0].parts.platform
                moves.append(Move("gateway-platform-id", olds[0].parts.platform, platform))
        for dataset in olds:
            name = with_instance(new_instance, without_instance(old_instance, dataset.parts.name))
            parts = DatasetUrn(platform or dataset.parts.platform, name, after.fabric)
            moved[dataset.urn] = str(parts)
    return [move for move in moves if move.old != move.new], moved


def _of_transport(artifact: Artifact, is_virtual: bool) -> list[Dataset]:
    return [dataset for dataset in artifact.datasets.values() if dataset.is_virtual == is_virtual]


def _instances(olds: list[Dataset], news: list[Dataset]) -> tuple[str, str]:
    """Of the instances that each side may have, the two under which most topics are the same."""
    before, after = _topics_by_instance(olds), _topics_by_instance(news)
    shared = {(old, new): len(before[old] & after[new]) for old in before for new in after}
    best = max(shared, key=lambda pair: (shared[pair], pair[0] == pair[1]))
    # A single name with a new prefix is more likely a renamed topic.
    return best if shared[best] > 1 or len(shared) == 1 else ("", "")


def _topics_by_instance(datasets: list[Dataset]) -> dict[str, set[str]]:
    names = [dataset.parts.name for dataset in datasets]
    return {each: {without_instance(each, n) for n in names} for each in datasets[0].instances}

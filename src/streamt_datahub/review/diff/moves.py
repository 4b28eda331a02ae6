"""Finds the options, or the keys of datahub.yml, that moved many URNs at once."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.urns import DatasetUrn, with_instance, without_instance

# The datasets of one kind that share a platform and an instance.
_Groups = dict[tuple[str, tuple[str, ...]], list[Dataset]]


class Move(NamedTuple):
    """Values are spelt as in a URN. None is no instance."""

    option: str
    old: str | None
    new: str | None
    # From the names alone, since a jobs-only file does not record its instance.
    inferred: bool = False


def find_moves(old: Artifact, new: Artifact) -> tuple[list[Move], dict[str, str]]:
    """The options that changed, and the URN that each old one would have under the new options."""
    if not (old.flows and new.flows):
        return [], {}
    before, after = old.flow.parts, new.flow.parts
    moves = [
        Move("catalog-id", before.catalog_id, after.catalog_id),
        Move("fabric", before.fabric, after.fabric),
    ]
    dashboards = [f"urn:li:dashboard:(streamt,{'.'.join(parts)}." for parts in (before, after)]
    moved = {
        urn: urn.replace(old.flow.urn, new.flow.urn).replace(dashboards[0], dashboards[1])
        for urn in [*old.flows, *old.jobs]
    }
    for urn, dataset in old.datasets.items():
        if dataset.parts.fabric == before.fabric:
            moved[urn] = str(dataset.parts._replace(fabric=after.fabric))
    for transport, kind in ("kafka", "topic"), ("gateway", "virtual topic"):
        for olds, news in _paired(_groups(old, kind), _groups(new, kind)):
            old_instance, new_instance = _instances(olds, news)
            inferred = olds[0].instance is None or news[0].instance is None
            option, platform = f"{transport}-platform-instance", olds[0].parts.platform
            moves.append(Move(option, old_instance or None, new_instance or None, inferred))
            if transport == "gateway":
                moves.append(Move("gateway-platform-id", platform, news[0].parts.platform))
                platform = news[0].parts.platform
            for each in olds:
                name = with_instance(new_instance, without_instance(old_instance, each.parts.name))
                moved[each.urn] = str(DatasetUrn(platform, name, after.fabric))
    return [move for move in moves if move.old != move.new], moved


def _groups(artifact: Artifact, kind: str) -> _Groups:
    groups: _Groups = {}
    for dataset in artifact.datasets.values():
        if dataset.kind == kind:
            groups.setdefault((dataset.parts.platform, dataset.instances), []).append(dataset)
    return groups


def _paired(olds: _Groups, news: _Groups) -> Iterator[tuple[list[Dataset], list[Dataset]]]:
    """Of several clusters, one that is gone became the one that has most of its topics."""
    if len(olds) == len(news) == 1:
        yield from zip(olds.values(), news.values(), strict=True)
        return
    homes = {dataset.topic: home for home, group in news.items() for dataset in group}
    for home, group in olds.items():
        votes = Counter(homes[dataset.topic] for dataset in group if dataset.topic in homes)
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
    names = [dataset.parts.name for dataset in datasets]
    return {each: {without_instance(each, n) for n in names} for each in datasets[0].instances}

"""What ingesting the new file changes, after the old one."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset, Flow, Job, Node
from streamt_datahub.review.diff.moves import Move, find_moves
from streamt_datahub.review.diff.renames import find_renames
from streamt_datahub.review.reach import reachable


class Change(NamedTuple):
    entity: Node
    field: str
    old: str | None
    new: str | None


class Edge(NamedTuple):
    job: Job
    direction: str
    dataset: Dataset


class Difference(NamedTuple):
    """An entity that only moved is in `moved` and `left_behind`, and is not added or removed."""

    moves: list[Move]
    moved: list[Node]
    added: list[Node]
    removed: list[Node]
    changed: list[Change]
    added_edges: list[Edge]
    removed_edges: list[Edge]
    # (old, new, reason)
    renames: list[tuple[Node, Node, str]]
    downstream: list[Node]

    @property
    def left_behind(self) -> list[Node]:
        return sorted([*self.moved, *self.removed], key=_order)

    @property
    def has_removal(self) -> bool:
        return bool(self.moves or self.moved or self.removed or self.removed_edges)

    @property
    def is_different(self) -> bool:
        return any(self)


def diff(old: Artifact, new: Artifact) -> Difference:
    before, after = _nodes(old), _nodes(new)
    moves, moved_urns = find_moves(old, new)
    # A URN in both files is one entity to DataHub, whatever the options were.
    kept = {urn: urn for urn in before if urn in after}
    kept |= _moved_pairs(moved_urns, before, after)
    origins = {new_urn: old_urn for old_urn, new_urn in kept.items()}
    old_entities, new_entities = old.entity_urns(), new.entity_urns()
    staying = {urn for urn in old_entities if kept.get(urn) in new_entities}

    added = [node for urn, node in after.items() if origins.get(urn) not in staying]
    result = Difference(
        moves=moves if any(urn != kept[urn] for urn in kept) else [],
        moved=[node for urn, node in before.items() if urn in staying and kept[urn] != urn],
        added=[node for node in added if node.urn in new_entities],
        removed=[
            node for urn, node in before.items() if urn in old_entities and urn not in staying
        ],
        changed=[
            change
            for urn, node in after.items()
            if origins.get(urn) in staying
            for change in _changes(before[origins[urn]], node)
        ],
        added_edges=_edges_missing_from(old, new, origins),
        removed_edges=_edges_missing_from(new, old, kept),
        renames=[
            (before[old_urn], after[new_urn], reason)
            for old_urn, new_urn, reason in find_renames(old, new, kept)
        ],
        downstream=[],
    )
    affected = _downstream(result, new, kept)
    return result._replace(downstream=[node for urn, node in after.items() if urn in affected])


def _nodes(artifact: Artifact) -> dict[str, Node]:
    """In the order of a canonical file, with the datasets that only an edge names."""
    return {node.urn: node for node in sorted(artifact.nodes(), key=_order)}


def _order(node: Node) -> tuple[int, str]:
    return (Flow, Dataset, Job).index(type(node)), node.urn


def _moved_pairs(
    moved_urns: Mapping[str, str], before: Mapping[str, Node], after: Mapping[str, Node]
) -> dict[str, str]:
    """Keyed by the new URN first, so that two datasets never move onto one."""
    origins = {
        moved_urns[urn]: urn
        for urn in before
        if urn not in after and moved_urns[urn] in after and moved_urns[urn] not in before
    }
    return {old_urn: new_urn for new_urn, old_urn in origins.items()}


def _changes(before: Node, after: Node) -> Iterator[Change]:
    old_facts = before.facts
    for field, value in after.facts.items():
        is_the_move = field == "instance" and before.urn != after.urn
        if value != old_facts[field] and not is_the_move:
            yield Change(after, field, old_facts[field], value)


def _edges_missing_from(other: Artifact, ours: Artifact, twins: Mapping[str, str]) -> list[Edge]:
    others = set(other.edges())
    missing = []
    for urn in sorted(ours.jobs):
        job, twin = ours.jobs[urn], twins.get(urn)
        for dataset in sorted(job.inputs):
            if (twins.get(dataset), twin) not in others:
                missing.append(Edge(job, "input", ours.datasets[dataset]))
        for dataset in job.outputs:
            if (twin, twins.get(dataset)) not in others:
                missing.append(Edge(job, "output", ours.datasets[dataset]))
    return missing


def _downstream(difference: Difference, new: Artifact, kept: Mapping[str, str]) -> set[str]:
    """What the new lineage reaches from any change, leaving out what has changed itself."""
    touched = {
        *(node.urn for node in difference.added),
        *(change.entity.urn for change in difference.changed),
        *(edge.job.urn for edge in difference.added_edges),
        *(kept.get(node.urn, "") for node in difference.removed),
        *(kept.get(edge.job.urn, "") for edge in difference.removed_edges),
    }
    lost_their_writer = {
        kept[edge.dataset.urn]
        for edge in difference.removed_edges
        if edge.direction == "output" and edge.dataset.urn in kept
    }
    return reachable(new.edges(), dict.fromkeys(touched | lost_their_writer, 0)) - touched

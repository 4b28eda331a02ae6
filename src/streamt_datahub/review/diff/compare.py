"""What ingesting the new file changes, after the old one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.artifact.jsonfile import is_same_file
from streamt_datahub.artifact.load import load, load_any
from streamt_datahub.artifact.model import Artifact, Dataset, Job, Node, in_file_order
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import as_typed
from streamt_datahub.review.diff.breaks import Break, find_breaks
from streamt_datahub.review.diff.changes import Change, changes
from streamt_datahub.review.diff.moves import Move, find_moves
from streamt_datahub.review.diff.renames import find_renames
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.reach import reachable


class Edge(NamedTuple):
    job: Job
    direction: str
    dataset: Dataset


class Difference(NamedTuple):
    """An entity that only moved is in `moved`, and is not added or removed."""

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
    def has_removal(self) -> bool:
        return bool(self.moves or self.moved or self.removed or self.removed_edges)

    @property
    def is_different(self) -> bool:
        return any(self)


class Review(NamedTuple):
    """The difference, and what it means beside the neighbours."""

    old: Artifact
    new: Artifact
    # The new file with its neighbours.
    after: Lineage
    difference: Difference
    breaks: list[Break]
    # What the old file wrote and only a neighbour writes now, with that neighbour's job.
    taken_over: list[tuple[Dataset, Job]]
    left_behind: list[Node]
    warnings: list[Diagnostic]


def review(old_path: str, new_path: str, other_paths: Sequence[str]) -> Review:
    old, new = load(old_path, may_be_empty=True), load(new_path, may_be_empty=True)
    files, warnings = [(new_path, new)], []
    # Once NEW is empty, a file with OLD's flow is the project under another file name.
    own_flows = [*old.flows, *new.flows] if new.flows else []
    for path in other_paths:
        if is_same_file(path, old_path) or is_same_file(path, new_path):
            continue
        other = load_any(path)
        if other.flows.keys().isdisjoint(own_flows):
            files.append((path, other))
        elif other.proposals not in (old.proposals, new.proposals):
            message = "is no neighbour, since it has the catalog ID and fabric of OLD or NEW"
            warnings.append(Diagnostic(as_typed(path), "shared-catalog-id", message))
    before, after = Lineage([(old_path, old)]), Lineage(files)
    taken_over = [
        (old.datasets[urn], after.writers[urn][0])
        for urn in sorted(before.writers.keys() & after.writers.keys())
        if not any(job.urn in new.jobs for job in after.writers[urn])
    ]
    difference = _difference(old, new)
    gone = sorted([*difference.moved, *difference.removed], key=in_file_order)
    left_behind = [
        node for node in gone if node.urn in new.datasets or node.urn not in after.writers
    ]
    breaks = list(find_breaks(before, new, after))
    return Review(old, new, after, difference, breaks, taken_over, left_behind, warnings)


def _difference(old: Artifact, new: Artifact) -> Difference:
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
            for change in changes(before[origins[urn]], node, old, new)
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
    return {node.urn: node for node in sorted(artifact.nodes(), key=in_file_order)}


def _moved_pairs(
    moved_urns: Mapping[str, str], before: Mapping[str, Node], after: Mapping[str, Node]
) -> dict[str, str]:
    """Keyed by the new URN first, so that two datasets never move onto one."""
    origins = {
        new_urn: urn
        for urn, new_urn in moved_urns.items()
        if urn not in after and new_urn in after and new_urn not in before
    }
    return {old_urn: new_urn for new_urn, old_urn in origins.items()}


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

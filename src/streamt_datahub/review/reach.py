"""Walks lineage. There is no recursion, since a file may hold a cycle or a very long chain."""

from collections import deque
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(
    edges: Iterable[tuple[_Node, _Node]], starts: Mapping[_Node, int], limit: float = float("inf")
) -> set[_Node]:
    return set(distances_from(edges, starts, limit))


def distances_from(
    edges: Iterable[tuple[_Node, _Node]], starts: Mapping[_Node, int], limit: float = float("inf")
) -> dict[_Node, int]:
    """The starts, and what is at most `limit` edges away. A start counts from its 0 or 1."""
    following: dict[_Node, list[_Node]] = {}
    for origin, target in edges:
        following.setdefault(origin, []).append(target)
    distances = dict(starts)
    queue = deque(sorted(starts, key=starts.__getitem__))
    while queue:
        origin = queue.popleft()
        if distances[origin] < limit:
            for target in following.get(origin, ()):
                if target not in distances:
                    distances[target] = distances[origin] + 1
                    queue.append(target)
    return distances

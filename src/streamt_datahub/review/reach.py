"""Walks lineage. There is no recursion, since a file may hold a cycle or a very long chain."""

from collections import deque
from collections.abc import Iterable, Mapping


def reachable(
    edges: Iterable[tuple[str, str]], starts: Mapping[str, int], limit: float = float("inf")
) -> set[str]:
    """The starts, and what is at most `limit` edges away. A start counts from its 0 or 1."""
    following: dict[str, list[str]] = {}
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
    return set(distances)

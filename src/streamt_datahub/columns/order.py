"""Orders the nodes of a graph that may have circles, which graphlib refuses."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)


def in_dependency_order(inputs: Mapping[_Key, Sequence[_Key]]) -> tuple[list[_Key], set[_Key]]:
    """The nodes, each after its inputs where no circle prevents it; and the nodes on circles."""
    seen: set[_Key] = set()
    order = [node for first in inputs for node in _finished(first, inputs, seen)]
    readers: dict[_Key, list[_Key]] = {node: [] for node in inputs}
    for node in inputs:
        for each in inputs[node]:
            readers[each].append(node)
    # Kosaraju's algorithm: each walk the other way reaches nodes that all reach each other.
    seen.clear()
    groups = (list(_finished(first, readers, seen)) for first in reversed(order))
    return order, {node for group in groups for node in group if group[1:] or node in inputs[node]}


def _finished(first: _Key, edges: Mapping[_Key, Sequence[_Key]], seen: set[_Key]) -> Iterator[_Key]:
    """Walk depth first over what is not yet seen, and give each node as the walk leaves it."""
    path = [] if first in seen else [(first, iter(edges[first]))]
    seen.add(first)
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, iter(edges[node])))
                break
        else:
            yield path.pop()[0]

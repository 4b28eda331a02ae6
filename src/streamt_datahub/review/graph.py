"""Chooses what `graph` draws."""

from typing import NamedTuple

from streamt_datahub.model import ColumnRef, JobId, Pipeline
from streamt_datahub.review.impact import column_downstream, column_upstream
from streamt_datahub.review.lineage import (
    Edge,
    Lineage,
    Node,
    NodeId,
    distances_from,
    edge_order,
)


class Picture(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    focused: set[NodeId]
    # The project in whose box each node stands, if there are several.
    groups: dict[NodeId, Pipeline]
    # In the path of a column: its names in each dataset, and the edges that it only may take.
    columns: dict[NodeId, set[str]]
    possible_edges: set[Edge]


def choose(
    lineage: Lineage, focused: set[NodeId], columns: list[ColumnRef] | None, depth: int | None
) -> Picture:
    """All of the lineage or, with a focus, what is upstream and downstream of it."""
    groups = lineage.project_of if len(lineage.pipelines) > 1 else {}
    picture = Picture(lineage.nodes(), lineage.edges(), focused, groups, {}, set())
    if not focused:
        return picture
    shown = _around(picture, depth)
    return _only(picture if columns is None else _path_of_column(picture, lineage, columns), shown)


def _around(picture: Picture, depth: int | None) -> set[NodeId]:
    """Upstream and downstream. One step of depth is two edges: a job, and the datasets past it."""
    starts = {key: int(isinstance(key, JobId)) for key in picture.focused}
    limit = float("inf") if depth is None else 2 * depth
    backwards = ((target, origin) for origin, target in picture.edges)
    return {
        *distances_from(picture.edges, starts, limit),
        *distances_from(backwards, starts, limit),
    }


def _path_of_column(picture: Picture, lineage: Lineage, starts: list[ColumnRef]) -> Picture:
    up, down = column_upstream(lineage, starts), column_downstream(lineage, starts)
    columns = {
        key: up.columns.get(key, set()) | down.columns.get(key, set())
        for key in [*up.columns, *down.columns]
    }
    certain = up.edges | down.edges
    after = down.possible | down.uncertain_jobs.keys()
    before = up.possible | up.uncertain_jobs.keys()
    possible = {
        (origin, target)
        for origin, target in picture.edges
        if origin in after
        or target in before
        or (origin in down.columns and down.uncertain_jobs.get(target) == "open-columns")
        or (origin in up.uncertain_jobs and target in up.columns)
    }
    edges = sorted(certain | possible, key=edge_order)
    picture = picture._replace(edges=edges, columns=columns, possible_edges=possible - certain)
    return _only(picture, {*columns, *(key for edge in edges for key in edge)})


def _only(picture: Picture, shown: set[NodeId]) -> Picture:
    return picture._replace(
        nodes=[node for node in picture.nodes if node.id in shown],
        edges=[edge for edge in picture.edges if shown.issuperset(edge)],
        focused=picture.focused & shown,
    )

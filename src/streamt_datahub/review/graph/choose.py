"""Chooses what to draw."""

from collections.abc import Sequence

from streamt_datahub.artifact.records import Json
from streamt_datahub.artifact.urns import Field
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.review import reports, trace
from streamt_datahub.review.graph import drawing
from streamt_datahub.review.graph.drawing import Picture
from streamt_datahub.review.lineage import Lineage, load_lineage
from streamt_datahub.review.reach import reachable

# Mermaid 11's defaults, maxEdges and maxTextSize, beyond which it draws an error instead.
_MERMAID_EDGES = 500
_MERMAID_CHARACTERS = 50_000


def graph(
    paths: Sequence[str], as_dot: bool, focus: str | None, column: str | None, depth: int | None
) -> Outcome:
    lineage = load_lineage(paths)
    groups = lineage.flow_of if len(lineage.artifacts) > 1 else {}
    picture = Picture(lineage.nodes(), lineage.edges(), set(), groups, {}, set())
    warnings = []
    if focus is not None:
        picture = picture._replace(focused=lineage.find(focus, "focus"))
        shown = _around(picture, lineage, depth)
        if column is not None:
            fields, caution = trace.find_column(lineage, picture.focused, column)
            warnings += [Diagnostic("column", "unknown-column", caution)] if caution else []
            picture = _path_of_column(picture, lineage, fields)
        picture = _only(picture, shown)
    text = drawing.dot(picture) if as_dot else drawing.mermaid(picture)
    if not as_dot and (len(picture.edges) > _MERMAID_EDGES or len(text) > _MERMAID_CHARACTERS):
        message = (
            f"by default Mermaid 11 draws at most {_MERMAID_EDGES} edges and "
            f"{_MERMAID_CHARACTERS:,} characters, and this graph has {len(picture.edges):,} and "
            f"{len(text):,}; use --focus and --depth, or --format dot"
        )
        warnings.append(Diagnostic("format", "large-graph", message))
    return Outcome(text.encode(), lambda: _data(picture, lineage, text), warnings)


def _around(picture: Picture, lineage: Lineage, depth: int | None) -> set[str]:
    """Upstream and downstream. One step of depth is two edges: a job, and the datasets past it."""
    starts = {urn: int(urn in lineage.jobs) for urn in picture.focused}
    limit = float("inf") if depth is None else 2 * depth
    backwards = ((target, origin) for origin, target in picture.edges)
    return reachable(picture.edges, starts, limit) | reachable(backwards, starts, limit)


def _path_of_column(picture: Picture, lineage: Lineage, fields: list[Field]) -> Picture:
    up, down = trace.column_upstream(lineage, fields), trace.column_downstream(lineage, fields)
    columns = {
        urn: up.columns.get(urn, set()) | down.columns.get(urn, set())
        for urn in [*up.columns, *down.columns]
    }
    sure = set()
    for job in (lineage.jobs[urn] for urn in up.certain | down.certain if urn in lineage.jobs):
        for output, origins in job.columns.origins.items():
            is_up = output.column in up.columns.get(output.dataset_urn, ())
            if is_up or any(name in down.columns.get(urn, ()) for urn, name in origins):
                sure.add((job.urn, output.dataset_urn))
            sure.update((origin.dataset_urn, job.urn) for origin in origins if is_up)
        for urn, names in job.columns.reads.items():
            if not names.isdisjoint(down.columns.get(urn, ())):
                sure.add((urn, job.urn))
    after, before = down.possible | down.doubts.keys(), up.possible | up.doubts.keys()
    doubtful = {
        (origin, target)
        for origin, target in picture.edges
        if origin in after
        or target in before
        or (origin in down.columns and down.doubts.get(target) == "open-columns")
        or (origin in up.doubts and target in up.columns)
    }
    edges = sorted(sure | doubtful)
    picture = picture._replace(edges=edges, columns=columns, doubtful=doubtful - sure)
    return _only(picture, {*columns, *(urn for edge in edges for urn in edge)})


def _only(picture: Picture, shown: set[str]) -> Picture:
    return picture._replace(
        nodes=[node for node in picture.nodes if node.urn in shown],
        edges=[edge for edge in picture.edges if shown.issuperset(edge)],
        focused=picture.focused & shown,
    )


def _data(picture: Picture, lineage: Lineage, text: str) -> Json:
    return {
        "nodes": [
            {
                **reports.node_data(node, lineage.flow_of.get(node.urn)),
                "columns": sorted(picture.columns.get(node.urn, ())),
            }
            for node in picture.nodes
        ],
        "edges": [
            {"from": edge[0], "to": edge[1], "certain": edge not in picture.doubtful}
            for edge in picture.edges
        ],
        "text": text,
    }

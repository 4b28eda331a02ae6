"""Chooses what to draw."""

from streamt_datahub.artifact.errors import ReviewError
from streamt_datahub.artifact.model import Artifact, Dataset, Job
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.suggestions import did_you_mean
from streamt_datahub.base.text import quote
from streamt_datahub.mcp.validate.grammar import spells
from streamt_datahub.review.graph import drawing
from streamt_datahub.review.reach import reachable

# Mermaid 11's defaults, maxEdges and maxTextSize, beyond which it draws an error instead.
_MERMAID_EDGES = 500
_MERMAID_CHARACTERS = 50_000


def graph(artifact: Artifact, as_dot: bool, focus: str | None, depth: int | None) -> Outcome:
    nodes: list[Dataset | Job] = [
        *(dataset for _, dataset in sorted(artifact.datasets.items())),
        *(job for _, job in sorted(artifact.jobs.items())),
    ]
    edges = sorted(artifact.edges())
    focused = [] if focus is None else _named(focus, nodes)
    if focused:
        shown = _around(focused, edges, depth)
        nodes = [node for node in nodes if node.urn in shown]
        edges = [edge for edge in edges if shown.issuperset(edge)]
    draw = drawing.dot if as_dot else drawing.mermaid
    text = draw(nodes, edges, {node.urn for node in focused})
    data = {
        "nodes": [{"urn": node.urn, "name": node.name, "kind": node.kind} for node in nodes],
        "edges": [{"from": origin, "to": target} for origin, target in edges],
        "text": text,
    }
    if as_dot or (len(edges) <= _MERMAID_EDGES and len(text) <= _MERMAID_CHARACTERS):
        return Outcome(text.encode(), lambda: data)
    message = (
        f"by default Mermaid 11 draws at most {_MERMAID_EDGES} edges and {_MERMAID_CHARACTERS:,} "
        f"characters, and this graph has {len(edges):,} and {len(text):,}; "
        "use --focus and --depth, or --format dot"
    )
    return Outcome(text.encode(), lambda: data, [Diagnostic("format", "large-graph", message)])


def _named(focus: str, nodes: list[Dataset | Job]) -> list[Dataset | Job]:
    """A model's name stands for its job and its dataset. Names go before topics."""
    found = [node for node in nodes if focus in (node.name, node.urn)]
    datasets = [node for node in nodes if isinstance(node, Dataset)]
    found = found or [dataset for dataset in datasets if _has_topic(dataset, focus)]
    if found:
        return found
    hint = did_you_mean(focus, {node.name for node in nodes} | {each.topic for each in datasets})
    message = f"the file has no source, model, topic or URN {quote(focus)}{hint}"
    raise ReviewError("unknown-focus", "focus", message)


def _has_topic(dataset: Dataset, topic: str) -> bool:
    spellings = [dataset.parts.name, *dataset.possible_topics.values()]
    return any(spelling and spells(spelling, topic) for spelling in spellings)


def _around(
    focused: list[Dataset | Job], edges: list[tuple[str, str]], depth: int | None
) -> set[str]:
    """Upstream and downstream. One step of depth is two edges: a job, and the datasets past it."""
    starts = {node.urn: int(isinstance(node, Job)) for node in focused}
    limit = float("inf") if depth is None else 2 * depth
    backwards = ((target, origin) for origin, target in edges)
    return reachable(edges, starts, limit) | reachable(backwards, starts, limit)

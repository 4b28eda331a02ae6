"""The result of `diff`, as text, as Markdown and as JSON."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from streamt_datahub.artifact.model import Dataset, Flow, Job, Node
from streamt_datahub.artifact.records import Json
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import escape, shorten
from streamt_datahub.base.wording import count, listing
from streamt_datahub.review.diff.compare import Change, Difference, Edge

# GitHub takes 65,536 characters in a comment. Counting bytes satisfies any way to count those,
# and the rest is for the headings and for what a workflow adds.
MARKDOWN_BYTES = 60_000
_NAME_LENGTH = 600  # Over the longest URN.
_EXCERPT_LENGTH = 160
_EXCERPT_LEAD = 40
_ENTITY_TYPES = {Flow: "dataFlow", Dataset: "dataset", Job: "dataJob"}
_NO_CHANGE = "No change: both files mean the same."

# Sets a user's text apart from ours.
_Mark = Callable[[str], str]


def diff_outcome(difference: Difference, as_markdown: bool, removal_only: bool) -> Outcome:
    text = _markdown(difference) if as_markdown else _plain(difference)
    fails = difference.has_removal if removal_only else difference.is_different
    return Outcome(
        text.encode(), lambda: {**_data(difference), "text": text}, exit_status=int(fails)
    )


def _plain(difference: Difference) -> str:
    sections = _sections(difference, _in_quotes)
    blocks = ["\n  ".join([f"{title}:", *items]) for title, items in sections.items()]
    return "\n\n".join([*_moves(difference, _in_quotes), *blocks] or [_NO_CHANGE]) + "\n"


def _markdown(difference: Difference) -> str:
    sections = _sections(difference, _as_code)
    moves = list(_moves(difference, _as_code))
    room = MARKDOWN_BYTES - _size(moves)
    shown: dict[str, list[str]] = {}
    # Small sections go first, and leave what they do not need to the large ones.
    for title, items in sorted(sections.items(), key=lambda section: _size(section[1])):
        shown[title] = _bullets(items, room // (len(sections) - len(shown)))
        room -= _size(shown[title])
    blocks = [f"**{title}**\n\n" + "\n".join(shown[title]) for title in sections]
    return "\n\n".join(["### DataHub changes", *([*moves, *blocks] or [_NO_CHANGE])]) + "\n"


def _bullets(items: list[str], room: int) -> list[str]:
    bullets: list[str] = []
    for item in items:
        room -= _size([f"- {item}"])
        if room < 0:
            rest = len(items) - len(bullets)
            return [*bullets, f"- and {rest:,} more, which the text and JSON reports list"]
        bullets.append(f"- {item}")
    return bullets


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _in_quotes(text: str) -> str:
    return f"'{escape(shorten(text, _NAME_LENGTH))}'"


def _as_code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention. Its fence outlasts any backticks."""
    shown = escape(shorten(text, _NAME_LENGTH))
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    padding = " " if shown.strip("` ") != shown and shown.strip(" ") else ""
    return f"{fence}{padding}{shown}{padding}{fence}"


def _moves(difference: Difference, mark: _Mark) -> Iterator[str]:
    if not difference.moves:
        return
    options = [
        f"--{option} went from {mark(old) if old else 'none'} to {mark(new) if new else 'none'}"
        + (" (or every topic's prefix did)" if inferred else "")
        for option, old, new, inferred in difference.moves
    ]
    moved = count(len(difference.moved), "entity", "entities")
    effect = (
        f"That moves {moved}; the old URNs stay in DataHub."
        if difference.moved
        else "That moves the datasets that edges lead to."
    )
    yield f"URNs moved: {listing(options)}. {effect}"


def _sections(difference: Difference, mark: _Mark) -> dict[str, list[str]]:
    renames = [
        f"{_label(old, mark)} is now {_label(new, mark)}: {reason}"
        for old, new, reason in difference.renames
    ]
    sections = {
        "Likely renames": renames,
        "Added": [_label(node, mark) for node in difference.added],
        "Removed": [_label(node, mark) for node in difference.removed],
        "Changed": [_change(change, mark) for change in difference.changed],
        "Edges added": [_edge(edge, mark) for edge in difference.added_edges],
        "Edges removed": [_edge(edge, mark) for edge in difference.removed_edges],
        "Downstream of a change": [_label(node, mark) for node in difference.downstream],
        "Left behind in DataHub, since an ingest never deletes": [
            mark(node.urn) for node in difference.removed
        ],
    }
    return {f"{title} ({len(items):,})": items for title, items in sections.items() if items}


def _label(node: Node, mark: _Mark) -> str:
    if isinstance(node, Flow):
        return f"flow {mark(node.parts.catalog_id)}"
    if isinstance(node, Job):
        return f"{node.kind} job {mark(node.name)}"
    logical_name = "" if node.is_named_for_topic else f" ({mark(node.name)})"
    return f"{node.kind} {mark(node.topic)}{logical_name}"


def _edge(edge: Edge, mark: _Mark) -> str:
    verb = "reads" if edge.direction == "input" else "writes"
    return f"{_label(edge.job, mark)} {verb} {_label(edge.dataset, mark)}"


def _change(change: Change, mark: _Mark) -> str:
    # Two long descriptions are shown from just before where they part.
    pairs = zip(change.old or "", change.new or "", strict=False)
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    old, new = ("none" if value is None else mark(_excerpt(value, same)) for value in change[2:])
    return f"{_label(change.entity, mark)}: {change.field} {old} to {new}"


def _excerpt(text: str, same: int) -> str:
    start = same - _EXCERPT_LEAD if same > _EXCERPT_LENGTH - _EXCERPT_LEAD else 0
    end = start + _EXCERPT_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def _data(difference: Difference) -> Json:
    return {
        "different": difference.is_different,
        "moves": [move._asdict() for move in difference.moves],
        "added": [_entity(node) for node in difference.added],
        "removed": [_entity(node) for node in difference.removed],
        "changed": [
            {**_entity(entity), "field": field, "old": old, "new": new}
            for entity, field, old, new in difference.changed
        ],
        "added_edges": [_edge_data(edge) for edge in difference.added_edges],
        "removed_edges": [_edge_data(edge) for edge in difference.removed_edges],
        "renames": [
            {"type": _ENTITY_TYPES[type(old)], "old": old.urn, "new": new.urn, "reason": reason}
            for old, new, reason in difference.renames
        ],
        "downstream": [node.urn for node in difference.downstream],
        "left_behind": [node.urn for node in difference.left_behind],
    }


def _entity(node: Node) -> Json:
    return {"type": _ENTITY_TYPES[type(node)], "urn": node.urn, "name": node.name}


def _edge_data(edge: Edge) -> Json:
    return {"job": edge.job.urn, "direction": edge.direction, "dataset": edge.dataset.urn}

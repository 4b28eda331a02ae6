"""What the reports of `diff` and `impact` share: their layout, and how they name things."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from streamt_datahub.artifact.model import Dataset, Flow, Job, Node
from streamt_datahub.artifact.records import Json
from streamt_datahub.artifact.urns import bare_id, entity_type
from streamt_datahub.base.text import escape, listing, shorten

# GitHub takes 65,536 characters in a comment. Counting bytes satisfies any way to count those,
# and the rest is for the headings and for what a workflow adds.
_MARKDOWN_BYTES = 60_000
_NAME_LENGTH = 600  # Over the longest URN.
_LISTED_NAMES = 10

# Sets a user's text apart from ours.
Mark = Callable[[str], str]


class Report(NamedTuple):
    title: str
    # Each heading with its lines. One that has none is left out.
    sections: dict[str, list[str]]
    # Stands in for the sections if all are empty.
    otherwise: str
    # What the files cannot show.
    limits: list[str]


def render(write: Callable[[Mark], Report], as_markdown: bool) -> str:
    report = write(_as_code if as_markdown else in_quotes)
    sections = {
        f"{name} ({len(lines):,})": lines for name, lines in report.sections.items() if lines
    }
    opening = [] if sections else [report.otherwise]
    if report.limits:
        sections["Not known from these files"] = report.limits
    if as_markdown:
        return "\n\n".join([f"### {report.title}", *opening, *_markdown(sections)]) + "\n"
    blocks = ["\n  ".join([f"{heading}:", *lines]) for heading, lines in sections.items()]
    return "\n\n".join([report.title, *opening, *blocks]) + "\n"


def label(node: Node, mark: Mark) -> str:
    if isinstance(node, Flow):
        return f"flow {mark(node.parts.catalog_id)}"
    if isinstance(node, Job):
        return f"{node.kind if node.is_exposure else f'{node.kind} job'} {mark(node.name)}"
    if node.kind == "destination":
        return f"destination {mark(node.parts.name)} on {mark(node.parts.platform)}"
    logical_name = "" if node.is_named_for_topic else f" ({mark(node.name)})"
    instance = f" on {mark(node.shown_instance)}" if node.shown_instance else ""
    return f"{node.kind} {mark(node.topic)}{instance}{logical_name}"


def label_with_owners(node: Dataset | Job, flow: Flow | None, mark: Mark) -> str:
    project = f" of {mark(flow.parts.catalog_id)}" if flow else ""
    owners = [
        f"{'group' if entity_type(urn) == 'corpGroup' else 'user'} {mark(bare_id(urn))}"
        for urn in _owners(node)
    ]
    return f"{label(node, mark)}{project}" + (f" [owner: {listing(owners)}]" if owners else "")


def node_data(node: Dataset | Job, flow: Flow | None) -> Json:
    return {
        "urn": node.urn,
        "name": node.name,
        "kind": node.kind,
        "catalog_id": flow and flow.parts.catalog_id,
        "owners": list(_owners(node)),
    }


def few_names(names: Sequence[str], mark: Mark) -> str:
    more = [f"{len(names) - _LISTED_NAMES:,} more"] if len(names) > _LISTED_NAMES else []
    return listing([*map(mark, names[:_LISTED_NAMES]), *more])


def the_columns(columns: Sequence[str], mark: Mark) -> str:
    return f"column{'s' if len(columns) > 1 else ''} {few_names(columns, mark)}"


def _owners(node: Dataset | Job) -> tuple[str, ...]:
    return node.slots.owners if node.slots else ()


def _markdown(sections: dict[str, list[str]]) -> list[str]:
    room = _MARKDOWN_BYTES
    shown: dict[str, list[str]] = {}
    # Small sections go first, and leave what they do not need to the large ones.
    for heading, lines in sorted(sections.items(), key=lambda section: _size(section[1])):
        shown[heading] = _bullets(lines, room // (len(sections) - len(shown)))
        room -= _size(shown[heading])
    return [f"**{heading}**\n\n" + "\n".join(shown[heading]) for heading in sections]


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


def in_quotes(text: str) -> str:
    return f"'{escape(shorten(text, _NAME_LENGTH))}'"


def _as_code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention. Its fence outlasts any backticks."""
    shown = escape(shorten(text, _NAME_LENGTH))
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    padding = " " if shown.strip("` ") != shown and shown.strip(" ") else ""
    return f"{fence}{padding}{shown}{padding}{fence}"

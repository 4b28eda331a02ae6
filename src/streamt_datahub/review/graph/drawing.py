"""Writes lineage as Mermaid or DOT. Node IDs are numbers, so a name only ever stands in a label."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Dataset, Flow, Job
from streamt_datahub.base.text import escape, shorten

_LABEL_LENGTH = 250  # Over the longest topic or job ID.
_LISTED_COLUMNS = 5
_INK = "#1f2328"
_GROUP_FILL, _GROUP_STROKE = "#f6f8fa", "#8c959f"


class Picture(NamedTuple):
    nodes: list[Dataset | Job]
    edges: list[tuple[str, str]]
    focused: set[str]
    # The project in whose box each node stands, if there are several.
    groups: dict[str, Flow]
    # In the path of a column: its names in each dataset, and the edges that it only may take.
    columns: dict[str, set[str]]
    doubtful: set[tuple[str, str]]


class _Look(NamedTuple):
    """Shape and caption both show the kind, so that colour is never needed to."""

    caption: str
    fill: str
    stroke: str
    mermaid_shape: str
    dot_shape: str
    is_dashed: bool = False


_LOOKS = {
    "topic": _Look("", "#ddf4ff", "#0969da", "[{}]", "box"),
    "virtual topic": _Look("virtual topic", "#ffffff", "#0969da", "[{}]", "box", is_dashed=True),
    "flink": _Look("Flink job", "#dafbe1", "#1a7f37", "([{}])", "ellipse"),
    "gateway": _Look("Gateway job", "#fbefff", "#8250df", "{{{{{}}}}}", "hexagon"),
    "connect": _Look("Connect job", "#fff8c5", "#9a6700", "[/{}/]", "parallelogram"),
    "kafka_streams": _Look("Kafka Streams job", "#dafbe1", "#1a7f37", "([{}])", "ellipse"),
    "destination": _Look("", "#eaeef2", "#57606a", "[({})]", "cylinder"),
    "exposure": _Look("", "#ffeff7", "#bf3989", "[[{}]]", "component"),
    "dashboard": _Look("", "#ffeff7", "#bf3989", "[[{}]]", "component"),
}

# Inside quotes Mermaid still reads HTML, Markdown, maths, icons, directives and `direction TB`,
# so everything becomes a character code but letters, digits and the separators in a plain name.
_MERMAID_UNSAFE = re.compile(
    "(?!(?<=[A-Za-z0-9])[_-][A-Za-z0-9]|(?<=[A-Za-z0-9])(?<!www)[.][A-Za-z0-9])"
    "[^A-Za-z0-9\xc0-\u1fff\u3040-\ud7ff]"
)
# Mermaid 11 acts on these pairs even after decoding them, so an invisible word joiner parts them.
_MERMAID_PAIR = re.compile(r"\$(?=\$)|\\(?=n)|:(?=fa-)|\ufb02(?=\xb0)|\xb6(?=\xdf)")
# No SVG may hold these two.
_NONCHARACTERS = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}
# A backslash starts an escape such as \N, and Graphviz decodes &amp; and its kin.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def mermaid(picture: Picture) -> str:
    ids, lines = _ids(picture), []
    for number, title, nodes in _groups(picture):
        members = []
        for node in nodes:
            label = "<br>".join([*map(_mermaid_text, _names(node, picture)), *_caption(node)])
            shape = _LOOKS[node.kind].mermaid_shape.format(f'"{label}"')
            members.append(f"{ids[node.urn]}{shape}:::{node.kind.split()[0]}")
        if title:
            opening = f'subgraph g{number}["{_mermaid_text(title)}"]'
            style = f"style g{number} fill:{_GROUP_FILL},stroke:{_GROUP_STROKE},color:{_INK}"
            members = [opening, *(f"  {line}" for line in members), "end", style]
        lines += members
    for edge in picture.edges:
        lines.append(
            f"{ids[edge[0]]} {'-.->' if edge in picture.doubtful else '-->'} {ids[edge[1]]}"
        )
    for kind in sorted({node.kind for node in picture.nodes}):
        look = _LOOKS[kind]
        dashes = ",stroke-dasharray:5 3" if look.is_dashed else ""
        colours = f"fill:{look.fill},stroke:{look.stroke},color:{_INK}"
        lines.append(f"classDef {kind.split()[0]} {colours}{dashes}")
    lines += [f"style {ids[urn]} stroke-width:4px" for urn in sorted(picture.focused)]
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def dot(picture: Picture) -> str:
    ids = _ids(picture)
    lines = ["rankdir=LR;", f'node [fontname="Helvetica", fontcolor="{_INK}"];']
    for number, title, nodes in _groups(picture):
        members = [f"{ids[node.urn]} [{_dot_attributes(node, picture)}];" for node in nodes]
        if title:
            style = (
                f'graph [label="{title.translate(_DOT_ESCAPES)}", fontname="Helvetica-Bold", '
                f'labeljust=l, style=filled, fillcolor="{_GROUP_FILL}", color="{_GROUP_STROKE}"];'
            )
            inside = [f"  {line}" for line in [style, *members]]
            members = [f"subgraph cluster_{number} {{", *inside, "}"]
        lines += members
    for edge in picture.edges:
        style = " [style=dashed]" if edge in picture.doubtful else ""
        lines.append(f"{ids[edge[0]]} -> {ids[edge[1]]}{style};")
    return "\n  ".join(["digraph lineage {", *lines]) + "\n}\n"


def _dot_attributes(node: Dataset | Job, picture: Picture) -> str:
    look = _LOOKS[node.kind]
    lines = [line.translate(_DOT_ESCAPES) for line in _names(node, picture) + _caption(node)]
    label, style = "\\n".join(lines), "filled,dashed" if look.is_dashed else "filled"
    return (
        f'label="{label}", shape={look.dot_shape}, style="{style}", fillcolor="{look.fill}", '
        f'color="{look.stroke}"{", penwidth=3" if node.urn in picture.focused else ""}'
    )


def _ids(picture: Picture) -> dict[str, str]:
    return {node.urn: f"n{number}" for number, node in enumerate(picture.nodes, 1)}


def _groups(picture: Picture) -> Iterator[tuple[int, str, list[Dataset | Job]]]:
    """(number, title, nodes). The nodes that stand in no box have no title."""
    has_fabrics = len({flow.parts.fabric for flow in picture.groups.values()}) > 1
    members: dict[tuple[str, ...], list[Dataset | Job]] = {}
    for node in picture.nodes:
        flow = picture.groups.get(node.urn)
        members.setdefault(flow.parts if flow else (), []).append(node)
    for number, (parts, nodes) in enumerate(sorted(members.items())):
        yield number, _shown(" in ".join(parts if has_fabrics else parts[:1])), nodes


def _names(node: Dataset | Job, picture: Picture) -> list[str]:
    names = [node.name]
    if isinstance(node, Dataset):
        if not node.is_named_for_topic:
            names.append(node.topic)
        if home := node.parts.platform if node.kind == "destination" else node.shown_instance:
            names.append(home)
    columns = sorted(picture.columns.get(node.urn, ()))
    names += [f"column {column}" for column in columns[:_LISTED_COLUMNS]]
    if len(columns) > _LISTED_COLUMNS:
        names.append(f"and {len(columns) - _LISTED_COLUMNS:,} more")
    return [_shown(name) for name in names]


def _shown(name: str) -> str:
    return escape(shorten(name, _LABEL_LENGTH)).translate(_NONCHARACTERS)


def _caption(node: Dataset | Job) -> list[str]:
    """The validator has held an exposure's subtype to our own five."""
    caption = node.subtype if isinstance(node, Job) and node.is_exposure else None
    return [each for each in [caption or _LOOKS[node.kind].caption] if each]


def _mermaid_text(text: str) -> str:
    parted = _MERMAID_PAIR.sub("\\g<0>\u2060", text)
    return _MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", parted)

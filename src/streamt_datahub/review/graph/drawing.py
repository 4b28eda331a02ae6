"""Writes lineage as Mermaid or DOT. Node IDs are numbers, so a name only ever stands in a label."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from streamt_datahub.artifact.model import Dataset, Job
from streamt_datahub.base.text import escape, shorten

_LABEL_LENGTH = 250  # Over the longest topic or job ID.
_INK = "#1f2328"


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


def mermaid(
    nodes: Sequence[Dataset | Job], edges: Sequence[tuple[str, str]], focused: Collection[str]
) -> str:
    ids = _ids(nodes)
    lines = []
    for node in nodes:
        label = "<br>".join([*map(_mermaid_text, _names(node)), *_caption(node)])
        shape = _LOOKS[node.kind].mermaid_shape.format(f'"{label}"')
        lines.append(f"{ids[node.urn]}{shape}:::{node.kind.split()[0]}")
    lines += [f"{ids[origin]} --> {ids[target]}" for origin, target in edges]
    for kind in sorted({node.kind for node in nodes}):
        look = _LOOKS[kind]
        dashes = ",stroke-dasharray:5 3" if look.is_dashed else ""
        colours = f"fill:{look.fill},stroke:{look.stroke},color:{_INK}"
        lines.append(f"classDef {kind.split()[0]} {colours}{dashes}")
    lines += [f"style {ids[urn]} stroke-width:4px" for urn in sorted(focused)]
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def dot(
    nodes: Sequence[Dataset | Job], edges: Sequence[tuple[str, str]], focused: Collection[str]
) -> str:
    ids = _ids(nodes)
    lines = ["rankdir=LR;", f'node [fontname="Helvetica", fontcolor="{_INK}"];']
    for node in nodes:
        look = _LOOKS[node.kind]
        label = "\\n".join(line.translate(_DOT_ESCAPES) for line in _names(node) + _caption(node))
        style = "filled,dashed" if look.is_dashed else "filled"
        lines.append(
            f'{ids[node.urn]} [label="{label}", shape={look.dot_shape}, style="{style}", '
            f'fillcolor="{look.fill}", color="{look.stroke}"'
            f"{', penwidth=3' if node.urn in focused else ''}];"
        )
    lines += [f"{ids[origin]} -> {ids[target]};" for origin, target in edges]
    return "\n  ".join(["digraph lineage {", *lines]) + "\n}\n"


def _ids(nodes: Sequence[Dataset | Job]) -> dict[str, str]:
    return {node.urn: f"n{number}" for number, node in enumerate(nodes, 1)}


def _names(node: Dataset | Job) -> list[str]:
    names = [node.name]
    if isinstance(node, Dataset) and not node.is_named_for_topic:
        names.append(node.topic)
    return [escape(shorten(name, _LABEL_LENGTH)).translate(_NONCHARACTERS) for name in names]


def _caption(node: Dataset | Job) -> list[str]:
    caption = _LOOKS[node.kind].caption
    return [caption] if caption else []


def _mermaid_text(text: str) -> str:
    parted = _MERMAID_PAIR.sub("\\g<0>\u2060", text)
    return _MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", parted)

"""Writes lineage as Mermaid or DOT. Node IDs are numbers, so a name only ever stands in a label."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import escape, shorten
from streamt_datahub.datahub.build import SUBTYPES
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, DatasetId, Job
from streamt_datahub.reports.layout import Json, is_named_for_topic, node_data, shown_instances
from streamt_datahub.review.graph import Picture
from streamt_datahub.review.lineage import Lineage, Node, NodeId, name_of

_LABEL_LENGTH = 250  # Over the longest topic or job ID.
_LISTED_COLUMNS = 5
_INK = "#1f2328"
_GROUP_FILL, _GROUP_STROKE = "#f6f8fa", "#8c959f"
# Mermaid 11's defaults, maxEdges and maxTextSize, beyond which it draws an error instead.
_MERMAID_EDGES = 500
_MERMAID_CHARACTERS = 50_000

_Instances = Mapping[DatasetId, str]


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
    "dead_letters": _Look("Dead letters", "#ffebe9", "#cf222e", "([{}])", "ellipse"),
    "continuous_test": _Look("Continuous test", "#ffebe9", "#cf222e", "([{}])", "ellipse"),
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


def graph_outcome(
    picture: Picture, lineage: Lineage, as_dot: bool, warnings: list[Diagnostic]
) -> Outcome:
    text = (_dot if as_dot else _mermaid)(picture, shown_instances(lineage.pipelines))
    if not as_dot and (len(picture.edges) > _MERMAID_EDGES or len(text) > _MERMAID_CHARACTERS):
        message = (
            f"by default Mermaid 11 draws at most {_MERMAID_EDGES} edges and "
            f"{_MERMAID_CHARACTERS:,} characters, and this graph has {len(picture.edges):,} and "
            f"{len(text):,}; use --focus and --depth, or --format dot"
        )
        warnings = [*warnings, Diagnostic("format", "large-graph", message)]
    return Outcome(text.encode(), lambda: _data(picture, lineage, text), warnings)


def _data(picture: Picture, lineage: Lineage, text: str) -> Json:
    return {
        "nodes": [
            {
                **node_data(node, lineage.project_of.get(node.id)),
                "columns": sorted(picture.columns.get(node.id, ())),
            }
            for node in picture.nodes
        ],
        "edges": [
            {
                "from": urn_of(edge[0]),
                "to": urn_of(edge[1]),
                "certain": edge not in picture.possible_edges,
            }
            for edge in picture.edges
        ],
        "text": text,
    }


def _mermaid(picture: Picture, instances: _Instances) -> str:
    ids, lines = _ids(picture), []
    for number, title, nodes in _groups(picture):
        members = []
        for node in nodes:
            label = "<br>".join(
                [*map(_mermaid_text, _names(node, picture, instances)), *_caption(node)]
            )
            shape = _LOOKS[node.kind].mermaid_shape.format(f'"{label}"')
            members.append(f"{ids[node.id]}{shape}:::{node.kind.split()[0]}")
        if title:
            opening = f'subgraph g{number}["{_mermaid_text(title)}"]'
            style = f"style g{number} fill:{_GROUP_FILL},stroke:{_GROUP_STROKE},color:{_INK}"
            members = [opening, *(f"  {line}" for line in members), "end", style]
        lines += members
    for edge in picture.edges:
        lines.append(
            f"{ids[edge[0]]} {'-.->' if edge in picture.possible_edges else '-->'} {ids[edge[1]]}"
        )
    for kind in sorted({node.kind for node in picture.nodes}):
        look = _LOOKS[kind]
        dashes = ",stroke-dasharray:5 3" if look.is_dashed else ""
        colours = f"fill:{look.fill},stroke:{look.stroke},color:{_INK}"
        lines.append(f"classDef {kind.split()[0]} {colours}{dashes}")
    lines += [f"style {ids[key]} stroke-width:4px" for key in sorted(picture.focused, key=urn_of)]
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def _dot(picture: Picture, instances: _Instances) -> str:
    ids = _ids(picture)
    lines = ["rankdir=LR;", f'node [fontname="Helvetica", fontcolor="{_INK}"];']
    for number, title, nodes in _groups(picture):
        members = [f"{ids[n.id]} [{_dot_attributes(n, picture, instances)}];" for n in nodes]
        if title:
            style = (
                f'graph [label="{title.translate(_DOT_ESCAPES)}", fontname="Helvetica-Bold", '
                f'labeljust=l, style=filled, fillcolor="{_GROUP_FILL}", color="{_GROUP_STROKE}"];'
            )
            inside = [f"  {line}" for line in [style, *members]]
            members = [f"subgraph cluster_{number} {{", *inside, "}"]
        lines += members
    for edge in picture.edges:
        style = " [style=dashed]" if edge in picture.possible_edges else ""
        lines.append(f"{ids[edge[0]]} -> {ids[edge[1]]}{style};")
    return "\n  ".join(["digraph lineage {", *lines]) + "\n}\n"


def _dot_attributes(node: Node, picture: Picture, instances: _Instances) -> str:
    look = _LOOKS[node.kind]
    names = _names(node, picture, instances) + _caption(node)
    lines = [line.translate(_DOT_ESCAPES) for line in names]
    label, style = "\\n".join(lines), "filled,dashed" if look.is_dashed else "filled"
    return (
        f'label="{label}", shape={look.dot_shape}, style="{style}", fillcolor="{look.fill}", '
        f'color="{look.stroke}"{", penwidth=3" if node.id in picture.focused else ""}'
    )


def _ids(picture: Picture) -> dict[NodeId, str]:
    return {node.id: f"n{number}" for number, node in enumerate(picture.nodes, 1)}


def _groups(picture: Picture) -> Iterator[tuple[int, str, list[Node]]]:
    """(number, title, nodes). The nodes that stand in no box have no title."""
    has_fabrics = len({project.id.fabric for project in picture.groups.values()}) > 1
    members: dict[tuple[str, ...], list[Node]] = {}
    for node in picture.nodes:
        project = picture.groups.get(node.id)
        members.setdefault(project.id if project else (), []).append(node)
    for number, (parts, nodes) in enumerate(sorted(members.items())):
        yield number, _shown(" in ".join(parts if has_fabrics else parts[:1])), nodes


def _names(node: Node, picture: Picture, instances: _Instances) -> list[str]:
    names = [name_of(node)]
    if isinstance(node, Dataset):
        if not is_named_for_topic(node):
            names.append(node.physical_name)
        if home := node.id.platform if node.kind == "destination" else instances.get(node.id):
            names.append(home)
    columns = sorted(picture.columns.get(node.id, ()))
    names += [f"column {column}" for column in columns[:_LISTED_COLUMNS]]
    if len(columns) > _LISTED_COLUMNS:
        names.append(f"and {len(columns) - _LISTED_COLUMNS:,} more")
    return [_shown(name) for name in names]


def _shown(name: str) -> str:
    return escape(shorten(name, _LABEL_LENGTH)).translate(_NONCHARACTERS)


def _caption(node: Node) -> list[str]:
    caption = SUBTYPES[node.exposure_kind] if isinstance(node, Job) and node.exposure_kind else None
    return [each for each in [caption or _LOOKS[node.kind].caption] if each]


def _mermaid_text(text: str) -> str:
    parted = _MERMAID_PAIR.sub("\\g<0>\u2060", text)
    return _MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", parted)

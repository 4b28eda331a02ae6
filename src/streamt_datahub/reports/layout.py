"""Lays a report out as text or Markdown, and names datasets, jobs and owners in it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from streamt_datahub.base.text import escape, listing, shorten
from streamt_datahub.datahub.ids import decode, label_urn, urn_of
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline
from streamt_datahub.review.lineage import Node, instance_of, name_of

Json = dict[str, Any]

# GitHub takes 65,536 characters in a comment. Counting bytes satisfies any way to count those,
# and the rest is for the headings and for what a workflow adds.
_MARKDOWN_BYTES = 60_000
_NAME_LENGTH = 600  # Over the longest URN.
_LISTED_NAMES = 10
_ERROR_JOBS = {"dead_letters": "dead letters of sink", "continuous_test": "continuous test"}
# Starts a line that belongs under the one before it.
SUB_ITEM = "  "
# Starts a line that only explains those before it, so a heading does not count it.
NOTE = SUB_ITEM + "-> "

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
    opening: Sequence[str] = ()
    is_of_projects: bool = False
    # A sentence, and the lines of YAML that it introduces.
    closing: tuple[str, list[str]] | None = None


def render(write: Callable[[Mark], Report], as_markdown: bool) -> str:
    report = write(_as_code if as_markdown else in_quotes)
    sections = {
        f"{name} ({_count(lines):,})": lines for name, lines in report.sections.items() if lines
    }
    opening = [*report.opening, *([report.otherwise] if report.otherwise and not sections else [])]
    if report.limits:
        heading = "Not known" if report.is_of_projects else "Not known from these files"
        sections[heading] = report.limits
    if as_markdown:
        closing = _yaml_block(*report.closing) if report.closing else []
        parts = _markdown(sections, _MARKDOWN_BYTES - _size(closing))
        return "\n\n".join([f"### {report.title}", *opening, *parts, *closing]) + "\n"
    blocks = ["\n  ".join([f"{heading}:", *lines]) for heading, lines in sections.items()]
    if report.closing:
        blocks += report.closing[0], "\n".join(report.closing[1])
    return "\n\n".join([report.title, *opening, *blocks]) + "\n"


def _yaml_block(sentence: str, lines: list[str]) -> list[str]:
    if _size(lines) > _MARKDOWN_BYTES // 4:
        return ["The text report ends with the lines that accept these findings."]
    return [sentence, "\n".join(["```yaml", *lines, "```"])]


def _count(lines: list[str]) -> int:
    """How many lines have none under them."""
    lines = [line for line in lines if not line.startswith(NOTE)]
    if not lines:
        return 0
    are_sub_items = [line.startswith(SUB_ITEM) for line in lines]
    return sum(
        this or not following
        for this, following in zip(are_sub_items, [*are_sub_items[1:], False], strict=True)
    )


class Names:
    """Names the nodes of some Pipelines."""

    def __init__(self, pipelines: Iterable[Pipeline], mark: Mark) -> None:
        self.mark = mark
        self._instances = shown_instances(pipelines)

    def label(self, node: Node | Pipeline) -> str:
        mark = self.mark
        if isinstance(node, Pipeline):
            return f"{'project' if node.origin == 'project' else 'flow'} {mark(node.id.catalog_id)}"
        if isinstance(node, Job):
            is_job = not node.is_exposure and node.kind != "test"
            kind = _ERROR_JOBS.get(node.kind) or f"{node.kind}{' job' if is_job else ''}"
            return f"{kind} {mark(node.name)}"
        if node.kind == "destination":
            return f"destination {mark(node.id.name)} on {mark(node.id.platform)}"
        name = "" if is_named_for_topic(node) else f" ({mark(name_of(node))})"
        instance = f" on {mark(self._instances[node.id])}" if node.id in self._instances else ""
        return f"{node.kind} {mark(node.physical_name)}{instance}{name}"

    def with_owners(self, node: Node, project: Pipeline | None) -> str:
        """A project's owners go by their labels, and a file's by what DataHub calls them."""
        of = f" of {self.mark(project.id.catalog_id)}" if project else ""
        kinds = {} if node.place else {"corpGroup": "group ", "corpuser": "user "}
        owners = [kinds.get(each.kind or "", "") + self.mark(each.text) for each in node.owners]
        return f"{self.label(node)}{of}" + (f" [owner: {listing(owners)}]" if owners else "")


def shown_instances(pipelines: Iterable[Pipeline]) -> dict[DatasetId, str]:
    """The instance of each topic whose project has a topic of that name on another cluster."""
    shown = {}
    for pipeline in pipelines:
        topics = [each for each in pipeline.datasets.values() if each.kind == "topic"]
        uses = Counter(each.physical_name for each in topics)
        for each in topics:
            if uses[each.physical_name] > 1 and (instance := instance_of(each)):
                shown[each.id] = instance
    return shown


def is_named_for_topic(dataset: Dataset) -> bool:
    return decode(name_of(dataset)) == decode(dataset.physical_name)


def node_data(node: Node, project: Pipeline | None) -> Json:
    return {
        "urn": urn_of(node.id),
        "name": name_of(node),
        "kind": node.kind,
        "catalog_id": project and project.id.catalog_id,
        "owners": [label_urn(each) if each.kind else each.text for each in node.owners],
    }


def few_names(names: Sequence[str], mark: Mark) -> str:
    more = [f"{len(names) - _LISTED_NAMES:,} more"] if len(names) > _LISTED_NAMES else []
    return listing([*map(mark, names[:_LISTED_NAMES]), *more])


def the_columns(columns: Sequence[str], mark: Mark) -> str:
    return f"column{'s' if len(columns) > 1 else ''} {few_names(columns, mark)}"


def _markdown(sections: dict[str, list[str]], room: int) -> list[str]:
    shown: dict[str, list[str]] = {}
    # Small sections go first, and leave what they do not need to the large ones.
    for heading, lines in sorted(sections.items(), key=lambda section: _size(section[1])):
        shown[heading] = _bullets(lines, room // (len(sections) - len(shown)))
        room -= _size(shown[heading])
    return [f"**{heading}**\n\n" + "\n".join(shown[heading]) for heading in sections]


def _bullets(items: list[str], room: int) -> list[str]:
    bullets: list[str] = []
    for item in items:
        text = item.removeprefix(NOTE).lstrip()
        bullet = f"{SUB_ITEM}- {text}" if item.startswith(SUB_ITEM) else f"- {item}"
        room -= _size([bullet])
        if room < 0:
            rest = _count(items[len(bullets) :])
            return [*bullets, f"- and {rest:,} more, which the text and JSON reports list"]
        bullets.append(bullet)
    return bullets


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def in_quotes(text: str) -> str:
    return f"'{escape(shorten(text, _NAME_LENGTH))}'"


def as_text(message: str, mark: Mark) -> str:
    """A whole message, whose quoted names must not be read as Markdown."""
    return message if mark is in_quotes else mark(message)


def _as_code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention. Its fence outlasts any backticks."""
    shown = escape(shorten(text, _NAME_LENGTH))
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    padding = " " if shown.strip("` ") != shown and shown.strip(" ") else ""
    return f"{fence}{padding}{shown}{padding}{fence}"

"""Words a finding from its rule's entry, for text and Markdown, and gives it as JSON."""

from collections.abc import Iterable, Iterator
from typing import cast

from streamt_datahub.base.text import listing, nearest_name
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset
from streamt_datahub.reports.layout import (
    NOTE,
    SUB_ITEM,
    Json,
    Names,
    few_names,
    node_data,
    the_columns,
)
from streamt_datahub.review.findings import Fact, Finding, OwnWords
from streamt_datahub.review.lineage import Lineage, Node, name_of
from streamt_datahub.workspace.inputs import file_of, path_and_line

# Each suggestion is compared with every column of a dataset.
_MOST_SUGGESTIONS = 50


class Sentences:
    """A finding is two clauses: what is wrong with a dataset, and whom that concerns."""

    def __init__(self, lineage: Lineage | None, names: Names) -> None:
        """Without a Lineage, a finding is worded without other files' lines or suggestions."""
        self._lineage, self.names = lineage, names
        self._suggestions_left = _MOST_SUGGESTIONS

    def message(self, finding: Finding) -> str:
        """One sentence, for a report that gives the owner, the file and the line beside it."""
        what, who = self._clauses(finding, has_places=False)
        whole = f"{what}, and {self.names.label(finding.reader)} {who}" if who else what
        return whole + self._suggestion(finding)

    def lines(self, findings: Iterable[Finding], is_grouped: bool) -> Iterator[str]:
        """What is wrong once, and under it whom it concerns and the fix. Or else a line each."""
        groups: dict[tuple[str, str], list[str]] = {}
        for finding in findings:
            what, who = self._clauses(finding, has_places=True)
            reader = self.names.with_owners(finding.reader, finding.project)
            end = self._at(finding) + self._suggestion(finding)
            if not is_grouped:
                yield f"{what}, and {reader} {who}{end}" if who else what + end
                continue
            fix = f"{NOTE}fix ({finding.rule.code}): {finding.fix}"
            concerned = f"{reader} {who}{end}" if who else f"see {reader}{end}"
            groups.setdefault((what, fix), []).append(SUB_ITEM + concerned)
        for (what, fix), readers in groups.items():
            yield from (what, *readers, fix)

    def _clauses(self, finding: Finding, has_places: bool) -> tuple[str, str]:
        words = {name: self._shown(fact) for name, fact in finding.facts.items()}
        dataset, columns, mark = finding.dataset, finding.columns, self.names.mark
        unnamed = "unknown columns" if finding.reader.place else "columns that OLD does not name"
        is_one = len(columns or ()) == 1
        words = {
            "dataset": self.names.label(dataset),
            "datasets": listing([*map(self.names.label, (dataset, *finding.other_datasets))]),
            "name": mark(name_of(dataset)),
            "reader": self.names.label(finding.reader),
            "columns": the_columns(columns, mark) if columns else unnamed,
            "them": "it" if is_one else "them",
            "are": "is" if is_one else "are",
            "at_dataset": self._at_declaration(dataset) if has_places else "",
            "at_writer": self._at_declaration(self._writer(dataset)) if has_places else "",
        } | words
        return finding.wording.what.format_map(words), finding.wording.who.format_map(words)

    def _shown(self, fact: Fact) -> str:
        if isinstance(fact, str):
            return fact if isinstance(fact, OwnWords) else self.names.mark(fact)
        if isinstance(fact, int):
            return f"{fact:,}"
        if type(fact) is tuple:  # A Dataset and a Job are subclasses of tuple.
            return few_names(cast(tuple[str, ...], fact), self.names.mark)
        return self.names.label(cast(Node, fact))

    def _writer(self, dataset: Dataset) -> Node:
        writers = self._lineage.writers.get(dataset.id) if self._lineage else None
        return writers[0] if writers else dataset

    def _at_declaration(self, node: Node) -> str:
        project = self._lineage and node.place and self._lineage.declaring_project(node)
        return f", at {self.names.mark(path_and_line(project.path, node.place))}" if project else ""

    def _at(self, finding: Finding) -> str:
        if not (finding.project and finding.place):
            return ""
        return f", at {self.names.mark(path_and_line(finding.project.path, finding.place))}"

    def _suggestion(self, finding: Finding) -> str:
        columns, is_wanted = finding.columns or (), finding.wording.suggests_column
        if not (is_wanted and self._lineage and len(columns) == 1 and self._suggestions_left):
            return ""
        self._suggestions_left -= 1
        known = {
            name
            for each in (finding.dataset, *finding.other_datasets)
            for name in self._lineage.record(each.id).columns or (e.name for e in each.declared)
        }
        nearest = nearest_name(columns[0], known - {columns[0]})
        return f"; did you mean {self.names.mark(nearest)}?" if nearest else ""


def finding_data(finding: Finding, say: Sentences) -> Json:
    reader = node_data(finding.reader, finding.project)
    if finding.reader.kind == "test":
        reader["urn"] = None
    data: Json = {
        "id": finding.id,
        "cause": finding.rule.code,
        "dataset": urn_of(finding.dataset.id),
        "columns": None if finding.columns is None else list(finding.columns),
        "reader": reader,
        "message": say.message(finding),
        "fix": finding.fix,
    }
    if finding.project and finding.place:
        data |= {"file": file_of(finding.project.path, finding.place), "line": finding.place.line}
    return data | dict(finding.data)

"""Words each break, and each new flow of sensitive data."""

from collections.abc import Iterable, Iterator

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, Job, Pipeline
from streamt_datahub.reports.layout import SUB_ITEM, Json, Mark, Names, node_data, the_columns
from streamt_datahub.review.breaks import Break
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import Node, columns_of, name_of
from streamt_datahub.review.sensitive import Flow, Lowered
from streamt_datahub.workspace.inputs import file_of, path_and_line

# What is wrong with a statement as a whole, and what its job has to do with that.
_OF_STATEMENTS = {
    "ambiguous-name": ("a column's name is in two inputs", "gives it without its table"),
    "union-width": ("the branches of a UNION differ in width", "combines them"),
    "union-type": ("the branches of a UNION differ in a column's type", "combines them"),
    "list-width": ("a list of column names differs in width from its table", "has that list"),
    "subquery-width": ("a subquery gives too many columns", "has that subquery"),
    "ungrouped-column": ("a column is not under GROUP BY", "selects it"),
    "missing-column": ("a column is in no input", "names it"),
    "declined-sql": ("SQL is newly declined, so its columns cannot be checked", "runs it"),
}
_USES_OF_A_TYPE = {"computes": "computes with it", "declares": "still declares the old type"}


class Sentences:
    """A finding is two clauses: what happened to a dataset, and whom that concerns."""

    def __init__(self, review: Review, mark: Mark) -> None:
        self._review, self._after, self._mark = review, review.after, mark
        self.names = Names([*review.before.pipelines, *review.after.pipelines], mark)

    def of_break(self, found: Break) -> tuple[str, str]:
        if found.columns is None and found.cause in _OF_STATEMENTS:
            what, use = _OF_STATEMENTS[found.cause]
        elif found.cause in ("changed-type", "nullable-column"):
            what, use = self._type(found)
        elif found.cause in ("broken-contract", "missing-key"):
            what, use = self._contract(found)
        elif found.columns == [] or found.cause == "unlinked-topic":
            what, use = self._dataset(found)
        else:
            what, use = self._columns(found)
        return what, self._who(found.reader, use)

    def _who(self, job: Job, use: str) -> str:
        return f"{self.names.with_owners(job, self._after.project_of[job.id])} {use}{self.at(job)}"

    def at(self, node: Node) -> str:
        """Where a project declares it, if it still does."""
        project = _declaring_project(node, self._review)
        return f", at {self._mark(path_and_line(project.path, node.place))}" if project else ""

    def _dataset(self, found: Break) -> tuple[str, str]:
        label, mark = self.names.label, self._mark
        dataset, other = found.dataset, found.other
        if found.cause == "no-model":
            return f"no source or model is named {mark(name_of(dataset))} any more", "tests it"
        if found.cause == "changed-destination":
            return f"{label(dataset)} is no longer written by its sink", "may still read it"
        if other and found.cause == "unlinked-topic":
            homes = (f"{mark(each.id.name)} in {each.id.fabric}" for each in (dataset, other))
            what = "only settings keep {} apart from {}".format(*homes)
            if found.columns:
                what += f", whose {the_columns(found.columns, mark)} changed"
            elif not self._after.is_written(other.id):
                what += ", which is no longer written"
            return what, "reads the first"
        if other and found.use == "left":
            return f"nothing here writes {label(dataset)}", f"reads it in place of {label(other)}"
        state = "is no longer" if found.has_happened else "may no longer be"
        use = (
            f"reads it as {mark(other.physical_name)}, which nothing writes"
            if other
            else "reads it"
        )
        return f"{label(dataset)} {state} written", use

    def _columns(self, found: Break) -> tuple[str, str]:
        dataset, columns, reader = found.dataset, found.columns, found.reader
        unnamed = "unknown columns" if reader.place else "columns that OLD does not name"
        which = the_columns(columns, self._mark) if columns else unnamed
        them, are = ("it", "is") if columns and len(columns) == 1 else ("them", "are")
        label, use = self.names.label(dataset), "reads" if found.is_affected else "may read"
        if found.cause == "undeclared-column":
            source = self._mark(name_of(dataset))
            return f"source {source} does not declare {which}{self.at(dataset)}", f"names {them}"
        if found.use == "added":
            return f"{label} has no {which}{self._at_writer(dataset)}", f"reads {them}"
        state = f"{are} no longer" if found.has_happened else "may no longer be"
        verb = "written" if self._after.is_written(dataset.id) else "in the topic"
        what = f"{which} of {label} {state} {verb}{self._at_writer(dataset)}"
        if found.is_certain and not reader.place and columns_of(reader).state == "unknown":
            return what, f"read {them} in OLD, and has SQL that is no longer understood"
        return what, f"{use} {them}"

    def _at_writer(self, dataset: Dataset) -> str:
        writers = self._after.writers.get(dataset.id)
        return self.at(writers[0] if writers else dataset)

    def _type(self, found: Break) -> tuple[str, str]:
        mark, columns = self._mark, found.columns or []
        if found.cause == "nullable-column":
            change = "may now be null"
        elif found.types:
            old, new = found.types
            change = f"went from {mark(old or '')} to {mark(new) if new else 'an unknown type'}"
        else:
            change = "may have another type"
        subject = f"{the_columns(columns, mark)} of {self.names.label(found.dataset)}"
        reads = {each.path for each in columns_of(found.reader).reads}
        verb = "may read" if reads.isdisjoint(columns) else "reads"
        use = f"{verb} {'them' if columns[1:] else 'it'}"
        what = f"{subject} {change}{self._at_writer(found.dataset)}"
        return what, _USES_OF_A_TYPE.get(found.use or "", use)

    def _contract(self, found: Break) -> tuple[str, str]:
        columns, mark = found.columns or [], self._mark
        promise = "primary key" if found.cause == "missing-key" else "contract"
        what = (
            f"the {promise} of {self.names.label(found.dataset)} has {the_columns(columns, mark)}"
        )
        them = "them" if columns[1:] else "it"
        if found.types:
            written, promised = (mark(each or "") for each in found.types)
            return f"{what} as {promised}", f"writes {them} as {written}"
        return what, f"does not write {them}"

    def of_flow(self, flow: Flow) -> tuple[str, str]:
        column = f"column {self._mark(flow.path)}" if flow.path else "an unknown column"
        held = flow.dataset.classified.get(flow.path)
        holds = "is" if flow.path and (held is None or held.is_certain) else "may be"
        what = f"{column} of {self.names.label(flow.dataset)} {holds} {flow.level}"
        reader, tables = flow.reader, self._after.datasets
        if reader.kind != "connect":
            use = "now reads it unmasked" if flow.is_certain else "may now read it unmasked"
        else:
            routes = reader.routes or {}
            outputs = [
                self.names.label(tables[key]) for key in routes.get(flow.dataset.id, reader.outputs)
            ]
            target = outputs[0] if len(outputs) == 1 else "its destinations"
            use = f"{'now writes' if flow.is_certain else 'may now write'} it unmasked to {target}"
        return what, self._who(reader, use)

    def of_lowered(self, lowered: Lowered) -> str:
        dataset, path, level, lowered_to = lowered
        subject = f"column {self._mark(path)} of {self.names.label(dataset)}"
        return f"{subject} is lowered from {level} to {lowered_to or 'no class'}{self.at(dataset)}"


def as_lines(findings: Iterable[tuple[str, str]], is_grouped: bool) -> Iterator[str]:
    """One sentence for each, or what happened once, and under it whom it concerns."""
    groups: dict[str, list[str]] = {}
    for what, who in findings:
        if is_grouped:
            groups.setdefault(what, []).append(SUB_ITEM + who)
        else:
            yield f"{what}, and {who}"
    for what, concerned in groups.items():
        yield from (what, *concerned)


def break_data(found: Break, review: Review) -> Json:
    return {
        "dataset": urn_of(found.dataset.id),
        "columns": found.columns,
        "cause": found.cause,
        **_reader_data(found.reader, review),
    }


def sensitive_data(review: Review) -> list[Json]:
    def entry(each: Flow | Lowered, reader: Node, is_certain: bool) -> Json:
        return {
            "dataset": urn_of(each.dataset.id),
            "column": each.path or None,
            "classification": each.level,
            "certain": is_certain,
            **_reader_data(reader, review),
        }

    flows = [entry(each, each.reader, each.is_certain) for each in review.flows]
    return flows + [
        entry(each, each.dataset, True) | {"lowered_to": each.lowered_to} for each in review.lowered
    ]


def _reader_data(node: Node, review: Review) -> Json:
    project = _declaring_project(node, review)
    reader = node_data(node, project or review.after.project_of.get(node.id))
    if node.kind == "test":
        reader["urn"] = None
    if not (project and node.place):
        return {"reader": reader}
    return {"reader": reader, "file": file_of(project.path, node.place), "line": node.place.line}


def _declaring_project(node: Node, review: Review) -> Pipeline | None:
    if not node.place:
        return None
    if isinstance(node, Job):
        return review.after.project_of.get(node.id)
    mentions = review.after.mentions.get(node.id, ())
    return next((project for dataset, project in mentions if dataset is node), None)

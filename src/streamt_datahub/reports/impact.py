"""Words the answer of `impact`, and what is wrong with a name or a column that is asked about."""

from collections.abc import Iterable, Iterator

from streamt_datahub.base.errors import Diagnostic, merge_repeats, without_position
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.datahub.urns import UrnError, encode
from streamt_datahub.model import ColumnRef, Dataset, Job
from streamt_datahub.reports.layout import (
    Json,
    Mark,
    Names,
    Report,
    few_names,
    in_quotes,
    node_data,
    render,
    the_columns,
)
from streamt_datahub.review.impact import Impact, find_column, find_nodes
from streamt_datahub.review.lineage import Lineage, Node, NodeId, columns_of, is_build, name_of
from streamt_datahub.workspace.inputs import path_and_line

_IGNORED, _OWNER_OMITTED = "W000_WARNING", "W118_DATAHUB_OWNER_OMITTED"
_REASONS = {
    "open-columns": "its columns are not fully known",
    "rows": "it uses the column only to filter, join or group, which may change every row",
    "unknown-route": "the files do not say which of its inputs goes to which output",
}


def named_nodes(lineage: Lineage, name: str, option: str) -> set[NodeId]:
    """What has this name, or an error that suggests another."""
    if found := find_nodes(lineage, name):
        return found
    datasets = [each for pipeline in lineage.pipelines for each in pipeline.declarations()]
    names = {name_of(node) for node in (*datasets, *lineage.nodes())}
    hint = did_you_mean(name, names | {each.physical_name for each in datasets})
    noun = "project" if lineage.has_projects else "file"
    where = f"the {noun} has" if len(lineage.pipelines) == 1 else f"the {noun}s have"
    message = f"{where} no source, model, topic or URN {quote(name)}"
    if any(map(is_build, lineage.pipelines)):
        message += "; a build knows a source, or a model with no SQL, by its topic alone"
    raise ReviewError("unknown-focus", option, message + hint)


def named_columns(
    lineage: Lineage, found: set[NodeId], column: str | None
) -> tuple[list[ColumnRef] | None, list[Diagnostic]]:
    """The column in each of these nodes, with a warning if it is not known to exist."""
    if column is None:
        return None, []
    try:
        encoded = encode(column)
    except UrnError as error:
        raise ReviewError("unknown-focus", "column", f"the column's name {error}") from None
    match = find_column(lineage, found, column if lineage.has_projects else encoded)
    if match.is_known:
        return match.columns, []
    hint = did_you_mean(column, match.known)
    if not match.columns:
        what = "its topic has" if match.has_datasets else "it writes no dataset, and so has"
        raise ReviewError("unknown-focus", "column", f"{what} no column {quote(column)}{hint}")
    noun = "project" if lineage.has_projects else "file"
    message = f"no {noun} names the column {quote(column)} there{hint}"
    return match.columns, [Diagnostic("column", "unknown-column", message)]


def column_warnings(
    lineage: Lineage, found: set[NodeId] | None, column: str | None
) -> list[Diagnostic]:
    """Refuse or doubt a column that these nodes, or else all datasets, are not known to have."""
    if found is not None or column is None:
        return named_columns(lineage, found or set(), column)[1]
    known = {
        name
        for project in lineage.pipelines
        for dataset in project.datasets.values()
        for name in (*dataset.record.columns, *dataset.classifications)
    }
    if any(f".{name}".endswith(f".{column}") for name in known):
        return []
    message = f"no dataset is known to have a column {quote(column)}{did_you_mean(column, known)}"
    raise ReviewError("unknown-focus", "column", message)


def impact_outcome(
    impact: Impact,
    lineage: Lineage,
    name: str,
    column: str | None,
    is_upstream: bool,
    as_markdown: bool,
) -> Outcome:
    subjects, certain, possible, trace = impact
    way = "upstream" if is_upstream else "downstream"

    def write(mark: Mark) -> Report:
        names = Names(lineage.pipelines, mark)

        def label(node: Node) -> str:
            return names.with_owners(node, lineage.project_of.get(node.id))

        def line(node: Node) -> str:
            if columns := trace.columns.get(node.id):
                others = ", and possibly others" if node.id in trace.with_other_columns else ""
                return f"{label(node)}: {the_columns(sorted(columns), mark)}{others}"
            reason = trace.uncertain_jobs.get(node.id)
            return f"{label(node)}: {_REASONS[reason]}" if reason else label(node)

        is_ambiguous = sum(isinstance(node, Dataset) for node in subjects) > 1
        sections = {
            "Of": list(map(label, subjects)) if is_ambiguous else [],
            f"Certainly {way}": list(map(line, certain)),
            f"Possibly {way}": list(map(line, possible)),
        }
        subject = mark(name) if column is None else f"the column {mark(column)} of {mark(name)}"
        limits = list(common_limits(lineage, "writers" if is_upstream else "readers", mark))
        if not is_upstream:
            limits += _downstream_limits(subjects + certain + possible, column is not None, mark)
        title = f"{'Origins' if is_upstream else 'Impact'} of {subject}"
        return Report(
            title,
            sections,
            f"{these(lineage)} show nothing {way}.",
            limits,
            (),
            lineage.has_projects,
        )

    def with_columns(node: Node) -> Json:
        return {
            **node_data(node, lineage.project_of.get(node.id)),
            "columns": sorted(trace.columns.get(node.id, ())),
            "other_columns": node.id in trace.with_other_columns,
            "doubt": trace.uncertain_jobs.get(node.id),
        }

    def data() -> Json:
        return {
            "of": [urn_of(node.id) for node in subjects],
            "column": column,
            "certain": list(map(with_columns, certain)),
            "possible": list(map(with_columns, possible)),
            "limits": write(in_quotes).limits,
            "text": text,
        }

    text = render(write, as_markdown)
    return Outcome(
        text.encode(), data, warnings_about(lineage, subjects + certain + possible, False)
    )


def warnings_about(lineage: Lineage, nodes: Iterable[Node], every_doubt: bool) -> list[Diagnostic]:
    """The projects' warnings that bear on an answer about these nodes, each at its file and line.

    With `every_doubt`, that is also whatever is ignored anywhere, since it may be a class.
    """
    keys, found = {node.id for node in nodes}, []
    for project in lineage.pipelines:
        own: list[Node] = [*project.declarations(), *project.jobs.values()]
        locations = {each.location for each in own if each.id in keys}
        for warning in merge_repeats(project.warnings):
            declaration = "/".join(warning.location.split("/")[:2])
            is_about = not locations.isdisjoint((warning.location, declaration))
            if warning.code != _OWNER_OMITTED and (
                is_about or (every_doubt and warning.code == _IGNORED)
            ):
                where = path_and_line(project.path, next(iter(warning._places), None))
                message = f"{warning.location}: {without_position(warning.message)}"
                found.append(Diagnostic(where, warning.code, message))
    return found


def these(lineage: Lineage) -> str:
    return "These projects" if lineage.has_projects else "These files"


def common_limits(lineage: Lineage, others: str, mark: Mark) -> Iterator[str]:
    given = [each.id.catalog_id for each in lineage.pipelines]
    yield f"{others} outside {few_names(given, mark)}"
    if plain := [each.id.catalog_id for each in lineage.pipelines if each.origin == "plain export"]:
        lacking = "owners, destinations, exposures and columns"
        yield f"the {lacking} of {few_names(plain, mark)}: a plain export has none"


def _downstream_limits(reached: list[Node], of_column: bool, mark: Mark) -> Iterator[str]:
    jobs = [node for node in reached if isinstance(node, Job)]
    if sinks := [job.name for job in jobs if job.kind == "connect" and not job.outputs]:
        yield f"what is written by {few_names(sinks, mark)}, and who reads that"
    if of_column and any(columns_of(job).state != "unknown" for job in jobs):
        yield (
            "whether a job that passes the column on also filters, joins or groups by it, "
            "which would change the rows of all its columns"
        )

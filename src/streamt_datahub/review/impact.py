"""`streamt datahub impact`: what lies downstream of a dataset or a column, across files."""

from collections.abc import Iterator, Sequence

from streamt_datahub.artifact.model import Dataset, Job
from streamt_datahub.artifact.records import Json
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.review import reports, trace
from streamt_datahub.review.lineage import Lineage, load_lineage
from streamt_datahub.review.reach import distances_from
from streamt_datahub.review.reports import Mark, Report

_NOTHING = "These files show nothing downstream."


def impact(paths: Sequence[str], name: str, column: str | None, as_markdown: bool) -> Outcome:
    lineage = load_lineage(paths)
    starts, caution = lineage.find(name, "of"), ""
    if column is None:
        found = trace.downstream(lineage, starts)
    else:
        fields, caution = trace.find_column(lineage, starts, column)
        starts = {field.dataset_urn for field in fields}
        found = trace.column_downstream(lineage, fields)
    distances = distances_from(lineage.edges(), dict.fromkeys(starts, 0))
    reached = [node for node in lineage.nodes() if node.urn in distances]
    nodes = sorted(reached, key=lambda node: distances[node.urn])
    subjects = [node for node in nodes if node.urn in starts]
    certain = [node for node in nodes if node.urn in found.certain and node.urn not in starts]
    possible = [node for node in nodes if node.urn in found.possible]

    def write(mark: Mark) -> Report:
        sections = {
            "Of": [_line(node, lineage, None, mark) for node in subjects],
            "Certainly downstream": [_line(node, lineage, found, mark) for node in certain],
            "Possibly downstream": [_line(node, lineage, found, mark) for node in possible],
        }
        subject = mark(name) if column is None else f"the column {mark(column)} of {mark(name)}"
        if len(starts & lineage.datasets.keys()) < 2:  # Only an ambiguous name needs explaining.
            del sections["Of"]
        limits = _limits(lineage, subjects + certain + possible, column is not None, mark)
        return Report(f"Impact of {subject}", sections, _NOTHING, list(limits))

    def data() -> Json:
        return {
            "of": [node.urn for node in subjects],
            "column": column,
            "certain": [_data(node, lineage, found) for node in certain],
            "possible": [_data(node, lineage, found) for node in possible],
            "limits": write(reports.in_quotes).limits,
            "text": text,
        }

    text = reports.render(write, as_markdown)
    warnings = [Diagnostic("column", "unknown-column", caution)] if caution else []
    return Outcome(text.encode(), data, warnings)


def _line(node: Dataset | Job, lineage: Lineage, found: trace.Trace | None, mark: Mark) -> str:
    line = reports.label_with_owners(node, lineage.flow_of.get(node.urn), mark)
    if found and (columns := found.columns.get(node.urn)):
        return f"{line}: {reports.the_columns(sorted(columns), mark)}"
    reason = found and found.doubts.get(node.urn)
    return f"{line}: {trace.REASONS[reason]}" if reason else line


def _data(node: Dataset | Job, lineage: Lineage, found: trace.Trace) -> Json:
    return {
        **reports.node_data(node, lineage.flow_of.get(node.urn)),
        "columns": sorted(found.columns.get(node.urn, ())),
        "doubt": found.doubts.get(node.urn),
    }


def _limits(
    lineage: Lineage, reached: list[Dataset | Job], of_column: bool, mark: Mark
) -> Iterator[str]:
    given = [artifact.flow.parts.catalog_id for artifact in lineage.artifacts]
    yield f"readers outside {reports.few_names(given, mark)}"
    if plain := [each.flow.parts.catalog_id for each in lineage.artifacts if not each.is_build]:
        lacking = "owners, destinations, exposures and columns"
        yield f"the {lacking} of {reports.few_names(plain, mark)}: a plain export has none"
    jobs = [node for node in reached if isinstance(node, Job)]
    if sinks := [job.name for job in jobs if job.kind == "connect" and not job.outputs]:
        yield f"what is written by {reports.few_names(sinks, mark)}, and who reads that"
    if of_column and any(job.columns.is_listed for job in jobs):
        yield (
            "whether a job that passes the column on also filters, joins or groups by it, "
            "which would change the rows of all its columns"
        )

"""Words the answer of `impact`, and what is wrong with a name or a column that is asked about."""

from collections.abc import Iterator

from streamt_datahub.base.errors import Diagnostic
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
from streamt_datahub.review.impact import Impact, Reached, find_column, find_nodes
from streamt_datahub.review.lineage import Lineage, Node, NodeId, columns_of, is_build, name_of

_LISTED_STEPS = 6
_HEADINGS = "Declared", "Reaches, unmasked", "May reach, unmasked", "Masked"
_REASONS = {
    "open-columns": "its columns are not fully known",
    "rows": "it uses the column only to filter, join or group, which may change every row",
    "unknown-route": "the files do not say which of its inputs goes to which output",
}


def named_nodes(lineage: Lineage, name: str, option: str) -> set[NodeId]:
    """What has this name, or an error that suggests another."""
    if found := find_nodes(lineage, name):
        return found
    datasets = [each for pipeline in lineage.pipelines for each in pipeline.datasets.values()]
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
                return f"{label(node)}: {the_columns(sorted(columns), mark)}"
            reason = trace.uncertain_jobs.get(node.id)
            return f"{label(node)}: {_REASONS[reason]}" if reason else label(node)

        is_ambiguous = sum(isinstance(node, Dataset) for node in subjects) > 1
        sections = {
            "Of": list(map(label, subjects)) if is_ambiguous else [],
            f"Certainly {way}": list(map(line, certain)),
            f"Possibly {way}": list(map(line, possible)),
        }
        subject = mark(name) if column is None else f"the column {mark(column)} of {mark(name)}"
        limits = list(_limits(lineage, "writers" if is_upstream else "readers", mark))
        if not is_upstream:
            limits += _downstream_limits(subjects + certain + possible, column is not None, mark)
        title = f"{'Origins' if is_upstream else 'Impact'} of {subject}"
        return Report(
            title,
            sections,
            f"{_these(lineage)} show nothing {way}.",
            limits,
            (),
            lineage.has_projects,
        )

    def with_columns(node: Node) -> Json:
        return {
            **node_data(node, lineage.project_of.get(node.id)),
            "columns": sorted(trace.columns.get(node.id, ())),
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
    return Outcome(text.encode(), data)


def classified_outcome(found: list[Reached], lineage: Lineage, as_markdown: bool) -> Outcome:
    nodes: dict[NodeId, list[Reached]] = {}
    for each in found:
        nodes.setdefault(each.node.id, []).append(each)

    def write(mark: Mark) -> Report:
        names = Names(lineage.pipelines, mark)
        sections: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
        for each in (each for group in nodes.values() for each in group):
            label = names.with_owners(each.node, lineage.project_of.get(each.node.id))
            sections[_heading(each)].append(f"{label}: {_with_route(each, lineage, mark)}")
        limits = [*_limits(lineage, "readers", mark), "data that nobody has classified"]
        if files := [each.id.catalog_id for each in lineage.pipelines if is_build(each)]:
            limits.append(
                f"masks, and classes outside a schema, in the build of {few_names(files, mark)}"
            )
        nothing = f"{_these(lineage)} show no data of class confidential or above."
        return Report(
            "Where classified data ends up", sections, nothing, limits, (), lineage.has_projects
        )

    def listed(is_certain: bool) -> list[Json]:
        return [
            _classified_data(group, lineage)
            for group in nodes.values()
            if any(each.classified.is_certain for each in group) == is_certain
        ]

    def data() -> Json:
        declaring = (each.node.id for each in found if _heading(each) == _HEADINGS[0])
        return {
            "of": list(dict.fromkeys(map(urn_of, declaring))),
            "column": None,
            "certain": listed(True),
            "possible": listed(False),
            "limits": write(in_quotes).limits,
            "text": text,
        }

    text = render(write, as_markdown)
    return Outcome(text.encode(), data)


def _heading(reached: Reached) -> str:
    declared, unmasked, possible, masked = _HEADINGS
    if reached.classified.is_masked:
        return masked
    if not reached.classified.is_certain:
        return possible
    return declared if len(reached.route) == 1 and isinstance(reached.node, Dataset) else unmasked


def _with_route(reached: Reached, lineage: Lineage, mark: Mark) -> str:
    """As in: column 'email' (sensitive), from 'users.after.email' by way of 'clean.email'."""
    *earlier, last = reached.route
    steps = [
        mark(".".join(filter(None, [name_of(lineage.datasets[key]), path])))
        for key, path in (reached.route if isinstance(reached.node, Job) else earlier)
    ]
    if len(steps) > _LISTED_STEPS:
        steps[2:-2] = [f"{len(steps) - 4:,} more"]
    what = f"column {mark(last.path)}" if last.path else "any column"
    origin = f", from {steps[0]}" if steps else ""
    way = f" by way of {', '.join(steps[1:])}" if steps[1:] else ""
    return f"{what} ({reached.classified.level}){origin}{way}"


def _classified_data(group: list[Reached], lineage: Lineage) -> Json:
    node = group[0].node
    is_certain = any(each.classified.is_certain for each in group)
    # Beside certain columns, a possible one shows in `doubt` and in `classifications` alone.
    listed = [each for each in group if each.classified.is_certain == is_certain]
    paths = {(each.route[-1].path, each.classified.is_masked) for each in listed}
    return {
        **node_data(node, lineage.project_of.get(node.id)),
        "columns": sorted(path for path, is_masked in paths if path and not is_masked),
        "masked": sorted(path for path, is_masked in paths if path and is_masked),
        "doubt": None if all(each.classified.is_certain for each in group) else "open-columns",
        "classifications": [
            {
                "column": route[-1].path or None,
                "classification": classified.level,
                "masked": classified.is_masked,
                "certain": classified.is_certain,
            }
            for _, classified, route in group
        ],
    }


def _these(lineage: Lineage) -> str:
    return "These projects" if lineage.has_projects else "These files"


def _limits(lineage: Lineage, others: str, mark: Mark) -> Iterator[str]:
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

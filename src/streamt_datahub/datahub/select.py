"""`streamt-datahub select`: the part of an export that keeps what others know of a topic."""

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.entities import Json
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.datahub.read import MetadataFile, judge, load, refuse_faults

# The order of a plain export.
_ENTITY_TYPES = "dataFlow", "dataset", "dataJob"
_LAST_ASPECTS = "dataPlatformInstance", "dataJobInputOutput"


def select(path: str, jobs_only: bool) -> tuple[list[Json], list[Diagnostic]]:
    """Leave out every dataset, or else those that some job reads and no job writes."""
    file = _whole_export(path)
    jobs, datasets = file.pipeline.jobs.values(), file.pipeline.datasets
    read = {key for job in jobs for key in job.inputs}
    written = {key for job in jobs for key in job.outputs}
    dropped = {urn_of(key): datasets[key] for key in (datasets if jobs_only else read - written)}
    kept = [proposal for proposal in file.proposals if proposal["entityUrn"] not in dropped]
    warnings = [
        Diagnostic(
            "jobs_only",
            "hidden-edge",
            f"the virtual topic {quote(dataset.physical_name)} is left out, and DataHub hides "
            "the edges to a dataset that nothing writes; use --skip-inputs, or "
            "`streamt-datahub build`",
        )
        for _, dataset in sorted(dropped.items())
        if dataset.kind == "virtual topic"
    ]
    return [_with_sorted_edges(proposal) for proposal in sorted(kept, key=_rank)], warnings


def _whole_export(path: str) -> MetadataFile:
    file = load(path)
    if file.format == "build":
        problem = "a build needs no `select`: it leaves what others wrote, so ingest it whole"
        raise ReviewError("invalid-export", path, problem)
    if file.other_aspects:
        refuse_faults(path, judge(file.proposals, file.format, subset=True))
    if any(dataset.is_edge_only for dataset in file.pipeline.datasets.values()):
        raise ReviewError("invalid-export", path, "this command needs a whole export, not a subset")
    return file


def _rank(proposal: Json) -> tuple[int, str, bool]:
    entity_rank = _ENTITY_TYPES.index(proposal["entityType"])
    return entity_rank, proposal["entityUrn"], proposal["aspectName"] in _LAST_ASPECTS


def _with_sorted_edges(proposal: Json) -> Json:
    if proposal["aspectName"] != "dataJobInputOutput":
        return proposal
    lineage = proposal["aspect"]["json"]
    inputs = sorted(lineage["inputDatasetEdges"], key=lambda edge: edge["destinationUrn"])
    return {**proposal, "aspect": {"json": {**lineage, "inputDatasetEdges": inputs}}}

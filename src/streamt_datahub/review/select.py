"""`streamt datahub select`: the part of an export that keeps what others know of a topic."""

from streamt_datahub.artifact.load import judge, load, refuse_faults
from streamt_datahub.artifact.model import Artifact
from streamt_datahub.artifact.records import Json
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate.formats import PLAIN

_ENTITY_RANKS = {entity_type: rank for rank, entity_type in enumerate(PLAIN.aspects)}
_ASPECT_RANKS = {name: rank for names in PLAIN.aspects.values() for rank, name in enumerate(names)}


def select(path: str, jobs_only: bool) -> tuple[list[Json], list[Diagnostic]]:
    """Leave out every dataset, or else those that some job reads and no job writes."""
    artifact = _whole_export(path)
    read = {urn for job in artifact.jobs.values() for urn in job.inputs}
    written = {urn for job in artifact.jobs.values() for urn in job.outputs}
    dropped = set(artifact.datasets) if jobs_only else read - written
    kept = [proposal for proposal in artifact.proposals if proposal["entityUrn"] not in dropped]
    warnings = [
        Diagnostic(
            "jobs_only",
            "hidden-edge",
            f"the virtual topic {quote(dataset.topic)} is left out, and DataHub hides the edges "
            "to a dataset that nothing writes; use --skip-inputs, or `streamt datahub build`",
        )
        for urn, dataset in sorted(artifact.datasets.items())
        if dataset.is_virtual and urn in dropped
    ]
    return [_with_sorted_edges(proposal) for proposal in sorted(kept, key=_rank)], warnings


def _whole_export(path: str) -> Artifact:
    artifact = load(path)
    if artifact.is_build:
        problem = "a build needs no `select`: it leaves what others wrote, so ingest it whole"
        raise ReviewError("invalid-export", path, problem)
    if artifact.other_aspects:
        refuse_faults(path, judge(artifact.proposals, artifact.format, subset=True))
    if not all(dataset.is_declared for dataset in artifact.datasets.values()):
        raise ReviewError("invalid-export", path, "this command needs a whole export, not a subset")
    return artifact


def _rank(proposal: Json) -> tuple[int, str, int]:
    entity_rank = _ENTITY_RANKS[proposal["entityType"]]
    return entity_rank, proposal["entityUrn"], _ASPECT_RANKS[proposal["aspectName"]]


def _with_sorted_edges(proposal: Json) -> Json:
    if proposal["aspectName"] != "dataJobInputOutput":
        return proposal
    lineage = proposal["aspect"]["json"]
    inputs = sorted(lineage["inputDatasetEdges"], key=lambda edge: edge["destinationUrn"])
    return {**proposal, "aspect": {"json": {**lineage, "inputDatasetEdges": inputs}}}

"""`streamt datahub select`: the part of an export that spares what others know of a topic."""

from streamt_datahub.artifact.model import Artifact
from streamt_datahub.artifact.records import Json
from streamt_datahub.mcp.validate.aspects import ASPECTS

_ENTITY_RANKS = {entity_type: rank for rank, entity_type in enumerate(ASPECTS)}
_ASPECT_RANKS = {name: rank for names in ASPECTS.values() for rank, name in enumerate(names)}


def jobs_only(artifact: Artifact) -> list[Json]:
    return _without(artifact, set(artifact.datasets))


def skip_inputs(artifact: Artifact) -> list[Json]:
    """Leave out the datasets that some job reads and no job writes."""
    read = {urn for job in artifact.jobs.values() for urn in job.inputs}
    written = {urn for job in artifact.jobs.values() for urn in job.outputs}
    return _without(artifact, read - written)


def _without(artifact: Artifact, dropped: set[str]) -> list[Json]:
    kept = [proposal for proposal in artifact.proposals if proposal["entityUrn"] not in dropped]
    return [_with_sorted_edges(proposal) for proposal in sorted(kept, key=_rank)]


def _rank(proposal: Json) -> tuple[int, str, int]:
    entity_rank = _ENTITY_RANKS[proposal["entityType"]]
    return entity_rank, proposal["entityUrn"], _ASPECT_RANKS[proposal["aspectName"]]


def _with_sorted_edges(proposal: Json) -> Json:
    if proposal["aspectName"] != "dataJobInputOutput":
        return proposal
    lineage = proposal["aspect"]["json"]
    inputs = sorted(lineage["inputDatasetEdges"], key=lambda edge: edge["destinationUrn"])
    return {**proposal, "aspect": {"json": {**lineage, "inputDatasetEdges": inputs}}}

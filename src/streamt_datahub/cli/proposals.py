"""The outcome of a command that gives a metadata file."""

from collections.abc import Sequence
from typing import Any

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed

Json = dict[str, Any]

# The specification fixes these keys and their order. A build's other names follow them.
_ALWAYS_COUNTED = {
    "dataFlow": ["dataFlowInfo"],
    "dataset": ["datasetProperties", "dataPlatformInstance"],
    "dataJob": ["dataJobInfo", "dataJobInputOutput"],
}


def proposals_outcome(
    proposals: list[Json], content: bytes, warnings: Sequence[Diagnostic], output_file: str | None
) -> Outcome:
    return Outcome(
        content, lambda: _data(proposals, output_file), warnings, output_file=output_file
    )


def _data(proposals: list[Json], output_file: str | None) -> Json:
    urns: dict[str, set[str]] = {entity_type: set() for entity_type in _ALWAYS_COUNTED}
    aspects = {name: 0 for names in _ALWAYS_COUNTED.values() for name in names}
    for proposal in proposals:
        urns.setdefault(proposal["entityType"], set()).add(proposal["entityUrn"])
        aspects[proposal["aspectName"]] = aspects.get(proposal["aspectName"], 0) + 1
    return {
        "standard": "DataHub MCP",
        "release": "1.7.0",
        "api_version": "MetadataChangeProposal",
        "proposals": proposals,
        "counts": {
            "proposals": len(proposals),
            "entities": {entity_type: len(found) for entity_type, found in urns.items()},
            "aspects": aspects,
        },
        "output_file": output_file and as_typed(output_file),
    }

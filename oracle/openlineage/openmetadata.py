"""Has OpenMetadata read each event: with its server's request model, and its Kafka consumer."""

import importlib.metadata
import json
import sys
import types
from collections.abc import Iterator

# The package's own __init__ imports its profiler and several hundred MB of dependencies. An empty
# one with the same path leaves every module that is used here as it was published.
_package = sys.modules["metadata"] = types.ModuleType("metadata")
_files = importlib.metadata.distribution("openmetadata-ingestion")
_package.__path__ = [str(_files.locate_file("metadata"))]


def problems(_claims: object, export: str) -> Iterator[str]:
    """Only the runs are judged, since those are the lines that one sends."""
    from metadata.generated.schema.api.lineage.openlineage.openLineageRunEvent import (
        OpenLineageRunEvent,
    )
    from metadata.ingestion.source.pipeline.openlineage.utils import message_to_open_lineage_event

    events = enumerate(export.splitlines(), start=1)
    sent = [(number, line) for number, line in events if "run" in json.loads(line)]
    if not sent:
        yield "the file has no run"
    for number, line in sent:
        try:
            OpenLineageRunEvent.model_validate_json(line)
            message_to_open_lineage_event(json.loads(line))
        except ValueError as error:
            yield f"line {number}: {error}"

"""The benchmark's baseline: DataHub's SDK builds and writes an export's proposals.

It runs in the SDK's environment. Its input is a table of ready facts, so it reads no YAML, infers
nothing and validates nothing.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datahub.emitter.mce_builder import make_dataset_urn_with_platform_instance
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.ingestion.sink.file import write_metadata_file
from datahub.metadata import schema_classes as aspects
from datahub.metadata import urns


def _aspects(facts: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    flow_id, name, description, fabric = facts["flow"]
    flow = str(urns.DataFlowUrn("streamt", flow_id, fabric))
    yield flow, aspects.DataFlowInfoClass(name=name, description=description, env=fabric)

    datasets = []
    for platform, instance, topic, name, description, custom in facts["datasets"]:
        urn = make_dataset_urn_with_platform_instance(platform, topic, instance, fabric)
        datasets.append(urn)
        properties = {"name": name, "description": description, "customProperties": custom}
        yield urn, aspects.DatasetPropertiesClass(**properties)
        platform_urn = str(urns.DataPlatformUrn(platform))
        instance_urn = str(urns.DataPlatformInstanceUrn(platform_urn, instance))
        yield urn, aspects.DataPlatformInstanceClass(platform_urn, instance_urn)

    for name, description, kind, inputs, outputs in facts["jobs"]:
        urn = str(urns.DataJobUrn(flow, name))
        yield (
            urn,
            aspects.DataJobInfoClass(name, kind, description=description, flowUrn=flow, env=fabric),
        )
        edges = {
            "inputDatasetEdges": [aspects.EdgeClass(destinationUrn=datasets[n]) for n in inputs],
            "outputDatasetEdges": [aspects.EdgeClass(destinationUrn=datasets[n]) for n in outputs],
        }
        yield urn, aspects.DataJobInputOutputClass(inputDatasets=[], outputDatasets=[], **edges)


def main(facts_file: str, output_file: str) -> None:
    facts = json.loads(Path(facts_file).read_bytes())
    proposals = [
        MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect)
        for urn, aspect in _aspects(facts)
    ]
    write_metadata_file(Path(output_file), proposals)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Has DataHub's own client write to, or read from, a stand-in. Runs in the SDK's environment.

python -m oracle.standin.official emit URL TOKEN FILE...     each file in batches
python -m oracle.standin.official read URL TOKEN URN...      prints every aspect, as JSON
python -m oracle.standin.official record URL TOKEN FLOW...   prints each flow's record
"""

import json
import sys
from pathlib import Path
from typing import Any

from oracle.sdk import isolation


def emit(graph: Any, files: list[str]) -> None:
    from datahub.emitter.rest_emitter import EmitMode
    from datahub.ingestion.source.file import read_metadata_file

    for file in files:
        graph.emit_mcps(list(read_metadata_file(Path(file))), emit_mode=EmitMode.SYNC_PRIMARY)


def read(graph: Any, urns: list[str]) -> dict[str, Any]:
    """Aspects by URN and name, each through the SDK's class for it."""
    from datahub.emitter.serialization_helper import pre_json_transform

    entities = {}
    for entity_type in {urn.split(":")[2] for urn in urns}:
        asked = [urn for urn in urns if urn.split(":")[2] == entity_type]
        for urn, aspects in graph.get_entities(entity_type, asked).items():
            entities[urn] = {
                name: pre_json_transform(aspect.to_obj()) for name, (aspect, _) in aspects.items()
            }
    return entities


def record(graph: Any, flow_urns: list[str]) -> list[Any]:
    from datahub.api.entities.platformresource import platform_resource as resources

    values = []
    for flow_urn in flow_urns:
        key = resources.PlatformResourceKey(
            platform="streamt", resource_type="publish-record", primary_key=flow_urn
        )
        urn, name = f"urn:li:platformResource:{key.id}", "platformResourceInfo"
        aspect, _ = graph.get_entities("platformResource", [urn], [name])[urn][name]
        values.append(resources.PlatformResourceInfo.from_resource_info(aspect).value.as_raw_json())
    return values


def main() -> None:
    action, url, token, *arguments = sys.argv[1:]
    isolation.isolate(allow_loopback=True)
    from datahub.ingestion.graph.client import DataHubGraph
    from datahub.ingestion.graph.config import DatahubClientConfig

    config = DatahubClientConfig(
        server=url, token=token, retry_max_times=0, openapi_ingestion=False
    )
    graph = DataHubGraph(config)
    graph.test_connection()
    print(json.dumps({"emit": emit, "read": read, "record": record}[action](graph, arguments)))
    isolation.require_no_socket_was_refused()


if __name__ == "__main__":
    main()

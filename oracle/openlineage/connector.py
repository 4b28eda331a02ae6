"""Runs OpenMetadata's OpenLineage connector on a Kafka topic, and prints the links that it makes.

python -m oracle.openlineage.connector

Standard input has the connector's `source` settings, the shell command `send` that fills its topic
on $KAFKA_BROKER, the `folder` to run that in, and the `catalog` that OpenMetadata already has.
The broker is librdkafka's own, on loopback. The server and its client are a stub.
"""

import json
import os
import subprocess
import sys
import uuid
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from oracle.sdk import isolation

Json = dict[str, Any]


class Client:
    """Answers as OpenMetadata's client would, from the names of topics and tables."""

    def __init__(self, catalog: Json) -> None:
        self._catalog = catalog
        self.entities: dict[tuple[str, str], Any] = {}
        for kind in ("Topic", "Table"):
            for name in catalog[kind]:
                self.add(kind, name)
        self.client = SimpleNamespace(get=self._database_service)

    def add(self, kind: str, name: str) -> None:
        self.entities[kind, name] = SimpleNamespace(
            id=SimpleNamespace(root=uuid.uuid5(uuid.NAMESPACE_URL, name)),
            fullyQualifiedName=SimpleNamespace(root=name),
            owners=None,
        )

    def get_by_name(self, entity: type, fqn: str, **_: object) -> Any:
        return self.entities.get((entity.__name__, fqn))

    def es_search_from_fqn(self, entity_type: type, fqn_search_string: str, **_: object) -> Any:
        """The server's search ignores case."""
        wanted = entity_type.__name__, fqn_search_string.lower()
        return [
            each for (kind, name), each in self.entities.items() if (kind, name.lower()) == wanted
        ]

    def list_all_entities(self, entity: type, **_: object) -> Iterator[Any]:
        brokers = self._catalog["brokers"] if entity.__name__ == "MessagingService" else {}
        for name, servers in brokers.items():
            yield SimpleNamespace(
                fullyQualifiedName=SimpleNamespace(root=name),
                connection=SimpleNamespace(config=SimpleNamespace(bootstrapServers=servers)),
            )

    def get_lineage_by_id(self, **_: object) -> None:
        return None

    def _database_service(self, path: str) -> Json:
        return {"serviceType": self._catalog["databases"][path.rpartition("/")[2]]}


def links(settings: Json, client: Client) -> Iterator[Json]:
    """Take each event through the connector's steps, in the order of its topology."""
    from metadata.ingestion.source.pipeline.openlineage.metadata import OpenlineageSource

    class Source(OpenlineageSource):  # type: ignore[misc]
        def test_connection(self) -> None:
            """The real one asks the server which steps to test."""

    source = Source.create(settings, client)
    source.prepare()
    context = source.context.get()
    context.upsert("pipeline_service", settings["serviceName"])
    for event in source.get_pipeline():
        for created in source.yield_pipeline(event):
            context.upsert("pipeline", created.right.name.root)
            client.add("Pipeline", f"{created.right.service.root}.{created.right.name.root}")
        names = {each.id.root: name for (_, name), each in client.entities.items()}
        for request in source.yield_pipeline_lineage_details(event):
            edge = request.right.edge
            yield {
                "from": names[edge.fromEntity.id.root],
                "to": names[edge.toEntity.id.root],
                "job": event.job["name"],
                "columns": [
                    [origin.root, each.toColumn.root]
                    for each in edge.lineageDetails.columnsLineage
                    for origin in each.fromColumns
                ],
            }


def main() -> None:
    isolation.guard_sockets(allow_loopback=True)
    isolation.require_our_packages_absent()
    import confluent_kafka

    question = json.load(sys.stdin)
    # The cluster lives as long as this producer.
    cluster = confluent_kafka.Producer({"test.mock.num.brokers": 1})
    (broker,) = cluster.list_topics(timeout=30).brokers.values()
    if not isolation.is_loopback(broker.host):
        raise isolation.IsolationError(f"the mock cluster is not on loopback: {broker.host}")
    address = f"{broker.host}:{broker.port}"
    environment = {"PATH": os.environ["PATH"], "KAFKA_BROKER": address}
    command = ["sh", "-c", question["send"]]
    subprocess.run(command, cwd=question["folder"], env=environment, check=True, timeout=120)
    settings = question["source"]
    settings["serviceConnection"]["config"]["brokerConfig"]["brokersUrl"] = address
    found = list(links(settings, Client(question["catalog"])))
    isolation.require_no_socket_was_refused()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()

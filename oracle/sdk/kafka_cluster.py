"""A Kafka cluster and an empty schema registry on loopback, for the Kafka source to crawl."""

import json
import socketserver
import sys
import threading
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler

import confluent_kafka

from oracle.sdk.isolation import IsolationError, is_loopback


class _EmptyRegistry(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status, body = (200, b"[]") if self.path.split("?")[0] == "/subjects" else (404, b"{}")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(topics: Sequence[str]) -> None:
    """Print a Kafka source's `connection` as a line of JSON, then serve until stdin closes."""
    # librdkafka's mock cluster speaks the real protocol and lives as long as this producer.
    producer = confluent_kafka.Producer({"test.mock.num.brokers": 1})
    for topic in topics:
        producer.produce(topic, b"{}")
    if producer.flush(30):
        raise IsolationError("the loopback cluster did not take every topic")
    (broker,) = producer.list_topics(timeout=30).brokers.values()
    # librdkafka is native code, so the socket guard cannot see where the source connects.
    if not is_loopback(broker.host):
        raise IsolationError(f"the mock cluster is not on loopback: {broker.host}")

    # Not HTTPServer, which looks up its own host name.
    with socketserver.TCPServer(("127.0.0.1", 0), _EmptyRegistry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        connection = {
            "bootstrap": f"{broker.host}:{broker.port}",
            "schema_registry_url": f"http://127.0.0.1:{registry.server_address[1]}",
            "client_timeout_seconds": 2,
        }
        print(json.dumps(connection), flush=True)
        sys.stdin.read()
        registry.shutdown()

"""Deploys a project's sinks to the Connect worker, each writing to a place of the oracle's own.

Debezium's JDBC sink is the real one, and writes to our PostgreSQL. A file sink stands in for any
other connector. No setting that names a host is passed on.
"""

import http.client
import json
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from oracle import postgres
from oracle.deploy.project import Model, Project
from oracle.pipeline.servers import HOST, PATIENCE_SECONDS, Server
from oracle.server.toolchain import ToolchainError

Config = dict[str, str]

_DEBEZIUM = "io.debezium.connector.jdbc.JdbcSinkConnector"
_FILE = "org.apache.kafka.connect.file.FileStreamSinkConnector"
_TRANSFORMS = "org.apache.kafka.connect.transforms"
# The settings that Connect itself applies to any sink, and those of Debezium's that shape a table.
_OF_CONNECT = re.compile(r"(topics|transforms|predicates|errors)\b")
_OF_DEBEZIUM = re.compile(r"(collection|field|insert|primary|quote|schema|table)\.")
_DEAD_LETTERS = "errors.deadletterqueue.topic"


class Sink(NamedTuple):
    name: str
    config: Config
    file: Path | None = None  # Where a stand-in writes.
    database: str | None = None  # Where Debezium's sink writes.

    def reads(self, topic: str) -> bool:
        if pattern := self.config.get("topics.regex"):
            return bool(re.fullmatch(pattern, topic))
        return topic in map(str.strip, self.config["topics"].split(","))


def of_model(project: Project, model: Model, folder: Path, server: postgres.Postgres) -> list[Sink]:
    """The model's sink. With a dead letter queue, also a copy in which every record fails."""
    name, declared = f"{project.name}.{model.name}", _as_streamt_submits(project, model)
    shared = {key: value for key, value in declared.items() if _OF_CONNECT.match(key)}
    shared[f"{_DEAD_LETTERS}.replication.factor"] = "1"
    if model.declared["sink"]["connector"] == _DEBEZIUM:
        [database] = re.findall(r"^jdbc:postgresql://[^/]+/(\w+)$", declared["connection.url"])
        config = shared | {key: value for key, value in declared.items() if _OF_DEBEZIUM.match(key)}
        sinks = [Sink(name, config | _to_database(server, database), database=database)]
    else:
        sinks = [_to_file(name, shared, folder)]
    if shared.get(f"{_DEAD_LETTERS}.name") and shared.get("errors.tolerance") == "all":
        # A record cannot be cast to a number, so this fails after the sink's own transforms.
        failing = _with_transform(shared, "fail", type=f"{_TRANSFORMS}.Cast$Value", spec="int8")
        sinks.append(_to_file(f"{name}.failing", failing, folder))
    return sinks


def _as_streamt_submits(project: Project, model: Model) -> Config:
    """The sink's own settings win over its inputs' topics, and masks replace its transforms."""
    own = model.declared["sink"].get("config") or {}
    config = {
        key: json.dumps(each) if isinstance(each, bool) else str(each) for key, each in own.items()
    }
    if "topics.regex" not in config:  # Connect refuses a sink that has both.
        config.setdefault("topics", ",".join(map(project.topic_of, model.inputs)))
    if model.masks:
        config.pop("transforms", None)
    for at, column in enumerate(model.masks):
        kind = f"{_TRANSFORMS}.MaskField$Value"
        config = _with_transform(config, f"mask{at}", type=kind, fields=column)
    return config


def _with_transform(config: Config, name: str, **settings: str) -> Config:
    names = ",".join(filter(None, [config.get("transforms"), name]))
    added = {f"transforms.{name}.{key}": value for key, value in settings.items()}
    return config | added | {"transforms": names}


def _to_file(name: str, config: Config, folder: Path) -> Sink:
    file = folder / f"{name}.jsonl"
    config = _with_transform(config, "asJson", type="AsJson")
    return Sink(name, config | {"connector.class": _FILE, "file": str(file)}, file=file)


def _to_database(server: postgres.Postgres, database: str) -> Config:
    return {
        "connector.class": _DEBEZIUM,
        "connection.url": server.jdbc_url(database),
        "connection.username": postgres.USER,
        "connection.password": "any",
        "connection.pool.min_size": "1",
        "connection.pool.max_size": "2",
        "connection.pool.acquire_increment": "1",
        "key.converter": "SchemaFromJson",
        "value.converter": "SchemaFromJson",
    }


def run(connect: Server, sinks: list[Sink], counts: Mapping[str, int]) -> None:
    """Start the sinks, and wait until each has committed the `counts` records of its topics."""
    connect.wait_until(connect.is_listening, "listen")
    connect.wait_until(lambda: _request(connect, "GET", "/health")[0] == 200, "become ready")
    for sink in sinks:
        status, answer = _request(connect, "PUT", f"/connectors/{sink.name}/config", sink.config)
        if status != 201:
            raise ToolchainError(f"Connect refuses {sink.name}: {answer}")
    for sink in sinks:
        _wait_until_written(connect, sink, counts)


def _wait_until_written(connect: Server, sink: Sink, counts: Mapping[str, int]) -> None:
    wanted = {topic: count for topic, count in counts.items() if count and sink.reads(topic)}

    def is_written() -> bool:
        state = json.loads(_request(connect, "GET", f"/connectors/{sink.name}/status")[1])
        for part in state.get("connector", {}), *state.get("tasks", ()):
            if part.get("state") == "FAILED":
                causes = re.findall(r"(?m)^\S.*", part["trace"])
                raise ToolchainError("\n".join([f"the sink {sink.name} failed:", *causes]))
        answer = json.loads(_request(connect, "GET", f"/connectors/{sink.name}/offsets")[1])
        return wanted == {
            each["partition"]["kafka_topic"]: each["offset"]["kafka_offset"]
            for each in answer.get("offsets", ())
            if each["offset"]["kafka_offset"]
        }

    connect.wait_until(is_written, f"write all that {sink.name} reads")


def _request(connect: Server, method: str, path: str, body: Any = None) -> tuple[int, str]:
    client = http.client.HTTPConnection(HOST, connect.port, timeout=PATIENCE_SECONDS)
    with closing(client):
        client.request(
            method, path, body and json.dumps(body), {"Content-Type": "application/json"}
        )
        response = client.getresponse()
        return response.status, response.read().decode()

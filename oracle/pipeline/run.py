"""Deploys projects side by side, sends marked records, and reports where each mark arrives."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from oracle import postgres
from oracle.deploy import flink, jobs, statements
from oracle.deploy.project import Project
from oracle.deploy.statements import Job
from oracle.pipeline import servers, sinks, topics
from oracle.pipeline.marks import Marks, Origin, forms, leaves
from oracle.server.toolchain import ToolchainError

_TABLES = (
    "SELECT schemaname || '.' || tablename, format('%I.%I', schemaname, tablename) "
    "FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
)


class Content(NamedTuple):
    """A JSON value that was read back, and where it lay."""

    kind: str  # topic, table or file
    place: str  # A topic, `database.schema.table`, or the `project.sink` that wrote the file.
    part: str  # value, key or header
    value: Any


def run(projects: list[Project], chosen: Mapping[Origin, str | int]) -> dict[str, Any]:
    """Report the `marks`, each with the fields that it was put in, and where they were `found`."""
    marks, java = Marks(chosen), servers.java_command()
    records = _source_records(projects, marks)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pipeline-")))
        cluster = stack.enter_context(flink.started())
        kafka = stack.enter_context(servers.broker(java, folder))
        database = stack.enter_context(postgres.running())
        kafka.wait_until(kafka.is_listening, "listen")
        connect = stack.enter_context(servers.worker(java, folder, kafka))

        deployed = [job for project in projects for job in _planned_jobs(project, cluster)]
        topics.create(kafka, {*records, *(job.sink.topic for job in deployed)})
        topics.write(kafka, records)
        for wave in _waves(deployed):
            cluster.run(wave, kafka.address)

        connectors = [
            sink
            for project in projects
            for model in project.models.values()
            if model.kind == "sink"
            for sink in sinks.of_model(project, model, folder, database)
        ]
        for name in _databases(connectors):
            database.query(f'CREATE DATABASE "{name}"')
        counts = {topic: len(held) for topic, held in topics.read_all(kafka).items()}
        sinks.run(connect, connectors, counts)
        contents = [*_of_topics(kafka), *_of_files(connectors), *_of_tables(database, connectors)]
    return {"marks": marks.origins(), "found": list(_found(contents, marks))}


def _source_records(projects: list[Project], marks: Marks) -> dict[str, dict[str, Any]]:
    """One record for each source's topic that no model writes."""
    models = [model for project in projects for model in project.models.values()]
    if others := [model.name for model in models if model.kind not in ("flink", "sink")]:
        raise ToolchainError(f"only Flink jobs and sinks can be run, and not {others}")
    written = {model.topic for model in models if model.kind == "flink"}
    records: dict[str, dict[str, Any]] = {}
    for project in projects:
        for table in map(statements.source_table, project.sources.values()):
            for name, kind in table.columns.items():
                if table.topic not in written and kind != statements.PROCTIME:
                    value = marks.value(Origin(table.topic, name), kind)
                    records.setdefault(table.topic, {})[name] = value
    return records


def _planned_jobs(project: Project, cluster: flink.Flink) -> Iterator[Job]:
    for name, (job, refusal) in jobs.plan(project, cluster).items():
        if refusal or not job:
            raise ToolchainError(f"Flink refuses {project.name}/{name}: {refusal}")
        yield job


def _waves(deployed: list[Job]) -> Iterator[list[Job]]:
    """Groups of jobs, each of which comes after all that write what it reads."""
    order = TopologicalSorter[int]()
    for at, job in enumerate(deployed):
        read = {table.topic for table in job.inputs}
        order.add(at, *(index for index, each in enumerate(deployed) if each.sink.topic in read))
    order.prepare()
    while ready := order.get_ready():
        yield [deployed[at] for at in ready]
        order.done(*ready)


def _databases(connectors: list[sinks.Sink]) -> set[str]:
    return {sink.database for sink in connectors if sink.database}


def _of_topics(kafka: servers.Server) -> Iterator[Content]:
    for topic, records in topics.read_all(kafka).items():
        for record in records:
            for part, value in zip(("key", "value", "header"), record, strict=True):
                yield Content("topic", topic, part, value)


def _of_files(connectors: list[sinks.Sink]) -> Iterator[Content]:
    for sink in connectors:
        if sink.file and sink.file.exists():
            for line in sink.file.read_bytes().splitlines():
                yield Content("file", sink.name, "value", json.loads(line))


def _of_tables(server: postgres.Postgres, connectors: list[sinks.Sink]) -> Iterator[Content]:
    for database in _databases(connectors):
        for table in server.query(_TABLES, database).splitlines():
            name, quoted = table.split("|")
            rows = server.query(f"SELECT row_to_json(r) FROM {quoted} AS r", database)
            for row in rows.splitlines():
                yield Content("table", f"{database}.{name}", "value", json.loads(row))


def _found(contents: list[Content], marks: Marks) -> Iterator[dict[str, Any]]:
    wanted = [(mark, *each) for mark in marks.origins() for each in forms(mark).items()]
    texts = {(*content[:3], *leaf) for content in contents for leaf in leaves(content.value)}
    for kind, place, part, path, text in sorted(texts):
        for mark, form, needle in wanted:
            if needle in text.lower():
                where = {"kind": kind, "place": place, "part": part, "path": path}
                yield where | {"mark": mark, "form": form, "is_whole": text in (mark, needle)}

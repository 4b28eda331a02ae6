"""Generates projects of any size, for the benchmark and the tests of scale."""

from collections.abc import Iterator
from pathlib import Path

OPTIONS = [
    *("--catalog-id", "bench", "--fabric", "PROD", "--kafka-platform-instance", "main"),
    *("--gateway-platform-id", "conduktor", "--gateway-platform-instance", "edge"),
]


_HEADER = """\
project:
  name: NAME
  description: A generated pipeline.
runtime:
  kafka:
    bootstrap_servers: localhost:9092
  conduktor:
    gateway: {}
"""
# With `format: 2`, an earlier release that is timed beside this one does the same work.
_CONFIG = """\
format: 2
catalog_id: NAME
fabric: PROD
kafka: {instance: main}
gateway: {platform: conduktor, instance: edge}
owners: {default: group}
platforms: {postgres: {}}
"""


def write_project(folder: Path, models: int, for_build: bool = False) -> None:
    """Write one file with a source for every ten models, and for a build a datahub.yml.

    Of each ten, seven are Flink jobs, two are Gateway virtual topics and one is a sink.
    """
    _write(folder, "bench", range(models), for_build)


def write_workspace(folder: Path, projects: int, models: int, drops_a_column: bool) -> None:
    """Share the models among projects, each of which reads a topic of the one before it.

    With `drops_a_column`, the first project no longer writes a column that the second reads.
    """
    share = models // projects
    for number in range(projects):
        name, numbers = f"team_{number}", range(number * share, (number + 1) * share)
        _write(folder / name, name, numbers, for_build=True)
    if drops_a_column:
        file = folder / "team_0/stream_project.yml"
        before, _, after = file.read_text().rpartition(", SUM(amount) AS amount")
        file.write_text(before + after)


def _write(folder: Path, name: str, numbers: range, for_build: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "stream_project.yml", "w", encoding="utf-8") as stream:
        stream.write(f"{_HEADER.replace('NAME', name)}sources:\n")
        for first in numbers[::10]:
            is_neighbours = first == numbers.start > 0
            topic = f"model_{first - 2}" if is_neighbours else f"shop.raw_{first // 10}.v1"
            stream.write(f"  - name: raw_{first // 10}\n    topic: {topic}\n")
        stream.write("models:\n")
        for number in numbers:
            stream.writelines(f"{line}\n" for line in _model(number, for_build))
    if for_build:
        (folder / "datahub.yml").write_text(_CONFIG.replace("NAME", name))


def model_sql(number: int) -> str:
    group, step = divmod(number, 10)
    source = f'{{{{ source("raw_{group}") }}}}'
    previous = f'{{{{ ref("model_{number - 1}") }}}}' if step else source
    if step in (0, 5):
        return f"SELECT id, amount FROM {previous}\nWHERE amount > 0"
    if step == 3:
        return f"SELECT a.id, b.amount FROM {previous} a\nJOIN {source} b ON a.id = b.id"
    return f"SELECT id, SUM(amount) AS amount\nFROM {previous}\nGROUP BY id"


def _model(number: int, for_build: bool) -> Iterator[str]:
    group, step = divmod(number, 10)
    yield f"  - name: model_{number}"
    yield f"    description: Step {step} of pipeline {group}."
    if step == 9:
        yield f"    from: model_{number - 1}"
        yield "    sink:\n      connector: jdbc-sink"
        if for_build:
            yield "      config:\n        connection.url: jdbc:postgresql://db/shop"
        return
    yield "    sql: |"
    yield from (f"      {line}" for line in model_sql(number).splitlines())
    if step == 3:
        yield "    owner: data-platform\n    contract:\n      enforced: true"
    if step == 4 and for_build:
        yield f"    tags: [gold, team_{group % 50}]"

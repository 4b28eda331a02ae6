"""A project of any size, for the benchmark and the tests of scale."""

from collections.abc import Iterator
from pathlib import Path

OPTIONS = [
    *("--catalog-id", "bench", "--fabric", "PROD", "--kafka-platform-instance", "main"),
    *("--gateway-platform-id", "conduktor", "--gateway-platform-instance", "edge"),
]

_HEADER = """\
project:
  name: bench
  description: A generated pipeline.
runtime:
  kafka:
    bootstrap_servers: localhost:9092
  conduktor:
    gateway: {}
"""
_CONFIG = """\
catalog_id: bench
fabric: PROD
kafka: {instance: main}
gateway: {platform: conduktor, instance: edge}
owners: {default: group}
platforms: {postgres: {}}
"""


def write_project(folder: Path, models: int, columns: bool | None = None) -> None:
    """Write one file with a source for every ten models.

    Of each ten, seven are Flink jobs, two are Gateway virtual topics and one is a sink. With
    `columns`, it is a project for a build, with or without column lineage.
    """
    sources = range((models + 9) // 10)
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "stream_project.yml", "w", encoding="utf-8") as stream:
        stream.write(f"{_HEADER}sources:\n")
        stream.writelines(f"  - name: raw_{n}\n    topic: shop.raw_{n}.v1\n" for n in sources)
        stream.write("models:\n")
        for number in range(models):
            stream.writelines(f"{line}\n" for line in _model(number, columns is not None))
    if columns is not None:
        (folder / "datahub.yml").write_text(f"{_CONFIG}column_lineage: {columns}\n")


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

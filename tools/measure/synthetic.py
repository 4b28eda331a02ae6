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


def write_project(folder: Path, models: int) -> None:
    """Write one file with a source for every ten models.

    Of each ten, seven are Flink jobs, two are Gateway virtual topics and one is a sink.
    """
    sources = range((models + 9) // 10)
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "stream_project.yml", "w", encoding="utf-8") as stream:
        stream.write(f"{_HEADER}sources:\n")
        stream.writelines(f"  - name: raw_{n}\n    topic: shop.raw_{n}.v1\n" for n in sources)
        stream.write("models:\n")
        for number in range(models):
            stream.writelines(f"{line}\n" for line in _model(number))


def _model(number: int) -> Iterator[str]:
    group, step = divmod(number, 10)
    source = f'{{{{ source("raw_{group}") }}}}'
    previous = f'{{{{ ref("model_{number - 1}") }}}}' if step else source
    yield f"  - name: model_{number}"
    yield f"    description: Step {step} of pipeline {group}."
    if step == 9:
        yield f"    from: model_{number - 1}"
        yield "    sink:\n      connector: jdbc-sink"
        return
    yield "    sql: |"
    if step in (0, 5):
        yield f"      SELECT id, amount FROM {previous}\n      WHERE amount > 0"
    elif step == 3:
        yield f"      SELECT a.id, b.amount FROM {previous} a\n      JOIN {source} b ON a.id = b.id"
        yield "    owner: data-platform\n    contract:\n      enforced: true"
    else:
        yield f"      SELECT id, SUM(amount) AS amount\n      FROM {previous}\n      GROUP BY id"

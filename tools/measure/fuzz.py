"""Fuzz one target with atheris: `nox -s fuzz -- reader|macro|urn|sql|words [SECONDS]`.

The corpus and the column tests supply the seeds. An input that breaks a target is saved in
build/fuzz/, and belongs in the corpus as a case.
"""

import argparse
import functools
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streamt_datahub"]):
    # Otherwise imported too late.
    import streamt_datahub.columns.parse
    import streamt_datahub.project.macros  # noqa: F401
    from streamt_datahub import ExportError, export
    from streamt_datahub.base.errors import Place
    from streamt_datahub.base.text import name_flaw
    from streamt_datahub.columns import Topic, trace_workspace
    from streamt_datahub.datahub import urns
    from streamt_datahub.datahub.validate import grammar
    from streamt_datahub.details import Declaration, Query
    from streamt_datahub.model import Column, DatasetId
    from streamt_datahub.project.sql import find_placeholders

CORPUS = Path("fixtures")
FINDINGS = Path("build/fuzz")
STATEMENTS = Path("tests/columns/statements")

_USES_A_MACRO = b"""\
project: {name: shop}
sources: [{name: raw, topic: orders}]
models: [{name: clean, macro: fuzzed, params: {table: raw, columns: "a, b"}}]
"""
_TABLES = {
    "t": [Column("a"), Column("pt", is_proctime=True)],
    "u": [],
    "v": [Column("c"), Column("e")],
    "n": [Column("r", "ROW<x INT>"), Column("rs", "ARRAY<ROW<k INT>>")],
}


def _export(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    gateway = {"gateway_platform_id": "kafka", "gateway_platform_instance": "edge"}
    try:
        result = export(folder, catalog_id="shop", fabric="PROD", **gateway)
    except ExportError as error:
        if error.location == "internal" or len(str(error).encode().splitlines()) != 1:
            raise
    else:
        assert json.loads(result.content) == result.proposals


def reader(folder: Path, data: bytes) -> None:
    _export(folder, {"stream_project.yml": data})


def macro(folder: Path, data: bytes) -> None:
    _export(folder, {"stream_project.yml": _USES_A_MACRO, "macros/fuzzed.sql.j2": data})


def urn(_: Path, data: bytes) -> None:
    """The parser and the builder accept the same URNs."""
    text = data.decode(errors="surrogateescape")
    with suppress(grammar.MalformedUrnError):
        platform, name, fabric = grammar.parse_dataset(text)
        assert urns.dataset_urn(urns.namespace(platform, None), name, fabric) == text
    with suppress(grammar.MalformedUrnError):
        assert urns.namespace(*grammar.parse_instance(text)).instance_urn == text
    with suppress(grammar.MalformedUrnError):
        assert urns.flow_urn(*grammar.parse_flow(text)) == text
    with suppress(grammar.MalformedUrnError):
        flow, job_id, _fabric = grammar.parse_job(text)
        assert urns.job_urn(flow, job_id) == text
    with suppress(urns.UrnError):
        assert grammar.encodes(grammar.parse_flow(urns.flow_urn(text, "DEV")).flow_id, text)
    with suppress(urns.UrnError):
        built = urns.dataset_urn(urns.namespace(text[:8], None), text[8:], "DEV")
        assert grammar.encodes(grammar.parse_dataset(built).name, text[8:])


def sql(_: Path, data: bytes) -> None:
    """Any text is traced or declined, and a job names only columns that are known."""
    text = data.decode(errors="surrogateescape").replace("{{", "{ {").replace("{%", "{ %")
    text += "\n-- " + " ".join(f"{{{{ ref('{name}') }}}}" for name in _TABLES)
    reader = "SELECT a, * FROM {{ ref('model') }}"
    texts = {"model": text, "reader": reader}
    queries = {name: Query(each, find_placeholders(each)) for name, each in texts.items()}
    topics = {}
    for name in (*_TABLES, *queries):
        own = tuple(_TABLES.get(name, ()))
        declared = Declaration(name in _TABLES, None, (), None, own, {}, name, Place(""), own)
        topics[name] = Topic(
            DatasetId("kafka", name, "DEV"), declared, None, queries.get(name), None
        )
    records, jobs = trace_workspace([topics], ())[0][:2]
    for name, job in jobs.items():
        assert (job.state == "unknown") == bool(job.cause)
        assert job.reads.issuperset(frozenset().union(*job.edges.values()))
        assert all(path in records[name].columns for _, path in job.edges if "$" not in path)
    assert not any(name_flaw(name) for each in records.values() for name in each.columns)


def words(folder: Path, data: bytes) -> None:
    """As `sql`, with one byte for each word, so that more inputs reach the resolver."""
    sql(folder, b" ".join(_vocabulary()[byte] for byte in data))


def _statements() -> list[bytes]:
    files = sorted(STATEMENTS.glob("*.txt"))
    return [line for file in files for line in re.findall(rb"(?m)^[^# \n].*", file.read_bytes())]


def _split(statement: bytes) -> list[bytes]:
    return re.findall(rb"'[^']*'|`[^`]*`|\w+|[^\w\s]", statement)


@functools.cache
def _vocabulary() -> list[bytes]:
    counts = Counter(word for statement in _statements() for word in _split(statement))
    return [word for word, _ in counts.most_common(256)]


TARGETS: dict[str, Callable[[Path, bytes], None]] = {
    target.__name__: target for target in (reader, macro, urn, sql, words)
}


def seeds(target: str) -> Iterator[bytes]:
    if target == "sql":
        yield from _statements()
    elif target == "words":
        known = _vocabulary()
        for statement in map(_split, _statements()):
            yield bytes(known.index(word) for word in statement if word in known)
    elif target == "urn":
        for file in CORPUS.glob("urns/*.json"):
            yield from (v["urn"].encode() for v in json.loads(file.read_bytes()) if "urn" in v)
    else:
        pattern = "stream_project.yml" if target == "reader" else "*.sql.j2"
        # The cases about sizes take a second each, by design.
        yield from (
            path.read_bytes() for path in CORPUS.rglob(pattern) if "sizes" not in path.parts
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s fuzz --", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", nargs="?", type=int, default=600)
    options = parser.parse_args()
    inputs = FINDINGS / options.target
    inputs.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(options.target)):
        (inputs / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={options.seconds}", "-max_len=2048", "-timeout=60"]
    # libFuzzer ends the process itself, so the folder lives where a clean-up is not needed.
    folder = Path(tempfile.mkdtemp(prefix="project-", dir=FINDINGS))
    target = TARGETS[options.target]
    arguments = ["fuzz", *flags, f"-artifact_prefix={FINDINGS}/", str(inputs)]
    atheris.Setup(arguments, lambda data: target(folder, data))
    atheris.Fuzz()


if __name__ == "__main__":
    main()

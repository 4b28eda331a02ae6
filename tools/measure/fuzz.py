"""Fuzz one target with atheris: `nox -s fuzz -- reader|macro|urn [SECONDS]`.

The corpus supplies the seeds. An input that breaks a target is saved in build/fuzz/, and belongs
in the corpus as a case.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streamt_datahub"]):
    import streamt_datahub.project.macros.templates  # noqa: F401  Otherwise imported too late.
    from streamt_datahub import ExportError, export
    from streamt_datahub.mcp import urns
    from streamt_datahub.mcp.validate import grammar

CORPUS = Path("fixtures")
FINDINGS = Path("build/fuzz")

_USES_A_MACRO = b"""\
project: {name: shop}
sources: [{name: raw, topic: orders}]
models: [{name: clean, macro: fuzzed, params: {table: raw, columns: "a, b"}}]
"""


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
        assert grammar.spells(grammar.parse_flow(urns.flow_urn(text, "DEV")).flow_id, text)
    with suppress(urns.UrnError):
        built = urns.dataset_urn(urns.namespace(text[:8], None), text[8:], "DEV")
        assert grammar.spells(grammar.parse_dataset(built).name, text[8:])


TARGETS: dict[str, Callable[[Path, bytes], None]] = {"reader": reader, "macro": macro, "urn": urn}


def seeds(target: str) -> Iterator[bytes]:
    if target == "urn":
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

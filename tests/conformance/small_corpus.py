"""A corpus of three cases, for tests that add a fault to either it or the exporter."""

import json

from streamt_conformance.corpus import load_cases
from streamt_conformance.replay import STDOUT, observe
from tools.corpus.in_process import run_in_process

VALID = "valid/shop/warnings"
INVALID = "invalid/shop/lower-case-fabric"
READER = "valid/files/utf8-bom"
SENTINEL = "SENTINEL_pässword"

_PROJECT = f"""\
project:
  name: shop
  description: Café
runtime:
  kafka:
    bootstrap_servers: broker.invalid:9092
    sasl_password: {SENTINEL}
sources:
  - name: raw
    topic: orders
    owner: payments
    tags: [gold]
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{{{ source("raw") }}}}
"""
_SHARED = {"existing_output": "the last export\n", "sentinels": [SENTINEL]}
_OPTIONS = {"catalog-id": "shop", "fabric": "PROD"}
VECTOR = {
    "why": "A platform follows the prefix.",
    "rule": "shop.export",
    "kind": "dataPlatform",
    "platform": "kafka",
    "urn": "urn:li:dataPlatform:kafka",
}
_FILES = {
    "rules.json": {
        "shop.export": {"level": "contract", "statement": "A project is exported."},
        "shop.fabric": {"level": "contract", "statement": "A fabric is upper case."},
        "files.bom": {"level": "reader", "statement": "A <BOM> is fine in ._* and x_y."},
    },
    "urns/plain.json": f"[\n  {json.dumps(VECTOR)}\n]\n",
    f"{VALID}/project/stream_project.yml": _PROJECT,
    f"{VALID}/case.json": {
        "why": "An owner and tags each give a warning.",
        "rules": ["shop.export"],
        "options": _OPTIONS,
        "claims": {
            "flow": {"name": "shop", "description": "Café"},
            "datasets": {
                "raw": {"transport": "kafka", "physical": "orders"},
                "clean": {"transport": "kafka", "physical": "clean"},
            },
            "jobs": {"clean": {"kind": "flink", "inputs": ["raw"]}},
            "warnings": [
                {"code": "W118_DATAHUB_OWNER_OMITTED", "location": "sources/raw/owner"},
                {"code": "W117_DATAHUB_TAGS_OMITTED", "location": "sources/raw/tags"},
            ],
        },
        **_SHARED,
    },
    f"{INVALID}/project/stream_project.yml": _PROJECT,
    f"{INVALID}/case.json": {
        "why": "A fabric in lower case is refused.",
        "rules": ["shop.fabric"],
        "options": _OPTIONS | {"fabric": "prod"},
        "error": {"location": "fabric", "message": "must be exactly one of", "twin": VALID},
        **_SHARED,
    },
    f"{READER}/project/.keep": "",
    f"{READER}/case.json": {
        "why": "A BOM is skipped.",
        "rules": ["files.bom"],
        "options": _OPTIONS,
        "hex_files": {"stream_project.yml": "\ufeffproject: {name: shop}\r\n".encode().hex()},
        "claims": {"flow": {"name": "shop"}, "datasets": {}, "jobs": {}, "warnings": []},
    },
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def amend(path, **changes):
    """Set keys of a JSON file; None removes one."""
    merged = json.loads(path.read_bytes()) | changes
    write(path, {key: value for key, value in merged.items() if value is not None})


def build(corpus):
    for name, content in _FILES.items():
        write(corpus / name, content)
    for case in load_cases(corpus, ["valid"]):
        export = observe(case, run_in_process, STDOUT).outcome.stdout
        (case.folder / "expected.json").write_bytes(export)

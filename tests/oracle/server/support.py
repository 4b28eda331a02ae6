"""Proposals, and a way to put many sequences of them to one JVM."""

import json
import tempfile
from pathlib import Path

from oracle.server import harness

# What DataHub 1.7.0 has and the jar of 0.15.0rc20 lacks. The SDK's oracle judges these.
NEWER_FABRICS = {"CERT", "PRD", "SBX", "SIT", "TST"}
NEWER_FIELDS = {"ownership/owners/*/attribution"}


def ingest(sequences, modelled=True):
    """Name to catalog, from name to a sequence of documents, each a list of proposals."""
    with tempfile.TemporaryDirectory() as folder:
        files = {}

        def file_of(document):
            text = json.dumps(document)
            if text not in files:
                files[text] = Path(folder, f"{len(files)}.json")
                files[text].write_text(text, encoding="ascii")
            return files[text]

        paths = [[file_of(document) for document in each] for each in sequences.values()]
        return dict(zip(sequences, harness.ingest(paths, modelled=modelled), strict=True))


def upsert(urn, name, value):
    return _proposal(urn, name, "UPSERT", {"json": value})


def patch(urn, name, payload):
    aspect = {"contentType": "application/json-patch+json", "value": json.dumps(payload)}
    return _proposal(urn, name, "PATCH", aspect)


def _proposal(urn, name, change, aspect):
    entity = {"entityType": urn.split(":")[2], "entityUrn": urn}
    return entity | {"changeType": change, "aspectName": name, "aspect": aspect}


def attribution(source):
    return {"actor": "urn:li:corpuser:__ingestion", "source": source, "time": 0}


def unordered(entries):
    return sorted(entries, key=lambda entry: json.dumps(entry, sort_keys=True))

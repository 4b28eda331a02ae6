"""What the SDK can say about a file without knowing the project: each proposal, then the whole."""

import copy
import functools
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import avro.io
import avro.schema
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.ingestion.sink.file import write_metadata_file
from datahub.ingestion.source.file import read_metadata_file
from datahub.metadata.schemas import getMetadataChangeProposalSchema
from datahub.metadata.urns import Urn

from oracle.sdk.problems import differences, disagreement, label

_WIRE_SCHEMA = avro.schema.parse(getMetadataChangeProposalSchema())


def check_proposal(record: Any) -> list[str]:
    """The problems found by the first check that rejects this proposal; later ones rely on it."""
    return _check_proposal_text(json.dumps(record))


@functools.cache  # Most proposals stand in many cases.
def _check_proposal_text(text: str) -> list[str]:
    record = json.loads(text)
    try:
        # from_obj rewrites its argument.
        wrapper = MetadataChangeProposalWrapper.from_obj(copy.deepcopy(record))
    except Exception as error:
        return [_raised("wrapper", label(record), error)]
    if not isinstance(wrapper, MetadataChangeProposalWrapper):
        return [f"wrapper: {label(record)} is no UPSERT of an aspect that the SDK knows"]
    for name, check in _PROPOSAL_CHECKS.items():
        try:
            problems = list(check(wrapper, record))
        except Exception as error:
            problems = [_raised(name, label(record), error)]
        if problems:
            return problems
    return []


def check_file(path: Path, records: list[Any]) -> list[str]:
    """The official reader, then the official writer, must give back every record in order."""
    with tempfile.TemporaryDirectory() as scratch:
        rewritten = Path(scratch, "rewritten.json")
        try:
            write_metadata_file(rewritten, list(read_metadata_file(path)))
        except Exception as error:
            return [_raised("file", path.name, error)]
        return same_records("file", json.loads(rewritten.read_bytes()), records)


def same_records(check: str, official: list[Any], ours: list[Any]) -> list[str]:
    if not ours or len(official) != len(ours):
        return [disagreement(check, "number of proposals", len(official), len(ours))]
    pairs = zip(official, ours, strict=True)
    return [
        found for left, right in pairs for found in differences(check, label(right), left, right)
    ]


def _validate(wrapper: Any, record: Any) -> Iterator[str]:
    if not wrapper.validate():
        yield f"validate: {label(record)} does not fit its schema"


def _reprint(wrapper: Any, record: Any) -> Iterator[str]:
    reprinted = wrapper.to_obj(simplified_structure=True)
    return differences("reprint", label(record), reprinted, record)


def _key_aspect(wrapper: Any, record: Any) -> Iterator[str]:
    urn: Any = Urn.from_string(wrapper.entityUrn)
    yield from differences("key-aspect", "parsed and printed", str(urn), wrapper.entityUrn)
    key = urn.to_key_aspect()
    if not key.validate():
        yield f"key-aspect: {label(record)} has a key that does not fit its schema"
    if wrapper.aspectName not in key.ASPECT_INFO["entityAspects"]:
        yield f"key-aspect: {label(record)} is no aspect of a {urn.entity_type}"


def _wire(wrapper: Any, record: Any) -> Iterator[str]:
    buffer = io.BytesIO()
    sent = _without_union_tags(wrapper.make_mcp().to_obj(tuples=True))
    avro.io.DatumWriter(_WIRE_SCHEMA).write(sent, avro.io.BinaryEncoder(buffer))
    buffer.seek(0)
    datum: Any = avro.io.DatumReader(_WIRE_SCHEMA).read(avro.io.BinaryDecoder(buffer))
    received = {key: value for key, value in datum.items() if value is not None}
    # To Avro the aspect is opaque bytes, so its JSON is compared too.
    aspect = received["aspect"]
    yield from differences("wire", label(record), aspect["contentType"], "application/json")
    received["aspect"] = {"json": json.loads(aspect["value"])}
    yield from differences("wire", label(record), received, record)


def _without_union_tags(value: Any) -> Any:
    """The SDK tags a union's value as (type, value) for fastavro; Apache Avro takes it bare."""
    if isinstance(value, tuple):
        return _without_union_tags(value[1])
    if isinstance(value, dict):
        return {key: _without_union_tags(item) for key, item in value.items()}
    return value


_PROPOSAL_CHECKS: dict[str, Callable[[Any, Any], Iterator[str]]] = {
    "validate": _validate,
    "reprint": _reprint,
    "key-aspect": _key_aspect,
    "wire": _wire,
}


def _raised(check: str, subject: str, error: Exception) -> str:
    return f"{check}: {subject} raised {type(error).__name__}: {str(error)[:300]}"

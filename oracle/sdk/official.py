"""What the SDK can say about a file without knowing the project: each proposal, then the whole."""

import contextlib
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
from datahub.emitter.aspect import JSON_CONTENT_TYPE, JSON_PATCH_CONTENT_TYPE
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.emitter.mcp_patch_builder import GenericJsonPatch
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
    if not isinstance(wrapper, MetadataChangeProposalWrapper) and not _is_patch(wrapper):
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


def decoded(record: Any) -> Any:
    """A patch as the official writer spells it, with its payload as JSON. Others stay."""
    match record:
        case {"aspect": {"contentType": content_type, "value": str(payload)}}:
            with contextlib.suppress(ValueError):
                if content_type == JSON_PATCH_CONTENT_TYPE:
                    return record | {"aspect": {"json": json.loads(payload)}}
    return record


def same_records(check: str, official: list[Any], ours: list[Any]) -> list[str]:
    if not ours or len(official) != len(ours):
        return [disagreement(check, "number of proposals", len(official), len(ours))]
    pairs = zip(official, map(decoded, ours), strict=True)
    return [
        found for left, right in pairs for found in differences(check, label(right), left, right)
    ]


def _is_patch(proposal: Any) -> bool:
    """The SDK has no wrapper for a patch, and leaves it a bare proposal."""
    return bool(proposal.changeType == "PATCH")


def _validate(wrapper: Any, record: Any) -> Iterator[str]:
    if not wrapper.validate():
        yield f"validate: {label(record)} does not fit its schema"


def _reprint(wrapper: Any, record: Any) -> Iterator[str]:
    reprinted = (
        wrapper.to_obj() if _is_patch(wrapper) else wrapper.to_obj(simplified_structure=True)
    )
    return differences("reprint", label(record), reprinted, record)


def _key_aspect(wrapper: Any, record: Any) -> Iterator[str]:
    urn: Any = Urn.from_string(wrapper.entityUrn)
    yield from differences("key-aspect", "parsed and printed", str(urn), wrapper.entityUrn)
    key = urn.to_key_aspect()
    if not key.validate():
        yield f"key-aspect: {label(record)} has a key that does not fit its schema"
    if wrapper.aspectName == key.ASPECT_NAME:
        yield from differences("key-aspect", label(record), key.to_obj(), wrapper.aspect.to_obj())
    elif wrapper.aspectName not in key.ASPECT_INFO["entityAspects"]:
        yield f"key-aspect: {label(record)} is no aspect of a {urn.entity_type}"


def _patch(wrapper: Any, record: Any) -> Iterator[str]:
    """None of the SDK's own checks looks inside a patch, but it has a parser for one."""
    if _is_patch(wrapper):
        payload = json.loads(wrapper.aspect.value)
        sent = {"patch": payload} if isinstance(payload, list) else payload
        parsed = GenericJsonPatch.from_dict(sent).to_dict()
        yield from differences("patch", label(record), {key: parsed.get(key) for key in sent}, sent)


def _wire(wrapper: Any, record: Any) -> Iterator[str]:
    buffer = io.BytesIO()
    sent = _without_union_tags(wrapper.to_obj(tuples=True))
    avro.io.DatumWriter(_WIRE_SCHEMA).write(sent, avro.io.BinaryEncoder(buffer))
    buffer.seek(0)
    datum: Any = avro.io.DatumReader(_WIRE_SCHEMA).read(avro.io.BinaryDecoder(buffer))
    received = {key: value for key, value in datum.items() if value is not None}
    # To Avro the aspect is opaque bytes, so its JSON is compared too.
    aspect = received["aspect"]
    content_type = JSON_PATCH_CONTENT_TYPE if _is_patch(wrapper) else JSON_CONTENT_TYPE
    yield from differences("wire", label(record), aspect["contentType"], content_type)
    received["aspect"] = {"json": json.loads(aspect["value"])}
    yield from differences("wire", label(record), received, decoded(record))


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
    "patch": _patch,
    "wire": _wire,
}


def _raised(check: str, subject: str, error: Exception) -> str:
    return f"{check}: {subject} raised {type(error).__name__}: {str(error)[:300]}"

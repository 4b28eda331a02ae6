"""What is legal in one file, and is still a likely problem."""

import re
import string
from collections.abc import Iterator

from streamt_datahub.artifact.jsonfile import encoding_of
from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.records import Json, member
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import quote
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.review.check.findings import review_finding

_SERVER_URN_LIMIT = 512
# Java's URLEncoder, which the server measures with, keeps these bytes and spends 3 on any other.
_KEPT_BYTES = f"{string.ascii_letters}{string.digits} .-*_".encode()
_KAFKA_TOPIC = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._-]+")


def name_hazards(artifact: Artifact) -> Iterator[Diagnostic]:
    # The server measures the URN of a proposal, of any type, and none inside an aspect.
    positions: dict[str, int] = {}
    for position, proposal in enumerate(artifact.proposals):
        positions.setdefault(member(proposal, "entityUrn", str), position)
    # A subset's edge to such a URN leads nowhere, since no source can write the dataset either.
    positions |= {urn: dataset.position for urn, dataset in artifact.datasets.items()}
    for urn, position in positions.items():
        if (length := server_length(urn)) > _SERVER_URN_LIMIT:
            message = (
                f"the URN has {length} characters once URL-encoded, "
                f"and the source code of DataHub's server refuses more than {_SERVER_URN_LIMIT}"
            )
            yield review_finding("long-urn", position, message)
    for dataset in artifact.datasets.values():
        if dataset.parts.platform == "kafka" and not _kafka_can_have(dataset):
            message = (
                f"Kafka cannot have a topic {quote(dataset.topic)}: "
                "a topic is ASCII letters, digits, '.', '_' and '-', and is not '.' or '..'"
            )
            yield review_finding("impossible-topic", dataset.position, message)


def server_length(urn: str) -> int:
    encoded = urn.encode()
    return len(encoded) + 2 * len(encoded.translate(None, _KEPT_BYTES))


def _kafka_can_have(dataset: Dataset) -> bool:
    topics = [dataset.topic] if "${" in dataset.topic else dataset.possible_topics.values()
    return any(map(_KAFKA_TOPIC.fullmatch, topics))


def suffix_hazards(path: str) -> Iterator[Diagnostic]:
    if not path.endswith(".json"):
        message = "DataHub skips a file whose name does not end in .json, and reports success"
        yield review_finding("skipped-suffix", "$", message)


def byte_hazards(content: bytes, proposals: list[Json]) -> Iterator[Diagnostic]:
    if content == canonical_bytes(proposals):
        return
    encoding = encoding_of(content)
    if encoding == "utf-8-sig":
        cause = "it starts with a byte order mark"
    elif encoding != "utf-8":
        cause = f"it is {encoding.upper()}, not UTF-8"
    elif b"\r\n" in content:
        cause = "its lines end in CRLF"
    else:
        cause = "its spacing, key order or escapes differ"
    yield review_finding("not-canonical", "$", f"these are not the exporter's bytes: {cause}")

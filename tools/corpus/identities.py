"""Raw identities for the oracle to judge: a sweep of Unicode, and seeded random ones.

An identity has the shape of a URN vector. The oracle measures their coverage for itself.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from streamt_datahub.datahub import urns

Identity = dict[str, Any]

SEED = 170
RANDOM_COUNT = 120_000

KINDS = ("dataPlatform", "dataPlatformInstance", "dataset", "dataFlow", "dataJob")

# The UTF-16 units that parts may take once encoded.
_PLATFORM, _PLATFORM_AND_INSTANCE, _NAME, _ID = 25, 49, 210, 200

# Pieces of text, each with its cost in encoded UTF-16 units.
_RESERVED = [(",", 3), ("(", 3), (")", 3), ("\u241f", 9)]
_PERCENT = ["%", "%%", "%2", "%25", "%2C", "%2c", "%28", "%29", "%E2%90%9F", "%252C", "%00"]
_SYNTAX = [*" ./:\\'\"`+*~#?&=;@|[]{}<>$^-_", "urn:", "urn:li:", ".PROD", "li:dataset:"]
_LETTERS = [*"abzABZ019", "orders", "Orders", "kafka"]
# Case pairs, composed and decomposed forms, compatibility forms, and spaces that strip() removes.
_UNICODE = [*"\xdf\u0130\u0131\u03c2\xe9\u212b\uff0c\uff08\u241e\u2420\u6ce8\ud55c", "e\u0301"]
_INVISIBLE = [*"\xa0\u2003\u2028\u2029\u3000\u200b\u202e\ufeff\ufffe\uffff"]
_ASTRAL = [(char, 2) for char in "\U00010000\U0001f600\U000e0001\U0010ffff"]
_PIECES = [
    *_RESERVED * 8,
    *_ASTRAL * 2,
    *((text, len(text)) for text in _PERCENT * 2 + _SYNTAX + _LETTERS + _UNICODE + _INVISIBLE),
]
_BARRED = "\x00\t\n\r\x1f\x7f\x85\x9f\ud800\udfff"


def our_urn(identity: Identity) -> str | None:
    """What the exporter builds for an identity. It raises UrnError for one that it refuses."""
    kind = identity["kind"]
    if kind == "dataPlatform":
        return urns.platform_urn(identity["platform"])
    if kind in ("dataFlow", "dataJob"):
        flow = urns.flow_urn(identity["flow_id"], identity["fabric"])
        return flow if kind == "dataFlow" else urns.job_urn(flow, identity["job_id"])
    namespace = urns.namespace(identity["platform"], identity["instance"])
    if kind == "dataPlatformInstance":
        return namespace.instance_urn
    return urns.dataset_urn(namespace, identity["name"], identity["fabric"])


def sweep() -> Iterator[Identity]:
    """Every scalar but the controls, in every part of every kind, in runs that fit the limits."""
    spans = (range(0x20, 0x7F), range(0xA0, 0xD800), range(0xE000, sys.maxunicode + 1))
    scalars = "".join(chr(code) for span in spans for code in span)
    for run in _runs(scalars, _PLATFORM // 2):
        transport = {"platform": run, "instance": run}
        yield {"kind": "dataPlatform", "platform": run}
        yield {"kind": "dataPlatformInstance", **transport}
        yield {"kind": "dataset", **transport, "name": "n", "fabric": "PROD"}
    for run in _runs(scalars, _ID // 2):
        flow = {"flow_id": run, "fabric": "PROD"}
        yield {"kind": "dataFlow", **flow}
        yield {"kind": "dataJob", **flow, "job_id": run}
        yield {"kind": "dataset", "platform": "k", "instance": None, "name": run, "fabric": "PROD"}


def _runs(text: str, length: int) -> Iterator[str]:
    return (text[start : start + length] for start in range(0, len(text), length))


def random_identities(fabrics: Sequence[str]) -> Iterator[Identity]:
    chance = random.Random(SEED)
    for number in range(RANDOM_COUNT):
        kind = KINDS[number % len(KINDS)]
        identity: Identity = {"kind": kind}
        if kind in ("dataFlow", "dataJob"):
            identity["flow_id"], _ = _text(chance, _ID)
            if kind == "dataJob":
                identity["job_id"], _ = _text(chance, _ID)
        else:
            identity |= _transport_parts(chance, kind)
        if kind not in ("dataPlatform", "dataPlatformInstance"):
            fabric = chance.choice(fabrics)
            identity["fabric"] = fabric.lower() if chance.random() < 0.005 else fabric
        yield identity


def _transport_parts(chance: random.Random, kind: str) -> Identity:
    platform, units = _text(chance, _PLATFORM)
    if kind == "dataPlatform":
        return {"platform": platform}
    if kind == "dataset" and chance.random() < 0.5:
        return {"platform": platform, "instance": None, "name": _text(chance, _NAME)[0]}
    instance, units = _text(chance, _PLATFORM_AND_INSTANCE - units)
    parts = {"platform": platform, "instance": instance}
    if kind == "dataset":
        parts["name"], _ = _text(chance, _NAME - units - len("."))
    return parts


def _text(chance: random.Random, limit: int) -> tuple[str, int]:
    """Text and its encoded length: often just under or at the limit, at times just over."""
    roll = chance.random()
    if roll < 0.3:
        units = limit + chance.choice((-2, -1, -1, 0, 0, 0, 0, 1))
    else:
        units = chance.randint(1, min(limit, 40))
    pieces, left = [], units
    for piece, cost in chance.choices(_PIECES, k=units // 2 + 1):
        if cost <= left:
            pieces.append(piece)
            left -= cost
    pieces.insert(chance.randint(0, len(pieces)), "x" * left)
    if roll > 0.99:
        pieces.insert(chance.randint(0, len(pieces)), chance.choice(_BARRED))
    return "".join(pieces), units

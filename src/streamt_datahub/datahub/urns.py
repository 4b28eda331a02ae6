"""URNs, byte for byte as DataHub 1.7.0 builds them, within limits that its SDK leaves unchecked."""

import re
from typing import NamedTuple

from streamt_datahub.base.text import FLAW_WORDING, name_flaw, utf16_length

FABRICS = (
    *("DEV", "TEST", "QA", "UAT", "EI", "PRE", "STG", "NON_PROD", "PROD", "CORP", "RVW"),
    *("PRD", "TST", "SIT", "SBX", "SANDBOX", "CERT"),
)

# In UTF-16 code units, after encoding. Parts within these limits cannot break DataHub's limits
# on a whole platform, dataset, flow or job URN.
_PLATFORM_LIMIT = 25
_INSTANCE_URN_LIMIT = 100
_DATASET_NAME_LIMIT = 210
_ID_LIMIT = 200
# Nearly every name, which needs neither a check nor an escape.
_is_plain = re.compile("[A-Za-z0-9._-]+").fullmatch


class UrnError(ValueError):
    """A raw part cannot stand in a URN. The text completes a sentence about that part."""

    def __init__(self, reason: str, problem: str) -> None:
        super().__init__(problem)
        self.reason = reason


class Namespace(NamedTuple):
    """Where one transport's datasets live: a platform, and perhaps an instance of it."""

    platform_urn: str
    instance_urn: str | None
    name_prefix: str


def platform_urn(platform: str) -> str:
    return f"urn:li:dataPlatform:{within(_PLATFORM_LIMIT, encode_bare_id(platform))}"


def namespace(platform: str, instance: str | None) -> Namespace:
    urn = platform_urn(platform)
    if instance is None:
        return Namespace(urn, None, "")
    opening = f"urn:li:dataPlatformInstance:({urn},"
    encoded = within(
        _INSTANCE_URN_LIMIT - utf16_length(f"{opening})"),
        encode_bare_id(instance),
        f", since the instance's whole URN may have {_INSTANCE_URN_LIMIT}",
    )
    return Namespace(urn, f"{opening}{encoded})", f"{encoded}.")


def dataset_urn(home: Namespace, name: str, fabric: str) -> str:
    note = ", instance prefix included" if home.name_prefix else ""
    composed = within(_DATASET_NAME_LIMIT, home.name_prefix + encode(name), note)
    return f"urn:li:dataset:({home.platform_urn},{composed},{_known(fabric)})"


def flow_urn(flow_id: str, fabric: str) -> str:
    return f"urn:li:dataFlow:(streamt,{within(_ID_LIMIT, encode(flow_id))},{_known(fabric)})"


def job_urn(flow: str, job_id: str) -> str:
    return f"urn:li:dataJob:({flow},{within(_ID_LIMIT, encode(job_id))})"


def encode(raw: str) -> str:
    if _is_plain(raw):
        return raw
    if flaw := name_flaw(raw):
        raise UrnError(flaw, FLAW_WORDING[flaw])
    # DataHub leaves "%" alone, so "a,b" and "a%2Cb" match. The renderer looks for such collisions.
    encoded = raw.replace(",", "%2C").replace("(", "%28").replace(")", "%29")
    return encoded.replace("\u241f", "%E2%90%9F")


def encode_bare_id(raw: str) -> str:
    encoded = encode(raw)
    if raw.startswith("urn:"):
        raise UrnError("urn-prefix", "starts with 'urn:'; give the bare ID")
    return encoded


def within(limit: int, encoded: str, note: str = "") -> str:
    # A character has at most two code units, so short text need not be measured.
    if 2 * len(encoded) > limit and (length := utf16_length(encoded)) > limit:
        raise UrnError(
            "too-long",
            f"has {length} UTF-16 code units once encoded, and the limit is {limit}{note}",
        )
    return encoded


def _known(fabric: str) -> str:
    if fabric not in FABRICS:
        raise UrnError("fabric", f"must be exactly one of {', '.join(FABRICS)}")
    return fabric

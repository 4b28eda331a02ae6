"""Parses the URNs that our files may hold. Parts stay encoded, since decoding is ambiguous."""

import re
from typing import Literal, NamedTuple

from streamt_datahub.base.text import utf16_length

_PART = "[^,()\u241f\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_FABRIC = "DEV|TEST|QA|UAT|EI|PRE|STG|NON_PROD|PROD|CORP|RVW|PRD|TST|SIT|SBX|SANDBOX|CERT"
_PLATFORM = f"urn:li:dataPlatform:(?!urn:)({_PART})"
_FLOW = rf"urn:li:dataFlow:\(streamt,({_PART}),({_FABRIC})\)"

_DATASET_URN = re.compile(rf"urn:li:dataset:\({_PLATFORM},({_PART}),({_FABRIC})\)")
_INSTANCE_URN = re.compile(rf"urn:li:dataPlatformInstance:\({_PLATFORM},(?!urn:)({_PART})\)")
_FLOW_URN = re.compile(_FLOW)
_JOB_URN = re.compile(rf"urn:li:dataJob:\(({_FLOW}),({_PART})\)")
_FIELD_URN = re.compile(rf"urn:li:schemaField:\((urn:li:dataset:\([^()]*\)),({_PART})\)")
# Compiled at first use, which spares the plain export the time.
_DASHBOARD_URN = rf"urn:li:dashboard:\(streamt,({_PART})\)"
_TAG_URN = f"urn:li:tag:(?!urn:)({_PART})"
_OWNER_URN = f"urn:li:(corpGroup|corpuser):(?!urn:)({_PART})"
_DOMAIN_URN = f"urn:li:domain:(?!urn:)({_PART})"
_OWN_PLATFORM_URN = "urn:li:dataPlatform:(streamt)"
_ASSERTION_URN = "urn:li:assertion:([0-9a-f]{32})"

_ESCAPES = {ord(raw): "".join(f"%{byte:02X}" for byte in raw.encode()) for raw in ",()\u241f"}


class MalformedUrnError(ValueError):
    def __init__(self, cause: Literal["form", "blank", "length"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


class DatasetUrn(NamedTuple):
    platform: str
    name: str
    fabric: str


class InstanceUrn(NamedTuple):
    platform: str
    instance: str


class FlowUrn(NamedTuple):
    flow_id: str
    fabric: str


class JobUrn(NamedTuple):
    flow_urn: str
    job_id: str
    fabric: str


def parse_dataset(urn: str) -> DatasetUrn:
    platform, name, fabric = _groups(_DATASET_URN, urn, "dataset", 284)
    return DatasetUrn(_checked(platform, "platform", 25), _checked(name, "name", 210), fabric)


def parse_instance(urn: str) -> InstanceUrn:
    platform, instance = _groups(_INSTANCE_URN, urn, "dataPlatformInstance", 100)
    return InstanceUrn(_checked(platform, "platform", 25), _checked(instance, "instance", 100))


def parse_flow(urn: str) -> FlowUrn:
    flow_id, fabric = _groups(_FLOW_URN, urn, "dataFlow", 373)
    return FlowUrn(_checked(flow_id, "flow ID", 200), fabric)


def parse_job(urn: str) -> JobUrn:
    flow_urn, flow_id, fabric, job_id = _groups(_JOB_URN, urn, "dataJob", 594)
    _checked(flow_id, "flow ID", 200)
    return JobUrn(flow_urn, _checked(job_id, "job ID", 200), fabric)


def parse_dashboard(urn: str) -> str:
    return _checked(_groups(re.compile(_DASHBOARD_URN), urn, "dashboard", 241)[0], "ID", 200)


def parse_tag(urn: str) -> str:
    return _checked(_groups(re.compile(_TAG_URN), urn, "tag", 220)[0], "name", 200)


def parse_owner(urn: str) -> str:
    kind, name = _groups(re.compile(_OWNER_URN), urn, "corpuser or corpGroup", 220)
    return _checked(name, "name", 128 if kind == "corpGroup" else 200)


def parse_domain(urn: str) -> str:
    return _checked(_groups(re.compile(_DOMAIN_URN), urn, "domain", 220)[0], "ID", 200)


def parse_own_platform(urn: str) -> str:
    return _groups(re.compile(_OWN_PLATFORM_URN), urn, "dataPlatform", 100)[0]


def parse_assertion(urn: str) -> str:
    return _groups(re.compile(_ASSERTION_URN), urn, "custom assertion", 100)[0]


def dataset_of_field(urn: str) -> str | None:
    """Give the URN of a field's dataset, or None for text that is no field's URN."""
    found = _FIELD_URN.fullmatch(urn)
    return found[1] if found and not found[2].isspace() else None


def field_urn(dataset_urn: str, path: str) -> str:
    return f"urn:li:schemaField:({dataset_urn},{path.translate(_ESCAPES)})"


def encodes(part: str, raw: str, prefix: str = "") -> bool:
    """Tell whether this part of a URN is the prefix and then the encoding of the raw text."""
    return part == prefix + raw or part == prefix + raw.translate(_ESCAPES)


def _groups(pattern: re.Pattern[str], urn: str, kind: str, limit: int) -> tuple[str, ...]:
    found = pattern.fullmatch(urn)
    if not found:
        problem = "its form, a character or its fabric is wrong"
        raise MalformedUrnError("form", f"not a {kind} URN as streamt writes it: {problem}")
    if 2 * len(urn) > limit:
        _checked(urn, "whole text", limit)
    return found.groups()


def _checked(text: str, what: str, limit: int) -> str:
    if text.isspace():
        raise MalformedUrnError("blank", f"the URN's {what} is blank")
    # A character has at most two code units, so short text need not be measured.
    if 2 * len(text) > limit and (length := utf16_length(text)) > limit:
        message = f"the URN's {what} has {length} UTF-16 code units, and the limit is {limit}"
        raise MalformedUrnError("length", message)
    return text

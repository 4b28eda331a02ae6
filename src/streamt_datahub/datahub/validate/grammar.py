"""Parses the URNs that an export may hold. Parts stay encoded, since decoding is ambiguous."""

import re
from typing import NamedTuple

from streamt_datahub.base.text import utf16_length

PART = "[^,()\u241f\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_FABRIC = "DEV|TEST|QA|UAT|EI|PRE|STG|NON_PROD|PROD|CORP|RVW|PRD|TST|SIT|SBX|SANDBOX|CERT"
_PLATFORM = f"urn:li:dataPlatform:(?!urn:)({PART})"
_FLOW = rf"urn:li:dataFlow:\(streamt,({PART}),({_FABRIC})\)"

_DATASET_URN = re.compile(rf"urn:li:dataset:\({_PLATFORM},({PART}),({_FABRIC})\)")
_INSTANCE_URN = re.compile(rf"urn:li:dataPlatformInstance:\({_PLATFORM},(?!urn:)({PART})\)")
_FLOW_URN = re.compile(_FLOW)
_JOB_URN = re.compile(rf"urn:li:dataJob:\(({_FLOW}),({PART})\)")

_ESCAPES = {ord(raw): "".join(f"%{byte:02X}" for byte in raw.encode()) for raw in ",()\u241f"}


class MalformedUrnError(ValueError):
    pass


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
    platform, name, fabric = match_urn(_DATASET_URN, urn, "dataset", 284)
    return DatasetUrn(
        checked_part(platform, "platform", 25), checked_part(name, "name", 210), fabric
    )


def parse_instance(urn: str) -> InstanceUrn:
    platform, instance = match_urn(_INSTANCE_URN, urn, "dataPlatformInstance", 100)
    return InstanceUrn(
        checked_part(platform, "platform", 25), checked_part(instance, "instance", 100)
    )


def parse_flow(urn: str) -> FlowUrn:
    flow_id, fabric = match_urn(_FLOW_URN, urn, "dataFlow", 373)
    return FlowUrn(checked_part(flow_id, "flow ID", 200), fabric)


def parse_job(urn: str) -> JobUrn:
    flow_urn, flow_id, fabric, job_id = match_urn(_JOB_URN, urn, "dataJob", 594)
    checked_part(flow_id, "flow ID", 200)
    return JobUrn(flow_urn, checked_part(job_id, "job ID", 200), fabric)


def spells(part: str, raw: str) -> bool:
    """Whether this part of a URN is the encoding of the raw text."""
    return part == raw or part == raw.translate(_ESCAPES)


def match_urn(pattern: re.Pattern[str], urn: str, kind: str, limit: int) -> tuple[str, ...]:
    found = pattern.fullmatch(urn)
    if not found:
        raise MalformedUrnError(
            f"not a {kind} URN as streamt writes it: its form, a character or its fabric is wrong"
        )
    if 2 * len(urn) > limit:
        checked_part(urn, "whole text", limit)
    return found.groups()


def checked_part(text: str, what: str, limit: int) -> str:
    """A character has at most two code units, so short text need not be measured."""
    if text.isspace():
        raise MalformedUrnError(f"the URN's {what} is blank")
    if 2 * len(text) > limit and (length := utf16_length(text)) > limit:
        raise MalformedUrnError(
            f"the URN's {what} has {length} UTF-16 code units, and the limit is {limit}"
        )
    return text

"""Parses the URNs that only a build has. Parts stay encoded."""

import re

from streamt_datahub.datahub.validate.grammar import PART, checked_part, match_urn

_TAG_URN = re.compile(f"urn:li:tag:(?!urn:)({PART})")
_OWNER_URN = re.compile(f"urn:li:(corpGroup|corpuser):(?!urn:)({PART})")
_DASHBOARD_URN = re.compile(rf"urn:li:dashboard:\(streamt,({PART})\)")
_FIELD_URN = re.compile(rf"urn:li:schemaField:\((urn:li:dataset:\([^()]*\)),({PART})\)")


def parse_tag(urn: str) -> str:
    [name] = match_urn(_TAG_URN, urn, "tag", 220)
    return checked_part(name, "name", 200)


def parse_owner(urn: str) -> str:
    kind, name = match_urn(_OWNER_URN, urn, "corpuser or corpGroup", 220)
    return checked_part(name, "name", 128 if kind == "corpGroup" else 200)


def parse_dashboard(urn: str) -> str:
    [dashboard_id] = match_urn(_DASHBOARD_URN, urn, "dashboard", 241)
    return checked_part(dashboard_id, "ID", 200)


def parse_platform(urn: str) -> str:
    return match_urn(re.compile("urn:li:dataPlatform:(streamt)"), urn, "dataPlatform", 100)[0]


def parse_assertion(urn: str) -> str:
    return match_urn(re.compile("urn:li:assertion:([0-9a-f]{32})"), urn, "assertion", 100)[0]


def dataset_of_field(urn: str) -> str | None:
    """None for text that is no field's URN."""
    found = _FIELD_URN.fullmatch(urn)
    return found[1] if found and not found[2].isspace() else None

"""Judges a parsed file, and refuses one that a command cannot rely on."""

import re
from typing import Any

from streamt_datahub.artifact.errors import ReviewError
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.artifact.model import Artifact
from streamt_datahub.artifact.parse import parse
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.wording import count
from streamt_datahub.mcp.validate import validate

FIXES = {"json-envelope": "write the file with --output-file; the array here is at data.proposals"}
_UNKNOWN_NAME = re.compile(r"\$\[(\d+)\]\.(?:aspectName|entityType)")


def load(path: str, *, subset: bool = True, other_aspects: bool = True) -> Artifact:
    """Read a file that must be valid. Its order may be wrong, since order carries no meaning."""
    try:
        document = parse_json(read_file(path))
    except MalformedJsonError as error:
        raise ReviewError("malformed-json", path, str(error)) from None
    artifact = parse(document)
    faults = [
        found
        for found in judge(document, subset)
        if found.code != "wrong-order" and not (other_aspects and _is_other_aspect(found, document))
    ]
    if faults:
        raise ReviewError("invalid-export", path, _first_of(faults))
    return artifact


def judge(document: object, subset: bool) -> list[Diagnostic]:
    if type(document) is dict and document.keys() >= {"status", "command", "data"}:
        message = "this is the envelope that --output json prints, not a metadata file"
        return [Diagnostic("$", "json-envelope", message, fix=FIXES["json-envelope"])]
    return validate(document, subset)


def _is_other_aspect(finding: Diagnostic, document: Any) -> bool:
    """Whether a well-formed proposal merely has an aspect that we do not write."""
    if not (found := _UNKNOWN_NAME.fullmatch(finding.location)):
        return False
    proposal = document[int(found[1])]
    has_its_type = str(proposal["entityUrn"]).startswith(f"urn:li:{proposal['entityType']}:")
    return has_its_type and type(proposal["aspectName"]) is str and type(proposal["aspect"]) is dict


def _first_of(faults: list[Diagnostic]) -> str:
    first = faults[0]
    if all(fault.code == "dangling-edge" for fault in faults):
        advice = "this command needs a whole export, not a subset"
    elif len(faults) == 1:
        advice = f"{first.fix}"
    else:
        advice = f"`streamt datahub check` lists {count(len(faults) - 1, 'more error')}"
    return f"{first.code} at {first.location}: {first.message}; {advice}"

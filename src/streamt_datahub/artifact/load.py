"""Judges a parsed file, and refuses one that a command cannot rely on."""

import re
from typing import Any

from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.artifact.model import Artifact, Format
from streamt_datahub.artifact.parse import parse
from streamt_datahub.artifact.records import member
from streamt_datahub.artifact.urns import entity_type
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import count
from streamt_datahub.datahub.validate import validate, validate_build, validate_retirement

FIXES = {
    "json-envelope": "write the file with --output-file; the array here is at data.proposals",
    "not-an-export": "give a dump of DataHub's to `check --against`, beside a file of streamt's",
}
_UNKNOWN_NAME = re.compile(r"\$\[(\d+)\]\.(?:aspectName|entityType)")


def load(path: str, *, may_be_empty: bool = False) -> Artifact:
    """Read a build, a plain export or a subset. Its order may be wrong, as that means nothing."""
    artifact = load_any(path)
    if artifact.format == "retirement" and (artifact.proposals or not may_be_empty):
        what = "a file of `retire`" if artifact.proposals else "empty"
        raise ReviewError("invalid-export", path, f"this is {what}; give a build or a plain export")
    return artifact


def load_any(path: str) -> Artifact:
    """As `load`, but a file of `retire` will do too."""
    try:
        document = parse_json(read_file(path))
    except MalformedJsonError as error:
        raise ReviewError("malformed-json", path, str(error)) from None
    artifact = parse(document)
    faults, other_aspects = [], set()
    for finding in judge(document, artifact.format, subset=True):
        if name := _other_aspect(finding, document):
            other_aspects.add(name)
        else:
            faults.append(finding)
    refuse_faults(path, faults)
    return artifact._replace(other_aspects=frozenset(other_aspects))


def judge(document: object, file_format: Format, subset: bool) -> list[Diagnostic]:
    if file_format == "build":
        return validate_build(document)
    if file_format == "retirement":
        return validate_retirement(document)
    if file_format == "dump":
        code, message = "not-an-export", "this is not a streamt export: it has no flow and no job"
    elif type(document) is dict and document.keys() >= {"status", "command", "data"}:
        code = "json-envelope"
        message = "this is the envelope that --output json prints, not a metadata file"
    else:
        return validate(document, subset)
    return [Diagnostic("$", code, message, fix=FIXES[code])]


def _other_aspect(finding: Diagnostic, document: Any) -> str:
    """The aspect's name, if a proposal is well-formed and merely is none that we write."""
    if not (found := _UNKNOWN_NAME.fullmatch(finding.location)):
        return ""
    proposal = document[int(found[1])]
    has_its_type = entity_type(member(proposal, "entityUrn", str)) == proposal["entityType"]
    is_well_formed = has_its_type and member(proposal, "aspect", dict)
    return member(proposal, "aspectName", str) if is_well_formed else ""


def refuse_faults(path: str, findings: list[Diagnostic]) -> None:
    faults = [finding for finding in findings if finding.code != "wrong-order"]
    if not faults:
        return
    first = faults[0]
    if len(faults) == 1:
        advice = f"{first.fix}"
    else:
        advice = f"`streamt datahub check` lists {count(len(faults) - 1, 'more error')}"
    message = f"{first.code} at {first.location}: {first.message}; {advice}"
    raise ReviewError("invalid-export", path, message)

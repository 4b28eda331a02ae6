"""Validates a DataHub file of ours: whatever its format does not allow is a finding.

It reads plain JSON and restates each format on purpose. Sharing the renderers' code would mean
sharing their bugs.
"""

from dataclasses import replace
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate import formats, links
from streamt_datahub.datahub.validate.engine import read_entities

# Such a proposal is left out of the entities, so it does not hide how the others fit together.
_FOREIGN = (".entityType", ".aspectName")


def validate(document: object, subset: bool = False) -> list[Diagnostic]:
    """List what is wrong with a plain export. In a subset, edges may lead out of the file."""
    entities, findings = read_entities(document, formats.PLAIN)
    if type(document) is list:
        findings += links.plain_findings(entities, formats.PLAIN, subset)
    return findings


def validate_build(document: object) -> list[Diagnostic]:
    """List what is wrong with a build, by the format that its flow states."""
    table = formats.BUILD_2 if _stated_format(document) == "2" else formats.BUILD_1
    entities, findings = read_entities(document, table)
    # Links are checked only between sound proposals, so one fault gives one finding.
    if all(each.code == "wrong-order" or each.location.endswith(_FOREIGN) for each in findings):
        findings += links.build_findings(entities, table)
    return _with_fix(findings, "build")


def validate_retirement(document: object) -> list[Diagnostic]:
    """List what is wrong with a file of `retire`."""
    entities, findings = read_entities(document, formats.RETIREMENT)
    return _with_fix(findings or list(links.retirement_findings(entities)), "retire")


def _stated_format(document: Any) -> object:
    try:
        flows = (e for e in document if type(e) is dict and e.get("aspectName") == "dataFlowInfo")
        return next(flows)["aspect"]["json"]["customProperties"]["streamt.format"]
    except (LookupError, TypeError, StopIteration):
        return None


def _with_fix(findings: list[Diagnostic], command: str) -> list[Diagnostic]:
    fix = f"write the file again with `streamt-datahub {command}`, instead of editing it"
    return [replace(each, fix=fix) for each in findings]

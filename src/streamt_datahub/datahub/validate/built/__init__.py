"""The closed validators of a build and of a `retire` file. They look inside patches too.

They read plain JSON and restate the format on purpose. Sharing the builder's code would mean
sharing its bugs.
"""

from dataclasses import replace
from typing import Any

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate.built.aspects import BUILD, BUILD_2, RETIREMENT
from streamt_datahub.datahub.validate.built.links import build_findings, retirement_findings
from streamt_datahub.datahub.validate.built.proposals import read_entities

# These proposals are left out of the entities, so they do not hide how the others fit together.
_SKIPPED = (".entityType", ".aspectName")


def validate_build(document: object) -> list[Diagnostic]:
    is_format_2 = _states_format_2(document)
    entities, findings = read_entities(document, BUILD_2 if is_format_2 else BUILD)
    # Links are checked only between sound proposals, so one fault gives one finding.
    if all(each.code == "wrong-order" or each.location.endswith(_SKIPPED) for each in findings):
        findings += build_findings(entities, is_format_2)
    return _with_fix(findings, "build")


def validate_retirement(document: object) -> list[Diagnostic]:
    entities, findings = read_entities(document, RETIREMENT)
    return _with_fix(findings or list(retirement_findings(entities)), "retire")


def _states_format_2(document: Any) -> bool:
    try:
        return bool(document[0]["aspect"]["json"]["customProperties"]["streamt.format"] == "2")
    except (LookupError, TypeError):
        return False


def _with_fix(findings: list[Diagnostic], command: str) -> list[Diagnostic]:
    fix = f"write the file again with `streamt datahub {command}`, instead of editing it"
    return [replace(each, fix=fix) for each in findings]

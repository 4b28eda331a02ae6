"""The closed validator: whatever the contract does not allow is a finding.

It reads plain JSON and restates the contract's facts on purpose. Sharing the renderer's builders
would mean sharing its bugs.
"""

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub.validate.built import validate_build, validate_retirement
from streamt_datahub.datahub.validate.shapes import read_entities
from streamt_datahub.datahub.validate.topology import topology_findings

__all__ = ["validate", "validate_build", "validate_retirement"]


def validate(document: object, subset: bool = False) -> list[Diagnostic]:
    """List what is wrong with an export. In a subset, edges may lead out of the file."""
    entities, findings = read_entities(document)
    if entities is not None:
        findings += topology_findings(entities, subset)
    return findings

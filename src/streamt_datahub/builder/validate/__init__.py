"""The closed validators of a build and of a `retire` file. They look inside patches too.

They read plain JSON and restate the format on purpose. Sharing the builder's code would mean
sharing its bugs.
"""

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.builder.validate.aspects import BUILD, RETIREMENT
from streamt_datahub.builder.validate.links import build_findings, retirement_findings
from streamt_datahub.builder.validate.proposals import read_entities


def validate_build(document: object) -> list[Diagnostic]:
    entities, findings = read_entities(document, BUILD)
    # Links are checked only between sound proposals, so one fault gives one finding.
    is_sound = all(found.code == "wrong-order" for found in findings)
    return findings + list(build_findings(entities)) if is_sound else findings


def validate_retirement(document: object) -> list[Diagnostic]:
    entities, findings = read_entities(document, RETIREMENT)
    return findings or list(retirement_findings(entities))

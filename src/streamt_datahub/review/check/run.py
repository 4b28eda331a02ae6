"""Checks each file alone, then with the other files and the dump."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from streamt_datahub.artifact.dump import read_dump
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.artifact.load import judge
from streamt_datahub.artifact.model import Artifact
from streamt_datahub.artifact.parse import parse
from streamt_datahub.artifact.records import member
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.system import as_typed
from streamt_datahub.review.check.against import Comparison, Dump, comparison_findings
from streamt_datahub.review.check.collisions import Collisions
from streamt_datahub.review.check.findings import review_finding
from streamt_datahub.review.check.hazards import byte_hazards, name_hazards, suffix_hazards


class Checked(NamedTuple):
    file: str
    datasets: int
    jobs: int
    findings: list[Diagnostic]
    comparison: Comparison | None


def check(paths: Sequence[str], subset: bool, dump_path: str | None) -> list[Checked]:
    dump = None if dump_path is None else Dump(read_dump(dump_path))
    collisions = Collisions()
    return [_check_file(path, subset, collisions, dump) for path in paths]


def _check_file(path: str, subset: bool, collisions: Collisions, dump: Dump | None) -> Checked:
    file = as_typed(path)
    content = read_file(path)
    try:
        document = parse_json(content)
        artifact, findings = parse(document), judge(document, subset)
    except MalformedJsonError as error:
        artifact = parse(None)
        findings = [review_finding("malformed-json", error.place, error.problem)]
    if not findings:
        findings += byte_hazards(content, artifact.proposals)
    findings += suffix_hazards(path)
    findings += name_hazards(artifact)
    findings += collisions.add(file, artifact)
    comparison = dump.compare(artifact) if dump else None
    if comparison:
        findings += comparison_findings(comparison, artifact)
    datasets = sum(1 for dataset in artifact.datasets.values() if dataset.properties)
    located = [replace(each, file=file, urn=_urn_at(each.location, artifact)) for each in findings]
    return Checked(file, datasets, len(artifact.jobs), located, comparison)


def _urn_at(place: str, artifact: Artifact) -> str | None:
    """The URN of the proposal at a place, since a position is hard to find by eye."""
    if not place.startswith("$[") or not artifact.proposals:
        return None
    proposal = artifact.proposals[int(place[2 : place.index("]")])]
    return member(proposal, "entityUrn", str) or None

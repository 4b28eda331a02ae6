"""Checks each file alone, then with the other files and the dumps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from streamt_datahub.artifact.dump import read_dumps
from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.artifact.load import judge
from streamt_datahub.artifact.model import Artifact, Format
from streamt_datahub.artifact.parse import parse
from streamt_datahub.artifact.records import member
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import as_typed
from streamt_datahub.review.check.against import Comparison, Dumps, comparison_findings
from streamt_datahub.review.check.collisions import Collisions
from streamt_datahub.review.check.findings import fix_for_build, review_finding
from streamt_datahub.review.check.hazards import byte_hazards, name_hazards, suffix_hazards


class Checked(NamedTuple):
    file: str
    file_format: Format
    datasets: int
    jobs: int
    findings: list[Diagnostic]
    comparison: Comparison | None


def check(paths: Sequence[str], subset: bool, dump_paths: Sequence[str]) -> list[Checked]:
    found = read_dumps(dump_paths)
    files = [(as_typed(path), *_check_alone(path, subset)) for path in paths]
    collisions = Collisions([(file, artifact) for file, artifact, _ in files])
    dumps = Dumps(found, [artifact for _, artifact, _ in files]) if dump_paths else None
    results = []
    for file, artifact, findings in files:
        findings += collisions.add(file, artifact)
        comparison = dumps.compare(artifact) if dumps else None
        if comparison:
            findings += comparison_findings(comparison, artifact)
        datasets = sum(dataset.is_declared for dataset in artifact.datasets.values())
        jobs = sum(job.kind != "dashboard" for job in artifact.jobs.values())
        findings = [_completed(finding, file, artifact) for finding in findings]
        results.append(Checked(file, artifact.format, datasets, jobs, findings, comparison))
    return results


def _check_alone(path: str, subset: bool) -> tuple[Artifact, list[Diagnostic]]:
    content = read_file(path)
    try:
        document = parse_json(content)
    except MalformedJsonError as error:
        malformed = review_finding("malformed-json", error.place, error.problem)
        return parse(None), [malformed, *suffix_hazards(path)]
    artifact = parse(document)
    findings = judge(document, artifact.format, subset) or list(byte_hazards(content, document))
    return artifact, [*findings, *suffix_hazards(path), *name_hazards(artifact)]


def _completed(finding: Diagnostic, file: str, artifact: Artifact) -> Diagnostic:
    """Adds the URN of the proposal at its place, since a position is hard to find by eye."""
    place, urn = finding.location, None
    if place.startswith("$[") and artifact.proposals:
        urn = member(artifact.proposals[int(place[2 : place.index("]")])], "entityUrn", str) or None
    fix = fix_for_build(finding) if artifact.is_build else finding.fix
    return replace(finding, file=file, urn=urn, fix=fix)

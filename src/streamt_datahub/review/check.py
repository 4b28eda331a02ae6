"""`streamt datahub check`."""

from collections.abc import Sequence
from typing import NamedTuple

from streamt_datahub.artifact.jsonfile import MalformedJsonError, parse_json, read_file
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.system import as_typed
from streamt_datahub.review.against import Comparison, Crawl, comparison_findings
from streamt_datahub.review.artifact import Artifact, examine
from streamt_datahub.review.collisions import Catalog
from streamt_datahub.review.dump import read_dump
from streamt_datahub.review.findings import review_finding
from streamt_datahub.review.hazards import byte_hazards, name_hazards, suffix_hazards


class Checked(NamedTuple):
    file: str
    datasets: int
    jobs: int
    # Each with the URN of the proposal that it is in, since a position is hard to find by eye.
    findings: list[tuple[Diagnostic, str | None]]
    comparison: Comparison | None


def check(paths: Sequence[str], subset: bool, dump_path: str | None) -> list[Checked]:
    crawl = None if dump_path is None else Crawl(read_dump(dump_path))
    catalog = Catalog()
    return [_check_file(path, subset, catalog, crawl) for path in paths]


def _check_file(path: str, subset: bool, catalog: Catalog, crawl: Crawl | None) -> Checked:
    file = as_typed(path)
    content = read_file(path)
    try:
        artifact, findings = examine(parse_json(content), subset)
    except MalformedJsonError as error:
        artifact = Artifact([], {}, {}, {})
        findings = [review_finding("malformed-json", error.place, error.problem)]
    if not findings:
        findings += byte_hazards(content, artifact.proposals)
    findings += suffix_hazards(path)
    findings += name_hazards(artifact)
    findings += catalog.add(file, artifact)
    comparison = crawl.compare(artifact) if crawl else None
    if comparison:
        findings += comparison_findings(comparison, artifact)
    datasets = sum(1 for dataset in artifact.datasets.values() if dataset.properties)
    located = [(finding, _urn_at(finding.location, artifact)) for finding in findings]
    return Checked(file, datasets, len(artifact.jobs), located, comparison)


def _urn_at(place: str, artifact: Artifact) -> str | None:
    if not place.startswith("$[") or not artifact.proposals:
        return None
    proposal = artifact.proposals[int(place[2 : place.index("]")])]
    urn = proposal.get("entityUrn") if type(proposal) is dict else None
    return urn if type(urn) is str else None

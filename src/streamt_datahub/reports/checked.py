"""Gathers what `check` finds in each project and file, with its place, its fix and its id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, Place, merge_repeats
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import escape, listing, quote
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.dump import Dumped
from streamt_datahub.datahub.entities import member
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.datahub.jsonfile import MalformedJsonError, encoding_of, parse_json
from streamt_datahub.datahub.read import MetadataFile, judge, parse
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline, ProjectId
from streamt_datahub.reports.against import comparison_findings
from streamt_datahub.reports.findings import Sentences
from streamt_datahub.reports.layout import Json, Names
from streamt_datahub.review import acceptance
from streamt_datahub.review.against import Comparison, Dumps
from streamt_datahub.review.check import (
    SERVER_URN_LIMIT,
    long_urns,
    server_length,
    shared_datasets,
    shared_ids,
)
from streamt_datahub.review.faults import find_faults
from streamt_datahub.review.findings import Finding, diagnostic_id
from streamt_datahub.review.lineage import Lineage, Node
from streamt_datahub.review.rules import RULES
from streamt_datahub.review.rules.names import faults_of_names
from streamt_datahub.workspace.inputs import Failure, file_of
from streamt_datahub.workspace.policy import Accepted, Policy

# A warning that only asks for a setting says nothing about the project.
_ASKS_FOR_A_SETTING = "W118_DATAHUB_OWNER_OMITTED"
_NO_COLUMN_LINEAGE = "W901_COLUMN_LINEAGE_UNKNOWN"
_NO_POLICY = Policy()


class _Spot(NamedTuple):
    location: str
    places: tuple[Place, ...] = ()


class Checked(NamedTuple):
    file: MetadataFile
    # Those that are neither accepted nor ignored.
    findings: list[Diagnostic]
    comparison: Comparison | None = None
    accepted: Sequence[tuple[Diagnostic, Accepted]] = ()
    ignored: Sequence[Diagnostic] = ()

    def is_error(self, finding: Diagnostic) -> bool:
        return finding._is_error


def check_pipelines(pipelines: Sequence[Pipeline], policy: Policy = _NO_POLICY) -> list[Checked]:
    """Check projects together."""
    return check_together([check_project(each) for each in pipelines], None, policy)


def check_project(pipeline: Pipeline) -> Checked:
    """The warnings that a build would give."""
    warnings = [
        each for each in merge_repeats(pipeline.warnings) if each.code != _ASKS_FOR_A_SETTING
    ]
    return Checked(MetadataFile("build", [], pipeline, {}, {}), sorted(warnings))


def check_failure(failure: Failure) -> Checked:
    path, error = failure
    pipeline = Pipeline(ProjectId("", ""), "", None, "project", path, {}, {})
    finding = _problem("invalid-project", _Spot(error.location, error._places), error.message)
    file = MetadataFile("build", [], pipeline, {}, {})
    return Checked(file, [_completed(finding, file)])


def check_file(path: str, content: bytes, subset: bool, beside_projects: bool) -> Checked:
    """What is wrong with a file on its own."""
    try:
        document = parse_json(content)
    except MalformedJsonError as error:
        file, findings = (
            parse(None, path),
            [_problem("malformed-json", _Spot(error.place), error.problem)],
        )
    else:
        file = parse(document, path, beside_projects)
        faults = [replace(each, _is_error=True) for each in judge(document, file.format, subset)]
        findings = faults or list(_byte_findings(content, document))
    if not path.endswith(".json"):
        message = "DataHub skips a file whose name does not end in .json, and reports success"
        findings.append(_problem("skipped-suffix", _Spot("$"), message))
    return Checked(file, findings)


def _byte_findings(content: bytes, proposals: list[Json]) -> Iterator[Diagnostic]:
    if content == canonical_bytes(proposals):
        return
    encoding = encoding_of(content)
    if encoding == "utf-8-sig":
        cause = "it starts with a byte order mark"
    elif encoding != "utf-8":
        cause = f"it is {encoding.upper()}, not UTF-8"
    elif b"\r\n" in content:
        cause = "its lines end in CRLF"
    else:
        cause = "its spacing, key order or escapes differ"
    yield _problem("not-canonical", _Spot("$"), f"these are not the exporter's bytes: {cause}")


def check_together(
    alone: Sequence[Checked], dumped: Mapping[DatasetId, Dumped] | None, policy: Policy
) -> list[Checked]:
    """Add what is found beside the other files and the dumps, and apply the policy."""
    files = [each.file for each in alone]
    pipelines = [file.pipeline for file in files]
    dumps = None if dumped is None else Dumps(dumped, files)
    # A plain export has no columns, so it can neither have such a fault nor show another's.
    has_columns = any(each.origin != "plain export" for each in pipelines)
    lineage = Lineage(pipelines, policy.forbidden) if has_columns else None
    # Both are by the identity of a Pipeline, since two files may share a catalog ID.
    faults: dict[int, list[Finding]] = {id(each): [] for each in pipelines}
    shared: dict[int, list[Diagnostic]] = {id(each): [] for each in pipelines}
    for fault in *(find_faults(lineage) if lineage else ()), *faults_of_names(pipelines):
        if fault.severity:
            faults[id(fault.project)].append(fault)
    for file, problem in _shared(files):
        shared[id(file.pipeline)].append(problem)
    say, entries = Sentences(lineage, Names([], quote)), acceptance.all_entries(policy)
    results = []
    for file, own, *_ in alone:
        found = faults[id(file.pipeline)]
        comparison = dumps.compare(file) if dumps else None
        problems = [
            *_unexplained(own, found),
            *_long_urns(file),
            *shared[id(file.pipeline)],
            *(_against(comparison, file) if comparison else ()),
        ]
        judged = acceptance.judge(found, entries, policy.ignored)
        result = Checked(file, [_completed(each, file) for each in problems], comparison)
        results.append(_with_faults(result, judged, entries, say))
    return results


def _unexplained(own: list[Diagnostic], faults: list[Finding]) -> Iterator[Diagnostic]:
    """Leave out a build's warning if a fault of the same job says the same more exactly."""
    failing = [each for each in faults if each.rule.in_diff in ("breaks", "not checked")]
    jobs = {each.reader.location for each in failing}
    columns = {(each.reader.location, name) for each in failing for name in each.columns or ()}
    for warning in own:
        is_of_job = warning.code == _NO_COLUMN_LINEAGE or warning.cause == "no-query"
        is_unknown = is_of_job and warning.location in jobs
        if not is_unknown and (warning.location, warning.subject) not in columns:
            yield warning


def _with_faults(
    result: Checked, judged: acceptance.Judged, entries: acceptance.Entries, say: Sentences
) -> Checked:
    def worded(fault: Finding) -> Diagnostic:
        spot = _at(result.file, fault.reader)
        places = (fault.place,) if fault.place else spot.places
        found = Diagnostic(spot.location, fault.rule.code, say.message(fault), places)
        found = replace(found, fix=fault.fix, id=fault.id, _is_error=fault.severity == "error")
        return _completed(found, result.file)

    # What makes a project or a file invalid cannot be accepted.
    warnings = [e for e in result.findings if not e._is_error and e.id in entries]
    return result._replace(
        findings=[
            *(each for each in result.findings if each._is_error or each.id not in entries),
            *map(worded, judged.open),
        ],
        accepted=[
            *((each, entries[str(each.id)]) for each in warnings),
            *((worded(fault), entry) for fault, entry in judged.accepted),
        ],
        ignored=list(map(worded, judged.ignored)),
    )


def _against(comparison: Comparison, file: MetadataFile) -> Iterator[Diagnostic]:
    for code, dataset, message, fix in comparison_findings(comparison, file.pipeline):
        problem = _problem(code, _at(file, dataset), message, file)
        yield replace(problem, fix=fix or problem.fix)


def _long_urns(file: MetadataFile) -> Iterator[Diagnostic]:
    for urn in long_urns(file):
        message = (
            f"the URN has {server_length(urn)} characters once URL-encoded, "
            f"and the source code of DataHub's server refuses more than {SERVER_URN_LIMIT}"
        )
        yield _problem("long-urn", _at_urn(file, urn), message)


def _shared(files: Sequence[MetadataFile]) -> Iterator[tuple[MetadataFile, Diagnostic]]:
    for file, key, first in shared_ids(files):
        message = (
            f"{escape(as_typed(first.path))} also has the catalog ID {quote(key.catalog_id)} in "
            f"{escape(key.fabric)}, so the two overwrite each other's DataFlow and any "
            "job of the same name"
        )
        of_file = None if file.pipeline.origin == "project" else file
        yield file, _problem("shared-catalog-id", _at(file, key), message, of_file)
    for file, dataset, differing in shared_datasets(files):
        clauses = [
            f"{escape(as_typed(path))} gives {quote(dataset.id.name)} another {listing(facts)}"
            for path, facts in differing.items()
        ]
        message = f"{', '.join(clauses)}, and the last file ingested wins"
        yield file, _problem("shared-dataset", _at(file, dataset), message, file)


def _at(file: MetadataFile, subject: Node | ProjectId | None) -> _Spot:
    if isinstance(subject, Dataset | Job):
        if subject.place:
            return _Spot(subject.location, (subject.place,))
        return _at_urn(file, urn_of(subject.id))
    return _at_urn(file, urn_of(subject) if subject else "")


def _at_urn(file: MetadataFile, urn: str) -> _Spot:
    pipeline = file.pipeline
    if pipeline.origin != "project":
        return _Spot(f"$[{file.positions[urn]}]" if urn in file.positions else "$")
    nodes: list[Node] = [*pipeline.datasets.values(), *pipeline.jobs.values()]
    found = next((each for each in nodes if each.place and urn_of(each.id) == urn), None)
    return _at(file, found) if found else _Spot("project")


def _problem(code: str, spot: _Spot, message: str, file: MetadataFile | None = None) -> Diagnostic:
    """A rule's error or warning. The fix may depend on the format of the file."""
    rule = RULES[code]
    variant = rule.variants.get(file.format) if file else None
    fix, is_error = variant.fix if variant else rule.fix, rule.in_check == "error"
    return Diagnostic(spot.location, code, message, spot.places, fix=fix, _is_error=is_error)


def _completed(finding: Diagnostic, file: MetadataFile) -> Diagnostic:
    """Add the id, the file, and the URN of the proposal at the place, which is hard to count."""
    pipeline, location, urn = file.pipeline, finding.location, None
    finding = replace(finding, id=finding.id or diagnostic_id(finding, pipeline))
    if pipeline.origin == "project":
        return replace(finding, file=file_of(pipeline.path, next(iter(finding._places), None)))
    if location.startswith("$[") and file.proposals:
        proposal = file.proposals[int(location[2 : location.index("]")])]
        urn = member(proposal, "entityUrn", str) or None
    return replace(finding, file=as_typed(pipeline.path), urn=urn)

"""Words the findings of `check`, as text and as JSON. The codes are public."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, Place, merge_repeats
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import count, did_you_mean, escape, listing, quote, shorten
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.dump import Dumped
from streamt_datahub.datahub.entities import member
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.datahub.jsonfile import MalformedJsonError, encoding_of, parse_json
from streamt_datahub.datahub.read import MetadataFile, judge, parse
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline, ProjectId
from streamt_datahub.reports.against import comparison_data, comparison_findings, comparison_lines
from streamt_datahub.reports.layout import Json, Names
from streamt_datahub.review.against import Comparison, Dumps, NearMiss
from streamt_datahub.review.check import (
    SERVER_URN_LIMIT,
    Collision,
    Collisions,
    impossible_topics,
    long_urns,
    server_length,
)
from streamt_datahub.review.faults import find_faults, find_mismatches
from streamt_datahub.review.lineage import Lineage, Node, tests_as_jobs
from streamt_datahub.workspace.inputs import Failure, file_of

ERROR_FIXES = {
    "malformed-json": "write it again with --output-file, and do not edit the file",
    "shared-catalog-id": "give each project and environment a catalog ID of its own",
    "invalid-project": "correct the project; until then, its topics are unknown to the others",
    "missing-column": "correct the name, or have the topic's writer add the column",
    "broken-contract": "make the SQL write what the contract says, or change the contract",
    "missing-key": "make the SQL write the column, or change primary_key",
    "strict-warnings": "fix the warnings, or leave out --strict",
}
WARNING_FIXES = {
    "long-urn": "shorten the name; punctuation counts 3, and a non-ASCII character 6 to 12",
    "case-collision": "correct the misspelt one; if both are real, keep the Kafka source's "
    "convert_urns_to_lowercase off",
    "topic-collision": "correct the misspelt one, or rename one of the two",
    "impossible-topic": "write the real topic in the project; ${VAR} in a topic stays as it is",
    "skipped-suffix": "rename the file to end in .json, in lower case",
    "not-canonical": "export again with --output-file, and keep editors and Git from converting it",
    "shared-dataset": "ingest a project that only reads it through "
    "`streamt-datahub select --skip-inputs`; if both write it, give one another topic",
    "shared-writer": "give one of the models another topic; if the model changed teams, remove "
    "it from the old project",
    "unlinked-topic": "if they are one topic, export both projects with that cluster's "
    "--kafka-platform-instance; a project that reads two clusters needs `streamt-datahub build`",
    "type-mismatch": "declare the writer's type, or a wider one",
    "owner-mismatch": "name the writer's owner in the source, or none",
    "near-miss": "export with the Kafka source's env and platform_instance",
    "no-match": "check that the dump comes from this project's cluster, and not from a dry run",
    "overwrites-properties": "ingest the output of `streamt-datahub select --jobs-only` instead",
    "overwrites-schema": "to keep that schema, set `schemas` in datahub.yml to none or, if this "
    "is a source's topic, to models",
    "undrawn-columns": "register a schema with these columns or, if the topic has no other, let "
    "the project that writes it set `schemas: models` in datahub.yml (`all` covers sources too)",
    "hidden-edge": "use `select --skip-inputs`, which keeps virtual topics, or "
    "`streamt-datahub build`",
}
# Where a build has a key of datahub.yml in place of an option or of `select`.
_BUILD_FIXES = {
    "shared-catalog-id": "give each project and environment a catalog_id of its own in datahub.yml",
    "shared-dataset": "let only the project that writes the topic describe it: in the other, make "
    "it a source, with neither `descriptions` nor `schemas` set to all in datahub.yml; if that "
    "one is a plain export, ingest it through `streamt-datahub select --skip-inputs`",
    "unlinked-topic": "if they are one topic, correct kafka.instance in the datahub.yml that has "
    "it wrong; if only this source is on that cluster, give it a `cluster` in kafka.clusters",
    "overwrites-properties": "to keep that description, set `descriptions` in datahub.yml to "
    "none or, if this is a source's topic, to models",
}
# Where a project has no file to write again.
_PROJECT_FIXES = {
    "shared-catalog-id": "give one of them another name, or a catalog_id of its own in datahub.yml",
}
# A warning that only asks for a setting says nothing about the project.
_ASKS_FOR_A_SETTING = "W118_DATAHUB_OWNER_OMITTED"
_FIXES = ERROR_FIXES | WARNING_FIXES
# Over the longest valid URN, so only a broken one is cut.
_URN_LENGTH = 600


class _Spot(NamedTuple):
    location: str
    places: tuple[Place, ...] = ()


class Checked(NamedTuple):
    file: MetadataFile
    findings: list[Diagnostic]
    comparison: Comparison | None = None

    def is_error(self, finding: Diagnostic) -> bool:
        """A file may be older than its neighbours, so there a missing column is a warning."""
        if self.file.pipeline.origin == "project":
            return finding.code in ERROR_FIXES
        return finding.code not in WARNING_FIXES and finding.code != "missing-column"


def check_pipelines(pipelines: Sequence[Pipeline]) -> list[Checked]:
    """Check projects together."""
    return list(check_together([check_project(each) for each in pipelines], None))


def check_project(pipeline: Pipeline) -> Checked:
    """The warnings that a build would give."""
    warnings = [
        each for each in merge_repeats(pipeline.warnings) if each.code != _ASKS_FOR_A_SETTING
    ]
    return Checked(MetadataFile("build", [], pipeline, {}, {}), sorted(warnings))


def check_failure(failure: Failure) -> Checked:
    path, error = failure
    pipeline = Pipeline(ProjectId("", ""), "", None, "project", path, {}, {})
    finding = _finding("invalid-project", _Spot(error.location, error._places), error.message)
    return Checked(MetadataFile("build", [], pipeline, {}, {}), [finding])


def check_file(path: str, content: bytes, subset: bool, beside_projects: bool) -> Checked:
    """What is wrong with a file on its own."""
    try:
        document = parse_json(content)
    except MalformedJsonError as error:
        file, findings = (
            parse(None, path),
            [_finding("malformed-json", _Spot(error.place), error.problem)],
        )
    else:
        file = parse(document, path, beside_projects)
        findings = judge(document, file.format, subset) or list(_byte_findings(content, document))
    if not path.endswith(".json"):
        message = "DataHub skips a file whose name does not end in .json, and reports success"
        findings.append(_finding("skipped-suffix", _Spot("$"), message))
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
    yield _finding("not-canonical", _Spot("$"), f"these are not the exporter's bytes: {cause}")


def check_together(
    alone: Sequence[Checked], dumped: Mapping[DatasetId, Dumped] | None
) -> Iterator[Checked]:
    """Add what is found beside the other files and the dumps."""
    files = [each.file for each in alone]
    collisions = Collisions([file.pipeline for file in files])
    dumps = None if dumped is None else Dumps(dumped, files)
    # A plain export has no columns, so it can neither have such a fault nor show another's.
    has_columns = any(file.pipeline.origin != "plain export" for file in files)
    lineage = Lineage(file.pipeline for file in files) if has_columns else None
    for file, own, _ in alone:
        faults = list(_fault_findings(file, lineage)) if lineage else []
        # The build's own warning would say the same less exactly.
        faulty = {each.location for each in faults if each.code == "missing-column"}
        own = [each for each in own if each.code[:4] != "W901" or each.location not in faulty]
        findings = [*own, *faults, *_name_findings(file)]
        for each in collisions.add(file):
            findings.append(_finding(each.code, _at(file, each.subject), _collision(each, file)))
        comparison = dumps.compare(file) if dumps else None
        for code, dataset, message, fix in (
            comparison_findings(comparison, file.pipeline) if comparison else ()
        ):
            findings.append(_finding(code, _at(file, dataset), message, fix))
        yield Checked(file, [_completed(finding, file) for finding in findings], comparison)


def _fault_findings(file: MetadataFile, lineage: Lineage) -> Iterator[Diagnostic]:
    pipeline = file.pipeline
    names = Names([], quote)
    for job in [*pipeline.jobs.values(), *tests_as_jobs(pipeline)]:
        missing: dict[str, list[str]] = {}
        for cause, _, key, path, types in find_faults(lineage, job, pipeline):
            if cause == "missing-column" and path:
                missing.setdefault(path, []).append(names.label(lineage.datasets[key]))
            elif cause in ("broken-contract", "missing-key") and path:
                promise = "primary key" if cause == "missing-key" else "contract"
                message = f"the {promise} has the column {quote(path)}"
                if types:
                    message += f" as {quote(types[1])}, and the SQL writes {quote(types[0])}"
                else:
                    message += ", and the model does not write it"
                yield _finding(cause, _at(file, job), message)
        for path, datasets in missing.items():
            lack = "lack" if datasets[1:] else "lacks"
            known = [each for key in job.inputs for each in lineage.record(key).columns]
            message = (
                f"{names.label(job)} reads the column {quote(path)}, "
                f"which {listing(datasets)} {lack}{did_you_mean(path, known)}"
            )
            yield _finding("missing-column", _at(file, job), message)
    for source, written, column, written_type in find_mismatches(
        lineage, pipeline.datasets.values()
    ):
        if column:
            message = (
                f"the column {quote(column.name)} is declared as {quote(column.type or '')}, "
                f"and the topic has it as {quote(written_type or '')}"
            )
            yield _finding(
                "type-mismatch",
                _at(file, source._replace(place=column.place or source.place)),
                message,
            )
        else:
            ours, theirs = (quote(each.owners[0].text) for each in (source, written))
            message = f"the source's owner is {ours}, and that of the topic's writer is {theirs}"
            yield _finding("owner-mismatch", _at(file, source), message)


def _name_findings(file: MetadataFile) -> Iterator[Diagnostic]:
    for urn in long_urns(file):
        message = (
            f"the URN has {server_length(urn)} characters once URL-encoded, "
            f"and the source code of DataHub's server refuses more than {SERVER_URN_LIMIT}"
        )
        yield _finding("long-urn", _at_urn(file, urn), message)
    for dataset in impossible_topics(file.pipeline):
        message = (
            f"Kafka cannot have a topic {quote(dataset.physical_name)}: "
            "a topic is ASCII letters, digits, '.', '_' and '-', and is not '.' or '..'"
        )
        yield _finding("impossible-topic", _at(file, dataset), message)


def _collision(collision: Collision, file: MetadataFile) -> str:
    code, subject, pipeline, counterpart, differing = collision
    other = escape(as_typed(pipeline.path))
    if isinstance(subject, ProjectId):
        return (
            f"{other} also has the catalog ID {quote(subject.catalog_id)} in "
            f"{escape(subject.fabric)}, so the two files overwrite each other's DataFlow and any "
            "job of the same name"
        )
    if isinstance(subject, Job) and isinstance(counterpart, Job):
        return (
            f"the job {quote(subject.name)} writes {quote(subject.outputs[0].name)}, "
            f"and so does the job {quote(counterpart.name)} of {other}"
        )
    if isinstance(counterpart, NearMiss):
        ours, theirs = (
            f"the instance {quote(instance)}" if instance else "no instance"
            for instance in (counterpart.instance, counterpart.other_instance)
        )
        case = ", in another case," if "case" in counterpart.differs else ""
        return (
            f"{quote(counterpart.topic)} is read here with {ours}, and {other} writes it{case} "
            f"with {theirs}, so DataHub will not link the two projects"
        )
    name = quote(subject.id.name)
    if isinstance(counterpart, Dataset):
        where = "" if pipeline.path == file.pipeline.path else f" of {other}"
        pair = f"{name} and {quote(counterpart.id.name)}{where}"
        if code == "case-collision":
            return f"{pair} differ only in case, so DataHub shows two datasets"
        return f"{pair} differ only in '.' and '_', so Kafka refuses to create the second"
    clauses = [
        f"{escape(as_typed(path))} gives {name} another {listing(facts)}"
        for path, facts in (differing or {}).items()
    ]
    return f"{', '.join(clauses)}, and the last file ingested wins"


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


def _finding(code: str, spot: _Spot, message: str, fix: str = "") -> Diagnostic:
    return Diagnostic(spot.location, code, message, spot.places, fix=fix or _FIXES[code])


def _completed(finding: Diagnostic, file: MetadataFile) -> Diagnostic:
    """Add the file, and the URN of the proposal at the finding's place, which is hard to count."""
    pipeline, location, urn = file.pipeline, finding.location, None
    fix = finding.fix and (_BUILD_FIXES.get(finding.code) if file.format == "build" else None)
    if pipeline.origin == "project":
        fix = _PROJECT_FIXES.get(finding.code) or fix or finding.fix
        path = file_of(pipeline.path, finding._places[0] if finding._places else None)
        return replace(finding, file=path, fix=fix)
    if location.startswith("$[") and file.proposals:
        proposal = file.proposals[int(location[2 : location.index("]")])]
        urn = member(proposal, "entityUrn", str) or None
    return replace(finding, file=as_typed(pipeline.path), urn=urn, fix=fix or finding.fix)


def check_outcome(results: list[Checked], strict: bool) -> Outcome:
    findings = [(each, result.is_error(each)) for result in results for each in result.findings]
    warnings = [finding for finding, is_error in findings if not is_error]
    errors = [finding for finding, is_error in findings if is_error]
    lines = [line for result in results for line in _lines(result)]
    if strict and warnings and not errors:
        message = f"--strict fails on {count(len(warnings), 'warning')}"
        errors.append(_finding("strict-warnings", _Spot("$"), message))
        lines.append(f"error strict-warnings: {message}")
    data = {"files": [_data(result) for result in results]}
    content = ("\n".join(lines) + "\n").encode()
    return Outcome(content, lambda: data, warnings, errors, int(bool(errors)), is_report=True)


def _data(result: Checked) -> Json:
    pipeline = result.file.pipeline
    return {
        "file": as_typed(pipeline.path),
        "valid": not any(map(result.is_error, result.findings)),
        "datasets": sum(not each.is_edge_only for each in pipeline.datasets.values()),
        "jobs": sum(not key.is_dashboard for key in pipeline.jobs),
        "against": result.comparison and comparison_data(result.comparison),
    }


def _line_start(path: str) -> str:
    """At the start of a line, "::" would begin a command to GitHub Actions."""
    return escape(f"./{path}" if path.lstrip().startswith("::") else path)


def _lines(result: Checked) -> Iterator[str]:
    data = _data(result)
    file = _line_start(data["file"])
    warnings = sum(not result.is_error(each) for each in result.findings)
    for finding in result.findings:
        severity = "error" if result.is_error(finding) else "warning"
        line = finding._places[0].line if finding._places else 0
        where = _line_start(finding.file or "") + (f":{line}" if line else "")
        at = f"{finding.code} at {escape(finding.location)}"
        yield f"{where}: {severity} {at}: {finding.message}"
        if (shown := escape(shorten(finding.urn or "", _URN_LENGTH))) not in finding.message:
            yield f"  in: {shown}"
        if finding.fix:
            yield f"  fix: {finding.fix}"
    if result.comparison:
        yield from comparison_lines(file, result.comparison)
    if errors := len(result.findings) - warnings:
        verdict = f"invalid: {count(errors, 'error')}"
    elif result.file.format == "retirement":
        verdict = "valid: a file of `retire`"
    else:
        verdict = f"valid: {count(data['datasets'], 'dataset')}, {count(data['jobs'], 'job')}"
    yield f"{file}: {verdict}, {count(warnings, 'warning')}"

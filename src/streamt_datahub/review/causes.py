"""Keeps one finding for one cause: nothing is guessed past a job that is broken or not checked."""

from collections.abc import Collection, Iterable

from streamt_datahub.model import Job, JobId
from streamt_datahub.review.findings import Finding
from streamt_datahub.review.lineage import Lineage, NodeId, columns_of, is_complete
from streamt_datahub.review.rules.data import without_forbidden_twice
from streamt_datahub.review.rules.schemas import INCOMPATIBLE_SCHEMA, UNREADABLE_SCHEMA
from streamt_datahub.review.rules.sinks import REFUSED_SINK, SINK_LOSES_COLUMN
from streamt_datahub.review.rules.sql import UNCHECKED_DATA, WRONG_TYPE
from streamt_datahub.review.rules.types import CHANGED_TYPE


def without_consequences(
    findings: list[Finding], lineage: Lineage, ignored: Collection[str]
) -> list[Finding]:
    """Drop what is only in doubt because of another finding."""
    failing = [each for each in findings if each.section in ("breaks", "not checked")]
    in_doubt = {*_first_causes(lineage, _jobs(failing).values()), *_past_schemas(lineage, failing)}
    findings = _without_retyped_operands(_without_repeats(findings, ignored), ignored)
    findings = without_forbidden_twice(findings)
    # A job may run in spite of an ignored finding, so that hides no flow of classified data.
    causes = [each for each in findings if each.rule.code not in ignored]
    broken = _jobs(each for each in causes if each.section == "breaks")
    unchecked = _jobs(each for each in causes if each.section == "not checked")
    unchecked = {key: job for key, job in unchecked.items() if key not in broken}
    causes_of_doubt = _first_causes(lineage, unchecked.values())
    # A job that Flink refuses passes nothing on, although its columns are not known.
    refused = [job for job in lineage.jobs.values() if columns_of(job).refusal]
    refused = [job for job in refused if job.id in broken or not ignored]
    # Nor does a refused sink write elsewhere, although its destination is not known.
    refused_sinks = _jobs(each for each in causes if each.rule is REFUSED_SINK)
    refused += (job for job in refused_sinks.values() if not job.outputs)
    stopped = {key for job in refused for key in (job.id, *job.outputs)}
    warned = {(each.dataset.id, each.columns) for each in causes if each.section != "warning"}
    kept, hidden_flows = [], dict[JobId, list[Finding]]()
    for each in findings:
        ends = each.reader.id, each.dataset.id
        if each.section == "sensitive" and not each.is_certain:
            behind = causes_of_doubt.get(ends[0]) or causes_of_doubt.get(ends[1])
            if behind:
                hidden_flows.setdefault(behind, []).append(each)
            is_kept = not behind and stopped.isdisjoint(ends)
        elif each.section == "may break":
            is_kept = in_doubt.isdisjoint(ends) and not _is_untyped_by(broken, each, lineage)
        elif each.section == "not checked":
            is_kept = each.reader.id not in broken
        else:
            is_kept = each.section != "warning" or (each.dataset.id, each.columns) not in warned
        if is_kept:
            kept.append(each)
    return kept + [_unchecked_data(unchecked[key], e, lineage) for key, e in hidden_flows.items()]


def _is_untyped_by(broken: Collection[JobId], finding: Finding, lineage: Lineage) -> bool:
    """Whether a finding only says that what a broken job writes has no known type."""
    key = finding.dataset.id
    return (
        finding.rule is CHANGED_TYPE
        and any(job.id in broken for job in lineage.writers.get(key, ()))
        and not any(lineage.column(key, path).type for path in finding.columns or ())
    )


def _past_schemas(lineage: Lineage, findings: Iterable[Finding]) -> set[NodeId]:
    """The datasets whose columns are not known because a schema was not checked."""
    topics = {each.dataset.id for each in findings if each.rule is UNREADABLE_SCHEMA}
    topics = {key for key in topics if not lineage.has_known_record(key)}
    readers = [job for key in topics for job in lineage.readers.get(key, ())]
    return {*topics, *(key for key in _first_causes(lineage, readers) if key in lineage.datasets)}


def _without_repeats(findings: list[Finding], ignored: Collection[str]) -> list[Finding]:
    """Drop a finding about a whole record if its reader is told of the same columns by name."""
    general = INCOMPATIBLE_SCHEMA, SINK_LOSES_COLUMN
    named = {
        (each.reader.id, each.dataset.id, path)
        for each in findings
        if each.section == "may break" and each.rule not in general
        if each.rule.code not in ignored
        for path in each.columns or ()
    }

    def is_repeat(finding: Finding) -> bool:
        ends, paths = (finding.reader.id, finding.dataset.id), finding.columns or ()
        return bool(paths) and all((*ends, path) in named for path in paths)

    return [each for each in findings if each.rule not in general or not is_repeat(each)]


def _without_retyped_operands(findings: list[Finding], ignored: Collection[str]) -> list[Finding]:
    """Drop a job's wrong type if a change of its input's type, which says more, breaks it."""
    retyped = _jobs(each for each in findings if each.rule is CHANGED_TYPE and each.is_certain)
    if CHANGED_TYPE.code in ignored:
        return findings
    return [e for e in findings if e.rule is not WRONG_TYPE or e.reader.id not in retyped]


def _jobs(findings: Iterable[Finding]) -> dict[JobId, Job]:
    """The readers of these findings that a project declares. A file shows too little of a job."""
    readers = (each.reader for each in findings)
    return {each.id: each for each in readers if isinstance(each, Job) and each.place}


def _first_causes(lineage: Lineage, jobs: Iterable[Job]) -> dict[NodeId, JobId]:
    """These jobs, and each dataset whose columns are not known because one job's are not."""
    pending = [(job, job.id) for job in jobs]
    causes: dict[NodeId, JobId] = {job.id: job.id for job, _ in pending}
    while pending:
        job, cause = pending.pop()
        for key in () if job.is_exposure or is_complete(job) else job.outputs:
            if key not in causes:
                causes[key] = cause
                pending += ((reader, cause) for reader in lineage.readers.get(key, ()))
    return causes


def _unchecked_data(job: Job, flows: list[Finding], lineage: Lineage) -> Finding:
    """One finding for all that may flow through a job whose SQL was not checked."""
    topic = lineage.datasets[job.own_topic] if job.own_topic else flows[0].dataset
    places = tuple(sorted({each.reader.name or "" for each in flows}))
    data = {**flows[0].data, "column": None}
    found = Finding(UNCHECKED_DATA, topic, job, None, False, facts={"places": places}, data=data)
    return found._replace(project=lineage.project_of[job.id], place=job.place)

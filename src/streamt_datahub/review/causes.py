"""Keeps one finding for one cause: nothing is guessed past a job that is broken or not checked."""

from collections.abc import Collection, Iterable

from streamt_datahub.model import DatasetId, Job, JobId
from streamt_datahub.review.findings import Finding
from streamt_datahub.review.lineage import Lineage, columns_of, edges_of, is_complete, reachable
from streamt_datahub.review.rules.sql import UNCHECKED_DATA


def without_consequences(
    findings: list[Finding], lineage: Lineage, ignored: Collection[str]
) -> list[Finding]:
    """Drop what is only in doubt because of another finding. An ignored rule explains nothing."""
    causes = [each for each in findings if each.rule.code not in ignored]
    broken = _jobs(each for each in causes if each.section == "breaks")
    unchecked = _jobs(each for each in causes if each.section == "not checked")
    unchecked = {key: job for key, job in unchecked.items() if key not in broken}
    in_doubt = _in_doubt(lineage, [*broken.values(), *unchecked.values()])
    past_unchecked = {key: _in_doubt(lineage, [job]) for key, job in unchecked.items()}
    # A job that Flink refuses passes nothing on, although its columns are not known.
    refused = [job for job in lineage.jobs.values() if columns_of(job).refusal]
    stopped = _in_doubt(lineage, refused)
    warned = {(each.dataset.id, each.columns) for each in causes if each.section != "warning"}
    kept, hidden_flows = [], dict[JobId, list[Finding]]()
    for each in findings:
        ends = each.reader.id, each.dataset.id
        if each.section == "sensitive" and not each.is_certain:
            behind = [key for key, past in past_unchecked.items() if not past.isdisjoint(ends)]
            for key in behind:
                hidden_flows.setdefault(key, []).append(each)
            is_kept = not behind and stopped.isdisjoint(ends)
        elif each.section == "may break":
            is_kept = in_doubt.isdisjoint(ends)
        elif each.section == "not checked":
            is_kept = each.reader.id not in broken
        else:
            is_kept = each.section != "warning" or (each.dataset.id, each.columns) not in warned
        if is_kept:
            kept.append(each)
    return kept + [_unchecked_data(unchecked[key], e, lineage) for key, e in hidden_flows.items()]


def _jobs(findings: Iterable[Finding]) -> dict[JobId, Job]:
    """The readers of these findings that a project declares. A file shows too little of a job."""
    readers = (each.reader for each in findings)
    return {each.id: each for each in readers if isinstance(each, Job) and each.place}


def _in_doubt(lineage: Lineage, jobs: list[Job]) -> set[JobId | DatasetId]:
    """These jobs, and the datasets whose columns are not known because theirs are not."""
    starts = [job.id for job in jobs if job.own_topic and not is_complete(job)]
    if not starts:
        return {job.id for job in jobs}
    incomplete = (job for job in lineage.jobs.values() if job.outputs and not is_complete(job))
    past = reachable(edges_of(incomplete), starts)
    return {job.id for job in jobs} | {each for each in past if isinstance(each, DatasetId)}


def _unchecked_data(job: Job, flows: list[Finding], lineage: Lineage) -> Finding:
    """One finding for all that may flow through a job whose SQL was not checked."""
    topic = lineage.datasets[job.own_topic] if job.own_topic else flows[0].dataset
    places = tuple(sorted({each.reader.name or "" for each in flows}))
    data = {**flows[0].data, "column": None}
    found = Finding(UNCHECKED_DATA, topic, job, None, False, facts={"places": places}, data=data)
    return found._replace(project=lineage.project_of[job.id], place=job.place)

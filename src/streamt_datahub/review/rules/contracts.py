"""Contracts: what a model promises of its topic, and does not keep."""

from collections.abc import Iterator

from streamt_datahub.flink_types import fits
from streamt_datahub.model import Dataset, Job
from streamt_datahub.review.findings import Finding, Rule, Wording
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.versions import Versions

BROKEN_CONTRACT = Rule(
    "broken-contract",
    meaning="An enforced contract has a column that the model does not write, or writes with a "
    "type that does not fit.",
    fix="make the SQL write what the contract says, or change the contract",
    wording=Wording("the contract of {dataset} has {columns}", "does not write {them}"),
    in_check="error",
    in_diff="breaks",
    variants={
        "type": Wording(
            "the contract of {dataset} has {columns} as {promised}", "writes it as {written}"
        )
    },
)
MISSING_KEY = Rule(
    "missing-key",
    meaning="A Flink model does not write a column of its `primary_key`.",
    fix="make the SQL write the column, or change primary_key",
    wording=Wording("the primary key of {dataset} has {columns}", "does not write {them}"),
    in_check="error",
    in_diff="breaks",
    refused_by_flink=True,
)
_UNSEEN = ", and readers that were not given may count on {them}"
CHANGED_CONTRACT = Rule(
    "changed-contract",
    meaning="A column leaves an enforced contract, or has another type there. A contract is a "
    "promise to every reader of the topic, and some may be in no project that was given.",
    fix="announce the change to the topic's readers, or publish a new version of the model",
    wording=Wording("the enforced contract of {dataset} no longer has {columns}" + _UNSEEN),
    in_diff="may break",
    variants={
        "type": Wording(
            "the enforced contract of {dataset} changes {columns} from {old} to {new}" + _UNSEEN
        )
    },
)


def broken_promises(lineage: Lineage) -> Iterator[Finding]:
    for job in lineage.jobs.values():
        if not job.own_topic:
            continue
        topic = lineage.project_of[job.id].datasets[job.own_topic]
        if job.contract == "enforced":
            yield from _broken_contract(job, topic)
        keys = topic.primary_key if job.kind == "flink" else ()
        if missing := tuple(filter(columns_of(job).writes.lacks, keys)):
            yield Finding(MISSING_KEY, topic, job, missing)


def _broken_contract(job: Job, topic: Dataset) -> Iterator[Finding]:
    writes = columns_of(job).writes
    if missing := [column for column in topic.declared if writes.lacks(column.name)]:
        names = tuple(column.name for column in missing)
        yield Finding(BROKEN_CONTRACT, topic, job, names, place=missing[0].place)
    for column in topic.declared:
        written = writes.columns.get(column.name)
        if written and fits(written.type, column.type) is False:
            facts = {"promised": str(column.type), "written": str(written.type)}
            found = Finding(BROKEN_CONTRACT, topic, job, (column.name,), facts=facts)
            yield found._replace(variant="type", detail="type", place=column.place)


def changed_contracts(versions: Versions) -> Iterator[Finding]:
    for project in versions.after.pipelines:
        for key, topic in project.datasets.items():
            old = versions.earlier_view(key, project) if topic.is_source is False else None
            if old and old.contract == "enforced" and old.is_source is False:
                yield from _changed_contract(old, topic)


def _changed_contract(old: Dataset, topic: Dataset) -> Iterator[Finding]:
    promised = {each.name: each for each in topic.declared if topic.contract == "enforced"}
    if gone := tuple(each.name for each in old.declared if each.name not in promised):
        yield Finding(CHANGED_CONTRACT, topic, topic, gone)
    for had in old.declared:
        has = promised.get(had.name)
        if has and had.type and has.type != had.type and not _is_same(had.type, has.type):
            facts = {"old": had.type, "new": has.type or "no type"}
            found = Finding(CHANGED_CONTRACT, topic, topic, (had.name,), facts=facts)
            yield found._replace(variant="type", detail="type", place=has.place)


def _is_same(first: str, second: str | None) -> bool:
    """Whether they are one type in two spellings, as INT and INTEGER are."""
    return bool(fits(first, second) and fits(second, first))


IN_ONE_VERSION = (broken_promises,)
BETWEEN_VERSIONS = (changed_contracts,)

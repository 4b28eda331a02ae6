"""Writers: a topic, a model or a table that is gone while something still depends on it."""

from collections.abc import Iterator

from streamt_datahub.base.text import is_misspelling
from streamt_datahub.flink_types import fits
from streamt_datahub.model import Dataset, Job
from streamt_datahub.review.findings import Finding, OwnWords, Rule, Wording
from streamt_datahub.review.input_changes import InputChange, has_lost_writer, input_change
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.reads import paths_read, reads_nothing_else
from streamt_datahub.review.versions import Versions

NO_WRITER = Rule(
    "no-writer",
    meaning="A topic had a writer and now has none, so its readers get no more records. A source "
    "that leaves a written topic for one that nothing writes may break.",
    fix="keep the topic's writer, or move its readers first; if the writer has moved to another "
    "repository, give that as a neighbour, or declare an exposure that produces the topic",
    wording=Wording("{dataset} {is_no_longer} written", "reads it"),
    in_diff="breaks",
    variants={
        "renamed": Wording(
            "{dataset} {is_no_longer} written", "reads it as {topic}, which nothing writes"
        ),
        "left": Wording(
            "nothing here writes {dataset}",
            "reads it in place of {old}",
            "check the name of the source's topic",
        ),
    },
)
MISSPELT_TOPIC = Rule(
    "misspelt-topic",
    meaning="A source leaves a written topic for one that nothing writes, and whose name differs "
    "from it by one letter. That is most likely a slip, and it would hide any other break of the "
    "source's readers. A new number, as from `v1` to `v2`, only may break.",
    fix="correct the topic's name; if it is meant, accept this finding",
    wording=Wording("nothing here writes {dataset}, which looks like {old} misspelt", "reads it"),
    in_diff="not checked",
)
_APART = "only settings keep {ours} in {our_fabric} apart from {theirs} in {their_fabric}"
_OTHER_INSTANCE = (
    "the instance of {topic} is {ours} here and{in_another_case} {theirs} in {path}, which writes "
    "it, so DataHub will not link the two projects"
)
UNLINKED_TOPIC = Rule(
    "unlinked-topic",
    meaning="A source has the name of a topic that a project writes, but another instance or "
    "fabric, or it is a virtual topic that `gateway.sources` does not list. If that topic "
    "changes, the source's readers may break.",
    fix="if they are one topic, correct kafka.instance or fabric in the datahub.yml that has it "
    "wrong; if only this source is on that cluster, give it a `cluster` in kafka.clusters",
    wording=Wording(_APART, "reads the first"),
    in_check="warning",
    in_diff="may break",
    variants={
        "instance": Wording(_OTHER_INSTANCE),
        "instance of an export": Wording(
            _OTHER_INSTANCE,
            fix="if they are one topic, export both projects with that cluster's "
            "--kafka-platform-instance; a project that reads two clusters needs "
            "`streamt-datahub build`",
        ),
        "changed": Wording(_APART + ", whose {columns} changed", "reads the first"),
        "unwritten": Wording(_APART + ", which is no longer written", "reads the first"),
    },
)
NO_MODEL = Rule(
    "no-model",
    meaning="A test names a source or a model that was renamed or removed.",
    fix="give the test the model's new name, or remove the test",
    wording=Wording("no source or model is named {name} any more", "tests it"),
    in_diff="breaks",
)
CHANGED_DESTINATION = Rule(
    "changed-destination",
    meaning="A sink now writes another table, and an exposure behind it may still read the old "
    "one. If only the name of a topic has changed the table, that is reported without an "
    "exposure too.",
    fix="point the exposure at the new table before the old one goes stale",
    wording=Wording("{dataset} is no longer written by its sink", "may still read it"),
    in_diff="may break",
    variants={
        "topic": Wording(
            "{dataset} is no longer written, so whoever queries it gets no new rows",
            "takes the name of its destination from a topic that has changed",
            "name the old destination in the sink's configuration, or move its readers",
        )
    },
)
OWNER_MISMATCH = Rule(
    "owner-mismatch",
    meaning="A source names another owner than the model that writes its topic.",
    fix="name the writer's owner in the source, or none",
    wording=Wording("source {name} has the owner {ours}, and its topic's writer has {theirs}"),
    in_check="warning",
    in_diff="warning",
)


def mismatched_owners(lineage: Lineage) -> Iterator[Finding]:
    for source in lineage.sources():
        written = lineage.datasets[source.id]
        if source.owners and written.owners and lineage.is_written(source.id):
            # Two labels may stand for one owner in the catalog.
            ours, theirs = (
                {name for owner in each.owners for name in (owner.text, owner.name)}
                for each in (source, written)
            )
            if not ours & theirs - {""}:
                facts = {"ours": source.owners[0].text, "theirs": written.owners[0].text}
                yield Finding(OWNER_MISMATCH, source, source, facts=facts)


def lost_writers(versions: Versions) -> Iterator[Finding]:
    old_topics, new_topics = _written_topics(versions.before), _written_topics(versions.after)
    for reader in versions.after.all_readers():
        for key in reader.inputs:
            if versions.after.is_written(key):
                continue
            change = input_change(versions, reader, key)
            name = change.dataset.physical_name
            if has_lost_writer(versions, change):
                yield _lost_writer(versions, reader, change)
            elif name in old_topics:
                namesakes = old_topics[name], new_topics.get(name, [])
                yield from _changed_namesake(versions, reader, change.dataset, *namesakes)


def _written_topics(lineage: Lineage) -> dict[str, list[Dataset]]:
    topics: dict[str, list[Dataset]] = {}
    for key, dataset in lineage.datasets.items():
        if dataset.kind != "destination" and lineage.is_written(key):
            topics.setdefault(dataset.physical_name, []).append(dataset)
    return topics


def _lost_writer(versions: Versions, reader: Job, change: InputChange) -> Finding:
    old, new = versions.before.datasets[change.earlier], change.dataset
    is_same_topic = old.physical_name == new.physical_name or old.id == new.id
    if not versions.after.is_written(old.id):
        is_certain = _is_no_longer_written(versions, old)
        facts = {
            "is_no_longer": OwnWords("is no longer" if is_certain else "may no longer be"),
            "topic": new.physical_name,
        }
        variant = "" if is_same_topic else "renamed"
        return Finding(NO_WRITER, old, reader, (), is_certain, variant, facts)
    # The reader has left a topic that is still written, which may be what is meant.
    if is_same_topic:
        return _unlinked(reader, new, old)
    if is_misspelling(new.physical_name, old.physical_name):
        return Finding(MISSPELT_TOPIC, new, reader, facts={"old": old})
    return Finding(NO_WRITER, new, reader, (), False, "left", {"old": old})


def _is_no_longer_written(versions: Versions, old: Dataset) -> bool:
    """False if the new file merely cannot show the writer, or the old one had none for sure."""

    def is_hidden(job: Job) -> bool:
        if job.own_topic:
            return False
        successor = versions.after.jobs.get(job.id)
        if successor and successor.kind == "connect" and not successor.outputs:
            return True
        return job.is_exposure and any(
            each.id == job.id.project and each.origin == "plain export"
            for each in versions.after.pipelines
        )

    writers = versions.before.writers.get(old.id, ())
    return old.is_source is False or not all(map(is_hidden, writers))


def _changed_namesake(
    versions: Versions, reader: Job, dataset: Dataset, olds: list[Dataset], news: list[Dataset]
) -> Iterator[Finding]:
    """Report the first topic of this name, on another instance or fabric, that has changed."""
    for old in olds:
        new = next((each for each in news if each.id == old.id), next(iter(news), None))
        if new is None:
            yield _unlinked(reader, dataset, old)._replace(variant="unwritten")
            return
        changed = list(_lost_or_retyped(versions, old, new))
        if reads_nothing_else(reader, dataset.id):
            changed = sorted(paths_read(reader, dataset.id).intersection(changed))
        if changed:
            yield _unlinked(reader, dataset, old)._replace(columns=(*changed,), variant="changed")
            return


def _lost_or_retyped(versions: Versions, old: Dataset, new: Dataset) -> Iterator[str]:
    before, after = versions.before, versions.after
    for path in before.record(old.id).columns:
        had, has = before.column(old.id, path).type, after.column(new.id, path).type
        if path not in after.record(new.id).columns or (had and not fits(has, had)):
            yield path


def _unlinked(reader: Job, ours: Dataset, theirs: Dataset) -> Finding:
    facts = {
        "ours": ours.id.name,
        "our_fabric": OwnWords(ours.id.fabric),
        "theirs": theirs.id.name,
        "their_fabric": OwnWords(theirs.id.fabric),
    }
    return Finding(UNLINKED_TOPIC, ours, reader, facts=facts)


def lost_test_targets(versions: Versions) -> Iterator[Finding]:
    for project in versions.after.pipelines:
        for name, target in sorted({(each.test, each.target) for each in project.stray_tests}):
            if old := versions.earlier_named(target, project):
                test = versions.after.test_named(name, project)
                owners = test.owners or (versions.earlier_job(test) or old).owners
                yield Finding(NO_MODEL, old, test._replace(owners=owners))


def changed_destinations(versions: Versions) -> Iterator[Finding]:
    under_exposures = list(_left_under_exposures(versions))
    reported = {each.dataset.id for each in under_exposures}
    yield from under_exposures
    yield from (each for each in _left_with_a_topic(versions) if each.dataset.id not in reported)


def _left_with_a_topic(versions: Versions) -> Iterator[Finding]:
    """The tables that a sink exchanges for others, although its configuration is the same."""
    before, after = versions.before, versions.after
    written = {_table(after.datasets[key]) for key in after.writers}
    for sink in after.jobs.values():
        earlier = versions.earlier_job(sink) if sink.target else None
        if earlier and earlier.target == sink.target:
            had = {_table(before.datasets[key]): before.datasets[key] for key in earlier.outputs}
            if any(_table(after.datasets[key]) not in had for key in sink.outputs):
                for name in sorted(had.keys() - written):
                    yield Finding(CHANGED_DESTINATION, had[name], sink, variant="topic")


def _left_under_exposures(versions: Versions) -> Iterator[Finding]:
    """The tables that an exposure read, and that the sinks behind it no longer write."""
    before, after = versions.before, versions.after
    for exposure in after.jobs.values():
        if not exposure.is_exposure or not (earlier := versions.earlier_job(exposure)):
            continue
        writers = (job.id for key in exposure.inputs for job in after.writers.get(key, ()))
        behind = [versions.earlier_job(after.jobs[key]) for key in exposure.sinks or writers]
        written = {key for job in behind if job and job.kind == "connect" for key in job.outputs}
        now = {_table(after.datasets[key]) for key in exposure.inputs}
        for key in sorted(written.intersection(earlier.inputs)):
            table = before.datasets[key]
            if _table(table) not in now and key not in exposure.inputs:
                yield Finding(CHANGED_DESTINATION, table, exposure)


def _table(dataset: Dataset) -> tuple[str, str]:
    return dataset.id.platform, dataset.physical_name


IN_ONE_VERSION = (mismatched_owners,)
BETWEEN_VERSIONS = (lost_writers, lost_test_targets, changed_destinations)

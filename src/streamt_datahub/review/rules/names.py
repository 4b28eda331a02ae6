"""Names: a topic that Kafka cannot have, or that is at odds with another project's."""

import re
from collections.abc import Iterator, Sequence

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, DatasetId, Job, Pipeline
from streamt_datahub.review.against import NearMiss, TopicIndex
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import possible_topics
from streamt_datahub.review.rules import writers

_KAFKA_TOPIC = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._-]+")

SHARED_WRITER = Rule(
    "shared-writer",
    meaning="Models of two projects write one topic.",
    fix="give one of the models another topic; if the model changed teams, remove it from the old "
    "project",
    wording=Wording("the job {ours} writes {topic}, and so does the job {theirs} of {path}"),
    in_check="warning",
    in_diff="warning",
)
IMPOSSIBLE_TOPIC = Rule(
    "impossible-topic",
    meaning="Kafka cannot have a topic of this name.",
    fix="write the real topic in the project; ${VAR} in a topic stays as it is",
    wording=Wording(
        "Kafka cannot have a topic {topic}: a topic is ASCII letters, digits, dots, underscores "
        "and hyphens, and is not one or two dots alone"
    ),
    in_check="warning",
    in_diff="warning",
)
TOPIC_COLLISION = Rule(
    "topic-collision",
    meaning="Two topics differ only in `.` and `_`, so Kafka refuses to create the second.",
    fix="correct the misspelt one, or rename one of the two",
    wording=Wording(
        "{ours} and {theirs} of {path} differ only in dots and underscores, so Kafka refuses to "
        "create the second"
    ),
    in_check="warning",
    in_diff="warning",
)
CASE_COLLISION = Rule(
    "case-collision",
    meaning="Two names differ only in case, so DataHub shows two datasets.",
    fix="correct the misspelt one; if both are real, keep the Kafka source's "
    "convert_urns_to_lowercase off",
    wording=Wording(
        "{ours} and {theirs} of {path} differ only in case, so DataHub shows two datasets"
    ),
    in_check="warning",
    in_diff="warning",
)


def faults_of_names(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    """A collision is reported for the later of two Pipelines.

    They need no Lineage, since files that share a catalog ID must be checked too.
    """
    for find in _impossible_topics, _other_cases, _other_separators, _other_homes, _other_writers:
        yield from find(pipelines)


def _datasets(pipelines: Sequence[Pipeline]) -> Iterator[tuple[Pipeline, Dataset]]:
    """Sorted, so that the order of declarations does not decide which of two is reported."""
    return ((each, each.datasets[key]) for each in pipelines for key in sorted(each.datasets))


def _impossible_topics(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    for pipeline, dataset in _datasets(pipelines):
        name = dataset.physical_name
        topics = [name] if "${" in name else possible_topics(dataset).values()
        if dataset.id.platform == "kafka" and not any(map(_KAFKA_TOPIC.fullmatch, topics)):
            facts = {"topic": name}
            yield Finding(IMPOSSIBLE_TOPIC, dataset, dataset, facts=facts, project=pipeline)


def _collision(
    rule: Rule, later: tuple[Pipeline, Dataset], first: tuple[Pipeline, Dataset]
) -> Finding:
    pipeline, dataset = later
    facts = {"ours": dataset.id.name, "theirs": first[1].id.name, "path": first[0].path}
    return Finding(rule, dataset, dataset, facts=facts, project=pipeline)


def _other_cases(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    firsts: dict[str, tuple[Pipeline, Dataset]] = {}
    for pipeline, dataset in _datasets(pipelines):
        first = firsts.setdefault(urn_of(dataset.id).lower(), (pipeline, dataset))
        if first[1].id != dataset.id:
            yield _collision(CASE_COLLISION, (pipeline, dataset), first)


def _other_separators(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    spellings: dict[str, dict[DatasetId, tuple[Pipeline, Dataset]]] = {}
    for pipeline, dataset in _datasets(pipelines):
        if dataset.id.platform != "kafka" or dataset.kind == "virtual topic":
            continue
        alike = spellings.setdefault(urn_of(dataset.id).replace("_", "."), {})
        for key, first in alike.items():
            if key != dataset.id and not set(first[1].instances).isdisjoint(dataset.instances):
                yield _collision(TOPIC_COLLISION, (pipeline, dataset), first)
                break
        else:
            alike.setdefault(dataset.id, (pipeline, dataset))


def _other_homes(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    """The topics that nothing writes here, and another Pipeline writes on another instance."""
    if len(pipelines) < 2:
        return
    written = {key: pipeline for pipeline in pipelines for key in _written(pipeline)}
    index = TopicIndex(each.datasets[key] for key, each in written.items())
    for pipeline, dataset in _datasets(pipelines):
        if dataset.id in written or dataset.kind == "destination":
            continue
        for miss in index.near_misses(dataset, pipeline.datasets):
            is_case_collision = urn_of(miss.other.id).lower() == urn_of(dataset.id).lower()
            if "fabric" not in miss.differs and not is_case_collision:
                yield _other_home(pipeline, miss, written[miss.other.id])
                break


def _written(pipeline: Pipeline) -> list[DatasetId]:
    outputs = {key for job in pipeline.jobs.values() for key in job.outputs}
    return [
        key for key, each in pipeline.datasets.items() if key in outputs or each.is_source is False
    ]


def _other_home(pipeline: Pipeline, miss: NearMiss, writer: Pipeline) -> Finding:
    facts: dict[str, Fact] = {
        "topic": miss.topic,
        "ours": miss.instance or OwnWords("none"),
        "theirs": miss.other_instance or OwnWords("none"),
        "path": writer.path,
        "in_another_case": OwnWords(", in another case," if "case" in miss.differs else ""),
    }
    variant = "instance of an export" if pipeline.origin == "plain export" else "instance"
    dataset = miss.dataset
    return Finding(
        writers.UNLINKED_TOPIC, dataset, dataset, variant=variant, facts=facts, project=pipeline
    )


def _other_writers(pipelines: Sequence[Pipeline]) -> Iterator[Finding]:
    firsts: dict[DatasetId, tuple[Pipeline, Job]] = {}
    for pipeline in pipelines:
        for job in pipeline.jobs.values():
            if not job.own_topic or job.own_topic not in pipeline.datasets:
                continue
            other, writer = firsts.setdefault(job.own_topic, (pipeline, job))
            # Two files of one project have an error of their own.
            if other is not pipeline and writer.id != job.id:
                topic = pipeline.datasets[job.own_topic]
                facts = {"ours": job.name, "theirs": writer.name, "path": other.path}
                facts["topic"] = topic.id.name
                yield Finding(SHARED_WRITER, topic, job, facts=facts, project=pipeline)


IN_ONE_VERSION = ()
BETWEEN_VERSIONS = ()

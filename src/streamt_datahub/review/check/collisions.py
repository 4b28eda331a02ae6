"""What collides, or fails to connect, once several files are in one DataHub."""

from collections.abc import Callable, Iterator, Sequence

from streamt_datahub.artifact.model import Artifact, Dataset, Job
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import escape, listing, quote
from streamt_datahub.review.check.findings import review_finding
from streamt_datahub.review.check.near_misses import TopicIndex


class Collisions:
    """Remembers which file first claimed each identity. A collision is the later file's finding."""

    def __init__(self, files: Sequence[tuple[str, Artifact]]) -> None:
        self._flows: dict[str, str] = {}
        self._spellings: dict[str, tuple[str, Dataset]] = {}
        self._kafka_names: dict[str, list[tuple[str, Dataset]]] = {}
        self._describers: dict[tuple[str, str], tuple[str, object]] = {}
        self._writers: dict[str, tuple[str, Artifact, Job]] = {}
        self._are_several = len(files) > 1
        self._written = {
            urn: (file, artifact.datasets[urn])
            for file, artifact in (files if self._are_several else ())
            for job in artifact.jobs.values()
            for urn in job.outputs
            if urn in artifact.datasets
        }
        self._index = TopicIndex(dataset for _, dataset in self._written.values())

    def add(self, file: str, artifact: Artifact) -> Iterator[Diagnostic]:
        for urn, flow in artifact.flows.items():
            if urn in self._flows:
                message = (
                    f"{escape(self._flows[urn])} also has the catalog ID "
                    f"{quote(flow.parts.catalog_id)} in {escape(flow.parts.fabric)}, so the two "
                    "files overwrite each other's DataFlow and any job of the same name"
                )
                yield review_finding("shared-catalog-id", flow.position, message)
            self._flows.setdefault(urn, file)
        checks: dict[str, Callable[[str, Artifact, Dataset], str]]
        checks = {"case-collision": self._other_case, "topic-collision": self._other_separator}
        if self._are_several:
            checks |= {"shared-dataset": self._other_facts, "unlinked-topic": self._other_instance}
        for dataset in artifact.datasets.values():
            for code, find in checks.items():
                if message := find(file, artifact, dataset):
                    yield review_finding(code, dataset.position, message)
        for job in artifact.jobs.values():
            if message := self._other_writer(file, artifact, job):
                yield review_finding("shared-writer", job.position, message)

    def _other_case(self, file: str, _: Artifact, dataset: Dataset) -> str:
        first_file, first = self._spellings.setdefault(dataset.urn.lower(), (file, dataset))
        if first.urn == dataset.urn:
            return ""
        pair = _pair(file, dataset, first_file, first)
        return f"{pair} differ only in case, so DataHub shows two datasets"

    def _other_separator(self, file: str, _: Artifact, dataset: Dataset) -> str:
        if dataset.parts.platform != "kafka" or dataset.is_virtual:
            return ""
        alike = self._kafka_names.setdefault(dataset.urn.replace("_", "."), [])
        for first_file, first in alike:
            if first.urn != dataset.urn and not set(first.instances).isdisjoint(dataset.instances):
                pair = _pair(file, dataset, first_file, first)
                return f"{pair} differ only in '.' and '_', so Kafka refuses to create the second"
        if all(first.urn != dataset.urn for _, first in alike):
            alike.append((file, dataset))
        return ""

    def _other_facts(self, file: str, artifact: Artifact, dataset: Dataset) -> str:
        differing: dict[str, list[str]] = {}
        for fact, value in _written_facts(artifact, dataset).items():
            key = dataset.urn, fact
            first_file, first = self._describers.setdefault(key, (file, value))
            if value != first:
                differing.setdefault(first_file, []).append(fact)
        if not differing:
            return ""
        name = quote(dataset.parts.name)
        clauses = [
            f"{escape(other)} gives {name} another {listing(facts)}"
            for other, facts in differing.items()
        ]
        return f"{', '.join(clauses)}, and the last file ingested wins"

    def _other_instance(self, _: str, artifact: Artifact, dataset: Dataset) -> str:
        if dataset.urn in self._written or dataset.kind == "destination":
            return ""
        for miss in self._index.near_misses(dataset, artifact.datasets):
            is_case_collision = miss.other.urn.lower() == dataset.urn.lower()
            if "fabric" not in miss.differs and not is_case_collision:
                ours, theirs = (
                    f"the instance {quote(instance)}" if instance else "no instance"
                    for instance in (miss.instance, miss.other_instance)
                )
                case = ", in another case," if "case" in miss.differs else ""
                return (
                    f"{quote(miss.topic)} is read here with {ours}, and "
                    f"{escape(self._written[miss.other.urn][0])} writes it{case} with {theirs}, "
                    "so DataHub will not link the two projects"
                )
        return ""

    def _other_writer(self, file: str, artifact: Artifact, job: Job) -> str:
        if not (topic := artifact.datasets.get(job.own_topic or "")):
            return ""
        first_file, its_artifact, first = self._writers.setdefault(topic.urn, (file, artifact, job))
        if its_artifact is artifact or first.urn == job.urn:  # Each has an error of its own.
            return ""
        return (
            f"the job {quote(job.name)} writes {quote(topic.parts.name)}, "
            f"and so does the job {quote(first.name)} of {escape(first_file)}"
        )


def _pair(file: str, dataset: Dataset, first_file: str, first: Dataset) -> str:
    where = "" if first_file == file else f" of {escape(first_file)}"
    return f"{quote(dataset.parts.name)} and {quote(first.parts.name)}{where}"


def _written_facts(artifact: Artifact, dataset: Dataset) -> dict[str, object]:
    """A plain export also clears what it does not set, and a build leaves that alone."""
    if not dataset.is_declared:
        return {}
    facts = {
        "name": dataset.properties.get("name"),
        "description": dataset.description,
        "contract": dataset.contract,
        "instance": None if dataset.kind == "destination" else dataset.instance,
    }
    if not artifact.is_build:
        return facts
    return {fact: value for fact, value in {**facts, "schema": dataset.schema}.items() if value}

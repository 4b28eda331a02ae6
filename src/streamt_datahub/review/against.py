"""Compares a Pipeline's datasets with those that DataHub's own sources found."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.datahub.dump import Dumped
from streamt_datahub.datahub.entities import Json, member, schema_fields
from streamt_datahub.datahub.ids import decode, urn_of, with_instance
from streamt_datahub.datahub.read import MetadataFile
from streamt_datahub.model import Dataset, DatasetId, Pipeline
from streamt_datahub.review.lineage import columns_of, instance_of, is_build, possible_topics

# DataHub's UI drops these from a path such as [version=2.0].[type=long].amount before it matches.
_PATH_ANNOTATION = re.compile(r"\[[^\]]*\]\.")
# Far more than the clusters and fabrics that have one topic; it keeps the search linear.
_MOST_CANDIDATES = 50


class NearMiss(NamedTuple):
    """A dataset, and another that differs from it only in its fabric, instance or case."""

    dataset: Dataset
    other: Dataset
    # How the two names were split: each one's instance, and our topic.
    instance: str
    other_instance: str
    topic: str

    @property
    def differs(self) -> list[str]:
        differences = {
            "fabric": self.dataset.id.fabric != self.other.id.fabric,
            "instance": self.instance != self.other_instance,
            "case": self.other.id.name != with_instance(self.other_instance, self.topic),
        }
        return [part for part, differs in differences.items() if differs]


class TopicIndex:
    """Datasets by their platform, and each lower-case topic that their names may stand for."""

    def __init__(self, datasets: Iterable[Dataset]) -> None:
        self._by_topic: dict[tuple[str, str], list[tuple[Dataset, str]]] = {}
        self._by_name: dict[tuple[str, str], list[Dataset]] = {}
        for dataset in sorted(datasets, key=lambda each: urn_of(each.id)):
            self._by_name.setdefault(_key(dataset, dataset.id.name), []).append(dataset)
            for instance, topic in possible_topics(dataset).items():
                self._by_topic.setdefault(_key(dataset, topic), []).append((dataset, instance))

    def near_misses(
        self, dataset: Dataset, in_its_file: Container[DatasetId]
    ) -> Iterator[NearMiss]:
        for ours, topic in possible_topics(dataset).items():
            for other, theirs in self._by_topic.get(_key(dataset, topic), [])[:_MOST_CANDIDATES]:
                # Two guesses would pair orders.v1 with refunds.v1.
                if ours and theirs and instance_of(dataset) is instance_of(other) is None:
                    continue
                # A topic that the file has as well is a near miss of no other dataset.
                if other.id not in in_its_file:
                    yield NearMiss(dataset, other, ours, theirs, topic)
        for other in self._by_name.get(_key(dataset, dataset.id.name), [])[:_MOST_CANDIDATES]:
            yield NearMiss(dataset, other, "", "", dataset.id.name)


def _key(dataset: Dataset, name: str) -> tuple[str, str]:
    return dataset.id.platform, name.lower()


class Overwrite(NamedTuple):
    """The source's properties that an ingest erases or replaces, and ours that it adds."""

    dataset: Dataset
    erased: list[str]
    replaced: list[str]
    added: list[str]


class Undrawn(NamedTuple):
    """The columns that have an edge, and that no schema of their dataset will hold."""

    dataset: Dataset
    columns: list[str]
    has_schema: bool


class Comparison(NamedTuple):
    matched: list[Dataset]
    near_misses: list[NearMiss]
    not_found: list[Dataset]
    overwrites: list[Overwrite]
    replaced_schemas: list[Dataset]
    undrawn: list[Undrawn]
    # Virtual topics that only an edge names.
    hidden: list[Dataset]


class Dumps:
    """What DataHub holds, and what it will hold once the checked files are ingested."""

    def __init__(self, found: Mapping[DatasetId, Dumped], files: Sequence[MetadataFile]) -> None:
        self._found = found
        self._index = TopicIndex(each.dataset for each in found.values())
        self._platforms = {key.platform for key in found}
        # Of every dataset that will exist.
        self._schemas = schemas = {key: each.schema for key, each in found.items()}
        for file in files:
            for key, dataset in file.pipeline.datasets.items():
                if not dataset.is_edge_only:
                    schemas[key] = schema_fields(file.entity(key)) or schemas.get(key, [])

    def compare(self, file: MetadataFile) -> Comparison:
        pipeline = file.pipeline
        datasets = [pipeline.datasets[key] for key in sorted(pipeline.datasets, key=urn_of)]
        virtual = [each for each in datasets if each.kind == "virtual topic"]
        hidden = [each for each in virtual if each.id not in self._schemas]
        undrawn = list(self._undrawn(pipeline)) if is_build(pipeline) else []
        result = Comparison([], [], [], [], [], undrawn, hidden)
        # A dump of a warehouse says nothing of topics, but one that fits nothing must not pass.
        platforms = self._platforms & {each.id.platform for each in datasets} or {"kafka"}
        for dataset in (each for each in datasets if each.id.platform in platforms):
            if theirs := self._found.get(dataset.id):
                result.matched.append(dataset)
                overwrite = _overwrite(dataset, file, theirs.properties)
                if overwrite.erased or overwrite.replaced:
                    result.overwrites.append(overwrite)
                schema = schema_fields(file.entity(dataset.id))
                if schema and theirs.schema and schema != theirs.schema:
                    result.replaced_schemas.append(dataset)
            elif misses := list(self._index.near_misses(dataset, pipeline.datasets)):
                result.near_misses.append(min(misses, key=lambda miss: len(miss.differs)))
            else:
                result.not_found.append(dataset)
        return result

    def _undrawn(self, pipeline: Pipeline) -> Iterator[Undrawn]:
        with_edges: dict[DatasetId, set[str]] = {}
        for job in pipeline.jobs.values():
            for output, origins in columns_of(job).edges.items():
                for key, path in [output, *origins] if origins else []:
                    with_edges.setdefault(key, set()).add(path)
        for key in sorted(with_edges.keys() & pipeline.datasets.keys(), key=urn_of):
            schema = self._schemas.get(key, [])
            paths = {decode(member(field, "fieldPath", str)) for field in schema}
            paths |= {_PATH_ANNOTATION.sub("", path) for path in paths}
            if absent := sorted(path for path in with_edges[key] if decode(path) not in paths):
                yield Undrawn(pipeline.datasets[key], absent, bool(schema))


def _overwrite(dataset: Dataset, file: MetadataFile, properties: Json) -> Overwrite:
    if is_build(file.pipeline):  # Its patch erases nothing.
        has_another = member(properties, "description", str) not in ("", dataset.description)
        is_replaced = dataset.description and has_another
        return Overwrite(dataset, [], ["description"] if is_replaced else [], [])
    ours = _flattened(file.entity(dataset.id).aspects.get("datasetProperties", {}))
    theirs = _flattened(properties) if ours else {}
    return Overwrite(
        dataset,
        erased=sorted(key for key, _ in theirs.keys() - ours.keys()),
        replaced=sorted(key[0] for key in theirs.keys() & ours.keys() if theirs[key] != ours[key]),
        added=sorted(key for key, _ in ours.keys() - theirs.keys()),
    )


def _flattened(properties: Json) -> dict[tuple[str, bool], object]:
    """Every value that is set, by its name and whether it is a custom property."""
    fields = {key: value for key, value in properties.items() if value}
    custom = fields.pop("customProperties", {})
    return {
        **{(key, False): value for key, value in fields.items()},
        **{(key, True): value for key, value in custom.items()},
    }

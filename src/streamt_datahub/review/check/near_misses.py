"""Finds a dataset under another fabric, instance or case."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Dataset
from streamt_datahub.artifact.urns import with_instance

# Far more than the clusters and fabrics that have one topic; it keeps the search linear.
_MOST_CANDIDATES = 50


class NearMiss(NamedTuple):
    dataset: Dataset
    other: Dataset
    # How the two names were split: each one's instance, and our topic.
    instance: str
    other_instance: str
    topic: str

    @property
    def differs(self) -> list[str]:
        differences = {
            "fabric": self.dataset.parts.fabric != self.other.parts.fabric,
            "instance": self.instance != self.other_instance,
            "case": self.other.parts.name != with_instance(self.other_instance, self.topic),
        }
        return [part for part, differs in differences.items() if differs]


class TopicIndex:
    """Datasets by their platform, and each lower-case topic that their names may stand for."""

    def __init__(self, datasets: Iterable[Dataset]) -> None:
        self._by_topic: dict[tuple[str, str], list[tuple[Dataset, str]]] = {}
        self._by_name: dict[tuple[str, str], list[Dataset]] = {}
        for dataset in sorted(datasets, key=lambda each: each.urn):
            self._by_name.setdefault(_key(dataset, dataset.parts.name), []).append(dataset)
            for instance, topic in dataset.possible_topics.items():
                self._by_topic.setdefault(_key(dataset, topic), []).append((dataset, instance))

    def near_misses(self, dataset: Dataset, in_its_file: Container[str]) -> Iterator[NearMiss]:
        for ours, topic in dataset.possible_topics.items():
            for other, theirs in self._by_topic.get(_key(dataset, topic), [])[:_MOST_CANDIDATES]:
                # Two guesses would pair orders.v1 with refunds.v1.
                if ours and theirs and dataset.instance is None and other.instance is None:
                    continue
                # A topic that the file has as well is a near miss of no other dataset.
                if other.urn not in in_its_file:
                    yield NearMiss(dataset, other, ours, theirs, topic)
        for other in self._by_name.get(_key(dataset, dataset.parts.name), [])[:_MOST_CANDIDATES]:
            yield NearMiss(dataset, other, "", "", dataset.parts.name)


def _key(dataset: Dataset, name: str) -> tuple[str, str]:
    return dataset.parts.platform, name.lower()

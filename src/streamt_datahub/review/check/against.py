"""Compares an export's Kafka datasets with those that DataHub's Kafka source found."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.records import Json
from streamt_datahub.artifact.urns import with_instance
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.text import escape, quote
from streamt_datahub.base.wording import listing
from streamt_datahub.review.check.findings import review_finding

# Far more than the clusters and fabrics that one dump covers; it keeps the search linear.
_MOST_CANDIDATES = 50


class NearMiss(NamedTuple):
    urn: str
    dump_urn: str
    # What differs (fabric, instance or case), and how to fix that.
    fixes: dict[str, str]


class Overwrite(NamedTuple):
    """The source's properties that an ingest erases or replaces, and ours that it adds."""

    urn: str
    erased: list[str]
    replaced: list[str]
    added: list[str]


class Comparison(NamedTuple):
    matched: list[str]
    near_misses: list[NearMiss]
    not_found: list[str]
    overwrites: list[Overwrite]


class Dump:
    """A dump, indexed by each lower-case topic that its names may stand for."""

    def __init__(self, topics: Mapping[str, Dataset]) -> None:
        self._topics = topics
        self._by_topic: dict[str, list[tuple[Dataset, str]]] = {}
        self._by_name: dict[str, list[Dataset]] = {}
        for _, crawled in sorted(topics.items()):
            self._by_name.setdefault(crawled.parts.name.lower(), []).append(crawled)
            for instance, topic in crawled.possible_topics.items():
                self._by_topic.setdefault(topic.lower(), []).append((crawled, instance))

    def compare(self, artifact: Artifact) -> Comparison:
        result = Comparison([], [], [], [])
        for urn, dataset in sorted(artifact.datasets.items()):
            if dataset.parts.platform != "kafka":
                continue
            if urn in self._topics:
                result.matched.append(urn)
                overwrite = _overwrite(dataset, self._topics[urn])
                if overwrite.erased or overwrite.replaced:
                    result.overwrites.append(overwrite)
            elif misses := list(self._near_misses(dataset, artifact)):
                result.near_misses.append(min(misses, key=lambda miss: len(miss.fixes)))
            else:
                result.not_found.append(urn)
        return result

    def _near_misses(self, dataset: Dataset, artifact: Artifact) -> Iterator[NearMiss]:
        for ours, topic in dataset.possible_topics.items():
            for crawled, theirs in self._by_topic.get(topic.lower(), [])[:_MOST_CANDIDATES]:
                # Two guesses would pair orders.v1 with refunds.v1.
                if ours and theirs and dataset.instance is None and crawled.instance is None:
                    continue
                # A topic that the file has as well is a near miss of no other dataset.
                if crawled.urn not in artifact.datasets:
                    yield _near_miss(dataset, ours, crawled, theirs, topic)
        for crawled in self._by_name.get(dataset.parts.name.lower(), [])[:_MOST_CANDIDATES]:
            yield _near_miss(dataset, "", crawled, "", dataset.parts.name)


def _near_miss(
    dataset: Dataset, our_instance: str, crawled: Dataset, their_instance: str, topic: str
) -> NearMiss:
    fixes = {}
    if crawled.parts.fabric != dataset.parts.fabric:
        fixes["fabric"] = f"export with --fabric {escape(crawled.parts.fabric)}"
    if their_instance != our_instance:
        option = f"--{'gateway' if dataset.is_virtual else 'kafka'}-platform-instance"
        fixes["instance"] = (
            f"export with {option} {escape(their_instance)}"
            if their_instance
            else f"export without {option}"
        )
        if dataset.instance is None and our_instance:  # A jobs-only file does not record it.
            fixes["instance"] += f", unless {quote(our_instance)} is only the start of the topic"
        if dataset.is_virtual and not their_instance:
            fixes["instance"] = f"give the Kafka source the platform_instance of {option}"
    if crawled.parts.name != with_instance(their_instance, topic):
        fixes["case"] = "spell the topic in the project as the dump does"
        if crawled.parts.name == crawled.parts.name.lower():
            fixes["case"] = (
                "set convert_urns_to_lowercase: false in the Kafka source or, if it is off, "
                + fixes["case"]
            )
    return NearMiss(dataset.urn, crawled.urn, fixes)


def _overwrite(dataset: Dataset, crawled: Dataset) -> Overwrite:
    ours = _flattened(dataset.properties)
    theirs = _flattened(crawled.properties) if ours else {}
    return Overwrite(
        dataset.urn,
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


def comparison_findings(comparison: Comparison, artifact: Artifact) -> Iterator[Diagnostic]:
    for urn, dump_urn, fixes in comparison.near_misses:
        message = (
            f"{escape(urn)} misses the Kafka source's {escape(dump_urn)} "
            f"by its {listing(list(fixes))}"
        )
        position = artifact.datasets[urn].position
        yield review_finding("near-miss", position, message, "; ".join(fixes.values()))
    for overwrite in comparison.overwrites:
        position = artifact.datasets[overwrite.urn].position
        yield review_finding("overwrites-properties", position, _overwrite_message(overwrite))
    if comparison.not_found and not comparison.matched and not comparison.near_misses:
        yield review_finding("no-match", "$", "the dump has none of this file's Kafka datasets")


def _overwrite_message(overwrite: Overwrite) -> str:
    effects = [
        f"{verb} {listing([quote(name) for name in names])}"
        for verb, names in (("erase", overwrite.erased), ("replace", overwrite.replaced))
        if names
    ]
    message = f"an ingest would {', and '.join(effects)}, which the Kafka source wrote"
    if overwrite.added:
        message += f"; its next run would erase {listing(list(map(quote, overwrite.added)))}"
    return message

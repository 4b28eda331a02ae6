"""Compares a file's datasets with those that DataHub's own sources found."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.records import Json, member
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import escape, listing, quote, some_names
from streamt_datahub.datahub.validate.grammar import spells
from streamt_datahub.review.check.advice import Adviser
from streamt_datahub.review.check.findings import review_finding
from streamt_datahub.review.check.near_misses import NearMiss, TopicIndex

# DataHub's UI drops these from a path such as [version=2.0].[type=long].amount before it matches.
_PATH_ANNOTATION = re.compile(r"\[[^\]]*\]\.")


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

    def __init__(self, found: dict[str, Dataset], artifacts: Sequence[Artifact]) -> None:
        self._found = found
        self._index = TopicIndex(found.values())
        self._platforms = {dataset.parts.platform for dataset in found.values()}
        ours = [each for file in artifacts for each in file.datasets.values() if each.is_declared]
        self._existing = {*found, *(dataset.urn for dataset in ours)}
        self._schemas = {each.urn: each.schema for each in [*found.values(), *ours] if each.schema}

    def compare(self, artifact: Artifact) -> Comparison:
        datasets = [dataset for _, dataset in sorted(artifact.datasets.items())]
        hidden = [each for each in datasets if each.is_virtual and each.urn not in self._existing]
        result = Comparison([], [], [], [], [], list(self._undrawn(artifact)), hidden)
        # A dump of a warehouse says nothing of topics, but one that fits nothing must not pass.
        platforms = self._platforms & {each.parts.platform for each in datasets} or {"kafka"}
        for dataset in (each for each in datasets if each.parts.platform in platforms):
            if theirs := self._found.get(dataset.urn):
                result.matched.append(dataset)
                overwrite = _overwrite(dataset, theirs, artifact.is_build)
                if overwrite.erased or overwrite.replaced:
                    result.overwrites.append(overwrite)
                if dataset.schema and theirs.schema and dataset.schema != theirs.schema:
                    result.replaced_schemas.append(dataset)
            elif misses := list(self._index.near_misses(dataset, artifact.datasets)):
                result.near_misses.append(min(misses, key=lambda miss: len(miss.differs)))
            else:
                result.not_found.append(dataset)
        return result

    def _undrawn(self, artifact: Artifact) -> Iterator[Undrawn]:
        with_edges: dict[str, set[str]] = {}
        for job in artifact.jobs.values():
            for output, origins in job.columns.origins.items():
                for urn, column in [output, *origins] if origins else []:
                    with_edges.setdefault(urn, set()).add(column)
        for urn in sorted(with_edges.keys() & artifact.datasets.keys()):
            paths = _field_paths(self._schemas.get(urn, []))
            absent = sorted(with_edges[urn] - paths)
            if absent := [
                c for c in absent if "%" not in c or not any(spells(c, p) for p in paths)
            ]:
                yield Undrawn(artifact.datasets[urn], absent, urn in self._schemas)


def _field_paths(schema: list[Any]) -> set[str]:
    paths = {member(field, "fieldPath", str) for field in schema}
    return paths | {_PATH_ANNOTATION.sub("", path) for path in paths}


def _overwrite(dataset: Dataset, found: Dataset, is_build: bool) -> Overwrite:
    if is_build:  # Its patch erases nothing.
        is_replaced = dataset.description and found.description not in (None, dataset.description)
        return Overwrite(dataset, [], ["description"] if is_replaced else [], [])
    ours = _flattened(dataset.properties)
    theirs = _flattened(found.properties) if ours else {}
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


def comparison_findings(comparison: Comparison, artifact: Artifact) -> Iterator[Diagnostic]:
    matched, near_misses, not_found = comparison[:3]
    adviser = Adviser(artifact, matched, near_misses, not_found)
    for miss in near_misses:
        source = "Kafka source" if miss.other.parts.platform == "kafka" else "dump"
        message = (
            f"{escape(miss.dataset.urn)} misses the {source}'s {escape(miss.other.urn)} "
            f"by its {listing(miss.differs)}"
        )
        yield review_finding("near-miss", miss.dataset.position, message, adviser.fix(miss))
    for overwrite in comparison.overwrites:
        position = overwrite.dataset.position
        yield review_finding("overwrites-properties", position, _overwrite_message(overwrite))
    for dataset in comparison.replaced_schemas:
        message = f"an ingest would replace the schema that the dump has for {quote(dataset.topic)}"
        yield review_finding("overwrites-schema", dataset.position, message)
    for dataset, columns, has_schema in comparison.undrawn:
        cause = "its schema lacks them" if has_schema else "no dump or file gives it a schema"
        message = (
            f"DataHub will not draw the column edges of {some_names(columns)} "
            f"in {quote(dataset.topic)}, since {cause}"
        )
        yield review_finding("undrawn-columns", dataset.position, message)
    for dataset in comparison.hidden:
        message = (
            f"no dump or file has the virtual topic {quote(dataset.topic)}, "
            "and DataHub hides the edges to a dataset that nothing writes"
        )
        yield review_finding("hidden-edge", dataset.position, message)
    found = {each.parts.platform for each in [*matched, *(miss.dataset for miss in near_misses)]}
    if "kafka" not in found and any(each.parts.platform == "kafka" for each in not_found):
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

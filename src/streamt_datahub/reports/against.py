"""Words what `check --against` found, and advises on each near miss."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamt_datahub.base.text import count, escape, listing, quote, some_names
from streamt_datahub.datahub.ids import urn_of, with_instance
from streamt_datahub.model import Dataset, Pipeline
from streamt_datahub.reports.layout import Json
from streamt_datahub.review.against import Comparison, NearMiss, Overwrite
from streamt_datahub.review.lineage import instance_of

_Setting = tuple[str | None, ...]


class Worded(NamedTuple):
    """A finding about a dataset, or about a whole file. With no fix, its code's own applies."""

    code: str
    dataset: Dataset | None
    message: str
    fix: str = ""


def comparison_findings(comparison: Comparison, pipeline: Pipeline) -> Iterator[Worded]:
    matched, near_misses, not_found = comparison[:3]
    adviser = _Adviser(pipeline, matched, near_misses, not_found)
    for miss in near_misses:
        source = "Kafka source" if miss.other.id.platform == "kafka" else "dump"
        message = (
            f"{escape(urn_of(miss.dataset.id))} misses the {source}'s "
            f"{escape(urn_of(miss.other.id))} by its {listing(miss.differs)}"
        )
        yield Worded("near-miss", miss.dataset, message, adviser.fix(miss))
    for overwrite in comparison.overwrites:
        yield Worded("overwrites-properties", overwrite.dataset, _overwrite_message(overwrite))
    for dataset in comparison.replaced_schemas:
        topic = quote(dataset.physical_name)
        message = f"an ingest would replace the schema that the dump has for {topic}"
        yield Worded("overwrites-schema", dataset, message)
    for dataset, columns, has_schema in comparison.undrawn:
        cause = "its schema lacks them" if has_schema else "no dump or file gives it a schema"
        message = (
            f"DataHub will not draw the column edges of {some_names(columns)} "
            f"in {quote(dataset.physical_name)}, since {cause}"
        )
        yield Worded("undrawn-columns", dataset, message)
    for dataset in comparison.hidden:
        message = (
            f"no dump or file has the virtual topic {quote(dataset.physical_name)}, "
            "and DataHub hides the edges to a dataset that nothing writes"
        )
        yield Worded("hidden-edge", dataset, message)
    found = {each.id.platform for each in [*matched, *(miss.dataset for miss in near_misses)]}
    if "kafka" not in found and any(each.id.platform == "kafka" for each in not_found):
        yield Worded("no-match", None, "the dump has none of this file's Kafka datasets")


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


def comparison_data(comparison: Comparison) -> Json:
    return {
        "matched": len(comparison.matched),
        "near_misses": [
            {
                "urn": urn_of(miss.dataset.id),
                "dump_urn": urn_of(miss.other.id),
                "differs": miss.differs,
            }
            for miss in comparison.near_misses
        ],
        "not_found": [urn_of(dataset.id) for dataset in comparison.not_found],
        "overwrites": [
            {
                "urn": urn_of(overwrite.dataset.id),
                "erased": overwrite.erased,
                "replaced": overwrite.replaced,
            }
            for overwrite in comparison.overwrites
        ],
        "replaced_schemas": [urn_of(dataset.id) for dataset in comparison.replaced_schemas],
        "undrawn_columns": [
            {"urn": urn_of(dataset.id), "columns": columns}
            for dataset, columns, _ in comparison.undrawn
        ],
    }


def comparison_lines(file: str, comparison: Comparison) -> Iterator[str]:
    matched, near_misses, not_found = comparison[:3]
    compared = [*matched, *(miss.dataset for miss in near_misses), *not_found]
    all_kafka = all(dataset.id.platform == "kafka" for dataset in compared)
    total = count(len(compared), "Kafka dataset" if all_kafka else "dataset")
    yield (
        f"{file}: against the dump: {len(matched):,} of {total} matched, "
        f"{count(len(near_misses), 'near miss', 'near misses')}, {len(not_found):,} not found"
    )
    for dataset in not_found:
        yield f"  not found: {escape(urn_of(dataset.id))}"


class _Adviser:
    """Says how to fix a near miss.

    An option or a key places many datasets at once. A change to one is advised only if it suits
    each of them that the dump has.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        matched: Sequence[Dataset],
        misses: Sequence[NearMiss],
        not_found: Sequence[Dataset],
    ) -> None:
        self._is_build = pipeline.origin != "plain export"
        topics = [each for each in pipeline.datasets.values() if each.kind == "topic"]
        self._has_clusters = len(set(map(instance_of, topics))) > 1
        self._partly_absent = set(map(_instance_setting, not_found))
        # The values that the dump calls for. None is the instance that a dataset has now.
        self._wanted: dict[_Setting, set[str | None]] = defaultdict(set)
        for miss in [*(NearMiss(each, each, "", "", each.id.name) for each in matched), *misses]:
            dataset, other = miss.dataset, miss.other
            instance = miss.other_instance if "instance" in miss.differs else None
            self._wanted[_instance_setting(dataset)].add(instance)
            # A destination's fabric is the file's, unless its platform has one.
            self._wanted["fabric", dataset.id.fabric].add(other.id.fabric)
            self._wanted["fabric", dataset.id.fabric, dataset.id.platform].add(other.id.fabric)
            if miss.topic != miss.topic.lower():
                self._wanted["case", dataset.id.platform].add("lower" if _is_lowered(miss) else "")

    def fix(self, miss: NearMiss) -> str:
        if miss.dataset.kind == "destination":
            return self._destination(miss)
        fixes = {"fabric": self._fabric, "instance": self._instance, "case": _case}
        return "; ".join(fixes[part](miss) for part in miss.differs)

    def _suits_all(self, *setting: str | None) -> bool:
        return len(self._wanted[setting]) == 1

    def _fabric(self, miss: NearMiss) -> str:
        fabric = escape(miss.other.id.fabric)
        if not self._suits_all("fabric", miss.dataset.id.fabric):
            has_one = "its topics have one" if self._is_build else "a file has one"
            other = ", and give a warehouse its own under `platforms`" if self._is_build else ""
            return (
                f"the dump has the file's datasets in several fabrics, and {has_one}; "
                f"check the `env` of each source{other}"
            )
        if self._is_build:
            return f"set fabric to {fabric} in datahub.yml"
        return f"export with --fabric {fabric}"

    def _instance(self, miss: NearMiss) -> str:
        dataset, instance = miss.dataset, escape(miss.other_instance)
        is_virtual = dataset.kind == "virtual topic"
        if is_virtual and not instance:
            setting = "gateway.instance" if self._is_build else "--gateway-platform-instance"
            return f"give the Kafka source the platform_instance of {setting}"
        alone = f"give the source a `cluster` that kafka.clusters maps to {instance or 'null'}"
        alone = alone if self._is_build else f"use `streamt-datahub build`, and {alone}"
        if not self._suits_all(*_instance_setting(dataset)):
            kept = "keep the instance, since the dump places other topics differently"
            return kept if is_virtual else f"{kept}; if this is a source's topic, {alone}"
        fix = self._change_of_instance("gateway" if is_virtual else "kafka", instance)
        if instance_of(dataset) is None and miss.instance:  # A jobs-only file does not record it.
            fix += f", unless {quote(miss.instance)} is only the start of the topic"
        if _instance_setting(dataset) in self._partly_absent and not is_virtual:
            return f"if the topics that were not found are on that cluster too, {fix}; else {alone}"
        return fix

    def _change_of_instance(self, transport: str, instance: str) -> str:
        if not self._is_build:
            option = f"--{transport}-platform-instance"
            return f"export with {option} {instance}" if instance else f"export without {option}"
        key = f"{transport}.instance"
        if self._has_clusters and transport == "kafka":
            key = "this cluster's instance (kafka.instance, or in kafka.clusters)"
        return (
            f"set {key} to {instance} in datahub.yml" if instance else f"unset {key} in datahub.yml"
        )

    def _destination(self, miss: NearMiss) -> str:
        platform, _, fabric = miss.dataset.id
        key, instance = f"platforms.{escape(platform)}", escape(miss.other_instance)
        changes = {
            "fabric": self._suits_all("fabric", fabric, platform)
            and f"set {key}.fabric to {escape(miss.other.id.fabric)}",
            "instance": self._suits_all(*_instance_setting(miss.dataset))
            and (f"set {key}.instance to {instance}" if instance else f"unset {key}.instance"),
            "case": _is_lowered(miss)
            and self._suits_all("case", platform)
            and f"set {key}.lowercase to true",
        }
        by_hand = "write the dump's URN for this sink under `sinks`"
        if all(needed := [changes[part] or "" for part in miss.differs]):
            return f"in datahub.yml, {' and '.join(needed)}, or {by_hand}"
        return f"in datahub.yml, {by_hand}"


def _instance_setting(dataset: Dataset) -> _Setting:
    """Datasets with the same value here get their instance from the same option or key."""
    instance = None if dataset.kind == "destination" else instance_of(dataset)
    return "instance", dataset.kind, dataset.id.platform, instance


def _is_lowered(miss: NearMiss) -> bool:
    return miss.other.id.name == with_instance(miss.other_instance, miss.topic.lower())


def _case(miss: NearMiss) -> str:
    respell = "spell the topic in the project as the dump does"
    if miss.other.id.name != miss.other.id.name.lower():
        return respell
    return f"set convert_urns_to_lowercase: false in the Kafka source or, if it is off, {respell}"

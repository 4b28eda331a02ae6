"""Says how to fix a near miss.

An option or a key places many datasets at once. A change to one is advised only if it suits each
of them that the dump has.
"""

from collections import defaultdict
from collections.abc import Sequence

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.artifact.urns import with_instance
from streamt_datahub.base.text import escape, quote
from streamt_datahub.review.check.near_misses import NearMiss

_Setting = tuple[str | None, ...]


class Adviser:
    def __init__(
        self,
        artifact: Artifact,
        matched: Sequence[Dataset],
        misses: Sequence[NearMiss],
        not_found: Sequence[Dataset],
    ) -> None:
        self._is_build = artifact.is_build
        topics = [each for each in artifact.datasets.values() if each.kind == "topic"]
        self._has_clusters = len({topic.instance for topic in topics}) > 1
        self._partly_absent = set(map(_instance_setting, not_found))
        # The values that the dump calls for. None is the instance that a dataset has now.
        self._wanted: dict[_Setting, set[str | None]] = defaultdict(set)
        for miss in [*(NearMiss(each, each, "", "", each.parts.name) for each in matched), *misses]:
            dataset, other = miss.dataset, miss.other
            instance = miss.other_instance if "instance" in miss.differs else None
            self._wanted[_instance_setting(dataset)].add(instance)
            # A destination's fabric is the file's, unless its platform has one.
            self._wanted["fabric", dataset.parts.fabric].add(other.parts.fabric)
            self._wanted["fabric", dataset.parts.fabric, dataset.parts.platform].add(
                other.parts.fabric
            )
            if miss.topic != miss.topic.lower():
                self._wanted["case", dataset.parts.platform].add(
                    "lower" if _is_lowered(miss) else ""
                )

    def fix(self, miss: NearMiss) -> str:
        if miss.dataset.kind == "destination":
            return self._destination(miss)
        fixes = {"fabric": self._fabric, "instance": self._instance, "case": _case}
        return "; ".join(fixes[part](miss) for part in miss.differs)

    def _suits_all(self, *setting: str | None) -> bool:
        return len(self._wanted[setting]) == 1

    def _fabric(self, miss: NearMiss) -> str:
        fabric = escape(miss.other.parts.fabric)
        if not self._suits_all("fabric", miss.dataset.parts.fabric):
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
        if dataset.is_virtual and not instance:
            setting = "gateway.instance" if self._is_build else "--gateway-platform-instance"
            return f"give the Kafka source the platform_instance of {setting}"
        alone = f"give the source a `cluster` that kafka.clusters maps to {instance or 'null'}"
        alone = alone if self._is_build else f"use `streamt datahub build`, and {alone}"
        if not self._suits_all(*_instance_setting(dataset)):
            kept = "keep the instance, since the dump places other topics differently"
            return kept if dataset.is_virtual else f"{kept}; if this is a source's topic, {alone}"
        fix = self._change_of_instance("gateway" if dataset.is_virtual else "kafka", instance)
        if dataset.instance is None and miss.instance:  # A jobs-only file does not record it.
            fix += f", unless {quote(miss.instance)} is only the start of the topic"
        if _instance_setting(dataset) in self._partly_absent and not dataset.is_virtual:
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
        platform, _, fabric = miss.dataset.parts
        key, instance = f"platforms.{escape(platform)}", escape(miss.other_instance)
        changes = {
            "fabric": self._suits_all("fabric", fabric, platform)
            and f"set {key}.fabric to {escape(miss.other.parts.fabric)}",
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
    instance = None if dataset.kind == "destination" else dataset.instance
    return "instance", dataset.kind, dataset.parts.platform, instance


def _is_lowered(miss: NearMiss) -> bool:
    return miss.other.parts.name == with_instance(miss.other_instance, miss.topic.lower())


def _case(miss: NearMiss) -> str:
    respell = "spell the topic in the project as the dump does"
    if miss.other.parts.name != miss.other.parts.name.lower():
        return respell
    return f"set convert_urns_to_lowercase: false in the Kafka source or, if it is off, {respell}"

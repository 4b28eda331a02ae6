"""Topics: a change of the partitions, the key or the retention that readers count on."""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.model import Dataset, TopicSettings
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.topic_readers import lasting_readers
from streamt_datahub.review.versions import Versions

_NEW_TOPIC = "or write a new topic and move the readers to it"
_DURATIONS = {"day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000}

FEWER_PARTITIONS = Rule(
    "fewer-partitions",
    meaning="A model's topic has fewer partitions than before. Kafka cannot take partitions away, "
    "so streamt refuses to apply the change. A topic that gives no number has that of "
    "`defaults.topic`, or else 1.",
    fix="keep the number of partitions, or give the model a topic of a new name",
    wording=Wording("{dataset} goes from {old} partitions to {new}, which Kafka cannot do"),
    in_diff="breaks",
)
MORE_PARTITIONS = Rule(
    "more-partitions",
    meaning="A topic whose records have keys gains partitions. The later records of a key then go "
    "to another partition than its earlier ones, so they may be read out of order, and compaction "
    "no longer removes the earlier ones. A topic has keys if it has a `key` or a `primary_key`, "
    "or is compacted.",
    fix=f"let the readers catch up before the change, {_NEW_TOPIC}",
    wording=Wording(
        "{dataset} goes from {old} to {new} partitions, which moves its keys",
        "may get a key's records out of order",
    ),
    in_diff="may break",
)
CHANGED_KEY = Rule(
    "changed-key",
    meaning="A model has another `primary_key`, or without one another `key`. Its readers may "
    "store, join or order records by their key.",
    fix=f"agree on the new key with the topic's readers, {_NEW_TOPIC}",
    wording=Wording("{dataset} has another key", "may count on the old one"),
    in_diff="may break",
    variants={
        "gained": Wording("{dataset} now has a key", "may not expect one"),
        "lost": Wording("{dataset} no longer has a key", "may count on it"),
    },
)
APPEND_TO_UPSERT = Rule(
    "append-to-upsert",
    meaning="A model's `flink.changelog_mode` becomes `upsert`. A record then replaces the last "
    "one of its key, and one without a value deletes it. A reader that takes each record for an "
    "event counts it twice. Every Flink job that streamt deploys reads in that way.",
    fix=f"make sure that each reader handles updates and deletions, {_NEW_TOPIC}",
    wording=Wording(
        "{dataset} now holds updates and deletions", "may take each of them for a new record"
    ),
    in_diff="may break",
)
CHANGED_CLEANUP = Rule(
    "changed-cleanup-policy",
    meaning="A topic has another `cleanup.policy`. With `compact` it keeps only the last record of "
    "each key, and with `delete` it loses records as they age. One that is not set is taken to be "
    "Kafka's default, `delete`.",
    fix="make sure that no reader needs the records which the topic will no longer keep",
    wording=Wording(
        "the cleanup policy of {dataset} goes from {old} to {new}", "may count on the old one"
    ),
    in_diff="may break",
)
SHORTER_RETENTION = Rule(
    "shorter-retention",
    meaning="A topic that deletes old records has a lower `retention.ms` or `retention.bytes`. "
    "One that is not set is taken to be Kafka's default: 7 days, and no limit of size.",
    fix="make sure that no reader lags or replays further back than the topic will reach",
    wording=Wording(
        "the retention of {dataset} falls from {old} to {new}",
        "loses records if it lags or replays",
    ),
    in_diff="may break",
)
UNREADABLE_SETTING = Rule(
    "unreadable-setting",
    meaning="A topic's `partitions`, `retention.ms`, `retention.bytes` or `cleanup.policy` has "
    "changed, and its old or new value is none that Kafka takes, so the two cannot be compared.",
    fix="write a whole number, or for cleanup.policy compact, delete or both; or compare the "
    "values yourself and accept this finding",
    wording=Wording(
        "{setting} of {dataset} was not checked, since its {side} value cannot be read"
    ),
    in_diff="not checked",
)


class _Change(NamedTuple):
    topic: Dataset
    old: TopicSettings
    new: TopicSettings
    old_key: tuple[str, ...]
    new_key: tuple[str, ...]

    def finding(self, rule: Rule, setting: str, **facts: Fact) -> Finding:
        """About the model itself, at the setting's line if it is still there."""
        place = self.new.places.get(setting)
        return Finding(rule, self.topic, self.topic, facts=facts, place=place)


def changed_settings(versions: Versions) -> Iterator[Finding]:
    for change in _changes(versions):
        yield from _unreadable(change)
        yield from _fewer_partitions(change)
        for found in (*_of_keys(change), *_of_retention(change)):
            project = versions.after.declaring_project(change.topic)
            for reader in lasting_readers(versions, change.topic.id):
                is_near = project is not None and project.id == reader.id.project
                yield found._replace(reader=reader, place=found.place if is_near else None)


def _changes(versions: Versions) -> Iterator[_Change]:
    """A topic of a new name is a new topic, whatever its model had before."""
    for project in versions.after.pipelines:
        for key, topic in project.datasets.items():
            if topic.settings is None:
                continue
            for old in versions.earlier_view(key, project), versions.before.datasets.get(key):
                if old and old.settings and old.physical_name == topic.physical_name:
                    keys = _key(old, old.settings), _key(topic, topic.settings)
                    yield _Change(topic, old.settings, topic.settings, *keys)
                    break


def _key(topic: Dataset, settings: TopicSettings) -> tuple[str, ...]:
    return topic.primary_key or ((settings.key,) if settings.key else ())


def _unreadable(change: _Change) -> Iterator[Finding]:
    old, new = change.old.unreadable, change.new.unreadable
    for setting in sorted({*old, *new}):
        if old.get(setting) != new.get(setting):
            side = OwnWords("new" if setting in new else "old")
            found = change.finding(UNREADABLE_SETTING, setting, side=side)
            facts = {**found.facts, "setting": OwnWords(setting)}
            yield found._replace(facts=facts, detail=setting)


def _fewer_partitions(change: _Change) -> Iterator[Finding]:
    old, new = change.old.partitions, change.new.partitions
    if old is not None and new is not None and new < old and not change.new.is_external:
        yield change.finding(FEWER_PARTITIONS, "partitions", old=old, new=new)


def _of_keys(change: _Change) -> Iterator[Finding]:
    """At most one finding, since an upsert brings a key, and a new key moves records anyway."""
    old, new = change.old, change.new
    if new.is_upsert and not old.is_upsert:
        yield change.finding(APPEND_TO_UPSERT, "changelog_mode")
    elif change.old_key != change.new_key:
        variant = "lost" if not change.new_key else "" if change.old_key else "gained"
        setting = "primary_key" if change.topic.primary_key else "key"
        yield change.finding(CHANGED_KEY, setting)._replace(variant=variant)
    elif old.partitions and new.partitions and new.partitions > old.partitions:
        has_keys = change.old_key or "compact" in (old.cleanup_policy or ())
        if has_keys and not new.is_external:
            yield change.finding(
                MORE_PARTITIONS, "partitions", old=old.partitions, new=new.partitions
            )


def _of_retention(change: _Change) -> Iterator[Finding]:
    old, new = change.old, change.new
    if old.cleanup_policy and new.cleanup_policy and old.cleanup_policy != new.cleanup_policy:
        was, now = (",".join(sorted(each)) for each in (old.cleanup_policy, new.cleanup_policy))
        yield change.finding(CHANGED_CLEANUP, "cleanup.policy", old=was, new=now)
    # A topic that is only compacted keeps its records, whatever its retention.
    if any(each.cleanup_policy == frozenset({"compact"}) for each in (old, new)):
        return
    for setting, had, has, worded in (
        ("retention.ms", old.retention_ms, new.retention_ms, _duration),
        ("retention.bytes", old.retention_bytes, new.retention_bytes, _size),
    ):
        if had is not None and has is not None and has >= 0 and (had < 0 or has < had):
            was, now = (OwnWords(worded(n) if n >= 0 else "no limit") for n in (had, has))
            found = change.finding(SHORTER_RETENTION, setting, old=was, new=now)
            yield found._replace(detail=setting)


def _duration(milliseconds: int) -> str:
    for unit, length in _DURATIONS.items():
        count, rest = divmod(milliseconds, length)
        if count and not rest:
            return f"{count:,} {unit}{'' if count == 1 else 's'}"
    return f"{milliseconds:,} ms"


def _size(size: int) -> str:
    return f"{size:,} bytes a partition"


IN_ONE_VERSION = ()
BETWEEN_VERSIONS = (changed_settings,)

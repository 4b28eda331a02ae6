"""Reads the settings of a model's topic that its readers depend on, with streamt's defaults."""

import re
from typing import Any

from streamt_datahub.base.errors import Place
from streamt_datahub.documents.digests import digest_of
from streamt_datahub.documents.fields import Fields, value_at
from streamt_datahub.documents.yaml_reader import Node
from streamt_datahub.model import TopicSettings

# With a leading zero, YAML reads a number as octal unless it is quoted.
_WHOLE_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9_]{0,30})(?:\.0*)?")
_POLICIES = {"compact", "delete"}
_KEYS = {"advanced", "flink", "key", "ownership", "primary_key", "topic"}
_DEFAULTS = TopicSettings()


def read_topic_settings(model: Fields, top: Fields) -> TopicSettings:
    """`top` is the project file. No value is refused: one that we cannot read has a digest."""
    if _KEYS.isdisjoint(model.members) and "defaults" not in top.members:
        return _DEFAULTS
    blocks = (model.members, value_at(model.members, "advanced"))
    places: dict[str, Place] = {}
    unreadable: dict[str, bytes] = {}

    def node_at(*path: str) -> Node | None:
        """The model's own value, or else that under `advanced`."""
        node = next(filter(None, (_node_at(block, *path) for block in blocks)), None)
        if node:
            places[path[-1]] = node.place(model.file)
        return node

    def number(key: str, node: Node | None, default: int) -> int | None:
        if node is None:
            return default
        if (found := _whole_number(node)) is None:
            unreadable[key] = digest_of(node)
        return found

    partitions = node_at("topic", "partitions")
    if partitions is None or _whole_number(partitions) == 0:
        defaults = value_at(top.members, "defaults")
        has_own = value_at(defaults, "topic") is not None
        holder = defaults if has_own else value_at(defaults, "models")
        if partitions := _node_at(holder, "topic", "partitions"):
            places["partitions"] = partitions.place(top.file)
    policy = node_at("topic", "config", "cleanup.policy")
    cleanup = _cleanup_policy(policy) if policy else _DEFAULTS.cleanup_policy
    if policy and cleanup is None:
        unreadable["cleanup.policy"] = digest_of(policy)
    retention_ms, retention_bytes = (
        number(key, node_at("topic", "config", key), default or 0)
        for key, default in (
            ("retention.ms", _DEFAULTS.retention_ms),
            ("retention.bytes", _DEFAULTS.retention_bytes),
        )
    )
    node_at("primary_key")
    return TopicSettings(
        number("partitions", partitions, 1),
        cleanup,
        retention_ms,
        retention_bytes,
        _text(node_at("key")) or None,
        _text(node_at("flink", "changelog_mode")) == "upsert",
        value_at(model.members, "ownership", "mode") == "external",
        places,
        unreadable,
    )


def _node_at(members: Any, *path: str) -> Node | None:
    holder = value_at(members, *path[:-1])
    node = holder.get(path[-1]) if type(holder) is dict else None
    return node if node and node.value is not None else None


def _text(node: Node | None) -> str:
    return node.value.strip() if node and type(node.value) is str else ""


def _whole_number(node: Node) -> int | None:
    text = _text(node)
    return int(text.partition(".")[0].replace("_", "")) if _WHOLE_NUMBER.fullmatch(text) else None


def _cleanup_policy(node: Node) -> frozenset[str] | None:
    policies = frozenset(each.strip() for each in _text(node).split(","))
    return policies if policies <= _POLICIES else None

"""The keys of each mapping, and what counts as a misspelling of one."""

from typing import NamedTuple

_KNOWN_SLIPS = {"topic_name": "topic", "materialization": "materialized"}


class Keys(NamedTuple):
    """`read` can change the export. `known` adds those that are never looked into."""

    read: tuple[str, ...]
    known: frozenset[str]


def _keys(read: str, unread: str = "") -> Keys:
    return Keys(tuple(read.split()), frozenset(f"{read} {unread}".split()))


TOP = _keys(
    "apiVersion project runtime sources models exposures",
    "tests connections defaults rules lifecycle deployment_state udfs environments",
)
PROJECT = _keys("name description", "version")
SOURCE = _keys(
    "name topic description owner tags",
    "cluster schema ownership columns freshness event_time region",
)
MODEL = _keys(
    "name description sql macro params from materialized executor topic gateway contract owner "
    "tags advanced sink connector",
    "key columns primary_key ownership security ml_outputs flink flink_cluster connect_cluster "
    "access group version region",
)
ADVANCED = _keys("topic connector", "flink flink_cluster connect_cluster")
TOPIC = _keys("name", "partitions replication_factor config")
GATEWAY = _keys("virtual_topic")
VIRTUAL_TOPIC = _keys("name", "compression")
CONTRACT = _keys("enforced", "columns")
FROM_ENTRY = _keys("source ref")

EVERY_KEY = frozenset[str]().union(
    *(keys.known for keys in (TOP, PROJECT, SOURCE, MODEL, TOPIC, GATEWAY, CONTRACT, FROM_ENTRY))
)


def intended_key(unknown: str, candidates: tuple[str, ...]) -> str | None:
    """The key that was probably meant, if there is one."""
    typed = unknown.strip().lower()
    typed = _KNOWN_SLIPS.get(typed, typed)
    return next((key for key in candidates if _at_most_one_edit(typed, key.lower())), None)


def _at_most_one_edit(typed: str, key: str) -> bool:
    """An edit adds, drops or changes one letter, or swaps two neighbours."""
    while typed and key and typed[0] == key[0]:
        typed, key = typed[1:], key[1:]
    is_swap = typed[:2] == key[:2][::-1] and typed[2:] == key[2:]
    return is_swap or key in (typed[1:], key[:1] + typed, key[:1] + typed[1:])

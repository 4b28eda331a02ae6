"""The keys that a mapping may have, and what counts as a misspelling of one."""

from typing import NamedTuple

_KNOWN_MISSPELLINGS = {"topic_name": "topic", "materialization": "materialized"}


class Keys(NamedTuple):
    """`read` can change the export. `known` adds those that are never looked into."""

    read: tuple[str, ...]
    known: frozenset[str]


def keys_of(read: str, unread: str = "") -> Keys:
    return Keys(tuple(read.split()), frozenset(f"{read} {unread}".split()))


def intended_key(unknown: str, candidates: tuple[str, ...]) -> str | None:
    """The key that was probably meant, if there is one."""
    typed = unknown.strip().lower()
    typed = _KNOWN_MISSPELLINGS.get(typed, typed)
    for key in candidates:
        if abs(len(key) - len(typed)) <= 1 and _at_most_one_edit(typed, key.lower()):
            return key
    return None


def _at_most_one_edit(typed: str, key: str) -> bool:
    """An edit adds, drops or changes one letter, or swaps two neighbours."""
    while typed and key and typed[0] == key[0]:
        typed, key = typed[1:], key[1:]
    is_swap = typed[:2] == key[:2][::-1] and typed[2:] == key[2:]
    return is_swap or key in (typed[1:], key[:1] + typed, key[:1] + typed[1:])

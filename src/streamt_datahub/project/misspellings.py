"""Finds misspelt keys that the loader passes over, and whose absence could hide a finding."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from streamt_datahub.base.text import intended_key
from streamt_datahub.documents.yaml_reader import Node
from streamt_datahub.project import keys


class _Block(NamedTuple):
    known: frozenset[str]
    # The block under each key, or that of each entry of its list.
    inner: Mapping[str, "_Block"]


def _block(names: str | frozenset[str], **inner: _Block) -> _Block:
    known = frozenset(names.split()) if isinstance(names, str) else names
    return _Block(known.union(inner), inner)


_OWNERSHIP = _block("mode")
_FLINK = _block("changelog_mode")
_TOPIC = _block(keys.TOPIC.known, config=_block("cleanup.policy retention.ms retention.bytes"))
_SOURCE = _block(
    keys.SOURCE.known,
    schema=_block("format subject definition fields"),
    event_time=_block("column watermark"),
    ownership=_OWNERSHIP,
)
_MODEL = _block(
    keys.MODEL.known,
    topic=_TOPIC,
    flink=_FLINK,
    ownership=_OWNERSHIP,
    contract=_block(keys.CONTRACT.known),
    advanced=_block(keys.ADVANCED.known, topic=_TOPIC, flink=_FLINK),
    security=_block("classification policies"),
    sink=_block(keys.SINK.known),
    connector=_block(keys.CONNECTOR.known),
)
_TEST = _block("name model type", assertions=_block("", custom_sql=_block("detail_column")))
_DEFAULTS = _block("", topic=_TOPIC, models=_block("", topic=_TOPIC))
_BLOCKS = {
    "source": _SOURCE,
    "model": _MODEL,
    "exposure": _block("name type columns consumes depends_on produces"),
    "test": _TEST,
    "project": _block(keys.TOP.known, defaults=_DEFAULTS, udfs=_block("name return_type")),
}


def misspelt_keys(kind: str, members: Mapping[str, Node]) -> Iterator[tuple[str, Node]]:
    """Each key that is nearly a known key which its mapping lacks, with that key."""
    return _misspelt(_BLOCKS[kind], members)


def _misspelt(block: _Block, members: Mapping[str, Node]) -> Iterator[tuple[str, Node]]:
    for key, node in members.items():
        if key in block.inner:
            for each in node.value if type(node.value) is list else [node]:
                if type(each.value) is dict:
                    yield from _misspelt(block.inner[key], each.value)
        elif key not in block.known and (meant := _meant(key, block.known.difference(members))):
            yield meant, node


@lru_cache(maxsize=1024)
def _meant(typed: str, absent: frozenset[str]) -> str | None:
    """The key that is one letter away or, if it is long enough to tell, about two."""
    similar = [key for key in absent if len(key) >= 5 and abs(len(key) - len(typed)) <= 2]
    nearest = get_close_matches(typed.lower(), similar, n=1, cutoff=0.75)
    return intended_key(typed, tuple(sorted(absent))) or next(iter(nearest), None)

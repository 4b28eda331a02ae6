"""The reserved words and built-in functions of the oldest and the newest Flink that we judge by.

vocabulary.json is written by `python -m oracle.flink.vocabulary`, from Flink's own parser and
tables of functions.
"""

import json
from importlib import resources
from typing import NamedTuple


class Function(NamedTuple):
    # scalar, aggregate, table, or over for one that needs OVER.
    kind: str
    fewest: int
    # 99 stands for any number.
    most: int


ANY_NUMBER = 99

_VERSIONS = json.loads(resources.files(__package__).joinpath("vocabulary.json").read_bytes())
_OLDEST, _NEWEST = _VERSIONS.values()
# The parser turns these into functions of other names.
_SPELLINGS = {
    "CEILING": "CEIL",
    "JSON_ARRAYAGG": "JSON_ARRAYAGG_NULL_ON_NULL",
    "JSON_OBJECTAGG": "JSON_OBJECTAGG_NULL_ON_NULL",
    "TRANSLATE": "TRANSLATE3",
}


def _functions(listed: dict[str, str]) -> dict[str, Function]:
    found = {}
    for name, text in listed.items():
        kind, fewest, most = text.split()
        found[name] = Function(kind, int(fewest), int(most))
    return found | {name: found[other] for name, other in _SPELLINGS.items() if other in found}


RESERVED = frozenset([*_OLDEST["reserved"], *_NEWEST["reserved"]])
ALWAYS_RESERVED = frozenset(_OLDEST["reserved"]).intersection(_NEWEST["reserved"])
FUNCTIONS = _functions(_NEWEST["functions"])
OLDEST_FUNCTIONS = _functions(_OLDEST["functions"])

"""The five aspects: their exact keys, and what each may hold."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from operator import eq
from typing import Any

from streamt_datahub.base.text import quote

_STATUSES = [{}, {"streamt.contract.status": "declared"}, {"streamt.contract.status": "enforced"}]
_KINDS = [{"string": "flink"}, {"string": "gateway"}, {"string": "connect"}]
_SHOWN_KEYS = 5
_BARRED_IN_NAME = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]").search
_BARRED_IN_DESCRIPTION = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]").search


@dataclass(frozen=True, slots=True)
class Rule:
    holds: Callable[[Any], bool]
    expected: str


def _is_edge_list(edges: object) -> bool:
    if type(edges) is not list:
        return False
    for edge in edges:
        if type(edge) is not dict or len(edge) != 1 or type(edge.get("destinationUrn")) is not str:
            return False
    return True


TEXT = Rule(lambda value: type(value) is str, "text")
NAME = Rule(
    lambda value: type(value) is str and value.strip() != "" and not _BARRED_IN_NAME(value),
    "text that is not blank and has no control character or surrogate",
)
DESCRIPTION = Rule(
    lambda value: type(value) is str and value.strip() != "" and not _BARRED_IN_DESCRIPTION(value),
    "text that is not blank and has no surrogate, nor any control but tab, LF and CR",
)
EMPTY_LIST = Rule(partial(eq, []), "[]")
_EMPTY_OBJECT = Rule(partial(eq, {}), "{}")
EDGES = Rule(_is_edge_list, "an array of objects that hold only destinationUrn, as text")
_STATUS = Rule(_STATUSES.__contains__, "{}, or only streamt.contract.status: declared or enforced")
_KIND = Rule(_KINDS.__contains__, '{"string": KIND}, where KIND is flink, gateway or connect')

_INFO = {"name": NAME, "description": DESCRIPTION, "customProperties": _EMPTY_OBJECT}

# Entity types and their aspects, both in the order of a file. Only description is optional.
ASPECTS: dict[str, dict[str, dict[str, Rule]]] = {
    "dataFlow": {"dataFlowInfo": {**_INFO, "env": TEXT}},
    "dataset": {
        "datasetProperties": {**_INFO, "customProperties": _STATUS, "tags": EMPTY_LIST},
        "dataPlatformInstance": {"instance": TEXT, "platform": TEXT},
    },
    "dataJob": {
        "dataJobInfo": {**_INFO, "env": TEXT, "flowUrn": TEXT, "type": _KIND},
        "dataJobInputOutput": {
            "inputDatasetEdges": EDGES,
            "inputDatasets": EMPTY_LIST,
            "outputDatasetEdges": EDGES,
            "outputDatasets": EMPTY_LIST,
        },
    },
}


def keys_problem(value: object, allowed: Collection[str]) -> str | None:
    """Say how a value differs from an object with these keys, if it does."""
    if type(value) is not dict:
        return "must be an object"
    missing = [key for key in allowed if key not in value and key != "description"]
    extra = [quote(key) for key in value if key not in allowed]
    problems = [f"lacks {', '.join(missing)}"] if missing else []
    if extra:
        problems.append(f"may not hold {', '.join(extra[:_SHOWN_KEYS])}")
    return ", and ".join(problems) or None

"""A runtime that has no Gateway, in a file that seems to declare one."""

import re

from streamt_datahub.documents.fields import Fields, Nested, find_nested
from streamt_datahub.project import keys

_LOST = (
    "a Gateway seems to be declared outside runtime.conduktor.gateway, and is ignored, so virtual "
    "topics become Flink jobs; check the indentation and spelling of these three keys"
)
_PROJECT_FILE_BLOCKS = keys.TOP.known - {*keys.SECTIONS, "project", "environments"}
_JOINED = ("conduktor.gateway", "conduktor_gateway", "conduktor-gateway")
# A far misspelling of gateway, or one of its settings that stands beside it.
_GATEWAY_WORDS = r"(?i)^g|gateway|admin|proxy|virtual"


def warn_of_lost_gateway(top: Fields, is_environment: bool) -> bool:
    """Say whether there was anything to warn of."""
    wanted = {"conduktor", "gateway", *_JOINED}
    blocks = {key for key in top.members if not key.startswith("x-")}
    if is_environment:  # In the project file, unknown keys have their own warning.
        nested = [Nested(key, top.members[key], top.members, ()) for key in sorted(wanted & blocks)]
    else:
        nested, blocks = [], blocks & _PROJECT_FILE_BLOCKS
    lost = [each for each in nested + find_nested(top.members, blocks, wanted) if _is_lost(each)]
    for each in lost:
        top.warn(_LOST, each.node)
    return bool(lost)


def _is_lost(found: Nested) -> bool:
    value, path = found.node.value, found.path
    if found.key != "conduktor":  # Flink has an SQL gateway, and a cluster may have any name.
        is_near = path[:1] in ((), ("runtime",)) and not {"flink", "clusters"} & {*path}
        return value is not None and is_near and (type(value) is dict or path == ("runtime",))
    if type(value) is not dict:  # Indented alone, its line leaves what it held beside it.
        return value is None and "gateway" in found.siblings
    if path == ("runtime",):
        return any(key != "gateway" and re.search(_GATEWAY_WORDS, key) for key in value)
    return "gateway" in value

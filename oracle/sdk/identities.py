"""Raw parts to URNs by the SDK's constructors, and the specification's further refusals."""

import re
from collections.abc import Mapping
from typing import Any

from datahub.emitter.mce_builder import make_dataset_urn_with_platform_instance
from datahub.metadata.schema_classes import FabricTypeClass
from datahub.metadata.urns import DataFlowUrn, DataJobUrn, DataPlatformInstanceUrn, DataPlatformUrn
from datahub.utilities.urn_encoder import RESERVED_CHARS, UrnEncoder

# A `kind` and that kind's raw parts, as in a URN vector.
Identity = Mapping[str, Any]

FABRICS = frozenset(value for name, value in vars(FabricTypeClass).items() if name.isupper())
TEXT_PARTS = {
    "dataPlatform": ("platform",),
    "dataPlatformInstance": ("platform", "instance"),
    "dataset": ("platform", "instance", "name"),
    "dataFlow": ("flow_id",),
    "dataJob": ("flow_id", "job_id"),
}
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
SURROGATE = re.compile("[\ud800-\udfff]")

# The PDL's maxima, which the Python constructors do not enforce.
_ENCODED_LIMITS = {"platform": 25, "name": 210, "flow_id": 200, "job_id": 200}
_INSTANCE_URN_LIMIT = 100
_INSTANCE_URN_FRAME = len(DataPlatformInstanceUrn("p", "i").urn()) - len("pi")
_GROWTH = [(char, len(UrnEncoder.encode_char(char)) - 1) for char in RESERVED_CHARS]


def official_urn(identity: Identity) -> str:
    kind = identity["kind"]
    if kind == "dataset":
        platform, name, fabric = identity["platform"], identity["name"], identity["fabric"]
        return str(
            make_dataset_urn_with_platform_instance(platform, name, identity["instance"], fabric)
        )
    if kind == "dataPlatform":
        return str(DataPlatformUrn(identity["platform"]))
    if kind == "dataPlatformInstance":
        platform_urn = DataPlatformUrn(identity["platform"])
        return str(DataPlatformInstanceUrn(platform_urn, identity["instance"]))
    flow = DataFlowUrn("streamt", identity["flow_id"], identity["fabric"])
    return str(flow if kind == "dataFlow" else DataJobUrn(flow, identity["job_id"]))


def text_parts(identity: Identity) -> dict[str, str]:
    names = TEXT_PARTS[identity["kind"]]
    return {name: identity[name] for name in names if identity[name] is not None}


def refusals(identity: Identity) -> set[str]:
    """Every reason for which the specification bars this identity. The SDK accepts most of them."""
    parts = text_parts(identity)
    bare_ids = parts.get("platform", ""), parts.get("instance", "")
    joined = "".join(parts.values())
    faults = {
        "blank": not all(map(str.strip, parts.values())),
        "control": CONTROL.search(joined),
        "surrogate": SURROGATE.search(joined),
        "urn-prefix": bare_ids[0].startswith("urn:") or bare_ids[1].startswith("urn:"),
        "fabric": "fabric" in identity and identity["fabric"] not in FABRICS,
        "too-long": _too_long(parts),
    }
    return {reason for reason, found in faults.items() if found}


def _too_long(parts: Mapping[str, str]) -> bool:
    units = {name: _encoded_length(text) for name, text in parts.items()}
    if "instance" in units:
        if _INSTANCE_URN_FRAME + units["platform"] + units["instance"] > _INSTANCE_URN_LIMIT:
            return True
        instance = units.pop("instance")
        if "name" in units:
            units["name"] += instance + len(".")
    return any(length > _ENCODED_LIMITS[name] for name, length in units.items())


def _encoded_length(text: str) -> int:
    """In UTF-16 units, as Java counts. Much faster than encoding the text a second time."""
    length = len(text.encode("utf-16-le", "surrogatepass")) // 2
    for char, growth in _GROWTH:
        length += text.count(char) * growth
    return length

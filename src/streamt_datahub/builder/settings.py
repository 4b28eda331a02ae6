"""What datahub.yml decides, once it is checked and an environment is applied."""

from typing import Literal, NamedTuple

from streamt_datahub.base.diagnostic import Place
from streamt_datahub.mcp.options import Options
from streamt_datahub.mcp.urns import Namespace

# Which topics get a description or a schema from us.
Coverage = Literal["none", "models", "all"]
# What a label that no map lists becomes. None omits it.
LabelKind = Literal["tag", "corpGroup", "corpuser"]


class LabelRules(NamedTuple):
    default: LabelKind | None
    # A label's URN, or None to omit it.
    mapped: dict[str, str | None]


class Platform(NamedTuple):
    """Where destinations are derived. Without a fabric, they are in the flow's."""

    namespace: Namespace
    fabric: str | None
    lowercase: bool


class SinkEntry(NamedTuple):
    name: str
    urns: tuple[str, ...]
    location: str
    place: Place


class Settings(NamedTuple):
    catalog_id: str
    options: Options
    clusters: dict[str, Namespace] | None
    owners: LabelRules
    tags: LabelRules
    platforms: dict[str, Platform]
    sinks: list[SinkEntry]
    # Those of every environment, so that a wrong name shows before that one is built.
    all_sinks: list[SinkEntry]
    descriptions: Coverage
    schemas: Coverage
    column_lineage: bool


def covers(coverage: Coverage, is_source: bool) -> bool:
    return coverage == "all" or (coverage == "models" and not is_source)

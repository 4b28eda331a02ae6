"""The neutral snapshot of a compiled project: all that a renderer may know.

SQL, configuration, owners and tags never enter it, so no renderer can leak them.
"""

from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Place

Transport = Literal["kafka", "gateway"]
ContractStatus = Literal["declared", "enforced"]
ProcessKind = Literal["flink", "gateway", "connect", "kafka_streams"]  # The last in a build alone.


class CatalogDataset(NamedTuple):
    name: str
    transport: Transport
    physical_name: str
    description: str | None
    contract: ContractStatus | None
    location: str
    place: Place


class Process(NamedTuple):
    """A model's job.

    Reads the datasets named in `inputs` and, unless it is a sink, writes the one of its name.
    """

    name: str
    kind: ProcessKind
    description: str | None
    inputs: tuple[str, ...]
    location: str
    place: Place


class Catalog(NamedTuple):
    name: str
    description: str | None
    datasets: tuple[CatalogDataset, ...]
    processes: tuple[Process, ...]
    owned_locations: tuple[str, ...]
    tagged_locations: tuple[str, ...]
    exposure_count: int

"""Takes any URN apart, without judging it. Parts stay encoded, since decoding is ambiguous."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:([^,]+),(.+),([^,]+)\)")
_FLOW = re.compile(r"urn:li:dataFlow:\(streamt,([^,]+),([^,]+)\)")
# An instance that a file does not record is looked for among this many leading segments.
_INSTANCE_SEGMENTS = 4


class DatasetUrn(NamedTuple):
    platform: str
    # The instance, if there is one, then a dot and the topic or table.
    name: str
    fabric: str

    def __str__(self) -> str:
        return f"urn:li:dataset:(urn:li:dataPlatform:{self.platform},{self.name},{self.fabric})"


class FlowUrn(NamedTuple):
    catalog_id: str
    fabric: str


class Field(NamedTuple):
    dataset_urn: str
    column: str


def parse_dataset(urn: str) -> DatasetUrn | None:
    found = _DATASET.fullmatch(urn)
    return DatasetUrn(*found.groups()) if found else None


def parse_flow(urn: str) -> FlowUrn | None:
    found = _FLOW.fullmatch(urn)
    return FlowUrn(*found.groups()) if found else None


def parse_field(urn: str) -> Field:
    dataset_urn, _, column = urn.removeprefix("urn:li:schemaField:(")[:-1].rpartition(",")
    return Field(dataset_urn, column)


def entity_type(urn: str) -> str:
    return urn.removeprefix("urn:li:").partition(":")[0]


def bare_id(urn: str) -> str:
    """The name in the URN of a tag, a user or a group."""
    return urn.split(":", 3)[-1]


def instance_id(instance_urn: str) -> str:
    return instance_urn.partition(",")[2][:-1]


def with_instance(instance: str, topic: str) -> str:
    return f"{instance}.{topic}" if instance else topic


def without_instance(instance: str, name: str) -> str:
    return name[len(instance) + 1 :] if instance else name


def has_instance(instance: str, name: str) -> bool:
    """Case is ignored, since a source of DataHub's may lower the name and not the instance."""
    return not instance or name.lower().startswith(f"{instance.lower()}.")


def possible_instances(names: Sequence[str]) -> tuple[str, ...]:
    """Each instance that all these names may share, starting with "" for none."""
    segments = names[0].split(".")[:-1][:_INSTANCE_SEGMENTS]
    prefixes = (".".join(segments[:length]) for length in range(1, len(segments) + 1))
    return "", *(p for p in prefixes if p and all(name.startswith(f"{p}.") for name in names))

"""The caller's half of every identity, checked before the project is opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from streamt_datahub.base.errors import ExportError
from streamt_datahub.mcp import urns


class Label(NamedTuple):
    """How an error refers to an option: a flag of the command, or a key of a file."""

    location: str
    name: str


class Labels(NamedTuple):
    catalog_id: Label
    fabric: Label
    kafka_instance: Label
    gateway_platform: Label
    gateway_instance: Label
    # What to do about one topic name on two clusters.
    two_clusters_fix: str


class Options(NamedTuple):
    fabric: str
    flow_urn: str
    kafka: urns.Namespace
    gateway: urns.Namespace | None
    # Two different instance IDs that encode alike; a collision once both have a dataset.
    instances_collide: bool
    labels: Labels


def check_options(
    catalog_id: str | None,
    fabric: str | None,
    kafka_instance: str | None,
    gateway_platform: str | None,
    gateway_instance: str | None,
    labels: Labels,
) -> Options:
    if catalog_id is None:
        problem = "is required: a stable ID of your choice for this project's DataFlow"
        raise option_error(labels.catalog_id, problem)
    fabric = checked_fabric(fabric, labels.fabric)
    with reported_at(labels.catalog_id):
        flow_urn = urns.flow_urn(catalog_id, fabric)
    with reported_at(labels.kafka_instance):
        kafka = urns.namespace("kafka", kafka_instance)
    gateway = _gateway_namespace(gateway_platform, gateway_instance, labels)
    instances_collide = gateway == kafka and gateway_instance != kafka_instance
    return Options(fabric, flow_urn, kafka, gateway, instances_collide, labels)


def checked_fabric(fabric: str | None, label: Label) -> str:
    choices = ", ".join(urns.FABRICS)
    if fabric is None:
        raise option_error(label, f"is required: one of {choices}")
    if fabric not in urns.FABRICS:
        meant = fabric.strip().upper().replace("-", "_")
        hint = f"; did you mean {meant}?" if meant in urns.FABRICS else ""
        raise option_error(label, f"must be exactly one of {choices}{hint}")
    return fabric


def _gateway_namespace(
    platform: str | None, instance: str | None, labels: Labels
) -> urns.Namespace | None:
    if platform is None and instance is None:
        return None
    if platform is None or instance is None:
        problem = f"and {labels.gateway_instance.name} go together; give both or neither"
        raise option_error(labels.gateway_platform, problem)
    with reported_at(labels.gateway_platform):
        urns.platform_urn(platform)
    with reported_at(labels.gateway_instance):
        return urns.namespace(platform, instance)


@contextmanager
def reported_at(label: Label) -> Iterator[None]:
    """Report a part that cannot stand in a URN as a fault of this option."""
    try:
        yield
    except urns.UrnError as error:
        raise option_error(label, str(error)) from None


def option_error(label: Label, problem: str) -> ExportError:
    return ExportError(label.location, f"{label.name} {problem}")

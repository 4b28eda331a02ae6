"""The caller's half of every identity, checked before the project is opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from streamt_datahub.errors import ExportError
from streamt_datahub.mcp import urns


class Options(NamedTuple):
    fabric: str
    flow_urn: str
    kafka: urns.Namespace
    gateway: urns.Namespace | None
    # Two different instance IDs that encode alike; a collision once both have a dataset.
    instances_collide: bool


def check_options(
    catalog_id: str | None,
    fabric: str | None,
    kafka_instance: str | None,
    gateway_platform: str | None,
    gateway_instance: str | None,
) -> Options:
    if catalog_id is None:
        raise ExportError(
            "catalog_id",
            "--catalog-id is required: a stable ID of your choice for this project's DataFlow",
        )
    if fabric not in urns.FABRICS:
        raise ExportError("fabric", _fabric_problem(fabric))
    with _blaming("catalog_id", "--catalog-id"):
        flow_urn = urns.flow_urn(catalog_id, fabric)
    with _blaming("kafka_platform_instance", "--kafka-platform-instance"):
        kafka = urns.namespace("kafka", kafka_instance)
    gateway = _gateway_namespace(gateway_platform, gateway_instance)
    instances_collide = gateway == kafka and gateway_instance != kafka_instance
    return Options(fabric, flow_urn, kafka, gateway, instances_collide)


def _fabric_problem(fabric: str | None) -> str:
    choices = ", ".join(urns.FABRICS)
    if fabric is None:
        return f"--fabric is required: one of {choices}"
    problem = f"--fabric must be exactly one of {choices}"
    meant = fabric.strip().upper().replace("-", "_")
    return f"{problem}; did you mean {meant}?" if meant in urns.FABRICS else problem


def _gateway_namespace(platform: str | None, instance: str | None) -> urns.Namespace | None:
    if platform is None and instance is None:
        return None
    if platform is None or instance is None:
        raise ExportError(
            "gateway_platform",
            "--gateway-platform-id and --gateway-platform-instance go together; "
            "give both or neither",
        )
    with _blaming("gateway_platform", "--gateway-platform-id"):
        urns.platform_urn(platform)
    with _blaming("gateway_platform", "--gateway-platform-instance"):
        return urns.namespace(platform, instance)


@contextmanager
def _blaming(location: str, flag: str) -> Iterator[None]:
    try:
        yield
    except urns.UrnError as error:
        raise ExportError(location, f"{flag} {error}") from None

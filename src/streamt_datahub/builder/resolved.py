"""Everything about a project that is decided before its proposals are written."""

from typing import NamedTuple

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.builder.clusters import cluster_warnings, dataset_namespaces
from streamt_datahub.builder.destinations import find_destinations
from streamt_datahub.builder.labels import LabelUrns, resolve_labels
from streamt_datahub.builder.schemas import lost_classifications
from streamt_datahub.builder.settings import Settings
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import ColumnLineage, Details
from streamt_datahub.mcp.identities import datasets_by_urn
from streamt_datahub.mcp.urns import Namespace


class Resolved(NamedTuple):
    """The last three maps are by logical name."""

    details: Details
    settings: Settings
    columns: ColumnLineage
    labels: LabelUrns
    namespaces: dict[str, Namespace]
    urn_of: dict[str, str]
    destinations: dict[str, tuple[str, ...]]


def resolve(
    catalog: Catalog, details: Details, columns: ColumnLineage, settings: Settings
) -> tuple[Resolved, list[Diagnostic]]:
    namespaces = dataset_namespaces(catalog, details, settings)
    datasets = datasets_by_urn(catalog.datasets, namespaces, settings.options)
    urn_of = {dataset.name: urn for urn, dataset in datasets.items()}
    labels, label_warnings = resolve_labels(details, settings)
    destinations, sink_warnings = find_destinations(catalog, details, settings)
    resolved = Resolved(details, settings, columns, labels, namespaces, urn_of, destinations)
    return resolved, [
        *label_warnings,
        *sink_warnings,
        *cluster_warnings(details, namespaces),
        *lost_classifications(details, columns, labels, settings),
    ]

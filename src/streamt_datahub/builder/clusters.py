"""Gives each dataset its platform and instance, a source's by its cluster."""

from streamt_datahub.base.diagnostic import Diagnostic, general_warning
from streamt_datahub.base.errors import ExportError
from streamt_datahub.builder.settings import Settings
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Details
from streamt_datahub.mcp.identities import namespaces_by_name
from streamt_datahub.mcp.urns import Namespace

_IN_ENVIRONMENT = " (an environment with a kafka of its own needs clusters of its own)"
_UNLISTED = (
    "this source's cluster is not in kafka.clusters of datahub.yml; "
    f"add it with its platform instance, or with null if it has no instance{_IN_ENVIRONMENT}"
)
_SEVERAL = (
    "the sources name more than one cluster; "
    f"give each its platform instance in kafka.clusters of datahub.yml{_IN_ENVIRONMENT}"
)
_NAMED_NONE = (
    "the platform instance of this source's cluster is the text 'none'; "
    "for no instance, write null in kafka.clusters of datahub.yml"
)


def dataset_namespaces(
    catalog: Catalog, details: Details, settings: Settings
) -> dict[str, Namespace]:
    namespaces = namespaces_by_name(catalog.datasets, settings.options)
    # Sorted, so that the same source is reported whatever the order of declarations.
    named = sorted(
        (name, each.cluster) for name, each in details.declarations.items() if each.cluster
    )
    for name, cluster in named:
        if settings.clusters is None:
            problem = None if cluster == named[0][1] else _SEVERAL
        elif cluster in settings.clusters:
            namespaces[name], problem = settings.clusters[cluster], None
        else:
            problem = _UNLISTED
        if problem:
            source = details.declarations[name]
            raise ExportError(f"{source.location}/cluster", problem, (source.place,))
    return namespaces


def cluster_warnings(details: Details, namespaces: dict[str, Namespace]) -> list[Diagnostic]:
    """Other keys of datahub.yml take the word `none`, and here it is a name."""
    return [
        general_warning(f"{source.location}/cluster", _NAMED_NONE, source.place)
        for name, source in details.declarations.items()
        if source.cluster and namespaces[name].name_prefix.lower() == "none."
    ]

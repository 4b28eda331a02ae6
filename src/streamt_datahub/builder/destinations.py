"""Decides the datasets that each sink writes: as datahub.yml gives them, derived, or none."""

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.errors import error_at
from streamt_datahub.base.suggestions import did_you_mean
from streamt_datahub.base.text import quote
from streamt_datahub.builder.connectors import NotDerivedError, destination_names, platform_of
from streamt_datahub.builder.settings import Settings
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Details, Sink
from streamt_datahub.mcp.urns import UrnError, dataset_urn

_OMITTED = "W115_DATAHUB_SINK_OUTPUT_OMITTED"


def find_destinations(
    catalog: Catalog, details: Details, settings: Settings
) -> tuple[dict[str, tuple[str, ...]], list[Diagnostic]]:
    """Each sink's dataset URNs by its name, and a warning for each sink that gets none."""
    for name, _, location, place in settings.all_sinks:
        if name not in details.sinks:
            hint = did_you_mean(name, details.sinks) or "; remove the entry"
            problem = f"sinks lists {quote(name)}, which is no sink of the project{hint}"
            raise error_at(location, problem, place)
    destinations = {entry.name: entry.urns for entry in settings.sinks}
    raw_names: dict[str, str] = {}
    topic_of = {dataset.name: dataset.physical_name for dataset in catalog.datasets}
    warnings = []
    # Sorted, so that the same sink is reported whatever the order of declarations.
    for job in sorted(job for job in catalog.processes if job.kind == "connect"):
        if job.name in destinations:
            continue
        try:
            derived = _derive(
                details.sinks[job.name], [topic_of[name] for name in job.inputs], settings
            )
        except NotDerivedError as cause:
            derived = []
            message = (
                f"the sink has no destination, because {cause}; "
                "sinks in datahub.yml can give its URN, or [] for none"
            )
            warnings.append(Diagnostic(job.location, _OMITTED, message, (job.place,)))
        if any(raw_names.setdefault(urn, name) != name for urn, name in derived):
            problem = "two destinations differ, but DataHub encodes them alike; rename one"
            raise error_at(job.location, problem, job.place)
        destinations[job.name] = tuple(urn for urn, _ in derived)
    return destinations, warnings


def _derive(sink: Sink, topics: list[str], settings: Settings) -> list[tuple[str, str]]:
    """Each destination's URN and raw name."""
    platform = platform_of(sink)
    if platform not in settings.platforms:
        raise NotDerivedError(f"platforms in datahub.yml does not list {platform}")
    namespace, fabric, lowercase = settings.platforms[platform]
    # Sorted, so that the same cause is given whatever the order of inputs.
    names = destination_names(platform, sink.config, sorted(topics))
    if lowercase:
        names = [name.lower() for name in names]
    try:
        return [
            (dataset_urn(namespace, name, fabric or settings.options.fabric), name)
            for name in names
        ]
    except UrnError as error:
        raise NotDerivedError(f"its name {error}") from None

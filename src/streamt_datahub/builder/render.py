"""Maps a project to a build's proposals, in the order of the file."""

from collections.abc import Iterator

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.builder import patches
from streamt_datahub.builder.jobs import jobs_and_dashboards
from streamt_datahub.builder.patches import CONTRACT_PATH, DESCRIPTION_PATH, Json
from streamt_datahub.builder.resolved import Resolved, resolve
from streamt_datahub.builder.schemas import schema_metadata
from streamt_datahub.builder.settings import Settings, covers
from streamt_datahub.catalog import Catalog, Dataset
from streamt_datahub.details import ColumnLineage, Details
from streamt_datahub.mcp.render import flow_info, platform_instance, upsert

_FORMAT = "1"


def render_build(
    catalog: Catalog, details: Details, columns: ColumnLineage, settings: Settings
) -> tuple[list[Json], list[Diagnostic]]:
    resolved, warnings = resolve(catalog, details, columns, settings)
    ours, unknown_columns = jobs_and_dashboards(catalog, resolved)
    datasets = {urn: [_dataset_key(urn)] for urns in resolved.destinations.values() for urn in urns}
    for dataset in catalog.datasets:
        datasets[resolved.urn_of[dataset.name]] = list(_topic(dataset, resolved))

    flow_urn = settings.options.flow_urn
    info = flow_info(catalog, {"streamt.format": _FORMAT}, settings.options)
    proposals = [
        upsert("dataFlow", flow_urn, "dataFlowInfo", info),
        patches.status("dataFlow", flow_urn, removed=False),
    ]
    for urn in _tags_in_use(resolved):
        proposals.append(upsert("tag", urn, "tagKey", {"name": urn.removeprefix("urn:li:tag:")}))
    jobs_first = sorted(ours, key=lambda urn: (urn.startswith("urn:li:dashboard:"), urn))
    for entities, urns in (datasets, sorted(datasets)), (ours, jobs_first):
        for urn in urns:
            proposals += entities[urn]
    return proposals, warnings + unknown_columns


def _topic(dataset: Dataset, resolved: Resolved) -> Iterator[Json]:
    """In the order of the aspects' names."""
    settings, labels, name = resolved.settings, resolved.labels, dataset.name
    urn, namespace = resolved.urn_of[name], resolved.namespaces[name]
    declared = resolved.details.declarations[name]
    if namespace.instance_urn:
        yield platform_instance(urn, namespace)
    yield _dataset_key(urn)
    if covers(settings.descriptions, declared.is_source):
        properties = {DESCRIPTION_PATH: dataset.description, CONTRACT_PATH: dataset.contract}
        if values := {path: value for path, value in properties.items() if value}:
            yield patches.add_properties(urn, values)
    tags, owner = labels.tag_urns(declared.tags), labels.owner(declared)
    yield from patches.slots(urn, "dataset", settings.options.flow_urn, tags, owner)
    if known := _schema_columns(name, resolved):
        topic = dataset.physical_name
        schema = schema_metadata(topic, namespace.platform_urn, known, declared, labels)
        yield upsert("dataset", urn, "schemaMetadata", schema)


def _schema_columns(name: str, resolved: Resolved) -> tuple[str, ...]:
    is_covered = covers(resolved.settings.schemas, resolved.details.declarations[name].is_source)
    return resolved.columns.known.get(name, ()) if is_covered else ()


def _tags_in_use(resolved: Resolved) -> tuple[str, ...]:
    labels: set[str] = set()
    for name, declared in resolved.details.declarations.items():
        labels.update(declared.tags)
        by_column = declared.classifications
        labels.update(
            by_column[each] for each in _schema_columns(name, resolved) if each in by_column
        )
    return resolved.labels.tag_urns(labels)


def _dataset_key(urn: str) -> Json:
    """Makes the dataset exist, since DataHub hides an edge to an entity with no aspect."""
    platform, name, fabric = urn.removeprefix("urn:li:dataset:(").removesuffix(")").split(",")
    key = {"name": name, "origin": fabric, "platform": platform}
    return upsert("dataset", urn, "datasetKey", key)

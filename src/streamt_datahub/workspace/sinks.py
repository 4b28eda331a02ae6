"""Decides what each sink writes: destinations that are given or derived, and their columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, deployment_warning, error_at, general_warning
from streamt_datahub.base.text import some_names
from streamt_datahub.catalog import Process
from streamt_datahub.connect import deployed_config, tables_by_topic
from streamt_datahub.connect.columns import SinkInput, trace_columns
from streamt_datahub.connect.config import Config, NotDerivedError
from streamt_datahub.connect.connectors import PLATFORMS, connector_of
from streamt_datahub.connect.rows import sink_rows
from streamt_datahub.datahub import ids, urns
from streamt_datahub.model import Column, Dataset, DatasetId, JobColumns, Origin, Record, SinkRow
from streamt_datahub.workspace.load import Project
from streamt_datahub.workspace.settings_keys import Platform, SinkEntry

_OMITTED = "W115_DATAHUB_SINK_OUTPUT_OMITTED"
_TRANSFORMS_OFF = (
    "streamt replaces a sink's transforms with its masks, so none of those in config runs; "
    "remove the masks, and add a MaskField to transforms"
)
_NESTED_MASK = (
    "this mask masks nothing, since a sink can mask only a top-level column; "
    "mask the field in a model that the sink reads"
)
_ABSENT_MASK = "this mask masks nothing, since no input of the sink has its column"

# The destinations of each input.
_Tables = dict[DatasetId, list[Dataset]]


class Written(NamedTuple):
    """What one sink writes."""

    destinations: tuple[Dataset, ...]
    routes: Mapping[DatasetId, tuple[DatasetId, ...]] | None = None
    columns: JobColumns | None = None
    rows: Mapping[DatasetId, SinkRow] = {}


class _Sink(NamedTuple):
    job: Process
    connector: str
    config: Config
    inputs: list[Dataset]


def resolve_sinks(
    project: Project, topics: Mapping[str, Dataset], origin: Origin, warnings: list[Diagnostic]
) -> dict[str, Written]:
    """Work out what each sink writes, by its name.

    `topics` has the project's sources and models, with their records.
    """
    entries = {entry.name: entry for entry in project.settings.sinks}
    variables = project.settings.variables
    written, records = {}, dict[DatasetId, list[Record]]()
    raw_names: dict[DatasetId, str] = {}
    # Sorted, so that the same sink is reported whatever the order of declarations.
    for job in sorted(job for job in project.catalog.processes if job.kind == "connect"):
        declared = project.details.sinks[job.name]
        config = deployed_config(declared, project.details.declarations[job.name].masks, variables)
        inputs = {topics[name].id: topics[name] for name in job.inputs}
        sink = _Sink(job, declared.connector, config, list(inputs.values()))
        warnings += _mask_warnings(sink, project)
        if entry := entries.get(job.name):
            given = [_destination(urn, project) for urn in entry.urns]
            tables = _given(sink, entry, given, project, warnings)
            destinations = [each for found in tables.values() for each in found] or given
        else:
            tables = _derived(sink, project, origin, warnings)
            destinations = [each for found in tables.values() for each in found]
            _refuse_collision(job, destinations, project, raw_names)
        is_routed = bool(tables) or not destinations
        routes = {t.id: tuple(each.id for each in tables.get(t.id, ())) for t in sink.inputs}
        columns, rows = _columns(sink, routes, is_routed, project)
        handed = sink_rows(sink.connector, config, sink.inputs) if origin == "project" else {}
        written[job.name] = Written(
            tuple(destinations), routes if tables else None, columns, handed
        )
        for each in destinations:
            records.setdefault(each.id, []).extend(rows.get(each.id, [Record()]))
    merged = {key: _merged(each) for key, each in records.items()}
    return {name: _with_records(each, merged) for name, each in written.items()}


def _derived(sink: _Sink, project: Project, origin: Origin, warnings: list[Diagnostic]) -> _Tables:
    try:
        return _derive(sink, project, origin)
    except NotDerivedError as cause:
        message = (
            f"the sink has no destination, because {cause}; "
            "sinks in datahub.yml can give its URN, or [] for none"
        )
        warnings.append(Diagnostic(sink.job.location, _OMITTED, message, (sink.job.place,)))
        return {}


def _derive(sink: _Sink, project: Project, origin: Origin) -> _Tables:
    connector = connector_of(sink.connector, sink.config)
    platform = connector.platform_for(sink.config)
    if platform not in project.settings.platforms and origin != "project":
        raise NotDerivedError(f"platforms in datahub.yml does not list {platform}")
    names = tables_by_topic(sink.config, connector, [each.physical_name for each in sink.inputs])
    namespace, fabric, lowercase = _settings_of(platform, project)

    def destination(name: str) -> Dataset:
        spelled = name.lower() if lowercase else name
        urn = urns.dataset_urn(namespace, spelled, fabric or project.id.fabric)
        return Dataset(ids.dataset_id(urn), "destination", name, (namespace.name_prefix[:-1],))

    try:
        return {each.id: list(map(destination, names[each.physical_name])) for each in sink.inputs}
    except urns.UrnError as error:
        raise NotDerivedError(f"its name {error}") from None


def _settings_of(platform: str, project: Project) -> Platform:
    default = Platform(urns.namespace(platform, None), None, PLATFORMS[platform].lowercase)
    return project.settings.platforms.get(platform, default)


def _refuse_collision(
    job: Process, destinations: Iterable[Dataset], project: Project, seen: dict[DatasetId, str]
) -> None:
    for key, _, name, *_ in destinations:
        name = name.lower() if _settings_of(key.platform, project).lowercase else name
        if seen.setdefault(key, name) != name:
            problem = "two destinations differ, but DataHub encodes them alike; rename one"
            raise error_at(job.location, problem, job.place)


def _destination(urn: str, project: Project) -> Dataset:
    key = ids.dataset_id(urn)
    settings = project.settings.platforms.get(key.platform)
    prefix = settings.namespace.name_prefix if settings else ""
    if not key.name.startswith(prefix):
        prefix = ""
    return Dataset(key, "destination", ids.decode(key.name.removeprefix(prefix)), (prefix[:-1],))


def _given(
    sink: _Sink,
    entry: SinkEntry,
    destinations: list[Dataset],
    project: Project,
    warnings: list[Diagnostic],
) -> _Tables:
    """Which of the given destinations each input goes to, or {} if that is not known."""
    if not destinations:
        return {}
    with suppress(NotDerivedError):
        derived = _derive(sink, project, "project")
        tables = [each for found in derived.values() for each in found]
        same = {each.id: _matching(each, destinations, project) for each in tables}
        matched = {each.id for found in same.values() for each in found}
        if all(same.values()) and matched == {each.id for each in destinations}:
            for table in tables:  # A URN has only DataHub's spelling of the name.
                if len(same[table.id]) == 1:
                    same[table.id] = [same[table.id][0]._replace(physical_name=table.physical_name)]
            return {key: [d for t in found for d in same[t.id]] for key, found in derived.items()}
        names = some_names(sorted({ids.urn_of(each.id) for each in tables}))
        message = (
            f"this entry of sinks differs from what the sink's configuration gives: {names}; "
            "correct the one that is wrong, or remove the entry"
        )
        warnings.append(general_warning(entry.location, message, entry.place, "entry-differs"))
    is_certain = len(destinations) == 1 or len(sink.inputs) == 1
    return {each.id: destinations for each in sink.inputs} if is_certain else {}


def _matching(derived: Dataset, given: Sequence[Dataset], project: Project) -> list[Dataset]:
    """The given destinations that are the derived one, however its platform may spell it."""
    platform, name, _ = derived.id
    if platform in project.settings.platforms:
        return [derived for each in given if each.id == derived.id]
    return [
        derived._replace(id=key, instances=(key.name[: -len(name) - 1],))
        for key, *_ in given
        if key.platform == platform and f".{key.name}".lower().endswith(f".{name}".lower())
    ]


def _columns(
    sink: _Sink,
    routes: Mapping[DatasetId, tuple[DatasetId, ...]],
    is_routed: bool,
    project: Project,
) -> tuple[JobColumns, dict[DatasetId, list[Record]]]:
    """Trace a sink's columns, and the records that it writes to each destination.

    A destination gets edges only if it is on the connector's own platform.
    """
    connector, platform = None, None
    with suppress(NotDerivedError):
        found = connector_of(sink.connector, sink.config)
        connector, platform = found, found.platform_for(sink.config)
    inputs = []
    for topic in sink.inputs:
        own = [key for key in routes[topic.id] if key.platform == platform]
        inputs.append(SinkInput(topic, own, not is_routed or len(own) < len(routes[topic.id])))
    lowers = platform is not None and PLATFORMS[platform].lowercase
    return trace_columns(
        sink.config, connector, inputs, lowers and _settings_of(str(platform), project).lowercase
    )


def _merged(records: Sequence[Record]) -> Record:
    """All that is written to one destination, by any of its sinks."""
    columns: dict[str, Column] = {}
    for record in records:
        for name, column in record.columns.items():
            is_closed = column.is_closed and (name not in columns or columns[name].is_closed)
            columns[name] = column._replace(is_closed=is_closed)
    return Record(columns, all(record.is_closed for record in records))


def _with_records(written: Written, records: Mapping[DatasetId, Record]) -> Written:
    found = (each._replace(record=records.get(each.id, Record())) for each in written.destinations)
    return written._replace(destinations=tuple(found))


def _mask_warnings(sink: _Sink, project: Project) -> Iterator[Diagnostic]:
    job = sink.job
    masks = project.details.declarations[job.name].masks
    own = project.details.sinks[job.name].config.get("transforms", "")
    if masks and (own is None or own.strip()):
        yield deployment_warning(
            job.location, _TRANSFORMS_OFF, masks[0].place, "transforms-replaced"
        )
    for name, _, _, place in masks:
        columns = [each.record.columns.get(name) for each in sink.inputs]
        if any(column and not column.parent for column in columns):
            continue
        if "." in name:
            yield deployment_warning(job.location, _NESTED_MASK, place, "idle-mask", name)
        elif all(each.record.lacks(name) for each in sink.inputs):
            yield deployment_warning(job.location, _ABSENT_MASK, place, "idle-mask", name)

"""Writes a Pipeline as OpenLineage events, for Marquez, OpenMetadata and the cloud catalogs."""

import json
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from typing import Any, NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.base.errors import Diagnostic, ExportError
from streamt_datahub.base.text import quote
from streamt_datahub.model import (
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    JobColumns,
    Label,
    Pipeline,
    holders,
)

Json = dict[str, Any]

# It has no version, so that an upgrade alone changes no bytes.
_PRODUCER = "urn:streamt-datahub:openlineage"
_SPECIFICATION = "https://openlineage.io/spec"
_SECTIONS = {"dead_letters": "dead_letters", "continuous_test": "tests"}
_FACET_VERSIONS = {
    "ColumnLineageDataset": "1-2-0",
    "DatasetTypeDataset": "1-0-1",
    "DocumentationDataset": "1-1-0",
    "DocumentationJob": "1-1-0",
    "JobTypeJob": "2-0-4",
    "OwnershipDataset": "1-0-1",
    "OwnershipJob": "1-0-1",
    "SchemaDataset": "1-2-0",
    "TagsDataset": "1-0-0",
    "TagsJob": "1-0-0",
}
_OWNER_KINDS = {"corpGroup": "team", "corpuser": "user"}
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(\.\d{1,6})?([Zz]|[+-]\d\d:\d\d)", re.ASCII
)
_SECONDS = re.compile("[0-9]{1,11}")
# ASCII, because some readers of lines also split at U+2028 and U+0085.
_line = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode
_ONE_BROKER = re.compile("kafka://[^,/]+")


class OpenLineage(NamedTuple):
    """The settings under `openlineage`. Namespaces hold hosts, so they are never guessed."""

    namespace: str | None = None
    kafka: str | None = None
    gateway: str | None = None
    platforms: Mapping[str, str] = {}
    events: str = "static"


class _Named(NamedTuple):
    namespace: str
    name: str
    dataset: Dataset


def event_time(given: str | None, epoch: str | None) -> str:
    """The time in UTC, from --event-time or else SOURCE_DATE_EPOCH, and never from the clock."""
    if given is None and epoch:
        if not _SECONDS.fullmatch(epoch):
            raise ExportError("event_time", "SOURCE_DATE_EPOCH must be a number of seconds")
        given = datetime.fromtimestamp(int(epoch), timezone.utc).isoformat()
    try:
        if found := _TIME.fullmatch(given or ""):
            day, clock, fraction, zone = found.groups("")
            local = datetime.fromisoformat(f"{day}T{clock}{zone.upper().replace('Z', '+00:00')}")
            return f"{local.astimezone(timezone.utc).isoformat()[:19]}{fraction}Z"
    except (ValueError, OverflowError):
        pass
    problem = "is required" if given is None else "must be a date and a time with its zone"
    example = 'such as 2026-01-31T12:00:00Z; "$(date -u +%Y-%m-%dT%H:%M:%SZ)" gives the present one'
    raise ExportError("event_time", f"--event-time {problem}, {example}")


def build_events(
    pipeline: Pipeline, settings: OpenLineage, time: str, has_columns: bool
) -> tuple[list[Json], list[Diagnostic]]:
    """Make the events of a Pipeline, and the warnings about them.

    Jobs come first, since in Marquez a job blanks what earlier events said of its datasets.
    """
    namespace = _required(settings.namespace, "namespace", "the namespace of the jobs")
    named, warnings = _named_datasets(pipeline, settings)
    schemas = {key: _schema(each.dataset) for key, each in named.items()}
    events = []
    for name, job in sorted((_job_name(job, pipeline), job) for job in pipeline.jobs.values()):
        columns = job.columns if has_columns and not job.is_exposure else None
        facets = _job_facets(job, columns)
        event: Json = {"job": {"namespace": namespace, "name": name, "facets": facets}}
        for side, keys in ("inputs", _inputs(job, pipeline, named)), ("outputs", job.outputs):
            event[side] = [
                _reference(named[key], schemas[key])
                for key in sorted(named.keys() & keys, key=lambda key: named[key][:2])
            ]
        if columns:
            _add_column_lineage(event["outputs"], columns, named)
        events.append(_event("JobEvent", time, event))
        # The run does not stand in for the JobEvent: in Marquez, a streaming job's run that
        # returns to earlier inputs leaves it with the newer ones.
        if settings.events == "run":
            # Marquez adds up the inputs of one run, so a change at the same time needs another ID.
            run_id = uuid.uuid5(uuid.NAMESPACE_URL, _line(events[-1]))
            run = {"eventType": "COMPLETE", "run": {"runId": str(run_id)}}
            events.append(_event("RunEvent", time, event | run))
    own_topics = {job.own_topic for job in pipeline.jobs.values()}
    for key in sorted(named, key=lambda key: named[key][:2]):
        facets = schemas[key] | _dataset_facets(named[key].dataset, pipeline, key in own_topics)
        events.append(_event("DatasetEvent", time, {"dataset": _reference(named[key], facets)}))
    return events, warnings


def json_lines(events: Iterable[Json]) -> bytes:
    return "".join(f"{_line(event)}\n" for event in events).encode()


def _required(value: str | None, key: str, meaning: str) -> str:
    if value is None:
        problem = f"openlineage.{key} is required in datahub.yml: {meaning}"
        raise ExportError(f"config/openlineage/{key}", problem)
    return value


def _broker(value: str | None, key: str, meaning: str) -> str:
    """The namespace of a Kafka cluster, which is checked to have the form that catalogs expect.

    Catalogs find a topic by this form alone, and drop its lineage without an error.
    """
    broker = _required(value, key, f"{meaning}, as kafka://HOST:PORT")
    if not _ONE_BROKER.fullmatch(broker):
        problem = f"openlineage.{key} must name one server, as kafka://HOST:PORT"
        raise ExportError(f"config/openlineage/{key}", problem)
    return broker


def _named_datasets(
    pipeline: Pipeline, settings: OpenLineage
) -> tuple[dict[DatasetId, _Named], list[Diagnostic]]:
    named: dict[tuple[str, str], _Named] = {}
    for _, dataset in sorted(pipeline.datasets.items()):
        namespace, name = _namespace_and_name(dataset, settings)
        if namespace is None:
            continue
        first = named.setdefault((namespace, name), _Named(namespace, name, dataset)).dataset
        if first is not dataset:
            problem = f"two datasets would both be {quote(name)} in one OpenLineage namespace"
            raise ExportError(max(first.location, dataset.location) or "config/sinks", problem)
    by_id = {each.dataset.id: each for each in named.values()}
    warnings = [
        Diagnostic(
            job.location,
            "W115_DATAHUB_SINK_OUTPUT_OMITTED",
            f"a destination is left out; give {quote(platform)} a namespace under "
            "openlineage.platforms in datahub.yml",
            (job.place,) if job.place else (),
        )
        for job in pipeline.jobs.values()
        for platform in {key.platform for key in job.outputs if key not in by_id}
    ]
    return by_id, warnings


def _namespace_and_name(dataset: Dataset, settings: OpenLineage) -> tuple[str | None, str]:
    platform, name = dataset.id.platform, dataset.physical_name
    if dataset.kind == "topic":
        return _broker(settings.kafka, "kafka", "a broker"), name
    if dataset.kind == "virtual topic":
        return _broker(settings.gateway, "gateway", "the Gateway"), name
    if platform == "s3":
        bucket, _, key = name.partition("/")
        return f"s3://{bucket}", key or "/"
    return settings.platforms.get(platform, "bigquery" if platform == "bigquery" else None), name


def _inputs(job: Job, pipeline: Pipeline, named: Mapping[DatasetId, _Named]) -> set[DatasetId]:
    """The datasets that a job's event lists as inputs.

    An exposure reads a sink's inputs in place of a destination that is left out.
    """
    sinks = (pipeline.jobs[key] for key in job.sinks)
    unnamed = (sink for sink in sinks if not all(key in named for key in sink.outputs))
    return set(job.inputs).union(*(sink.inputs for sink in unnamed))


def _job_name(job: Job, pipeline: Pipeline) -> str:
    project, name = (percent_encode(each, safe="") for each in (pipeline.name, job.name))
    section = "exposures" if job.is_exposure else _SECTIONS.get(job.kind, "models")
    return f"streamt/{project}/{section}/{name}"


def _event(kind: str, time: str, members: Json) -> Json:
    schema = f"{_SPECIFICATION}/2-0-2/OpenLineage.json#/$defs/{kind}"
    return {"eventTime": time, "producer": _PRODUCER, "schemaURL": schema, **members}


def _facet(kind: str, even_if_empty: bool = False, **members: Any) -> Json:
    """The facet under its key. A catalog keeps one that is left out, and an empty one clears it."""
    if not (even_if_empty or all(members.values())):
        return {}
    key = kind.removesuffix("Dataset").removesuffix("Job")
    schema = f"{_SPECIFICATION}/facets/{_FACET_VERSIONS[kind]}/{kind}Facet.json#/$defs/{kind}Facet"
    return {key[0].lower() + key[1:]: {"_producer": _PRODUCER, "_schemaURL": schema, **members}}


def _reference(named: _Named, facets: Json) -> Json:
    return {"namespace": named.namespace, "name": named.name, "facets": dict(facets)}


def _job_facets(job: Job, columns: JobColumns | None) -> Json:
    kind = "EXPOSURE" if job.is_exposure else "MODEL"
    tags = [_tag(name) for name in _names(job.tags)]
    if columns:  # No facet has a place for saying that lineage is incomplete.
        tags.append(_tag("streamt.columns", value=columns.state))
    return (
        _facet("JobTypeJob", processingType="STREAMING", integration="STREAMT", jobType=kind)
        | _facet("DocumentationJob", even_if_empty=True, description=job.description or "")
        | _facet("OwnershipJob", even_if_empty=True, owners=_owners(job.owners))
        | _facet("TagsJob", even_if_empty=True, tags=tags)
    )


def _dataset_facets(dataset: Dataset, pipeline: Pipeline, is_own: bool) -> Json:
    """Another team may describe and own a dataset that no model here writes."""
    may_hold_class = not all(each.is_certain for each in dataset.classified.values())
    held = {p: c.level for p, c in dataset.classified.items() if c.is_certain and not c.is_masked}
    protected = (pipeline.class_tags[level] for level in held.values() if level in PROTECTED)
    tags = [_tag(name) for name in _names([*dataset.tags, *protected])]
    tags += [
        _tag(name, field=_field_name(dataset, path))
        for path, level in held.items()
        if path
        for name in _names([pipeline.class_tags[level]])
    ]
    return (
        _facet("DatasetTypeDataset", datasetType=None if dataset.kind == "destination" else "TOPIC")
        | _facet(
            "DocumentationDataset", even_if_empty=is_own, description=dataset.description or ""
        )
        | _facet("OwnershipDataset", even_if_empty=is_own, owners=_owners(dataset.owners))
        | _facet("TagsDataset", even_if_empty=not may_hold_class, tags=tags)
    )


def _schema(dataset: Dataset) -> Json:
    top: Json = {}
    by_path: dict[str | None, Json] = {None: top}
    for path, column in dataset.record.columns.items():
        parent = column.parent
        name = path.removeprefix(f"{parent}.") if parent else _field_name(dataset, path)
        # OpenMetadata refuses a whole event for one field without a type.
        by_path[path] = {"name": name, "type": column.type or "UNKNOWN"}
        if column.description:
            by_path[path]["description"] = column.description
        by_path.get(parent, top).setdefault("fields", []).append(by_path[path])
    return _facet("SchemaDataset", fields=top.get("fields"))


def _add_column_lineage(
    outputs: list[Json], columns: JobColumns, named: Mapping[DatasetId, _Named]
) -> None:
    def top_level(field: ColumnRef) -> ColumnRef:
        listed = named[field.dataset].dataset.record.columns
        paths = (each for each in (field.path, *holders(field.path)) if each in listed)
        top = next((each for each in paths if not listed[each].parent), field.path)
        return field._replace(path=top)

    def spelled(field: ColumnRef) -> tuple[str, str, str]:
        namespace, name, dataset = named[field.dataset]
        return namespace, name, _field_name(dataset, field.path)

    is_copy = {
        (output, origin): output in columns.copied and output not in columns.masked
        for output, origins in columns.edges.items()
        if output.dataset in named
        for origin in origins
    }
    # Marquez drops an edge of a nested field, so the columns that hold its ends get one too.
    is_copy = {
        (top_level(output), top_level(origin)): False for output, origin in is_copy
    } | is_copy
    fields: dict[tuple[str, ...], Json] = {}
    for output, origin in sorted(is_copy, key=lambda edge: spelled(edge[1])):
        subtype = "IDENTITY" if is_copy[output, origin] else "TRANSFORMATION"
        how = {"type": "DIRECT", "subtype": subtype, "masking": output in columns.masked}
        namespace, name, field = spelled(origin)
        *dataset, column = spelled(output)
        entry = fields.setdefault(tuple(dataset), {}).setdefault(column, {"inputFields": []})
        entry["inputFields"].append(
            {"namespace": namespace, "name": name, "field": field, "transformations": [how]}
        )
    for each in outputs:
        found = fields.get((each["namespace"], each["name"]))
        each["facets"] |= _facet("ColumnLineageDataset", fields=found)


def _field_name(dataset: Dataset, path: str) -> str:
    column = dataset.record.columns.get(path) if dataset.kind == "destination" else None
    return (column and column.native_name) or path


def _owners(labels: Iterable[Label]) -> list[Json]:
    names = {f"{_OWNER_KINDS[each.kind]}:{_name(each)}" for each in labels if each.kind}
    return [{"name": name} for name in sorted(names)]


def _names(labels: Iterable[Label]) -> list[str]:
    return sorted({_name(each) for each in labels if each.kind})


def _name(label: Label) -> str:
    """A label's own text, unless the settings give it another name."""
    return label.text if unquote(label.name) == unquote(label.text) else label.name


def _tag(key: str, **others: str) -> Json:
    return {"key": key, "value": "true", "source": "STREAMT", **others}

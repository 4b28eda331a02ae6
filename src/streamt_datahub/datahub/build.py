"""Writes a Pipeline as the proposals of `streamt-datahub build`, in the order of the file."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.datahub import ids, patches, urns
from streamt_datahub.datahub.patches import CONTRACT_PATH, CONTRACT_STATUS, DESCRIPTION_PATH
from streamt_datahub.datahub.plain import Json, edges, flow_info, job_info, job_lineage, upsert
from streamt_datahub.model import (
    Assertion,
    Column,
    Dataset,
    DatasetId,
    Job,
    JobColumns,
    Label,
    Pipeline,
)

# Which topics get a description or a schema from us.
Coverage = Literal["none", "models", "all"]

# The most that our own commands read.
MOST_BYTES = 512 * 2**20

SUBTYPES = {
    "flink": "Flink Job",
    "gateway": "Gateway Job",
    "connect": "Connect Job",
    "kafka_streams": "Kafka Streams Job",
    "dead_letters": "Dead Letters",
    "continuous_test": "Continuous Test",
    "application": "Application",
    "dashboard": "Dashboard",
    "ml_training": "ML Training",
    "ml_inference": "ML Inference",
    "api": "API",
}
_PLATFORM_INFO = {
    "datasetNameDelimiter": ".",
    "displayName": "streamt",
    "name": "streamt",
    "type": "OTHERS",
}
_TYPE_NAMES = {
    "ArrayType": "ARRAY MULTISET",
    "BooleanType": "BOOLEAN",
    "BytesType": "BINARY BYTES VARBINARY",
    "DateType": "DATE",
    "MapType": "MAP",
    "NumberType": "BIGINT DEC DECIMAL DOUBLE FLOAT INT INTEGER NUMERIC REAL SMALLINT TINYINT",
    "RecordType": "ROW",
    "StringType": "CHAR STRING VARCHAR",
    "TimeType": "TIME TIMESTAMP TIMESTAMP_LTZ",
}
_TYPE_CLASSES = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split()}
_TYPE_TOKEN = re.compile(r"\w+|\S", re.ASCII)


class Choices(NamedTuple):
    """What datahub.yml says that a build writes of a Pipeline."""

    descriptions: Coverage
    schemas: Coverage
    column_lineage: bool


class _Build(NamedTuple):
    pipeline: Pipeline
    choices: Choices
    flow_urn: str
    urn_of: dict[DatasetId, str]
    # Both grow as the proposals are written.
    tags_in_use: set[str]
    warnings: list[Diagnostic]


def build_proposals(pipeline: Pipeline, choices: Choices) -> tuple[list[Json], list[Diagnostic]]:
    urn_of = {key: ids.urn_of(key) for key in pipeline.datasets}
    build = _Build(pipeline, choices, ids.urn_of(pipeline.id), urn_of, set(), [])
    entities: list[Json] = []
    for key in sorted(urn_of, key=urn_of.__getitem__):
        entities += _dataset(pipeline.datasets[key], build)
    jobs = {(key.is_dashboard, ids.urn_of(key)): job for key, job in pipeline.jobs.items()}
    for is_dashboard, urn in sorted(jobs):
        entities += (_dashboard if is_dashboard else _job)(urn, jobs[is_dashboard, urn], build)
    entities += _assertions(build)
    tags = [
        upsert("tag", urn, "tagKey", {"name": ids.bare_id(urn)})
        for urn in sorted(build.tags_in_use)
    ]
    return [*_flow(build), *tags, *entities], build.warnings


def estimated_size(pipeline: Pipeline, choices: Choices) -> int:
    """The bytes of a build, a little too high, by a count that is far cheaper than writing it."""
    lengths = {key: len(ids.urn_of(key).encode()) for key in pipeline.datasets}
    flow = len(ids.urn_of(pipeline.id).encode())
    size = 1_500 * len(pipeline.assertions)
    for key, dataset in pipeline.datasets.items():
        size += 2_000 + 7 * lengths[key] + _common_size(dataset, flow)
        if covers(choices.schemas, dataset.is_source):
            for column in dataset.record.columns.values():
                size += 480 + len(f"{column.name}{column.type}{column.description}".encode())
    for job in pipeline.jobs.values():
        size += 3_000 + 10 * len(ids.urn_of(job.id).encode()) + _common_size(job, flow)
        size += sum(70 + lengths[key] for key in job.inputs + job.outputs)
        if job.columns and choices.column_lineage:
            edges, reads = job.columns.edges, job.columns.reads
            size += 300 * len(edges) + (400 * len(reads) if job.id.is_dashboard else 0)
            for columns in (reads, edges, edges, *edges.values()):
                size += sum(40 + lengths[key] + len(path.encode()) for key, path in columns)
    return size


def _common_size(node: Dataset | Job, flow: int) -> int:
    labels = sum(250 + flow + 12 * len(each.name) for each in node.tags + node.owners)
    return 2 * flow + labels + 2 * len((node.description or "").encode())


def covers(coverage: Coverage, is_source: bool | None) -> bool:
    return coverage == "all" or (coverage == "models" and not is_source)


def unknown_columns(job: Job, cause: str) -> Diagnostic:
    message = (
        f"the job has no column lineage: {cause}; "
        "column_lineage: false in datahub.yml leaves it out for every job"
    )
    places = (job.place,) if job.place else ()
    return Diagnostic(job.location, "W901_COLUMN_LINEAGE_UNKNOWN", message, places)


# Each entity's proposals are in the order of their aspects' names.


def _flow(build: _Build) -> Iterator[Json]:
    pipeline, urn = build.pipeline, build.flow_urn
    properties = {"streamt.format": "2"}
    info = flow_info(pipeline.name, pipeline.description, properties, pipeline.id.fabric)
    yield upsert("dataFlow", urn, "dataFlowInfo", info)
    yield from _domain("dataFlow", urn, build)
    yield patches.status("dataFlow", urn, removed=False)
    platform = urns.platform_urn("streamt")
    yield upsert("dataPlatform", platform, "dataPlatformInfo", dict(_PLATFORM_INFO))


def _dataset(dataset: Dataset, build: _Build) -> Iterator[Json]:
    urn, (platform, name, fabric) = build.urn_of[dataset.id], dataset.id
    platform_urn = f"urn:li:dataPlatform:{platform}"
    is_topic = dataset.kind != "destination"
    if is_topic and dataset.instances[0]:
        instance = f"urn:li:dataPlatformInstance:({platform_urn},{dataset.instances[0]})"
        aspect = {"instance": instance, "platform": platform_urn}
        yield upsert("dataset", urn, "dataPlatformInstance", aspect)
    # The key makes the dataset exist, since DataHub hides an edge to an entity with no aspect.
    key = {"name": name, "origin": fabric, "platform": platform_urn}
    yield upsert("dataset", urn, "datasetKey", key)
    if not is_topic:
        yield patches.tag_slot("dataset", urn, build.flow_urn, _tag_urns(dataset.tags, build))
        return
    if covers(build.choices.descriptions, dataset.is_source):
        properties = {DESCRIPTION_PATH: dataset.description, CONTRACT_PATH: dataset.contract}
        if values := {path: value for path, value in properties.items() if value}:
            yield patches.add_properties(urn, values)
    yield from _slots("dataset", urn, dataset, build)
    if dataset.record.columns and covers(build.choices.schemas, dataset.is_source):
        schema = schema_aspect(dataset, build.pipeline.class_tags)
        build.tags_in_use.update(tag for field in schema["fields"] for tag in field_tags(field))
        yield upsert("dataset", urn, "schemaMetadata", schema)


def schema_aspect(dataset: Dataset, class_tags: Mapping[str, Label]) -> Json:
    fields = []
    for name, column in dataset.record.columns.items():
        held = dataset.classified.get(name)
        is_tagged = name in dataset.classifications or (
            held and held.is_certain and not held.is_masked
        )
        tags = _label_urns([class_tags[held.level]]) if held and is_tagged else ()
        fields.append(_field(column, tags))
    return {
        "created": _no_time(),
        "fields": fields,
        "hash": "",
        "lastModified": _no_time(),
        "platform": f"urn:li:dataPlatform:{dataset.id.platform}",
        "platformSchema": {"com.linkedin.schema.Schemaless": {}},
        "schemaName": dataset.physical_name,
        "version": 0,
    }


def field_tags(field: Json) -> list[str]:
    """The URNs of the tags on a field of a schema."""
    return [each["tag"] for each in (field.get("globalTags") or {}).get("tags") or ()]


def _field(column: Column, tags: tuple[str, ...]) -> Json:
    type_class, type_is_nullable = _read_type(column.type or "")
    return {
        **({"description": column.description} if column.description else {}),
        "fieldPath": column.name,
        **({"globalTags": {"tags": [{"tag": tag} for tag in tags]}} if tags else {}),
        "isPartOfKey": False,
        "nativeDataType": column.type or "",
        "nullable": type_is_nullable if column.nullable is None else column.nullable,
        "recursive": False,
        "type": {"type": {f"com.linkedin.schema.{type_class}": {}}},
    }


def _read_type(flink_type: str) -> tuple[str, bool]:
    """DataHub's class for the outermost type, and whether that type allows NULL."""
    tokens = _TYPE_TOKEN.findall(flink_type.upper())
    is_nullable = tokens[-2:] != ["NOT", "NULL"]
    while tokens and tokens[-1] in ("NOT", "NULL"):
        tokens.pop()
    if not tokens:
        return "NullType", is_nullable
    outermost = tokens[-1] if tokens[-1] in ("ARRAY", "MULTISET") else tokens[0]
    return _TYPE_CLASSES.get(outermost, "NullType"), is_nullable


def _job(urn: str, job: Job, build: _Build) -> Iterator[Json]:
    urn_of = build.urn_of
    lineage = job_lineage([urn_of[key] for key in job.inputs], [urn_of[key] for key in job.outputs])
    properties: Json = {}
    if build.choices.column_lineage and job.columns:
        keys = _column_keys(job, job.columns, build)
        properties["streamt.columns"] = job.columns.state if keys else "unknown"
        lineage = dict(sorted((lineage | keys).items()))
    if job.contract:
        properties[CONTRACT_STATUS] = job.contract
    fabric = build.pipeline.id.fabric
    info = job_info(job.name, job.kind, job.description, properties, build.flow_urn, fabric)
    yield upsert("dataJob", urn, "dataJobInfo", _with_url(info, job))
    yield upsert("dataJob", urn, "dataJobInputOutput", lineage)
    yield from _domain("dataJob", urn, build)
    yield from _slots("dataJob", urn, job, build)
    yield from _status_and_subtype("dataJob", urn, job)


def _column_keys(job: Job, columns: JobColumns, build: _Build) -> Json:
    """A job's column lineage in the keys of dataJobInputOutput, or nothing if it is unknown."""
    if columns.state == "unknown":
        return {}
    urn_of = build.urn_of
    read = {each: ids.field_urn(urn_of[each.dataset], each.path) for each in columns.reads}
    written = {ids.field_urn(urn_of[each.dataset], each.path): each for each in columns.edges}
    read_urns, output_urns = set(read.values()), sorted(written)
    if len(written) != len(columns.edges) or len(read_urns) != len(read):
        build.warnings.append(unknown_columns(job, "DataHub encodes two columns alike"))
        return {}
    entries = [
        {
            "confidenceScore": 1.0,
            "downstreamType": "FIELD",
            "downstreams": [urn],
            **({"transformOperation": "COPY"} if written[urn] in columns.copied else {}),
            "upstreamType": "FIELD_SET",
            "upstreams": sorted([read[origin] for origin in origins]),
        }
        for urn in output_urns
        # An entry with an empty side makes the server skip the rest.
        if (origins := columns.edges[written[urn]])
    ]
    return {
        "fineGrainedLineages": entries,
        "inputDatasetFields": sorted(read_urns),
        "outputDatasetFields": output_urns,
    }


def _dashboard(urn: str, job: Job, build: _Build) -> Iterator[Json]:
    info = {
        "charts": [],
        "customProperties": {},
        "dashboards": [],
        "datasetEdges": edges(build.urn_of[key] for key in job.inputs),
        "datasets": [],
        "description": job.description or "",
        "lastModified": {"created": _no_time(), "lastModified": _no_time()},
        "title": job.name,
    }
    yield upsert("dashboard", urn, "dashboardInfo", _with_url(info, job))
    yield from _domain("dashboard", urn, build)
    tags, owners = _slots("dashboard", urn, job, build)
    yield tags
    yield upsert("dashboard", urn, "inputFields", {"fields": _input_fields(job, build)})
    yield owners
    yield from _status_and_subtype("dashboard", urn, job)


def _input_fields(job: Job, build: _Build) -> list[Json]:
    reads = job.columns.reads if job.columns and build.choices.column_lineage else ()
    paths = {ids.field_urn(build.urn_of[key], path): path for key, path in sorted(reads)}
    # The server draws no edge from an entry without a schemaField.
    return [
        {"schemaField": _field(Column(paths[urn]), ()), "schemaFieldUrn": urn}
        for urn in sorted(paths)
    ]


def _assertions(build: _Build) -> Iterator[Json]:
    equals: Counter[object] = Counter()
    by_urn: dict[str, Assertion] = {}
    # Sorted, so that the order of declarations does not decide which of two equals is the first.
    for assertion in sorted(build.pipeline.assertions, key=lambda each: each[:4]):
        test, kind, _, columns = assertion[:4]
        equals[test, kind, columns] += 1
        number = equals[test, kind, columns]
        by_urn[ids.assertion_urn(build.flow_urn, test, kind, columns, number)] = assertion
    for urn in sorted(by_urn):
        yield upsert("assertion", urn, "assertionInfo", _assertion_info(by_urn[urn], build))
        yield patches.status("assertion", urn, removed=False)


def _assertion_info(assertion: Assertion, build: _Build) -> Json:
    test, kind, dataset, columns = assertion[:4]
    entity = build.urn_of[dataset]
    field = {"field": ids.field_urn(entity, columns[0])} if len(columns) == 1 else {}
    return {
        "customAssertion": {"entity": entity, **field, "type": kind},
        "customProperties": {
            "streamt.columns": json.dumps(columns, ensure_ascii=False),
            "streamt.test": test,
        },
        # The UI shows this as the assertion's title.
        "description": f"{test}: {kind}" + (f" of {', '.join(columns)}" if columns else ""),
        "type": "CUSTOM",
    }


def _slots(entity_type: str, urn: str, node: Dataset | Job, build: _Build) -> tuple[Json, Json]:
    return (
        patches.tag_slot(entity_type, urn, build.flow_urn, _tag_urns(node.tags, build)),
        patches.owner_slot(entity_type, urn, build.flow_urn, _label_urns(node.owners)),
    )


def _tag_urns(tags: Iterable[Label], build: _Build) -> tuple[str, ...]:
    found = _label_urns(tags)
    build.tags_in_use.update(found)
    return found


def _label_urns(labels: Iterable[Label]) -> tuple[str, ...]:
    return tuple(sorted({ids.label_urn(each) for each in labels if each.kind})) if labels else ()


def _domain(entity_type: str, urn: str, build: _Build) -> Iterator[Json]:
    if domain := build.pipeline.domain:
        yield upsert(entity_type, urn, "domains", {"domains": [f"urn:li:domain:{domain}"]})


def _status_and_subtype(entity_type: str, urn: str, job: Job) -> tuple[Json, Json]:
    """The proposals for a job's status and subtype.

    Only `status` brings back an entity that was soft-deleted.
    """
    subtype = SUBTYPES[job.exposure_kind or job.kind]
    return (
        patches.status(entity_type, urn, removed=False),
        upsert(entity_type, urn, "subTypes", {"typeNames": [subtype]}),
    )


def _with_url(info: Json, job: Job) -> Json:
    return dict(sorted({**info, "externalUrl": job.url}.items())) if job.url else info


def _no_time() -> Json:
    """The audit stamp that DataHub requires, and for which we have neither a clock nor a user."""
    return {"actor": "urn:li:corpuser:unknown", "time": 0}

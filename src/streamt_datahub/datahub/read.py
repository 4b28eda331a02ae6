"""Reads a plain export, a subset or a build of either format into a Pipeline.

`parse` takes any JSON value and leaves out what makes no sense, so that `check` can go on after an
error. `load` refuses such a file.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple, cast, get_args

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.links import public_link
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import count
from streamt_datahub.datahub import ids, urns
from streamt_datahub.datahub.build import SUBTYPES
from streamt_datahub.datahub.entities import (
    Entity,
    Json,
    dataset_on,
    has_instance,
    member,
    possible_instances,
    read_entities,
    recorded_instance,
    schema_fields,
    texts,
)
from streamt_datahub.datahub.jsonfile import MalformedJsonError, parse_json, parse_text, read_file
from streamt_datahub.datahub.patches import CONTRACT_PATH, CONTRACT_STATUS, DESCRIPTION_PATH
from streamt_datahub.datahub.validate import validate, validate_build, validate_retirement
from streamt_datahub.model import (
    Assertion,
    Column,
    ColumnRef,
    ColumnState,
    Dataset,
    DatasetId,
    ExposureKind,
    Job,
    JobColumns,
    JobId,
    Label,
    Origin,
    Pipeline,
    ProjectId,
    Record,
    holders,
)

Format = Literal["export", "build", "retirement", "dump"]

FIXES = {
    "json-envelope": "write the file with --output-file; the array here is at data.proposals",
    "not-an-export": "give a dump of DataHub's to `check --against`, beside a file of streamt's",
}
_UNKNOWN_NAME = re.compile(r"\$\[(\d+)\]\.(?:aspectName|entityType)")
_JOB_ASPECTS = {"dataJobInfo", "dataJobInputOutput", "dashboardInfo"}
_OUR_URNS = "urn:li:dataFlow:(streamt,", "urn:li:dataJob:(urn:li:dataFlow:(streamt,"
_EXPOSURE_KINDS = {SUBTYPES[kind]: kind for kind in get_args(ExposureKind)}
_NO_PROJECT = ProjectId("", "")


class MetadataFile(NamedTuple):
    """A file's Pipeline, and what only a file has."""

    format: Format
    proposals: list[Any]
    # Empty, with an empty ID, if the file has no flow.
    pipeline: Pipeline
    # By URN, with the aspects as they are written.
    entities: Mapping[str, Entity]
    # By URN, the index of an entity's first proposal, or of the first job with an edge to it.
    positions: Mapping[str, int]
    # The names of aspects that streamt does not write, which are passed over.
    other_aspects: frozenset[str] = frozenset()

    @property
    def has_flow(self) -> bool:
        return self.pipeline.id != _NO_PROJECT

    def entity(self, key: ProjectId | DatasetId | JobId) -> Entity:
        return self.entities.get(ids.urn_of(key)) or Entity(0, {}, {})


def read_pipeline(path: str) -> Pipeline:
    """Read a file that is to stand beside projects."""
    return load(path, beside_projects=True).pipeline


def load(path: str, *, may_be_empty: bool = False, beside_projects: bool = False) -> MetadataFile:
    """Read a build, a plain export or a subset. Its order may be wrong, as that means nothing."""
    file = load_any(path, beside_projects)
    if file.format == "retirement" and (file.proposals or not may_be_empty):
        what = "a file of `retire`" if file.proposals else "empty"
        raise ReviewError("invalid-export", path, f"this is {what}; give a build or a plain export")
    return file


def load_any(path: str, beside_projects: bool = False) -> MetadataFile:
    """Read as `load` does, and take a file of `retire` too."""
    try:
        document = parse_json(read_file(path))
    except MalformedJsonError as error:
        raise ReviewError("malformed-json", path, str(error)) from None
    file = parse(document, path, beside_projects)
    faults, other_aspects = [], set()
    for finding in judge(document, file.format, subset=True):
        if name := _other_aspect(finding, document):
            other_aspects.add(name)
        else:
            faults.append(finding)
    refuse_faults(path, faults)
    return file._replace(other_aspects=frozenset(other_aspects))


def judge(document: object, file_format: Format, subset: bool) -> list[Diagnostic]:
    if file_format == "build":
        return validate_build(document)
    if file_format == "retirement":
        return validate_retirement(document)
    if file_format == "dump":
        code, message = "not-an-export", "this is not a streamt export: it has no flow and no job"
    elif type(document) is dict and document.keys() >= {"status", "command", "data"}:
        code = "json-envelope"
        message = "this is the envelope that --output json prints, not a metadata file"
    else:
        return validate(document, subset)
    return [Diagnostic("$", code, message, fix=FIXES[code])]


def _other_aspect(finding: Diagnostic, document: Any) -> str:
    """The aspect's name, if a proposal is well-formed and merely is none that we write."""
    if not (found := _UNKNOWN_NAME.fullmatch(finding.location)):
        return ""
    proposal = document[int(found[1])]
    has_its_type = ids.entity_type(member(proposal, "entityUrn", str)) == proposal["entityType"]
    is_well_formed = has_its_type and member(proposal, "aspect", dict)
    return member(proposal, "aspectName", str) if is_well_formed else ""


def refuse_faults(path: str, findings: list[Diagnostic]) -> None:
    faults = [finding for finding in findings if finding.code != "wrong-order"]
    if not faults:
        return
    first = faults[0]
    if len(faults) == 1:
        advice = f"{first.fix}"
    else:
        advice = f"`streamt-datahub check` lists {count(len(faults) - 1, 'more error')}"
    message = f"{first.code} at {first.location}: {first.message}; {advice}"
    raise ReviewError("invalid-export", path, message)


def parse(document: object, path: str, beside_projects: bool = False) -> MetadataFile:
    """Read a JSON document as a metadata file.

    Column paths stay as URNs spell them. Beside projects, they are spelled as SQL does.
    """
    records = document if type(document) is list else []
    entities, _ = read_entities(records)
    flows = {
        key: entity
        for urn, entity in entities.items()
        if "dataFlowInfo" in entity.aspects and (key := ids.parse_flow(urn))
    }
    key, flow = next(iter(flows.items()), (_NO_PROJECT, Entity(0, {}, {})))
    info = flow.aspects.get("dataFlowInfo")
    properties = member(info, "customProperties", dict)
    if flows:
        file_format: Format = "build" if "streamt.format" in properties else "export"
    else:
        file_format = _format_without_flow(records, entities) if records is document else "export"
    origin: Origin = "format 2" if properties.get("streamt.format") == "2" else "format 1"
    pipeline = Pipeline(
        key,
        member(info, "name", str),
        member(info, "description", str) or None,
        origin if file_format == "build" else "plain export",
        path,
        {},
        {},
        domain=next(map(ids.bare_id, texts(flow.aspects.get("domains"), "domains")), None),
    )
    if file_format in ("export", "build"):
        pipeline = _Reader(pipeline, ids.decode if beside_projects else str).read(entities)
    positions = {urn: entity.position for urn, entity in entities.items()}
    for job in pipeline.jobs.values():
        for end in job.inputs + job.outputs:
            if pipeline.datasets[end].is_edge_only:
                positions.setdefault(ids.urn_of(end), positions[ids.urn_of(job.id)])
    return MetadataFile(file_format, records, pipeline, entities, positions)


def _format_without_flow(records: list[Any], entities: Mapping[str, Entity]) -> Format:
    """What a file is meant to be, even if it is broken."""
    # DataHub's sources write these, and we never do.
    has_sign_of_dump = any(
        type(record) is dict and ("systemMetadata" in record or "proposedSnapshot" in record)
        for record in records
    ) or any(ids.parse_dataset(urn) and "status" in each.aspects for urn, each in entities.items())
    if has_sign_of_dump and not any(urn.startswith(_OUR_URNS) for urn in entities):
        return "dump"
    names = {name for entity in entities.values() for name in entity.aspects}
    if names <= {"status", "domains", "inputFields"} and (entities or not records):
        return "retirement"
    return "build" if "datasetKey" in names else "export"


class _Reader:
    """Fills a Pipeline from the entities of one file."""

    def __init__(self, empty: Pipeline, spell: Callable[[str], str]) -> None:
        self._empty, self._spell = empty, spell
        self._is_build = empty.origin != "plain export"
        self._is_format_2 = empty.origin == "format 2"
        self._dataset_id = cache(ids.parse_dataset)
        self._datasets: dict[DatasetId, Dataset] = {}

    def read(self, entities: Mapping[str, Entity]) -> Pipeline:
        datasets, jobs = self._datasets, {}
        for urn, entity in entities.items():
            is_dataset = ("datasetKey" if self._is_build else "datasetProperties") in entity.aspects
            if is_dataset and (key := self._dataset_id(urn)):
                datasets[key] = self._dataset(key, entity)
        for urn, entity in entities.items():
            is_job = not _JOB_ASPECTS.isdisjoint(entity.aspects)
            job_id = ids.parse_job(urn, self._empty.id) if is_job else None
            if job_id and (self._is_build or not job_id.is_dashboard):
                jobs[job_id] = self._job(job_id, entity)
        # Only its job shows that a topic is virtual and, in a build, whose it is.
        for job in jobs.values():
            if job.own_topic in datasets and (self._is_build or job.kind == "gateway"):
                datasets[job.own_topic] = datasets[job.own_topic]._replace(
                    kind="virtual topic" if job.kind == "gateway" else "topic", name=job.name
                )
        datasets |= {each.id: each for each in _edge_only(list(jobs.values()), datasets)}
        assertions = self._assertions(entities.values()) if self._is_format_2 else ()
        return self._empty._replace(datasets=datasets, jobs=jobs, assertions=tuple(assertions))

    def _dataset(self, key: DatasetId, entity: Entity) -> Dataset:
        instances = recorded_instance(entity, key.name) or ("",)
        if not self._is_build:
            properties = entity.aspects["datasetProperties"]
            return Dataset(
                key,
                "topic",
                ids.without_instance(instances[0], key.name),
                instances,
                name=member(properties, "name", str) or None,
                description=member(properties, "description", str) or None,
                contract=member(properties.get("customProperties"), CONTRACT_STATUS, str) or None,
            )
        tags = _labels(entity.patches.get("globalTags", "[]"))
        if "ownership" not in entity.patches:
            dataset = dataset_on(possible_instances([key.name]), key, "destination")
            return dataset._replace(tags=tags)
        patched = {
            member(operation, "path", str): member(operation, "value", str)
            for operation in _operations(entity.patches.get("datasetProperties", "[]"))
        }
        columns = self._columns(schema_fields(entity))
        return dataset_on(instances, key)._replace(
            kind="topic" if key.platform == "kafka" else "virtual topic",
            description=patched.get(DESCRIPTION_PATH) or None,
            contract=patched.get(CONTRACT_PATH) or None,
            owners=_labels(entity.patches["ownership"]),
            tags=tags,
            record=Record(columns),
            classifications={
                path: tag.name
                for path, column in columns.items()
                for tag in column.tags
                if tag.name in CLASSIFICATIONS
            },
        )

    def _columns(self, fields: list[Any]) -> dict[str, Column]:
        columns: dict[str, Column] = {}
        for field in fields:
            written = member(field, "fieldPath", str)
            path = written
            with suppress(urns.UrnError):
                path = self._spell(urns.encode(written))
            tags = member(member(field, "globalTags", dict), "tags", list)
            parent = self._parent(path, columns)
            columns[path] = Column(
                path,
                member(field, "nativeDataType", str) or None,
                member(field, "description", str) or None,
                member(field, "nullable", bool),
                parent=parent,
                native_name=None if written == path else written,
                tags=tuple(ids.parse_label(member(each, "tag", str)) for each in tags),
            )
            if parent and columns[parent].type:  # The fields of a known type are all listed.
                columns[parent] = columns[parent]._replace(is_closed=True)
        return columns

    def _parent(self, path: str, columns: Mapping[str, Column]) -> str | None:
        known = (each for each in holders(path) if each in columns)
        return next(known, None) if self._is_format_2 and "." in path else None

    def _job(self, key: JobId, entity: Entity) -> Job:
        lineage = entity.aspects.get("dataJobInputOutput", {})
        if (info := entity.aspects.get("dashboardInfo")) is not None:
            name, kind = member(info, "title", str), "dashboard"
            inputs = self._ends(info, "datasetEdges")
        else:
            info = entity.aspects.get("dataJobInfo", {})
            name, kind = member(info, "name", str), member(info.get("type"), "string", str)
            inputs = self._ends(lineage, "inputDatasetEdges")
        properties = info.get("customProperties")
        subtypes = entity.aspects.get("subTypes")
        subtype = "".join(texts(subtypes, "typeNames")) if subtypes else ""
        job = Job(
            key,
            name,
            kind,
            member(info, "description", str) or None,
            inputs,
            self._ends(lineage, "outputDatasetEdges"),
            contract=member(properties, CONTRACT_STATUS, str) or None,
            owners=_labels(entity.patches.get("ownership", "[]")),
            tags=_labels(entity.patches.get("globalTags", "[]")),
            exposure_kind=_EXPOSURE_KINDS.get(subtype),
            url=public_link(member(info, "externalUrl", str)),
        )
        if not self._is_build:
            return job
        if state := member(properties, "streamt.columns", str):
            return job._replace(columns=self._job_columns(job, cast(ColumnState, state), lineage))
        fields = member(entity.aspects.get("inputFields"), "fields", list)
        if reads := self._refs(member(each, "schemaFieldUrn", str) for each in fields):
            is_complete = {each.dataset for each in reads} >= set(inputs)
            columns = JobColumns("complete" if is_complete else "partial", reads=reads, named=reads)
            return job._replace(columns=columns)
        return job

    def _job_columns(self, job: Job, state: ColumnState, lineage: Json) -> JobColumns:
        outputs = sorted(self._refs(texts(lineage, "outputDatasetFields")))
        edges = dict.fromkeys(outputs, frozenset[ColumnRef]())
        copied = set()
        for entry in member(lineage, "fineGrainedLineages", list):
            for output in self._refs(texts(entry, "downstreams")):
                edges[output] = self._refs(texts(entry, "upstreams"))
                if entry.get("transformOperation") == "COPY":
                    copied.add(output)
        reads = self._refs(texts(lineage, "inputDatasetFields"))
        # A file does not tell a column that SQL names from one that `*` reads.
        named = frozenset() if job.kind == "connect" else reads
        writes = self._writes(job.own_topic, edges, state) if job.own_topic else Record()
        return JobColumns(state, edges, reads, frozenset(copied), named=named, writes=writes)

    def _writes(self, topic: DatasetId, outputs: Iterable[ColumnRef], state: str) -> Record:
        """The record that a model's job writes.

        Its types and fields come from the topic's schema, but not in a stored build of format 1,
        whose schemas hold only what was declared.
        """
        paths = {each.path for each in outputs}
        has_schema = self._is_format_2 and topic in self._datasets
        schema = self._datasets[topic].record.columns if has_schema else {}
        columns = {path: each for path, each in schema.items() if path in paths or each.parent}
        for path in sorted(paths - columns.keys()):
            columns[path] = Column(path, parent=self._parent(path, columns))
        return Record(columns, state == "complete")

    def _refs(self, field_urns: Iterable[str]) -> frozenset[ColumnRef]:
        return frozenset(
            ColumnRef(key, self._spell(path))
            for dataset_urn, path in map(ids.parse_field, field_urns)
            if (key := self._dataset_id(dataset_urn))
        )

    def _ends(self, aspect: Json, name: str) -> tuple[DatasetId, ...]:
        ends = (member(edge, "destinationUrn", str) for edge in member(aspect, name, list))
        return tuple(filter(None, map(self._dataset_id, ends)))

    def _assertions(self, entities: Iterable[Entity]) -> Iterator[Assertion]:
        for info in (each.aspects.get("assertionInfo") for each in entities):
            custom = member(info, "customAssertion", dict)
            if key := self._dataset_id(member(custom, "entity", str)):
                properties = member(info, "customProperties", dict)
                columns = _operations(member(properties, "streamt.columns", str))
                yield Assertion(
                    member(properties, "streamt.test", str),
                    member(custom, "type", str),
                    key,
                    tuple(each for each in columns if type(each) is str),
                )


def _edge_only(jobs: list[Job], inside: Mapping[DatasetId, Dataset]) -> Iterator[Dataset]:
    """The datasets that only an edge names. All of one kind and platform share an instance."""
    virtual = {job.own_topic for job in jobs if job.kind == "gateway"}
    groups: dict[tuple[bool, str], dict[DatasetId, None]] = {}
    for job in jobs:
        for key in job.inputs + job.outputs:
            if key not in inside:
                groups.setdefault((key in virtual, key.platform), {})[key] = None
    topics = [each for each in inside.values() if each.kind != "destination"] if groups else []
    recorded = {(each.kind != "topic", each.id.platform): each.instances for each in topics}
    for (is_virtual, platform), keys in groups.items():
        names = [key.name for key in keys]
        instances = recorded.get((is_virtual, platform), ())
        if not instances or not all(has_instance(instances[0], name) for name in names):
            instances = possible_instances(names)
        for key in keys:
            dataset = dataset_on(instances, key, "virtual topic" if is_virtual else "topic")
            yield dataset._replace(is_edge_only=True)


@lru_cache(maxsize=4096)  # Most entities share their tags and their owner with many others.
def _labels(slot: str) -> tuple[Label, ...]:
    return tuple(
        ids.parse_label(urn) for each in _operations(slot) for urn in member(each, "value", dict)
    )


def _operations(text: str) -> list[object]:
    """The items of a JSON array, or of a patch that wraps one. Any other text has none."""
    try:
        payload = parse_text(text)
    except MalformedJsonError:
        return []
    return payload if type(payload) is list else member(payload, "patch", list)

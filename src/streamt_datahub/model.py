"""The Pipeline: one project's datasets and jobs, with their columns and what is not known of them.

Project folders and DataHub files fill it. Builds, events and answers come from it. It holds no URN,
no SQL and no connector's configuration, so nothing that reads it can leak one.
"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from streamt_datahub.base.contents import Contents
from streamt_datahub.base.errors import Diagnostic, Place
from streamt_datahub.schema_types import ClassMark, SchemaTypes

# The jobs that copy records, or values of them, to a topic when something is wrong with them.
ERROR_JOB_KINDS = ("dead_letters", "continuous_test")
# Jobs in a circle could nest a field in itself without end, so a walk follows no longer path.
MOST_PATH_LENGTH = 2_000

ColumnState = Literal["complete", "partial", "unknown"]
DatasetKind = Literal["topic", "virtual topic", "destination"]
ExposureKind = Literal["application", "dashboard", "ml_training", "ml_inference", "api"]
LabelKind = Literal["tag", "corpGroup", "corpuser"]
# What filled a Pipeline. Each knows more than the one before it.
Origin = Literal["plain export", "format 1", "format 2", "project"]
# Why Flink certainly refuses a statement.
Refusal = Literal[
    "missing-column",
    "ambiguous-name",
    "union-width",
    "union-type",
    "list-width",
    "subquery-width",
    "ungrouped-column",
]
# Why a sink certainly writes nothing.
SinkRefusal = Literal["no-type", "table-name", "upsert-without-key", "delete-without-key"]
# The code of a rule in review/rules/sql.py or streaming.py.
FlawKind = Literal[
    "syntax-error",
    "reserved-word",
    "unknown-function",
    "invalid-sql",
    "wrong-type",
    "updating-query",
    "no-time-attribute",
    "cannot-stream",
    "no-columns",
    "unselected-column",
    "unquoted-table",
    "key-without-upsert",
    "upsert-without-key",
    "upsert-key",
]

_EMPTY: Mapping[Any, Any] = MappingProxyType({})
_WITHOUT_OWN_TOPIC = ("connect", "exposure", "dashboard", *ERROR_JOB_KINDS)


# Two IDs are equal exactly if DataHub takes them for one entity. So their parts are spelled as it
# spells them, with a comma as %2C, and an instance is part of a dataset's name.


class ProjectId(NamedTuple):
    catalog_id: str
    fabric: str


class DatasetId(NamedTuple):
    platform: str
    # The instance, if there is one, then a dot and the topic or table.
    name: str
    fabric: str


class JobId(NamedTuple):
    project: ProjectId
    # An exposure that is no dashboard has `exposure.` in front, so it may have a model's name.
    name: str
    is_dashboard: bool = False


class Label(NamedTuple):
    """An owner or a tag: `text` in the project, and `name` in a catalog."""

    text: str
    # None if the settings leave it out of the catalog.
    kind: LabelKind | None
    name: str


class Column(NamedTuple):
    """A column, or a field inside one. None is "not known"."""

    # A field's name is its dotted path, without array indexes or map keys: `items.sku`.
    name: str
    # In Flink's SQL.
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None
    # Computed by Flink, so it can be selected but is in no topic.
    is_proctime: bool = False
    # Whether it certainly holds no other fields than those that its Record lists.
    is_closed: bool = False
    # The column or field that holds it. A dot in a name does not tell: `a.b` may be a column.
    parent: str | None = None
    # Where a destination's platform spells the name otherwise than DataHub does.
    native_name: str | None = None
    place: Place | None = None
    # The tags that a file's schema gives it.
    tags: tuple[Label, ...] = ()


class Record(NamedTuple):
    """The columns that a dataset is known to hold."""

    # By name, in order, each followed by its fields.
    columns: Mapping[str, Column] = _EMPTY
    # Whether it certainly has no other top-level column.
    is_closed: bool = False

    def lacks(self, path: str) -> bool:
        """Whether the column or field is certainly absent."""
        if path in self.columns:
            return False
        holder = next((self.columns[each] for each in holders(path) if each in self.columns), self)
        return holder.is_closed


class TopicSchema(NamedTuple):
    """What a source says of its topic's schema."""

    # avro, json, protobuf or "another format". None if the source's `schema` is faulty.
    format: str | None
    place: Place
    # Equal for two schemas with the same data, in every file that they use. None without a text.
    digest: bytes | None = None
    # What it lists, or else why it cannot be read, as a clause. Without a text it has neither.
    record: Record | None = None
    problem: str | None = None
    marks: tuple[ClassMark, ...] = ()
    avro: SchemaTypes | None = None


class TopicSettings(NamedTuple):
    """How a model's topic is set up. The defaults are streamt's and Kafka's."""

    # Each of these four is None if its value cannot be read. A retention of -1 has no end.
    partitions: int | None = 1
    cleanup_policy: frozenset[str] | None = frozenset({"delete"})
    retention_ms: int | None = 7 * 24 * 60 * 60 * 1000
    retention_bytes: int | None = -1
    # The model's `key`, which reaches no statement of Flink.
    key: str | None = None
    is_upsert: bool = False
    # Whether streamt neither creates nor updates the topic.
    is_external: bool = False
    # By the last key of each setting that is given, such as `partitions` or `changelog_mode`.
    places: Mapping[str, Place] = _EMPTY
    # The digest of each value that cannot be read, by the same keys.
    unreadable: Mapping[str, bytes] = _EMPTY


class SinkRow(NamedTuple):
    """What a sink hands to its connector for one input, whether or not its table is known."""

    # After the transforms, and before the platform folds any name.
    record: Record
    # The input's column or field that each comes from, if there is one.
    origins: Mapping[str, str]
    # The columns for which the connector has no type.
    nested: tuple[str, ...] = ()
    # The setting without which the connector adds no column to its table, if that is off.
    evolution_setting: str | None = None
    # The setting that makes the topic's own key the table's, if one does.
    key_setting: str | None = None
    # The fields that it needs in that key, and that the writer's `primary_key` does not give.
    missing_key_fields: tuple[str, ...] = ()
    refusal: SinkRefusal | None = None
    # Whether it only inserts, so that it fails on a key which its table has already.
    only_inserts: bool = False


class ColumnRef(NamedTuple):
    dataset: DatasetId
    path: str


class Flaw(NamedTuple):
    """Why Flink refuses a job's statements, or may, beyond a `Refusal`."""

    kind: FlawKind
    # In our own words, with nothing of the SQL.
    reason: str
    # None if it lies in no one part of the SQL.
    place: Place | None
    is_certain: bool
    # The column, function, word, source or model at fault.
    name: str | None


class JobColumns(NamedTuple):
    """What a job does with columns. In the state `unknown`, its edges and reads are empty."""

    state: ColumnState
    # Every named output, with the input columns that its value comes from.
    edges: Mapping[ColumnRef, frozenset[ColumnRef]] = _EMPTY
    # Every input column that is read, in WHERE and JOIN or through a `*` too. Of a sink, those
    # whose values get past its transforms; of an exposure, those that it declares.
    reads: frozenset[ColumnRef] = frozenset()
    # The outputs that are an origin's value unchanged, so each field follows its holder's edge.
    copied: frozenset[ColumnRef] = frozenset()
    # The outputs that are past a mask which works for every role.
    masked: frozenset[ColumnRef] = frozenset()
    # Input columns that certainly reach no output, even though the state is not `complete`.
    withheld: frozenset[ColumnRef] = frozenset()
    # The input columns without which the job cannot run. They are known in any state.
    named: frozenset[ColumnRef] = frozenset()
    # The reads whose type matters: those that are not only passed on or cast.
    computed: frozenset[ColumnRef] = frozenset()
    # What a model's job writes, whoever else writes its topic.
    writes: Record = Record()
    refusal: Refusal | None = None
    # Why the state is `unknown`, in our own words and never in the user's.
    cause: str | None = None
    # For an output, those of its origins that are only counted, so it holds none of their values.
    counted: Mapping[ColumnRef, frozenset[ColumnRef]] = _EMPTY
    # Whether streamt names the topic's columns otherwise than the query does.
    is_misnamed: bool = False
    # Why its SQL is only partly understood, in a state other than `unknown`.
    doubt: str | None = None
    # For each of `computed`, a digest of each operation that takes it; and for each output, one of
    # its whole expression. They are equal for equal SQL only within one process, and never shown.
    uses: Mapping[ColumnRef, frozenset[int]] = _EMPTY
    expressions: Mapping[ColumnRef, int] = _EMPTY
    # The same as `expressions`, but equal too if only the names of input columns differ.
    forms: Mapping[ColumnRef, int] = _EMPTY
    # These four are known only in a review of folders. `places` says where the SQL names each of
    # `named`.
    flaws: tuple[Flaw, ...] = ()
    places: Mapping[ColumnRef, Place] = _EMPTY
    refusal_place: Place | None = None
    # The column that is not under GROUP BY, as the SQL writes it.
    refused_name: str = ""

    @property
    def syntax_error(self) -> Place | None:
        return next((each.place for each in self.flaws if each.kind == "syntax-error"), None)


class Target(NamedTuple):
    """What is known of a sink's configuration. No output may show its digests."""

    # That of its connector, which may be known although its destinations are not.
    platform: str | None
    # Of the hosts, accounts and buckets that it names.
    address: bytes
    # Of all but its topics, credentials and tuning.
    settings: bytes
    # False if its `topics` or `topics.regex` cannot be worked out.
    has_known_topics: bool
    # Whether it also reads any further topic that a pattern matches.
    has_pattern: bool
    has_known_connector: bool


class AppliedMask(NamedTuple):
    method: str
    place: Place


class Classified(NamedTuple):
    """The class of the data in a column, whether it is declared there or inherited."""

    level: str
    is_masked: bool = False
    # False past a job whose columns are not fully known.
    is_certain: bool = True


class Dataset(NamedTuple):
    """A topic or a sink's destination, as one project sees it."""

    id: DatasetId
    kind: DatasetKind
    # The topic or table without its instance, in its platform's own case.
    physical_name: str
    # The instance, where "" is none. If a file does not record it, each that it may be.
    instances: tuple[str, ...] = ("",)
    # Of its source or model, where that is known.
    name: str | None = None
    is_source: bool | None = None
    description: str | None = None
    contract: str | None = None
    owners: tuple[Label, ...] = ()
    tags: tuple[Label, ...] = ()
    # The top-level columns that its source, or its model's contract, declares.
    declared: tuple[Column, ...] = ()
    # The class that is declared for a column or a field.
    classifications: Mapping[str, str] = _EMPTY
    record: Record = Record()
    # By path. The path "" stands for the columns that the record does not list.
    classified: Mapping[str, Classified] = _EMPTY
    # Whether the record is that of a schema, and not only what is declared or read.
    has_schema: bool = False
    location: str = ""
    place: Place | None = None
    # Whether only an edge of a subset names it, so that an ingest does not write it.
    is_edge_only: bool = False
    # The columns that each record's key holds too, as far as its writer declares them.
    primary_key: tuple[str, ...] = ()
    # Where each of `classifications` is declared.
    class_places: Mapping[str, Place] = _EMPTY

    schema: TopicSchema | None = None
    # Of a model that has a topic of its own, in a project's folder.
    settings: TopicSettings | None = None


class Job(NamedTuple):
    """A model's job, or an exposure."""

    id: JobId
    name: str
    # flink, gateway, connect or kafka_streams; for an exposure, exposure or dashboard.
    kind: str
    description: str | None
    inputs: tuple[DatasetId, ...]
    outputs: tuple[DatasetId, ...]
    # None where nothing is said of its columns.
    columns: JobColumns | None = None
    contract: str | None = None
    owners: tuple[Label, ...] = ()
    tags: tuple[Label, ...] = ()
    exposure_kind: ExposureKind | None = None
    url: str | None = None
    # The destinations that each input of a sink goes to, if that is known.
    routes: Mapping[DatasetId, tuple[DatasetId, ...]] | None = None
    # The sinks that an exposure consumes. Its inputs hold their destinations, or else their inputs.
    sinks: tuple[JobId, ...] = ()
    # The classes that a sink declares for its inputs' columns.
    classifications: Mapping[str, str] = _EMPTY
    # Equal for two jobs exactly if they run the same SQL. No output may show it.
    sql_digest: bytes | None = None
    location: str = ""
    place: Place | None = None
    # The columns that an exposure declares.
    declared: tuple[Column, ...] = ()
    # Where each of `classifications` is declared.
    class_places: Mapping[str, Place] = _EMPTY
    # The masks that it declares, by column. `columns.masked` says which of them work.
    masks: Mapping[str, AppliedMask] = _EMPTY
    target: Target | None = None
    # For each input of a sink whose transforms are understood, or that it refuses to write.
    rows: Mapping[DatasetId, SinkRow] = _EMPTY
    # The sources and models that a project's job names as its inputs. Two may be one dataset.
    input_names: tuple[str, ...] = ()

    @property
    def is_exposure(self) -> bool:
        return self.kind in ("exposure", "dashboard")

    @property
    def own_topic(self) -> DatasetId | None:
        """The one topic that a model's job writes. Sinks and exposures have none."""
        has_one = self.outputs and self.kind not in _WITHOUT_OWN_TOPIC
        return self.outputs[0] if has_one else None


class Assertion(NamedTuple):
    """One assertion of a test, or a source's freshness."""

    test: str
    kind: str
    dataset: DatasetId
    columns: tuple[str, ...]
    # What a foreign key refers to.
    referenced: ColumnRef | None = None
    location: str = ""
    place: Place | None = None


class StrayTest(NamedTuple):
    """A test that names a source or a model which its project does not have."""

    test: str
    target: str
    location: str
    place: Place


class Pipeline(NamedTuple):
    id: ProjectId
    name: str
    description: str | None
    origin: Origin
    # The folder or the file, as the user typed it. A Place's file is relative to the folder.
    path: str
    datasets: Mapping[DatasetId, Dataset]
    jobs: Mapping[JobId, Job]
    assertions: tuple[Assertion, ...] = ()
    # The tag that stands for each class.
    class_tags: Mapping[str, Label] = _EMPTY
    domain: str | None = None
    # False for a project without a datahub.yml, whose IDs are defaults.
    has_settings: bool = True
    warnings: tuple[Diagnostic, ...] = ()
    stray_tests: tuple[StrayTest, ...] = ()
    # Each sink's dead letters and each continuous test. They are apart from `jobs`, since a fault
    # in one is a fault of its sink or its test.
    error_jobs: Mapping[JobId, Job] = _EMPTY
    # Every key of its files. Only a project that `diff` compares has them.
    contents: Contents | None = None
    # By name, each source and model that shares its topic with another, as it is declared. Their
    # one entry in `datasets` has the owners, the tags and the highest classes of them all.
    views: Mapping[str, Dataset] = _EMPTY

    def declarations(self) -> Iterator[Dataset]:
        """Every dataset, and in place of one that has several views, each of those."""
        shared = {each.id for each in self.views.values()}
        yield from (each for each in self.datasets.values() if each.id not in shared)
        yield from self.views.values()

    def as_declared(self, dataset: Dataset) -> Dataset:
        """The model or source whose name a dataset has, without what other views add to it."""
        return self.views.get(dataset.name or "", dataset)

    def views_read(self, job: Job, key: DatasetId) -> list[Dataset]:
        """The sources and models through which a job reads one of its inputs."""
        dataset = self.datasets[key]
        if dataset.name not in self.views:
            return [dataset]
        named = (self.views[name] for name in job.input_names if name in self.views)
        return [each for each in named if each.id == key] or [dataset]

    def with_error_jobs(self) -> "Pipeline":
        """The same, with `error_jobs` among `jobs`, for whatever follows data."""
        return self._replace(jobs={**self.jobs, **self.error_jobs}, error_jobs=_EMPTY)


def holders(path: str) -> Iterator[str]:
    """What holds a field, from the inside out: `a.b` and `a` for `a.b.c`."""
    while path := path.rpartition(".")[0]:
        yield path

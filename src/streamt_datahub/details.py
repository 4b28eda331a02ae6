"""What a project declares beyond the Catalog. The plain export never sees any of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Place
from streamt_datahub.base.placeholders import Placeholder
from streamt_datahub.model import Column, ExposureKind, StrayTest, TopicSettings


class Query(NamedTuple):
    """A model's SQL. Its dependencies are the datasets of its placeholders."""

    sql: str
    placeholders: tuple[Placeholder, ...]


class SqlText(NamedTuple):
    """Where a model's SQL is written: its key `sql` or `macro`, and all lines of that file."""

    place: Place
    lines: Sequence[str]


class Mask(NamedTuple):
    column: str
    # hash, redact, partial, tokenize or null.
    method: str
    # Empty if it is meant for every role.
    roles: tuple[str, ...]
    place: Place


class Schema(NamedTuple):
    """A source's schema: inline, or else under its subject."""

    subject: str | None
    definition: str | None
    # Whether the source says that it has one, so that a missing file deserves a warning.
    is_expected: bool
    place: Place
    # In lower case. None if it is not stated, and then a schema is taken for Avro.
    format: str | None = None
    # Of the whole `schema`, if a fault in it was warned of.
    faulty_digest: bytes | None = None


class Declaration(NamedTuple):
    """What a source or a model says beyond the catalog."""

    is_source: bool
    owner: str | None
    tags: tuple[str, ...]
    cluster: str | None
    # Those of both of its lists, merged.
    columns: tuple[Column, ...]
    # The class of each column or field that has one.
    classifications: dict[str, str]
    location: str
    place: Place
    # The one list that streamt uses: a source's columns, or else its schema's fields; a model's
    # contract, or else its columns.
    listed: tuple[Column, ...] = ()
    masks: tuple[Mask, ...] = ()
    # The column that Flink's table has as TIMESTAMP(3), whatever is declared.
    event_time: str | None = None
    # None for a model.
    schema: Schema | None = None
    has_contract_columns: bool = False
    # The columns without which Flink refuses the table of a model's topic.
    primary_key: tuple[str, ...] = ()
    # Where each of `classifications` is declared.
    class_places: Mapping[str, Place] = {}

    # None for a source and for a sink.
    settings: TopicSettings | None = None


class Sink(NamedTuple):
    connector: str
    # Holds secrets. A value that is not text is None.
    config: Mapping[str, str | None]


class Exposure(NamedTuple):
    """An application or a dashboard that uses the project's data.

    `inputs` and `outputs` name sources and models. Only an input may be a sink.
    """

    name: str
    kind: ExposureKind
    description: str | None
    owners: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    location: str
    place: Place
    # The inputs under `consumes`, each of which must have all of `columns`.
    consumed: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    # Only if it is http or https, and holds no user or password.
    url: str | None = None


class DeclaredAssertion(NamedTuple):
    """One assertion of a test, or a source's freshness. `target` is a source or a model."""

    test: str
    kind: str
    target: str
    columns: tuple[str, ...]
    location: str
    place: Place
    # The source or model, and the column, that a foreign key refers to.
    referenced: tuple[str, str] | None = None


class Details(NamedTuple):
    """All that a build reads of a project beyond the Catalog. The maps go by logical name."""

    declarations: dict[str, Declaration]
    sinks: dict[str, Sink]
    queries: dict[str, Query]
    exposures: tuple[Exposure, ...]
    assertions: tuple[DeclaredAssertion, ...] = ()
    stray_tests: tuple[StrayTest, ...] = ()
    # The names of the tests that run as Flink jobs.
    continuous_tests: frozenset[str] = frozenset()
    # For each of `queries`.
    sql_texts: Mapping[str, SqlText] = {}
    # The names under `udfs`, in capitals.
    udfs: frozenset[str] = frozenset()

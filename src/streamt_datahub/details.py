"""What `build` may know beyond the catalog. The plain export never sees any of it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from streamt_datahub.base.diagnostic import Place

ColumnState = Literal["complete", "partial", "unknown"]
ExposureKind = Literal["application", "dashboard", "ml_training", "ml_inference", "api"]


class Column(NamedTuple):
    """A column as it is declared. None is "not declared"."""

    name: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None
    # Computed by Flink, so it can be selected but is in no topic.
    is_proctime: bool = False


class Placeholder(NamedTuple):
    """`sql[start:end]` is a call of source() or ref(), which may stand in a comment or a string."""

    start: int
    end: int
    dataset: str


class Query(NamedTuple):
    """The SQL that a model runs. Its dependencies are the datasets of its placeholders."""

    sql: str
    placeholders: tuple[Placeholder, ...]


class ColumnRef(NamedTuple):
    """A top-level column of the source or model with this logical name."""

    dataset: str
    column: str


class JobColumns(NamedTuple):
    """What one model's SQL does with columns. In the state `unknown`, only `cause` is set."""

    state: ColumnState
    # Every named output in the order of the SQL, with the input columns in its expression.
    outputs: dict[str, frozenset[ColumnRef]]
    # Every input column that is read anywhere, in WHERE and JOIN or through a `*` too.
    reads: frozenset[ColumnRef]
    # Why the SQL was not understood, in our own words and never in the SQL's.
    cause: str | None = None


class ColumnLineage(NamedTuple):
    jobs: dict[str, JobColumns]
    # The columns that each topic is known to hold: those of its declaration or its SQL in that
    # order, then the rest by name.
    known: dict[str, tuple[str, ...]]


class Declaration(NamedTuple):
    """What a source or a model says beyond the catalog."""

    is_source: bool
    owner: str | None
    tags: tuple[str, ...]
    cluster: str | None
    columns: tuple[Column, ...]
    # Column → its classification, which becomes a tag.
    classifications: dict[str, str]
    location: str
    place: Place


class Sink(NamedTuple):
    connector: str
    # Holds secrets. A value that is not text is None.
    config: Mapping[str, str | None]


class Exposure(NamedTuple):
    """`inputs` and `outputs` name sources and models. Only an input may be a sink."""

    name: str
    kind: ExposureKind
    description: str | None
    owner: str | None
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    location: str
    place: Place


class Details(NamedTuple):
    """The three maps are by logical name."""

    declarations: dict[str, Declaration]
    sinks: dict[str, Sink]
    queries: dict[str, Query]
    exposures: tuple[Exposure, ...]

"""Turns a deck into the page's data: its cards, and what each job does between them.

Cards are referred to by their index. A key with an empty value is left out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.base.errors import Place
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import (
    Assertion,
    Classified,
    Column,
    ColumnRef,
    Dataset,
    Job,
    Pipeline,
    ProjectId,
    Record,
    holders,
)
from streamt_datahub.reports.layout import Json
from streamt_datahub.reports.page.classes import find_classes
from streamt_datahub.reports.page.deck import Card, Deck
from streamt_datahub.review.data.places import with_owners
from streamt_datahub.review.impact import may_keep_inputs_apart
from streamt_datahub.review.lineage import Lineage, Node, NodeId, columns_of
from streamt_datahub.workspace.inputs import path_and_line

_JOB_LABELS = {
    "flink": "Flink model",
    "gateway": "Virtual topic",
    "kafka_streams": "Kafka Streams model",
    "connect": "Sink",
    "dashboard": "Dashboard",
    "application": "Application",
    "ml_training": "ML training",
    "ml_inference": "ML inference",
    "api": "API",
    "dead_letters": "Dead letter queue",
    "continuous_test": "Failures of a test",
    "test": "Test",
}
_ICONS = {"connect": "sink", "dead_letters": "sink", "continuous_test": "test", "test": "test"}
_DESTINATION_LABELS = {
    "bigquery": "BigQuery table",
    "clickhouse": "ClickHouse table",
    "elasticsearch": "Elasticsearch index",
    "iceberg": "Iceberg table",
    "mongodb": "MongoDB collection",
    "mysql": "MySQL table",
    "postgres": "PostgreSQL table",
    "redshift": "Redshift table",
    "s3": "S3 folder",
    "snowflake": "Snowflake table",
}
_LIMITS_OF_FILES = {
    "plain export": "read from a plain export, which has no columns, classes, tables or exposures.",
    "format 1": "read from a build of format 1, which may lack fields, types, classes and masks.",
    "format 2": "read from a build, which may lack types, classes and masks.",
}


def page_data(deck: Deck, asked: Iterable[ColumnRef] = ()) -> Json:
    """The columns that are `asked` about get a row even if nothing else names them."""
    jobs = [card.job for card in deck.cards if card.is_running and card.job]
    names, classes = _project_names(deck.projects), find_classes(deck)
    mentioned = defaultdict(set)
    for dataset, path in (*asked, *(each for job in jobs for each in _named_columns(job))):
        mentioned[deck.numbers[dataset]].add(path)
    tests = defaultdict(list)
    for pipeline in deck.lineage.pipelines:
        for assertion in pipeline.assertions:
            tests[deck.numbers.get(assertion.dataset)].append(assertion)
    ids, numbers = _ids(deck, names), deck.project_numbers
    cards = [
        {
            "id": ids[number],
            "project": numbers[card.pipeline.id],
            **_card(card, deck.lineage, classes.of_cards[number], tests[number]),
            "columns": _columns(card, mentioned[number], classes.of_cards[number]),
        }
        for number, card in enumerate(deck.cards)
    ]
    projects = deck.projects.items()
    return {
        "title": ", ".join(names.values()) if 0 < len(names) < 4 else f"{len(names)} projects",
        "projects": [filled(name=names[key], description=e.description) for key, e in projects],
        "notes": [
            f"{', '.join(found)}: {note}"
            for origin, note in _LIMITS_OF_FILES.items()
            if (found := [names[key] for key, each in projects if each.origin == origin])
        ],
        "cards": cards,
        "jobs": [_job(job, deck.numbers) for job in jobs],
        "holdings": [[card, path, _class(held)] for (card, path), held in classes.holdings.items()],
        "flows": classes.flows,
    }


def _ids(deck: Deck, projects: Mapping[ProjectId, str]) -> list[str]:
    """The address holds these, so they are short wherever that is unambiguous."""
    ids = [
        f"{'removed:' * card.is_removed}{projects[card.pipeline.id]}/{card.name}"
        for card in deck.cards
    ]
    counts = Counter(ids)
    return [
        short if counts[short] == 1 else "removed:" * card.is_removed + urn_of(card.key)
        for short, card in zip(ids, deck.cards, strict=True)
    ]


def _project_names(projects: Mapping[ProjectId, Pipeline]) -> dict[ProjectId, str]:
    counts = Counter(each.name for each in projects.values())
    return {
        key: each.name if counts[each.name] == 1 else f"{key.catalog_id} ({key.fabric})"
        for key, each in projects.items()
    }


def _card(
    card: Card, lineage: Lineage, classes: Mapping[str, Classified], tests: Iterable[Assertion]
) -> Json:
    parts: list[Node] = [*([card.job] if card.job else []), *card.views]
    # A reader's source may name its own owner, who does not own what another project writes.
    labelled = parts[:2] if card.job else parts[:1]
    if not card.job and not card.is_removed:
        labelled = [with_owners(lineage, card.views[0])]
    kind, label = _kind(card)
    return filled(
        name=card.name,
        kind=kind,
        label=label,
        sink=card.job.name if card.job and kind == "table" else None,
        description=next((each.description for each in parts if each.description), None),
        owners=sorted({owner.text for each in labelled for owner in each.owners}),
        tags=sorted({tag.text for each in parts for tag in each.tags}),
        aliases=sorted({name for each in parts for name in _names(each)} - {card.name}),
        facts=[fact for fact in _facts(card) if fact[1]],
        url=card.job and card.job.url,
        isOpen=bool(card.views) and not card.views[0].record.is_closed,
        unlisted=_class(classes.get("")),
        tests=[filled(name=each.test, kind=each.kind, columns=each.columns) for each in tests],
    )


def _names(part: Job | Dataset) -> list[str]:
    names = [part.name, part.physical_name if isinstance(part, Dataset) else None]
    return [name for name in names if name]


def _kind(card: Card) -> tuple[str, str]:
    """The card's icon, and the words beneath its name."""
    job, dataset = card.job, card.views[0] if card.views else None
    if dataset and dataset.kind == "destination":
        return "table", _DESTINATION_LABELS.get(dataset.id.platform, dataset.id.platform)
    if job:
        kind = "exposure" if job.is_exposure else _ICONS.get(job.kind, "model")
        return kind, _JOB_LABELS.get(job.exposure_kind or job.kind, kind.capitalize())
    if card.views[0].is_source:
        return "source", "Source"
    return "source", card.views[0].kind.capitalize()


def _facts(card: Card) -> Iterator[tuple[str, str | None]]:
    job, dataset = card.job, card.views[0] if card.views else None
    if dataset and dataset.kind != "destination":
        yield "Topic", dataset.physical_name
        yield "Contract", dataset.contract
        others = {each.name for each in card.views if each.name} - {card.name}
        yield "Also declared as", ", ".join(sorted(others))
    if dataset and job and not job.own_topic:
        yield "Test" if job.kind == "continuous_test" else "Sink", job.name
    if job and job.sinks:
        yield "Reads sink", ", ".join(card.pipeline.jobs[each].name for each in job.sinks)
    place = job.place if job else card.views[0].place
    yield "File", file_and_line(card.pipeline, place) if place and not card.is_removed else None
    yield "URN", None if job and job.kind == "test" else urn_of(card.key)
    yield "Job URN", urn_of(job.id) if job and dataset else None


def file_and_line(pipeline: Pipeline, place: Place) -> str:
    """As in the reports. Of an absolute path, which differs between machines, only the end."""
    folder = PurePath(pipeline.path)
    return path_and_line(folder.name if folder.is_absolute() else pipeline.path, place)


def _named_columns(job: Job) -> set[ColumnRef]:
    columns = columns_of(job)
    return set(columns.edges).union(columns.reads, columns.named, *columns.edges.values())


def _own_rows(job: Job) -> list[ColumnRef]:
    """What a job's own card lists: the columns that it writes, or else those that it reads."""
    columns = columns_of(job)
    return [] if job.kind == "test" else list(columns.edges) or sorted(columns.reads)


def _record(card: Card) -> Record:
    if card.job and not card.views:
        return Record({path: Column(path) for _, path in _own_rows(card.job)})
    record = card.views[0].record
    # Flink computes these for a source's table, so they are not missing, though no topic has them.
    computed = {
        each.name: each for view in card.views for each in view.declared if each.is_proctime
    }
    return record._replace(columns={**record.columns, **computed})


def _class_of(path: str, record: Record, classes: Mapping[str, Classified]) -> Classified | None:
    """That of the column, of what holds it or, if the record does not list it, of any column."""
    paths = [path, *holders(path), *([] if path in record.columns else [""])]
    return next((classes[each] for each in paths if each in classes), None)


def _columns(card: Card, mentioned: Iterable[str], classes: Mapping[str, Classified]) -> list[Json]:
    """Those of the record, then those that jobs name, each followed by its fields."""
    record = _record(card)
    columns = dict(record.columns)
    for path in sorted({*mentioned, *classes} - {"", *columns}):
        parent = next((each for each in holders(path) if each in columns), None)
        columns[path] = Column(path, parent=parent)
    fields = defaultdict(list)
    for column in columns.values():
        fields[column.parent].append(column)
    found, pending = [], fields[None][::-1]
    while pending:
        column = pending.pop()
        pending += fields[column.name][::-1]
        entry = filled(
            name=column.name,
            parent=column.parent,
            type=column.type,
            description=column.description,
            isMissing=record.lacks(column.name),
            isUnlisted=bool(card.views) and column.name not in record.columns,
        )
        found.append(entry | _class(_class_of(column.name, record, classes)))
    return found


def _class(classified: Classified | None) -> Json:
    if classified is None:
        return {}
    return filled(
        level=classified.level,
        isProtected=classified.level in PROTECTED,
        isMasked=classified.is_masked,
        isPossible=not classified.is_certain,
    )


def _job(job: Job, index: Mapping[NodeId, int]) -> Json:
    """What review/impact.py reads of a job, for trace.js. A column is [card, path]."""

    def refs(columns: Iterable[ColumnRef]) -> list[tuple[int, str]]:
        return sorted((index[dataset], path) for dataset, path in columns)

    columns = columns_of(job)
    edges = [
        filled(
            to=(index[output.dataset], output.path),
            origins=refs(origins),
            isCopy=output in columns.copied,
        )
        for output, origins in sorted(columns.edges.items())
    ]
    return filled(
        card=index[job.id],
        inputs=sorted({index[each] for each in job.inputs}),
        outputs=sorted({index[each] for each in job.outputs}),
        state=columns.state,
        cause=columns.cause or columns.doubt,
        isMisnamed=columns.is_misnamed,
        keepsInputsApart=may_keep_inputs_apart(job),
        edges=edges,
        reads=refs(columns.reads),
        withheld=refs(columns.withheld),
        routes=sorted(
            (index[origin], index[target])
            for origin, targets in (job.routes or {}).items()
            for target in targets
        ),
    )


def filled(**values: object) -> Json:
    return {key: value for key, value in values.items() if value or type(value) is int}

"""Turns Pipelines into the page's data: cards, and what each job does between them.

A card is a dataset, a job, or both: a job that alone writes its only output shares that output's
card. Cards are referred to by their index. A key with an empty value is left out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from streamt_datahub.base.errors import Place
from streamt_datahub.classifications import classify
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import (
    CLASSIFICATIONS,
    PROTECTED,
    Assertion,
    Classified,
    Column,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    Pipeline,
    ProjectId,
    Record,
    holders,
)
from streamt_datahub.reports.layout import Json
from streamt_datahub.review.lineage import Lineage, NodeId, columns_of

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
}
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


class Card(NamedTuple):
    pipeline: Pipeline
    job: Job | None
    # The dataset as each project sees it, its writer first. Empty on a job's own card.
    views: Sequence[Dataset]
    # Of every dataset. A Pipeline from a file has no inherited classes of its own.
    classes: Mapping[DatasetId, Mapping[str, Classified]]
    # In a diff, what is gone is still drawn, and its job does nothing.
    is_removed: bool = False

    @property
    def key(self) -> NodeId:
        return self.job.id if self.job and not self.views else self.views[0].id

    @property
    def name(self) -> str:
        if self.job and not self.views:
            return self.job.name
        dataset = self.views[0]
        own_name = self.job.name if self.job and self.job.own_topic else dataset.physical_name
        return own_name if dataset.kind == "destination" else dataset.name or own_name


class Deck(NamedTuple):
    """The cards in the page's order, and the index of the card that shows each dataset and job."""

    cards: list[Card]
    numbers: dict[NodeId, int]


def make_deck(lineage: Lineage) -> Deck:
    projects, jobs = {each.id: each for each in lineage.pipelines}, dict(lineage.jobs)
    cards, classes = [], defaultdict(dict, classify(lineage.pipelines))
    for key, dataset in lineage.datasets.items():
        mentions = sorted(lineage.mentions[key], key=lambda each: each[0] is not dataset)
        writers = lineage.writers.get(key, [])
        is_shared = len(writers) == 1 and len(writers[0].outputs) == 1
        writer = jobs.pop(writers[0].id) if is_shared and not writers[0].is_exposure else None
        cards.append(Card(mentions[0][1], writer, [view for view, _ in mentions], classes))
    cards += (Card(projects[key.project], job, (), classes) for key, job in jobs.items())
    cards.sort(key=lambda card: (card.pipeline.id, card.name, urn_of(card.key)))
    index = {card.key: number for number, card in enumerate(cards)}
    return Deck(cards, index | {card.job.id: index[card.key] for card in cards if card.job})


def page_data(deck: Deck, pipelines: Sequence[Pipeline]) -> Json:
    everywhere = [*(card.pipeline for card in deck.cards if card.is_removed), *pipelines]
    projects = {each.id: each for each in sorted(everywhere, key=lambda each: each.id)}
    jobs = [card.job for card in deck.cards if card.job and not card.is_removed]
    names = _project_names(projects)
    numbers = {key: number for number, key in enumerate(projects)}
    mentioned = defaultdict(set)
    for job in jobs:
        for dataset, path in _named_columns(job):
            mentioned[deck.numbers[dataset]].add(path)
    tests = defaultdict(list)
    for pipeline in projects.values():
        for assertion in pipeline.assertions:
            tests[assertion.dataset].append(assertion)
    # The address holds these, so they are short wherever that is unambiguous.
    ids = [f"{names[card.pipeline.id]}/{card.name}" for card in deck.cards]
    counts = Counter(ids)
    cards = [
        {
            "id": ids[number] if counts[ids[number]] == 1 else urn_of(card.key),
            "project": numbers[card.pipeline.id],
            **_card(card, mentioned[number], tests[card.views[0].id] if card.views else []),
        }
        for number, card in enumerate(deck.cards)
    ]
    return {
        "title": ", ".join(names.values()) if 0 < len(names) < 4 else f"{len(names)} projects",
        "projects": [
            _filled(name=names[key], description=each.description) for key, each in projects.items()
        ],
        "notes": [
            f"{', '.join(found)}: {note}"
            for origin, note in _LIMITS_OF_FILES.items()
            if (found := [names[key] for key, each in projects.items() if each.origin == origin])
        ],
        "cards": cards,
        "jobs": [_job(job, deck.numbers) for job in jobs],
    }


def _project_names(projects: Mapping[ProjectId, Pipeline]) -> dict[ProjectId, str]:
    counts = Counter(each.name for each in projects.values())
    return {
        key: each.name if counts[each.name] == 1 else f"{key.catalog_id} ({key.fabric})"
        for key, each in projects.items()
    }


def _card(card: Card, mentioned: Iterable[str], tests: Iterable[Assertion]) -> Json:
    parts: list[Job | Dataset] = [*([card.job] if card.job else []), *card.views]
    # A reader's source may name its own owner, who does not own what another project writes.
    labelled = parts[:2] if card.job else parts
    kind, label = _kind(card)
    return _filled(
        name=card.name,
        kind=kind,
        label=label,
        sink=card.job.name if card.job and kind == "table" else None,
        description=next((each.description for each in parts if each.description), None),
        owners=sorted({owner.text for each in labelled for owner in each.owners}),
        tags=sorted({tag.text for each in labelled for tag in each.tags}),
        aliases=sorted({name for each in parts for name in _names(each)} - {card.name}),
        facts=[fact for fact in _facts(card) if fact[1]],
        url=card.job and card.job.url,
        columns=_columns(card, mentioned),
        isOpen=bool(card.views) and not card.views[0].record.is_closed,
        unlisted=_class(card.classes[card.views[0].id].get("")) if card.views else None,
        tests=[_filled(name=each.test, kind=each.kind, columns=each.columns) for each in tests],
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
        kind = "exposure" if job.is_exposure else "sink" if job.kind == "connect" else "model"
        return kind, _JOB_LABELS.get(job.exposure_kind or job.kind, kind.capitalize())
    if card.views[0].is_source:
        return "source", "Source"
    return "source", card.views[0].kind.capitalize()


def _facts(card: Card) -> Iterator[tuple[str, str | None]]:
    job, dataset = card.job, card.views[0] if card.views else None
    if dataset and dataset.kind != "destination":
        yield "Topic", dataset.physical_name
        yield "Contract", dataset.contract
    elif dataset and job:
        yield "Sink", job.name
    if job and job.sinks:
        yield "Reads sink", ", ".join(card.pipeline.jobs[each].name for each in job.sinks)
    place = job.place if job else card.views[0].place
    yield "File", _file(card.pipeline, place) if place and not card.is_removed else None
    yield "URN", urn_of(card.key)
    yield "Job URN", urn_of(job.id) if job and dataset else None


def _file(pipeline: Pipeline, place: Place) -> str:
    """Where it is declared. Of an absolute path, which differs between machines, only the end."""
    folder = PurePath(pipeline.path)
    path = PurePath(folder.name if folder.is_absolute() else folder, place.file).as_posix()
    return f"{path}:{place.line}" if place.line else path


def _named_columns(job: Job) -> set[ColumnRef]:
    columns = columns_of(job)
    return set(columns.edges).union(columns.reads, columns.named, *columns.edges.values())


def _own_rows(job: Job) -> list[ColumnRef]:
    """What a job's own card lists: the columns that it writes, or else those that it reads."""
    return list(columns_of(job).edges) or sorted(columns_of(job).reads)


def _record(card: Card) -> Record:
    if card.job and not card.views:
        return Record({path: Column(path) for _, path in _own_rows(card.job)})
    record = card.views[0].record
    # Flink computes these for a source's table, so they are not missing, though no topic has them.
    computed = {
        each.name: each for view in card.views for each in view.declared if each.is_proctime
    }
    return record._replace(columns={**record.columns, **computed})


def _classes(card: Card, paths: Iterable[str]) -> dict[str, Classified]:
    """On a job's own card, a row has the gravest class among the columns of that name."""
    if card.job and not card.views:
        columns = [(card.pipeline.datasets[key], path) for key, path in _own_rows(card.job)]
    else:
        columns = [(card.views[0], path) for path in paths]
    found = []
    for dataset, path in columns:
        paths = [path, *holders(path), *([] if path in dataset.record.columns else [""])]
        held = card.classes[dataset.id]
        found += [(path, held[each]) for each in paths if each in held][:1]
    return dict(sorted(found, key=lambda each: _gravity(each[1])))


def _gravity(held: Classified) -> tuple[bool, int, bool]:
    is_exposed = held.level in PROTECTED and not held.is_masked
    return is_exposed, CLASSIFICATIONS.index(held.level), held.is_certain


def _columns(card: Card, mentioned: Iterable[str]) -> list[Json]:
    """Those of the record, then those that jobs name, each followed by its fields."""
    record = _record(card)
    columns = dict(record.columns)
    classified = card.classes[card.views[0].id] if card.views else {}
    for path in sorted({*mentioned, *classified} - {"", *columns}):
        parent = next((each for each in holders(path) if each in columns), None)
        columns[path] = Column(path, parent=parent)
    classes = _classes(card, columns)
    fields = defaultdict(list)
    for column in columns.values():
        fields[column.parent].append(column)
    found, pending = [], fields[None][::-1]
    while pending:
        column = pending.pop()
        pending += fields[column.name][::-1]
        entry = _filled(
            name=column.name,
            parent=column.parent,
            type=column.type,
            description=column.description,
            isMissing=record.lacks(column.name),
        )
        found.append(entry | _class(classes.get(column.name)))
    return found


def _class(classified: Classified | None) -> Json:
    if classified is None:
        return {}
    return _filled(
        level=classified.level,
        isProtected=classified.level in PROTECTED,
        isMasked=classified.is_masked,
        isPossible=not classified.is_certain,
    )


def _job(job: Job, index: Mapping[NodeId, int]) -> Json:
    """A column is [card, path]. A job with no output has edges to the rows of its own card."""

    def refs(columns: Iterable[ColumnRef]) -> list[tuple[int, str]]:
        return sorted((index[dataset], path) for dataset, path in columns)

    own, columns = index[job.id], columns_of(job)
    edges = [
        _filled(
            to=(index[output.dataset], output.path),
            origins=refs(origins),
            isCopy=output in columns.copied,
            isMasked=output in columns.masked,
        )
        for output, origins in sorted(columns.edges.items())
    ]
    if job.is_exposure or not job.outputs:
        by_path = defaultdict(list)
        for read in columns.reads:
            by_path[read.path].append(read)
        edges += (
            {"to": (own, path), "origins": refs(reads), "isCopy": True}
            for path, reads in sorted(by_path.items())
        )
    return _filled(
        card=own,
        inputs=sorted({index[each] for each in job.inputs}),
        outputs=sorted({index[each] for each in job.outputs}),
        state=columns.state,
        cause=columns.cause,
        edges=edges,
        # An origin is read too, and need not be written twice.
        reads=refs((columns.reads | columns.named).difference(*columns.edges.values())),
        withheld=refs(columns.withheld),
        routes=sorted(
            (index[origin], index[target])
            for origin, targets in (job.routes or {}).items()
            for target in targets
        ),
    )


def _filled(**values: object) -> Json:
    return {key: value for key, value in values.items() if value or type(value) is int}

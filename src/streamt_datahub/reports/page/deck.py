"""Decides which cards the page has, and which card shows each dataset and job.

A card is a dataset, a job, or both: a job that alone writes its only output shares that output's
card.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import Dataset, Job, Pipeline, ProjectId
from streamt_datahub.review.data.places import with_error_jobs
from streamt_datahub.review.lineage import Lineage, NodeId


class Card(NamedTuple):
    pipeline: Pipeline
    job: Job | None
    # Each declaration of the dataset, its writer's first. Empty on a job's own card.
    views: Sequence[Dataset] = ()
    # In a diff, what is gone is still drawn.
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

    @property
    def is_running(self) -> bool:
        """Whether it has a job that data passes through, which a test is not."""
        return self.job is not None and self.job.kind != "test" and not self.is_removed


class Deck(NamedTuple):
    lineage: Lineage
    # In the page's order.
    cards: list[Card]
    # The index of the card that shows each dataset and job. A removed card has none.
    numbers: dict[NodeId, int]
    # Those of the lineage, and then those that only a removed card belongs to.
    projects: dict[ProjectId, Pipeline]

    @property
    def project_numbers(self) -> dict[ProjectId, int]:
        return {key: number for number, key in enumerate(self.projects)}

    def add(self, card: Card) -> int:
        """Add a card for what the lineage lacks, and give its index."""
        self.cards.append(card)
        self.projects.setdefault(card.pipeline.id, card.pipeline)
        return len(self.cards) - 1


def make_deck(lineage: Lineage) -> Deck:
    lineage = with_error_jobs(lineage)
    projects = {each.id: each for each in sorted(lineage.pipelines, key=lambda each: each.id)}
    jobs, cards = dict(lineage.jobs), []
    for key, dataset in lineage.datasets.items():
        mentions = sorted(lineage.mentions[key], key=lambda each: each[0] is not dataset)
        writers = lineage.writers.get(key, [])
        is_shared = len(writers) == 1 and len(writers[0].outputs) == 1
        writer = jobs.pop(writers[0].id) if is_shared and not writers[0].is_exposure else None
        views = [view for each in mentions for view in _declarations(*each)]
        cards.append(Card(mentions[0][1], writer, views))
    cards += (Card(projects[key.project], job) for key, job in jobs.items())
    cards.sort(key=lambda card: (card.pipeline.id, card.name, urn_of(card.key)))
    numbers = {card.key: number for number, card in enumerate(cards)}
    numbers |= {card.job.id: numbers[card.key] for card in cards if card.job}
    return Deck(lineage, cards, numbers, projects)


def _declarations(dataset: Dataset, project: Pipeline) -> Iterator[Dataset]:
    """The dataset with its own owners, and then each other source or model that has its topic."""
    yield dataset._replace(owners=project.as_declared(dataset).owners or dataset.owners)
    if dataset.name in project.views:
        yield from (
            e for e in project.views.values() if e.id == dataset.id and e.name != dataset.name
        )

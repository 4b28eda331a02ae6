"""Puts the lines and the findings of a `diff`'s report on the page's cards, columns and edges."""

from collections.abc import Iterable, Iterator, Mapping

from streamt_datahub.model import Dataset, Job, Pipeline
from streamt_datahub.reports.changes import ChangeLine, change_lines
from streamt_datahub.reports.diff import sentences_of
from streamt_datahub.reports.layout import Json, in_quotes
from streamt_datahub.reports.page.cards import filled, page_data
from streamt_datahub.reports.page.deck import Card, Deck, make_deck
from streamt_datahub.reports.page.findings import findings_of_review, mark_cards
from streamt_datahub.review.changes import Change, Difference
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import Node, NodeId, edges_of, name_of
from streamt_datahub.workspace.policy import FILE_NAME

_Lines = list[tuple[Difference, ChangeLine]]
# By the cards at an edge's two ends.
_EdgeMarks = dict[tuple[int, int], str]


def marked_data(review: Review, not_compared: set[str]) -> Json:
    """The data of the lineage after the change, with a card for each thing that is gone."""
    names = sentences_of(review, in_quotes).names
    lines = [
        (difference, line)
        for difference, own in change_lines(review, names, not_compared)
        for line in own
    ]
    old, deck = make_deck(review.before), make_deck(review.after)
    removed = _add_removed(lines, old, deck)
    # Where each dataset and job of OLD is drawn, if it is no removed card.
    successors = {a: b for each in review.differences for a, b in each.successors.items()}
    earlier = removed | {
        key: deck.numbers[found]
        for key in old.numbers
        for found in (key, successors.get(key))
        if isinstance(found, type(key)) and found in deck.numbers
    }
    findings = list(findings_of_review(review, deck, earlier))
    data, changes = page_data(deck), list(_changes(lines, deck, removed))
    if review.has_other_policy:
        changes.append({"mark": "changed", "name": FILE_NAME, "text": ["the file changed"]})
    mark_cards(data, findings)
    for difference, line in lines:
        for change in line.changes:
            _mark_column(data, deck, difference.new, change)
        cards = _cards_of(line, difference, deck, removed)
        mark_cards(data, ({"mark": line.action, "card": number} for number in cards))
    edges = _changed_edges(review, lines, deck, earlier, removed) | _broken_edges(findings, deck)
    marked_edges = sorted(
        (start, end, mark) for (start, end), mark in edges.items() if start != end
    )
    return data | {"findings": findings, "changes": changes, "markedEdges": marked_edges}


def _nodes_of(line: ChangeLine, difference: Difference) -> list[Node]:
    """What a line adds, removes or changes. A job comes and goes with the outputs that do so."""
    subject = line.subject
    if subject is None or (isinstance(subject, Pipeline) and line.action == "changed"):
        return []
    if isinstance(subject, Pipeline):
        return [*subject.jobs.values(), *subject.datasets.values()]
    if isinstance(subject, Dataset) or line.action == "changed":
        return [subject]
    own, other = (difference.new, difference.old)[:: 1 if line.action == "added" else -1]
    return [subject, *(own.datasets[key] for key in subject.outputs if key not in other.datasets)]


def _add_removed(lines: _Lines, old: Deck, deck: Deck) -> dict[NodeId, int]:
    """Add a card for what each project removes of its own, and give the card of each such node."""
    added: dict[int, int] = {}
    removed: dict[NodeId, int] = {}
    for difference, line in lines:
        for node in _nodes_of(line, difference) if line.action == "removed" else ():
            number = old.numbers[node.id]
            card = old.cards[number]
            # A source is only one project's name for a topic that others may still write or read.
            stays = isinstance(node, Dataset) and node.id in deck.numbers
            if stays and number not in added and not _is_model_without_job(card, difference.old):
                continue
            if number not in added:
                added[number] = deck.add(card._replace(is_removed=True))
            removed[node.id] = added[number]
    return removed


def _is_model_without_job(card: Card, project: Pipeline) -> bool:
    return not card.job and card.pipeline.id == project.id and card.views[0].is_source is False


def _cards_of(
    line: ChangeLine, difference: Difference, deck: Deck, removed: Mapping[NodeId, int]
) -> list[int]:
    """The cards that a line marks. One project's source never marks another project's card."""
    numbers = removed if line.action == "removed" else deck.numbers
    found = [
        numbers[node.id]
        for node in _nodes_of(line, difference)
        if node.id in numbers
        if isinstance(node, Job)
        or line.action == "removed"
        or deck.cards[numbers[node.id]].pipeline.id == difference.new.id
    ]
    return list(dict.fromkeys(found))


def _changes(lines: _Lines, deck: Deck, removed: Mapping[NodeId, int]) -> Iterator[Json]:
    """One entry for all that changes on a card, and one for each line that has no card."""
    entries: dict[object, Json] = {}
    projects = deck.project_numbers
    for index, (difference, line) in enumerate(lines):
        project = difference.new if difference.new.id.catalog_id else difference.old
        is_whole = isinstance(line.subject, Pipeline)
        cards = [] if is_whole else _cards_of(line, difference, deck, removed)
        entry = filled(
            mark=line.action,
            name=deck.cards[cards[0]].name if cards else name_of(line.subject or project),
            card=cards[0] if cards else None,
            project=projects.get(project.id),
        )
        key = (line.action, cards[0]) if cards else index
        entries.setdefault(key, entry).setdefault("text", []).append(line.text)
    yield from entries.values()


def _mark_column(data: Json, deck: Deck, project: Pipeline, change: Change) -> None:
    entity, field, old, new, path = change
    if path is None or field == "read" or isinstance(entity, Pipeline):
        return
    number = deck.numbers[entity.id]
    card = deck.cards[number]
    # A sink's outputs are told of its destinations, and a source's of no other project's card.
    if card.pipeline.id != project.id or entity.kind == "connect" or not card.views:
        return
    record, shown = card.views[0].record, data["cards"][number]
    rows = shown.setdefault("changedColumns", {})
    if (
        field == "output" and path in rows
    ):  # A change of its type says more than one of its origins.
        return
    if new is None and path not in record.columns:
        # Of any other open record, it is only no longer known.
        if record.lacks(path) or card.views[0].is_source:
            rows[path] = filled(mark="removed", old=old if field == "schema" else None)
    elif old is None:
        rows[path] = {"mark": "added"}
    else:
        rows[path] = filled(mark="changed", old=old, new=new)


def _changed_edges(
    review: Review,
    lines: _Lines,
    deck: Deck,
    earlier: Mapping[NodeId, int],
    removed: Mapping[NodeId, int],
) -> _EdgeMarks:
    gained, lost = list[tuple[NodeId, NodeId]](), list[tuple[NodeId, NodeId]]()
    for difference in review.differences:
        for edges, found in (gained, difference.gained_edges), (lost, difference.lost_edges):
            edges += (
                (dataset.id, job.id) if direction == "input" else (job.id, dataset.id)
                for job, direction, dataset in found
            )
    for difference, line in lines:
        jobs = [each for each in _nodes_of(line, difference) if isinstance(each, Job)]
        if line.action != "changed":
            (gained if line.action == "added" else lost).extend(edges_of(jobs))
    marks = _between(lost, {**deck.numbers, **earlier}, "removed")
    # A removed model without a job leads to the source that another project still has for it.
    marks |= {
        (n, deck.numbers[key]): "removed" for key, n in removed.items() if key in deck.numbers
    }
    return marks | _between(gained, deck.numbers, "added")


def _between(
    edges: Iterable[tuple[NodeId, NodeId]], numbers: Mapping[NodeId, int], mark: str
) -> _EdgeMarks:
    return {(numbers[a], numbers[b]): mark for a, b in edges if a in numbers and b in numbers}


def _broken_edges(findings: list[Json], deck: Deck) -> _EdgeMarks:
    """The edge from each dataset to a reader that it breaks, or may. The worse mark wins."""
    return {
        (each["dataset"], each["card"]): each["mark"]
        for each in reversed(findings)
        if each["mark"] in ("breaks", "may break") and "dataset" in each and "card" in each
        if (job := deck.cards[each["card"]].job) and deck.cards[each["dataset"]].key in job.inputs
    }

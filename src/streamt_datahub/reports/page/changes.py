"""Marks in the page's data what a change adds, removes, changes and breaks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import cast

from streamt_datahub.base.text import listing
from streamt_datahub.model import JobId, Pipeline, Record
from streamt_datahub.reports.diff import sentences_of
from streamt_datahub.reports.layout import Json, in_quotes
from streamt_datahub.reports.page.cards import Deck, make_deck, page_data
from streamt_datahub.review.changes import Entity, JobEdge
from streamt_datahub.review.diff import Review
from streamt_datahub.review.findings import Section
from streamt_datahub.review.lineage import NodeId

# In the order in which a card shows them.
_MARKS = ("breaks", "may break", "sensitive data", "added", "removed", "changed")
_MARKS_OF_SECTIONS = {
    "breaks": "breaks",
    "not checked": "may break",
    "may break": "may break",
    "sensitive": "sensitive data",
}
# The fields of a Change that are about a job's or a dataset's columns.
_OF_COLUMNS = ("schema", "output", "read", "columns")


def marked_data(review: Review) -> Json:
    """The data of the lineage after the change, with a card for each thing that is gone."""
    old, new = make_deck(review.before), make_deck(review.after)
    deck = _with_removed(old, new, review)
    data = page_data(deck, review.after.pipelines)
    # Where each dataset and job of before the change is drawn.
    moves = {key: kept for each in review.differences for key, kept in each.kept.items()}
    earlier = {
        key: deck.numbers[found]
        for key, number in old.numbers.items()
        for found in (old.cards[number].key, moves.get(old.cards[number].key), moves.get(key))
        if found in deck.numbers
    }
    findings = [*_findings(review, deck), *_changes(review, deck, earlier)]
    findings.sort(key=lambda each: _MARKS.index(each["mark"]))
    for finding in findings:
        marks = data["cards"][finding["card"]].setdefault("marks", [])
        if finding["mark"] not in marks:
            marks.append(finding["mark"])
    for key, dataset in review.before.datasets.items():
        if key in earlier and (card := deck.cards[earlier[key]]).views:
            _mark_columns(data["cards"][earlier[key]], dataset.record, card.views[0].record)
    return data | {"findings": findings, "markedEdges": _marked_edges(review, deck, earlier)}


def _with_removed(old: Deck, new: Deck, review: Review) -> Deck:
    cards, numbers = list(new.cards), dict(new.numbers)
    moved = {entity.id for each in review.differences for entity in each.moved}
    for entity in (entity for each in review.differences for entity in each.removed):
        if isinstance(entity, Pipeline):
            continue
        card = old.cards[old.numbers[entity.id]]
        if card.key not in numbers and card.key not in moved:
            numbers[card.key] = len(cards)
            cards.append(card._replace(classes=defaultdict(dict), is_removed=True))
    return Deck(cards, numbers)


def _findings(review: Review, deck: Deck) -> Iterator[Json]:
    """`at` is the card and the column that a finding is about."""
    say, numbers = sentences_of(review, in_quotes), deck.numbers
    for each in review.findings:
        # A test has no card, and is shown on that of its topic.
        keys = each.reader.id, each.dataset.id, *getattr(each.reader, "inputs", ())
        card = next((numbers[key] for key in keys if key in numbers), None)
        if card is not None and (mark := _MARKS_OF_SECTIONS.get(each.section or "")):
            at = numbers.get(each.dataset.id, card), min(each.columns or [""])
            text, name = say.message(each), each.reader.name
            yield {"mark": mark, "card": card, "at": at, "text": text, "name": name}


def _changes(review: Review, deck: Deck, earlier: Mapping[NodeId, int]) -> Iterator[Json]:
    """One for each card, since a job and its topic change together."""
    existed, words = set(earlier.values()), defaultdict(set)

    def nodes(entities: list[Entity]) -> list[NodeId]:
        return [each.id for each in entities if not isinstance(each, Pipeline)]

    added, removed = set(), set()
    for difference in review.differences:
        for key in nodes(difference.added):
            if deck.numbers[key] not in existed:
                added.add(deck.numbers[key])
            elif isinstance(key, JobId):
                words[deck.numbers[key]].add("its writer")
        for key in filter(earlier.__contains__, nodes(difference.removed)):
            card = deck.cards[earlier[key]]
            # A topic that lost its writer keeps its card as long as a source names it.
            if card.is_removed or (isinstance(key, JobId) and not card.job):
                removed.add(earlier[key])
        edited = {each.entity.id for each in difference.changed if each.field == "sql"}
        # The columns of these changed only since they are broken.
        broken = {
            deck.numbers.get(e.reader.id) for e in review.findings if e.reader.id not in edited
        }
        for entity, field, _, _, column in difference.changed:
            for number in (deck.numbers[key] for key in nodes([entity])):
                if field not in _OF_COLUMNS or number not in broken:
                    words[number].add(_what_changed(field, column))
        for edge in difference.added_edges:
            words[deck.numbers[edge.job.id]].add(f"its {edge.direction}s")
        for edge in difference.removed_edges:
            if edge.job.id in earlier:
                words[earlier[edge.job.id]].add(f"its {edge.direction}s")
        for key in filter(earlier.__contains__, nodes(difference.moved)):
            words[earlier[key]].add("its URN")
    yield from ({"mark": "added", "card": card} for card in sorted(added))
    yield from ({"mark": "removed", "card": card} for card in sorted(removed))
    for number in sorted(words.keys() - added - removed):
        text = f"changed: {listing(sorted(words[number]))}"
        yield {"mark": "changed", "card": number, "text": text}


def _what_changed(field: str, column: str | None) -> str:
    if column and field != "read":
        return f"column {in_quotes(column)}"
    return {"sql": "SQL", "read": "the columns that it reads", "schema": "columns"}.get(
        field, field
    )


def _mark_columns(card: Json, old: Record, new: Record) -> None:
    """A column is marked only where both records are certain of it."""
    columns = card.setdefault("columns", [])
    shown = {column["name"] for column in columns}
    columns += (
        {"name": path, "isMissing": True}
        for path, column in old.columns.items()
        if path not in shown
        and new.lacks(path)
        and not (column.parent and new.lacks(column.parent))
    )
    for column in columns:
        before, after = old.columns.get(column["name"]), new.columns.get(column["name"])
        if before and new.lacks(before.name):
            column |= {"marks": ["removed"], "oldType": before.type}
        elif after and old.lacks(after.name):
            column["marks"] = ["added"]
        elif before and after and before.type and after.type and before.type != after.type:
            column |= {"marks": ["changed"], "oldType": before.type}


def _marked_edges(
    review: Review, deck: Deck, earlier: Mapping[NodeId, int]
) -> list[tuple[int, int, str]]:
    def between(edges: list[JobEdge], numbers: Mapping[NodeId, int]) -> set[tuple[int, int]]:
        ends = [(dataset.id, job.id)[:: 1 if way == "input" else -1] for job, way, dataset in edges]
        pairs = {(numbers[a], numbers[b]) for a, b in ends if a in numbers and b in numbers}
        return {(start, end) for start, end in pairs if start != end}

    added = between([e for each in review.differences for e in each.added_edges], deck.numbers)
    removed = between([e for each in review.differences for e in each.removed_edges], earlier)
    marks = dict.fromkeys(added - removed, "added") | dict.fromkeys(removed - added, "removed")
    for name, mark in ("may break", "may-break"), ("breaks", "breaks"):
        for each in review.section(cast(Section, name)):
            inputs = getattr(each.reader, "inputs", ())
            if each.dataset.id in inputs and each.reader.id in deck.numbers:
                marks[deck.numbers[each.dataset.id], deck.numbers[each.reader.id]] = mark
    return sorted((start, end, mark) for (start, end), mark in marks.items())

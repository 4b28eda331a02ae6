"""Puts the answer of `impact --classified` on the page's cards."""

from collections import defaultdict
from typing import NamedTuple

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.classifications import classify, rank_of
from streamt_datahub.model import Classified
from streamt_datahub.reports.page.deck import Deck
from streamt_datahub.review.data.places import map_data

# A card's index and a path, where "" is any column.
_Row = tuple[int, str]
# From one row to another: whether the data is masked where it starts, and whether it is certain.
_Flow = tuple[_Row, _Row, bool, bool]


class Classes(NamedTuple):
    # The class to show beside each row, by card and path.
    of_cards: dict[int, dict[str, Classified]]
    # The rows that `impact --classified` lists.
    holdings: dict[_Row, Classified]
    flows: list[_Flow]


def find_classes(deck: Deck) -> Classes:
    numbers, of_cards = deck.numbers, defaultdict[int, dict[str, Classified]](dict)
    # `impact` leaves out the classes below `confidential`.
    for key, paths in classify(deck.lineage.pipelines).items():
        of_cards[numbers[key]] = {p: e for p, e in paths.items() if e.level not in PROTECTED}
    holdings, flows = dict[_Row, Classified](), set[_Flow]()
    # What goes through a job that has a card of its own.
    passing: dict[_Row, Classified] = {}
    for node, arrival in map_data(deck.lineage, None, None, False).reached:
        end = numbers[node.id], arrival.column.path
        held = Classified(arrival.level, arrival.mask is not None, arrival.is_certain)
        holdings[end] = max(holdings.get(end, held), held, key=_weight)
        if arrival.job and (before := arrival.previous):
            start = numbers[before.column.dataset], before.column.path
            job = numbers[arrival.job.id], end[1]
            flows.add((start, job, bool(before.mask), arrival.is_certain))
            if job != end:
                flows.add((job, end, bool(arrival.mask), arrival.is_certain))
                passing[job] = max(passing.get(job, held), held, key=_weight)
    for (card, path), held in (passing | holdings).items():
        of_cards[card][path] = held
    return Classes(of_cards, holdings, sorted(flows))


def _weight(held: Classified) -> tuple[bool, bool, int]:
    """Unmasked data in a column hides masked data, and certain data hides possible data."""
    return not held.is_masked, held.is_certain, rank_of(held.level)

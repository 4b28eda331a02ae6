"""Puts the findings of `diff` and of `check` in the page's data, each on its card.

Their ids, messages and fixes are those of the JSON reports.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.model import Job, Pipeline
from streamt_datahub.reports.checked import Checked
from streamt_datahub.reports.diff import sentences_of
from streamt_datahub.reports.layout import Json, in_quotes
from streamt_datahub.reports.page.cards import file_and_line, filled
from streamt_datahub.reports.page.deck import Card, Deck
from streamt_datahub.review.diff import Review
from streamt_datahub.review.findings import Finding, Section
from streamt_datahub.review.lineage import Node, NodeId, name_of, tests_as_jobs

_SECTIONS: tuple[Section, ...] = ("breaks", "not checked", "sensitive", "may break", "warning")
_IGNORED = "the rule is under `ignore`"


def findings_of_review(review: Review, deck: Deck, gone: Mapping[NodeId, int]) -> Iterator[Json]:
    """In the order of the report. `gone` has the card of each dataset and job of OLD.

    A test that has a finding gets a card in the deck.
    """
    say, projects = sentences_of(review, in_quotes), deck.project_numbers
    marked: list[tuple[str, Finding, str | None]] = [
        *((name, each, None) for name in _SECTIONS for each in review.section(name)),
        *(("accepted", each, entry.reason) for each, entry in review.accepted),
        *(("ignored", each, _IGNORED) for each in review.ignored),
    ]
    for mark, each, reason in marked:
        reader, project = each.reader, each.project
        _add_test(deck, reader, project)
        yield filled(
            mark=mark,
            id=each.id,
            rule=each.rule.code,
            name=name_of(reader),
            message=say.message(each),
            fix=each.fix,
            reason=reason,
            owners=[owner.text for owner in reader.owners],
            project=projects.get(project.id) if project else None,
            file=file_and_line(project, each.place) if project and each.place else None,
            card=deck.numbers.get(reader.id, gone.get(reader.id)),
            dataset=deck.numbers.get(each.dataset.id, gone.get(each.dataset.id)),
            columns=each.columns,
        )


def _add_test(deck: Deck, reader: Node, project: Pipeline | None) -> None:
    is_missing = reader.id not in deck.numbers
    if isinstance(reader, Job) and reader.kind == "test" and project and is_missing:
        deck.numbers[reader.id] = deck.add(Card(project, reader))


def findings_of_check(results: Sequence[Checked], deck: Deck) -> list[Json]:
    """Those of the projects, errors first. A test that has one gets a card in the deck."""
    found = [
        finding
        for result in results
        if result.file.pipeline.origin == "project"
        for finding in _findings_of_project(result, deck)
    ]
    return sorted(found, key=lambda e: ("error", "warning", "accepted", "ignored").index(e["mark"]))


def _findings_of_project(result: Checked, deck: Deck) -> Iterator[Json]:
    project = result.file.pipeline
    number = deck.project_numbers[project.id]
    nodes: list[Node] = [*project.declarations(), *project.jobs.values(), *tests_as_jobs(project)]
    declared = {each.location: each for each in nodes if each.location}
    marked: list[tuple[str, Diagnostic, str | None]] = [
        *(("error" if result.is_error(e) else "warning", e, None) for e in result.findings),
        *(("accepted", each, entry.reason) for each, entry in result.accepted),
        *(("ignored", each, _IGNORED) for each in result.ignored),
    ]
    for mark, each, reason in marked:
        if node := _declaration(each.location, declared):
            _add_test(deck, node, project)
        yield filled(
            mark=mark,
            id=each.id,
            rule=each.code,
            name=name_of(node) if node else each.location,
            message=each.message,
            fix=each.fix,
            reason=reason,
            owners=[owner.text for owner in node.owners] if node else None,
            project=number,
            file=file_and_line(project, each._places[0]) if each._places else None,
            card=deck.numbers[node.id] if node else None,
        )


def _declaration(location: str, declared: Mapping[str, Node]) -> Node | None:
    """What a location lies in, such as the model `orders` for `models/orders/sql`."""
    while location and location not in declared:
        location = location.rpartition("/")[0]
    return declared.get(location)


def mark_cards(data: Json, entries: Iterable[Json]) -> None:
    """Give each card the marks of the findings or changes that are about it."""
    for entry in entries:
        if "card" in entry:
            marks = data["cards"][entry["card"]].setdefault("marks", [])
            if entry["mark"] not in marks:
                marks.append(entry["mark"])

"""The lineage page: one HTML file that holds its data, its style and its script."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Collection, Sequence
from importlib import resources
from string import Template

from streamt_datahub.base.outcome import Outcome
from streamt_datahub.model import ColumnRef
from streamt_datahub.reports.checked import Checked
from streamt_datahub.reports.diff import headline
from streamt_datahub.reports.layout import Json
from streamt_datahub.reports.page.cards import page_data
from streamt_datahub.reports.page.changes import marked_data
from streamt_datahub.reports.page.deck import make_deck
from streamt_datahub.reports.page.findings import findings_of_check, mark_cards
from streamt_datahub.review.diff import Review
from streamt_datahub.review.lineage import Lineage, NodeId
from streamt_datahub.workspace.inputs import Sides

# Each after those that it imports. They are joined into one module, so they share one scope.
_SCRIPTS = (
    *("dom", "lineage", "trace", "scene", "layout", "drawing", "camera"),
    *("address", "widgets", "findings", "panel", "search", "main"),
)
_IMPORT = re.compile(r"^import [^;]+;\n", re.MULTILINE)


def graph_page(
    outcome: Outcome,
    lineage: Lineage,
    checked: Sequence[Checked],
    focused: Collection[NodeId],
    columns: list[ColumnRef] | None,
) -> Outcome:
    """The outcome of `graph` with the page as its content, which opens on the focus."""
    deck = make_deck(lineage)
    findings = findings_of_check(checked, deck)
    data = page_data(deck, columns or ()) | {"findings": findings}
    mark_cards(data, findings)
    if columns:
        card, path = min((deck.numbers[dataset], path) for dataset, path in columns)
        data["start"] = {"card": card, "column": path}
    elif focused:
        data["start"] = {"card": min(deck.numbers[key] for key in focused)}
    return _with_page(outcome, data)


def diff_page(outcome: Outcome, review: Review, sides: Sides) -> Outcome:
    """The outcome of `diff` with the page as its content, which opens on the changes."""
    review = review._replace(has_old_failure=bool(sides.old.failures))
    data = marked_data(review, {each.path for each in sides.old.failures})
    answer = outcome.data()
    data["notes"] += (f"Not known: {limit}." for limit in answer["limits"])
    data["verdict"] = headline(review, is_all_known=not answer["limits"])
    # Plain exports have no owners to tell.
    return _with_page(outcome, data | {"notify": answer.get("notify", [])})


def unreviewed_page(outcome: Outcome) -> Outcome:
    """The outcome of a `diff` whose new projects do not build, as a page that says only why."""
    notes = [f"{error.location}: {error.message}" for error in outcome.errors]
    data = page_data(make_deck(Lineage([]))) | {"notes": notes, "notify": []}
    return _with_page(outcome, data | {"verdict": "Not reviewed: a project does not build"})


def _with_page(outcome: Outcome, data: Json) -> Outcome:
    page = _render(data)
    return outcome._replace(content=page, data=lambda: outcome.data() | {"text": page.decode()})


def _render(data: Json) -> bytes:
    """The page that shows `data`. Its policy allows its own script and style, and no request."""
    script = "".join(_IMPORT.sub("", _source(f"{name}.js")) for name in _SCRIPTS)
    style = _source("page.css")
    page = Template(_source("page.html")).substitute(
        title=html.escape(data["title"]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a `<`, no text can end the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _source(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

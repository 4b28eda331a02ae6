"""Finds things on the page, and reads what it shows."""

from pathlib import Path

GEOMETRY = Path(__file__).with_name("geometry.js").read_text(encoding="utf-8").rstrip(";\n")
_READING = Path(__file__).with_name("reading.js").read_text(encoding="utf-8").rstrip(";\n")
_ROWS = """rows => rows.map(row =>
  `${row.closest(".card").ariaLabel}:${row.dataset.focus.replace(/^row \\d+ /, "")}`)"""


def card(page, name):
    return page.get_by_role("group", name=name, exact=True)


def row(page, name, path):
    return card(page, name).locator(f'.row[data-focus$=" {path}"]')


def rows(page, selector=".lit:not(.possible)"):
    """Each as `card:path`."""
    return set(page.locator(f".row{selector}").evaluate_all(_ROWS))


def cards(page, selector=""):
    return set(page.locator(f".card{selector}").evaluate_all("all => all.map(c => c.ariaLabel)"))


def heading(page):
    return page.locator("#panel h2").text_content()


def listed(page, section):
    """The names in one of the panel's lists."""
    return page.get_by_role("region", name=section, exact=True).locator("b").all_text_contents()


def search(page, query):
    page.get_by_role("combobox").fill(query)
    return page.get_by_role("option").locator("b").all_text_contents()


def drawing_problems(page):
    return page.evaluate(GEOMETRY)


def is_in_view(page, locator):
    inner, outer = locator.bounding_box(), page.locator("#stage").bounding_box()
    return all(
        outer[start] <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def lit_at(page, addresses):
    """The lit cards and rows at each address. A card is its index in the page's data."""
    return page.evaluate(_READING, {"what": "lit", "addresses": addresses})


def findings_shown(page):
    """Each finding that the panel lists, with what its own link shows."""
    return page.evaluate(_READING, {"what": "findings"})

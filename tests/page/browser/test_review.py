"""The page of a change, as a reviewer uses it."""

import pytest

from tests.page.browser.support import card, cards, drawing_problems, heading, listed, row, rows
from tests.page.workspaces import SHOP, model, run, write_project

WAREHOUSE, SUPPORT = "ANALYTICS.SHOP.PAID_ORDERS", "support.public.orders"


@pytest.fixture(scope="module")
def many_breaks(tmp_path_factory):
    """A model loses two columns, which each of 100 models of another team reads."""
    folder = tmp_path_factory.mktemp("many")
    columns = [{"name": name, "type": "INT"} for name in ("id", "a", "b")]
    sources = [{"name": "raw", "topic": "raw", "columns": columns}]
    sql = 'SELECT a, b FROM {{ ref("hub") }}'
    readers = [model(f"reader{n:02}", sql, owner=f"team{n}") for n in range(100)]
    for side, selected in ("old", "id, a, b"), ("new", "id"):
        hub = model("hub", f'SELECT {selected} FROM {{{{ source("raw") }}}}')
        write_project(folder / side, "p", sources=sources, models=[hub, *readers])
    return run(folder, "diff", "old", "new", "--format=html").stdout


def breaks(page):
    return page.get_by_role("region", name="Breaks").get_by_role("link")


def test_a_diff_opens_on_its_verdict_and_leads_to_each_break(visit, shop_change):
    page = visit(shop_change)
    assert heading(page) == "2 breaks, 1 finding on sensitive data and 1 possible break"
    assert set(listed(page, "Breaks")) == {"customer_value", "sales_are_sound"}
    assert set(listed(page, "Added")) == {"cards", "fraud_api"}
    assert "removed" in card(page, SUPPORT).text_content()
    assert "removed" in row(page, "sales", "total_cents").text_content()
    assert drawing_problems(page) == []
    breaks(page).filter(has_text="sales_are_sound").click()
    assert (cards(page, ".selected"), rows(page)) == ({"sales_are_sound"}, {"sales:total_cents"})
    card(page, "paid_orders").locator(".head").click()
    assert SUPPORT not in listed(page, "Read by")
    page.keyboard.press("Escape")
    page.get_by_role("switch").click()
    assert set(listed(page, "Unmasked in tables, sinks and exposures")) == {WAREHOUSE, "fraud_api"}


def test_the_link_of_a_break_opens_on_its_reader_and_both_columns(visit, many_breaks):
    page = visit(many_breaks)
    page.get_by_role("button", name="Show all").click()
    assert "team77" in breaks(page).nth(77).text_content()
    breaks(page).nth(77).click()
    page = visit(many_breaks, page.url[page.url.index("#") :])
    assert (heading(page), cards(page)) == ("reader77", {"hub", "reader77"})
    assert rows(page) == {"hub:a", "hub:b"}
    assert page.locator("#world .edge.breaks").count() == 2
    for column in "ab":
        page = visit(many_breaks, f"#node=p/hub&column={column}")
        assert page.get_by_role("region", name="Breaks").locator("h3 span").text_content() == "100"


def test_back_returns_to_the_same_place_in_a_long_list(visit, many_breaks):
    page = visit(many_breaks)
    page.get_by_role("button", name="Show all").click()
    breaks(page).nth(60).scroll_into_view_if_needed()
    box = breaks(page).nth(60).bounding_box()
    breaks(page).nth(60).click()
    page.go_back()
    assert breaks(page).nth(60).bounding_box() == box
    assert page.locator(":focus b").text_content() == "reader60"


def test_a_few_keys_reach_the_first_break_and_the_graph(visit, many_breaks):
    page = visit(many_breaks)
    for key in *["Tab"] * 6, "Enter":
        page.keyboard.press(key)
    assert heading(page) == "reader00"
    page.keyboard.press("g")
    assert page.locator(":focus b").text_content() == "reader00"
    page.keyboard.press("d")
    assert page.locator("#panel:focus").count() == 1
    page = visit(many_breaks)
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    assert page.locator(".card :focus").count() == 1


def test_a_diff_that_was_not_reviewed_says_so(visit, tmp_path):
    new = write_project(tmp_path / "new", "p", models=[model("m", '{{ ref("gone") }}')])
    page = visit(run(SHOP, "diff", ".", new, "--format=html").stdout)
    assert heading(page).startswith("Not reviewed")
    assert "gone" in page.locator("#panel").text_content()

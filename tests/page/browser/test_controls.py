"""Each control, by mouse, keyboard and touch, and the address."""

import pytest

from tests.page.browser.support import (
    card,
    cards,
    heading,
    is_in_view,
    listed,
    row,
    rows,
    search,
)
from tests.page.workspaces import SHOP, model, page_of, write_project

EMAIL = "#node=checkout/orders&column=email"


def test_a_click_opens_a_card_and_lights_what_is_upstream_and_downstream(visit, shop):
    page = visit(shop)
    assert rows(page, "") == set()
    before = card(page, "sales").bounding_box()
    card(page, "sales").locator(".head").click()
    columns = "order_id", "email", "country", "total_cents", "paid_at"
    assert rows(page, "") == {f"sales:{each}" for each in columns}
    assert cards(page, ".lit") == {
        *("order_changes", "orders", "payments", "paid_orders"),
        *("sales", "customer_value", "loyalty_service"),
    }
    after = card(page, "sales").bounding_box()
    assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=1)


def test_the_panel_describes_a_card(visit, shop):
    page = visit(shop, "#node=checkout/sales")
    text = page.locator("#panel").text_content()
    line = (SHOP / "checkout/stream_project.yml").read_text().splitlines().index("  - name: sales")
    for expected in (
        "Paid orders for other teams",
        "checkout-team",
        "checkout.sales.v1",
        "BIGINT",
        "masked",
        f"checkout/stream_project.yml:{line + 1}",
        "urn:li:dataset:(urn:li:dataPlatform:kafka,checkout.sales.v1,PROD)",
    ):
        assert expected in text
    assert listed(page, "Tests") == ["not_null: order_id, total_cents", "range: total_cents"]
    page.get_by_role("region", name="Read by").get_by_role("link").click()
    assert heading(page) == "customer_value"


def test_a_card_opens_and_closes_without_being_selected(visit, shop):
    page = visit(shop)
    card(page, "payments").get_by_role("button", name="4 columns").click()
    assert len(rows(page, "")) == 4
    assert "#" not in page.url
    card(page, "payments").get_by_role("button", name="Close").click()
    assert rows(page, "") == set()


def test_back_forward_and_a_shared_link_restore_the_selection(visit, shop):
    page = visit(shop)
    card(page, "orders").locator(".head").click()
    row(page, "orders", "email").click()
    lit = rows(page)
    assert page.url.endswith(EMAIL)
    page.go_back()
    assert (heading(page), rows(page)) == ("orders", set())
    page.go_back()
    assert cards(page, ".selected") == set()
    page.go_forward()
    page.go_forward()
    assert rows(page) == lit
    page.get_by_role("button", name="Lineage").click()
    assert rows(page) == set()
    assert rows(visit(shop, EMAIL)) == lit != set()


@pytest.mark.parametrize(
    "address",
    [
        *("node=gone", "finding=gone", "owner=gone", "project=gone"),
        # The topic of the second may have columns that its source does not declare.
        *("node=checkout/orders&column=gone", "node=checkout/payments&column=gone"),
    ],
)
def test_a_link_to_what_is_gone_says_so(visit, shop, address):
    page = visit(shop, f"#{address}")
    assert page.get_by_role("status").text_content().endswith(" gone.")
    assert heading(page) != "gone"


def test_a_resize_keeps_the_selection_in_view(visit, shop):
    page = visit(shop, "#node=marketing/loyalty_service")
    page.set_viewport_size({"width": 500, "height": 700})
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert is_in_view(page, card(page, "loyalty_service"))


def test_search_puts_the_exact_name_first_and_finds_tags_and_classes(visit, tmp_path):
    columns = [{"name": "email", "type": "STRING", "classification": "highly_sensitive"}]
    config = {"connection.url": "jdbc:mysql://h/a", "table.name.format": "customers"}
    sections = {
        "sources": [{"name": "raw", "topic": "t", "tags": ["gdpr"], "columns": columns}],
        "models": [
            model("customers", 'SELECT email FROM {{ source("raw") }}'),
            {"name": "out", "from": "customers"}
            | {"sink": {"connector": "jdbc-sink", "config": config}},
        ],
    }
    page = visit(page_of(write_project(tmp_path / "p", "p", **sections)))
    assert search(page, "customers.email") == ["email", "email"]
    page.keyboard.press("Enter")
    assert page.url.endswith("#node=p/customers&column=email")
    for query, expected in ("gdpr", {"raw"}), ("highly sensitive", cards(page)):
        assert len(search(page, query)) == 1
        page.keyboard.press("Enter")
        assert cards(page, ".lit") == expected


def test_the_page_opens_on_the_focus_unless_the_link_has_another(visit):
    content = page_of(SHOP, "--focus=orders", "--column=email")
    assert visit(content).url.endswith(EMAIL)
    assert heading(visit(content, "#node=checkout/sales")) == "sales"


def test_search_finds_each_kind_of_name(visit, shop):
    page = visit(shop)
    assert search(page, "psp.pay") == ["payments"]
    assert search(page, "SALES")[0] == "sales"
    assert search(page, "to_support") == ["support.public.orders"]
    assert search(page, "email order_changes") == ["before.email", "after.email"]
    assert search(page, "payments.status") == ["status"]
    assert search(page, "zebra") == []
    assert "Nothing has that name" in page.get_by_role("listbox").text_content()
    assert search(page, "finance") == ["finance-team"]
    page.get_by_role("option").click()
    assert cards(page, ".lit") == set(listed(page, "Owns")) == {"revenue_by_country"}


def test_a_project_is_selected_by_its_name_in_the_graph(visit, shop):
    page = visit(shop)
    page.locator(".project").get_by_role("button", name="marketing").click()
    assert cards(page, ".lit") == {"customer_value", "loyalty_service"}


def test_everything_works_by_keyboard(visit, shop):
    page = visit(shop)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.closest('.card')?.ariaLabel")

    press("/")
    page.keyboard.type("order")
    options = page.get_by_role("option").locator("b").all_text_contents()
    assert press("ArrowDown", "Enter") == heading(page) == options[1] == "orders"
    assert press("ArrowLeft") == "order_changes"
    assert press("ArrowRight", "ArrowDown") == "payments"
    assert press("Enter", "Tab", "Tab", "Tab", "Space") == "payments"
    assert heading(page) == "card_last4"
    press("Escape")
    assert cards(page, ".selected") == set()
    press("/", "x", "Escape")
    assert page.get_by_role("listbox").is_hidden()
    page.get_by_role("switch").press("Space")
    assert page.get_by_role("switch").is_checked()


def test_the_view_follows_the_keyboard(visit, shop):
    page = visit(shop, "#node=checkout/paid_orders", width=390)
    card(page, "sales").locator(".head").focus()
    assert not is_in_view(page, card(page, "loyalty_service"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert is_in_view(page, card(page, "loyalty_service"))


def test_the_graph_pans_zooms_and_fits(visit, shop):
    page = visit(shop)
    box = card(page, "orders").bounding_box
    start = box()

    def change(action):
        old = box()
        action()
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return round(box()["width"] / old["width"], 2), round(box()["x"] - old["x"])

    def drag():
        page.mouse.move(start["x"] + 20, start["y"] + 20)
        page.mouse.down()
        page.mouse.move(start["x"] + 120, start["y"] + 20, steps=3)
        page.mouse.up()

    assert change(drag) == (1, 100)
    assert cards(page, ".selected") == set()
    assert change(lambda: page.mouse.wheel(40, 0)) == (1, -40)
    page.keyboard.down("Control")
    assert change(lambda: page.mouse.wheel(0, -100))[0] > 1
    page.keyboard.up("Control")
    assert change(page.get_by_role("button", name="Zoom in").click)[0] == 1.25
    assert change(page.get_by_role("button", name="Zoom out").click)[0] == 0.8
    assert change(lambda: page.keyboard.press("+"))[0] == 1.25
    assert change(lambda: page.keyboard.press("-"))[0] == 0.8
    assert change(lambda: page.keyboard.press("ArrowLeft")) == (1, 80)
    page.keyboard.press("0")
    assert box() == pytest.approx(start)
    assert change(page.get_by_role("button", name="Details").click)[0] > 1
    assert page.locator("#panel").is_hidden()


def test_a_phone_taps_pinches_and_fits(browser, visit, shop):
    phone = browser.new_page(has_touch=True, is_mobile=True)
    page = visit(shop, width=390, page=phone)
    card(page, "order_changes").locator(".head").tap()
    assert heading(page) == "order_changes"
    width, touch = card(page, "orders").bounding_box()["width"], page.context.new_cdp_session(page)
    for kind, spread in ("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0):
        points = [{"x": 195 + side * spread, "y": 300, "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points * (spread > 0)})
    assert card(page, "orders").bounding_box()["width"] == pytest.approx(2 * width, rel=0.05)
    page.get_by_role("button", name="Fit").click()
    assert all(is_in_view(page, card(page, name)) for name in cards(page))

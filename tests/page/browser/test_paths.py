"""What a column lights, and where classified data is shown to flow."""

from streamt_datahub.model import ColumnRef
from streamt_datahub.reports.page.cards import make_deck
from streamt_datahub.review.impact import column_downstream, column_upstream
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.workspace.inputs import load_inputs
from tests.page.browser.support import card, cards, drawing_problems, heading, listed, row, rows
from tests.page.workspaces import SHOP, changed_shop, model, page_of, run, write_project

WAREHOUSE, SUPPORT = "ANALYTICS.SHOP.PAID_ORDERS", "support.public.orders"
RAW = '{{ source("raw") }}'


def test_a_field_is_followed_to_the_warehouse_and_into_another_project(visit, shop):
    path = {
        *("order_changes:after.email", "orders:email", "paid_orders:email", "sales:email"),
        *(f"{WAREHOUSE}:email", f"{SUPPORT}:email"),
        *("customer_value:customer_key", "loyalty_service:customer_key"),
    }
    for start in "order_changes&column=after.email", "paid_orders&column=email":
        page = visit(shop, f"#node=checkout/{start}")
        assert rows(page) == path
        assert page.locator(".edge.possible").count() == 0


def test_the_page_and_impact_agree_on_each_column_of_the_example(visit, shop):
    page, lineage = visit(shop), Lineage(load_inputs([str(SHOP)], None))
    names = {each.key: each.name for each in make_deck(lineage).cards if each.views}
    starts = [
        ColumnRef(key, path) for key in names for path in lineage.datasets[key].record.columns
    ]
    assert len(starts) > 30
    for start in starts:
        traces = column_upstream(lineage, [start]), column_downstream(lineage, [start])
        found = [item for trace in traces for item in trace.columns.items()]
        expected = {f"{names[key]}:{path}" for key, paths in found for path in paths}
        address = f"node={lineage.project_of[start.dataset].name}/{names[start.dataset]}"
        page.evaluate("hash => { location.hash = hash }", f"{address}&column={start.path}")
        lit = {each for each in rows(page) if each.partition(":")[0] in names.values()}
        assert lit == expected, start


def test_a_path_ends_at_a_transform_that_drops_the_column(visit, shop):
    page = visit(shop, "#node=checkout/payments&column=card_last4")
    assert cards(page, ".lit") == {"payments", "paid_orders", WAREHOUSE}


def test_a_filter_is_shown_as_a_read(visit, shop):
    page = visit(shop, "#node=checkout/payments&column=status")
    assert listed(page, "Goes to") == ["paid_orders"]
    assert page.locator("#world .edge.read").count() == 1


def test_the_switch_shows_where_classified_data_flows_and_where_it_is_masked(visit, shop):
    page = visit(shop)
    page.get_by_role("switch").click()
    assert rows(page, ".protected") == {
        *("order_changes:after.email", "order_changes:before.email"),
        *("orders:email", "paid_orders:email", f"{WAREHOUSE}:email", f"{SUPPORT}:email"),
        *("payments:card_last4", "paid_orders:card_last4", f"{WAREHOUSE}:card_last4"),
    }
    masked = {"sales:email", "customer_value:customer_key", "loyalty_service:customer_key"}
    assert rows(page, ".masked") == masked
    assert "masked" in row(page, "sales", "email").text_content()
    assert set(listed(page, "Unmasked in tables, sinks and exposures")) == {WAREHOUSE, SUPPORT}
    page.get_by_role("switch").click()
    assert rows(page) == set()


def test_a_field_follows_a_row_that_is_passed_on_and_not_its_sibling(visit, tmp_path):
    columns = [{"name": "r", "type": "ROW<a INT, b INT>"}, {"name": "r.c", "type": "INT"}]
    models = [
        model("whole", f"SELECT r AS s FROM {RAW}"),
        model("one", 'SELECT s.a FROM {{ ref("whole") }}'),
        model("other", 'SELECT s.b FROM {{ ref("whole") }}'),
    ]
    sources = [{"name": "raw", "topic": "t", "columns": columns}]
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=models))
    for start in "raw&column=r.a", "one&column=a":
        assert rows(visit(content, f"#node=p/{start}")) == {"raw:r.a", "whole:s.a", "one:a"}
    assert cards(visit(content, "#node=p/raw&column=r"), ".lit") == {"raw", "whole", "one", "other"}
    # A column whose name has a dot is no field of `r`.
    assert cards(visit(content, "#node=p/raw&column=r.c"), ".lit") == {"raw"}


def test_past_sql_that_is_not_understood_a_path_is_only_possible(visit, tmp_path):
    columns = [{"name": "ssn", "type": "STRING", "classification": "sensitive"}]
    models = [
        model("opaque", f"SELECT ssn FROM {RAW} ??? !"),
        model("next", 'SELECT x FROM {{ ref("opaque") }}'),
    ]
    sections = {
        "sources": [{"name": "raw", "topic": "t", "columns": columns}],
        "exposures": [{"name": "app", "type": "application", "consumes": [{"ref": "next"}]}],
    }
    content = page_of(write_project(tmp_path / "p", "p", models=models, **sections))
    for address in "#node=p/raw&column=ssn", "#classified=1":
        page = visit(content, address)
        assert cards(page, ".possible") == {"opaque", "next", "app"}
        assert page.locator("#world .edge:not(.possible)").count() == 0
        assert page.locator("#world .edge").first.evaluate(
            "edge => getComputedStyle(edge).strokeDasharray != 'none'"
        )
    assert listed(page, "Unmasked in tables, sinks and exposures") == ["app"]
    assert cards(visit(content, "#node=p/next&column=x"), ".possible") == {"raw", "app"}


def test_a_sink_with_two_tables_keeps_its_inputs_apart(visit, tmp_path):
    columns = [{"name": "id", "type": "INT"}]
    sources = [{"name": name, "topic": name, "columns": columns} for name in ("north", "south")]
    sink = {
        "name": "both",
        "from": [{"source": "north"}, {"source": "south"}],
        "sink": {"connector": "jdbc-sink", "config": {"connection.url": "jdbc:mysql://h/db"}},
    }
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=[sink]))
    page = visit(content, "#node=p/north&column=id")
    assert rows(page) == {"north:id", "both:id", "db.north:id"}
    row(page, "both", "id").click()
    assert len(rows(page)) == 5
    assert listed(page, "Goes to") == ["db.north", "db.south"]


def test_a_circle_of_projects_is_followed_and_drawn(visit, tmp_path):
    for name, other in ("a", "b"), ("b", "a"):
        sources = [{"name": "raw", "topic": other}]
        models = [model(name, f"SELECT r.r AS r FROM {RAW} AS t")]
        write_project(tmp_path / "p" / name, name, sources=sources, models=models)
    page = visit(page_of(tmp_path / "p"), "#node=a/a&column=r")
    assert cards(page, ".lit") == {"a", "b"}
    assert drawing_problems(page) == []


def test_a_build_is_drawn_with_what_it_cannot_show(visit, tmp_path):
    run(tmp_path, "build", "-p", SHOP / "checkout", "--output-file=checkout.json")
    page = visit(page_of(tmp_path, "checkout.json", "--focus=paid_orders", "--column=email"))
    assert {"orders:email", f"{WAREHOUSE.lower()}:email"} < rows(page)
    assert "read from a build" in page.locator("#panel").text_content()
    assert card(page, "revenue_by_country").is_visible()


def test_a_diff_opens_on_its_verdict_and_leads_to_each_break(visit, tmp_path):
    page = visit(run(SHOP, "diff", ".", changed_shop(tmp_path / "new"), "--format=html").stdout)
    assert heading(page) == "2 breaks and 1 new flow of sensitive data"
    assert listed(page, "Breaks") == ["customer_value", "sales_are_sound"]
    assert listed(page, "Added") == ["cards", "fraud_api"]
    assert "removed" in card(page, SUPPORT).text_content()
    assert "removed" in row(page, "sales", "total_cents").text_content()
    assert drawing_problems(page) == []
    page.get_by_role("region", name="Breaks").get_by_role("link").first.click()
    assert "customer_value:spent_cents" in rows(page)
    assert "is no longer written" in page.locator("#panel").text_content()
    card(page, "paid_orders").locator(".head").click()
    assert SUPPORT not in listed(page, "Read by")
    page.keyboard.press("Escape")
    page.get_by_role("switch").click()
    assert set(listed(page, "Unmasked in tables, sinks and exposures")) == {WAREHOUSE, "fraud_api"}


def test_a_diff_that_was_not_reviewed_says_so(visit, tmp_path):
    new = write_project(tmp_path / "new", "p", models=[model("m", '{{ ref("gone") }}')])
    page = visit(run(SHOP, "diff", ".", new, "--format=html").stdout)
    assert heading(page).startswith("Not reviewed")
    assert "gone" in page.locator("#panel").text_content()

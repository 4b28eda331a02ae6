"""What a column lights, and where classified data is shown to flow."""

from tests.page.browser.support import (
    card,
    cards,
    drawing_problems,
    heading,
    is_in_view,
    listed,
    row,
    rows,
    search,
)
from tests.page.workspaces import SHOP, model, page_of, run, write_project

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


def test_a_path_ends_at_a_transform_that_drops_the_column(visit, shop):
    page = visit(shop, "#node=checkout/payments&column=card_last4")
    assert cards(page, ".lit") == {"payments", "paid_orders", WAREHOUSE}


def test_a_filter_is_shown_as_a_read(visit, shop):
    page = visit(shop, "#node=checkout/payments&column=status")
    assert cards(page, ".lit:not(.possible)") == {"payments", "paid_orders"}
    assert {"sales", WAREHOUSE} < cards(page, ".possible")
    assert "may change every row" in page.locator("#panel").text_content()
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
    columns = [{"name": "r", "type": "ROW<a INT, b INT>"}]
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


def test_a_field_that_no_job_reads_lights_none(visit, shop):
    page = visit(shop, "#node=checkout/order_changes&column=before.country")
    assert cards(page, ".lit") == {"order_changes"}


def test_an_exposure_without_columns_certainly_gets_classified_data(visit, tmp_path):
    columns = [{"name": "ssn", "type": "STRING", "classification": "sensitive"}]
    sources = [
        {"name": "raw", "topic": "t", "columns": columns},
        {"name": "plain", "topic": "u", "owner": "ann"},
    ]
    exposures = [{"name": "app", "type": "application", "consumes": [{"source": "raw"}]}]
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, exposures=exposures))
    page = visit(content, "#classified=1")
    assert rows(page) == {"raw:ssn", "app:ssn"}
    assert "possibly" not in page.locator("#panel").text_content()
    assert cards(page, ".dim") == {"plain"}
    search(page, "ann")
    page.keyboard.press("Enter")
    assert (heading(page), cards(page, ".dim")) == ("ann", set())


def test_a_class_that_names_no_column_is_shown_beside_the_classified_data(visit, tmp_path):
    sources = [{"name": "raw", "topic": "t", "columns": [{"name": "ssn", "type": "STRING"}]}]
    security = {"classification": {"snn": "sensitive"}}
    models = [model("copy", f"SELECT ssn FROM {RAW}", security=security)]
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=models))
    assert "'snn'" in visit(content, "#classified=1").locator("#panel").text_content()


def test_the_page_says_what_check_knows_of_masks_and_sinks(visit, tmp_path):
    columns = [{"name": "id", "type": "STRING"}]
    sources = [{"name": name, "topic": name, "columns": columns} for name in ("raw", "south")]
    jdbc = {"connector": "jdbc-sink", "config": {"connection.url": "jdbc:mysql://h/db"}}
    mask = {"policies": [{"mask": {"column": "id", "method": "hash"}}]}
    models = [
        model("starred", f"SELECT * FROM {RAW}", security=mask),
        {"name": "lost", "from": [{"source": "raw"}], "sink": {"connector": "com.example.Sink"}},
        {"name": "both", "owner": "ann", "from": [{"source": e["name"]} for e in sources]}
        | {"sink": jdbc},
    ]
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=models))
    for address, text in {
        "starred": "mask",
        "lost": "Where this sink writes is not known",
        "db.south": "Ownersann",
    }.items():
        assert text in visit(content, f"#node=p/{address}").locator("#panel").text_content()
    page = visit(content, "#node=p/raw&column=id")
    assert "lost" in listed(page, "Goes to")
    assert "starred" in cards(page, ":is(.warning, .error)")


def test_a_dead_letter_queue_and_a_second_name_of_a_topic_are_drawn(visit, tmp_path):
    columns = [{"name": "ssn", "type": "STRING", "classification": "sensitive"}]
    sources = [{"name": name, "topic": "t", "columns": columns} for name in ("raw", "again")]
    config = {
        "connection.url": "jdbc:mysql://h/db",
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": "failed",
    }
    sink = {"name": "out", "from": [{"source": "raw"}]}
    sink["sink"] = {"connector": "jdbc-sink", "config": config}
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=[sink]))
    page = visit(content, "#classified=1")
    assert "Dead letter queue" in card(page, "failed").text_content()
    assert set(listed(page, "Unmasked in tables, sinks and exposures")) == {"db.t", "failed"}
    assert search(page, "raw") == search(page, "again") != []


def test_a_path_is_fitted_with_both_its_ends_among_many_readers(visit, tmp_path):
    sources = [{"name": "raw", "topic": "t", "columns": [{"name": "id", "type": "INT"}]}]
    models = [model("m0", f"SELECT id FROM {RAW}")]
    models += (model(f"m{n}", f'SELECT id FROM {{{{ ref("m{n - 1}") }}}}') for n in range(1, 9))
    models += (model(f"reader{n}", 'SELECT id FROM {{ ref("m4") }}') for n in range(100))
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=models))
    page = visit(content, "#node=p/m4&column=id")
    assert {"raw", "m8", "m4"} < cards(page, ".lit")
    assert all(is_in_view(page, card(page, name)) for name in cards(page))
    assert card(page, "raw").bounding_box()["x"] < card(page, "m4").bounding_box()["x"]
    assert page.locator("#world .edge.gap").count() == 1
    assert "m3" in cards(visit(content, "#node=p/m4"))

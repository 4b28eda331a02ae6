"""What the page of a `diff` marks."""

import shutil

from tests.page.workspaces import SHOP, changed_shop, data_in, edited_shop, run
from tests.support import EXPORT, streamt


def diff(new, *options, old=SHOP):
    outcome = run(new.parent, "diff", old, new, "--format=html", *options)
    return outcome.status, data_in(outcome.stdout)


def marks(data):
    return {card["name"]: card["marks"] for card in data["cards"] if "marks" in card}


def marked_columns(data):
    return {
        (card["name"], path): change
        for card in data["cards"]
        for path, change in card.get("changedColumns", {}).items()
    }


def changes(data):
    return [(each["mark"], each["name"], *each["text"]) for each in data["changes"]]


def marked_edges(data):
    names = [card["name"] for card in data["cards"]]
    return {(names[start], names[end]): mark for start, end, mark in data["markedEdges"]}


def test_cards_columns_and_edges_are_marked(tmp_path):
    status, data = diff(changed_shop(tmp_path / "new"), "--fail-on=breaking")
    assert status == 1
    assert marks(data) == {
        "cards": ["added"],
        "fraud_api": ["sensitive", "added"],
        "support.public.orders": ["removed"],
        "payments": ["changed"],
        "sales": ["may break", "changed"],  # Its contract loses the column.
        "sales_are_sound": ["breaks"],
        "customer_value": ["breaks"],
    }
    assert marked_columns(data) == {
        ("payments", "status"): {"mark": "changed", "old": "STRING", "new": "CHAR(8)"},
        ("sales", "total_cents"): {"mark": "removed", "old": "BIGINT"},
    }
    assert marked_edges(data) == {
        ("paid_orders", "cards"): "added",
        ("cards", "fraud_api"): "added",
        ("paid_orders", "support.public.orders"): "removed",
        ("sales", "customer_value"): "breaks",
        ("sales", "sales_are_sound"): "breaks",
    }
    assert str(tmp_path) not in str(data)


def test_no_change_marks_nothing(tmp_path):
    status, data = diff(edited_shop(tmp_path / "new"))
    assert (status, marks(data), data["verdict"]) == (0, {}, "No change in 2 projects")


def test_a_renamed_model_that_keeps_its_topic_keeps_its_card(tmp_path):
    edits = [("marketing", f"{key}: customer_value", f"{key}: worth") for key in ("name", "ref")]
    _, data = diff(edited_shop(tmp_path / "new", *edits))
    assert (marks(data), marked_edges(data)) == ({"worth": ["changed"]}, {})
    assert marked_columns(data) == {}
    [(_, _, text)] = changes(data)
    assert "'customer_value' is now 'worth'" in text


def test_a_renamed_topic_is_one_change_with_both_names(tmp_path):
    edit = "checkout", "checkout.orders.v1", "checkout.orders.v2"
    _, data = diff(edited_shop(tmp_path / "new", edit))
    [(mark, name, text)] = changes(data)
    assert (mark, name, len(data["cards"])) == ("changed", "orders", 10)
    assert "orders.v1" in text
    assert "orders.v2" in text
    assert (marked_edges(data), marked_columns(data)) == ({}, {})


def test_a_test_that_loses_its_model_breaks_on_a_card_of_its_own(tmp_path):
    edit = "checkout", "  - name: sales\n", "  - name: sold\n"
    status, data = diff(edited_shop(tmp_path / "new", edit))
    assert (status, marks(data)) == (1, {"sold": ["changed"], "sales_are_sound": ["breaks"]})


def test_a_removed_model_is_shown_in_its_own_project(tmp_path):
    text = (SHOP / "checkout/stream_project.yml").read_text(encoding="utf-8")
    model = text[text.index("  - name: sales\n") : text.index("  - name: to_warehouse")]
    test = text[text.index("tests:") : text.index("exposures:")]
    _, data = diff(edited_shop(tmp_path / "new", ("checkout", model, ""), ("checkout", test, "")))
    assert {each["id"]: each["marks"] for each in data["cards"] if "marks" in each} == {
        "removed:checkout/sales": ["removed"],
        "marketing/customer_value": ["breaks"],
    }


def test_a_second_topic_of_a_sink_changes_none_of_the_first_one_s_columns(tmp_path):
    edits = [
        (
            "from: paid_orders\n    sink:\n      connector: snow",
            "from: [{ref: paid_orders}, {ref: orders}]\n    sink:\n      connector: snow",
        ),
        ("v1:PAID_ORDERS", "v1:PAID_ORDERS,checkout.orders.v1:ORDERS"),
    ]
    _, data = diff(edited_shop(tmp_path / "new", *(("checkout", *each) for each in edits)))
    assert marked_columns(data) == {}
    assert "ANALYTICS.SHOP.PAID_ORDERS" not in marks(data)
    assert "added" in marks(data)["ANALYTICS.SHOP.ORDERS"]
    assert ("paid_orders", "to_warehouse") not in marked_edges(data)


def test_a_deleted_project_is_still_drawn_and_its_reader_breaks(tmp_path):
    shutil.rmtree(edited_shop(tmp_path / "new") / "checkout")
    _, data = diff(tmp_path / "new")
    found = marks(data)
    assert found.pop("customer_value") == ["breaks"]
    assert {"orders", "sales", "payments", "revenue_by_country"} < found.keys()
    assert {mark for each in found.values() for mark in each} == {"removed"}


def test_another_instance_is_a_change_of_each_project_and_adds_no_card(tmp_path):
    new = edited_shop(tmp_path / "new")
    for settings in new.glob("*/datahub.yml"):
        settings.write_text(settings.read_text() + "kafka: {instance: eu}\n")
    _, data = diff(new)
    assert len(data["cards"]) == 10
    moves = {name for _, name, text in changes(data) if "went from none to 'eu'" in text}
    assert moves == {"checkout", "marketing"}
    assert marked_edges(data) == {}


def test_two_builds_are_compared_too(tmp_path):
    for name, folder in ("old", SHOP), ("new", changed_shop(tmp_path / "shop")):
        run(tmp_path, "build", "-p", folder / "checkout", f"--output-file={name}.json")
    _, data = diff(tmp_path / "new.json", old="old.json")
    assert (marks(data)["cards"], marks(data)["support.public.orders"]) == (["added"], ["removed"])


def test_two_plain_exports_are_compared_and_their_limits_stated(tmp_path):
    for name, folder in ("old", SHOP), ("new", changed_shop(tmp_path / "shop")):
        streamt(tmp_path, *EXPORT, "-p", str(folder / "checkout"), f"--output-file={name}.json")
    _, data = diff(tmp_path / "new.json", old="old.json")
    assert marks(data) == {"cards": ["added"], "to_support": ["removed"]}
    assert "not everything is known" in data["verdict"]


def test_a_project_that_does_not_build_gives_a_page_that_says_why(tmp_path):
    new = edited_shop(tmp_path / "new", ("marketing", "ref: customer_value", "ref: <script>"))
    status, data = diff(new)
    assert (status, data["cards"]) == (2, [])
    assert data["verdict"].startswith("Not reviewed")
    assert "<script>" in data["notes"][0]

"""What the page of a `diff` marks."""

import shutil

from tests.page.workspaces import SHOP, changed_shop, data_in, edited_shop, run
from tests.support import EXPORT, streamt


def diff(new, *options, old=SHOP):
    outcome = run(new.parent, "diff", old, new, "--format=html", *options)
    return outcome.status, data_in(outcome.stdout)


def marks(data):
    return {card["name"]: card["marks"] for card in data["cards"] if "marks" in card}


def marked_edges(data):
    names = [card["name"] for card in data["cards"]]
    return {(names[start], names[end]): mark for start, end, mark in data["markedEdges"]}


def test_cards_columns_and_edges_are_marked(tmp_path):
    status, data = diff(changed_shop(tmp_path / "new"), "--fail-on=breaking")
    assert status == 1
    assert marks(data) == {
        "cards": ["added"],
        "fraud_api": ["sensitive data", "added"],
        "support.public.orders": ["removed"],
        "payments": ["changed"],
        "sales": ["breaks", "changed"],  # Its test reads the dropped column.
        "customer_value": ["breaks"],
    }
    assert {
        (card["name"], column["name"]): column["marks"]
        for card in data["cards"]
        for column in card.get("columns", ())
        if "marks" in column
    } == {("payments", "status"): ["changed"], ("sales", "total_cents"): ["removed"]}
    assert marked_edges(data) == {
        ("paid_orders", "cards"): "added",
        ("cards", "fraud_api"): "added",
        ("paid_orders", "support.public.orders"): "removed",
        ("sales", "customer_value"): "breaks",
    }
    assert str(tmp_path) not in str(data)


def test_no_change_marks_nothing(tmp_path):
    status, data = diff(edited_shop(tmp_path / "new"))
    assert (status, marks(data), data["verdict"]) == (0, {}, "No change in 2 projects")


def test_a_renamed_model_that_keeps_its_topic_keeps_its_card(tmp_path):
    edits = [("marketing", f"{key}: customer_value", f"{key}: worth") for key in ("name", "ref")]
    _, data = diff(edited_shop(tmp_path / "new", *edits))
    assert (marks(data), marked_edges(data)) == ({"worth": ["changed"]}, {})


def test_a_deleted_project_is_still_drawn_and_its_reader_breaks(tmp_path):
    shutil.rmtree(edited_shop(tmp_path / "new") / "checkout")
    _, data = diff(tmp_path / "new")
    found = marks(data)
    assert found.pop("customer_value") == ["breaks"]
    assert {"orders", "sales", "payments", "revenue_by_country"} < found.keys()
    assert {mark for each in found.values() for mark in each} == {"removed"}


def test_another_instance_moves_each_card_and_adds_none(tmp_path):
    new = edited_shop(tmp_path / "new")
    for settings in new.glob("*/datahub.yml"):
        settings.write_text(settings.read_text() + "kafka: {instance: eu}\n")
    _, data = diff(new)
    assert len(data["cards"]) == 10
    assert {mark for each in marks(data).values() for mark in each} == {"changed"}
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

"""The page as a file: what it holds, and how the commands write it."""

import json
import os
import shutil

from tests.page.workspaces import SHOP, data_in, edited_shop, page_of, run
from tests.support import streamt_process


def test_the_same_projects_give_the_same_bytes(tmp_path):
    copy = shutil.copytree(SHOP, tmp_path / "elsewhere")
    pages = {page_of(SHOP), page_of(copy, "marketing", "checkout"), page_of(tmp_path, copy)}
    for seed in "1", "2":
        command = "datahub", "graph", "--format=html"
        pages.add(streamt_process(SHOP, *command, env=os.environ | {"PYTHONHASHSEED": seed}).stdout)
    assert len(pages) == 1


def test_the_page_holds_no_sql_and_no_secret(tmp_path):
    folder = edited_shop(
        tmp_path / "shop",
        ("checkout", "'CAPTURED'", "'HIDDEN1'"),
        ("checkout", "${SUPPORT_DB_PASSWORD}", "HIDDEN2"),
        ("checkout", "support-db:5432/support", "HIDDEN3:5432/support?password=HIDDEN4"),
        ("checkout", "${KAFKA_BOOTSTRAP_SERVERS}", "HIDDEN5:9092"),
        ("checkout", "https://bi.", "https://user:HIDDEN6@bi."),
        ("marketing", "GROUP BY email", "GROUP HIDDEN7 BY ???"),
    )
    page = page_of(folder)
    assert b"support.public.orders" in page
    assert b"hidden" not in json.dumps(data_in(page)).lower().encode()
    assert b"SELECT" not in page
    assert str(tmp_path).encode() not in page


def test_output_file_takes_the_page_and_never_replaces_a_project(tmp_path):
    folder = edited_shop(tmp_path / "shop")
    outcome = run(folder, "graph", "--format=html", "--output-file=site/lineage.html")
    assert (outcome.status, outcome.stdout) == (0, b"")
    assert (folder / "site/lineage.html").read_bytes() == page_of(folder)
    project = "marketing/stream_project.yml"
    assert run(folder, "graph", "--format=html", f"--output-file={project}").status == 2
    assert (folder / project).read_bytes() == (SHOP / project).read_bytes()


def test_json_output_has_the_page_as_its_text():
    data = json.loads(page_of(SHOP, "--output=json"))["data"]
    assert data["text"].encode() == page_of(SHOP)


def test_depth_is_refused_since_the_page_holds_everything():
    outcome = run(SHOP, "graph", "--format=html", "--focus=orders", "--depth=1")
    assert (outcome.status, outcome.stdout) == (2, b"")


def test_two_cards_of_one_name_have_different_addresses(tmp_path):
    folder = edited_shop(tmp_path / "shop", ("marketing", "loyalty_service", "customer_value"))
    cards = data_in(page_of(folder))["cards"]
    assert len({card["id"] for card in cards if card["name"] == "customer_value"}) == 2

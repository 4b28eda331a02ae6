"""`diff` on builds, and beside neighbours. test_models.py has the random edits."""

import pytest

from tests.review.builds import built, exposure, format_1, model, plain, sink, source, table_urn
from tests.review.support import codes, job_urn, record, topic_urn, without_datasets

RAW = source("raw", "id mail")
CLEAN = model("clean", "SELECT id, mail FROM <raw>")
NO_MAIL = model("clean", "SELECT id FROM <raw>")
READER = source("clean"), model("out", "SELECT mail FROM <clean>", owner="risk")
BOARD = sink("store", "clean"), exposure("board", "store")
GATEWAY = {"platform": "gw", "instance": "edge"}


def diff(desk, old, new, *others):
    files = [desk.save(other, f"other{number}.json") for number, other in enumerate(others)]
    return desk.diff(old, new, *files, "--fail-on", "breaking")


def readers(result, key):
    return [(each["reader"]["name"], each["columns"]) for each in result["data"][key]]


def changed(desk, old, new):
    found = diff(desk, old, new)["data"]["changed"]
    return [(c["type"], c["field"], c["column"], c["old"], c["new"]) for c in found]


def test_a_break_names_the_reader_and_its_owner_and_comes_first(desk):
    result = diff(desk, built("a", RAW, CLEAN), built("a", RAW, NO_MAIL), built("b", *READER))
    reader = {"urn": job_urn("out", "b"), "name": "out", "kind": "flink", "catalog_id": "b"}
    reader["owners"] = ["urn:li:corpGroup:risk"]
    assert result["data"]["breaks"] == [
        {
            "dataset": topic_urn("clean"),
            "columns": ["mail"],
            "cause": "missing-column",
            "reader": reader,
            "id": "missing-column/b/out/clean/mail",
            "message": "column 'mail' of topic 'clean' is no longer written, and flink job 'out' "
            "reads it",
            "fix": "keep the column until its readers have stopped using it",
        }
    ]
    assert result["exit"] == 1
    assert result["data"]["text"].startswith("DataHub changes of 'a' in PROD\n\nBreaks (1):\n")


@pytest.mark.parametrize("keep", [list, without_datasets])
def test_a_plain_neighbour_breaks_with_a_topic_and_may_with_a_column(desk, keep):
    old, neighbour = built("a", RAW, CLEAN), keep(plain("b", *READER))
    assert readers(diff(desk, old, built("a", RAW), neighbour), "breaks") == [("out", [])]
    result = diff(desk, old, built("a", RAW, NO_MAIL), neighbour)
    assert (result["exit"], readers(result, "may_break")) == (0, [("out", ["mail"])])
    assert "the exposures of 'b', since a plain export has none" in result["data"]["limits"]


def test_a_reader_in_the_same_project_breaks_though_its_sql_stops_being_understood(desk):
    result = diff(desk, format_1("reader"), format_1("reader-of-lost-column"))
    assert (result["exit"], readers(result, "breaks")) == (1, [("out", ["mail"])])
    assert "read it in OLD, and has SQL that is no longer understood" in result["data"]["text"]


@pytest.mark.parametrize(
    ("rates", "expected"),
    [(source("rates"), [("out", ["mail"])]), (model("rates", "SELECT id, mail FROM <raw>"), [])],
)
def test_a_dropped_column_that_a_join_now_takes_for_another_inputs_may_break(desk, rates, expected):
    sql = "SELECT {}mail FROM <clean> c JOIN <rates> r ON c.id = r.id"
    old = built("a", RAW, CLEAN, rates, model("out", sql.format("c.")))
    result = diff(desk, old, built("a", RAW, NO_MAIL, rates, model("out", sql.format(""))))
    assert (readers(result, "breaks"), readers(result, "may_break")) == ([], expected)


def test_a_column_that_leaves_the_contract_of_a_model_without_sql(desk):
    def with_columns(names, **settings):
        contract = {"columns": [{"name": name} for name in names.split()]}
        return built("z", model("clean", contract=contract), **settings)

    neighbour = built("b", *READER, model("other", "SELECT id FROM <clean>"))
    old, new = (with_columns(names, schemas="models") for names in ("id mail", "id"))
    result = diff(desk, old, new, neighbour)
    assert (readers(result, "may_break"), result["data"]["limits"]) == ([("out", ["mail"])], [])
    [limit] = diff(desk, with_columns("id mail"), with_columns("id"), neighbour)["data"]["limits"]
    assert limit.startswith("columns dropped from the contract of 'clean', since")


def test_a_source_that_declares_fewer_columns_breaks_nobody(desk):
    reader = model("other", "SELECT id FROM <clean>")
    old, new = (built("a", source("clean", c), reader, schemas="all") for c in ("id mail", "id"))
    assert readers(diff(desk, old, new, built("b", *READER)), "may_break") == []


def test_a_destination_breaks_the_dashboard_of_another_project(desk):
    old, table = built("a", RAW, CLEAN, BOARD[0]), table_urn("db.public.clean")
    neighbour = built("b", RAW, sink("store", "raw"), BOARD[1], sinks={"store": [table]})
    # That project names the table through a sink of its own, so it is still written.
    assert readers(diff(desk, old, built("a", RAW, CLEAN), neighbour), "breaks") == []
    mirror = {"store": [topic_urn("copy")]}
    old = built("a", RAW, CLEAN, BOARD[0], sinks=mirror)
    neighbour = built("b", source("copy"), exposure("board", "copy"))
    assert readers(diff(desk, old, built("a", RAW, CLEAN), neighbour), "breaks") == [("board", [])]
    for new in built("a", RAW, CLEAN, BOARD[0], platforms={}), plain("a", RAW, CLEAN, BOARD[0]):
        result = diff(desk, old, new, neighbour)
        assert (result["exit"], readers(result, "may_break")[-1]) == (0, ("board", []))


def test_a_dropped_model_without_sql_may_break_and_a_dropped_source_does_not(desk):
    neighbour = built("b", *READER)
    result = diff(desk, built("a", RAW, model("clean")), built("a", RAW), neighbour)
    assert readers(result, "may_break") == [("out", [])]
    result = diff(desk, built("a", *READER), built("a", RAW), neighbour)
    assert readers(result, "may_break") == readers(result, "breaks") == []


def test_old_new_and_retire_files_are_no_neighbours(desk):
    old, new = built("a", RAW, CLEAN), built("a", RAW)
    result = diff(desk, old, new, old, new, [], built("b", *READER))
    assert (readers(result, "breaks"), result["warnings"]) == ([("out", [])], [])
    assert (
        desk.envelope("diff", "old.json", "new.json", "./old.json", "./new.json")["warnings"] == []
    )
    assert codes(diff(desk, old, new, built("a", *READER))["warnings"]) == ["shared-catalog-id"]


def test_an_empty_file_is_a_first_export_or_a_deleted_project(desk):
    document, neighbour = built("a", RAW, CLEAN), built("b", *READER)
    result = diff(desk, [], document, neighbour)
    assert (result["exit"], len(result["data"]["added"]), result["data"]["removed"]) == (0, 4, [])
    assert readers(diff(desk, document, [], neighbour), "breaks") == [("out", [])]
    assert desk.diff([], [])["exit"] == 0


def test_an_aspect_of_another_writer_is_passed_over_and_named(desk):
    document = built("a", RAW, CLEAN)
    result = desk.diff(document, [*document, record("clean", "domains", {"domains": []})])
    limit = "changes to aspects that streamt does not write: 'domains'"
    assert (result["exit"], result["data"]["limits"]) == (0, [limit])


def test_owners_tags_and_kinds_of_exposure(desk):
    old = built("a", source("raw", tags=["x", "y"]), exposure("e", "raw", type="api", owner="one"))
    new = built("a", source("raw", tags=["y"]), exposure("e", "raw", type="application"))
    assert changed(desk, old, new) == [
        ("dataset", "tags", None, "x, y", "y"),
        ("dataJob", "subtype", None, "API", "Application"),
        ("dataJob", "owners", None, "corpGroup:one", None),
    ]


def test_destinations_and_dashboards_are_added(desk):
    data = diff(desk, built("a", RAW, CLEAN), built("a", RAW, CLEAN, *BOARD))["data"]
    assert [(each["type"], each["name"]) for each in data["added"]] == [
        ("dataset", "db.public.clean"),
        ("dataJob", "store"),
        ("dashboard", "board"),
    ]
    assert "dashboard 'board' reads destination 'db.public.clean' on 'postgres'" in data["text"]


def test_columns(desk):
    new = built("a", RAW, model("clean", "SELECT 1 AS id, id AS code FROM <raw>"))
    assert changed(desk, built("a", RAW, CLEAN), new) == [
        ("dataJob", "output", "code", None, "raw.id"),
        ("dataJob", "output", "id", "raw.id", ""),
        ("dataJob", "output", "mail", "raw.mail", None),
        ("dataJob", "read", "raw.mail", "read", None),
    ]


def test_sql_that_is_not_understood_is_not_said_to_drop_a_column(desk):
    old, new = built("a", RAW, CLEAN), built("a", RAW, model("clean", "SELECT ( FROM <raw>"))
    assert changed(desk, old, new) == [("dataJob", "columns", None, "complete", "unknown")]
    result = diff(desk, new, new, built("b", *READER))
    assert result["data"]["limits"] == [
        "other columns dropped by 1 job whose columns are not fully known: 'clean'"
    ]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("mail id", (None, "id, mail", "mail, id")),
        ("id", ("mail", "STRING", None)),
        ("", (None, "id, mail", None)),
    ],
)
def test_a_schema(desk, columns, expected):
    old, new = (built("a", each, schemas="all") for each in (RAW, source("raw", columns)))
    assert changed(desk, old, new) == [("dataset", "schema", *expected)]


def test_between_a_plain_export_and_a_build_only_what_both_show_is_compared(desk):
    declared = source("raw", "id mail", description="Text", owner="x", tags=["t"]), CLEAN
    old, new = plain("a", *declared), built("a", *declared)
    assert changed(desk, old, new) == [("dataFlow", "format", None, "export", "build, format 2")]
    assert changed(desk, new, old) == [("dataFlow", "format", None, "build, format 2", "export")]
    assert diff(desk, old, new)["data"]["limits"][0].endswith("since OLD is a plain export")


@pytest.mark.parametrize(
    ("catalog", "settings", "line"),
    [
        ("b", {}, "catalog_id went from 'a' to 'b'"),
        ("a", {"fabric": "QA"}, "fabric went from 'PROD' to 'QA'"),
        ("a", {"kafka": {"clusters": {"far": "eu"}}}, "a Kafka instance went from 'us' to 'eu'"),
        ("a", {"gateway": GATEWAY | {"instance": "x"}}, "gateway.instance went from 'edge' to 'x'"),
    ],
)
def test_a_key_that_moves_urns_changes_nothing_else(desk, catalog, settings, line):
    virtual = model("v", "SELECT id FROM <clean>", materialized="virtual_topic")
    declared = source("raw", "id mail", cluster="far"), CLEAN, virtual, *BOARD
    before = {"kafka": {"clusters": {"far": "us"}}, "gateway": GATEWAY}
    old, new = built("a", *declared, **before), built(catalog, *declared, **before | settings)
    text = diff(desk, old, new)["data"]["text"]
    _, moves, left_behind = text.split("\n\n")
    assert moves == f"Settings that move URNs (1):\n  {line}"
    assert left_behind.startswith("Left behind")

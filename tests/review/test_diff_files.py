"""What breaks when a version or a neighbour is a metadata file, which shows less than a folder."""

import pytest

from tests.review.builds import built, exposure, format_1, model, plain, sink
from tests.review.folders import assertion, declared, diff, found, lay_out, source
from tests.review.support import codes

RAW = source("raw", "id INT, mail STRING, km INT")


def writer(items="id, mail, km", name="clean", **keys):
    return [RAW, model(name, f"SELECT {items} FROM <raw>", **keys)]


def reader(items, columns="", **keys):
    return [source("clean", columns, **keys), model("out", f"SELECT {items} FROM <clean>")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda: format_1("star"), lambda: built("a", *writer("*"))),
        (lambda: format_1("list"), lambda: built("a", *writer())),
        (lambda: plain("a", *writer()), lambda: built("a", *writer())),
        (lambda: built("a", *writer(), column_lineage=False), lambda: built("a", *writer())),
    ],
    ids=["star", "list", "plain", "no-columns"],
)
def test_a_file_that_only_shows_more_breaks_nothing(desk, old, new):
    assert found(desk.diff(old(), new(), desk.save(built("b", *reader("x")))))[0] == []


def test_a_file_of_another_format_still_shows_a_dropped_column(desk):
    old, new = format_1("list"), built("a", *writer("id"))
    result = desk.diff(old, new, desk.save(built("b", *reader("mail"))))
    assert found(result) == ([("out", "missing-column", ["mail"])], [])


@pytest.mark.parametrize(("make", "is_certain"), [(built, True), (plain, False)])
def test_a_plain_export_cannot_show_that_an_application_is_gone(desk, make, is_certain):
    old = built("a", source("clean"), exposure("app", type="application", produces=["clean"]))
    result = desk.diff(old, make("a", source("clean")), desk.save(built("b", *reader("id"))))
    entry = [("out", "no-writer", [])]
    assert found(result) == ((entry, []) if is_certain else ([], entry))


def test_in_a_file_a_reader_that_is_no_longer_understood_names_what_it_named(desk):
    old, new = (built("a", *writer(each), reader("id, mail")[1]) for each in ("id, mail", "id"))
    assert found(desk.diff(old, new)) == ([("out", "missing-column", ["mail"])], [])


def test_in_a_file_an_exposure_reads_only_the_columns_that_it_declares(desk):
    boards = [exposure(name, "clean", columns=declared(name)) for name in ("id", "mail")]
    others = desk.save(built("b", source("clean"), *boards))
    old, new = (built("a", *writer(each)) for each in ("id, mail", "id"))
    assert found(desk.diff(old, new, others)) == ([("mail", "missing-column", ["mail"])], [])


def test_in_files_a_neighbour_shows_that_a_bare_name_is_in_no_input(desk):
    def build(items):
        join = "SELECT p.mail, score FROM <clean> p JOIN <scores> s ON p.id = s.id"
        scores = model("scores", f"SELECT {items} FROM <raw>")
        return built("b", RAW, source("clean"), scores, model("out", join))

    other = desk.save(built("a", *writer()))
    result = desk.diff(build("id, km AS score"), build("id"), other)
    assert found(result)[0] == [("out", "missing-column", ["score"])]


def test_a_file_and_a_folder_can_be_neighbours(desk):
    other = desk.save(built("b", *reader("`f(x)`")))
    old, new = ({"a": writer(items)} for items in ("id, km AS `f(x)`", "id"))
    assert found(diff(desk, old, new, other))[0] == [("out", "missing-column", ["f(x)"])]
    lay_out(desk.folder / "others", {"b": reader("`f(x)`")})
    result = desk.diff(built("a", *old["a"]), built("a", *new["a"]), "others")
    assert found(result)[0] == [("out", "missing-column", ["f(x)"])]


def test_a_reader_starts_to_read_what_the_writer_lacks(desk):
    old, new = (built("b", *reader(items)) for items in ("id", "id, mail"))
    result = desk.diff(old, new, desk.save(built("a", *writer("id"))))
    assert found(result)[0] == [("out", "missing-column", ["mail"])]


@pytest.mark.parametrize(
    ("new", "topic", "settings", "expected"),
    [
        (writer("id", topic={"name": "v2"}), "v2", {}, ("missing-column", ["mail"])),
        (writer("id"), "clean", {"kafka": {"instance": "eu"}}, ("missing-column", ["mail"])),
        ([RAW], "clean", {"kafka": {"instance": "eu"}}, ("no-writer", [])),
    ],
)
def test_moved_urns_hide_no_break(desk, new, topic, settings, expected):
    other = desk.save(built("b", *reader("mail", topic=topic), **settings))
    result = desk.diff(built("a", *writer()), built("a", *new, **settings), other)
    assert found(result)[0] == [("out", *expected)]


@pytest.mark.parametrize("kind", ["STRING", "BIGINT"])
@pytest.mark.parametrize("neighbour", [reader("km + 1 AS n"), reader("km", "km INT")])
def test_a_changed_type_only_may_break(desk, kind, neighbour):
    old = writer("km", contract={"columns": declared("km INT")})
    new = writer(f"CAST(km AS {kind}) AS km", contract={"columns": declared(f"km {kind}")})
    files = (built("a", *each, schemas="models") for each in (old, new))
    result = desk.diff(*files, desk.save(built("b", *neighbour)))
    assert found(result) == ([], [("out", "changed-type", ["km"])])


def test_an_exposure_behind_a_sink_breaks_by_the_columns_that_it_declares(desk):
    boards = [exposure(name, "store", columns=declared(name)) for name in ("id", "mail")]
    old, new = (built("a", *writer(e), sink("store", "clean"), *boards) for e in ("id, mail", "id"))
    assert found(desk.diff(old, new))[0] == [("mail", "missing-column", ["mail"])]


def test_a_test_breaks_and_has_no_urn(desk):
    tests = [assertion("has_mail", "clean", "mail"), assertion("has_id", "clean", "id")]
    result = desk.diff(*(built("a", *writer(each), *tests) for each in ("id, mail", "id")))
    assert found(result) == ([("has_mail", "missing-column", ["mail"])], [])
    assert result["data"]["breaks"][0]["reader"]["urn"] is None


def test_a_table_that_changes_under_a_dashboard(desk):
    old, new = ([*writer(), sink("store", "clean"), exposure("board", "store")] for _ in "12")
    new[2][1]["sink"]["config"]["table.name.format"] = "other"
    result = desk.diff(built("a", *old), built("a", *new))
    assert found(result) == ([], [("board", "changed-destination", [])])


def test_check_only_warns_of_a_column_that_is_missing_in_a_file(desk):
    file = desk.save(built("b", *reader("x")))
    writers = (
        desk.save(built("a", *writer()), "a.json"),
        lay_out(desk.folder / "p", {"a": writer()}),
    )
    for other in writers:
        result = desk.envelope("check", file, other)
        of_file = [each for each in result["warnings"] if each["file"] == file]
        assert (result["exit"], codes(of_file)) == (0, ["missing-column"])

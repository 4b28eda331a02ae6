"""What `diff` says breaks, on folders of projects."""

import json

import pytest

from tests.review import builds
from tests.review.builds import exposure, model, sink
from tests.review.folders import assertion, declared, diff, found, lay_out, source
from tests.review.support import codes, topic_urn

RAW = source("raw", "id INT, mail STRING, km INT, after ROW<a~INT,b~INT>")
NOTHING = [], []


def writer(items="id, mail, km", **keys):
    return [RAW, model("clean", f"SELECT {items} FROM <raw>", **keys)]


def reader(items, columns="", **keys):
    return [
        source("clean", columns, **keys),
        model("out", f"SELECT {items} FROM <clean>", owner="risk"),
    ]


def change(desk, old, new, neighbour):
    return found(diff(desk, {"a": old, "b": neighbour}, {"a": new, "b": neighbour}))


def test_a_break_has_its_owner_file_and_line(desk):
    result = diff(
        desk, {"a": writer(), "b": reader("mail")}, {"a": writer("id"), "b": reader("mail")}
    )
    [entry] = result["data"]["breaks"]
    assert (entry["dataset"], entry["file"]) == (topic_urn("clean"), "new/b/stream_project.yml")
    assert desk.read(entry["file"]).splitlines()[entry["line"] - 1] == b"- name: out"
    assert (result["exit"], result["data"]["notify"]) == (1, ["risk"])
    assert result["data"]["text"].startswith("1 break\n\nTell 'risk'.\n\nBreaks (1):\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ((writer(), reader("id")), (writer("id"), reader("id"))),
        ((writer(), reader("mail")), (writer("id"), reader("id"))),
        ((writer("id"), reader("*")), (writer(), reader("*"))),
        ((writer(), reader("*")), (writer("id"), reader("*"))),
        (
            (writer(), reader("id", "id INT, mail STRING")),
            (writer("id"), reader("id", "id INT, mail STRING")),
        ),
        ((writer("id"), reader("mail")), (writer("id, km"), reader("mail"))),
        (
            (writer("CAST(km AS BIGINT) AS km"), reader("km + 1 AS n")),
            (writer(), reader("km + 1 AS n")),
        ),
        ((writer(), reader("id")), (writer(), reader("id, `$rowtime` AS t"))),
    ],
    ids=[
        "unread",
        "fixed",
        "added",
        "star",
        "declared-only",
        "already-broken",
        "narrower",
        "rowtime",
    ],
)
def test_a_careful_change_passes(desk, old, new):
    result = diff(desk, dict(zip("ab", old, strict=True)), dict(zip("ab", new, strict=True)))
    assert (result["exit"], found(result)) == (0, NOTHING)
    assert result["data"]["text"].startswith("Nothing breaks in 2 projects\n")


def test_a_reader_starts_to_read_what_the_writer_lacks(desk):
    old, new = ({"a": writer("id"), "b": reader(items)} for items in ("id", "id, mail"))
    assert found(diff(desk, old, new)) == ([("out", "missing-column", ["mail"])], [])
    old_file, new_file = (builds.built("b", *each["b"]) for each in (old, new))
    other = desk.save(builds.built("a", *writer("id")))
    assert found(desk.diff(old_file, new_file, other))[0] == [("out", "missing-column", ["mail"])]


def test_a_star_over_a_declared_list_names_each_column(desk):
    neighbour = reader("*", "id INT, mail STRING")
    assert change(desk, writer(), writer("id"), neighbour)[0] == [
        ("out", "missing-column", ["mail"])
    ]


def test_a_column_that_vanishes_through_a_star_breaks_the_third_project(desk):
    others = {"b": reader("*"), "c": [source("out"), model("last", "SELECT mail FROM <out>")]}
    result = diff(desk, {"a": writer()} | others, {"a": writer("id")} | others)
    assert found(result) == ([("last", "missing-column", ["mail"])], [])


def test_a_dropped_field_breaks_only_the_job_that_names_it(desk):
    old, new = (
        [source("raw", f"after ROW<{fields}>"), model("clean", "SELECT * FROM <raw>")]
        for fields in ("a~INT,b~INT", "a~INT")
    )
    neighbour = [
        *reader("after.b"),
        model("one", "SELECT after.a FROM <clean>"),
        model("all", "SELECT after FROM <clean>"),
    ]
    assert change(desk, old, new, neighbour) == ([("out", "missing-column", ["after.b"])], [])


@pytest.mark.parametrize(
    ("topic", "settings"), [("clean.v2", {}), ("clean", {"kafka": {"instance": "eu"}})]
)
@pytest.mark.parametrize("is_dropped", [False, True])
def test_moved_urns_hide_no_break(desk, topic, settings, is_dropped):
    old = {"a": writer(), "b": reader("mail")}
    new = {
        "a": [RAW] if is_dropped else writer("id", topic={"name": topic}),
        "b": reader("mail", topic=topic),
    }
    expected = [("out", "no-writer", []) if is_dropped else ("out", "missing-column", ["mail"])]
    options = {"old_settings": {"a": {}, "b": {}}, "new_settings": {"a": settings, "b": settings}}
    assert found(diff(desk, old, new, **options)) == (expected, [])
    if settings or not is_dropped:  # A file does not say which source a new topic is.
        files = builds.built("a", *old["a"]), builds.built("a", *new["a"], **settings)
        other = desk.save(builds.built("b", *new["b"], **settings))
        assert found(desk.diff(*files, other))[0] == expected


def test_a_move_alone_breaks_nothing(desk):
    new = {"a": writer(topic={"name": "v2"}), "b": reader("mail", topic="v2")}
    assert found(diff(desk, {"a": writer(), "b": reader("mail")}, new)) == NOTHING


def test_a_reader_that_leaves_for_a_topic_without_a_writer_may_break(desk):
    old, new = ({"a": writer(), "b": reader("id", topic=topic)} for topic in ("clean", "claen"))
    assert found(diff(desk, old, new)) == ([], [("out", "no-writer", [])])


@pytest.mark.parametrize("paid", ["id INT, mail STRING", ""])
def test_a_bare_name_in_a_join_breaks_with_the_input_that_had_it(desk, paid):
    def project(items):
        join = "SELECT p.mail, score FROM <paid> p JOIN <scores> s ON p.id = s.id"
        scores = model("scores", f"SELECT {items} FROM <raw>")
        return {"a": [RAW, source("paid", paid), scores, model("out", join)]}

    result = diff(desk, project("id, km AS score"), project("id"))
    assert found(result) == ([("out", "missing-column", ["score"])], [])
    assert result["data"]["breaks"][0]["dataset"] == topic_urn("scores")


def test_in_files_a_neighbour_shows_that_a_bare_name_is_in_no_input(desk):
    def build(items):
        join = "SELECT p.mail, score FROM <clean> p JOIN <scores> s ON p.id = s.id"
        scores = model("scores", f"SELECT {items} FROM <raw>")
        return builds.built("b", RAW, source("clean"), scores, model("out", join))

    other = desk.save(builds.built("a", *writer()))
    result = desk.diff(build("id, km AS score"), build("id"), other)
    assert found(result)[0] == [("out", "missing-column", ["score"])]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT mail FROM <clean> c JOIN <more> m ON c.id = m.id", "ambiguous-name"),
        ("SELECT * FROM <clean> UNION ALL SELECT id FROM <more>", "union-width"),
    ],
)
def test_an_added_column_can_break(desk, sql, cause):
    neighbour = [source("clean"), source("more", "id INT, mail STRING"), model("out", sql)]
    assert change(desk, writer("id"), writer("id, mail"), neighbour) == ([("out", cause, None)], [])


def test_a_dropped_declaration_breaks_the_model_that_names_it(desk):
    old, new = ({"b": reader("mail", columns)} for columns in ("id INT, mail STRING", "id INT"))
    assert found(diff(desk, old, new)) == ([("out", "undeclared-column", ["mail"])], [])


def test_declined_sql_is_never_passed_in_silence(desk):
    def unchecked(old, new):
        result = diff(desk, {"a": old, "b": reader("mail")}, {"a": new, "b": reader("mail")})
        assert found(result) == NOTHING
        return result["exit"], [each["reader"]["name"] for each in result["data"]["unchecked"]]

    old, new = writer("id, mail, ("), writer("id, (")
    assert unchecked(old, new) == unchecked(writer(), new) == (1, ["clean"])
    assert unchecked(old, old) == (0, [])


def test_a_star_over_an_unknown_topic_vouches_for_no_column(desk):
    old, new = (
        [source("raw"), source("ext"), model("clean", sql)]
        for sql in ("SELECT mail FROM <raw>", "SELECT * FROM <ext>")
    )
    assert change(desk, old, new, reader("mail")) == ([], [("out", "dropped-column", ["mail"])])


def test_an_output_without_a_name_puts_no_named_one_in_doubt(desk):
    assert change(desk, writer(), writer("id, mail, km + 1"), reader("mail")) == NOTHING
    assert change(desk, writer(), writer("id, mail, km + 1"), reader("km")) != NOTHING


def test_a_dropped_virtual_topic_breaks_its_reader(desk):
    old = writer("*", materialized="virtual_topic")
    assert change(desk, old, [RAW], reader("id")) == ([("out", "no-writer", [])], [])


def test_a_dropped_model_without_sql_breaks_its_reader(desk):
    assert change(desk, [RAW, model("clean")], [RAW], reader("id"))[0] == [("out", "no-writer", [])]


def test_an_application_may_take_over_a_topic(desk):
    new = [source("clean"), exposure("app", type="application", produces=["clean"])]
    assert change(desk, writer(), new, reader("id"))[0] == []


@pytest.mark.parametrize(
    ("kind", "neighbour", "is_certain"),
    [
        ("STRING", reader("SUM(km) AS total"), True),
        ("STRING", reader("km", "km INT"), True),
        ("STRING", reader("km"), False),
        ("STRING", reader("CAST(km AS DOUBLE) AS km"), False),
        ("BIGINT", reader("SUM(km) AS total"), False),
        ("BIGINT", reader("km", "km INT"), False),
    ],
)
def test_a_changed_type(desk, kind, neighbour, is_certain):
    old = writer("km", contract={"columns": declared("km INT")})
    new = writer(f"CAST(km AS {kind}) AS km", contract={"columns": declared(f"km {kind}")})
    entry = [("out", "changed-type", ["km"])]
    promise = [("clean", "changed-contract", ["km"])]
    expected = (entry, promise) if is_certain else ([], promise + entry)
    assert change(desk, old, new, neighbour) == expected
    files = (builds.built("a", *each, schemas="models") for each in (old, new))
    assert found(desk.diff(*files, desk.save(builds.built("b", *neighbour)))) == ([], entry)


def test_a_reader_that_changes_with_a_type_only_may_break(desk):
    old = {"a": writer(), "b": reader("SUM(km) AS n")}
    new = {"a": writer("CAST(km AS STRING) AS km"), "b": reader("MAX(km) AS n")}
    assert found(diff(desk, old, new)) == ([], [("out", "changed-type", ["km"])])


@pytest.mark.parametrize(("old", "new"), [("km", "f(km) AS km"), ("f(km) AS km", "g(km) AS km")])
def test_a_type_that_is_not_known_may_have_changed(desk, old, new):
    expected = [], [("out", "changed-type", ["km"])]
    assert change(desk, writer(old), writer(new), reader("SUM(km) AS n")) == expected


def test_a_column_that_becomes_nullable(desk):
    old, new = (
        writer(contract={"columns": [{"name": "id", "nullable": n}]}) for n in (False, True)
    )
    assert change(desk, old, new, reader("id")) == ([], [("out", "nullable-column", ["id"])])
    assert change(desk, new, old, reader("id")) == change(desk, old, new, reader("km")) == NOTHING


@pytest.mark.parametrize("items", ["id", "id, km AS mail"])
@pytest.mark.parametrize("is_enforced", [True, False])
def test_a_contract(desk, items, is_enforced):
    contract = {"enforced": is_enforced, "columns": declared("id INT, mail STRING")}
    result = diff(desk, {"a": writer(contract=contract)}, {"a": writer(items, contract=contract)})
    assert found(result) == ([("clean", "broken-contract", ["mail"])] * is_enforced, [])


@pytest.mark.parametrize("target", ["clean", "store"])
def test_exposures_break_by_the_columns_that_they_declare(desk, target):
    readers = [
        sink("store", "clean"),
        exposure("mails", target, columns=declared("mail")),
        exposure("ids", target, columns=declared("id")),
        exposure("any", target),
    ]
    breaks = [("mails", "missing-column", ["mail"])]
    result = diff(desk, {"a": writer() + readers}, {"a": writer("id, km") + readers})
    assert found(result) == (breaks, [("any", "dropped-column", ["mail"])])
    files = (builds.built("a", *writer(items), *readers, format=2) for items in ("id, mail", "id"))
    assert found(desk.diff(*files))[0] == breaks


def test_a_test_breaks(desk):
    tests = [assertion("has_mail", "clean", "mail"), assertion("has_id", "clean", "id")]
    old, new = writer() + tests, writer("id") + tests
    result = diff(desk, {"a": old}, {"a": new})
    assert found(result) == ([("has_mail", "missing-column", ["mail"])], [])
    assert found(desk.diff(*(builds.built("a", *each, format=2) for each in (old, new)))) == found(
        result
    )
    assert result["data"]["breaks"][0]["reader"]["urn"] is None


def test_a_table_that_changes_under_a_dashboard(desk):
    old, new = ([*writer(), sink("store", "clean"), exposure("board", "store")] for _ in "12")
    new[2][1]["sink"]["config"]["table.name.format"] = "other"
    expected = [], [("board", "changed-destination", [])]
    assert found(diff(desk, {"a": old}, {"a": new})) == expected
    assert found(desk.diff(builds.built("a", *old), builds.built("a", *new))) == expected


@pytest.mark.parametrize("settings", [{"fabric": "QA"}, {"kafka": {"instance": "eu"}}])
@pytest.mark.parametrize(("new", "columns"), [(writer("id"), ["mail"]), ([RAW], [])])
def test_a_reader_that_only_settings_keep_apart_may_break(desk, settings, new, columns):
    old, new = ({"a": each, "b": reader("mail")} for each in (writer(), new))
    result = diff(desk, old, new, old_settings={"a": {}, "b": settings})
    assert found(result) == ([], [("out", "unlinked-topic", columns)])


def test_a_reader_that_stops_filtering_an_open_topic_drops_nothing(desk):
    def project(condition):
        one = model("one", f"SELECT id FROM <ext> WHERE {condition}")
        return {
            "a": [source("ext"), one, model("all", "SELECT * FROM <ext>"), exposure("e", "all")]
        }

    assert found(diff(desk, project("x > 1"), project("id > 1"))) == NOTHING


def test_a_file_and_a_folder_can_be_neighbours(desk):
    other = desk.save(builds.built("b", *reader("`f(x)`")))
    old, new = ({"a": writer(items)} for items in ("id, km AS `f(x)`", "id"))
    assert found(diff(desk, old, new, other))[0] == [("out", "missing-column", ["f(x)"])]
    lay_out(desk.folder / "others", {"b": reader("`f(x)`")})
    result = desk.diff(builds.built("a", *old["a"]), builds.built("a", *new["a"]), "others")
    assert found(result)[0] == [("out", "missing-column", ["f(x)"])]


def test_a_project_that_does_not_build_is_no_deletion(desk):
    broken = [RAW, model("clean", "SELECT 1 FROM {{ ref('none') }}")]
    result = diff(desk, {"a": writer(), "b": reader("id")}, {"a": broken, "b": reader("id")})
    assert (result["exit"], codes(result["errors"])) == (2, ["invalid-project"])
    assert result["errors"][0]["location"].startswith("new/a/stream_project.yml:")
    assert result["data"]["text"].startswith("Not reviewed: 1 project does not build\n")


def test_a_folder_without_a_project_is_an_error(desk):
    (desk.folder / "empty").mkdir()
    lay_out(desk.folder / "full", {"a": writer()})
    for words in "diff empty full", "diff full empty", "diff full full empty", "check empty":
        result = desk.envelope(*words.split())
        assert (result["exit"], codes(result["errors"])) == (2, ["cannot-read"])


def other_changes(result):
    return result["data"]["text"].partition("hanges (")[2].splitlines()[1:]


def test_a_rename_and_a_move_are_one_line_each(desk):
    last = model("last", "SELECT id FROM <clean>")
    old = {"a": [*writer(), last], "b": [RAW]}
    new = {
        "a": [
            RAW,
            model("tidy", "SELECT id, mail, km FROM <raw>"),
            model("last", "SELECT id FROM <tidy>"),
        ],
        "b": [RAW],
    }
    assert other_changes(diff(desk, old, new)) == [
        "  project 'a'",
        "    flink job 'clean' is now 'tidy', and writes 'tidy'",
    ]
    result = diff(desk, {"a": writer(), "b": [RAW]}, {"a": [RAW], "b": writer()})
    assert other_changes(result) == ["  project 'a'", "    flink job 'clean' moves to 'b'"]


def test_what_is_only_no_longer_known_is_not_said_to_be_lost(desk):
    def changes(items, before="id, mail, km"):
        old, new = ({"a": [*writer(each), sink("store", "clean")]} for each in (before, items))
        return "\n".join(other_changes(diff(desk, old, new)))

    assert changes("id, mail").count("loses column 'km'") == 2
    assert changes("id, mail, km + 1").count("is no longer known to have column 'km'") == 2
    assert "job 'clean': its columns are now not known\n" in changes("id, (")
    assert "'postgres': none of its columns is known any more" in changes("id, (")
    assert "is now known to have 'id, km'" in changes("id, km", before="id, (")
    assert "'clean': its columns are in another order" in changes("km, id, mail")
    assert "no type is known any more for column 'km'" in changes("id, mail, f(km) AS km")


def test_markdown_of_many_breaks_fits_a_comment(desk):
    readers = [
        source("clean"),
        *(model(f"{'m' * 150}{n}", "SELECT mail FROM <clean>") for n in range(400)),
    ]
    result = diff(
        desk,
        {"a": writer(), "b": readers},
        {"a": writer("id"), "b": readers},
        "--format",
        "markdown",
    )
    text = result["data"]["text"]
    assert (text.startswith("### 400 breaks\n"), len(text.encode()) < 65_536) == (True, True)
    assert "more, which the text and JSON reports list" in text


def test_one_of_two_writers_drops_a_column(desk):
    others = {"b": reader("mail"), "c": writer()}
    result = diff(desk, {"a": writer()} | others, {"a": writer("id")} | others)
    assert found(result) == ([], [("out", "dropped-column", ["mail"])])


def test_a_row_that_becomes_an_array_of_rows(desk):
    old, new = (
        [source("raw", f"after {kind}"), model("clean", "SELECT * FROM <raw>")]
        for kind in ("ROW<a~INT>", "ARRAY<ROW<a~INT>>")
    )
    breaks, possible = change(desk, old, new, reader("after.a"))
    assert "out" in [name for name, *_ in breaks + possible]


def test_a_field_is_compared_at_the_path_that_is_read(desk):
    old, new = (
        [source("raw", f"after ROW<a~INT,b~{kind}>"), model("clean", "SELECT after FROM <raw>")]
        for kind in ("INT", "STRING")
    )
    neighbour = [*reader("SUM(after.b) AS n"), model("one", "SELECT after.a + 1 AS n FROM <clean>")]
    assert change(desk, old, new, neighbour) == (
        [("out", "changed-type", ["after.b"])],
        [("clean", "changed-type", ["after.b"])],
    )


@pytest.mark.parametrize("columns", ["", "id INT, mail STRING"])
def test_a_field_leaves_an_avro_schema(desk, columns):
    def project(*names):
        fields = [{"name": name, "type": "int" if name == "id" else "string"} for name in names]
        schema = {"definition": json.dumps({"type": "record", "name": "r", "fields": fields})}
        return {"b": reader("mail", columns, schema=schema)}

    result = diff(desk, project("id", "mail"), project("id"))
    assert found(result) == ([("out", "missing-column", ["mail"])], [])


def test_a_column_leaves_the_contract_of_a_model_without_sql(desk):
    old, new = ([model("clean", contract={"columns": declared(c)})] for c in ("id, mail", "id"))
    breaks, possible = change(desk, old, new, reader("mail"))
    assert [(name, columns) for name, _, columns in breaks + possible] == [
        ("clean", ["mail"]),
        ("out", ["mail"]),
    ]


@pytest.mark.parametrize("target", ["clean", "store"])
def test_an_exposure_that_declares_the_old_type_breaks(desk, target):
    board = [
        source("clean"),
        sink("store", "clean"),
        exposure("board", target, columns=declared("km INT")),
    ]
    breaks, _ = change(desk, writer(), writer("CAST(km AS STRING) AS km"), board)
    assert breaks == [("board", "changed-type", ["km"])]


def test_a_custom_test_may_read_any_column(desk):
    custom = assertion("custom", "clean")
    custom[1]["assertions"] = [{"custom_sql": {"where": "mail IS NULL"}}]
    result = diff(desk, {"a": [*writer(), custom]}, {"a": [*writer("id, km"), custom]})
    assert found(result) == ([], [("custom", "dropped-column", ["mail"])])


def test_a_second_writer_is_no_change_of_the_first(desk):
    result = diff(desk, {"a": writer()}, {"a": writer(), "b": writer("id, 1 AS city")})
    assert result["data"]["changed"] == []

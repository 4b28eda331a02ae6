"""Each cause of a break at its edges: what is certain, what is possible, and what is no news."""

import json

import pytest

from tests.review.builds import built, exposure, model, plain, sink
from tests.review.folders import assertion, declared, diff, found, lay_out, sentences, source
from tests.review.support import topic_urn

RAW = source("raw", "id INT, mail STRING, km INT")
OUT_READS, E_MAY_READ = "and flink job 'out' reads it", "and dashboard 'e' may read it"
GONE = "column 'mail' of topic 'clean' is no longer written"
PERHAPS_GONE = "May break: column 'mail' of topic 'clean' may no longer be written"
RETYPED = "column 'km' of topic 'clean' went from 'INT' to 'STRING'"
# An exposure that declares no columns may read any.
BOARD = [source("clean"), exposure("e", "clean")]


def writer(items="id, mail, km", name="clean", **keys):
    return [RAW, model(name, f"SELECT {items} FROM <raw>", **keys)]


def reader(items, columns="", **keys):
    return [source("clean", columns, **keys), model("out", f"SELECT {items} FROM <clean>")]


def contract(columns):
    return {"contract": {"columns": declared(columns)}}


@pytest.fixture
def said(desk):
    """Project a changes, and b and c do not. The causes come first, each once."""

    def compare(old, new, *others, **settings):
        same = dict(zip("bc", others, strict=False))
        result = diff(desk, {"a": old} | same, {"a": new} | same, **settings)
        return [
            *sorted({cause for each in found(result) for _, cause, _ in each}),
            *sentences(result),
        ]

    return compare


def test_a_read_that_is_new_differs_from_a_column_that_is_gone(said):
    assert said(reader("id"), reader("id, x"), writer()) == [
        "missing-column",
        f"Breaks: topic 'clean' has no column 'x', {OUT_READS}",
    ]
    assert said(writer(), writer("id"), reader("mail"))[1:] == [f"Breaks: {GONE}, {OUT_READS}"]


def test_an_undeclared_column_is_reported_at_the_reader_s_own_source(desk):
    old, new = ({"a": writer(), "b": reader(each, "id INT")} for each in ("id", "id, mail"))
    text = diff(desk, old, new)["data"]["text"]
    assert "source 'clean' does not declare column 'mail', at 'new/b/" in text


def test_a_contract_that_fails_in_another_way_fails_newly(said):
    missing, mistyped, still = (
        writer(items, **contract("km INT")) for items in ("id", "mail AS km", "mail AS km, id")
    )
    assert said(missing, mistyped) == [
        "broken-contract",
        "Breaks: the contract of topic 'clean' has column 'km' as 'INT', "
        "and flink job 'clean' writes it as 'STRING'",
    ]
    assert said(mistyped, still) == []


def test_one_name_may_be_missing_from_an_input_and_from_a_contract(desk):
    def projects(items, sql):
        return {
            "a": writer(items),
            "b": [source("clean"), model("out", sql, **contract("id INT, mail STRING"))],
        }

    old = projects("id, mail", "SELECT id, mail FROM <clean>")
    new = projects("id", "SELECT id FROM <clean> WHERE mail > ''")
    assert [cause for _, cause, _ in found(diff(desk, old, new))[0]] == [
        *("broken-contract", "missing-column")
    ]


def test_a_reader_that_was_broken_is_no_news_after_a_rename(desk):
    def projects(name, **keys):
        return {"a": writer(), "b": [source("clean"), model(name, "SELECT x FROM <clean>", **keys)]}

    kept = {"topic": {"name": "out"}}
    assert found(diff(desk, projects("out"), projects("new", **kept))) == ([], [])
    assert found(diff(desk, projects("out"), projects("new"))) == ([], [])
    moved = {"a": [*writer(), model("out", "SELECT x FROM <clean>")], "b": [source("clean")]}
    assert found(diff(desk, projects("out"), moved)) == ([], [])
    tested = {"a": [*writer(), assertion("t", "clean", "x")]}
    renamed = {"old_settings": {"a": {}}, "new_settings": {"a": {"catalog_id": "z"}}}
    assert found(diff(desk, tested, tested, **renamed)) == ([], [])


def test_a_new_catalog_id_hides_no_break(desk):
    old = {"a": [RAW, exposure("e", "raw"), assertion("t", "raw", "id")], "b": writer()}
    less = source("raw2", "id INT, km INT", topic="raw")
    new = {"a": [less, exposure("e", "raw2"), assertion("t", "raw", "id")], "b": writer()}
    renamed = {"old_settings": {"a": {}}, "new_settings": {"a": {"catalog_id": "z"}}}
    assert found(diff(desk, old, new, **renamed)) == (
        [("t", "no-model", [])],
        [("e", "dropped-column", ["mail"])],
    )


def test_each_input_that_loses_its_writer_is_listed_in_order(said):
    both = [source("z"), source("b"), model("out", "SELECT l.id FROM <z> l, <b> r")]
    assert said([*writer(name="z"), writer(name="b")[1]], [RAW], both) == [
        "no-writer",
        f"Breaks: topic 'b' is no longer written, {OUT_READS}",
        f"Breaks: topic 'z' is no longer written, {OUT_READS}",
    ]


def test_a_reader_that_moves_to_a_topic_without_a_writer(desk, said):
    assert said(reader("id"), reader("id", topic="v2"), writer())[1:] == [
        "May break: nothing here writes topic 'v2' ('clean'), "
        "and flink job 'out' reads it in place of topic 'clean'"
    ]
    old, new = {"a": writer(), "b": reader("id")}, {"a": [RAW], "b": reader("id", topic="v2")}
    assert sentences(diff(desk, old, new)) == [
        f"Breaks: topic 'clean' is no longer written, {OUT_READS} as 'v2', which nothing writes"
    ]
    settings = {"old_settings": {"a": {}}, "new_settings": {"a": {"kafka": {"instance": "eu"}}}}
    assert said(reader("id"), reader("id"), writer(), **settings) == [
        "unlinked-topic",
        "May break: only settings keep 'eu.clean' in PROD apart from 'clean' in PROD, "
        "and flink job 'out' reads the first",
    ]


APART = {"old_settings": {"a": {}, "b": {"fabric": "QA"}, "c": {"fabric": "DEV"}}}


@pytest.mark.parametrize(
    ("old", "new", "neighbour", "what"),
    [
        (writer(), writer("id, km AS mail"), reader("id, mail"), "whose column 'mail' changed"),
        (writer("id, f(km) AS x"), writer("id"), BOARD, "whose column 'x' changed"),
        (writer(), [RAW], reader("id"), "which is no longer written"),
        (writer(), writer("id, km AS mail"), reader("id"), None),
        (writer("CAST(id AS BIGINT) AS id"), writer("id"), reader("id"), None),
        (writer(), writer("id"), [BOARD[0], exposure("e", "clean", columns=declared("id"))], None),
    ],
)
def test_a_topic_that_only_settings_keep_apart(said, old, new, neighbour, what):
    start = "May break: only settings keep 'clean' in QA apart from 'clean' in PROD"
    lines = [each.partition(", and ")[0] for each in said(old, new, neighbour, **APART)]
    assert lines == (["unlinked-topic", f"{start}, {what}"] if what else [])


def test_each_topic_of_one_name_is_compared_with_itself(said):
    assert said(writer(), writer("id, mail, km, 1 AS n"), BOARD, writer("id"), **APART) == []
    assert said(writer("id"), writer("id, km"), BOARD, writer(), **APART) == []
    moved = {"new_settings": APART["old_settings"] | {"a": {"fabric": "UAT"}}}
    assert said(writer(), writer(), reader("mail"), **APART, **moved) == []


def test_a_column_that_leaves_a_declaration_may_have_left_the_topic(desk, said):
    readers = [sink("store", "raw"), exposure("e", "raw", columns=declared("mail"))]
    what = "May break: column 'mail' of topic 'raw' may no longer be in the topic"
    assert said([RAW, *readers], [source("raw", "id INT, km INT"), *readers]) == [
        "dropped-column",
        f"{what}, and dashboard 'e' reads it",
        f"{what}, and connect job 'store' may read it",
    ]
    assert said([RAW, *readers], [source("raw"), *readers]) == []
    old = {"b": [source("clean", "id INT, x INT"), BOARD[1]]}
    new = {"a": writer(), "b": [source("clean", "id INT"), BOARD[1]]}
    assert sentences(diff(desk, old, new)) == []


def avro(*names):
    fields = [{"name": name, "type": "string"} for name in names]
    schema = {"type": "record", "name": "r", "fields": fields}
    return source("raw", schema={"definition": json.dumps(schema)})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (writer(), writer("id, km"), f"May break: {GONE}, {E_MAY_READ}"),
        (writer("id, mail"), writer("id, km + 1"), f"{PERHAPS_GONE}, {E_MAY_READ}"),
        (
            [avro("id", "mail"), writer("*")[1]],
            [avro("id"), writer("*")[1]],
            f"May break: {GONE}, {E_MAY_READ}",
        ),
        *(
            (
                [source("raw"), writer(before)[1]],
                [source("raw"), writer(after)[1]],
                "May break: unknown columns of topic 'clean' may no longer be written, "
                "and dashboard 'e' may read them",
            )
            for before, after in (("*", "id"),)
        ),
    ],
)
def test_a_reader_whose_columns_are_not_known(said, old, new, expected):
    assert said(old, new, BOARD) == ["dropped-column", expected]


@pytest.mark.parametrize(
    ("old", "new", "may_drop"),
    [
        ("* FROM <x>", "* FROM <x> WHERE id > 0", False),
        ("* FROM <x>", "* FROM <y>", True),
        ("mail FROM <x>", "* FROM <x>", True),
    ],
)
def test_only_the_same_star_keeps_an_open_topic_s_columns(said, old, new, may_drop):
    old, new = ([source("x"), source("y"), model("clean", f"SELECT {e}")] for e in (old, new))
    expected = ["dropped-column", f"{PERHAPS_GONE}, {OUT_READS}"]
    assert said(old, new, reader("mail")) == expected * may_drop


def test_a_second_writer_vouches_for_no_column_of_the_first(said):
    assert said(writer("id"), writer("id, km"), reader("mail"), writer()) == []
    old, new = ([source("x"), source("y"), model("clean", f"SELECT * FROM <{e}>")] for e in "xy")
    assert said(old, new, reader("mail"), writer()) == [
        "dropped-column",
        f"{PERHAPS_GONE}, {OUT_READS}",
    ]


@pytest.mark.parametrize(
    ("columns", "before", "expected"),
    [
        ("", "mail", ["missing-column", f"Breaks: {GONE}, {OUT_READS}"]),
        ("", "c.mail", ["dropped-column", f"May break: {GONE}, and flink job 'out' may read it"]),
        ("", "c.id", []),
        ("id INT, mail STRING", "c.mail", []),
    ],
)
def test_a_bare_name_that_another_input_could_have(said, columns, before, expected):
    def project(items, selected):
        join = f"SELECT {selected} FROM <clean> c JOIN <ext> e ON c.id = e.id"
        return [*writer(items), source("ext", columns), model("out", join)]

    assert said(project("id, mail", before), project("id", "mail")) == expected


def test_only_a_job_that_cannot_run_hides_the_doubts_behind_it(said):
    union = model("mid", "SELECT * FROM <clean> UNION ALL SELECT id, mail, km FROM <raw>")
    behind = [union, exposure("e", "mid")]
    assert len(said(writer() + behind, writer("id") + behind)) == 2
    old, new = (writer(each, **contract("mail STRING")) for each in ("id, mail", "id"))
    assert said(old, new, BOARD)[-1] == f"May break: {GONE}, {E_MAY_READ}"


def test_who_depends_on_a_type(said):
    readers = [
        *reader("km", "km INT"),
        model("streams", "SELECT km FROM <clean>", materialized=None, executor="kafka_streams"),
        sink("store", "clean"),
        exposure("e", "clean", columns=declared("km INT")),
        exposure("fixed", "clean", columns=declared("km STRING, mail BOOLEAN")),
        exposure("other", "clean", columns=declared("id INT")),
    ]
    lines = said(writer(), writer("id, mail, mail AS km"), readers)
    assert sorted(lines) == [
        f"Breaks: {RETYPED}, and dashboard 'e' still declares the old type",
        f"Breaks: {RETYPED}, and flink job 'out' still declares the old type",
        f"Breaks: {RETYPED}, and kafka_streams job 'streams' still declares the old type",
        f"May break: {RETYPED}, and connect job 'store' reads it",
        f"May break: {RETYPED}, and dashboard 'fixed' reads it",
        "changed-type",
    ]


def test_a_harmless_type_does_not_hide_the_next(said):
    old, new = writer("CAST(id AS BIGINT) AS id, km"), writer("id, mail AS km")
    assert said(old, new, reader("id, km + 1 AS n"))[1:] == [
        f"Breaks: {RETYPED}, and flink job 'out' computes with it"
    ]


def test_a_declared_type_stands_between_a_writer_and_its_reader(said):
    narrow, wide = writer("km"), writer("CAST(km AS BIGINT) AS km")
    assert said(narrow, wide, reader("km + 1 AS n", "km BIGINT")) == []
    old, new = (reader("km + 1 AS n", each) for each in ("km INT", "km STRING"))
    assert said(old, new, writer())[1:] == [f"May break: {RETYPED}, {OUT_READS}"]
    declined = [source("clean", "km INT"), model("out", "SELECT ( FROM <clean>")]
    assert said(narrow, writer("mail AS km"), declined)[1:] == [
        f"May break: {RETYPED}, and flink job 'out' may read it"
    ]


def test_a_type_that_is_not_known_follows_its_origin_through_every_job(said):
    def project(kind):
        return [
            source("raw", f"id INT, km {kind}"),
            exposure("a", "raw", type="api", columns=declared("id")),
            model("clean", "SELECT id, f(km) AS x, f(id) AS y FROM <raw>"),
            model("mid", "SELECT x, y FROM <clean>"),
            model("out", "SELECT x + 1 AS n FROM <mid>"),
            model("quiet", "SELECT y + 1 AS n FROM <mid>"),
        ]

    assert said(project("INT"), project("BIGINT"))[1:] == [
        f"May break: column 'x' of topic 'mid' may have another type, {OUT_READS}",
        "May break: column 'km' of topic 'raw' went from 'INT' to 'BIGINT', "
        "and flink job 'clean' reads it",
    ]


@pytest.mark.parametrize(
    ("old", "new", "columns", "may_differ"),
    [
        ("x", "x, y", "", False),
        ("x", "y AS x", "", True),
        ("x", "f(x) AS x", "", True),
        ("f(x) AS x", "x", "", True),
        ("x", "y AS x", "x INT", False),
    ],
)
def test_a_type_that_is_not_known_stays_only_in_the_same_copy(said, old, new, columns, may_differ):
    old, new = ([source("raw"), writer(each)[1]] for each in (old, new))
    expected = [f"May break: column 'x' of topic 'clean' may have another type, {OUT_READS}"]
    assert said(old, new, reader("x + 1 AS n", columns))[1:] == expected * may_differ


@pytest.mark.parametrize(
    ("old", "new", "items", "may_break"),
    [
        ("ROW<a~INT>", "ROW<a~INT,b~INT>", "r", False),
        ("ROW<a~INT>", "ROW<a~INT,b~INT>", "f(r) AS x", True),
        ("ROW<a~INT>", "ROW<a~INT,b~INT>", "r, f(r) AS x", True),
        ("ROW<a~BIGINT>", "ROW<a~INT>", "f(r) AS x", False),
        ("ARRAY<ROW<a~INT>>", "ARRAY<ROW<a~INT,b~INT>>", "r", False),
        ("MAP<INT,ROW<a~INT>>", "MAP<INT,ROW<a~INT,b~INT>>", "r", False),
        ("MAP<INT,ROW<a~INT>>", "MAP<STRING,ROW<a~INT>>", "r[1].a AS x", True),
        ("ARRAY<INT>", "ARRAY<STRING>", "r", True),
    ],
)
def test_a_type_that_holds_others(said, old, new, items, may_break):
    projects = (
        [source("raw", f"r {e}"), model("out", f"SELECT {items} FROM <raw>")] for e in (old, new)
    )
    change = f"column 'r' of topic 'raw' went from '{old}' to '{new}'".replace("~", " ")
    lines = [each.partition(", and ")[0] for each in said(*projects)]
    assert lines == ["changed-type", f"May break: {change}"] * may_break


def test_any_reader_of_a_column_may_meet_its_null(said):
    old, new = (
        writer(contract={"columns": [{"name": "id", "nullable": n}]}) for n in (False, True)
    )
    what = "May break: column 'id' of topic 'clean' may now be null"
    readers = [*reader("id"), BOARD[1], exposure("other", "clean", columns=declared("km"))]
    assert said(old, new, readers)[1:] == [f"{what}, {E_MAY_READ}", f"{what}, {OUT_READS}"]


def test_the_owner_of_a_test_that_lost_its_model_is_told(desk):
    old, new = (
        {"a": [*writer(name=name, owner=owner), assertion("t", "clean", "id")]}
        for name, owner in (("clean", "before"), ("tidy", "after"))
    )
    assert diff(desk, old, new)["data"]["notify"] == ["before"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda: built("a", *writer("*")), lambda: built("a", *writer("*"), format=2)),
        (lambda: built("a", *writer()), lambda: built("a", *writer(), format=2)),
        (lambda: plain("a", *writer()), lambda: built("a", *writer())),
        (lambda: built("a", *writer(), column_lineage=False), lambda: built("a", *writer())),
    ],
    ids=["star", "list", "plain", "no-columns"],
)
def test_a_file_that_only_shows_more_breaks_nothing(desk, old, new):
    assert found(desk.diff(old(), new(), desk.save(built("b", *reader("x")))))[0] == []


def test_a_file_of_another_format_still_shows_a_dropped_column(desk):
    old, new = built("a", *writer()), built("a", *writer("id"), format=2)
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


def test_a_neighbour_that_takes_over_a_topic_is_compared_with_the_old_writer(desk):
    lay_out(desk.folder / "others", {"b": reader("mail"), "c": writer("id")})
    result = diff(desk, {"a": writer()}, {"a": [RAW]}, "others")
    assert found(result) == ([("out", "missing-column", ["mail"])], [])


def test_two_projects_change_at_once(desk):
    old = {"a": writer(), "b": writer(name="more"), "c": [source("x", topic="clean")]}
    result = diff(desk, old, {"a": [RAW], "b": [RAW], "c": old["c"]})
    assert {topic_urn("clean"), topic_urn("more")} < set(result["data"]["left_behind"])


@pytest.mark.parametrize("column", ["pt", "`$rowtime`"])
def test_a_column_that_flink_computes_is_never_missing(said, column):
    columns = [*declared("id INT"), {"name": "pt", "proctime": True}]
    table = "sources", {"name": "clean", "topic": "clean", "columns": columns}
    old, new = ([table, reader(each)[1]] for each in ("id", f"id, {column} AS t"))
    assert said(old, new, writer()) == []


def test_in_a_file_an_exposure_reads_only_the_columns_that_it_declares(desk):
    boards = [exposure(name, "clean", columns=declared(name)) for name in ("id", "mail")]
    others = desk.save(built("b", source("clean"), *boards, format=2))
    old, new = (built("a", *writer(each), format=2) for each in ("id, mail", "id"))
    assert found(desk.diff(old, new, others)) == ([("mail", "missing-column", ["mail"])], [])


def test_a_lone_project_is_not_taken_for_an_unrelated_one(desk):
    result = diff(desk, {"a": writer()}, {"z": [source("other")]})
    assert result["data"]["moves"] == []
    assert "project 'a' is gone" in result["data"]["text"]


@pytest.mark.parametrize("renaming", ["a", "c"])
def test_a_rename_in_one_project_is_known_beside_the_others(desk, renaming):
    def projects(name):
        broken = [source("clean"), model(name, "SELECT x FROM <clean>")]
        return {"a": [source("x")], "b": writer(), "c": [source("x")], renaming: broken}

    assert found(diff(desk, projects("out"), projects("new"))) == ([], [])


def test_a_source_is_followed_by_its_name_to_another_written_topic(said):
    topics = [*writer(), writer("id, mail AS km", name="other")[1]]
    old, new = (reader("km + 1 AS n", topic=each) for each in ("clean", "other"))
    both = [source("x", topic="clean"), source("y", topic="other")]
    assert said(old, new, topics, both)[1:] == [
        "Breaks: column 'km' of topic 'other' went from 'INT' to 'STRING', "
        "and flink job 'out' computes with it"
    ]


def test_a_bare_name_that_left_one_declared_list_is_reported_there_alone(said):
    def project(columns):
        join = model("out", "SELECT mail FROM <l> a JOIN <r> b ON a.id = b.id")
        return [source("l", columns), source("r", "id INT"), join]

    writers = [*writer(name="l"), writer("id", name="r")[1]]
    expected = [
        "undeclared-column",
        "Breaks: source 'l' does not declare column 'mail', and flink job 'out' names it",
    ]
    old, new = project("id INT, mail STRING"), project("id INT")
    assert said(old, new) == said(old, new, writers) == expected
    assert said(old, new, [source("x"), model("l", "SELECT * FROM <x>")]) == expected


def test_a_test_that_lost_its_model_keeps_its_own_owner(desk):
    def project(name):
        return [*writer(name=name, owner="writer"), assertion("t", "raw", "id")]

    old, new = project("clean"), project("tidy")
    old[0] = new[0] = source("raw", "id INT, mail STRING, km INT", owner="tester")
    new[-1] = assertion("t", "clean", "id")
    assert diff(desk, {"a": old}, {"a": new})["data"]["notify"] == ["tester"]


def test_only_flink_needs_the_columns_of_a_primary_key(said):
    def project(items, **keys):
        return writer(items, primary_key=["id"], **keys)

    assert said(project("id, km"), project("km"))[0] == "missing-key"
    streams = {"materialized": None, "executor": "kafka_streams"}
    assert said(project("id, km", **streams), project("km", **streams)) == []


def test_a_new_column_breaks_a_reader_that_groups_by_all_the_old_ones(said):
    distinct = [source("clean"), model("out", "SELECT * FROM <clean> GROUP BY id, km")]
    assert said(writer("id, km"), writer(), distinct) == [
        "ungrouped-column",
        "Breaks: a column is not under GROUP BY, and flink job 'out' selects it",
    ]
    assert said(writer(), writer("id, km"), distinct) == []


def test_a_new_column_breaks_a_reader_that_compares_with_all_the_old_ones(said):
    sql = "SELECT km FROM <raw> WHERE id IN (SELECT * FROM <clean>)"
    assert said(writer("id"), writer("id, km"), [RAW, source("clean"), model("out", sql)]) == [
        "subquery-width",
        "Breaks: a subquery gives too many columns, and flink job 'out' has that subquery",
    ]


def test_an_application_reads_only_the_columns_that_it_declares(said):
    app = exposure("app", "clean", type="application", produces=["made"], columns=declared("id"))
    readers = [source("clean"), source("made"), app]
    assert said(writer(), writer("id, km"), readers) == []
    assert said(writer(), writer("id, mail, mail AS km"), readers) == []
    assert said(writer(), writer("id, km"), readers, **APART) == []


def test_a_test_may_name_a_column_that_flink_computes(said):
    columns = [*declared("id INT"), {"name": "pt", "proctime": True}]
    table = "sources", {"name": "clean", "topic": "clean", "columns": columns}
    assert said([table], [table, assertion("t", "clean", "pt")], writer()) == []


def test_a_neighbour_that_was_broken_is_no_news(desk):
    lay_out(desk.folder / "others", {"b": reader("x")})
    result = diff(desk, {"a": writer("id, km")}, {"a": writer()}, "others")
    assert found(result) == ([], [])

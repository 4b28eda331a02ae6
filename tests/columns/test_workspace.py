"""Records across projects, and jobs as streamt deploys them."""

import pytest

from streamt_datahub import ExportError
from streamt_datahub.columns import trace_workspace
from streamt_datahub.columns import workspace as workspace_module
from streamt_datahub.model import Column, Record
from tests.columns.support import dataset, job, names, summary, topic, workspace

USERS = {"id": "INT", "email": "STRING", "ssn": "STRING"}


def record(*columns, is_closed=True):
    return Record({each.name: each for each in columns}, is_closed)


def types(found):
    return {name: column.type for name, column in found.columns.items()}


def messages(traced):
    return "\n".join(each.message for each in traced.warnings)


def test_a_star_knows_what_a_neighbour_writes_in_any_order_of_projects():
    first = [topic("s", {"r": "row<x int>", "b": "INT"}), topic("one", sql="SELECT r FROM $s")]
    second = [topic("one"), topic("two", sql="SELECT * FROM $one")]
    # The first project reads the second, too.
    first += [topic("two"), topic("three", sql="SELECT r.x, b FROM $two")]
    ours, theirs = workspace(first, second)
    assert [theirs, ours] == workspace(second, first)
    assert summary(theirs.jobs["two"]) == job("complete r=one.r")
    assert types(theirs.records["one"]) == {"r": "ROW<`x` INT>", "r.x": "INT"}
    assert theirs.records["two"].lacks("r.y")
    assert theirs.jobs["two"].named == frozenset()
    broken = ours.jobs["three"]
    assert (broken.refusal, broken.state) == ("missing-column", "partial")
    assert names(broken.named) == {"two.r", "two.r.x", "two.b"}
    assert "'b'" in messages(ours)


def test_a_name_outside_a_declared_list_keeps_its_edge_and_does_not_spread():
    models = [topic("typo", sql="SELECT emial FROM $s"), topic("all", sql="SELECT * FROM $s")]
    [traced] = workspace([topic("s", USERS), *models])
    assert summary(traced.jobs["typo"]) == job("complete emial=s.emial")
    assert list(traced.records["all"].columns) == list(traced.records["s"].columns) == list(USERS)
    assert "'emial', which is not in" in messages(traced)


def test_a_declared_list_is_a_table_and_not_the_record():
    source = topic("s", [Column("r", "ROW<x INT>", "Said here."), Column("ts")], event_time="ts")
    [traced] = workspace([source, topic("m", sql="SELECT * FROM $s")])
    assert not traced.records["s"].lacks("other")
    assert not traced.records["s"].lacks("r.y")
    assert traced.records["s"].columns["r"].description == "Said here."
    assert traced.records["m"].lacks("r.y")
    assert traced.records["m"].columns["ts"].type == "TIMESTAMP(3)"


def test_a_record_lists_the_fields_that_are_read():
    [traced] = workspace([topic("s"), topic("m", sql="SELECT a.b.c, z FROM $s")])
    found = [(each.name, each.parent) for each in traced.records["s"].columns.values()]
    assert found == [("a", None), ("a.b", "a"), ("a.b.c", "a.b"), ("z", None)]


def test_a_writer_comes_before_an_avro_schema_unless_it_is_declined():
    reader = [topic("s", schema=record(Column("old", "INT"))), topic("m", sql="SELECT * FROM $s")]
    for sql, expected in [(None, "old"), ("SELECT 1 AS new", "new"), ("?", "old")]:
        traced, _ = workspace(reader, [topic("s", sql=sql)])
        assert summary(traced.jobs["m"]) == job(f"complete {expected}=s.{expected}")
        assert types(traced.records["m"]) == {expected: "INT"}


def test_a_file_gives_names_and_no_positions():
    models = {"m": "SELECT * FROM $s", "u": "SELECT 1 AS x, 2 AS y UNION SELECT * FROM $m"}
    topics = [topic("s"), *(topic(name, sql=sql) for name, sql in models.items())]
    [traced] = workspace(topics, written=[(dataset("s"), record(Column("a"), Column("b")))])
    assert summary(traced.jobs["m"]) == job("complete a=s.a b=s.b")
    assert summary(traced.jobs["u"]) == job("partial x= y= | m.a m.b")


def test_a_topic_with_two_writers_is_open():
    reader = [topic("s"), topic("m", sql="SELECT * FROM $s")]
    written = [(dataset("s"), record(Column("b", "INT")))]
    traced, writer = workspace(reader, [topic("s", sql="SELECT 1 AS a")], written=written)
    assert summary(traced.jobs["m"]) == job("partial a=s.a b=s.b")
    assert not writer.records["s"].is_closed
    assert writer.jobs["s"].writes.is_closed


def test_only_the_topics_on_a_circle_are_open():
    first = [topic("b"), topic("a", sql="SELECT *, 1 AS x FROM $b")]
    second = [topic("a"), topic("b", sql="SELECT x FROM $a"), topic("c", sql="SELECT x FROM $b")]
    _, traced = workspace(first, second)
    assert [name for name, each in traced.records.items() if each.is_closed] == ["c"]


def test_a_partial_job_says_which_columns_it_withholds():
    sql = "SELECT s.*, u.email FROM $s AS s JOIN $u AS u ON s.k = u.id"
    [traced] = workspace([topic("s"), topic("u", USERS), topic("m", sql=sql)])
    assert names(traced.jobs["m"].withheld) == {"u.id", "u.ssn"}
    sql = "SELECT id, UPPER(ssn) FROM $u"
    [traced] = workspace([topic("u", USERS), topic("m", sql=sql)])
    assert names(traced.jobs["m"].withheld) == {"u.email"}


@pytest.mark.parametrize(
    ("sql", "named", "warning"),
    [
        (None, [], ""),
        ("SELECT x.* FROM $s AS x WHERE email NOT REGEXP 'a'", ["s.email"], ""),
        ("SELECT id FROM $s WHERE id > 0", ["s.id"], "materialized: flink"),
        ("SELECT * FROM $s WHERE id ?", [], "not understood as a filter"),
    ],
)
def test_a_virtual_topic_passes_every_column(sql, named, warning):
    source = topic("s", USERS | {"pt": "PROCTIME"})
    virtual = topic("v", sql=sql, kind="gateway", inputs=("s",))
    [traced] = workspace([source, virtual])
    assert summary(traced.jobs["v"]) == job("partial id=s.id email=s.email ssn=s.ssn")
    assert names(traced.jobs["v"].named) == set(named)
    assert warning in messages(traced)
    assert len(traced.warnings) == bool(warning)


def test_a_virtual_topic_passes_the_record_and_not_the_declared_list():
    masks = [("ssn", "null"), ("email", "hash"), ("id", "null", "support"), ("other", "hash")]
    schema = record(*(Column(name, kind) for name, kind in USERS.items()))
    virtual = topic("v", kind="gateway", inputs=("s",), masks=masks)
    [traced] = workspace([topic("s", {"id": "INT"}, schema=schema), virtual])
    found = traced.jobs["v"]
    assert summary(found) == job("complete id=s.id email=s.email ssn= | s.ssn")
    assert names(found.masked) >= {"v.ssn", "v.email"}
    assert "v.id" not in names(found.masked)
    assert types(found.writes) == USERS
    assert "'other' masks nothing" in messages(traced)


@pytest.mark.parametrize(
    ("sql", "mask", "origins", "warning"),
    [
        ("SELECT ssn FROM $s", ("ssn", "null", "admin"), "", ""),
        ("WITH c AS (SELECT * FROM $s ) SELECT c.ssn FROM c", ("ssn", "redact"), "ssn", ""),
        ("SELECT id FROM $s", ("id", "redact"), "", ""),
        ("SELECT id FROM $s", ("id", "hash"), "id", ""),
        ("SELECT CONCAT(email, ssn) AS email FROM $s", ("email", "hash"), "email", "replaces"),
        ("SELECT * FROM $s", ("ssn", "null"), "ssn", "in place of *"),
        ("SELECT id, *, ssn FROM $s", ("ssn", "null"), "ssn", "unmasked too"),
        ("SELECT ssn FROM $s UNION SELECT email FROM $s", ("ssn", "null"), "email", "one branch"),
        ("(SELECT ssn FROM $s ) UNION SELECT 'a'", ("ssn", "null"), "ssn", "one branch"),
        (
            "SELECT ssn FROM $s UNION SELECT '' UNION SELECT ''",
            ("ssn", "null"),
            "ssn",
            "one branch",
        ),
    ],
)
def test_a_flink_mask_changes_edges_as_it_changes_the_sql(sql, mask, origins, warning):
    topics = [topic("s", USERS), topic("m", sql=sql, masks=[mask])]
    [traced] = workspace(topics)
    found = traced.jobs["m"]
    assert summary(found).outputs[mask[0]] == {f"s.{each}" for each in origins.split()}
    assert warning in messages(traced)
    assert len(traced.warnings) == bool(warning)
    assert (f"m.{mask[0]}" in names(found.masked)) == (warning in ("", "replaces"))


def test_a_star_beside_a_masked_item_passes_an_undeclared_column_on():
    model = topic("m", sql="SELECT *, ssn FROM $s", masks=[("ssn", "null")])
    [traced] = workspace([topic("s"), model])
    assert summary(traced.jobs["m"]) == job("partial ssn=s.ssn ssn0=")
    assert "unmasked too" in messages(traced)


def test_a_mask_of_no_column_or_of_no_query_gets_a_warning():
    masks = [("snn", "null")]
    [traced] = workspace([topic("s", masks=masks), topic("m", sql="SELECT a FROM $s", masks=masks)])
    assert "no column of that name" in messages(traced)
    assert "has no SQL" in messages(traced)


def test_rowtime_is_in_no_topic():
    topics = [topic("s"), topic("m", sql="SELECT a, $rowtime FROM $s AS s WHERE s.`$rowtime` > 0")]
    [traced] = workspace(topics)
    assert [list(each.columns) for each in traced.records.values()] == [["a"], ["a"]]
    assert names(traced.jobs["m"].reads) == {"s.a"}


def filters(count, input_of):
    sql = "SELECT * FROM ${} WHERE c{} > 0"
    return [topic(f"m{n}", sql=sql.format(input_of(n), n) if n else None) for n in range(count + 1)]


@pytest.mark.parametrize("input_of", [lambda _: "m0", lambda n: f"m{n - 1}"], ids=["fan", "chain"])
def test_what_readers_show_does_not_multiply_through_stars(input_of, monkeypatch):
    monkeypatch.setattr(workspace_module, "MAX_SHARED", 100)
    [traced] = workspace(filters(10, input_of))
    assert sum(len(each.edges) for each in traced.jobs.values()) == 100
    [traced] = workspace(filters(11, input_of))
    assert summary(traced.jobs["m1"]) == job("partial | m0.c1")
    assert "c1" in traced.records["m0"].columns
    assert "declare its columns" in messages(traced)


def test_columns_and_fields_are_counted_over_all_topics(monkeypatch):
    topics = [topic("s", {"r": "ROW<x INT>"}), topic("m", sql="SELECT * FROM $s")]
    monkeypatch.setattr(workspace_module, "MAX_WORKSPACE_COLUMNS", 4)
    workspace(topics)
    monkeypatch.setattr(workspace_module, "MAX_WORKSPACE_COLUMNS", 3)
    with pytest.raises(ExportError, match="more than 3 columns"):
        workspace(topics)


@pytest.mark.parametrize(
    ("columns", "masks"), [(USERS, ()), ({"ssn": "INT"}, ()), ({}, ()), (USERS, [("ssn", "null")])]
)
def test_a_memo_answers_only_for_the_same_sql_masks_and_inputs(columns, masks):
    def project(columns, masks):
        topics = topic("s", columns), topic("m", sql="SELECT ssn FROM $s", masks=masks)
        return [{each.id.name: each for each in topics}]

    memo = {}
    trace_workspace(project(USERS, ()), (), memo)
    size = len(memo)
    later = project(columns, masks)
    assert trace_workspace(later, (), memo) == trace_workspace(later, ())
    assert (len(memo) == size) == (columns == USERS and not masks)

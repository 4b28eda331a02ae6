"""Columns across the models of a project."""

import itertools

from streamt_datahub.details import Query
from streamt_datahub.model import Column
from streamt_datahub.project.sql import find_placeholders
from tests.columns.support import job, trace_project


def project(declared, **models):
    """`$name` is a placeholder."""
    queries = {}
    for name, sql in models.items():
        sql = " ".join(f"{{{{ref('{w[1:]}')}}}}" if w[0] == "$" else w for w in sql.split())
        queries[name] = Query(sql, find_placeholders(sql))
    return trace_project(declared, queries)


def test_a_read_goes_back_through_stars_and_forward_to_other_readers():
    jobs, known = project(
        {"s": []},
        one="SELECT * FROM $s",
        two="SELECT *, 1 AS x FROM $one",
        end="SELECT b + a + x AS y FROM $two",
        side="SELECT * FROM $s",
    )
    assert jobs["one"] == jobs["side"] == job("partial a=s.a b=s.b")
    assert jobs["two"] == job("partial a=one.a b=one.b x=")
    assert jobs["end"] == job("complete y=two.a,two.b,two.x")
    assert known == dict.fromkeys(["s", "one", "side"], ("a", "b")) | {
        "two": ("a", "b", "x"),
        "end": ("y",),
    }


def test_a_star_over_named_outputs_is_complete():
    jobs, _ = project({"s": []}, one="SELECT b, 1 AS a FROM $s", two="SELECT * FROM $one")
    assert jobs["two"] == job("complete b=one.b a=one.a")


def test_a_model_with_named_outputs_has_no_others():
    jobs, known = project(
        {"s": [], "o": []},
        one="SELECT a FROM $s",
        wrong="SELECT b FROM $one",
        joined="SELECT b FROM $one , $o",
    )
    assert "does not have" in jobs["wrong"].cause
    assert jobs["joined"] == job("complete b=o.b")
    assert (known["s"], known["one"]) == (("a",), ("a",))


def test_a_column_behind_two_stars_is_known_only_where_it_is_read():
    jobs, known = project(
        {"s": [], "o": []}, both="SELECT * FROM $s , $o", end="SELECT a FROM $both"
    )
    assert jobs == {"both": job("partial"), "end": job("complete a=both.a")}
    assert known == {"s": (), "o": (), "both": ("a",), "end": ("a",)}


def test_a_declined_model_has_the_columns_that_its_readers_show():
    jobs, known = project({"s": []}, bad="SELECT x FROM $s , other", end="SELECT *, b, a FROM $bad")
    assert jobs["bad"].state == "unknown"
    assert jobs["end"] == job("partial a=bad.a b=bad.b b0=bad.b a0=bad.a")
    assert (known["s"], known["bad"]) == ((), ("a", "b"))


def test_a_model_that_is_settled_late_passes_on_what_its_readers_showed():
    jobs, known = project(
        {"s": [], "o": []},
        late="SELECT s.* FROM $s , $o WHERE k = 1",
        end="SELECT a FROM $late",
        hint="SELECT k FROM $o",
    )
    assert jobs["late"] == job("partial a=s.a | o.k")
    assert known["s"] == ("a",)


def test_a_model_that_is_settled_late_does_not_gain_a_column_from_a_wrong_reader():
    jobs, known = project(
        {"s": [], "o": []}, late="SELECT k FROM $s , $o WHERE o.k = 1", end="SELECT a FROM $late"
    )
    assert "does not have" in jobs["end"].cause
    assert known["late"] == ("k",)


def test_a_model_that_becomes_ambiguous_loses_its_edge():
    jobs, known = project(
        {"s": [Column("k")], "o": []}, first="SELECT k FROM $s , $o", hint="SELECT k FROM $o"
    )
    assert (jobs["first"].outputs, known["first"]) == ({"k": frozenset()}, ("k",))
    assert "more than one table" in jobs["first"].cause


def test_an_unnamed_output_stays_unnamed_downstream():
    jobs, known = project(
        {"s": []},
        one="SELECT a, b + 1 FROM $s",
        two="SELECT * FROM $one",
        named="SELECT q FROM $one AS x (p, q)",
    )
    assert jobs["two"] == job("partial a=one.a")
    assert jobs["named"] == job("partial q= | one.a")
    assert known["one"] == known["two"] == ("a",)


def test_a_renamed_duplicate_is_not_traced_to_the_input():
    jobs, known = project({"s": []}, one="SELECT 1 AS a, * FROM $s", end="SELECT a0, ab FROM $one")
    assert jobs["end"] == job("complete a0=one.a0 ab=one.ab")
    assert (known["s"], known["one"]) == (("ab",), ("a", "ab", "a0"))


def test_a_name_that_only_looks_renamed_is_traced():
    _, known = project({"s": []}, one="SELECT 1 AS a, * FROM $s", end="SELECT a1, b0 FROM $one")
    assert known["s"] == ("a1", "b0")
    _, known = project({"s": []}, one="SELECT * FROM $s", end="SELECT b, b0 FROM $one")
    assert known["s"] == ("b", "b0")


def test_a_suffix_is_not_known_after_a_model_that_may_have_used_it():
    jobs, _ = project(
        {"s": [], "o": [Column("a")]}, one="SELECT 1 AS a, * FROM $s", end="SELECT * FROM $one , $o"
    )
    assert jobs["end"] == job("partial a=one.a a0= | o.a")


def test_a_model_that_is_settled_late_passes_on_no_field_of_a_row():
    jobs, known = project(
        {"s": [Column("r", "ROW<x INT>")], "o": []},
        late="SELECT s.*, 1 AS y FROM $s , $o WHERE k = o.k",
        end="SELECT x, y FROM $late",
    )
    assert jobs["end"] == job("complete x=late.r.x y=late.y")
    assert (known["s"], known["late"]) == (("r", "r.x"), ("r", "r.x", "y"))


def test_an_open_list_gives_no_positions():
    models = {"one": "SELECT * FROM $s WHERE a > 0", "end": "SELECT p FROM $one AS x (p)"}
    assert project({"s": [Column("a")]}, **models).jobs["end"] == job("complete p=one.a")
    assert project({"s": []}, **models).jobs["end"].state == "unknown"


def test_stars_over_different_open_lists_give_only_the_left_edges():
    sql = "SELECT * FROM $s WHERE a > 0 UNION SELECT * FROM $o WHERE a > 0"
    assert project({"s": [], "o": []}, m=sql).jobs["m"] == job("partial a=s.a | o.a")


def test_a_proctime_column_is_in_no_topic():
    time = Column("pt", is_proctime=True)
    jobs, known = project(
        {"s": [time], "o": [], "one": [time], "own": [time]},
        one="SELECT * FROM $o",
        own="SELECT PROCTIME() AS pt, 1 AS a FROM $o",
        end="SELECT s.pt, q.pt AS x, own.* FROM $s , $one AS q , $own",
    )
    assert jobs["end"] == job("complete pt= x= pt0= a=own.a")
    assert known == {"s": (), "o": (), "one": (), "own": ("a",), "end": ("pt", "x", "pt0", "a")}


def test_the_fields_of_a_row_are_not_taken_for_columns_downstream():
    row = Column("r", "ROW<x INT>")
    models = {"one": "SELECT * FROM $s", "two": "SELECT * FROM $one", "end": "SELECT x FROM $two"}
    assert project({"s": [row]}, **models).jobs["end"] == job("complete x=two.r.x")
    jobs, known = project({"s": [], "one": [row]}, **models)
    assert "field of a ROW" in jobs["end"].cause
    assert "x" not in known["s"]


def test_a_type_comes_from_the_input_and_not_from_a_models_declaration():
    row = Column("r", "ROW<x INT>")
    models = {"one": "SELECT r FROM $s", "end": "SELECT r.* FROM $one"}
    assert project({"s": [row]}, **models).jobs["end"] == job("complete x=one.r.x")
    assert project({"s": [], "one": [row]}, **models).jobs["end"].state == "partial"


def test_the_declared_list_of_a_model_with_sql_adds_no_column():
    _, known = project({"s": [], "one": [Column("b")]}, one="SELECT * FROM $s")
    assert known == {"s": (), "one": ()}


def test_the_order_of_declarations_decides_nothing():
    models = {
        "m1": "SELECT y, s.x FROM $s , $o",
        "m2": "SELECT x, o.y FROM $s , $o",
        "m3": "SELECT * FROM $m1 , $s",
        "m4": "SELECT w FROM $m3",
    }
    results = {
        canonical(project(dict(sources), **dict(order)))
        for order in itertools.permutations(models.items())
        for sources in itertools.permutations([("s", ()), ("o", ())])
    }
    assert len(results) == 1
    assert project({"s": (), "o": ()}, **models).jobs["m3"] == job(
        "partial y=m1.y x=m1.x w=s.w x0=s.x"
    )


def canonical(lineage):
    jobs = [(name, list(each.outputs.items()), each.reads) for name, each in lineage.jobs.items()]
    return tuple(lineage.known.items()), tuple((n, tuple(o), r) for n, o, r in jobs)

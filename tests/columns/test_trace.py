"""Columns across the models of a project, in format 1."""

import itertools
import subprocess
import sys

import pytest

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
        {"s": [Column("z")]},
        one="SELECT * FROM $s",
        two="SELECT *, 1 AS x FROM $one",
        end="SELECT b + a + x AS y FROM $two",
        side="SELECT * FROM $s",
    )
    assert jobs["one"] == jobs["side"] == job("partial z=s.z a=s.a b=s.b")
    assert jobs["two"] == job("partial z=one.z a=one.a b=one.b x=")
    assert jobs["end"] == job("complete y=two.a,two.b,two.x")
    assert known == dict.fromkeys(["s", "one", "side"], ("z", "a", "b")) | {
        "two": ("z", "a", "b", "x"),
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
    assert (jobs["end"].state, known["late"]) == ("unknown", ("k",))


def test_a_model_that_becomes_ambiguous_loses_its_result():
    jobs, known = project(
        {"s": [Column("k")], "o": []}, first="SELECT k FROM $s , $o", hint="SELECT k FROM $o"
    )
    assert (jobs["first"].state, known["first"]) == ("unknown", ())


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
    _, known = project({"s": [Column("b")]}, one="SELECT * FROM $s", end="SELECT b0 FROM $one")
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
    assert (jobs["end"].state, known["s"], known["late"]) == ("unknown", ("r",), ("r", "y"))


def test_a_list_that_is_shown_incomplete_gives_no_positions():
    declared = {"s": [Column("a")]}
    listed = "SELECT p FROM $one AS x (p)"
    jobs, _ = project(declared, one="SELECT * FROM $s", end=listed)
    assert jobs["end"] == job("complete p=one.a")
    jobs, _ = project(
        declared, one="SELECT * FROM $s", end=listed.replace("(p)", "(p, q)"), r="SELECT b FROM $s"
    )
    assert jobs["end"].state == "unknown"


def test_stars_over_different_open_lists_give_only_the_left_edges():
    same = [Column("a")]
    jobs, _ = project({"s": same, "o": same}, m="SELECT * FROM $s UNION SELECT * FROM $o")
    assert jobs["m"] == job("partial a=s.a | o.a")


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
    for declared in ({"s": [row]}, {"s": [], "one": [row]}):
        jobs, known = project(
            declared, one="SELECT * FROM $s", two="SELECT * FROM $one", end="SELECT x FROM $two"
        )
        assert "field of a ROW" in jobs["end"].cause
        assert "x" not in known["s"]


def test_a_type_comes_from_the_declaration_or_else_from_the_input():
    row = Column("r", "ROW<x INT>")
    for declared in ({"s": [row]}, {"s": [], "one": [row]}):
        jobs, _ = project(
            declared | {"o": []},
            one="SELECT r FROM $s",
            end="SELECT r.* FROM $one",
            joined="SELECT x FROM $one , $o",
        )
        assert jobs["end"] == job("complete x=one.r")
        assert "field of a ROW" in jobs["joined"].cause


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


@pytest.mark.slow
def test_sqlglot_is_not_imported_without_sql():
    code = (
        "import sys; from tests.columns.support import trace_project;"
        "print(trace_project({'s': []}, {}).known, 'sqlglot' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout.strip() == b"{'s': ()} False"

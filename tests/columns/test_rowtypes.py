import pytest

from streamt_datahub.columns.rowtypes import (
    ANY_FIELD,
    array_element,
    nested_names,
    row_fields,
    split_type,
)


@pytest.mark.parametrize(
    ("text", "fields", "nested"),
    [
        (None, {}, []),
        ("DECIMAL(10, 2)", {}, []),
        ("MAP<STRING, INT>", {}, []),
        ("ROW", {}, [ANY_FIELD]),
        ("row NOT NULL", {}, [ANY_FIELD]),
        ("ARRAY<ROW>", {}, [ANY_FIELD]),
        ("ROW<>", {}, []),
        ("ROW<a INT", {}, ["a"]),
        ("INT>>, x", {}, []),
        ("INT, x", {}, []),
        ("row(a INT, b DECIMAL(1,2))", {"a": "INT", "b": "DECIMAL ( 1 , 2 )"}, ["a", "b"]),
        (
            "ROW<`a, ``b` INT 'c, d', e INT> NOT NULL",
            {"a, `b": "INT 'c, d'", "e": "INT"},
            ["a, `b", "e"],
        ),
        ("ROW<a ROW<b ROW<c INT>>, d INT>", {"a": "ROW < b ROW < c INT > >", "d": "INT"}, "abcd"),
        ("ROW<a MAP<INT, INT>, b INT>", {"a": "MAP < INT , INT >", "b": "INT"}, ["a", "b"]),
        ("MAP<ROW<a INT>, INT>", {}, ["a"]),
        ("ROW<a INT> array", {}, ["a"]),
        ("ROW<a INT> MULTISET", {}, ["a"]),
        ("ROW<a INT ARRAY>", {"a": "INT ARRAY"}, ["a"]),
    ],
)
def test_fields(text, fields, nested):
    kind = split_type(text)
    assert {name: " ".join(each) for name, each in row_fields(kind).items()} == fields
    assert nested_names(kind) == set(nested)


@pytest.mark.parametrize(
    ("text", "element"),
    [
        ("array<ROW<a INT>>", "ROW < a INT >"),
        ("ARRAY", ""),
        ("ARRAY x INT>", ""),
        ("MAP<A, B>", ""),
    ],
)
def test_the_element_of_an_array(text, element):
    assert " ".join(array_element(split_type(text))) == element

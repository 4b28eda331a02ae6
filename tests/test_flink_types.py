import pytest

from streamt_datahub.flink_types import canonical, fits, with_fields
from streamt_datahub.model import Column, Record


@pytest.mark.parametrize(
    ("declared", "printed"),
    [
        ("integer not null", "INT"),
        ("VARCHAR", "STRING"),
        ("varchar(2147483647)", "STRING"),
        ("CHARACTER VARYING(5)", "VARCHAR(5)"),
        ("CHAR", "CHAR(1)"),
        ("VARBINARY", "BYTES"),
        ("NUMERIC", "DECIMAL(10, 0)"),
        ("dec( 12 ,2 )", "DECIMAL(12, 2)"),
        ("DOUBLE PRECISION", "DOUBLE"),
        ("TIMESTAMP WITHOUT TIME ZONE", "TIMESTAMP(6)"),
        ("TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP_LTZ(3)"),
        ("INT NOT NULL ARRAY MULTISET", "MULTISET<ARRAY<INT>>"),
        ("map<string,array<int>>", "MAP<STRING, ARRAY<INT>>"),
        ("ROW(a INT 'it''s, a>', `b, ``c` DATE NULL)", "ROW<`a` INT, `b, ``c` DATE>"),
    ],
)
def test_a_type_is_printed_as_flink_prints_it(declared, printed):
    assert canonical(declared) == canonical(printed) == printed


def test_what_is_not_understood_has_no_type():
    texts = "|ROW|ROW<>|ROW<a INT|ROW<a INT, a INT>|ROW<a TEXT>|ROW<1 INT>|ARRAY|MAP<INT>|INT(3)"
    texts += "|INT x|DECIMAL(39)|DECIMAL(2, 3)|VARCHAR(0)|VARCHAR(²)|TIMESTAMP WITH TIME ZONE"
    deep = ["ARRAY<" * 5000 + "INT" + ">" * 5000, "INT" + " ARRAY" * 5000]
    assert [text for text in (None, *texts.split("|"), *deep) if canonical(text)] == []


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("INT", "BIGINT"),
        ("INT", "DECIMAL(12, 2)"),
        ("INT", "DOUBLE"),
        ("FLOAT", "DOUBLE"),
        ("DECIMAL(9, 0)", "INT"),
        ("DECIMAL(5, 1)", "DECIMAL(6, 2)"),
        ("VARCHAR(5)", "STRING"),
        ("CHAR(5)", "VARCHAR(5)"),
        ("TIMESTAMP(3)", "TIMESTAMP"),
        ("MAP<INT, ARRAY<ROW<a INT>>>", "MAP<INT, ARRAY<ROW<a BIGINT>>>"),
    ],
)
def test_a_narrower_type_fits_and_a_wider_one_does_not(narrow, wide):
    assert (fits(narrow, wide), fits(wide, narrow), fits(wide, wide.lower())) == (True, False, True)


@pytest.mark.parametrize(
    ("first", "second", "answer"),
    [
        ("INT", "STRING", False),
        ("BIGINT", "DOUBLE", False),
        ("DECIMAL(5, 1)", "DECIMAL(5, 2)", False),
        ("TIMESTAMP(3)", "TIMESTAMP_LTZ(3)", False),
        ("ARRAY<INT>", "INT", False),
        ("ROW<a INT>", "ROW<a INT, b INT>", False),
        ("ROW<a INT, b INT>", "ROW<a INT>", None),
        ("ROW<a INT, b INT>", "ROW<b INT, a INT>", None),
        ("TEXT", "STRING", None),
        ("TEXT", "TEXT", True),
        (None, None, None),
    ],
)
def test_other_pairs(first, second, answer):
    assert fits(first, second) is answer


def test_fields_are_found_inside_arrays_and_map_values():
    column = Column("o", "row<items array<row<sku string>>, by map<string, row<n int>>>")
    found = with_fields(column)
    assert [(each.name, each.parent) for each in found] == [
        ("o", None),
        ("o.items", "o"),
        ("o.items.sku", "o.items"),
        ("o.by", "o"),
        ("o.by.n", "o.by"),
    ]
    assert (found[0].type, found[2].type) == (column.type, "STRING")
    record = Record({each.name: each for each in (*found, *with_fields(Column("raw", "ROW")))})
    assert record.lacks("o.items.price")
    assert not record.lacks("raw.price")

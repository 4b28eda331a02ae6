import pytest
import yaml

from streamt_datahub import ExportError
from streamt_datahub.documents.content import Budget
from streamt_datahub.documents.yaml_reader import Unreadable, read_yaml

UNREADABLE = object()


def read(text, budget=None):
    return read_yaml(text.encode(), "a.yml", "project", budget or Budget())


def plain(node):
    if isinstance(node.value, Unreadable):
        return UNREADABLE
    if isinstance(node.value, dict):
        return {key: plain(member) for key, member in node.value.items()}
    return [plain(item) for item in node.value] if isinstance(node.value, list) else node.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", None),
        ("# nothing\n", None),
        ("---\n---\na: b\n...\n--- # nothing\n---", {"a": "b"}),
        ("[no, 010, 1.10, 12:30, =, .inf]", ["no", "010", "1.10", "12:30", "=", ".inf"]),
        ("[null, Null, NULL, ~, nUll, 'null', '']", [None, None, None, None, "nUll", "null", ""]),
        ("[!!str null, !!int 010, ! x, !!null ~]", ["null", "010", "x", None]),
        ("[!!null x, !!binary eA==, !env x, !env ~, !!set {a}, !env [a]]", [UNREADABLE] * 6),
        ("!!map {a: !!seq [b]}", {"a": ["b"]}),
        ("{!!str a: &v b, &k c: *v, d: *k, *v : e}", {"a": "b", "c": "b", "d": "c", "b": "e"}),
        ("{~: a, 1: b, 01: c}", {"~": "a", "1": "b", "01": "c"}),
        ("[{[a]: b, c: d}, {!env a: b}]", [UNREADABLE] * 2),
        ("[&a x, *a, &a y, *a]", ["x", "x", "y", "y"]),
        ("{a: x, <<: [{a: y, b: y}, {b: z, c: z}]}", {"a": "x", "b": "y", "c": "z"}),
        ("{<<: {<<: {a: x}}, b: y}", {"a": "x", "b": "y"}),
        ("{!!merge <<: {a: x}}", {"a": "x"}),
        ("{'<<': {a: x}}", {"<<": {"a": "x"}}),
        (r'{"a": "\ud83d\uDE00 \\ud83d\\ude00"}', {"a": "😀 \\ud83d\\ude00"}),
        (r"{a: '\ud83d\ude00'}", {"a": "\\ud83d\\ude00"}),
        ("{<<: !env {a: x}}", UNREADABLE),
    ],
)
def test_values(text, expected):
    assert plain(read(text)) == expected


def test_positions_count_from_one_and_a_value_stands_at_its_key():
    root = read("\n a:\n  -   b\n")
    nodes = root, root.value["a"], root.value["a"].value[0]
    assert [node.place("f") for node in nodes] == [("f", 2, 2), ("f", 2, 2), ("f", 3, 7)]


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        ("[&a xy, z]", 0),
        ("[&a xy, *a, *a]", 2 * (5 + 32)),
        ("[x, [y], &a [1, 2], *a]", 9 + 3 * 32),
        ("[{k: v}, &a {b: c}, *a]", 9 + 2 * 32),
        ("[&a x, &b [*a], *b]", (4 + 32) + (7 + 2 * 32 + 4 + 32)),
    ],
)
def test_an_alias_costs_its_text_and_32_bytes_for_each_value(text, cost):
    budget = Budget(cost)
    read(text, budget)
    assert budget.left == 0
    if cost:
        with pytest.raises(ExportError, match="256 MiB"):
            read(text, Budget(cost - 1))


@pytest.mark.parametrize(
    ("opening", "closing"), [("[", "]"), ("{a: ", "}"), ("{? ", "}"), ("&a [", "]")]
)
def test_nesting_stops_after_100_levels(opening, closing):
    assert read(opening * 100 + "x" + closing * 100).value
    with pytest.raises(ExportError, match="deeper than 100 levels"):
        read(opening * 101 + "x" + closing * 101)


def test_a_second_document_counts_even_if_it_is_null():
    with pytest.raises(ExportError, match="a second YAML document"):
        read("a: b\n--- ~")


def test_the_pure_parser_is_no_fallback(monkeypatch):
    monkeypatch.setattr(yaml, "__with_libyaml__", False)
    with pytest.raises(ExportError, match=r"project: .* libyaml"):
        read("a: b")

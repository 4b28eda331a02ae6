import json

import pytest

from streamt_conformance.explain import MOST_LINES, explain


def proposal(urn, **fields):
    return {"entityUrn": urn, "aspectName": "info", "aspect": {"json": fields}}


A, B = proposal("urn:a", name="é", edges=[{"to": "x"}, {"to": "y"}]), proposal("urn:b")


def encode(document, **settings):
    return json.dumps(document, **{"indent": 2, "ensure_ascii": False} | settings).encode()


@pytest.mark.parametrize(
    ("actual", "lines"),
    [
        ([A], ["urn:b info: missing"]),
        ([A, B, proposal("urn:c")], ["urn:c info: unexpected"]),
        ([A, B, B], ["urn:b info: written 2 times"]),
        ([B, A], ["urn:a info: out of order, it belongs before urn:b info"]),
        ([A, proposal("urn:b", tags=[])], ["urn:b info: tags is unexpected: []"]),
        ([A, B | {"runId": 7}], ["urn:b info: runId is unexpected: 7"]),
        (
            [proposal("urn:a", name="e", edges=[{"to": "x"}]), B],
            [
                'urn:a info: name should be "é", not "e"',
                'urn:a info: edges.1 is missing: {"to": "y"}',
            ],
        ),
        (
            [proposal("urn:a", name="é", edges=[{"to": "y"}, {"to": "x"}]), B],
            [
                'urn:a info: edges.0.to should be "x", not "y"',
                'urn:a info: edges.1.to should be "y", not "x"',
            ],
        ),
        ({"status": "ok"}, ['expected an array of proposals, got {"status": "ok"}']),
    ],
)
def test_a_difference_is_named_by_urn_aspect_and_field(actual, lines):
    assert sorted(explain(encode([A, B]), encode(actual))) == sorted(lines)


def test_equal_json_shows_the_first_differing_byte():
    assert explain(b"[\n]\n", b"[\n]\r\n") == [
        r"the JSON is equal, but byte 3 (line 2) should be b'\n', not b'\r\n'"
    ]


@pytest.mark.parametrize("actual", [b"", b"\xff\xfe\xfd", b"[" * 100_000, b"Exported!"])
def test_what_is_not_json_is_still_explained(actual):
    [line] = explain(encode([A]), actual)
    assert line.startswith("it is not JSON; byte ")


def test_many_differences_are_cut_short_and_show_both_sides():
    expected, actual = ([proposal(f"urn:{side}{n}") for n in range(50)] for side in "ab")
    lines = explain(encode(expected), encode(actual))
    assert len(lines) == MOST_LINES + 1
    assert {"urn:a0 info: missing", "urn:b0 info: unexpected"} <= set(lines)
    assert lines[-1] == f"and {100 - MOST_LINES} more differences"

import json

import pytest

from streamt_conformance.explain import MOST_LINES, explain


def proposal(urn, **fields):
    return {"entityUrn": urn, "aspectName": "info", "aspect": {"json": fields}}


A, B = proposal("urn:a", name="é", edges=[{"to": "x"}, {"to": "y"}]), proposal("urn:b")


def texts(expected, actual):
    return [problem.text for problem in explain(expected, actual)]


def patch(payload, **settings):
    aspect = {
        "contentType": "application/json-patch+json",
        "value": json.dumps(payload, **settings),
    }
    return {"entityUrn": "urn:a", "aspectName": "globalTags", "aspect": aspect}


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
    assert sorted(texts(encode([A, B]), encode(actual))) == sorted(lines)


def test_equal_json_shows_the_first_differing_byte():
    assert texts(b"[\n]\n", b"[\n]\r\n") == [
        r"the JSON is equal, but byte 3 (line 2) should be b'\n', not b'\r\n'"
    ]


@pytest.mark.parametrize("actual", [b"", b"\xff\xfe\xfd", b"[" * 100_000, b"Exported!"])
def test_what_is_not_json_is_still_explained(actual):
    [line] = texts(encode([A]), actual)
    assert line.startswith("it is not JSON; byte ")


def test_many_differences_are_cut_short_and_show_both_sides():
    expected, actual = ([proposal(f"urn:{side}{n}") for n in range(50)] for side in "ab")
    lines = texts(encode(expected), encode(actual))
    assert len(lines) == MOST_LINES + 1
    assert {"urn:a0 info: missing", "urn:b0 info: unexpected"} <= set(lines)
    assert lines[-1] == f"and {100 - MOST_LINES} more differences"


def test_a_patch_is_compared_decoded():
    expected, actual = (
        patch({"patch": [{"op": "add", "value": tags}]}) for tags in ({"urn:li:tag:pii": 1}, {})
    )
    assert explain(encode([expected]), encode([actual])) == [
        (
            "globalTags: aspect.value.patch.*.value.* is missing",
            "urn:a globalTags: aspect.value.patch.0.value.urn:li:tag:pii is missing: 1",
        )
    ]


def test_a_patch_that_differs_only_in_its_spacing_is_shown_as_written():
    compact, spaced = patch([1, 2], separators=(",", ":")), patch([1, 2])
    assert texts(encode([compact]), encode([spaced])) == [
        'urn:a globalTags: aspect.value should be "[1,2]", not "[1, 2]"'
    ]


@pytest.mark.parametrize(
    ("actual", "causes"),
    [
        ([A], {"info is missing"}),
        ([A, proposal("urn:c")], {"info has a wrong URN"}),
        ([A | {"runId": 7}, B | {"runId": 8}], {"a proposal: runId is unexpected"}),
        ([proposal("urn:a", name="é", edges=[{}, {}]), B], {"info: edges.*.to is missing"}),
    ],
)
def test_a_cause_holds_no_urn_index_or_value(actual, causes):
    assert {problem.cause for problem in explain(encode([A, B]), encode(actual))} == causes

import pytest

from streamt_datahub.datahub.validate.built import aspects
from streamt_datahub.datahub.validate.built.shapes import checker, one_of


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ({"a": []}, None),
        ({"a": [{"n": 0}, {"n": 2}], "b": "x"}, None),
        ([], ("wrong-value", "", "must be an object")),
        ({"b": "x"}, ("wrong-keys", "", "lacks a")),
        ({"a": [], "c": 1}, ("wrong-keys", "", "may not hold 'c'")),
        ({"a": {}}, ("wrong-value", ".a", "must be an array")),
        ({"a": [], "b": "y"}, ("wrong-value", ".b", 'must be "x"')),
        ({"a": [{"n": 0}, {"n": 1}]}, ("wrong-value", ".a[1].n", "must be 0 or 2")),
        ({"a": [{"n": False}]}, ("wrong-value", ".a[0].n", "must be 0 or 2")),
    ],
)
def test_the_first_fault_of_a_value(value, fault):
    assert checker({"a": [{"n": one_of(0, 2)}], "b?": one_of("x")})(value) == fault


def test_an_upsert_and_a_patch_have_their_own_wrappers():
    upsert, patch = aspects._upsert({}), aspects._patch(len)
    raw = {"contentType": "application/json-patch+json", "value": "[]"}
    assert (upsert.check({"json": {}}), upsert.read_payload) == (None, None)
    assert (patch.check(raw), patch.read_payload) == (None, len)
    assert upsert.check(raw).problem == "lacks json"
    assert patch.check({"json": {}}).problem == "lacks contentType, value"

"""Comparing an aspect that we would write with what a server gives back."""

import json

import pytest

from streamt_conformance.corpus import Subcommand
from streamt_datahub.publish.aspects import COMPARED_IF_ABSENT, agrees
from tools.corpus.exports import valid_cases

STRING, NULL = ({"type": {f"com.linkedin.schema.{name}Type": {}}} for name in ("String", "Null"))


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"removed": False}, {}),
        ({"removed": False}, {"removed": False, "lifecycleStage": "urn:li:x"}),
        ({"name": "a", "customProperties": {}, "charts": []}, {"name": "a"}),
        ({"name": "a"}, {"name": "a", "description": None, "fineGrainedLineages": []}),
        ({"edges": [{"to": "a"}]}, {"edges": [{"to": "a", "created": {"time": 1}}]}),
        ({"confidenceScore": 1.0}, {"confidenceScore": 1}),
    ],
)
def test_what_a_server_fills_in_or_leaves_out_is_no_difference(sent, stored):
    assert agrees(sent, stored)


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"removed": False}, {"removed": True}),
        ({"removed": True}, {}),
        ({"name": "a"}, {"name": "a", "description": "Old."}),
        ({"customProperties": {}}, {"customProperties": {"k": "v"}}),
        ({"customProperties": {"a": "1"}}, {"customProperties": {"a": "1", "b": "2"}}),
        ({"fields": [{"n": "a"}, {"n": "b"}]}, {"fields": [{"n": "b"}, {"n": "a"}]}),
        ({"fields": [{"n": "a"}]}, {"fields": [{"n": "a"}, {"n": "b"}]}),
        ({"fields": []}, {"fields": [{"n": "a"}]}),
        (STRING, NULL),
    ],
)
def test_a_difference(sent, stored):
    assert not agrees(sent, stored)


def test_every_key_that_a_build_writes_only_at_times_is_compared_when_absent():
    """Otherwise a publish would leave that key standing after it has left the project."""
    key_sets = {}

    def visit(path, value):
        if isinstance(value, list):
            for each in value:
                visit(path, each)
        elif isinstance(value, dict) and path[-1] != "customProperties":
            keys = [key for key in value if not key.startswith("com.linkedin.")]
            key_sets.setdefault(path, set()).add(frozenset(keys))
            for key in keys:
                visit((*path, key), value[key])

    for case in valid_cases():
        for proposal in json.loads(case.golden) if case.command is Subcommand.BUILD else ():
            visit((proposal["aspectName"],), proposal["aspect"].get("json"))
    optional = {
        key
        for each in key_sets.values()
        for key in set().union(*each) - frozenset.intersection(*each)
    }
    assert "description" in optional
    assert optional <= COMPARED_IF_ABSENT

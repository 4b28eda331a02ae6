"""Claims that hold for any files."""

import copy
import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamt_datahub import build
from streamt_datahub.base.errors import ExportError
from tests.review.support import HERE, SHOP, codes, model, proposals, source, without_datasets
from tests.support import PAYMENTS

QUICK = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    # Each example overwrites the desk's files.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
# Few, and chosen so that instances and topics often alias.
NAMES = ["a", "b", "c"]
TOPICS = ["a", "b", "a.a", "a.b", "b.a"]


@st.composite
def exports(draw):
    names = draw(st.lists(st.sampled_from(NAMES), unique=True))
    declared = []
    for name, topic in zip(names, draw(st.permutations(TOPICS)), strict=False):
        kind = draw(st.sampled_from(["source", "flink", "gateway"]))
        inputs = [other for other in names if other != name and draw(st.booleans())]
        text = draw(st.sampled_from([None, "Text"]))
        is_source = kind == "source"
        job = model(name, *inputs, kind=kind, topic=topic, description=text)
        declared.append(source(name, topic, text) if is_source else job)
    options = {
        "catalog": draw(st.sampled_from(["shop", "shop", "store"])),
        "fabric": draw(st.sampled_from(["PROD", "PROD", "DEV"])),
        "instance": draw(st.sampled_from([None, "a", "b"])),
        "gateway": draw(st.sampled_from([("kafka", "a"), ("gw", "a"), ("gw", "b")])),
    }
    with suppress(ExportError):  # Two datasets met in one URN.
        return draw(st.sampled_from([list, without_datasets]))(proposals(*declared, **options))
    return proposals()


def urns(document):
    return {proposal["entityUrn"] for proposal in document}


@QUICK
@given(exports(), exports())
def test_diff_misses_no_change_and_no_orphan(desk, old, new):
    result = desk.diff(old, new)
    assert result["exit"] == (old != new)
    data = result["data"]
    assert set(data["left_behind"]) == urns(old) - urns(new)
    if not data["moves"]:
        assert {each["urn"] for each in data["added"]} == urns(new) - urns(old)
        assert {each["urn"] for each in data["removed"]} == urns(old) - urns(new)
    for side in "old", "new":
        assert len({rename[side] for rename in data["renames"]}) == len(data["renames"])


def slots(value):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield value, key
        if isinstance(member, dict | list):
            yield from slots(member)


@st.composite
def damaged(draw, document):
    """One value is deleted, or replaced by rubbish or by another value of the file."""
    document = copy.deepcopy(document)
    places = st.sampled_from(list(slots(document)))
    (parent, key), (other_parent, other_key) = draw(places), draw(places)
    rubbish = [None, 1, "", "urn:li:", [], {}, [{}], copy.deepcopy(other_parent[other_key])]
    parent[key] = draw(st.sampled_from(rubbish))
    if draw(st.integers(0, 4)) == 0:
        del parent[key]
    return json.dumps(document).encode()


WHOLE = proposals(*SHOP, source("charges", "checkout.charges.v1"), instance="main")
DUMP = [
    record
    for form in ("simplified", "wire", "legacy-mce")
    for record in json.loads((HERE / "dumps" / f"{form}.json").read_bytes())[:3]
]


@QUICK
@given(damaged(WHOLE))
def test_a_damaged_export_is_never_an_internal_error(desk, content):
    desk.save(DUMP, "dump.json")
    assert desk.check(content, "--against", "dump.json")["exit"] in (0, 1)
    assert codes(desk.diff(WHOLE, content)["errors"]) in ([], ["invalid-export"])
    assert codes(desk.envelope("graph", "new.json")["errors"]) in ([], ["invalid-export"])


BUILD = build(PAYMENTS / "project").proposals


@QUICK
@given(damaged(BUILD))
def test_a_damaged_build_is_never_an_internal_error(desk, content):
    desk.save(DUMP, "dump.json")
    assert desk.check(content, "--against", "dump.json")["exit"] in (0, 1)
    assert codes(desk.diff(BUILD, content)["errors"]) in ([], ["invalid-export"])
    for command in ["graph"], ["retire", "old.json"], ["impact", "--of", "valid_charges"]:
        assert codes(desk.envelope(*command, "new.json")["errors"]) in ([], ["invalid-export"])


@QUICK
@given(damaged(DUMP))
def test_a_damaged_dump_is_never_an_internal_error(desk, content):
    result = desk.check(WHOLE, "--against", desk.save(content, "dump.json"))
    assert codes(result["errors"]) in ([], ["invalid-dump"])

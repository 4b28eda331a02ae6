import json
import re

import pytest

from tests.review.support import (
    SHOP,
    chain,
    fixture,
    job_urn,
    model,
    proposals,
    scrambled,
    source,
    topic_urn,
    without_datasets,
)
from tests.support import streamt_process

RAW = source("raw", "orders.raw")
LISTS = [
    *("moves", "added", "removed", "changed", "added_edges", "removed_edges"),
    *("renames", "downstream", "left_behind", "breaks", "taken_over"),
]


def told(desk, old, new):
    """The lists that are not empty."""
    data = desk.diff(old, new)["data"]
    return {key: data[key] for key in LISTS if data[key]}


def renames(desk, old, new):
    found = desk.diff(proposals(*old), proposals(*new))["data"]["renames"]
    return [(rename["old"], rename["new"], rename["reason"]) for rename in found]


def test_order_is_no_change(desk):
    result = desk.diff(proposals(*SHOP), scrambled(proposals(*SHOP)))
    limit = (
        "changes to owners, tags, destinations, exposures and columns, since both are plain exports"
    )
    assert (result["exit"], result["data"]) == (
        0,
        {
            "verdict": "no change",
            "different": False,
            **{key: [] for key in LISTS},
            **{
                key: [] for key in ("may_break", "unchecked", "new_warnings", "accepted", "ignored")
            },
            "edits": [],
            "changed_sql": [],
            "limits": [limit],
            "text": "DataHub changes of 'shop' in PROD\n\nNo change: both files mean the same.\n\n"
            f"Not known from these files:\n  {limit}\n",
        },
    )


def test_an_added_model(desk):
    job, topic = job_urn("new"), topic_urn("new")
    assert told(desk, proposals(*SHOP), proposals(*SHOP, model("new", "raw"))) == {
        "added": [
            {"type": "dataset", "urn": topic, "name": "new"},
            {"type": "dataJob", "urn": job, "name": "new"},
        ],
        "added_edges": [
            {"job": job, "direction": "input", "dataset": topic_urn("orders.raw")},
            {"job": job, "direction": "output", "dataset": topic},
        ],
    }


def test_field_report_a_renamed_model_leaves_an_orphan(desk):
    old = proposals(RAW, model("clean", "raw"))
    data = told(desk, old, fixture("field-reports/renamed-model-keeps-topic"))
    assert data["left_behind"] == [job_urn("clean")]
    assert data["renames"] == [
        {
            "type": "dataJob",
            "old": job_urn("clean"),
            "new": job_urn("validated"),
            "reason": "same output",
        }
    ]


def test_field_report_dropped_facts_show_as_cleared(desk):
    priced = model("priced", "raw", "rates", description="In euros", contract="enforced")
    old = proposals(RAW, source("rates", "fx.rates"), priced)
    data = told(desk, old, fixture("field-reports/dropped-facts-are-cleared"))
    assert [
        (each["type"], each["field"], each["old"], each["new"]) for each in data["changed"]
    ] == [
        ("dataFlow", "name", "shop", "dropped-facts-are-cleared"),
        ("dataset", "description", "In euros", None),
        ("dataset", "contract", "enforced", None),
        ("dataJob", "description", "In euros", None),
    ]
    assert [edge["dataset"] for edge in data["removed_edges"]] == [topic_urn("fx.rates")]
    assert "left_behind" not in data


def test_another_kind_is_a_change_of_the_same_job(desk):
    old, new = (proposals(RAW, model("m", "raw", kind=kind)) for kind in ("flink", "connect"))
    [change] = told(desk, old, new)["changed"]
    assert (change["field"], change["old"], change["new"]) == ("kind", "flink", "connect")


def test_another_instance_behind_the_same_urn_is_a_change(desk):
    old, new = (
        proposals(source("s", "b.c"), instance="a"),
        proposals(source("s", "c"), instance="a.b"),
    )
    data = told(desk, old, new)
    assert (list(data), data["changed"][0]["field"]) == (["changed"], "instance")


@pytest.mark.parametrize(
    ("new", "status"),
    [
        (proposals(*SHOP, model("new", "raw")), 0),
        (proposals(source("raw", "orders.raw", "Now described"), *SHOP[1:]), 0),
        (proposals(*SHOP[:-1]), 1),
        (proposals(*SHOP[:3], model("priced", "clean"), *SHOP[4:]), 1),
        (proposals(*SHOP, catalog="other"), 1),
    ],
    ids=["addition", "description", "entity", "edge", "move"],
)
def test_fail_on_removal(desk, new, status):
    assert desk.diff(proposals(*SHOP), new)["exit"] == 1
    result = desk.diff(proposals(*SHOP), new, "--fail-on", "removal")
    assert (result["exit"], result["data"]["different"]) == (status, True)


def test_downstream_follows_the_lineage_and_never_goes_up(desk):
    new = proposals(SHOP[0], source("rates", "fx.rates", "Hourly"), *SHOP[2:])
    assert told(desk, proposals(*SHOP), new)["downstream"] == [
        topic_urn("edge.masked", platform="gw"),
        topic_urn("priced"),
        *map(job_urn, ["archive", "masked", "priced"]),
    ]


def test_a_topic_that_lost_its_writer_is_downstream_of_that(desk):
    sink = model("sink", "m", kind="connect")
    data = told(desk, proposals(RAW, model("m", "raw"), sink), proposals(RAW, source("m"), sink))
    assert data["downstream"] == [topic_urn("m"), job_urn("sink")]


def test_a_cycle_ends(desk):
    old, new = (proposals(model("a", "b", description=text), model("b", "a")) for text in "xy")
    assert told(desk, old, new)["downstream"] == [topic_urn("b"), job_urn("b")]
    assert (
        renames(desk, [model("a", "b"), model("b", "a")], [model("c", "d"), model("d", "c")]) == []
    )


@pytest.mark.parametrize(
    ("old", "new", "move", "moved"),
    [
        ({}, {"catalog": "store"}, ["catalog-id", "shop", "store"], 5),
        ({}, {"fabric": "DEV"}, ["fabric", "PROD", "DEV"], 10),
        ({}, {"instance": "a.b"}, ["kafka-platform-instance", None, "a.b"], 4),
        ({"instance": "eu"}, {}, ["kafka-platform-instance", "eu", None], 4),
        ({}, {"gateway": ("gw", "rim")}, ["gateway-platform-instance", "edge", "rim"], 1),
        ({}, {"gateway": ("kafka", "edge")}, ["gateway-platform-id", "gw", "kafka"], 1),
    ],
)
def test_an_option_that_moves_urns_is_named_with_what_it_leaves_behind(desk, old, new, move, moved):
    data = told(desk, proposals(*SHOP, **old), proposals(*SHOP, **new))
    assert list(data) == ["moves", "left_behind"]
    assert [list(each.values()) for each in data["moves"]] == [[*move, False]]
    assert len(data["left_behind"]) == moved
    text = desk.run("diff", "old.json", "new.json").stdout.decode()
    assert f"(1):\n  --{move[0]} went from " in text
    assert re.findall("^  '(urn:.*)'$", text, re.MULTILINE) == data["left_behind"]


def test_a_move_hides_no_other_change(desk):
    new = proposals(*SHOP[:-1], source("extra"), catalog="x", fabric="QA", instance="eu")
    data = told(desk, proposals(*SHOP), new)
    assert len(data["moves"]) == 3
    assert [each["name"] for each in data["added"] + data["removed"]] == ["extra", "archive"]


def test_the_instance_of_a_jobs_only_file_is_inferred(desk):
    old, new = (without_datasets(proposals(*SHOP, instance=name)) for name in ("eu.1", "us.2"))
    move = {"option": "kafka-platform-instance", "old": "eu.1", "new": "us.2", "inferred": True}
    assert told(desk, old, new) == {"moves": [move]}
    assert desk.diff(old, new, "--fail-on", "removal")["exit"] == 1


def test_one_topic_with_a_new_prefix_is_no_move(desk):
    old, new = (proposals(model("v", kind="gateway", topic=name)) for name in ("a.v1", "b.v1"))
    data = told(desk, without_datasets(old), without_datasets(new))
    assert ("moves" in data, data["renames"][0]["reason"]) == (False, "same writer")


def test_a_subset_lacks_datasets_and_no_edges(desk):
    whole = proposals(*SHOP, instance="main")
    assert list(told(desk, without_datasets(whole), whole)) == ["added", "downstream"]
    assert list(told(desk, whole, without_datasets(whole))) == [
        "removed",
        "downstream",
        "left_behind",
    ]


def test_a_topic_renamed_under_the_same_name(desk):
    assert renames(desk, [source("raw", "v1")], [source("raw", "v2")]) == [
        (topic_urn("v1"), topic_urn("v2"), "same name")
    ]


def test_a_model_renamed_with_its_topic_explains_the_next_one(desk):
    old = [RAW, model("z", "raw"), model("y", "z", kind="connect")]
    new = [RAW, model("a", "raw"), model("b", "a", kind="connect")]
    assert renames(desk, old, new) == [
        (job_urn("y"), job_urn("b"), "same inputs"),
        (job_urn("z"), job_urn("a"), "same inputs"),
        (topic_urn("z"), topic_urn("a"), "same writer"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([model("a", "raw")], [model("b", "raw"), model("c", "raw")]),
        ([model("a", "raw"), model("b", "raw")], [model("c", "raw")]),
        ([model("a", "raw")], [model("b", "raw", kind="gateway")]),
        ([model("a", "raw", description="One")], [model("b", "raw", description="Other")]),
        ([model("a")], [model("b")]),
    ],
    ids=["two new", "two old", "kind", "description", "no inputs"],
)
def test_no_rename_is_guessed_from_weak_signs(desk, old, new):
    assert renames(desk, [RAW, *old], [RAW, *new]) == []


def test_long_descriptions_are_shown_where_they_differ(desk):
    old, new = (proposals(source("s", "s", f"{'a' * 900}{word}{'z' * 900}")) for word in "XY")
    text = desk.diff(old, new)["data"]["text"]
    assert ("aXz" in text, "aYz" in text, len(text) < 700) == (True, True, True)


@pytest.mark.parametrize(
    ("new", "shown"),
    [
        ("One,\r\n\tthree.\n", "description 'One, two.' to 'One, three.'\n"),
        ("One, two.", "description differs only in spaces or line breaks\n"),
    ],
)
def test_a_description_of_several_lines_is_shown_as_one(desk, new, shown):
    data = desk.diff(*(proposals(source("s", "s", text)) for text in ("One,\ntwo.\n", new)))["data"]
    assert (shown in data["text"], data["changed"][0]["new"]) == (True, new)


@pytest.mark.slow
def test_a_chain_of_20000_is_renamed_whole(desk):
    files = desk.save(chain(20_000), "old.json"), desk.save(chain(20_000, "n"), "new.json")
    done = streamt_process(desk.folder, "datahub", "diff", *files, "--output", "json")
    data = json.loads(done.stdout)["data"]
    assert len(data["renames"]) == 40_000
    assert all(each["old"].replace(",m", ",n") == each["new"] for each in data["renames"])

import json
import re
import shutil
import subprocess

import pytest

from streamt_datahub.base.text import escape
from tests.review.support import (
    HOSTILE_NAMES,
    SHOP,
    chain,
    codes,
    hostile,
    job_urn,
    model,
    proposals,
    scrambled,
    source,
    without_datasets,
)


def graph(desk, document, *options):
    return desk.envelope("graph", desk.save(document), *options)


def drawn(desk, document, *options):
    """Jobs in upper case, and datasets in lower case."""
    nodes = graph(desk, document, *options)["data"]["nodes"]
    return {node["name"] if "topic" in node["kind"] else node["name"].upper() for node in nodes}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["clean"], "raw CLEAN clean PRICED priced MASKED masked ARCHIVE"),
        (["clean", "--depth", "1"], "raw CLEAN clean PRICED priced"),
        (["clean", "--depth", "0"], "CLEAN clean"),
        (["archive", "--depth", "1"], "priced ARCHIVE"),
        (["archive", "--depth", "2"], "clean rates PRICED priced ARCHIVE"),
        (["fx.rates", "--depth", "1"], "rates PRICED priced"),
        (["main.fx.rates", "--depth", "0"], "rates"),
        ([job_urn("priced"), "--depth", "1"], "clean rates PRICED priced"),
    ],
)
def test_focus_and_depth(desk, options, expected):
    document = proposals(*SHOP, instance="main")
    assert drawn(desk, document, "--focus", *options) == set(expected.split())


def test_a_topic_is_focused_as_the_project_spells_it_even_in_a_subset(desk):
    whole = proposals(source("s", "a,b"), model("sink", "s", kind="connect"), instance="main")
    assert drawn(desk, whole, "--focus", "a,b") == {"s", "SINK"}
    assert drawn(desk, without_datasets(whole), "--focus", "a,b") == {"main.a%2Cb", "SINK"}


def test_a_name_goes_before_a_topic(desk):
    assert drawn(desk, proposals(source("a", "b"), source("b", "c")), "--focus", "b") == {"b"}


@pytest.mark.parametrize("typo", ["pricd", "PRICED"])
def test_an_unknown_focus_gets_a_suggestion(desk, typo):
    result = graph(desk, proposals(*SHOP), "--focus", typo)
    assert (result["exit"], codes(result["errors"])) == (2, ["unknown-focus"])
    assert result["errors"][0]["message"].endswith("did you mean 'priced'?")


@pytest.mark.parametrize(
    "options", [["--depth", "1"], ["--column", "a"], ["--focus", "raw", "--depth", "-1"]]
)
def test_wrong_use_of_depth_or_column(desk, options):
    outcome = desk.run("graph", desk.save(proposals(*SHOP)), *options)
    assert (outcome.status, outcome.stdout, options[-2].encode() in outcome.stderr) == (
        2,
        b"",
        True,
    )


def test_a_subset_has_the_same_edges_and_kinds(desk):
    whole = graph(desk, proposals(*SHOP))["data"]
    subset = graph(desk, without_datasets(proposals(*SHOP)))["data"]
    assert subset["edges"] == whole["edges"]
    assert [node["kind"] for node in subset["nodes"]] == [
        *("virtual topic", "topic", "topic", "topic", "topic"),
        *("connect", "flink", "gateway", "flink"),
    ]


def test_order_does_not_show(desk):
    assert graph(desk, scrambled(proposals(*SHOP))) == graph(desk, proposals(*SHOP))


def test_a_cycle_ends(desk):
    cycle = proposals(model("a", "b"), model("b", "a"))
    assert drawn(desk, cycle, "--focus", "a") == {"a", "A", "b", "B"}


def test_a_graph_too_large_for_mermaid_is_printed_with_a_warning(desk):
    assert graph(desk, chain(250))["warnings"] == []
    assert graph(desk, chain(251), "--format", "dot")["warnings"] == []
    assert codes(graph(desk, chain(251))["warnings"]) == ["large-graph"]
    outcome = desk.run("graph", "catalog.json")
    assert (outcome.status, outcome.stdout.count(b"-->")) == (0, 502)
    assert outcome.stderr.startswith(b"WARNING: large-graph format: ")


def test_a_mermaid_label_holds_no_syntax_and_decodes_to_the_name(desk):
    text = graph(desk, hostile())["data"]["text"]
    labels = re.findall(r'^  n\d+\(\["(.*)<br>Flink job"\]\):::flink$', text, re.MULTILINE)
    assert all(re.fullmatch(r"(?:[\w.-]|#\d+;)+", label) for label in labels)
    decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels]
    assert not re.search(r"\$\$|\\n|:fa-|\ufb02\xb0|\xb6\xdf", " ".join(decoded))
    assert {name.replace("\u2060", "") for name in decoded} == set(map(escape, HOSTILE_NAMES))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_each_name_as_it_is(desk):
    text = desk.run("graph", desk.save(hostile()), "--format", "dot").stdout
    layout = json.loads(subprocess.check_output(["dot", "-Tjson"], input=text))
    texts = {step.get("text") for node in layout["objects"] for step in node["_ldraw_"]}
    assert texts >= set(map(escape, HOSTILE_NAMES))
    assert len(layout["edges"]) == 2 * len(HOSTILE_NAMES)


@pytest.mark.slow
def test_a_chain_of_20000_is_walked_both_ways(desk):
    assert len(drawn(desk, chain(20_000), "--focus", "m10000")) == 40_001

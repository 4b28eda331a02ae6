"""`impact`, and `graph` on several files. test_models.py has the random projects."""

import json
import shutil
import subprocess

import pytest

from tests.review.builds import built, exposure, model, plain, sink, source
from tests.review.support import codes, topic_urn

RAW = source("raw", "id mail")
CLEAN = model("clean", "SELECT id, mail AS contact FROM <raw>")


def files(desk, *documents):
    return [desk.save(document, f"{number}.json") for number, document in enumerate(documents)]


def impact(desk, documents, *options):
    return desk.envelope("impact", *files(desk, *documents), "--of", *options)


def names(result, key):
    """Datasets in lower case, and jobs in upper case."""
    nodes = result["data"][key]
    return [
        n["name"] if n["urn"].startswith("urn:li:dataset") else n["name"].upper() for n in nodes
    ]


def test_what_an_application_produces_is_only_possible(desk):
    app = exposure("app", "raw", type="application", produces=["verdicts"])
    result = impact(desk, [built("a", RAW, model("verdicts"), app, sink("s", "verdicts"))], "raw")
    assert names(result, "certain") == ["APP"]
    assert names(result, "possible") == ["verdicts", "S", "db.public.verdicts"]
    assert result["data"]["certain"][0]["doubt"] == "unknown-route"


def test_a_sink_of_two_topics_may_send_either_to_each_table(desk):
    document = built("a", RAW, source("more"), sink("s", "raw", "more"))
    assert names(impact(desk, [document], "raw"), "possible") == ["db.public.more", "db.public.raw"]
    assert names(impact(desk, [document], "s"), "certain") == ["db.public.more", "db.public.raw"]


def test_a_plain_export_makes_a_column_possible_and_says_so(desk):
    reader = plain("b", source("clean"), model("out", "SELECT id FROM <clean>"), sink("s", "out"))
    result = impact(desk, [built("a", RAW, CLEAN), reader], "raw", "--column", "mail")
    assert names(result, "certain") == ["CLEAN", "clean"]
    assert names(result, "possible") == ["OUT", "out", "S"]
    assert result["data"]["limits"][:3] == [
        "readers outside 'a' and 'b'",
        "the owners, destinations, exposures and columns of 'b': a plain export has none",
        "what is written by 's', and who reads that",
    ]


def test_nothing_downstream_is_not_called_safe(desk):
    assert impact(desk, [built("a", RAW, CLEAN)], "clean")["data"]["text"] == (
        "Impact of 'clean'\n\nThese files show nothing downstream.\n\n"
        "Not known from these files:\n  readers outside 'a'\n"
    )


def test_a_sink_without_a_destination_may_have_readers(desk):
    document = built("a", RAW, sink("s", "raw"), exposure("board", "s"), platforms={})
    limits = impact(desk, [document], "s")["data"]["limits"]
    assert limits[-1] == "what is written by 's', and who reads that"


def test_topics_of_one_name_on_two_clusters_are_told_apart(desk):
    sources = (source(name, topic="raw", cluster=name) for name in ("eu", "old"))
    document = built("a", *sources, kafka={"clusters": {"eu": "eu", "old": None}})
    text = impact(desk, [document], "raw")["data"]["text"]
    assert "\n  topic 'raw' on 'eu' of 'a'\n  topic 'raw' of 'a'\n" in text
    assert b'n1["raw<br>eu"]:::topic\n  n2["raw"]' in desk.run("graph", "0.json").stdout


def test_a_name_in_two_projects_stands_for_both_and_a_urn_for_one(desk):
    documents = built("a", RAW, CLEAN), built("b", RAW, CLEAN, kafka={"instance": "eu"})
    assert "\nOf (2):\n" in impact(desk, documents, "raw")["data"]["text"]
    assert impact(desk, documents, topic_urn("raw"))["data"]["of"] == [topic_urn("raw")]


@pytest.mark.parametrize(
    ("options", "location", "ending"),
    [
        (["claen"], "of", "did you mean 'clean'?"),
        (["zzz"], "of", "or a model with no SQL, by its topic alone"),
        (["clean", "--column", "contakt"], "column", "did you mean 'contact'?"),
        (["clean", "--column", " "], "column", "is blank"),
        (["board", "--column", "id"], "column", "it writes no dataset, and so has no column 'id'"),
    ],
)
def test_an_unknown_name_or_column_is_an_error(desk, options, location, ending):
    result = impact(desk, [built("a", RAW, CLEAN, exposure("board", "raw"))], *options)
    [error] = result["errors"]
    assert (result["exit"], error["code"], error["location"]) == (2, "unknown-focus", location)
    assert error["message"].endswith(ending)


def test_a_column_that_may_exist_is_followed_with_a_warning(desk):
    document = built("a", source("raw"), CLEAN, model("all", "SELECT * FROM <raw>"))
    result = impact(desk, [document], "raw", "--column", "mial")
    assert (result["exit"], codes(result["warnings"])) == (0, ["unknown-column"])
    assert (names(result, "certain"), names(result, "possible")) == ([], ["ALL", "all"])


def test_a_column_is_named_as_the_sql_spells_it(desk):
    document = built("a", source("raw", "a,b"), model("m", "SELECT `a,b` AS c FROM <raw>"))
    assert names(impact(desk, [document], "raw", "--column", "a,b"), "certain") == ["M", "m"]


def test_a_cycle_across_projects_ends(desk):
    one = built("a", source("b"), model("a", "SELECT x FROM <b>"))
    other = built("b", source("a"), model("b", "SELECT x FROM <a>"))
    result = impact(desk, [one, other], topic_urn("a"), "--column", "x")
    assert names(result, "certain") == ["B", "b", "A"]


@pytest.mark.parametrize("command", [["graph"], ["impact", "--of", "raw"]])
def test_files_come_in_any_order_and_each_flow_once(desk, command):
    a, b, stale = files(desk, built("a", RAW, CLEAN), built("b", RAW), built("a", RAW))
    assert desk.run(*command, a, b) == desk.run(*command, b, a, b)
    nothing = desk.save([], "retire.json")
    assert desk.run(*command, a, b) == desk.run(*command, nothing, a, b)
    assert codes(desk.envelope(*command, nothing, nothing)["errors"]) == ["invalid-export"]
    assert codes(desk.envelope(*command, a, stale)["errors"]) == ["shared-catalog-id"]


def test_the_path_of_a_column_is_dashed_where_it_is_only_possible(desk):
    declared = source("far"), model("raw", "SELECT ( FROM <far>"), CLEAN, sink("s", "clean")
    document = built("a", *declared, model("other", "SELECT id FROM <clean>"))
    result = desk.envelope("graph", desk.save(document), "--focus", "clean", "--column", "contact")
    name = dict(
        zip((n["urn"] for n in result["data"]["nodes"]), names(result, "nodes"), strict=True)
    )
    assert {(name[e["from"]], name[e["to"]], e["certain"]) for e in result["data"]["edges"]} == {
        *(("far", "RAW", False), ("RAW", "raw", False)),
        *(("raw", "CLEAN", True), ("CLEAN", "clean", True)),
        *(("clean", "S", True), ("S", "db.public.clean", True)),
    }


def test_a_long_list_of_columns_is_cut_but_in_json(desk):
    sql = f"SELECT {', '.join(f'id AS c{number}' for number in range(12))} FROM <raw>"
    result = impact(desk, [built("a", RAW, model("wide", sql))], "raw", "--column", "id")
    assert len(result["data"]["certain"][1]["columns"]) == 12
    assert "'c7' and 2 more\n" in result["data"]["text"]
    drawn = desk.run("graph", "0.json", "--focus", "raw", "--column", "id", "--format", "dot")
    assert b"column c2\\nand 7 more" in drawn.stdout


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_puts_a_shared_topic_with_its_writer(desk):
    title = 'say "hi" \\N'
    documents = built(title, RAW, CLEAN), built("b", RAW, source("clean"), exposure("e", "clean"))
    text = desk.run("graph", *files(desk, *documents), "--format", "dot").stdout
    objects = json.loads(subprocess.check_output(["dot", "-Tjson"], input=text))["objects"]
    assert {
        group["_ldraw_"][-1]["text"]: [objects[number]["label"] for number in group["nodes"]]
        for group in objects
        if "nodes" in group
    } == {title: ["clean", "clean\\nFlink job"], "b": ["e\\nDashboard"]}

import pytest

from streamt_datahub.review.check import server_length
from tests.review.support import (
    SHOP,
    codes,
    fixture,
    job_urn,
    model,
    proposals,
    source,
    topic_urn,
    without_datasets,
)
from tests.support import EXPORT, PAYMENTS, streamt
from tools.corpus.exports import valid_cases


def test_a_sound_export_has_no_finding(desk):
    assert desk.check(fixture("examples/payments"), "--strict") == {
        "status": "ok",
        "command": "datahub check",
        "data": {
            "files": [
                {"file": "catalog.json", "valid": True, "datasets": 10, "jobs": 7, "against": None}
            ],
            "accepted": [],
            "ignored": [],
            "unused": [],
        },
        "errors": [],
        "warnings": [],
        "exit": 0,
    }


def test_every_golden_of_the_corpus_is_valid_and_canonical(desk):
    goldens = [str(case.folder / "expected.json") for case in valid_cases()]
    result = desk.envelope("check", *goldens)
    assert len(result["data"]["files"]) == len(goldens) > 100
    assert set(codes(result["errors"])) == {"shared-catalog-id"}
    assert "not-canonical" not in codes(result["warnings"])


def test_every_finding_is_listed_with_its_place_urn_and_fix(desk):
    document = proposals(source("raw", "${TOPIC}"), model("clean", "raw"))
    document[0]["changeType"] = "PATCH"
    lineage = document[-1]["aspect"]["json"]
    lineage["inputDatasetEdge"] = lineage.pop("inputDatasetEdges")
    result = desk.check([*document, 7])
    assert (result["exit"], result["status"]) == (1, "error")
    assert not result["data"]["files"][0]["valid"]
    findings = result["errors"] + result["warnings"]
    assert [(each["code"], each["location"], each["urn"]) for each in findings] == [
        ("wrong-value", "$[0].changeType", document[0]["entityUrn"]),
        ("wrong-keys", "$[4].aspect.json", job_urn("clean")),
        ("wrong-keys", "$[5]", None),
        ("impossible-topic", "$[1]", topic_urn("${TOPIC}")),
    ]
    assert all(each["mend"] and each["file"] == "catalog.json" for each in findings)


def test_wrong_order_is_an_error_here(desk):
    assert set(codes(desk.check(proposals(*SHOP)[::-1])["errors"])) == {"wrong-order"}


def test_an_envelope_is_recognised(desk):
    printed = streamt(desk.folder, *EXPORT, "-p", str(PAYMENTS / "project"), "-o", "json").stdout
    assert codes(desk.check(printed)["errors"]) == ["json-envelope"]
    assert b"json-envelope" in desk.run("graph", "catalog.json").stderr
    assert codes(desk.check(b'{"status": "ok"}')["errors"]) == ["not-an-array"]


def test_edges_may_leave_only_a_subset(desk):
    jobs = without_datasets(proposals(*SHOP))
    assert set(codes(desk.check(jobs)["errors"])) == {"dangling-edge"}
    assert desk.check(jobs, "--subset", "--strict")["exit"] == 0


def test_strict_fails_on_a_warning_and_says_why(desk):
    document = proposals(source("raw", "a b"))
    assert desk.check(document)["exit"] == 0
    result = desk.check(document, "--strict")
    assert (result["exit"], result["status"]) == (1, "error")
    assert codes(result["errors"] + result["warnings"]) == ["strict-warnings", "impossible-topic"]
    assert result["data"]["files"][0]["valid"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("long-cjk-job", ["long-urn"]),
        ("topics-differing-in-case", ["case-collision"]),
        ("longest-topic", []),
        ("longest-topic-with-instance", []),
        ("instance-shown-once", []),
    ],
)
def test_field_reports(desk, case, expected):
    result = desk.check(fixture(f"field-reports/{case}"))
    assert (result["exit"], codes(result["warnings"])) == (0, expected)


@pytest.mark.parametrize(
    ("text", "length"), [("aZ0 .-*_", 8), ("~", 3), ("%2C", 5), ("é", 6), ("注", 9), ("😀", 12)]
)
def test_lengths_are_those_of_javas_url_encoder(text, length):
    assert server_length(text) == length


def test_a_urn_may_reach_the_servers_limit_and_not_pass_it(desk):
    name = "注" * 48
    name += "x" * (512 - server_length(job_urn(name)))
    assert desk.check(proposals(model(name, kind="connect")))["warnings"] == []
    [warning] = desk.check(proposals(model(name + "x", kind="connect")))["warnings"]
    assert (warning["code"], "513" in warning["message"]) == ("long-urn", True)


@pytest.mark.parametrize("topic", ["${ENV}.orders", "a b", "a,b", "a/b", "é", "٣", ".", ".."])
@pytest.mark.parametrize("instance", [None, "main"])
def test_a_topic_that_kafka_cannot_have(desk, topic, instance):
    result = desk.check(proposals(source("raw", topic), instance=instance))
    assert codes(result["warnings"]) == ["impossible-topic"]


def test_only_the_topic_of_a_kafka_dataset_is_held_to_kafkas_rules(desk):
    declared = [*SHOP, source("dots", "..."), model("a b", "raw", kind="gateway")]
    document = proposals(*declared, instance="eu west")
    assert desk.check(document)["warnings"] == []
    assert desk.check(without_datasets(document), "--subset")["warnings"] == []
    on_kafka = proposals(*declared, gateway=("kafka", "edge"))
    assert codes(desk.check(on_kafka)["warnings"]) == ["impossible-topic"]


@pytest.mark.parametrize("topics", [["${ENV}.orders"], ["a b.v1", "c.v1"], ["a.b c"]])
def test_the_edges_of_a_subset_are_held_to_them_too(desk, topics):
    document = proposals(*map(source, topics), model("out", *topics, kind="connect"))
    result = desk.check(without_datasets(document), "--subset")
    assert codes(result["warnings"]) == ["impossible-topic"]


@pytest.mark.parametrize("name", ["catalog.JSON", "catalog.json.txt", "catalog"])
def test_a_suffix_that_datahub_skips(desk, name):
    result = desk.envelope("check", desk.save(proposals(*SHOP), name))
    assert codes(result["warnings"]) == ["skipped-suffix"]


def check_both(desk, first, second):
    names = desk.save(first, "a.json"), desk.save(second, "b.json")
    return desk.envelope("check", *names, "--subset")


def test_two_files_may_not_share_a_catalog_id_in_one_fabric(desk):
    result = check_both(desk, proposals(source("a")), proposals(source("b")))
    [error] = result["errors"]
    assert (result["exit"], error["code"], error["file"]) == (1, "shared-catalog-id", "b.json")
    assert "a.json" in error["message"]
    assert check_both(desk, proposals(*SHOP), proposals(*SHOP, fabric="DEV"))["exit"] == 0


@pytest.mark.parametrize(
    ("other", "differing"),
    [
        (proposals(source("in", "b.c"), catalog="x", instance="a"), "name"),
        (proposals(source("raw", "b.c", "Hi"), catalog="x", instance="a"), "description"),
        (proposals(source("raw", "b.c", None, "enforced"), catalog="x", instance="a"), "contract"),
        (proposals(source("raw", "c"), catalog="x", instance="a.b"), "instance"),
    ],
)
def test_a_dataset_that_two_files_describe_differently(desk, other, differing):
    result = check_both(desk, proposals(source("raw", "b.c"), instance="a"), other)
    assert (result["exit"], codes(result["warnings"])) == (0, ["shared-dataset"])
    assert f"a.json gives 'a.b.c' another {differing}," in result["warnings"][0]["message"]


def test_a_dataset_is_safe_when_files_agree_or_one_only_points_at_it(desk):
    other = proposals(*SHOP[:2], catalog="other")
    assert check_both(desk, proposals(*SHOP), other)["warnings"] == []
    reader = proposals(source("in", "orders.raw"), model("out", "in"), catalog="other")
    assert check_both(desk, without_datasets(reader), proposals(*SHOP))["warnings"] == []


def test_topics_that_differ_in_case_across_files(desk):
    result = check_both(desk, proposals(source("Orders")), proposals(source("orders"), catalog="x"))
    [warning] = result["warnings"]
    assert "'orders' and 'Orders' of 'a.json' differ only in case" in warning["message"]


def test_a_broken_file_does_not_hide_the_next_ones_findings(desk):
    result = check_both(desk, b"{", proposals(source("a b")))
    assert codes(result["errors"] + result["warnings"]) == ["malformed-json", "impossible-topic"]


def test_nothing_in_a_file_can_steer_the_terminal(desk):
    document = proposals(*SHOP)
    document[1]["entityUrn"] = "\x1b[2J\n\u202e"
    document[2]["aspect"]["json"]["\x1b]0;title\x07"] = 1
    printed = desk.run("check", desk.save(document, "a\u202e.json")).stdout.decode()
    assert "in: \\u001b[2J\\u000a\\u202e\n" in printed
    assert not {"\x1b", "\x07", "\u202e"} & set(printed)

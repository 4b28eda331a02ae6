"""`check --against`.

dumps/ holds the records of two topics of the payments example, as DataHub's Kafka source wrote
them for a loopback cluster: 0.15.0.5 for the MCEs, and 1.7.0 for the rest.
"""

import json

import pytest

from tests.review.support import (
    HERE,
    codes,
    fixture,
    model,
    proposals,
    record,
    source,
    topic_urn,
    without_datasets,
)

CHARGES = source("charges", "checkout.charges.v1")


def real(form):
    return str(HERE / "dumps" / f"{form}.json")


def against(desk, document, dump):
    path = dump if isinstance(dump, str) else desk.save(json.dumps(dump).encode(), "dump.json")
    result = desk.check(document, "--subset", "--against", path)
    return result["data"]["files"][0]["against"], result["warnings"]


@pytest.mark.parametrize("form", ["simplified", "wire", "legacy-mce"])
def test_each_form_of_a_real_dump(desk, form):
    report, warnings = against(desk, fixture("examples/payments"), real(form))
    assert (report["matched"], report["near_misses"], len(report["not_found"])) == (2, [], 7)
    assert report["overwrites"] == [
        {
            "urn": topic_urn(name),
            "erased": ["Partitions", "Replication Factor"],
            "replaced": ["name"],
        }
        for name in ("main.checkout.charges.v1", "main.payments.charges.valid.v1")
    ]
    assert codes(warnings) == ["overwrites-properties"] * 2


def test_field_report_a_contract_on_a_crawled_topic(desk):
    theirs = {"name": "orders.clean", "externalUrl": "u", "customProperties": {"Partitions": "6"}}
    dump = [record("orders.clean", "datasetProperties", theirs), record("orders.raw")]
    _, [warning] = against(desk, fixture("field-reports/contract-on-crawled-topic"), dump)
    assert warning["message"] == (
        "an ingest would erase 'Partitions' and 'externalUrl', and replace 'name', which the "
        "Kafka source wrote; its next run would erase 'streamt.contract.status'"
    )


def test_a_jobs_only_file_matches_by_its_edges_and_erases_nothing(desk):
    jobs = without_datasets(json.loads(fixture("examples/payments")))
    report, warnings = against(desk, jobs, real("simplified"))
    assert (report["matched"], report["overwrites"], codes(warnings)) == (2, [], ["hidden-edge"])


def test_equal_or_unset_properties_are_not_overwritten(desk):
    theirs = {"name": "a", "description": None, "customProperties": None, "tags": []}
    report, warnings = against(
        desk, proposals(source("a")), [record("a", "datasetProperties", theirs)]
    )
    assert (report["matched"], warnings) == (1, [])


@pytest.mark.parametrize(
    ("options", "form", "differs", "fix"),
    [
        ({}, "simplified", ["instance"], "export with --kafka-platform-instance main"),
        ({"instance": "eu"}, "wire", ["instance"], "export with --kafka-platform-instance main"),
        ({"instance": "Main"}, "wire", ["instance"], "export with --kafka-platform-instance main"),
        ({"instance": "main"}, "legacy-mce-no-instance", ["instance"], "export without --kafka"),
        ({"instance": "main", "fabric": "DEV"}, "legacy-mce", ["fabric"], "with --fabric PROD"),
        ({"instance": "Main,EU"}, "lowercased", ["case"], "convert_urns_to_lowercase: false"),
        ({"fabric": "QA"}, "lowercased", ["fabric", "instance", "case"], "instance Main%2CEU; "),
    ],
)
@pytest.mark.parametrize("keep", [list, without_datasets])
def test_a_near_miss_has_both_urns_and_the_option(desk, options, form, differs, fix, keep):
    document = proposals(CHARGES, model("sink", "charges", kind="connect"), **options)
    report, [warning] = against(desk, keep(document), real(form))
    [miss] = report["near_misses"]
    assert (report["matched"], report["not_found"], miss["differs"]) == (0, [], differs)
    assert miss["urn"] == document[1]["entityUrn"]
    assert "checkout.charges.v1" in miss["dump_urn"]
    assert f"{miss['urn']} misses the Kafka source's {miss['dump_urn']}" in warning["message"]
    assert fix in warning["mend"]


def test_a_topic_in_another_case_is_fixed_in_the_project(desk):
    _, [warning] = against(desk, proposals(source("orders")), [record("Orders")])
    assert warning["mend"] == "spell the topic in the project as the dump does"


def test_the_nearest_of_several_misses_is_told(desk):
    dump = [record("A.ORDERS", fabric="DEV"), record("b.orders")]
    report, _ = against(desk, proposals(source("orders")), dump)
    assert report["near_misses"][0]["dump_urn"] == topic_urn("b.orders")


@pytest.mark.parametrize(
    ("name", "fix"), [("gw.v", "with --gateway-platform-instance gw"), ("v", "give the Kafka")]
)
def test_a_virtual_topic_on_kafka_has_its_own_option(desk, name, fix):
    document = proposals(model("v", kind="gateway"), gateway=("kafka", "edge"))
    _, [warning] = against(desk, document, [record(name)])
    assert fix in warning["mend"]


@pytest.mark.parametrize("form", ["simplified", "legacy-mce-no-instance"])
def test_a_topic_that_only_ends_alike_is_no_near_miss(desk, form):
    report, warnings = against(desk, proposals(source("charges.v1")), real(form))
    assert (report["not_found"], codes(warnings)) == ([topic_urn("charges.v1")], ["no-match"])


def test_two_guessed_instances_make_no_near_miss(desk):
    jobs = without_datasets(proposals(source("a.v1"), model("sink", "a.v1", kind="connect")))
    assert against(desk, jobs, [record("b.v1")])[0]["near_misses"] == []


def test_a_topic_that_the_file_also_has_is_a_near_miss_by_case_alone(desk):
    document = proposals(source("eu.orders"), source("orders"), source("EU.orders"))
    report, _ = against(desk, document, [record("eu.orders")])
    assert [miss["urn"] for miss in report["near_misses"]] == [topic_urn("EU.orders")]
    assert report["not_found"] == [topic_urn("orders")]


def test_a_dump_may_hold_other_entities_patches_and_soft_deletions(desk):
    dump = [
        {"entityType": "tag", "entityUrn": "urn:li:tag:x", "aspectName": "tagKey", "aspect": {}},
        record("a", "datasetProperties", [{"op": "add"}], changeType="PATCH"),
        record("b", aspect={"removed": True}),
        record("t" * 249),
    ]
    report, warnings = against(desk, proposals(source("a"), source("b")), dump)
    assert (report["matched"], report["not_found"], warnings) == (1, [topic_urn("b")], [])


@pytest.mark.parametrize(
    ("subtypes", "matched"), [(["Schema"], 0), (["Topic", "Schema"], 1), (["Schema", "Topic"], 1)]
)
def test_a_subject_of_the_registry_is_no_topic(desk, subtypes, matched):
    dump = [record("a", "subTypes", {"typeNames": [name]}) for name in subtypes]
    report, _ = against(desk, proposals(source("a")), dump)
    assert (report["matched"], len(report["not_found"])) == (matched, 1 - matched)


@pytest.mark.parametrize("keep", [list, without_datasets])
def test_an_instance_with_a_dot_is_a_near_miss_of_none(desk, keep):
    document = proposals(CHARGES, model("sink", "charges", kind="connect"), instance="Kafka.East")
    _, [warning] = against(desk, keep(document), real("legacy-mce-no-instance"))
    assert warning["code"] == "near-miss"
    assert warning["mend"].startswith("export without --kafka-platform-instance")


def test_a_virtual_topic_is_hidden_only_if_nothing_writes_it(desk):
    whole = proposals(source("a"), model("v", "a", kind="gateway"), gateway=("kafka", "edge"))
    jobs = without_datasets(whole)
    assert codes(against(desk, jobs, [record("a")])[1]) == ["hidden-edge"]
    assert against(desk, jobs, [record("a"), record("edge.v")])[1] == []
    assert against(desk, whole, [record("a")])[1] == []


def test_the_empty_dump_of_a_dry_run_is_no_quiet_success(desk):
    assert codes(against(desk, proposals(CHARGES), [])[1]) == ["no-match"]


@pytest.mark.parametrize(
    "dump",
    [
        {},
        [1],
        [{}],
        [{"proposedSnapshot": []}],
        [{"proposedSnapshot": {"Snapshot": 1}}],
        [{"proposedSnapshot": {"Snapshot": {"urn": "u", "aspects": [1]}}}],
        [{**record("a"), "aspect": None}],
        [{**record("a"), "aspect": {"value": "{"}}],
        [record("a", "datasetProperties", {"customProperties": ["x"]})],
        [record("a", more=float("nan"))],
    ],
)
def test_a_dump_that_cannot_be_read_stops_the_check(desk, dump):
    desk.save(json.dumps(dump).encode(), "dump.json")
    outcome = desk.run("check", desk.save(proposals(CHARGES)), "--against", "dump.json")
    assert (outcome.status, outcome.stdout) == (2, b"")
    assert outcome.stderr.startswith(b"ERROR: invalid-dump dump.json: $")

import json
from pathlib import Path

import pytest

from tests.review.builds import built, exposure, model, plain, sink, source, table_urn
from tests.review.support import Desk, codes, job_urn, topic_urn, without_datasets

FLOW = "urn:li:dataFlow:(streamt,shop,PROD)"
RAW = source("raw", "id")
CLEAN = model("clean", "SELECT id FROM <raw>", description="Text", contract={"enforced": True})
REMOVE_DESCRIPTION = {"op": "remove", "path": "/description", "value": {}}
REMOVE_CONTRACT = {"op": "remove", "path": "/customProperties/streamt.contract.status", "value": {}}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def retire(desk, old, new, *options):
    return desk.envelope("retire", desk.save(old, "old.json"), desk.save(new, "new.json"), *options)


def effects(desk, old, new, *options):
    """(URN, what happens to it), in the order of the file."""
    return [
        (proposal["entityUrn"], effect(proposal["aspect"]))
        for proposal in retire(desk, old, new, *options)["data"]["proposals"]
    ]


def effect(aspect):
    if "json" in aspect:
        value = aspect["json"]
        return {True: "removed", False: "restored"}.get(value.get("removed"), value)
    patch = json.loads(aspect["value"])
    if isinstance(patch, list):
        return patch
    [operation] = patch["patch"]
    assert operation["value"] == {}
    return operation["path"]


def emptied(topic):
    return [(topic_urn(topic), f"/tags/{FLOW}"), (topic_urn(topic), f"/owners/{FLOW}")]


def jobs(number):
    return [model(f"m{n}", "SELECT id FROM <raw>") for n in range(number)]


def test_nothing_to_retire_is_an_empty_file_that_check_accepts(desk):
    file = desk.save(built("shop", RAW, CLEAN))
    assert desk.run("retire", file, file, "--output-file", "retire.json").status == 0
    assert (desk.folder / "retire.json").read_bytes() == b"[]\n"
    assert desk.check([], "--strict")["exit"] == 0


def test_a_job_and_a_dashboard_are_removed_and_their_datasets_are_not(desk):
    old = built("shop", RAW, CLEAN, sink("store", "clean"), exposure("board", "store"))
    assert effects(desk, old, built("shop", RAW)) == [
        (topic_urn("clean"), [REMOVE_DESCRIPTION, REMOVE_CONTRACT]),
        *emptied("clean"),
        (table_urn("db.public.clean"), f"/tags/{FLOW}"),
        (job_urn("clean"), "removed"),
        (job_urn("store"), "removed"),
        (BOARD, NO_FIELDS),
        (BOARD, "removed"),
    ]
    desk.run("retire", "old.json", "new.json", "--output-file", "retire.json")
    assert desk.run("check", "retire.json", "new.json", "--strict").status == 0


def test_only_the_property_that_is_gone_is_removed(desk):
    new = built("shop", RAW, model("clean", "SELECT id FROM <raw>", description="Other"))
    assert effects(desk, built("shop", RAW, CLEAN), new) == [
        (topic_urn("clean"), [REMOVE_CONTRACT])
    ]


def test_a_topic_that_stays_only_as_a_destination_loses_its_owners(desk):
    new = built("shop", RAW, sink("copy", "raw"), sinks={"copy": [topic_urn("other")]})
    assert effects(desk, built("shop", RAW, source("other")), new) == emptied("other")[1:]


def test_another_catalog_id_empties_the_old_flows_slots_and_needs_force(desk):
    old, new = built("shop", RAW, CLEAN), built("store", RAW, CLEAN)
    [error] = retire(desk, old, new)["errors"]
    assert (error["code"], error["location"]) == ("too-much-retired", "force")
    assert error["message"].startswith("this would retire the flow 'shop' in PROD")
    assert effects(desk, old, new, "--force") == [
        (FLOW, "removed"),
        *emptied("clean"),
        *emptied("raw"),
        (job_urn("clean"), "removed"),
    ]


@pytest.mark.parametrize(("old", "new", "status"), [(3, 0, 0), (4, 2, 0), (4, 1, 2), (5, 2, 2)])
def test_more_than_half_of_four_or_more_jobs_needs_force(desk, old, new, status):
    files = plain("shop", RAW, *jobs(old)), plain("shop", RAW, *jobs(new))
    assert retire(desk, *files)["exit"] == status
    assert len(effects(desk, *files, "--force")) == old - new


def test_dashboards_do_not_count_as_jobs(desk):
    boards = [exposure(f"b{n}", "raw") for n in range(4)]
    old = built("shop", RAW, *jobs(4), *boards)
    assert retire(desk, old, built("shop", RAW, *jobs(3)))["exit"] == 0
    [error] = retire(desk, old, built("shop", RAW, *jobs(1), *boards))["errors"]
    assert error["message"].startswith("this would retire 3 of 4 jobs")


@pytest.mark.parametrize("keep", [list, without_datasets])
def test_a_plain_export_restores_what_it_adds(desk, keep):
    old, new = keep(plain("shop", RAW, *jobs(1))), keep(plain("shop", RAW, CLEAN))
    assert effects(desk, old, new) == [(job_urn("clean"), "restored"), (job_urn("m0"), "removed")]
    assert effects(desk, [], new) == [(FLOW, "restored"), (job_urn("clean"), "restored")]


def test_a_build_needs_nothing_restored(desk):
    new = built("shop", RAW, CLEAN)
    assert effects(desk, plain("shop", RAW, *jobs(1)), new) == [(job_urn("m0"), "removed")]
    assert effects(desk, [], new) == []


def test_a_deleted_project_is_retired_whole_but_its_tables_stay(desk):
    old = built("shop", RAW, sink("store", "raw"))
    assert table_urn("db.public.raw") in {proposal["entityUrn"] for proposal in old}
    assert codes(retire(desk, old, [])["errors"]) == ["too-much-retired"]
    expected = [
        (FLOW, "removed"),
        *emptied("raw"),
        (table_urn("db.public.raw"), f"/tags/{FLOW}"),
        (job_urn("store"), "removed"),
    ]
    assert effects(desk, old, [], "--force") == expected


def test_a_plain_export_cannot_follow_a_build_nor_anything_a_retire_file(desk):
    old = built("shop", RAW, CLEAN)
    [error] = retire(desk, old, plain("shop", RAW, CLEAN))["errors"]
    assert (error["code"], error["location"]) == ("invalid-export", "new.json")
    assert error["message"].startswith("a plain export cannot follow a build")
    retirement = retire(desk, old, built("shop", RAW))["data"]["proposals"]
    [error] = retire(desk, retirement, old)["errors"]
    assert (error["location"], "a file of `retire`" in error["message"]) == ("old.json", True)


def test_the_output_never_replaces_an_input(desk):
    old = built("shop", RAW, CLEAN)
    result = retire(desk, old, built("shop", RAW), "--output-file", "./old.json")
    assert (result["exit"], codes(result["errors"])) == (2, ["cannot-write"])
    assert json.loads((desk.folder / "old.json").read_bytes()) == old


BOARD = "urn:li:dashboard:(streamt,shop.PROD.board)"
NO_DOMAIN, NO_FIELDS = {"domains": []}, {"fields": []}


def test_an_assertion_is_removed_as_a_job_is(desk):
    test = (
        "tests",
        {"name": "t", "model": "clean", "assertions": [{"not_null": {"columns": ["id"]}}]},
    )
    old, new = built("shop", RAW, CLEAN, test), built("shop", RAW, CLEAN)
    [urn] = {each["entityUrn"] for each in old if each["entityType"] == "assertion"}
    assert effects(desk, old, new) == [(urn, "removed")]
    assert effects(desk, old, old) == []


def test_a_domain_is_emptied_where_it_is_no_longer_set_also_on_a_removed_job(desk):
    old = built("shop", RAW, *jobs(1), domain="urn:li:domain:a")
    assert effects(desk, old, built("shop", RAW, *jobs(1), domain="urn:li:domain:b")) == []
    assert effects(desk, old, built("shop", RAW, source("m0"))) == [
        (FLOW, NO_DOMAIN),
        (job_urn("m0"), NO_DOMAIN),
        (job_urn("m0"), "removed"),
    ]


def test_an_aspect_that_somebody_added_to_a_file_of_format_1_is_not_retired(desk):
    build = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
    added = {
        **build[0],
        "aspectName": "domains",
        "aspect": {"json": {"domains": ["urn:li:domain:a"]}},
    }
    assert effects(desk, [*build, added], build) == []

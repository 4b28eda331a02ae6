"""`publish` as a team uses it, against a server that works."""

import os
import subprocess
import time
from typing import get_args

import pytest

import streamt_datahub
from oracle.standin.server import Reply
from streamt_datahub.publish.errors import PublishCode
from streamt_datahub.publish.record import record_key
from tests.publish.support import FLOW, NEVER_RETIRED, WARNINGS, codes, facts, job, model, topic
from tests.support import CORPUS, STREAMT, posix_only

PII, GOLD = {"tag": "urn:li:tag:pii"}, {"tag": "urn:li:tag:gold"}
ANN = "urn:li:corpuser:ann"
ROLES = [{"owner": ANN, "type": "CUSTOM", "typeUrn": f"urn:li:ownershipType:{n}"} for n in "ab"]
MANUAL = (CORPUS.parent / "docs/reference/publish.md").read_text(encoding="utf-8")
OLD_AND_NEW = pytest.mark.parametrize("version", ["v0.15.0.1", "v1.7.0"])


def keys(entries):
    return [(each["urn"], each["aspect"]) for each in entries]


def tags(team, urn):
    """Each tag's name, with the flow that it is attributed to."""
    entries = (team.stored(urn, "globalTags") or {"tags": []})["tags"]
    return sorted(
        (each["tag"][11:], each.get("attribution", {}).get("source", "")) for each in entries
    )


def test_a_publish_leaves_what_an_ingest_of_the_builds_leaves(team):
    shop, ingested = CORPUS.parent / "examples/shop", type(team.server.catalog)()
    for project in ("checkout", "marketing"):
        ingested.ingest_file(streamt_datahub.build(shop / project, neighbours=[shop]).proposals)
    data = team.publish(str(shop))["data"]
    assert not facts(ingested.aspects) - team.facts()
    assert {each[1] for each in team.facts() - facts(ingested.aspects)} == {"schemaMetadata"}
    assert list(data) == ["server_version", "create", "update", "retire", "unchanged"]
    assert (data["server_version"], data["update"], data["retire"]) == ("v1.7.0", [], [])
    assert sorted({key for key in team.sent() if "Resource" not in key[0]}) == keys(data["create"])

    again = team.publish(str(shop))["data"]
    assert (again["create"], again["update"], again["retire"], team.sent()) == ([], [], [], [])
    assert again["unchanged"] == len(data["create"])


def test_the_plan_reads_as_in_the_manual(team):
    raw = {"columns": [{"name": "id"}, {"name": "email", "classification": "sensitive"}]}
    team.write(model("clean", "SELECT id, email", owner="pay"), model("old"), raw=raw)
    team.publish()
    team.write(model("clean", description="Each order.", owner="risk"), raw=raw)
    assert f"/api/gms\n{team.run().stdout.decode()}```" in MANUAL
    assert team.run().stdout == b"No changes for DataHub v1.7.0: 17 aspects unchanged.\n"


def test_the_plan_names_each_class_that_it_removes_however_long_it_is(team):
    models = [model(f"m{n}", "SELECT email") for n in range(30)]
    team.write(*models, raw={"columns": [{"name": "email", "classification": "sensitive"}]})
    team.publish()
    team.write(*models, raw={"columns": [{"name": "email"}]})
    assert team.run("--dry-run").stdout.count(b"      - class sensitive\n") == 31
    first = team.publish()["data"]["update"][0]
    assert (first["aspect"], first["details"]) == ("globalTags", ["- class sensitive"])


def test_the_plan_shows_no_link_that_an_earlier_release_wrote(team):
    team.write(exposures=[{"name": "app", "type": "api", "url": "https://a.example/d"}])
    team.publish()
    key = job("exposure.app"), "dataJobInfo"
    team.put(*key, team.stored(*key) | {"externalUrl": "https://a.example/d?key=hunter2"})
    plan = team.run("--verbose").stdout
    assert (b"~ link" in plan, b"hunter2" in plan) == (True, False)


def test_a_long_plan_is_cut_unless_verbose(team):
    team.write(*(model(f"m{n}") for n in range(30)))
    assert b"  + and 43 more, which --verbose lists\n" in team.run("--dry-run").stdout
    assert team.run("--dry-run", "--verbose").stdout.count(b"\n  + ") == 63


@OLD_AND_NEW
def test_one_changed_model_sends_only_its_proposals(team, version):
    team.server.catalog.version = version
    others = [model(f"m{n}", tags=["gold"], owner="pay") for n in range(5)]
    raw = {"columns": [{"name": "id"}, {"name": "n"}]}
    team.write(*others, model("clean"), raw=raw)
    team.publish()
    team.write(*others, model("clean", "SELECT id, n"), raw=raw)
    team.publish()
    changed = [(job("clean"), "dataJobInputOutput"), (topic("clean"), "schemaMetadata")]
    assert team.sent() == [record_key(FLOW), *changed, record_key(FLOW)]


@OLD_AND_NEW
def test_publishing_an_older_commit_is_the_undo(team, version):
    team.server.catalog.version = version
    older = model("clean", tags=["pii"], description="Old.")
    team.write(older)
    team.publish()
    before = team.facts()
    test = {"name": "t", "model": "clean", "assertions": [{"not_null": {"columns": ["id"]}}] * 2}
    team.write(
        model("clean", owner="pay", contract={}),
        tests=[test],
        exposures=[{"name": "board", "type": "dashboard", "consumes": [{"ref": "clean"}]}],
        config={"domain": "urn:li:domain:sales"},
    )
    team.publish()
    assert {"assertionInfo", "domains", "dashboardInfo"} < {each[1] for each in team.facts()}
    team.write(older)
    team.publish()
    assert team.facts() == before


def test_dry_run_and_check_write_nothing_and_only_check_fails_on_drift(team):
    team.write(model("clean"))
    assert team.publish("--dry-run")["data"]["create"]
    assert [each["code"] for each in team.publish("--check", status=1)["errors"]] == ["drift"]
    assert team.server.catalog.aspects == {}
    team.publish()
    team.publish("--check")
    team.put(job("clean"), "status", {"removed": True})
    assert keys(team.publish("--check", status=1)["data"]["update"]) == [(job("clean"), "status")]
    assert team.sent() == []


def test_lineage_that_a_person_drew_on_our_job_stays(team):
    team.write(model("clean"))
    team.publish()
    key = job("clean"), "dataJobInputOutput"
    drawn = {"destinationUrn": topic("other"), "properties": {"source": "UI"}}
    inputs = [*team.stored(*key)["inputDatasetEdges"], drawn]
    edges = {"inputDatajobEdges": [{"destinationUrn": job("other")}], "inputDatasetEdges": inputs}
    team.put(*key, team.stored(*key) | edges)
    team.publish("--check")
    team.write(model("clean", "SELECT id, n"))
    assert key in keys(team.publish()["data"]["update"])
    assert team.stored(*key)["inputDatajobEdges"] == edges["inputDatajobEdges"]
    assert drawn.items() <= team.stored(*key)["inputDatasetEdges"][1].items()


def test_a_description_and_a_domain_that_a_person_changed_are_not_retired(team):
    team.write(model("clean", description="Ours."), config={"domain": "urn:li:domain:a"})
    team.publish()
    team.put(topic("clean"), "datasetProperties", {"description": "Theirs."})
    team.put(job("clean"), "domains", {"domains": ["urn:li:domain:b"]})
    team.write(model("clean"))
    assert keys(team.publish()["data"]["retire"]) == [(FLOW, "domains")]
    assert team.stored(topic("clean"), "datasetProperties") == {"description": "Theirs."}


def test_a_job_that_was_deleted_for_good_is_not_brought_back_to_be_retired(team):
    team.write(model("clean"))
    team.publish()
    del team.server.catalog.aspects[job("clean")]
    team.write()
    assert team.publish()["data"]["retire"] == []
    assert job("clean") not in team.server.catalog.aspects


def test_what_a_file_ingested_is_adopted_without_rewriting_it(team):
    team.write(model("clean", description="Text.", tags=["pii"]))
    team.server.catalog.ingest_file(streamt_datahub.build(team.folder / "shop").proposals)
    team.publish("--check")
    team.publish()
    assert {aspect for _, aspect in team.sent()} == {"platformResourceInfo", "schemaMetadata"}
    team.write()
    assert (job("clean"), "status") in keys(team.publish("--force")["data"]["retire"])


# Several projects


@OLD_AND_NEW
def test_nothing_is_removed_that_another_project_still_wants(team, version):
    team.server.catalog.version = version
    labelled = {"raw": {"tags": ["pii"], "description": "Text."}, "config": {"descriptions": "all"}}
    team.write(**labelled)
    team.publish()
    team.write()
    team.write(name="risk", **labelled)
    team.publish()
    assert [name for name, _ in tags(team, topic("raw"))] == ["pii"]
    assert team.stored(topic("raw"), "datasetProperties")["description"] == "Text."
    team.write(name="risk")
    team.publish()
    assert tags(team, topic("raw")) == []
    assert "description" not in team.stored(topic("raw"), "datasetProperties")


def test_no_batch_changes_one_aspect_twice(team):
    for name in ("shop", "risk", "pay"):
        team.write(name=name, raw={"tags": ["pii"], "owner": name})
    team.publish()
    assert len(tags(team, topic("raw"))) == 3
    batches = [each.proposals for each in team.server.requests if each.proposals]
    assert len(batches) == 5  # The records twice, and one for each project's slots.
    for batch in batches:
        assert len({(each["entityUrn"], each["aspectName"]) for each in batch}) == len(batch)


@pytest.mark.parametrize(
    ("raw", "config"),
    [
        (lambda name: {"description": name}, {"descriptions": "all"}),
        (lambda name: {"columns": [{"name": name}]}, {"schemas": "all"}),
    ],
)
def test_two_values_for_one_place_send_nothing(team, raw, config):
    for name in ("shop", "risk"):
        team.write(name=name, raw=raw(name), config=config)
    assert [each["code"] for each in team.publish(status=1)["errors"]] == ["shared-dataset"]
    assert team.server.requests == []


def test_two_projects_with_one_catalog_id_send_nothing(team):
    team.write()
    team.write(name="copy", config={"catalog_id": "shop"})
    assert team.failure().startswith("ERROR: shared-catalog-id ")
    assert team.server.requests == []


@pytest.mark.parametrize("arguments", [[], ["risk", "--with", "shop"]])
def test_an_error_of_check_sends_nothing_and_stops_no_removal(team, arguments):
    team.write(model("clean", "SELECT email"))
    reader = model("copy", "SELECT emial")
    team.write(reader, name="risk", raw={"topic": "clean"})
    [error] = team.publish(*arguments, status=1)["errors"]
    assert (error["code"], team.server.requests) == ("missing-column", [])
    assert "risk" in error["message"]
    team.publish(*arguments, "--remove")


def test_a_neighbours_error_stops_nothing(team):
    team.write(model("clean", "SELECT email"))
    team.write(model("copy", "SELECT emial"), name="risk", raw={"topic": "clean"})
    team.publish("shop", "--with", ".")


def test_a_urn_that_the_server_refuses_is_named_and_nothing_is_written(team):
    team.write(model("字" * 60))
    result = team.publish(status=1)
    assert "long-urn" in [each["code"] for each in result["warnings"]]
    assert ([each["code"] for each in result["errors"]], team.sent()) == (["refused"], [])


def test_a_project_needs_its_settings(team):
    team.write()
    (team.folder / "shop/datahub.yml").unlink()
    assert "datahub.yml" in team.failure()
    assert team.server.requests == []


def test_neighbours_give_columns_and_are_not_published(team):
    team.write(model("clean", "SELECT id, n"))
    team.write(model("copy", "SELECT *"), name="risk", raw={"topic": "clean"})
    team.publish("risk", "--with", "shop")
    copy = job("copy", FLOW.replace("shop", "risk"))
    assert len(team.stored(copy, "dataJobInputOutput")["fineGrainedLineages"]) == 2
    assert FLOW not in team.server.catalog.aspects


# Removing


@OLD_AND_NEW
@pytest.mark.parametrize("which", [["shop"], ["--catalog-id=shop", "--fabric=PROD"]])
def test_remove_retires_a_project_whole_and_needs_no_force(team, version, which):
    team.server.catalog.version = version
    team.write(*(model(f"m{n}", tags=["pii"], description="Text.") for n in range(4)))
    team.publish()
    team.publish("--remove", *which)
    left = {aspect for _, aspect, _, _ in team.facts()}
    assert left == NEVER_RETIRED
    team.publish("--remove", *which)
    assert team.sent() == []


def test_remove_needs_no_record_if_it_has_the_folder(team):
    team.write(model("clean", tags=["pii"]))
    team.publish("--remove")
    assert team.sent() == []
    team.server.catalog.ingest_file(streamt_datahub.build(team.folder / "shop").proposals)
    line = team.failure("--remove", "--catalog-id=shop", "--fabric=PROD")
    assert line.startswith(f"ERROR: no-record {FLOW}: ")
    team.publish("--remove")
    assert (team.stored(job("clean"), "status"), tags(team, topic("clean"))) == (
        {"removed": True},
        [],
    )


@pytest.mark.parametrize(
    ("old", "new", "status"), [(3, 1, 0), (1, 0, 1), (4, 2, 0), (4, 1, 1), (5, 2, 1)]
)
def test_retiring_all_jobs_or_more_than_half_of_four_needs_force(team, old, new, status):
    team.write(*(model(f"m{n}") for n in range(old)))
    team.publish()
    team.write(*(model(f"m{n}") for n in range(new)))
    expected = ["too-much-retired"] * status
    assert codes(team.publish("--dry-run")) == expected
    result = team.publish(status=status)
    assert [each["code"] for each in result["errors"]] == expected
    assert (len(result["data"]["retire"]), bool(team.sent())) == (old - new, not status)
    team.publish("--force")
    team.publish("--check")


@pytest.mark.parametrize(
    "arguments",
    [
        "--dry-run --check",
        "--catalog-id=a --fabric=PROD",
        "--remove --catalog-id=a",
        "--remove --fabric=PROD",
        "--remove --catalog-id=a --fabric=PROD --env=dev",
        "--server-version=latest",
        "--remove --catalog-id=a --fabric=PROD shop",
    ],
)
def test_wrong_usage(team, arguments):
    team.write()
    assert (team.run(*arguments.split()).status, team.server.requests) == (2, [])


# Versions


@pytest.mark.parametrize(
    ("version", "is_cloud", "source"),
    [
        ("v0.15.0rc20", False, ""),
        ("v1.2.0.1", False, ""),
        ("v1.3.0", False, FLOW),
        ("1.10.0", False, FLOW),
        ("v2.0.0", False, FLOW),
        ("v0.3.12-acryl", True, FLOW),
    ],
)
def test_the_version_chooses_slots_or_plain_patches(team, version, is_cloud, source):
    team.server.catalog.version, team.server.catalog.is_cloud = version, is_cloud
    team.write(raw={"tags": ["pii"]})
    assert team.publish()["data"]["server_version"] == version
    assert tags(team, topic("raw")) == [("pii", source)]


@pytest.mark.parametrize("version", ["v0.14.1", "v0.9.6", "null", "1a2b3c4"])
def test_an_older_or_unknown_version_is_refused_before_any_write(team, version):
    team.server.catalog.version = version
    team.write()
    assert team.failure().startswith("ERROR: old-server DATAHUB_GMS_URL: ")
    assert [each.path for each in team.server.requests] == ["/config"]


@pytest.mark.parametrize(("stated", "source"), [("1.2", ""), ("v1.3.0", FLOW)])
def test_a_version_can_be_stated_for_a_server_that_has_none(team, stated, source):
    config = team.server.catalog.config() | {"versions": {"acryldata/datahub": {"version": None}}}
    team.server.intercept = lambda request: Reply(200, config) if not request.body else None
    team.write(raw={"tags": ["pii"]})
    assert "--server-version" in team.failure()
    assert "0.15 or later" in team.failure("--server-version=0.14")
    team.publish(f"--server-version={stated}")
    assert tags(team, topic("raw")) == [("pii", source)]


@pytest.mark.parametrize("later", ["v1.2.0", "v1.3.0"])
def test_only_the_entries_that_we_added_are_removed_also_after_an_upgrade(team, later):
    team.server.catalog.version = "v1.0.0"
    team.put(topic("raw"), "globalTags", {"tags": [PII]})
    team.write(raw={"tags": ["pii", "gold"]})
    team.publish()
    assert tags(team, topic("raw")) == [("gold", ""), ("pii", "")]
    team.server.catalog.version = later
    team.write()
    team.publish()
    assert tags(team, topic("raw")) == [("pii", "")]


def test_an_upgrade_moves_our_entries_into_slots_and_merges_nobodys(team):
    team.server.catalog.version = "v1.2.0"
    team.write(raw={"tags": ["gold"], "owner": "pay"})
    team.publish()
    team.server.catalog.version = "v1.3.0"
    theirs = {**GOLD, "attribution": {"actor": ANN, "source": "urn:li:dataHubAction:x", "time": 1}}
    team.put(topic("raw"), "globalTags", {"tags": [GOLD, theirs]})
    owners = team.stored(topic("raw"), "ownership")["owners"]
    team.put(topic("raw"), "ownership", {"owners": owners + ROLES})
    team.publish()
    assert tags(team, topic("raw")) == [("gold", FLOW), ("gold", "urn:li:dataHubAction:x")]
    *others, ours = team.stored(topic("raw"), "ownership")["owners"]
    assert (others, ours["attribution"]["source"]) == (ROLES, FLOW)


def test_a_plain_entry_that_a_person_added_again_is_theirs(team):
    team.server.catalog.version = "v1.0.0"
    team.write(raw={"owner": "pay"})
    team.publish()
    [owner] = team.stored(topic("raw"), "ownership")["owners"]
    team.put(topic("raw"), "ownership", {"owners": [{**owner, "source": {"type": "MANUAL"}}]})
    team.write()
    assert team.publish()["data"]["retire"] == []


def test_a_plain_patch_that_would_merge_entries_is_left_out_and_remembered(team):
    team.server.catalog.version = "v1.2.0"
    team.write(raw={"owner": "pay"})
    team.publish()
    ours = team.stored(topic("raw"), "ownership")["owners"]
    team.put(topic("raw"), "ownership", {"owners": ours + ROLES})
    team.write(raw={"owner": "risk"})
    [warning] = team.publish()["warnings"]
    assert (warning["code"], warning["location"]) == ("patch-left-out", topic("raw"))
    assert team.stored(topic("raw"), "ownership")["owners"] == ours + ROLES
    assert team.run().stdout.endswith(b"; 1 left out.\n")
    team.put(topic("raw"), "ownership", {"owners": ours})
    team.publish()
    [owner] = team.stored(topic("raw"), "ownership")["owners"]
    assert owner["owner"] == "urn:li:corpGroup:risk"


def test_before_slots_the_next_publish_puts_back_what_another_project_took_off(team):
    team.server.catalog.version = "v1.2.0"
    for name in ("shop", "risk"):
        team.write(name=name, raw={"tags": ["pii"]})
        team.publish(name)
    team.publish("shop", "--remove")
    assert tags(team, topic("raw")) == []
    team.publish("risk")
    assert tags(team, topic("raw")) == [("pii", "")]


@posix_only
def test_progress_is_shown_on_a_terminal_and_erased(team):
    import pty

    team.write(model("clean"))
    team.server.intercept = lambda request: time.sleep(0.6) if request.proposals else None
    ours, theirs = pty.openpty()
    command = [*STREAMT, "datahub", "publish", "--output=json"]
    options = {"cwd": team.folder, "env": team.environment, "stdout": subprocess.PIPE}
    done = subprocess.run(command, stderr=theirs, check=True, timeout=300, **options)
    shown = os.read(ours, 2**16)
    os.close(ours)
    os.close(theirs)
    assert (b"\rSending: 0 of 1 proposals" in shown, shown[-2:]) == (True, b" \r")
    assert b"\r" not in done.stdout


def test_the_manual_lists_every_error_code():
    errors = [*get_args(PublishCode), "drift", "interrupted"]
    assert [code for code in (*errors, *WARNINGS) if f"`{code}`" not in MANUAL] == []

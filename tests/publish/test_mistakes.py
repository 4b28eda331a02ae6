"""What a hurried operator does takes nothing from the catalog."""

import shutil

import pytest
import yaml

import streamt_datahub
from streamt_datahub.publish import doubts
from tests.publish.mistakes import losses_after_mistakes, lost
from tests.publish.support import FLOW, codes, job, model, topic
from tests.support import CORPUS

OLD_AND_NEW = pytest.mark.parametrize("version", ["v1.0.0", "v1.7.0"])
EMAIL = {"columns": [{"name": "id"}, {"name": "email", "classification": "sensitive"}]}
TABLE = "urn:li:dataset:(urn:li:dataPlatform:postgres,crm.public.copy,PROD)"
PLATFORMS = {"platforms": {"postgres": {}}}


def sink(url="jdbc:postgresql://db/crm"):
    config = {"connector": "jdbc-sink", "config": {"connection.url": url}}
    return {"name": "load", "from": "copy", "sink": config}


@pytest.fixture
def teams(team):
    """`shop` classifies a column, which `risk` copies into a table. Nothing is published yet."""
    team.write(model("clean", "SELECT id, email"), raw=EMAIL)
    reader = model("copy", "SELECT *"), sink()
    team.write(*reader, name="risk", raw={"topic": "clean"}, config=PLATFORMS)
    return team


def edit(team, project, old, new):
    file = team.folder / project / "stream_project.yml"
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


# What is no longer known


@OLD_AND_NEW
def test_one_project_alone_keeps_what_its_neighbour_gave_it(teams, version):
    teams.server.catalog.version = version
    teams.publish()
    before = teams.facts()
    assert teams.tags(TABLE) == ["sensitive"]
    for _ in range(2):
        warnings = teams.publish("risk")["warnings"]
        assert lost(before, teams.facts()) == []
    kept = [each["message"] for each in warnings if each["location"] == TABLE]
    assert any("class 'sensitive'" in each and "'shop'" in each for each in kept)
    teams.publish("risk", "--check")
    teams.publish("risk", "--drop-unknown")
    assert (teams.tags(TABLE), teams.tags(topic("clean"))) == ([], ["sensitive"])
    assert "not-known" not in codes(teams.publish("risk"))
    teams.publish()
    assert teams.facts() == before


def test_a_project_two_steps_upstream_is_missed_too(teams):
    teams.write(model("last", "SELECT email"), name="pay", raw={"topic": "copy"})
    teams.publish()
    teams.publish("pay", "--with", "risk")
    assert teams.tags(topic("last")) == ["sensitive"]


def test_a_reader_that_classifies_our_topic_is_missed_too(team):
    team.write(model("clean", "SELECT id, email"), model("more", "SELECT email"))
    team.write(name="risk", raw=EMAIL)
    team.publish()
    team.publish("shop")
    assert team.tags(topic("more")) == ["sensitive"]


@pytest.mark.parametrize("arguments", [["."], ["risk", "--with", "shop"]])
def test_a_class_that_is_known_to_be_gone_is_removed(teams, arguments):
    teams.publish()
    teams.publish("risk")
    edit(teams, "shop", "classification: sensitive", "description: Gone.")
    assert "not-known" not in codes(teams.publish(*arguments))
    assert teams.tags(TABLE) == []


def test_a_writer_alone_removes_its_own_class(teams):
    teams.publish()
    edit(teams, "shop", "SELECT id, email", "SELECT id")
    assert codes(teams.publish("shop")) == []
    [tag] = teams.stored(topic("clean"), "globalTags")["tags"]
    assert tag["attribution"]["source"] == FLOW.replace("shop", "risk")


@OLD_AND_NEW
@pytest.mark.parametrize("arguments", [["."], ["risk", "--with", "shop"]])
def test_sql_that_cannot_be_followed_keeps_classes_columns_and_edges(teams, version, arguments):
    teams.server.catalog.version = version
    teams.publish()
    before = teams.facts()
    edit(teams, "shop", "SELECT id, email", "EXPLAIN SELECT id, email")
    assert "not-known" in codes(teams.publish(*arguments))
    assert lost(before, teams.facts()) == []


def test_a_sink_whose_destination_is_no_longer_known_keeps_its_table(teams):
    teams.publish()
    before = teams.facts()
    edit(teams, "risk", "jdbc:postgresql://db/crm", "${CRM_URL}")
    for _ in range(2):
        assert "not-known" in codes(teams.publish())
        assert lost(before, teams.facts()) == []
    teams.publish("--drop-unknown")
    assert teams.tags(TABLE) == []


def test_a_doubled_comma_in_any_model_of_the_example_loses_nothing(team):
    shutil.copytree(CORPUS.parent / "examples/shop", team.folder, dirs_exist_ok=True)
    team.publish()
    before, slips = team.facts(), 0
    for file in sorted(team.folder.glob("*/stream_project.yml")):
        project = yaml.safe_load(original := file.read_bytes())
        for each in (each for each in project["models"] if "sql" in each):
            sql = each["sql"]
            for each["sql"] in (sql.replace(",", ",,", 1), f"EXPLAIN {sql}"):
                file.write_text(yaml.safe_dump(project), encoding="utf-8")
                team.run()
                assert lost(before, team.facts()) == []
                slips += 1
            each["sql"] = sql
        file.write_bytes(original)
    team.publish()
    assert (team.facts(), slips >= 8) == (before, True)


def test_before_slots_a_tag_stays_while_a_project_that_was_published_with_ours_has_it(team):
    team.server.catalog.version = "v1.2.0"
    for name in ("shop", "risk"):
        team.write(name=name, raw={"tags": ["pii"]})
    team.publish()
    team.publish("shop", "--remove")
    assert team.tags(topic("raw")) == ["pii"]
    team.publish("risk", "--remove")
    assert team.tags(topic("raw")) == []


# Environments


@pytest.mark.parametrize("arguments", [["risk"], ["."], [".", "--remove"], [".", "--check"]])
@pytest.mark.parametrize(("options", "variable"), [(["-e", "dev"], None), ([], "dev")])
def test_a_project_that_lacks_the_environment_is_refused(teams, arguments, options, variable):
    teams.write(config={"environments": {"dev": {"fabric": "DEV"}}})
    [error] = teams.publish(*arguments, *options, status=1, STREAMT_ENV=variable)["errors"]
    assert (error["code"], teams.server.requests) == ("no-environment", [])
    assert "'risk'" in error["message"]
    teams.publish("shop", "--with", ".", *options, STREAMT_ENV=variable)


# A copied datahub.yml


@pytest.mark.parametrize(
    ("models", "arguments"),
    [
        ([model("other")], []),
        ([model("clean", "SELECT id, n"), model("other")], []),
        ([model("other")], ["--remove"]),
    ],
)
def test_another_project_with_our_catalog_id_needs_force(team, models, arguments):
    team.write(model("clean"))
    team.publish()
    team.write(*models, name="copy", config={"catalog_id": "shop"})
    [error] = team.publish("copy", *arguments, status=1)["errors"]
    assert (error["code"], error["location"], team.sent()) == ("other-project", FLOW, [])
    team.publish("copy", *arguments, "--force")


def test_a_copy_with_our_name_too_needs_force_however_few_jobs_we_have(team):
    team.write(model("clean"))
    team.publish()
    team.write(model("other"))
    assert codes(team.publish(status=1), "errors") == ["too-much-retired"]


def test_renaming_the_project_or_its_only_job_needs_no_force(team):
    team.write(model("clean"))
    team.publish()
    team.write(model("tidy", topic={"name": "clean"}))
    team.publish()
    assert team.stored(job("clean"), "status") == {"removed": True}
    edit(team, "shop", "name: shop", "name: store")
    team.publish()


# Descriptions


@pytest.mark.parametrize("theirs", ["Theirs.", "Ours."])
def test_anothers_description_is_neither_replaced_nor_retired(team, theirs):
    team.put(topic("clean"), "datasetProperties", {"description": theirs, "customProperties": {}})
    team.write(model("clean", description="Ours.", contract={}))
    assert codes(team.publish()) == ["others-description"] * (theirs != "Ours.")
    team.publish("--check")
    team.publish("--remove")
    assert team.stored(topic("clean"), "datasetProperties")["description"] == theirs


def test_a_set_descriptions_replaces_anothers_and_the_plan_quotes_it(team):
    team.put(topic("clean"), "datasetProperties", {"description": "Old.", "customProperties": {}})
    team.write(model("clean", description="Ours."), config={"descriptions": "models"})
    assert b"~ description 'Ours.' (was 'Old.')" in team.run().stdout
    assert team.stored(topic("clean"), "datasetProperties")["description"] == "Ours."


def test_the_description_that_a_file_wrote_is_ours(team):
    team.write(model("clean", description="Old."))
    team.server.catalog.ingest_file(streamt_datahub.build(team.folder / "shop").proposals)
    team.write(model("clean", description="New."))
    assert codes(team.publish()) == []
    assert team.stored(topic("clean"), "datasetProperties")["description"] == "New."


# Seeded histories of mistakes


@pytest.mark.parametrize("seed", range(6))
def test_a_history_of_mistakes_loses_nothing(team, seed):
    assert losses_after_mistakes(team, seed) == []


def test_without_doubts_those_histories_lose_something(team, monkeypatch):
    monkeypatch.setattr(doubts.Workspace, "doubts", lambda *_: {})
    assert losses_after_mistakes(team, 1)

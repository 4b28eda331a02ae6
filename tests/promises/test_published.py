"""What version 0.2.0 published, with its records, on a server before slots and on one with them."""

import json
import shutil

import pytest
import yaml

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from tests.promises.interface import STORED
from tests.publish.support import TOKEN, Team, codes, job, topic

FOLDER = STORED / "published-together"
TABLE = "urn:li:dataset:(urn:li:dataPlatform:postgres,crm.public.clean,PROD)"


@pytest.fixture(params=["v1.0.0", "v1.7.0"])
def team(tmp_path, request):
    catalog = Catalog(request.param)
    catalog.aspects = json.loads((FOLDER / f"server-{request.param}.json").read_bytes())
    with serving(catalog, TOKEN) as stand_in:
        team = Team(tmp_path, stand_in)
        shutil.copytree(FOLDER, team.folder, dirs_exist_ok=True)
        yield team


def test_a_stored_record_retires_what_it_lists_and_updates_what_it_wrote(team):
    team.publish("--check")
    file = team.folder / "shop/stream_project.yml"
    project = yaml.safe_load(file.read_bytes())
    project["models"] = [project["models"][0] | {"description": "New."}]
    file.write_text(yaml.safe_dump(project), encoding="utf-8")
    assert team.tags(topic("old")) == ["gold"]
    assert codes(team.publish()) == []
    assert team.stored(job("old"), "status") == {"removed": True}
    assert {aspect for urn, aspect, *_ in team.facts() if urn == topic("old")} == {
        "dataPlatformInstance",
        "datasetKey",
    }
    assert team.stored(topic("clean"), "datasetProperties")["description"] == "New."


def test_a_stored_record_names_no_neighbour_and_its_project_alone_keeps_its_classes(team):
    for _ in range(2):
        assert "not-known" in codes(team.publish("risk"))
        assert team.tags(TABLE) == ["sensitive"]

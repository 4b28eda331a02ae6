"""`diff --base`, through the command line, in real repositories."""

import json
import shutil
import subprocess

import pytest

from tests.review.builds import model
from tests.review.folders import found, lay_out, source
from tests.review.support import Desk, codes

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

RAW = source("raw", "id INT, mail STRING")
WRITER, READER = "bestellübersicht", "order desk"
PROJECTS = {
    WRITER: [RAW, model("clean", "SELECT id, mail FROM <raw>")],
    READER: [source("clean"), model("out", "SELECT mail FROM <clean>")],
}
NO_MAIL = PROJECTS | {WRITER: [RAW, model("clean", "SELECT id FROM <raw>")]}
BREAK = [("out", "missing-column", ["mail"])], []


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def commit(folder, projects, **settings):
    lay_out(folder, projects, **settings)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")


def review(folder, *words):
    return Desk(folder).envelope("diff", "--base", "main", "--fail-on", "breaking", *words)


@pytest.fixture
def folder(tmp_path):
    """The projects' folder, inside a repository that is on a new branch."""
    git(tmp_path, "init", "--initial-branch", "main", "repo")
    commit(tmp_path / "repo/data platform", PROJECTS)
    git(tmp_path / "repo", "checkout", "-b", "change")
    return tmp_path / "repo/data platform"


def test_uncommitted_edits_are_reviewed_from_any_folder_and_left_alone(folder):
    lay_out(folder, NO_MAIL)
    status = git(folder, "status", "--porcelain")
    for where, words, path in [
        (folder, [], READER),
        (folder.parent, [], f"data platform/{READER}"),
        (folder.parent, ["data platform"], f"data platform/{READER}"),
        (folder / WRITER, [".", ".."], f"../{READER}"),
    ]:
        result = review(where, *words)
        assert (result["exit"], found(result), result["warnings"]) == (1, BREAK, [])
        assert result["data"]["breaks"][0]["file"] == f"{path}/stream_project.yml"
    assert git(folder, "status", "--porcelain") == status


def test_what_main_did_since_is_no_part_of_the_change(folder):
    git(folder, "checkout", "main")
    commit(folder, NO_MAIL)
    git(folder, "checkout", "change")
    assert review(folder)["data"]["text"] == "No change in 2 projects\n"


def test_a_renamed_folder_is_no_change(folder):
    git(folder, "mv", WRITER, "orders")
    assert review(folder)["data"]["different"] is False


def test_a_new_project_is_checked(folder):
    commit(
        folder, PROJECTS | {"new": [source("clean"), model("late", "SELECT phone FROM <clean>")]}
    )
    result = review(folder)
    assert found(result) == ([("late", "missing-column", ["phone"])], [])
    assert "project 'new' is new, with 1 job" in result["data"]["text"]
    assert found(review(folder, "new", ".")) == found(result)


def test_a_deleted_project_breaks_its_readers_and_can_be_removed(folder):
    commit(folder, PROJECTS, **{WRITER: {"catalog_id": "order lines"}})
    git(folder, "branch", "--force", "main")
    commit(folder, {READER: PROJECTS[READER]})
    result = review(folder)
    assert found(result) == ([("out", "no-writer", [])], [])
    assert "publish --remove --catalog-id 'order lines' --fabric PROD" in result["data"]["text"]


def test_the_last_project_can_be_deleted(folder):
    commit(folder, {})
    result = review(folder.parent)
    assert (result["exit"], result["data"]["text"].count(" is gone")) == (0, 2)


def test_a_base_that_does_not_build_is_reported_and_hides_no_fault(folder):
    commit(folder, PROJECTS | {WRITER: [model("clean", "SELECT 1 FROM {{ ref('none') }}")]})
    git(folder, "branch", "--force", "main")
    commit(folder, NO_MAIL)
    result = review(folder)
    assert (found(result), codes(result["warnings"])) == (BREAK, ["invalid-project"])
    assert "streamt-base" not in json.dumps(result)
    commit(folder, PROJECTS)
    result = review(folder)
    assert (result["exit"], len(result["data"]["limits"])) == (0, 1)
    assert result["data"]["text"].startswith("No break is found in 2 projects, but not everything")


def test_a_shallow_clone_is_told_how_to_fetch(folder, tmp_path):
    commit(folder, NO_MAIL)
    git(tmp_path, "clone", "--depth", "1", "--no-single-branch", folder.parent.as_uri(), "clone")
    result = Desk(tmp_path / "clone").envelope("diff", "--base", "origin/main")
    assert (result["exit"], codes(result["errors"])) == (2, ["no-base"])
    assert "fetch-depth: 0" in result["errors"][0]["message"]

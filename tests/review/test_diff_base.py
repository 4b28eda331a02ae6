"""`diff --base`, through the command line, in real repositories."""

import json
from pathlib import Path

import pytest

from streamt_datahub import ExportError
from streamt_datahub.workspace.sides import open_sides
from tests.review.builds import model
from tests.review.folders import found, lay_out, source
from tests.review.repositories import (
    BREAK,
    NO_MAIL,
    PROJECTS,
    READER,
    WRITER,
    commit,
    git,
    needs_git,
    review,
    start_change,
)
from tests.review.support import Desk, codes

pytestmark = needs_git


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
        folder,
        PROJECTS
        | {"new": [source("clean", "phone STRING"), model("late", "SELECT phone FROM <clean>")]},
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


def refusal(folder, *words, base="main"):
    result = review(folder, *words, base=base)
    assert (result["exit"], codes(result["errors"])) == (2, ["no-base"])
    return result["errors"][0]["message"]


@pytest.mark.parametrize("ref", ["mian", "--all", "", "main:data platform"])
def test_an_unknown_ref_is_named(folder, ref):
    assert "Git knows no commit" in refusal(folder, base=ref)


def test_an_unrelated_history_is_named(folder):
    git(folder, "checkout", "--orphan", "other")
    commit(folder, NO_MAIL)
    assert "no common history" in refusal(folder)


def test_no_repository_and_no_git_are_told_apart(tmp_path, monkeypatch):
    for variable, value, message in [
        ("GIT_CEILING_DIRECTORIES", tmp_path.parent, "no Git working tree"),
        ("PATH", tmp_path, "cannot run git"),
    ]:
        monkeypatch.setenv(variable, str(value))
        with pytest.raises(ExportError, match=message), open_sides([str(tmp_path)], "main", None):
            pass


def test_the_repository_stays_as_it_is_and_the_copy_is_removed(folder):
    def contents():
        return {path: path.read_bytes() for path in folder.parent.rglob("*") if path.is_file()}

    lay_out(folder, NO_MAIL)
    before = contents()
    with open_sides([str(folder)], "main", None) as sides:
        assert "mail FROM" in Path(sides.old.folders[0], WRITER, "stream_project.yml").read_text()
    assert not Path(sides.old.top).exists()
    assert contents() == before


def test_the_base_has_the_review_file_above_a_folder_that_moved(folder):
    for each in folder, folder.parent:
        (each / "streamt-review.yml").write_text("ignore: []")
    start_change(folder.parent)
    git(folder.parent, "mv", folder.name, "streams")
    with open_sides([str(folder.parent / "streams")], "main", None) as sides:
        project = Path(sides.old.folders[-1])
        assert project.parent.parent == Path(sides.old.top)
        assert all((each / "streamt-review.yml").is_file() for each in project.parents[:2])

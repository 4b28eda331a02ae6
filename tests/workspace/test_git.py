"""The copy of a folder at its merge base, from real repositories."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from streamt_datahub import ExportError
from streamt_datahub.workspace.git import base_of
from tests.support import posix_only

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "change")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    folder.mkdir()
    git(folder, "init", "-b", "main")
    commit(folder, {"order désk/a.yml": "base", "avro/t.avsc": "schema"})
    git(folder, "branch", "work")
    commit(folder, {"order désk/a.yml": "later on main"})
    git(folder, "checkout", "work")
    commit(folder, {"order désk/a.yml": "work", "new/b.yml": "new"})
    return folder


def test_the_copy_is_of_the_merge_base_and_the_repository_stays(repository):
    (repository / "order désk/a.yml").write_text("uncommitted")
    before = contents(repository)
    with base_of(str(repository / "order désk"), "main") as base:
        assert Path(base, "a.yml").read_text() == "base"
        assert Path(base, "../avro/t.avsc").read_text() == "schema"
    assert contents(repository) == before
    assert not os.path.exists(base)


def test_a_folder_that_is_new_was_empty(repository):
    with base_of(str(repository / "new"), "main") as base:
        assert os.listdir(base) == []


@posix_only
def test_a_link_stays_a_link(repository):
    (repository / "new/avro").symlink_to("../avro")
    commit(repository, {})
    with base_of(str(repository / "new"), "HEAD") as base:
        assert Path(base, "avro/t.avsc").read_text() == "schema"


def refusal(folder, ref):
    with pytest.raises(ExportError) as caught, base_of(str(folder), ref):
        pass
    assert caught.value.code == "no-base"
    return caught.value.message


@pytest.mark.parametrize("ref", ["mian", "--all", "", "main:avro"])
def test_an_unknown_ref_is_named(repository, ref):
    assert "Git knows no commit" in refusal(repository, ref)


def test_a_shallow_clone_gets_its_fix(repository, tmp_path):
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", repository.as_uri(), "shallow")
    assert "fetch-depth: 0" in refusal(tmp_path / "shallow", "origin/main")


def test_an_unrelated_history_is_named(repository):
    git(repository, "checkout", "--orphan", "other")
    commit(repository, {})
    assert "no common history" in refusal(repository, "main")


def test_no_repository_and_no_git_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "no Git working tree" in refusal(tmp_path, "main")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "cannot run git" in refusal(tmp_path, "main")

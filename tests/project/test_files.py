"""What a case's folder cannot hold: links, pipes, sizes, unreadable files."""

import errno
import os
from pathlib import Path

import pytest

from streamt_datahub import ExportError
from streamt_datahub.documents import content
from streamt_datahub.documents.content import FILE_BYTES, Budget
from tests.support import HEADER, SHOP, aspects, exported, posix_only, refusal, write

MODEL = "models: [{name: inbox}]\n"
USES_MACRO = HEADER + "models: [{name: x, macro: m}]"


def read(path, budget=None):
    return content.read_utf8(path, "a.yml", "models", budget or Budget())


def test_a_file_may_have_64_mib_and_no_more(tmp_path):
    path = tmp_path / "a.yml"
    path.write_bytes(b"#" * FILE_BYTES)
    assert len(read(path)) == 64 * 1024 * 1024
    os.truncate(path, FILE_BYTES + 1)
    with pytest.raises(ExportError, match="models: a file is larger than 64 MiB"):
        read(path)


def test_a_file_that_outgrows_its_stated_size_is_read_whole_or_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.yml"
    path.write_bytes(b"a")
    stale = path.stat()
    monkeypatch.setattr(Path, "stat", lambda _, **__: stale)
    monkeypatch.setattr(content, "FILE_BYTES", 8)
    path.write_bytes(b"12345678")
    assert read(path) == b"12345678"
    path.write_bytes(b"123456789")
    with pytest.raises(ExportError, match="is larger than"):
        read(path)


def test_files_count_towards_the_projects_size(tmp_path):
    path, budget = write(tmp_path, "12345") / "stream_project.yml", Budget(10)
    assert read(path, budget) == read(path, budget) == b"12345"
    with pytest.raises(ExportError, match="models: the project is larger than 256 MiB") as caught:
        read(path, budget)
    assert caught.value._places == (("a.yml", 0, 0),)


@posix_only
@pytest.mark.parametrize(
    ("name", "location"),
    [
        ("models/a.yml", "models"),
        ("environments/a.yml", "env"),
        ("macros/m.sql.j2", "models/x/macro"),
    ],
)
def test_a_pipe_is_refused_without_being_opened(tmp_path, name, location):
    write(tmp_path, USES_MACRO, {"macros/m.sql.j2": "", name: ""})
    (tmp_path / name).unlink()
    os.mkfifo(tmp_path / name)
    error = refusal(tmp_path, env="a" if location == "env" else None)
    assert (error.location, error._places[0].file) == (location, name)
    assert "must be a regular file" in error.message


@posix_only
def test_what_is_no_part_of_a_project_is_never_opened(tmp_path):
    write(tmp_path, SHOP, {"environments/prod.yml": ""})
    for name in (
        ".env",
        "tests/a.yml",
        "models/.#a.yml",
        "macros/m.sql.j2",
        "environments/dev.yml",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        os.mkfifo(tmp_path / name)
    assert exported(tmp_path, env="prod").warnings == []


@posix_only
def test_a_linked_file_is_read_and_a_broken_link_is_refused(tmp_path):
    write(tmp_path, HEADER, {"common/a.yml": MODEL, "models/.keep": ""})
    (tmp_path / "models/a.yml").symlink_to("../common/a.yml")
    assert aspects(exported(tmp_path), "datasetProperties")[0]["name"] == "inbox"
    (tmp_path / "common/a.yml").unlink()
    error = refusal(tmp_path)
    assert (error.location, error._places[0].file) == ("models", "models/a.yml")
    assert error.message.startswith("a file cannot be read: no such file or directory")


@posix_only
def test_a_link_cannot_lead_a_macro_out_of_its_folder(tmp_path):
    write(tmp_path, USES_MACRO, {"secret": "", "macros/.keep": ""})
    (tmp_path / "macros/m.sql.j2").symlink_to("../secret")
    assert "leads out of the macros folder" in refusal(tmp_path).message


@pytest.mark.parametrize(("name", "location"), [("models", "models"), ("environments", "env")])
def test_a_file_in_a_folders_place_is_refused(tmp_path, name, location):
    # Git on Windows checks a link out as such a file, and ignoring it would shrink the export.
    error = refusal(write(tmp_path, HEADER, {name: "../common-models"}))
    assert (error.location, error._places[0].file) == (location, name)
    assert f"cannot open the {name} folder" in error.message


def test_an_unreadable_file_is_refused_without_its_path(tmp_path, monkeypatch):
    def deny(path, _):
        raise PermissionError(errno.EACCES, "denied", str(path))

    write(tmp_path, HEADER)
    monkeypatch.setattr(os, "open", deny)
    assert refusal(tmp_path).message == (
        "a file cannot be read: permission denied (--verbose names the file)"
    )


def test_an_unreadable_macros_folder_is_the_stated_cause(tmp_path, monkeypatch):
    def deny(path, real=os.lstat, **options):
        if str(path).endswith(".j2"):
            raise PermissionError(errno.EACCES, "denied")
        return real(path, **options)

    write(tmp_path, USES_MACRO, {"macros/m.sql.j2": "SELECT 1"})
    monkeypatch.setattr(os, "lstat", deny)
    assert refusal(tmp_path).message.startswith("cannot open the macros folder: permission denied")


@posix_only
def test_a_deleted_working_folder_is_the_stated_cause(tmp_path, monkeypatch):
    write(tmp_path, USES_MACRO, {"macros/m.sql.j2": "SELECT 1"})
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "the current folder has been deleted" in refusal("..").message


@posix_only
def test_a_link_cannot_lead_an_include_out_of_the_folder(tmp_path):
    write(tmp_path, USES_MACRO, {"secret": "", "macros/m.sql.j2": "{% include 'link' %}"})
    (tmp_path / "macros/link").symlink_to("../secret")
    assert "a template that 'm' uses leads out of the macros folder" in refusal(tmp_path).message


def test_a_path_that_no_system_allows_is_refused():
    error = refusal("a\0b")
    assert (error.location, "path is not valid" in error.message) == ("project_dir", True)


def test_each_cause_of_skipping_is_reported_once_with_its_files(tmp_path):
    skipped = ("models/b/c/d.yml", "models/b/e/f.YAML", "models/g.YML", "models/h.SQL")
    unremarkable = ("models/a/._x.yml", "models/a/README.md", "models/notes.txt", "Exposures")
    files = dict.fromkeys([*skipped, *unremarkable, "Sources/a.yml", "docs/a.yml"], MODEL)
    warnings = exported(write(tmp_path, HEADER, files)).warnings
    assert [
        (each.location, [place.file for place in each._places], each.message[:12])
        for each in warnings
    ] == [
        ("models", ["models/h.SQL"], ".sql files a"),
        ("models", ["models/b/c/d.yml", "models/b/e/f.YAML"], "YAML files i"),
        ("models", ["models/g.YML"], "files whose "),
        ("sources", ["Sources"], "a folder wit"),
    ]


def test_a_projects_folder_may_have_any_name(tmp_path):
    odd = write(tmp_path / "mes données [1] 注文", HEADER, {"models/é à.yml": MODEL})
    assert exported(odd) == exported(write(tmp_path / "plain", HEADER + MODEL))

"""No command replaces a file that people write for a project, whichever project that is."""

import json

import pytest

from tests.support import CONFIG, EXPORT, PAYMENTS, SHOP, posix_only, streamt, write

OTHERS_FILES = {
    "datahub.yml": CONFIG,
    "models/a.yml": "models: []",
    "sources/a.yaml": "sources: []",
    "exposures/a.yml": "exposures: []",
    "environments/prod.yml": "runtime: {}",
    "tests/a.yml": "tests: []",
    "macros/m.sql.j2": "SELECT 1",
    "macros/parts/columns.sql": "id",
    "../schemas/orders-value.avsc": '"string"',
    "../settings/datahub.yml": CONFIG,
}
WRITERS = {
    "export": [*EXPORT, "-p", "own"],
    "build": ["datahub", "build", "-p", "own"],
    "select": ["datahub", "select", str(PAYMENTS / "expected.json"), "--jobs-only"],
    "retire": ["datahub", "retire", "none.json", "built.json"],
}
every_writer = pytest.mark.parametrize("writer", WRITERS)


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "own", SHOP, {"datahub.yml": CONFIG})
    write(tmp_path / "other", SHOP, OTHERS_FILES)
    (tmp_path / "none.json").write_text("[]")
    assert streamt(tmp_path, *WRITERS["build"], "--output-file", "built.json").status == 0
    return tmp_path


def assert_refused(folder, writer, output):
    before = (folder / output).read_bytes()
    outcome = streamt(folder, *WRITERS[writer], "--output-file", output)
    assert b"output_file: this would replace a file of the project" in outcome.stderr, output
    assert outcome.status == (1 if writer in ("export", "build") else 2)
    assert (folder / output).read_bytes() == before


@every_writer
def test_a_file_of_another_project_is_refused(folder, writer):
    for name in "stream_project.yml", *OTHERS_FILES:
        assert_refused(folder, writer, f"other/{name}")


@posix_only
@every_writer
def test_a_link_to_one_is_refused(folder, writer):
    (folder / "shared.txt").write_text("models: []")
    (folder / "other/models/linked.yml").symlink_to("../../shared.txt")
    links = {
        "a.json": "own/stream_project.yml",
        "b.json": "a.json",
        "c.json": "other/models/linked.yml",
        "d.json": "schemas/orders-value.avsc",
    }
    for link, target in links.items():
        (folder / link).symlink_to(target)
        assert_refused(folder, writer, link)
    (folder / "shortcut").symlink_to("other/models")
    assert_refused(folder, writer, "shortcut/a.yml")


@posix_only
@pytest.mark.parametrize("writer", ["export", "build"])
def test_a_file_that_the_project_links_to_is_refused(folder, writer):
    (folder / "shared.yml").write_text("models: []")
    (folder / "own/models").mkdir()
    (folder / "own/models/shared.yml").symlink_to("../../shared.yml")
    assert_refused(folder, writer, "shared.yml")


@every_writer
def test_any_other_file_is_replaced(folder, writer):
    for name in "out.yml", "models/out.yml", "other/out.yml", "other/models/out.json":
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("old: text")
        assert streamt(folder, *WRITERS[writer], "--output-file", name).status == 0
        assert type(json.loads((folder / name).read_bytes())) is list

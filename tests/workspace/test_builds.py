"""Building beside neighbours, and the limit on a build's size."""

import json

import pytest

from streamt_datahub import ExportError, build
from streamt_datahub.datahub.build import estimated_size
from streamt_datahub.workspace import builds
from streamt_datahub.workspace.load import load_project
from tests.support import CORPUS, aspects, write

WRITER = """
project: {name: a}
sources: [{name: raw, topic: raw, columns: [{name: ssn, classification: sensitive}, {name: id}]}]
models: [{name: shared, materialized: flink, sql: 'SELECT id, ssn FROM {{ source("raw") }}'}]
"""
READER = """
project: {name: b}
sources: [{name: feed, topic: shared}]
models: [{name: copy, sql: 'SELECT * FROM {{ source("feed") }}'}]
"""


def settings(name, more=""):
    return {"datahub.yml": f"catalog_id: {name}\nfabric: PROD\n{more}"}


@pytest.fixture
def reader(tmp_path):
    write(tmp_path / "a", WRITER, settings("a", "schemas: models"))
    return write(tmp_path / "b", READER, settings("b"))


def state(result):
    return aspects(result, "dataJobInfo")[0]["customProperties"]["streamt.columns"]


def test_a_folder_a_parent_and_a_build_are_the_same_neighbour(reader, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.json").write_bytes(build(tmp_path / name).content)
    results = [
        build(reader, neighbours=[tmp_path / each for each in paths])
        for paths in (["a"], ["."], ["a.json"], ["a.json", "b.json", "a", "a"])
    ]
    assert len({result.content for result in results}) == 1
    assert (state(build(reader)), state(results[0])) == ("partial", "complete")
    assert b"urn:li:tag:sensitive" in results[0].content


def test_a_neighbour_on_another_instance_is_not_passed_over_in_silence(reader, tmp_path):
    write(tmp_path / "a", WRITER, settings("a", "kafka: {instance: eu}"))
    result = build(reader, neighbours=[tmp_path])
    assert (state(result), [each.location for each in result.warnings]) == (
        "partial",
        ["sources/feed"],
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [("empty", "holds no folder with"), ("gone", "cannot read it"), ("broken", "in the project")],
)
def test_a_faulty_neighbour_is_named(reader, tmp_path, name, message):
    (tmp_path / "empty").mkdir()
    write(tmp_path / "broken", "sources: []")
    with pytest.raises(ExportError, match=message):
        build(reader, neighbours=[tmp_path / name])


def test_one_path_is_no_list_of_neighbours(reader):
    with pytest.raises(TypeError, match="a list of paths"):
        build(reader, neighbours="..")


def wide_project(folder, models):
    columns = [{"name": f"column_{n}", "type": "STRING"} for n in range(100)]
    sql = "SELECT * FROM {{ source('s') }}"
    project = {
        "project": {"name": "p"},
        "sources": [{"name": "s", "topic": "s", "columns": columns}],
        "models": [{"name": f"m{n}", "sql": sql} for n in range(models)],
    }
    return write(folder, json.dumps(project), settings("p", "schemas: all"))


def test_the_estimate_is_a_little_over_the_size(tmp_path):
    for folder in wide_project(tmp_path, 5), CORPUS.parent / "examples/shop/checkout":
        pipeline = builds.build_project(folder, None, None, []).pipeline
        estimate = estimated_size(pipeline, load_project(folder, None).settings.choices)
        assert 1 < estimate / len(build(folder).content) < 1.7


def test_a_build_that_no_command_could_read_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(builds, "MOST_BYTES", 1_000_000)
    assert build(wide_project(tmp_path, 5)).content
    with pytest.raises(ExportError, match="no command could read again"):
        build(wide_project(tmp_path, 12))


def test_only_a_neighbour_need_have_the_environment(reader, tmp_path):
    files = settings("a", "environments: {prod: {}}") | {"environments/prod.yml": "runtime: {}"}
    write(tmp_path / "a", WRITER, files)
    assert state(build(reader, env="prod", neighbours=[tmp_path])) == "complete"
    with pytest.raises(ExportError, match="has environments"):
        build(reader, env="prod")

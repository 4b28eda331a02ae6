"""`diff` does equal work once, and that must give what each side would give alone."""

import pytest

from streamt_datahub.review.changes import difference
from streamt_datahub.workspace.inputs import load_projects, projects_in, resolve_projects, silent
from streamt_datahub.workspace.sides import load_sides

HEAD = "project: {name: %s}\nruntime: {kafka: {bootstrap_servers: k}}\n"
SCHEMA = '{"type": "record", "name": "R", "fields": [{"name": "id", "type": "int"}]}'
FILES = {
    "writer/stream_project.yml": HEAD % "writer"
    + """sources:
  - {name: raw, topic: raw, columns: [{name: id, type: INT}, {name: mail, type: STRING}]}
models:
  - name: users
    sql: SELECT id, mail FROM {{ source("raw") }} WHERE id > 0 GROUP BY id, mail
    primary_key: [id]
""",
    "reader/stream_project.yml": HEAD % "reader"
    + """sources: [{name: users, topic: users}]
models:
  - name: stored
    from: [{source: users}]
    sink:
      connector: io.confluent.connect.jdbc.JdbcSinkConnector
      config: {connection.url: "jdbc:postgresql://db/shop", pk.mode: record_key, pk.fields: id}
""",
    "copier/stream_project.yml": HEAD % "copier" + "sources: [{name: users, topic: users}]\n",
    "copier/models/m.yml": """models:
  - name: copy
    sql: SELECT * FROM {{ source("users") }}
  - name: ids
    sql: SELECT id + 1 AS next FROM {{ ref("copy") }}
""",
    "copier/tests/t.yml": "tests:\n  - {name: t, model: ids, type: sample, assertions: []}\n",
    "copier/datahub.yml": "catalog_id: copier\nfabric: PROD\n",
    "staged/stream_project.yml": "project: {name: staged}\nsources: [{name: s, topic: s}]\n",
    "staged/environments/prod.yml": "runtime: {kafka: {bootstrap_servers: first}}\n",
    "typed/stream_project.yml": HEAD % "typed" + "sources: [{name: t, topic: t}]\n",
    "typed/datahub.yml": "catalog_id: typed\nfabric: PROD\navro_dir: ../schemas\n",
    "schemas/t-value.avsc": SCHEMA,
    "templated/stream_project.yml": HEAD % "templated"
    + "sources: [{name: u, topic: u}]\nmodels: [{name: made, macro: m}]\n",
    "templated/macros/m.sql.j2": 'SELECT id FROM {{ source("u") }}',
}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)


def alone(folder):
    projects = [load_projects([e], "prod", silent, {})[0][0] for e in projects_in([folder])]
    return resolve_projects(projects, [], silent)


def facts(pipelines):
    """`==` overlooks the order of columns, and the places of warnings."""
    return [
        (
            each._replace(path=""),
            [list(dataset.record.columns) for dataset in each.datasets.values()],
            [job.columns and list(job.columns.edges) for job in each.jobs.values()],
            [warning._places for warning in each.warnings],
        )
        for each in pipelines
    ]


@pytest.mark.parametrize(
    ("file", "text", "edited"),
    [
        ("writer/stream_project.yml", "SELECT id, mail", "SELECT mail, id"),
        ("writer/stream_project.yml", "SELECT id, mail", "SELECT mail"),
        ("writer/stream_project.yml", "type: INT", "type: BIGINT"),
        ("writer/stream_project.yml", "type: STRING", "type: STRING, classification: sensitive"),
        ("writer/stream_project.yml", "primary_key: [id]", "primary_key: [mail]"),
        ("writer/stream_project.yml", "models:", "\nmodels:"),
        ("copier/models/m.yml", "id + 1", "id + 2"),
        ("copier/models/m.sql", "", "SELECT 1"),
        ("copier/tests/t.yml", "[]", "[{not_null: {columns: [next]}}]"),
        ("copier/datahub.yml", "PROD", "DEV"),
        ("staged/environments/prod.yml", "first", "second"),
        ("schemas/t-value.avsc", '"int"', '"long"'),
        ("templated/macros/m.sql.j2", "id", "other"),
    ],
)
def test_each_side_is_what_it_would_be_alone(tmp_path, file, text, edited):
    before = lay_out(tmp_path / "old", FILES)
    after = lay_out(tmp_path / "new", FILES | {file: FILES.get(file, "").replace(text, edited)})
    sides = load_sides(before, after, [], "prod")
    assert facts(sides.old.pipelines) == facts(alone(before)) != facts(alone(after))
    assert facts(sides.new.pipelines) == facts(alone(after))
    assert [each.path for each in sides.new.pipelines] == projects_in([after])
    for old, new, apart in zip(sides.old.pipelines, sides.new.pipelines, alone(after), strict=True):
        assert difference(old, new) == difference(old, apart)


def test_an_unchanged_project_is_loaded_and_resolved_once(tmp_path):
    sides = load_sides(*(lay_out(tmp_path / each, FILES) for each in ("old", "new")), [], "prod")
    pairs = zip(sides.old.pipelines, sides.new.pipelines, strict=True)
    shared = {new.name for old, new in pairs if old.jobs is new.jobs}
    assert shared == {"writer", "reader", "copier", "staged"}

"""The first datahub.yml."""

import errno
import io
import re
from pathlib import Path

import pytest
import yaml

from streamt_datahub import ExportError, build
from streamt_datahub.workspace.init import Identity, create_config
from tests.support import SHOP, write

MINIMAL = Identity("shop", "PROD", None, None, None)
PROJECT = """
project: {name: shop}
sources:
  - {name: eu, topic: a, cluster: paris, owner: ann@example.com}
  - {name: us, topic: b, cluster: "no", owner: pay}
models:
  - {name: view, gateway: {virtual_topic: {}}, sql: 'SELECT a FROM {{ source("eu") }}', owner: pay}
  - {name: lake, from: view, sink: {connector: s3-sink}}
  - {name: search, from: view, sink: {connector: elasticsearch-sink}}
exposures: [{name: app, type: api, owner: web team}]
"""
ENVIRONMENTS = {"environments/prod.yml": "runtime: {}", "environments/dev.yml": "runtime: {}"}


def created(folder, identity=MINIMAL, env=None):
    path, environment = create_config(str(folder), identity, env)
    assert Path(path) == folder / "datahub.yml"
    return Path(path).read_text(encoding="utf-8"), environment


def uncommented(text):
    return yaml.safe_load(re.sub("^# ", "", text, flags=re.MULTILINE))


def refusal(folder, env=None):
    with pytest.raises(ExportError) as caught:
        created(folder, env=env)
    return f"{caught.value.location}: {caught.value.message}"


def test_a_small_project_gets_a_small_file_that_builds(tmp_path):
    text, environment = created(write(tmp_path, SHOP))
    assert (yaml.safe_load(text), environment) == (
        {"catalog_id": "shop", "fabric": "PROD"},
        None,
    )
    assert list(uncommented(text)) == [
        "catalog_id",
        "fabric",
        "kafka",
        "descriptions",
        "schemas",
        "avro_dir",
    ]
    assert "\n\n\n" not in text
    assert build(tmp_path).warnings == []


def test_the_comments_list_what_the_project_has(tmp_path):
    text, _ = created(write(tmp_path, PROJECT, ENVIRONMENTS), env="prod")
    assert yaml.safe_load(text) == {
        "catalog_id": "shop",
        "fabric": "PROD",
        "environments": {"prod": {}},
    }
    assert uncommented(text) == {
        "catalog_id": "shop",
        "fabric": "PROD",
        "kafka": {"instance": "", "clusters": {"no": "", "paris": ""}},
        "gateway": {"platform": "", "instance": ""},
        "owners": {
            "default": "group",
            "map": dict.fromkeys(["ann@example.com", "pay", "web team"], "urn:li:corpGroup:"),
        },
        "platforms": {"elasticsearch": {}, "s3": {}},
        "sinks": {"lake": [""], "search": [""]},
        "descriptions": "models",
        "schemas": "models",
        "avro_dir": "",
        "environments": {"prod": {}, "dev": {"fabric": ""}},
    }


def test_an_unfinished_value_is_refused(tmp_path):
    text, _ = created(write(tmp_path, PROJECT))
    config = uncommented(text)
    for key in ("kafka", "gateway", "owners", "sinks"):
        unfinished = {"catalog_id": "a", "fabric": "PROD", key: config[key]}
        (tmp_path / "datahub.yml").write_text(yaml.safe_dump(unfinished))
        with pytest.raises(ExportError, match=f"config/{key}"):
            build(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "null",
        "No",
        "010",
        "a: b #c",
        'q"\\',
        "a\u2028fabric: DEV",
        "\ufeffé😀",
        " a ",
        "*a",
        "${A}",
    ],
)
def test_any_text_reads_back_as_it_was(tmp_path, text):
    project = {"project": {"name": "p"}, "sources": [{"name": "a", "topic": "a", "cluster": text}]}
    write(tmp_path, yaml.safe_dump(project))
    config, _ = created(tmp_path, Identity(text, "PROD", text, text, f"{text}2"), env=text)
    assert yaml.safe_load(config) == {
        "catalog_id": text,
        "fabric": "PROD",
        "kafka": {"instance": text},
        "gateway": {"platform": text, "instance": f"{text}2"},
        "environments": {text: {}},
    }
    assert uncommented(config)["kafka"]["clusters"] == {text: ""}
    assert (
        build(tmp_path, env=text).proposals[0]["entityUrn"]
        == f"urn:li:dataFlow:(streamt,{text},PROD)"
    )


def test_the_variable_selects_the_environment_of_a_project_that_has_some(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMT_ENV", "dev")
    assert created(write(tmp_path / "with", SHOP, ENVIRONMENTS))[1] == "dev"
    assert created(write(tmp_path / "without", SHOP))[1] is None


@pytest.mark.parametrize("name", ["datahub.yml", "datahub.yaml"])
def test_an_existing_file_is_never_replaced(tmp_path, name):
    assert refusal(write(tmp_path, SHOP, {name: "mine"})).startswith("config: the project already")
    assert (tmp_path / name).read_text() == "mine"


def test_a_blank_environment_is_refused(tmp_path):
    assert refusal(write(tmp_path, SHOP), env=" ") == "env: --env is blank"


def test_a_failed_write_leaves_no_file(tmp_path, monkeypatch):
    class FullDisk(io.FileIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "")

    write(tmp_path, SHOP)
    monkeypatch.setattr(Path, "open", lambda path, mode: FullDisk(path, mode))
    assert refusal(tmp_path) == "config: cannot write datahub.yml: no space left on device"
    assert not (tmp_path / "datahub.yml").exists()

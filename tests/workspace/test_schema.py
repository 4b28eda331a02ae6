"""The JSON Schema of datahub.yml says what the reader says."""

import json
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft202012Validator

from streamt_datahub import ExportError
from streamt_datahub.connect.connectors import PLATFORMS
from streamt_datahub.datahub.urns import FABRICS
from streamt_datahub.workspace.problems import Problems
from streamt_datahub.workspace.settings import read_settings
from streamt_datahub.workspace.settings_keys import READERS
from tests.support import CORPUS, api_cases

SCHEMA = json.loads(files("streamt_datahub.workspace").joinpath("datahub.schema.json").read_bytes())
VALIDATOR = Draft202012Validator(SCHEMA)
KEYS = {
    "catalog_id": "shop",
    "fabric": "PROD",
    "kafka": {"instance": "main", "clusters": {"us": "east"}},
    "gateway": {"platform": "conduktor", "instance": "edge", "sources": ["a"]},
    "owners": {"default": "user", "map": {"a": "urn:li:corpuser:a"}},
    "tags": {"default": "omit", "map": {"a": "urn:li:tag:a"}},
    "platforms": {"s3": {"instance": "a", "fabric": "DEV", "lowercase": True}},
    "sinks": {"a": ["urn:li:dataset:(urn:li:dataPlatform:s3,a,PROD)"]},
    "descriptions": "all",
    "schemas": "models",
    "column_lineage": False,
    "avro_dir": "x",
    "variables": {"DB": "shop"},
    "classes": {"PII": "sensitive"},
    "domain": "urn:li:domain:shop",
    "openlineage": {
        "namespace": "shop",
        "platforms": {"mysql": "mysql://db:3306"},
        "events": "run",
    },
}


def edits(value):
    """Every value that has one part replaced, or one key added."""
    yield from ("", " ", "x", "urn:x", "No", 7, [], ["x"], {}, {"x": "y"})
    if isinstance(value, dict):
        yield {**value, "extra": "x"}
        for key, member in value.items():
            yield from ({**value, key: edited} for edited in edits(member))
    elif isinstance(value, list):
        yield from ([edited] for edited in edits(value[0]))


def reads(folder, config):
    (folder / "datahub.yml").write_text(json.dumps(config))
    has_dev = type(config) is dict and "environments" in config
    try:
        read_settings(
            folder, None, "dev" if has_dev else None, False, False, Problems(for_catalog=True)
        )
    except ExportError:
        return False
    return True


def test_it_is_a_schema_of_the_readers_keys():
    Draft202012Validator.check_schema(SCHEMA)
    keys = SCHEMA["properties"]
    assert list(keys) == ["format", *READERS, "environments"] == ["format", *KEYS, "environments"]
    assert list(keys["environments"]["additionalProperties"]["properties"]) == list(READERS)
    assert list(keys["platforms"]["properties"]) == list(PLATFORMS)
    assert SCHEMA["$defs"]["fabric"]["enum"] == [*FABRICS, None]


@pytest.mark.parametrize("in_environment", [False, True])
def test_the_schema_and_the_reader_accept_the_same_edits(tmp_path, monkeypatch, in_environment):
    # A schema cannot tell whether avro_dir exists.
    monkeypatch.setattr("os.path.isdir", lambda _: True)
    configs = [KEYS, *edits(KEYS), *({**KEYS, "format": each} for each in (1, 2, 3, "two", []))]
    if in_environment:
        configs = [{**KEYS, "environments": {"dev": config}} for config in configs]
    verdicts = [(reads(tmp_path, config), VALIDATOR.is_valid(config), config) for config in configs]
    assert [config for reader, schema, config in verdicts if reader != schema] == []
    assert {reader for reader, _, _ in verdicts} == {True, False}


def test_the_schema_accepts_the_file_of_every_valid_case():
    topics = [f"valid/{path.name}" for path in CORPUS.glob("valid/build-*")]
    cases = [case for topic in topics for case in api_cases(topic) if "config" not in case.options]
    paths = [path for case in cases for path in case.folder.glob("project/datahub.yml")]
    assert len(paths) > 200
    assert [
        path for path in paths if not VALIDATOR.is_valid(yaml.safe_load(path.read_bytes()))
    ] == []

"""The public API, and the corpus through it."""

import dataclasses
import json
import os
import pickle
from unittest import mock

import pytest

import streamt_datahub
from streamt_conformance import workspace
from streamt_conformance.corpus import load_case, load_rules
from streamt_datahub import ExportError, api, export
from tests.support import CORPUS, SHOP, api_options, exported, refusal, write

# The API writes no file, so it cannot fail to.
TOPICS = sorted({f"{p.parent.name}/{p.name}" for p in CORPUS.glob("*valid/*")} - {"invalid/output"})


@pytest.mark.parametrize("topic", TOPICS)
def test_export_agrees_with_the_corpus(topic, tmp_path):
    rules = load_rules(CORPUS)
    for name in sorted(os.listdir(CORPUS / topic)):
        case = load_case(CORPUS, f"{topic}/{name}", rules)
        print(case.id)  # pytest shows this if the case fails.
        if case.hex_files:
            workspace.prepare(case, tmp_path / name)
        with mock.patch.dict(os.environ, {"STREAMT_ENV": "", **case.environ}):
            assert_agrees(case, tmp_path / name if case.hex_files else case.folder)


def assert_agrees(case, folder):
    options = api_options(case)
    project = folder / options.pop("project_dir", "project")
    if case.valid:
        result = export(project, **options)
        assert result.content == case.golden
        assert result.proposals == json.loads(case.golden)
        warnings = [{"code": each.code, "location": each.location} for each in result.warnings]
        assert warnings == case.claims.get("warnings", [])
        assert all(each.message for each in result.warnings)
        assert all(place.file for each in result.warnings for place in each._places)
    else:
        with pytest.raises(ExportError) as caught:
            export(project, **options)
        assert caught.value.location == case.error.location
        assert case.error.message in caught.value.message
        assert "None" not in caught.value.message
        assert all(place.file for place in caught.value._places)


def test_the_public_names_are_few():
    assert streamt_datahub.__all__ == ["Export", "ExportError", "ExportWarning", "build", "export"]


def test_a_path_may_be_text_and_the_result_is_frozen(tmp_path):
    result = exported(str(write(tmp_path, SHOP)))
    assert len(result.proposals) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.content = b""


def test_an_error_survives_a_trip_between_processes(tmp_path):
    error = refusal(write(tmp_path, "project: {}\n"))
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.code, copy.location) == ("E508_DATAHUB_INVALID", "project/name")
    assert str(copy) == str(error) == f"E508_DATAHUB_INVALID project/name: {error.message}"


def test_an_error_shows_no_file_and_chains_no_library_exception(tmp_path):
    error = refusal(write(tmp_path, SHOP, {"models/secret_plans.yml": "models: [SECRET"}))
    assert "secret" not in f"{error} {error!r}".lower()
    assert error.__cause__ is None
    assert error.__suppress_context__


def test_a_faulty_rendering_is_never_returned(tmp_path, monkeypatch):
    render = api.render
    monkeypatch.setattr(api, "render", lambda *arguments: render(*arguments)[::-1])
    assert refusal(write(tmp_path, SHOP)).location == "internal"


def test_running_out_of_memory_is_a_refusal(tmp_path, monkeypatch):
    def exhaust(_):
        raise MemoryError

    monkeypatch.setattr(api, "canonical_bytes", exhaust)
    assert "more memory" in refusal(write(tmp_path, SHOP)).message

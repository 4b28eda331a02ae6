"""The public API, and the corpus through it."""

import dataclasses
import json
import os
import pickle
from unittest import mock

import pytest

from streamt_conformance import workspace
from streamt_conformance.corpus import Subcommand, is_judged
from streamt_datahub import ExportError, api, build, export
from tests.support import CORPUS, SHOP, api_cases, api_options, exported, refusal, write

TOPICS = sorted({f"{p.parent.name}/{p.name}" for p in CORPUS.glob("*valid/*")})


@pytest.mark.parametrize("topic", [topic for topic in TOPICS if api_cases(topic)])
def test_the_api_agrees_with_the_corpus(topic, tmp_path):
    for number, case in enumerate(api_cases(topic)):
        print(case.id)  # pytest shows this if the case fails.
        folder = tmp_path / str(number) if case.hex_files else case.folder
        if case.hex_files:
            workspace.prepare(case, folder)
        with mock.patch.dict(os.environ, {"STREAMT_ENV": "", **case.environ}):
            assert_agrees(case, folder)


def call(case, folder):
    options = api_options(case)
    project = folder / options.pop("project_dir", "project")
    if case.command is Subcommand.EXPORT:
        return export(project, **options)
    if "config" in options:
        options["config"] = folder / options["config"]
    return build(project, **options, neighbours=[folder / path for path in case.neighbours])


def assert_agrees(case, folder):
    if case.valid:
        result = call(case, folder)
        assert result.content == case.golden
        # Compared as text, so that the order of keys counts.
        assert repr(result.proposals) == repr(json.loads(case.golden))
        warnings = [
            {"code": each.code, "location": each.location}
            for each in result.warnings
            if is_judged(case, each.code)
        ]
        assert warnings == case.claims.get("warnings", [])
        problems = result.warnings
    else:
        with pytest.raises(ExportError) as caught:
            call(case, folder)
        assert caught.value.location == case.error.location
        assert case.error.message in caught.value.message
        problems = [caught.value]
    for problem in problems:
        assert "None" not in problem.message
        assert all(place.file for place in problem._places)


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

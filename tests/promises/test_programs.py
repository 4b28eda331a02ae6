"""A program written against a release keeps working. Never edit released.json to pass."""

import dataclasses
import json
import pickle

import pytest

from streamt_datahub import Export, ExportError, ExportWarning, export
from tests.promises import interface

RELEASED = json.loads(interface.RELEASED.read_bytes())
PAYMENTS = interface.STORED / interface.PAYMENTS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interface")
    interface.lay_out(folder)
    return folder


@pytest.mark.parametrize("command", [subject for subject in RELEASED if subject != "python"])
def test_a_command_keeps_its_flags_status_codes_and_keys(folder, command):
    assert set(RELEASED[command]) - interface.command_facts(command, folder) == set()


def test_the_public_names_keep_their_parameters():
    assert set(RELEASED["python"]) - interface.python_facts() == set()


def test_a_program_exports_and_reads_the_result():
    result = export(
        str(PAYMENTS / "project"),
        catalog_id="payments",
        fabric="PROD",
        kafka_platform_instance="main",
        gateway_platform_id="conduktor",
        gateway_platform_instance="edge",
    )
    content = (PAYMENTS / "expected.json").read_bytes()
    assert result == Export(json.loads(content), result.warnings, content)
    assert result.warnings == sorted(result.warnings)
    warning = next(each for each in result.warnings if each.location == "exposures/0")
    assert {warning} == {
        ExportWarning("exposures/0", "W116_DATAHUB_EXPOSURE_OMITTED", warning.message)
    }
    assert dataclasses.asdict(warning).keys() >= {"location", "code", "message"}


def test_a_program_catches_a_refusal_from_another_process():
    with pytest.raises(ExportError) as caught:
        export(PAYMENTS / "project", catalog_id="payments", fabric="prod")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.location) == ("E508_DATAHUB_INVALID", "fabric")
    assert str(error) == str(ExportError("fabric", error.message))
    assert str(error) == f"E508_DATAHUB_INVALID fabric: {error.message}"

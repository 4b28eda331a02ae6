"""`streamt-datahub` is `streamt datahub` under another name."""

import json
import re
from functools import partial

import pytest
from typer.main import get_group

from streamt_datahub.cli import main
from streamt_datahub.cli.datahub import group
from streamt_datahub.version import __version__
from tests.support import CONFIG, SHOP, write

NAMES = {
    "streamt-datahub": partial(main, name="streamt-datahub"),
    "streamt datahub": lambda arguments: main(["datahub", *arguments]),
}


@pytest.fixture
def run(capfd):
    def run(name, *arguments):
        return NAMES[name](list(arguments)), *capfd.readouterr()

    return run


@pytest.mark.parametrize("options", [[], ["-o", "json"], ["--quiet"], ["-v"]])
def test_both_names_give_the_same_result(run, tmp_path, options):
    write(tmp_path, SHOP + "extra: 1\n", {"datahub.yml": CONFIG})
    first, second = (run(name, *options, "build", "-p", str(tmp_path)) for name in NAMES)
    assert first == second
    assert first[0] == 0
    assert bool(first[1]) == (options != ["--quiet"])


def test_the_envelope_names_the_command_as_before(run, tmp_path):
    _, stdout, _ = run("streamt-datahub", "-o", "json", "build", "-p", str(tmp_path))
    assert json.loads(stdout)["command"] == "datahub build"


def test_version(run):
    assert run("streamt-datahub", "--version") == (0, f"streamt-datahub {__version__}\n", "")


@pytest.mark.parametrize("command", get_group(group).commands)
def test_a_command_has_a_usage_line_and_an_example_with_the_name_typed(run, command):
    for name in [*NAMES, *NAMES]:
        status, stdout, _ = run(name, command, "-h")
        assert status == 0
        assert stdout.startswith(f"Usage: {name} {command} ")
        assert set(re.findall(rf"(?m)^ +(streamt[- ]datahub) {command}\b", stdout)) == {name}


@pytest.mark.parametrize("name", NAMES)
def test_wrong_usage_points_to_the_help_of_the_name_typed(run, name):
    status, _, stderr = run(name, "biuld")
    assert status == 2
    assert f"Try '{name} --help'" in stderr
    assert "Did you mean 'build'?" in stderr


@pytest.mark.parametrize("name", NAMES)
def test_help_lists_every_command_once_and_those_for_files_apart(run, name):
    _, stdout, _ = run(name, "--help")
    introduction, *sections = re.split(r"(?m)^Commands.*:$", stdout)
    everyday, for_files = (re.findall(r"(?m)^  (\w+)  ", section) for section in sections)
    assert f"  {name} diff --help" in introduction
    assert for_files == ["retire", "select"]
    assert sorted(everyday + for_files) == sorted(get_group(group).commands)

"""`streamt datahub init` and `build`, as commands."""

import json
import shlex
import subprocess
import sys

import pytest
import yaml

from streamt_datahub import build
from tests.support import CONFIG, CORPUS, EXPORT, HEADER, SHOP, streamt, write

BUILD = ["datahub", "build"]
CHECK = [*BUILD, "--check", "--output-file", "catalog.json"]
INIT = ["datahub", "init", "--catalog-id", "shop", "--fabric", "PROD"]


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, SHOP, {"datahub.yml": CONFIG})


def test_init_writes_a_file_once_and_says_what_comes_next(tmp_path):
    first = streamt(write(tmp_path, SHOP), *INIT, "-e", "my env")
    assert (
        first.stdout
        == b"Wrote datahub.yml. Complete it, then run `streamt-datahub build --env 'my env'`.\n"
    )
    assert streamt(tmp_path, *BUILD, "--env", "my env").status == 0
    written = (tmp_path / "datahub.yml").read_bytes()
    second = streamt(tmp_path, *INIT)
    assert (second.status, second.stdout) == (1, b"")
    assert (tmp_path / "datahub.yml").read_bytes() == written


def test_init_has_an_envelope(tmp_path):
    envelope = json.loads(streamt(write(tmp_path, SHOP), "-o", "json", *INIT).stdout)
    assert (envelope["command"], envelope["data"]) == (
        "datahub init",
        {"config_file": "datahub.yml"},
    )


def test_init_names_a_flag_and_writes_nothing_after_an_error(tmp_path):
    outcome = streamt(write(tmp_path, SHOP), *INIT[:4])
    assert outcome.stderr.startswith(b"ERROR: E508_DATAHUB_INVALID fabric: --fabric is required")
    assert not (tmp_path / "datahub.yml").exists()


def test_check_fails_on_a_missing_or_different_file_and_writes_nothing(folder):
    catalog, content = folder / "catalog.json", build(folder).content
    assert b"output_file: the file is missing" in streamt(folder, *CHECK).stderr
    assert not catalog.exists()
    for stale in (content + b"\n", content.replace(b"PROD", b"TEST")):
        catalog.write_bytes(stale)
        outcome = streamt(folder, *CHECK)
        assert (outcome.status, b"the file differs" in outcome.stderr) == (1, True)
        assert catalog.read_bytes() == stale


def test_check_passes_on_a_current_file_in_silence(folder):
    streamt(folder, *BUILD, "--output-file", "catalog.json")
    before = (folder / "catalog.json").stat()
    outcome = streamt(folder, *CHECK)
    assert (outcome.status, outcome.stdout, outcome.stderr) == (0, b"", b"")
    assert (folder / "catalog.json").stat().st_ino == before.st_ino
    assert json.loads(streamt(folder, "-o", "json", *CHECK).stdout)["data"]["output_file"] is None


def test_check_accepts_the_line_ends_that_git_writes_with_autocrlf(folder):
    streamt(folder, *BUILD, "--output-file", "catalog.json")
    file = folder / "catalog.json"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert streamt(folder, *CHECK).status == 0
    file.write_bytes(file.read_bytes().replace(b"orders", b"ordres"))
    assert streamt(folder, *CHECK).status == 1


def test_check_needs_a_file(folder):
    assert streamt(folder, *BUILD, "--check").status == 2


def test_the_pre_commit_hook_runs_the_check(folder):
    [hook] = yaml.safe_load((CORPUS.parent / ".pre-commit-hooks.yaml").read_bytes())
    executable, *arguments = *shlex.split(hook["entry"]), *hook["args"]
    assert (executable, hook["pass_filenames"]) == ("streamt-datahub", False)
    assert streamt(folder, "datahub", *arguments).status == 1
    streamt(folder, *BUILD, "--output-file", "catalog.json")
    assert streamt(folder, "datahub", *arguments).status == 0


@pytest.mark.parametrize("name", ["datahub.yml", "settings.json"])
def test_the_settings_are_never_replaced_by_the_build(folder, name):
    (folder / name).write_text(CONFIG)
    outcome = streamt(folder, *BUILD, "--config", name, "--output-file", name)
    assert (outcome.status, (folder / name).read_text()) == (1, CONFIG)


@pytest.mark.parametrize(("count", "flags", "lines"), [(3, [], 3), (4, [], 1), (4, ["-v"], 4)])
def test_many_warnings_of_one_code_become_one_line(folder, count, flags, lines):
    sources = "".join(f"  - {{name: s{n}, topic: t{n}, owner: a}}\n" for n in range(count))
    write(folder, f"{HEADER}extra: 1\nsources:\n{sources}")
    other, *printed = streamt(folder, *BUILD, *flags).stderr.decode().splitlines()
    assert "W000" in other
    assert len(printed) == lines
    assert ("sources/s0/owner and 3 more: " in printed[0]) == (lines == 1)
    assert len(json.loads(streamt(folder, "-o", "json", *BUILD).stdout)["warnings"]) == count + 1


def test_the_one_line_counts_the_warnings_that_have_another_cause(folder):
    connectors = {"a": "http-sink", "b": "s3-sink", "c": "s3-sink", "d": "s3-sink"}
    sinks = "".join(
        f"  - {{name: {name}, from: [source: s], sink: {{connector: {connector}}}}}\n"
        for name, connector in connectors.items()
    )
    write(folder, f"{HEADER}sources: [{{name: s, topic: s}}]\nmodels:\n{sinks}")
    [line] = streamt(folder, *BUILD).stderr.decode().splitlines()
    assert "models/a and 3 more: the sink has no destination, because its connector is" in line
    assert line.endswith("(4 in all, 3 with another cause; --verbose lists them)")


def test_a_name_gives_no_command_to_a_ci_log(folder):
    write(folder, HEADER + "sources: [{name: '##[error]x', topic: a, owner: a}]")
    printed = streamt(folder, "-o", "json", *BUILD, "--output-file", "c.json").stdout
    assert b"##[" not in printed
    assert json.loads(printed)["warnings"][0]["location"] == "sources/##[error]x/owner"


def modules_after(folder, *arguments):
    script = (
        "import sys, streamt_datahub.cli as c; assert not c.main(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *arguments, "--quiet"]
    return set(subprocess.check_output(command, cwd=folder, text=True).split())


def test_a_command_imports_only_what_it_uses(folder):
    second_export = {"streamt_datahub.datahub.build", "streamt_datahub.workspace"}
    assert not second_export & modules_after(folder, *EXPORT)
    loaded = modules_after(folder, *BUILD, "--output-file", "c.json")
    assert not {"jinja2", "streamt_datahub.review"} & loaded
    assert not {"yaml", "streamt_datahub.columns"} & modules_after(
        folder, "datahub", "check", "c.json"
    )

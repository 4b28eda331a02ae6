"""What the commands share: global options, streams, and how they fail."""

import json
import os
import re
import subprocess
import sys

import pytest

from streamt_datahub.datahub import read
from tests.review import builds
from tests.review.support import SHOP, hostile, proposals, record
from tests.support import EXPORT, PAYMENTS, linux_only, streamt, streamt_process

# Each with the status that it ends in.
COMMANDS = {
    "check": (["check", "catalog.json", "--strict"], 1),
    "diff": (["diff", "old.json", "catalog.json"], 1),
    "select": (["select", "catalog.json", "--skip-inputs"], 0),
    "impact": (["impact", "catalog.json", "--of", "raw"], 0),
    "retire": (["retire", "old.json", "catalog.json", "--force"], 0),
    "graph": (["graph", "catalog.json"], 0),
}


@pytest.fixture(params=COMMANDS)
def command(request, desk):
    desk.save(proposals(*SHOP), "old.json")
    desk.save(hostile())
    return COMMANDS[request.param]


def test_global_options_stand_anywhere(desk, command):
    words, status = command
    first = streamt(desk.folder, "--output", "json", "datahub", *words)
    assert first == desk.run("-o", "json", *words) == desk.run(*words, "-o", "json")
    assert (first.status, first.stderr) == (status, b"")
    assert json.loads(first.stdout)["command"] == f"datahub {words[0]}"


@pytest.mark.parametrize("output", ["text", "json"])
def test_quiet_leaves_only_the_status(desk, command, output):
    words, status = command
    outcome = desk.run(*words, "--quiet", "--output", output)
    assert (outcome.status, outcome.stdout, outcome.stderr) == (status, b"", b"")


@pytest.mark.parametrize(
    ("error", "code"), [(KeyError("SECRET"), b"internal-error"), (MemoryError(), b"too-large")]
)
def test_an_unexpected_exception_is_status_2_and_one_line(desk, command, monkeypatch, error, code):
    def fail(*_):
        raise error

    monkeypatch.setattr(read, "read_entities", fail)
    outcome = desk.run(*command[0])
    assert (outcome.status, outcome.stdout, outcome.stderr.count(b"\n")) == (2, b"", 1)
    assert outcome.stderr.startswith(b"ERROR: " + code)
    assert b"SECRET" not in outcome.stderr


def test_the_locale_and_the_hash_seed_change_no_byte(desk, command):
    environ = {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252", "PYTHONHASHSEED": "7"}
    done = streamt_process(desk.folder, "datahub", *command[0], env=os.environ | environ)
    assert (done.returncode, done.stdout) == (command[1], desk.run(*command[0]).stdout)
    assert "注文".encode() in done.stdout


@linux_only
def test_a_full_disk_behind_stdout_is_status_2(desk, command):
    with open("/dev/full", "wb") as full:
        done = streamt_process(desk.folder, "datahub", *command[0], stdout=full)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert done.stderr.startswith(b"ERROR: cannot-write stdout: ")


@pytest.mark.parametrize("name", ["##[error]x", "##vso[task.complete]x", "::error::x", " ::a::"])
def test_no_name_becomes_a_command_in_a_ci_log(desk, name):
    raw = builds.source("raw", topic=name, owner=name, tags=[name], description=f"a\n{name}")
    writer = builds.model("m", f"SELECT id AS `{name}` FROM <raw>", description=name)
    old = builds.built(name, raw, writer, builds.exposure(name, "m"))
    file = desk.save(old, f"{name}.json" if os.name == "posix" else "old.json")
    new = desk.save(builds.built(name, builds.source("m"), builds.exposure(name, "m")))
    broken = desk.save([{**old[0], "entityUrn": name, name: name}], "broken.json")
    dump = desk.save([record(f"{name}.m")], "dump.json")
    for words in (
        ["check", file, new, broken, "--against", dump],
        ["diff", file, new],
        ["diff", new, file, "--format", "markdown"],
        ["impact", file, "--of", name],
        ["impact", file, "--of", "m", "--column", f"{name}!"],
        ["graph", file, "--format", "dot"],
        ["graph", broken],
        ["retire", file, desk.save([], "none.json")],
    ):
        outcome = desk.run(*words)
        printed = (outcome.stdout + outcome.stderr).decode()
        assert name[2:] in printed, words
        assert not re.search(r"##\w*\[|^\s*::", printed, re.MULTILINE), words


def test_an_export_imports_no_review_code():
    program = "import sys; from streamt_datahub.cli import main; print(main(), *sys.modules)"
    words = [*EXPORT, "--quiet", "--project-dir", str(PAYMENTS / "project")]
    status, *modules = subprocess.check_output([sys.executable, "-c", program, *words]).split()
    assert (status, b"streamt_datahub.datahub.plain" in modules) == (b"0", True)
    assert not [name for name in modules if name.startswith(b"streamt_datahub.review")]

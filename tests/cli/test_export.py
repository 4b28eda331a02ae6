"""The command line of `streamt docs datahub`. The corpus covers what it exports."""

import json
import re
import subprocess
import sys

import pytest

from streamt_datahub import api
from streamt_datahub.datahub.validate import validate
from streamt_datahub.version import __version__
from tests.support import EXPORT, SHOP, exported, streamt, write

OWNED = SHOP + "models:\n  - {name: inbox, owner: payments}\n"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, OWNED)


@pytest.mark.parametrize("position", [0, 1, len(EXPORT)], ids=["first", "between", "last"])
@pytest.mark.parametrize("flags", [("--output", "--quiet"), ("-o", "-q")])
def test_global_options_work_in_every_position(folder, position, flags):
    def run(*options):
        return streamt(folder, *EXPORT[:position], *options, *EXPORT[position:])

    output, quiet = flags
    assert json.loads(run(output, "json").stdout)["status"] == "ok"
    for outcome in run(quiet), run(quiet, output, "json"):
        assert (outcome.status, outcome.stdout, outcome.stderr) == (0, b"", b"")


def test_the_last_output_format_wins(folder):
    assert streamt(folder, "-o", "json", *EXPORT, "-o", "text").stdout == exported(folder).content


def test_short_forms(tmp_path):
    project = write(tmp_path / "shop", SHOP, {"environments/prod.yml": ""})
    outcome = streamt(tmp_path, *EXPORT, "-p", "shop", "-e", "prod")
    assert outcome.stdout == exported(project, env="prod").content


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (EXPORT, 0),
        (["docs", "datahub"], 1),
        ([*EXPORT, "-p", "nowhere"], 1),
        ([*EXPORT, "--url", "x"], 2),
        ([*EXPORT, "--output", "catalog.json"], 2),
        ([*EXPORT, "--env"], 2),
        (["docs", "openlineage"], 2),
    ],
)
def test_exit_status(folder, arguments, status):
    outcome = streamt(folder, *arguments)
    assert outcome.status == status
    assert bool(outcome.stdout) == (status == 0)
    assert (b"E508" in outcome.stderr) == (status == 1)


def test_help_names_every_option_and_shows_an_example(tmp_path):
    outcome = streamt(tmp_path, "docs", "datahub", "-h")
    assert set(re.findall(r"^  (?:-\w, )?--([\w-]+)", outcome.stdout.decode(), re.MULTILINE)) == {
        *("catalog-id", "fabric", "kafka-platform-instance", "output-file", "project-dir", "env"),
        *("gateway-platform-id", "gateway-platform-instance", "output", "quiet", "verbose", "help"),
    }
    assert b"streamt docs datahub --catalog-id payments --fabric PROD" in outcome.stdout


def test_version(tmp_path):
    assert streamt(tmp_path, "--version").stdout.split() == [
        b"streamt-datahub",
        __version__.encode(),
    ]


def test_the_envelope_gives_the_path_as_typed(folder):
    outcome = streamt(folder, "-o", "json", *EXPORT, "--output-file", "./out//é.json")
    assert b'"output_file": "./out//\\u00e9.json"' in outcome.stdout
    assert (folder / "out/é.json").read_bytes() == exported(folder).content


def test_the_project_is_never_replaced_by_its_export(folder):
    outcome = streamt(folder, *EXPORT, "--output-file", "stream_project.yml")
    assert (outcome.status, b"output_file: this would replace" in outcome.stderr) == (1, True)
    assert (folder / "stream_project.yml").read_text() == OWNED


def test_only_verbose_names_a_file_and_only_on_stderr(tmp_path):
    write(tmp_path, SHOP, {"models/plans.yml": "models:\n  - name: ''\n"})
    plain, verbose = (streamt(tmp_path, "-o", "json", *EXPORT, *more) for more in ([], ["-v"]))
    assert plain.stdout == verbose.stdout
    assert b"plans" not in plain.stdout + plain.stderr
    assert verbose.stderr == plain.stderr.rstrip() + b" [models/plans.yml:2]\n"


def test_verbose_gives_the_lines_of_ignored_keys(tmp_path):
    write(tmp_path, SHOP + "".join(f"extra_{number}: 1\n" for number in range(11)))
    lines = ", ".join(f"stream_project.yml:{line}" for line in range(4, 14))
    plain, verbose = streamt(tmp_path, *EXPORT), streamt(tmp_path, "--verbose", *EXPORT)
    assert verbose.stderr == plain.stderr.rstrip() + f" [{lines}, ...]\n".encode()


def test_a_bug_is_reported_without_what_it_knew(folder, monkeypatch):
    def crash(*_):
        raise KeyError("SENTINEL")

    monkeypatch.setattr(api, "render", crash)
    outcome = streamt(folder, "-v", "-o", "json", *EXPORT)
    assert outcome.status == 1
    assert outcome.stderr.startswith(b"ERROR: E508_DATAHUB_INVALID internal: this is a bug")
    assert json.loads(outcome.stdout)["errors"][0]["location"] == "internal"
    assert b"SENTINEL" not in outcome.stdout + outcome.stderr


def test_only_verbose_gives_a_bugs_type_and_our_frames(folder, monkeypatch):
    monkeypatch.setattr(api, "render", lambda *_: json.loads("SENTINEL"))
    plain, verbose = streamt(folder, *EXPORT), streamt(folder, *EXPORT, "-v")
    error, kind, *frames = verbose.stderr.decode().splitlines()
    assert (plain.stderr.decode(), kind) == (f"{error}\n", "  JSONDecodeError")
    assert frames[0].startswith("  at streamt_datahub/api.py:")
    assert all(re.fullmatch(r"  at streamt_datahub/[\w/]+\.py:\d+ in \S+", each) for each in frames)


def test_only_verbose_gives_the_codes_of_what_the_validator_found(folder, monkeypatch):
    proposals = exported(folder).proposals
    proposals[0]["entityUrn"] = "SENTINEL"
    codes = sorted({finding.code for finding in validate(proposals)})
    monkeypatch.setattr(api, "render", lambda *_: proposals)
    plain, verbose = streamt(folder, *EXPORT), streamt(folder, *EXPORT, "-v")
    found = "".join(f"  the validator found {code}\n" for code in codes)
    assert codes
    assert verbose.stderr == plain.stderr + found.encode()
    assert b"this is a bug" in plain.stderr
    assert b"SENTINEL" not in verbose.stderr


def test_an_export_loads_nothing_that_it_does_not_need(folder):
    script = "import sys, streamt_datahub.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, *EXPORT, "--quiet"]
    loaded = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.split()
    assert b"yaml" in loaded
    assert not {b"jinja2", b"rich", b"deepdiff", b"datahub", b"streamt_datahub.review"} & {*loaded}
    # Only a build or a review needs these, and they would make a small export 5% slower.
    assert not {b"streamt_datahub.model", b"streamt_datahub.base.contents"} & {*loaded}


def test_an_export_opens_no_socket_and_starts_no_process(tmp_path):
    write(tmp_path, SHOP + "models: [{name: a, macro: m}]", {"macros/m.sql.j2": "SELECT {{ 1 }}"})
    hook = "import sys; seen = set(); sys.addaudithook(lambda event, _: seen.add(event))"
    script = f"{hook}; import streamt_datahub.cli as c; c.main(sys.argv[1:]); print(*seen)"
    command = [sys.executable, "-c", script, *EXPORT, "--output-file", "catalog.json"]
    events = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    assert "os.rename" in events
    assert not re.search(r"socket|subprocess|os\.(system|exec|fork|\w*spawn)", events)

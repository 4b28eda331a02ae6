"""Real processes, with streams and locales that a test's own process cannot have."""

import os
import subprocess

import pytest

from tests.support import (
    EXPORT,
    STREAMT,
    exported,
    linux_only,
    posix_only,
    streamt_process,
    write,
)
from tools.measure.synthetic import write_project

REFUSED = b"ERROR: E508_DATAHUB_INVALID stdout: cannot write to standard output: "
BUFFERED = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}


@pytest.fixture
def folder(tmp_path):
    """Its export is larger than a pipe holds."""
    write_project(tmp_path, 200)
    return tmp_path


@linux_only
@pytest.mark.parametrize("arguments", [EXPORT, [*EXPORT, "-o", "json"], ["--help"], ["--version"]])
def test_a_full_disk_on_stdout_is_one_error(folder, arguments):
    with open("/dev/full", "wb") as full:
        run = streamt_process(folder, *arguments, stdout=full, env=BUFFERED)
    assert (run.returncode, run.stderr) == (1, REFUSED + b"no space left on device\n")


@posix_only
def test_a_pipe_closed_halfway_is_one_error(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STREAMT, *EXPORT], cwd=folder, env=BUFFERED, **pipes) as process:
        assert process.stdout.read(1) == b"["
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (REFUSED + b"broken pipe\n", 1)


@posix_only
def test_a_closed_stdout_is_an_error_only_if_it_is_needed(folder):
    closed = {"preexec_fn": lambda: os.close(1)}
    assert streamt_process(folder, *EXPORT, **closed).stderr.startswith(REFUSED)
    assert streamt_process(folder, *EXPORT, "--output-file", "a.json", **closed).returncode == 0
    assert (folder / "a.json").read_bytes() == exported(folder).content


@posix_only
def test_a_non_blocking_pipe_gets_every_byte(folder):
    run = streamt_process(folder, *EXPORT, preexec_fn=lambda: os.set_blocking(1, False))
    assert (run.returncode, run.stdout) == (0, exported(folder).content)


@linux_only
def test_lost_warnings_do_not_fail_the_export(folder):
    with open("/dev/full", "wb") as full:
        run = streamt_process(folder, *EXPORT, stderr=full, env=BUFFERED)
    assert (run.returncode, run.stdout) == (0, exported(folder).content)


@posix_only
def test_an_ascii_locale_changes_no_byte(tmp_path):
    project = "project: {name: 注文}\nmodels: [{name: café, macro: é, owner: x}]\n"
    write(tmp_path / "à", project, {"macros/é.sql.j2": "SELECT 1", "environments/été.yml": ""})
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    arguments = [*EXPORT, "--catalog-id", "한글", "-p", "à", "-e", "été"]
    run = streamt_process(tmp_path, *arguments, env=BUFFERED | ascii_only)
    assert run.stdout == exported(tmp_path / "à", catalog_id="한글", env="été").content
    assert "models/café/owner".encode() in run.stderr

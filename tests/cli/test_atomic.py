"""The destination holds its old bytes or one whole export, whatever happens during the write."""

import errno
import io
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamt_datahub import ExportError
from streamt_datahub.base import atomic
from streamt_datahub.base.atomic import write_atomically
from tests.support import (
    EXPORT,
    SHOP,
    STREAMT,
    exported,
    linux_only,
    posix_only,
    streamt,
    streamt_process,
    write,
)

OLD = b"the old export"
STEPS = ["open", "write", "flush", "fsync", "replace"]
TO_FILE = [*EXPORT, "--output-file", "out/catalog.json"]

# Sends itself a signal as soon as the named function of `os` has returned for the staging file.
SIGNALLED = """
import os, signal, sys
from streamt_datahub.cli import main
step, number, real = sys.argv[1], int(sys.argv[2]), getattr(os, sys.argv[1])
signal.signal(signal.SIGINT, signal.default_int_handler)
def then_signal(*arguments):
    result = real(*arguments)
    if step == "fsync" or "staging" in str(arguments[0]):
        os.kill(os.getpid(), number)
    return result
setattr(os, step, then_signal)
sys.exit(main(sys.argv[3:]))
"""
# Ctrl-C, as soon as anything but the entry point is imported.
INTERRUPTED_IMPORT = """
import sys
class Interrupt:
    def find_spec(self, name, *_):
        if name.startswith("streamt_datahub.") and name != "streamt_datahub.cli":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
from streamt_datahub.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, SHOP, {"out/catalog.json": OLD})


def output(folder):
    return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}


def watch_steps(monkeypatch, before_step):
    """Call `before_step` with the name of each step of the write."""

    class Staging(io.FileIO):
        def write(self, content):
            half = len(content) // 2
            super().write(content[:half])
            before_step("write")
            return half + super().write(content[half:])

        def flush(self):
            before_step("flush")

    def watched(step, real):
        def run(subject, *arguments, **options):
            if step == "fsync" or "staging" in str(subject):
                before_step(step)
            return real(subject, *arguments, **options)

        return run

    monkeypatch.setattr(atomic, "open", Staging, raising=False)
    for step in "open", "fsync", "replace":
        monkeypatch.setattr(os, step, watched(step, getattr(os, step)))


def fail_at(monkeypatch, step, error):
    fired = []

    def fail(current):
        if current == step and not fired:
            fired.append(step)
            raise error

    watch_steps(monkeypatch, fail)
    return fired


def test_the_bytes_are_staged_beside_the_file_and_synced_before_the_swap(folder, monkeypatch):
    seen = {}
    watch_steps(monkeypatch, lambda step: seen.setdefault(step, output(folder)))
    assert streamt(folder, *TO_FILE).status == 0
    new = exported(folder).content
    assert list(seen) == STEPS
    assert seen["fsync"] == {"catalog.json": OLD, ".streamt-staging-0": new}
    assert output(folder) == {"catalog.json": new}


@pytest.mark.parametrize("step", STEPS)
def test_a_failure_at_any_step_keeps_the_old_file(folder, monkeypatch, step):
    fired = fail_at(monkeypatch, step, OSError(errno.ENOSPC, "full", "/SENTINEL"))
    outcome = streamt(folder, *TO_FILE)
    assert (fired, outcome.status, outcome.stdout) == ([step], 1, b"")
    assert outcome.stderr == (
        b"ERROR: E508_DATAHUB_INVALID output_file: cannot write the file: no space left on device\n"
    )
    assert output(folder) == {"catalog.json": OLD}


@pytest.mark.parametrize("step", STEPS)
def test_an_interrupt_at_any_step_keeps_the_old_file(folder, monkeypatch, step):
    fired = fail_at(monkeypatch, step, KeyboardInterrupt())
    outcome = streamt(folder, *TO_FILE)
    assert (fired, outcome.status, outcome.stderr) == ([step], 130, b"")
    assert output(folder) == {"catalog.json": OLD}


def test_a_file_that_a_reader_holds_for_a_moment_is_replaced(folder, monkeypatch):
    fired = fail_at(monkeypatch, "replace", PermissionError(errno.EACCES, "in use"))
    assert (streamt(folder, *TO_FILE).status, fired) == (0, ["replace"])
    assert output(folder) == {"catalog.json": exported(folder).content}


@pytest.mark.skipif(os.name != "nt", reason="needs Windows, where an open file is not replaced")
def test_a_file_that_a_reader_keeps_open_stays_whole(folder):
    with open(folder / "out/catalog.json", "rb"):
        assert b"permission denied" in streamt(folder, *TO_FILE).stderr
    assert output(folder) == {"catalog.json": OLD}


@linux_only
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link", "out/catalog.json"])
def test_a_log_that_the_shell_appends_to_stays_whole(folder, name):
    (folder / "link").symlink_to("/proc/self/fd/1")
    with open(folder / "out/catalog.json", "ab") as log:
        run = streamt_process(folder, *EXPORT, "--output-file", name, stdout=log)
    assert (run.returncode, b"the shell has opened" in run.stderr) == (1, True)
    assert output(folder) == {"catalog.json": OLD}


def test_an_interrupt_during_the_first_imports_gives_one_line(folder):
    command = [sys.executable, "-c", INTERRUPTED_IMPORT, *TO_FILE]
    run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert (run.returncode, run.stderr.splitlines()) == (130, [b"Interrupted while starting."])


def signalled(folder, step, number):
    command = [sys.executable, "-c", SIGNALLED, step, str(int(number)), *TO_FILE]
    return subprocess.run(command, cwd=folder, capture_output=True, check=False)


@posix_only
@pytest.mark.parametrize("step", ["open", "fsync", "replace"])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_real_signal_leaves_no_staging_file(folder, step, number, status):
    run = signalled(folder, step, number)
    assert (run.returncode, run.stderr) == (status, b"")
    assert output(folder) == {
        "catalog.json": exported(folder).content if step == "replace" else OLD
    }


@posix_only
def test_a_kill_keeps_the_old_file_and_never_blocks_the_next_run(folder):
    assert signalled(folder, "open", signal.SIGKILL).returncode == -9
    assert output(folder) == {"catalog.json": OLD, ".streamt-staging-0": b""}
    assert streamt(folder, *TO_FILE).status == 0
    assert output(folder) == {"catalog.json": exported(folder).content, ".streamt-staging-0": b""}


@linux_only
def test_a_disk_that_fills_up_keeps_the_old_file(folder):
    import resource

    def allow_100_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environ = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    run = streamt_process(folder, *TO_FILE, preexec_fn=allow_100_bytes, env=environ)
    assert (run.returncode, run.stderr.endswith(b"file too large\n")) == (1, True)
    assert output(folder) == {"catalog.json": OLD}


@posix_only
def test_writers_at_once_never_mix_their_bytes(folder):
    target = folder / "out/catalog.json"
    contents = [bytes([letter]) * (100_000 + letter) for letter in b"abcdefgh"]

    def write_then_read(content):
        write_atomically(str(target), content)
        return target.read_bytes()

    with ThreadPoolExecutor(len(contents)) as pool:
        assert set(pool.map(write_then_read, contents * 20)) <= set(contents)
    assert list(output(folder)) == ["catalog.json"]


@posix_only
def test_commands_at_once_leave_one_whole_export(folder):
    commands = [[*STREAMT, *TO_FILE, "--catalog-id", name] for name in "abcd"]
    running = [subprocess.Popen(command, cwd=folder) for command in commands]
    assert [process.wait() for process in running] == [0] * 4
    wholes = [{"catalog.json": exported(folder, catalog_id=name).content} for name in "abcd"]
    assert output(folder) in wholes


@posix_only
def test_a_new_file_is_private_and_a_replaced_one_keeps_its_mode(folder):
    new, old = folder / "a/b/new.json", folder / "out/catalog.json"
    old.chmod(0o444)
    for path in new, old:
        write_atomically(str(path), b"x")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (new, old)] == [0o600, 0o444]
    assert new.read_bytes() == old.read_bytes() == b"x"


@posix_only
@pytest.mark.parametrize("target", ["out/catalog.json", "new/absent.json"])
def test_a_link_is_written_through(folder, target):
    (folder / "link.json").symlink_to(target)
    write_atomically(str(folder / "link.json"), b"x")
    assert (folder / "link.json").is_symlink()
    assert (folder / target).read_bytes() == b"x"


def test_a_failure_leaves_no_new_folder(tmp_path, monkeypatch):
    write(tmp_path, SHOP)
    assert streamt(tmp_path, *TO_FILE, "--fabric", "x").status == 1
    fired = fail_at(monkeypatch, "fsync", OSError(errno.EIO, ""))
    assert streamt(tmp_path, *EXPORT, "--output-file", "a/b/c.json").status == 1
    assert (fired, os.listdir(tmp_path)) == (["fsync"], ["stream_project.yml"])


@posix_only
@pytest.mark.parametrize("name", ["out", "new/", "pipe", "loop", "", "x" * 300, "gone/../out"])
def test_a_target_that_is_no_regular_file_is_refused(folder, monkeypatch, name):
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to("loop")
    monkeypatch.chdir(folder)
    before = sorted(folder.rglob("*"))
    with pytest.raises(ExportError, match="output_file"):
        write_atomically(name, b"x")
    assert sorted(folder.rglob("*")) == before

import os
import select
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamt_conformance.exporter import Command, StoppedError, parse_command

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX processes")


def test_a_command_is_split_like_a_shell_and_works_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "my tool.py").write_text("import sys; print(sys.argv[1:], end=''); sys.exit(3)")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    words = parse_command(f"{shlex.quote(sys.executable)} 'my tool.py' \"a b\" $HOME")
    outcome = Command(words, timeout=60)(["", "*"], tmp_path / "elsewhere", os.environ)
    assert (outcome.status, outcome.stdout) == (3, b"['a b', '$HOME', '', '*']")


@posix_only
def test_arguments_arrive_as_utf8_and_a_surrogate_as_its_byte(tmp_path):
    outcome = Command(("printf", "%s"), timeout=60)(["é\udcff"], tmp_path, os.environ)
    assert outcome.stdout == b"\xc3\xa9\xff"


@posix_only
def test_stopping_an_exporter_stops_its_children(tmp_path):
    os.mkfifo(tmp_path / "alive")
    command = Command(("sh", "-c", "(echo up; sleep 120) > alive & wait"), timeout=120)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(command, [], tmp_path, os.environ)
        with (tmp_path / "alive").open("rb", buffering=0) as alive:
            assert alive.read(3) == b"up\n"
            command.cancelled.set()
            assert select.select([alive], [], [], 60)[0], "the child still holds the pipe"
            assert alive.read() == b""
        with pytest.raises(StoppedError, match="cancelled"):
            running.result()

"""Our exporter with one fault added. As a command: wrong_exporters.py FAULT ARGUMENT..."""

import json
import os
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

from streamt_conformance.exporter import OWN_COMMAND, Command, Outcome

FAILS = ("--command", shlex.join([sys.executable, "-S", "-c", "raise SystemExit('no <way>')"]))
TRACEBACK = b'Traceback (most recent call last):\n  File "x.py", line 1\nKeyError: 1\n'


def with_fault(exporter, fault):
    """A fault takes the right outcome, the arguments and the folder; it may return another."""

    def run(arguments, folder, environment):
        outcome = exporter(arguments, folder, environment)
        return fault(outcome, arguments, folder) or outcome

    return run


def sets(**fields):
    return lambda outcome, *_: replace(outcome, **fields)


def swaps(stream, old, new):
    return lambda outcome, *_: replace(
        outcome, **{stream: getattr(outcome, stream).replace(old, new)}
    )


def appends(stream, extra):
    return lambda outcome, *_: replace(outcome, **{stream: getattr(outcome, stream) + extra})


def writes(name, content):
    def fault(_outcome, _arguments, folder):
        (folder / name).write_bytes(content)

    return fault


def removes(name):
    return lambda _outcome, _arguments, folder: (folder / name).unlink()


def only_with(option, fault):
    return lambda outcome, arguments, folder: (
        fault(outcome, arguments, folder) if option in arguments else None
    )


def edits_json(edit=lambda _: None, *, ensure_ascii=False):
    def fault(outcome, *_):
        if not outcome.stdout:
            return None
        document = json.loads(outcome.stdout)
        edit(document)
        text = json.dumps(document, indent=2, ensure_ascii=ensure_ascii)
        return replace(outcome, stdout=f"{text}\n".encode())

    return fault


def edits_envelope(edit):
    return only_with("--output", edits_json(edit, ensure_ascii=True))


def _raises(*_):
    raise KeyError("name")


def _leaks(outcome, _arguments, folder):
    project = (folder / "project" / "stream_project.yml").read_bytes()
    return replace(outcome, stderr=outcome.stderr + project)


def _floods(*_):
    while True:
        sys.stdout.buffer.write(bytes(2**20))


COMMANDS = {
    "always-fails": lambda *_: Outcome(1, b"", b"no\n"),
    "empty-array": lambda *_: Outcome(0, b"[]\n", b""),
    "crlf": swaps("stdout", b"\n", b"\r\n"),
    "ascii-only": edits_json(ensure_ascii=True),
    "crashes": _raises,
    "hangs": lambda *_: time.sleep(600),
    "floods": _floods,
    "leaks": _leaks,
}

if __name__ == "__main__":
    exporter = with_fault(Command(OWN_COMMAND, timeout=120), COMMANDS[sys.argv[1]])
    outcome = exporter(sys.argv[2:], Path.cwd(), os.environ)
    sys.stdout.buffer.write(outcome.stdout)
    sys.stderr.buffer.write(outcome.stderr)
    sys.exit(outcome.status)

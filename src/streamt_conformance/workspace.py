"""Lays a case out in a scratch folder, and gives the arguments and environment to run it with."""

import os
import site
from pathlib import Path

from streamt_conformance.corpus import PROJECT_FOLDER, Case, Subcommand

# What a program needs in order to start, on POSIX and on Windows.
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC")


def input_files(case: Case) -> dict[str, bytes]:
    """The project as an exporter receives it: path under project/ -> content."""
    root = case.folder / PROJECT_FOLDER
    on_disk = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }
    return on_disk | dict(case.hex_files)


def prepare(case: Case, folder: Path) -> None:
    """Write the case's project to folder/project."""
    project = folder / PROJECT_FOLDER
    project.mkdir(parents=True)
    for name, content in input_files(case).items():
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def arguments(case: Case) -> list[str]:
    """What follows `streamt`, for a run in the prepared folder."""
    words, options = case.command.value.split(), case.options
    if case.command is Subcommand.RETIRE:
        words += [f"{PROJECT_FOLDER}/old.json", f"{PROJECT_FOLDER}/new.json"]
    else:
        options = {"project-dir": PROJECT_FOLDER, **options}
    for option, value in options.items():
        words += [f"--{option}", value]
    for path in case.neighbours:
        words += ["--with", path]
    return words + [f"--{flag}" for flag in case.flags]


def environment(case: Case, home: Path, temporary: Path) -> dict[str, str]:
    """The whole environment of a run: the caller's settings and secrets stay out."""
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
        "LANG": "C.UTF-8",
        # Moving HOME would otherwise hide an exporter installed with `pip install --user`.
        "PYTHONUSERBASE": site.getuserbase(),
        **case.environ,
    }

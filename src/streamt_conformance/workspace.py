"""Lays a case out in a scratch folder, and gives the arguments and environment to run it with."""

import os
import site
from pathlib import Path

from streamt_conformance.corpus import NEIGHBOURS_FOLDER, PROJECT_FOLDER, Case, Level, Subcommand

# What a program needs in order to start, on POSIX and on Windows.
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC")


def input_folders(case: Case) -> tuple[str, ...]:
    """The case's folders of input, in the order in which the command takes them."""
    has_neighbours = case.level is Level.REVIEW and (case.folder / NEIGHBOURS_FOLDER).is_dir()
    return (*case.command.folders, NEIGHBOURS_FOLDER) if has_neighbours else case.command.folders


def input_root(case: Case, folder: Path) -> Path:
    """A review case may have several folders of input. Any other has only project/."""
    return folder if case.level is Level.REVIEW else folder / PROJECT_FOLDER


def input_files(case: Case) -> dict[str, bytes]:
    """The files that the command receives: path under `input_root` -> content."""
    root = input_root(case, case.folder)
    on_disk = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for name in input_folders(case)
        for path in sorted((case.folder / name).rglob("*"))
        if path.is_file()
    }
    return on_disk | dict(case.hex_files)


def prepare(case: Case, folder: Path) -> None:
    """Write the case's folders of input, such as project/, into a folder."""
    for name in input_folders(case):
        (folder / name).mkdir(parents=True)
    for name, content in input_files(case).items():
        path = input_root(case, folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def arguments(case: Case) -> list[str]:
    """What follows `streamt`, for a run in the prepared folder."""
    words, options = case.command.value.split(), case.options
    if case.command is Subcommand.RETIRE:
        words += [f"{PROJECT_FOLDER}/old.json", f"{PROJECT_FOLDER}/new.json"]
    elif case.level is Level.REVIEW:
        words += case.paths or input_folders(case)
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

"""Finds the files that make up a project, and selects its environment.

Names are matched against folder listings, so a file system that ignores case gives the same answer.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError, Place, error_at, general_warning
from streamt_datahub.base.system import as_typed, os_cause
from streamt_datahub.base.text import intended_key, quote, some_names
from streamt_datahub.project.keys import SECTIONS

PROJECT_FILES = ("stream_project.yml", "stream_project.yaml")
_YAML = (".yml", ".yaml")
_OTHER_FORMATS = (".gml", ".iml", ".kml", ".ml", ".qml", ".uml", ".xml", ".xaml")
_NEVER_OPENED = (".#", "._", ".env")

_IN_SUB_FOLDER = "YAML files in sub-folders are skipped, as streamt skips them"
_SUFFIX_CASE = "files whose .yml or .yaml is not in lower case are skipped, as streamt skips them"
_SQL_FILE = ".sql files are skipped, as streamt skips them; SQL belongs under a model's sql key"
_FOLDER_CASE = "a folder with this name in another case is skipped; name it in lower case"
_OTHER_SUFFIX = "a file that looks like YAML is skipped; its name must end in .yml or .yaml"
# What a copy, or a file switched off on purpose, has after its .yml.
_UNUSED_COPY = r"bak|backup|old|orig|rej|save|sw.|te?mp|disabled|off|example|sample|dist|\d+"


class Layout(NamedTuple):
    """A project's files. Their names are relative to the project, with forward slashes."""

    project_file: str
    sections_by_file: dict[str, str]
    environment_files: list[str] | None
    skipped: list[Diagnostic]


def find_layout(folder: Path) -> Layout:
    try:
        names = sorted(os.listdir(folder))
    except (OSError, ValueError) as error:
        cause = os_cause(error) if isinstance(error, OSError) else "the path is not valid"
        problem = f"cannot open the project's folder: {cause}; check --project-dir"
        raise ExportError("project_dir", problem) from None
    project_file = _project_file(names)

    sections_by_file: dict[str, str] = {}
    skipped = [warning for name in names if (warning := _skipped_at_root(folder, name))]
    for section in SECTIONS:
        entries = _entries(folder, section, section) if section in names else []
        sections_by_file |= dict.fromkeys(_yaml_files(section, entries), section)
        skipped += _skipped(folder, section, entries)
    environments = None
    if "environments" in names:
        environments = _yaml_files("environments", _entries(folder, "environments", "env"))
    return Layout(project_file, sections_by_file, environments, skipped)


def _project_file(names: list[str]) -> str:
    found = [name for name in PROJECT_FILES if name in names]
    if not found:
        raise ExportError(
            "project_dir",
            "this folder has no stream_project.yml or stream_project.yaml; "
            "run in the project's folder, or name it with --project-dir",
        )
    if len(found) > 1:
        raise ExportError(
            "project_dir", "both stream_project.yml and stream_project.yaml exist; keep one"
        )
    return found[0]


def _entries(folder: Path, name: str, location: str) -> list[tuple[str, bool]]:
    """What a folder of the project holds: each name, and whether it is a folder."""
    try:
        names = sorted(os.listdir(folder / name))
    except OSError as error:
        problem = f"cannot open the {name} folder: {os_cause(error)}"
        raise error_at(location, problem, Place(name)) from None
    return [
        (entry, os.path.isdir(folder / name / entry))
        for entry in names
        if not entry.startswith(_NEVER_OPENED)
    ]


def _yaml_files(parent: str, entries: list[tuple[str, bool]]) -> list[str]:
    return [
        f"{parent}/{name}" for name, is_folder in entries if name.endswith(_YAML) and not is_folder
    ]


def _skipped_at_root(folder: Path, name: str) -> Diagnostic | None:
    """The warning for a file or a folder whose name is nearly that of a folder that is read."""
    stem, suffix = os.path.splitext(name)
    if suffix.lower() in _YAML and (meant := intended_key(stem, SECTIONS)):
        problem = f"a YAML file beside the project file is skipped; move it into a {meant} folder"
        return general_warning(meant, problem, Place(name), "skipped-file")
    if suffix.lower() in _YAML and stem == "environments":  # environment.yml is conda's.
        problem = "a YAML file beside the project file is skipped; each environment is a file in"
        return general_warning(
            "env", f"{problem} an environments folder", Place(name), "skipped-file"
        )
    meant = intended_key(name, (*SECTIONS, "environments"))
    if meant in (None, name) or name.startswith(".") or not os.path.isdir(folder / name):
        return None
    location = "env" if meant == "environments" else str(meant)
    if name.lower() == meant:
        return general_warning(location, _FOLDER_CASE, Place(name), "folder-case")
    if any(path.suffix in _YAML for path in (folder / name).glob("*")):
        problem = f"a folder of YAML files is skipped; its name is probably meant to be {meant}"
        return general_warning(location, problem, Place(name), "skipped-folder")
    return None


def _skipped(folder: Path, section: str, entries: list[tuple[str, bool]]) -> Iterator[Diagnostic]:
    names = {name for name, _ in entries}
    for name, is_folder in entries:
        top = f"{section}/{name}"
        for file in _files_below(folder, top) if is_folder else [top]:
            if file.lower().endswith((".sql", ".sql.j2")):
                yield general_warning(section, _SQL_FILE, Place(file), "skipped-file")
            elif file.lower().endswith(_YAML) and (is_folder or not file.endswith(_YAML)):
                yield general_warning(
                    section,
                    _IN_SUB_FOLDER if is_folder else _SUFFIX_CASE,
                    Place(file),
                    "skipped-file",
                )
            elif not is_folder and not file.endswith(_YAML) and _is_meant_as_yaml(name, names):
                yield general_warning(section, _OTHER_SUFFIX, Place(file), "skipped-file")


def _is_meant_as_yaml(name: str, neighbours: set[str]) -> bool:
    stem, suffix = os.path.splitext(name)
    if stem.lower().endswith(_YAML):  # Beside the file that it generates, a template is in order.
        return stem not in neighbours and not re.fullmatch(_UNUSED_COPY, suffix[1:], re.IGNORECASE)
    is_other_format = suffix.lower() in _OTHER_FORMATS or suffix.endswith(("~", "#"))
    return not is_other_format and intended_key(suffix, _YAML) is not None


def _files_below(folder: Path, top: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder / top):
        folders.sort()
        for name in sorted(files):
            if not name.startswith(_NEVER_OPENED):
                yield Path(parent, name).relative_to(folder).as_posix()


def find_test_files(folder: Path) -> list[str]:
    """The files of tests, which the plain export does not read."""
    return [
        f"tests/{path.name}"
        for path in sorted(folder.glob("tests/*"))
        if path.suffix in _YAML and path.name[0] != "." and not os.path.isdir(path)
    ]


def select_environment(files: list[str] | None, env: str | None) -> str | None:
    """The selected environment's file, or None for a project without environments."""
    if files is None:
        if env is not None:
            raise ExportError(
                "env", "--env needs an environments folder, and this project has none"
            )
        return None
    by_name: dict[str, str] = {}
    for file in files:
        name = as_typed(PurePosixPath(file).stem)
        if by_name.setdefault(name, file) != file:
            problem = f"the environment {quote(name)} has a .yml and a .yaml file; keep one"
            raise ExportError("env", problem, (Place(by_name[name]), Place(file)))
    if not by_name:
        raise ExportError("env", "the environments folder holds no .yml or .yaml file to select")

    selected = as_typed(os.environ.get("STREAMT_ENV", "")) if env is None else env
    if selected in by_name:
        return by_name[selected]
    if env is not None:
        problem = f"there is no environment named {quote(env)}"
    elif selected:
        problem = "STREAMT_ENV names no environment"  # A variable's value is never echoed.
    else:
        problem = "no environment is selected"
    raise ExportError("env", f"{problem}; give --env one of: {some_names(sorted(by_name))}")

"""Finds the files that make up a project.

Names are matched against folder listings, so a file system that ignores case gives the same answer.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.diagnostic import Diagnostic, Place, general_warning
from streamt_datahub.base.errors import ExportError, error_at
from streamt_datahub.base.system import os_cause

SECTIONS = ("sources", "models", "exposures")

_PROJECT_FILES = ("stream_project.yml", "stream_project.yaml")
_YAML = (".yml", ".yaml")
_NEVER_OPENED = (".#", "._", ".env")

_IN_SUB_FOLDER = "YAML files in sub-folders are skipped, as streamt skips them"
_SUFFIX_CASE = "files whose .yml or .yaml is not in lower case are skipped, as streamt skips them"
_SQL_FILE = ".sql files are skipped, as streamt skips them; SQL belongs under a model's sql key"
_FOLDER_CASE = "a folder with this name in another case is skipped; name it in lower case"


class Layout(NamedTuple):
    """File names are relative to the project, with forward slashes."""

    project_file: str
    section_files: dict[str, list[str]]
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

    section_files = {}
    skipped = [
        general_warning(name.lower(), _FOLDER_CASE, Place(name))
        for name in names
        if name.lower() in SECTIONS and name not in SECTIONS and os.path.isdir(folder / name)
    ]
    for section in SECTIONS:
        entries = _entries(folder, section, section) if section in names else []
        section_files[section] = _yaml_files(section, entries)
        skipped += _skipped(folder, section, entries)
    environments = None
    if "environments" in names:
        environments = _yaml_files("environments", _entries(folder, "environments", "env"))
    return Layout(project_file, section_files, environments, skipped)


def _project_file(names: list[str]) -> str:
    found = [name for name in _PROJECT_FILES if name in names]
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


def _skipped(folder: Path, section: str, entries: list[tuple[str, bool]]) -> Iterator[Diagnostic]:
    for name, is_folder in entries:
        top = f"{section}/{name}"
        for file in _files_below(folder, top) if is_folder else [top]:
            if file.lower().endswith(".sql"):
                yield general_warning(section, _SQL_FILE, Place(file))
            elif file.lower().endswith(_YAML) and (is_folder or not file.endswith(_YAML)):
                yield general_warning(
                    section, _IN_SUB_FOLDER if is_folder else _SUFFIX_CASE, Place(file)
                )


def _files_below(folder: Path, top: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder / top):
        folders.sort()
        for name in sorted(files):
            if not name.startswith(_NEVER_OPENED):
                yield Path(parent, name).relative_to(folder).as_posix()

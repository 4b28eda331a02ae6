"""Loads a project once for both sides of a `diff`, if its files are the same on both."""

import hashlib
import os
from collections.abc import Hashable
from pathlib import Path

from streamt_datahub.base.errors import ExportError
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.project.folder import find_layout, find_test_files, select_environment
from streamt_datahub.workspace.load import Project, load_project
from streamt_datahub.workspace.settings import FILE_NAMES


def load_to_compare(folder: str, env: str | None, memo: dict[Hashable, Project]) -> Project:
    """Only a Project's `path` says where it is, since each Place is relative to the folder."""
    if (key := _files_key(Path(folder), env)) is None:
        return load_project(folder, env, to_compare=True)
    project = memo.get(key) or load_project(folder, env, to_compare=True)
    if project.settings.avro_dir is None:  # The key does not cover the files of schemas.
        memo[key] = project
    return project._replace(path=folder)


def _files_key(folder: Path, env: str | None) -> Hashable | None:
    """All that loading reads of a folder. None if it has macros, or a fault to be reported."""
    if os.path.lexists(folder / "macros"):
        return None
    try:
        layout = find_layout(folder)
        files = [layout.project_file, *layout.sections_by_file, *find_test_files(folder)]
        files += (name for name in FILE_NAMES if os.path.lexists(folder / name))
        if layout.environment_files is not None:
            files += filter(None, [select_environment(layout.environment_files, env)])
        budget = Budget()
        digests = [
            (file, hashlib.sha256(read_utf8(folder / file, file, "project", budget)).digest())
            for file in files
        ]
        # Where a file system ignores case, only the listing tells how the settings are named.
        settings = frozenset(FILE_NAMES).intersection(os.listdir(folder))
    except (ExportError, OSError):
        return None
    skipped = tuple((each, each._places) for each in layout.skipped)
    environments = tuple(layout.environment_files or ())
    return env, environments, skipped, settings, budget.left, *digests

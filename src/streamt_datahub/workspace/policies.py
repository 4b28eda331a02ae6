"""Finds the streamt-review.yml files that bear on some folders, and joins them into one Policy."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from streamt_datahub.base.errors import ExportError, without_position
from streamt_datahub.base.system import ReviewError, as_typed, real_path, repository_top
from streamt_datahub.workspace.policy import FILE_NAME, Policy

_FILE_NAMES = FILE_NAME, FILE_NAME.replace(".yml", ".yaml")


def find_policy(
    folders: Sequence[str], can_be_ignored: Mapping[str, bool], top: str | None = None
) -> Policy:
    """The policy of the given folders, which may be followed by those of their projects.

    Only the nearest file of a given folder accepts and ignores. Every file in or above any of
    these folders forbids, so that a nearer file cannot lift that. `top` is the repository's, for a
    copy that has no .git.
    """
    paths = list(dict.fromkeys(real_path(each, "project_dir") for each in folders))
    if not paths:
        return Policy()
    is_listed = set(paths).__contains__
    given = [path for path in paths if not any(map(is_listed, path.parents))]
    files = {path: list(_files_above(path, top)) for path in paths}
    policies = {
        file: _read(file, can_be_ignored) for file in sorted({e for v in files.values() for e in v})
    }
    nearest = [files[path][0] if files[path] else None for path in given]
    ruling = [policies[file] for file in dict.fromkeys(nearest) if file]
    others = [policy for file, policy in policies.items() if file not in nearest]
    ignored = [policies[file].ignored if file else frozenset() for file in nearest]
    return Policy(
        tuple(entry for each in ruling for entry in each.accepted),
        frozenset.intersection(*ignored),
        tuple(entry for each in policies.values() for entry in each.forbidden),
        ruling[0].file if ruling else _shown(_top_of(given[0], top) / FILE_NAME),
        tuple(entry for each in others for entry in each.accepted),
    )


def find_old_policy(
    folders: Sequence[str], can_be_ignored: Mapping[str, bool], top: str | None
) -> Policy | None:
    """The policy before a change, or None if it is faulty. The change must be able to fix it."""
    try:
        return find_policy(folders, can_be_ignored, top)
    except ReviewError:
        return None


def _top_of(folder: Path, top: str | None) -> Path:
    """The top of the folder's repository. Outside one, it is the folder itself."""
    if top and folder.is_relative_to(known := real_path(top, "project_dir")):
        return known
    return repository_top(folder) or folder


def _files_above(folder: Path, top: str | None) -> Iterator[Path]:
    """The files in the folder and above it, the nearest first."""
    last = _top_of(folder, top)
    for each in folder, *folder.parents:
        found = [each / name for name in _FILE_NAMES if os.path.lexists(each / name)]
        if found[1:]:
            problem = f"both {' and '.join(_FILE_NAMES)} exist; keep one"
            raise ReviewError("invalid-review-file", _shown(found[0]), problem)
        yield from found
        if each == last:
            return


def _read(path: Path, can_be_ignored: Mapping[str, bool]) -> Policy:
    from streamt_datahub.workspace.policy_file import read_policy_file  # It imports YAML.

    file = _shown(path)
    try:
        return read_policy_file(path, file, can_be_ignored)
    except ExportError as error:
        line = f":{error._places[0].line}" if error._places and error._places[0].line else ""
        problem = without_position(error.message)
        raise ReviewError("invalid-review-file", file + line, problem) from None


def _shown(path: Path) -> str:
    return as_typed(os.path.relpath(path)).replace(os.sep, "/")

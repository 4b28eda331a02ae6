"""Finds the projects that `diff --base` compares, in the working tree and in a copy of the base."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import ReviewError, real_path
from streamt_datahub.base.text import intended_key
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.documents.fields import value_at
from streamt_datahub.documents.yaml_reader import read_yaml
from streamt_datahub.project.folder import PROJECT_FILES
from streamt_datahub.project.keys import SECTIONS
from streamt_datahub.workspace import git
from streamt_datahub.workspace.load import find_projects
from streamt_datahub.workspace.settings import FILE_NAMES
from streamt_datahub.workspace.trees import BaseTree, Tree, WorkingTree, as_shown, is_hidden

_READ_FOLDERS = (*SECTIONS, "tests", "environments", "macros")
_YAML = (".yml", ".yaml")
_ABSOLUTE_AVRO_DIR = (
    "avro_dir names a folder of the repository by an absolute path, so the base would read the "
    "new schemas; write its path from the folder of datahub.yml"
)


class BaseCopy(NamedTuple):
    """An old project's path is in the copy, and a new one's starts as the user typed it."""

    base: BaseTree
    # The given folders that are compared, and where the copy has them.
    new_folders: list[str]
    old_folders: list[str]
    # The projects in those folders.
    new: list[str]
    old: list[str]
    # The files that were given, and the folders of other repositories.
    others: list[str]
    # The repository's other projects. Of those, the ones in a folder that had none in the base.
    not_given: list[str]
    arrived: list[str]
    # The base's other projects whose folder now has none. They were moved or deleted.
    departed: list[str]
    # Submodules that the change deletes, and whose files we cannot see.
    lost_submodules: list[str]

    def as_in_working_tree(self, old: str) -> str:
        """An old project's path as the user would give it."""
        for old_folder, new_folder in zip(self.old_folders, self.new_folders, strict=True):
            if Path(old).is_relative_to(old_folder):
                return os.path.normpath(os.path.join(new_folder, os.path.relpath(old, old_folder)))
        return as_shown(self.base.in_working_tree(old))


@contextmanager
def base_copy(paths: Sequence[str], ref: str) -> Iterator[BaseCopy]:
    """Lay out what the given projects read at the merge base of `ref` and HEAD."""
    working = WorkingTree(_repository_of([each for each in paths if os.path.isdir(each)], paths[0]))
    commit = git.merge_base(working.root, ref)
    with tempfile.TemporaryDirectory(prefix="streamt-base-") as scratch:
        base = BaseTree(working, commit, Path(os.path.realpath(scratch)))
        working.mark_stale_submodules(base)
        yield _find(paths, working, base)


def _repository_of(folders: Sequence[str], first_path: str) -> Path:
    """The current folder's repository if a given folder belongs to it, or else the first one's."""
    if not folders and os.path.lexists(first_path):
        raise ReviewError("cannot-read", first_path, "--base needs a folder, and this is none")
    current, tops = real_path(os.curdir, "base"), []
    for folder in folders or [os.curdir]:
        top = git.top_of(folder)
        while top and not current.is_relative_to(top) and (outer := git.superproject_of(top)):
            top = outer
        if top and current.is_relative_to(top):
            return top
        tops += [top] if top else []
    if not tops:
        problem = "is in no Git working tree; run in a clone, or compare two folders with OLD NEW"
        raise ReviewError("no-base", (folders or [first_path])[0], problem)
    return tops[0]


def _find(paths: Sequence[str], working: WorkingTree, base: BaseTree) -> BaseCopy:
    inside = {
        path: within
        for path in paths
        if (within := _path_within(path, working))
        and not working.is_foreign(os.path.realpath(path))
        # A folder that the change deletes or moves may still be named.
        and (os.path.isdir(path) or _was_folder(within, working, base))
    }
    old_folders = [base.counterpart(each) for each in inside.values()]
    working.provide_beneath(inside.values(), partial(_to_find_projects, working))
    found = {path: os.path.realpath(path) for path in find_projects(filter(os.path.isdir, inside))}
    foreign = {path: real for path, real in found.items() if working.is_foreign(real)}
    new = {path: real for path, real in found.items() if path not in foreign}
    provide_projects(working, new)

    # A link that is new may lead to a project that is not.
    same = [each for each in map(base.counterpart, new.values()) if _is_project(base, each)]
    base.provide_beneath([*old_folders, *same], partial(_to_find_projects, base))
    old = find_projects(filter(os.path.isdir, [*old_folders, *same]))
    old = [each for each in old if os.path.realpath(each) not in foreign.values()]
    provide_projects(base, old)
    for tree, folders in (working, inside.values()), (base, old_folders):
        tree.provide_beneath(_review_files(tree, folders), tree.at_or_beneath)

    given, given_before = set(new.values()), set(map(os.path.realpath, old))
    not_given = [each for each in working.projects() if each not in given]
    return BaseCopy(
        base,
        new_folders=list(inside),
        old_folders=old_folders,
        new=list(new),
        old=old,
        others=[*(each for each in paths if each not in inside), *foreign],
        not_given=list(map(as_shown, not_given)),
        arrived=[as_shown(e) for e in not_given if not _is_project(base, base.counterpart(e))],
        departed=[
            each
            for each in base.projects()
            if each not in given_before and _is_gone(base.in_working_tree(each), working)
        ],
        lost_submodules=[
            as_shown(each)
            for each in map(base.in_working_tree, base.gaps)
            if each not in working.submodules
        ],
    )


def _path_within(path: str, working: WorkingTree) -> str | None:
    """The absolute path. Links are followed only up to the repository, as the base's may differ."""
    parts = Path(os.getcwd(), path).parts
    first = max((at + 1 for at, part in enumerate(parts) if part == os.pardir), default=1)
    for at in range(first, len(parts) + 1):
        if working.holds(real := os.path.realpath(Path(*parts[:at]))):
            return os.path.join(real, *parts[at:])
    return None


def _was_folder(path: str, working: WorkingTree, base: BaseTree) -> bool:
    if os.path.lexists(path):
        return False
    old = base.counterpart(path)
    return bool(set(working.at_or_beneath(path) + base.at_or_beneath(old)) - {path, old})


def _is_project(tree: Tree, folder: str) -> bool:
    return any(tree.has_file(os.path.join(folder, name)) for name in PROJECT_FILES)


def _is_gone(project: str, working: WorkingTree) -> bool:
    is_unknown = not working.gaps.keys().isdisjoint(map(str, (project, *Path(project).parents)))
    return not is_unknown and not _is_project(working, project)


def _to_find_projects(tree: Tree, folder: str) -> list[str]:
    """The project files beneath a folder, and the links and submodules that may lead to more."""
    if _is_project(tree, folder):
        return [file for e in PROJECT_FILES if tree.has_file(file := os.path.join(folder, e))]
    return [
        file
        for file in tree.at_or_beneath(folder)
        if os.path.basename(file) in PROJECT_FILES or file in tree.links or file in tree.submodules
        if not is_hidden(file, folder)
    ]


def provide_projects(tree: Tree, projects: Iterable[str]) -> None:
    """Provide every file that these projects read, or warn of."""
    folders = [tree.follow(each) for each in projects]
    read = [path for folder in folders for path in _read_in(tree, folder)]
    tree.provide_beneath([*read, *_review_files(tree, folders)], tree.at_or_beneath)
    schemas = [path for folder in folders for path in _avro_dirs(tree, folder)]
    tree.provide_beneath(schemas, tree.at_or_beneath)


def _read_in(tree: Tree, project: str) -> list[str]:
    """A project's YAML files, its folders that are read, and those with nearly such a name."""
    names = {file[len(project) + 1 :].partition(os.sep)[0] for file in tree.at_or_beneath(project)}
    return [
        os.path.join(project, name)
        for name in names
        if name.lower().endswith(_YAML)
        or name in _READ_FOLDERS
        or intended_key(name, _READ_FOLDERS)
    ]


def _review_files(tree: Tree, folders: Iterable[str]) -> list[str]:
    """Each streamt-review.yml in or above these folders."""
    above = {each for folder in folders for each in (Path(folder), *Path(folder).parents)}
    paths = (str(folder / f"streamt-review{suffix}") for folder in above for suffix in _YAML)
    return list(filter(tree.has_file, paths))


def _avro_dirs(tree: Tree, project: str) -> Iterator[str]:
    """The `avro_dir` of every environment. Loading the project reports a faulty datahub.yml."""
    for name in FILE_NAMES:
        try:
            content = read_utf8(Path(project, name), name, "config", Budget())
            top = read_yaml(content, name, "config", Budget()).value
        except ExportError:
            continue
        environments = value_at(top, "environments")
        blocks = [e.value for e in environments.values()] if type(environments) is dict else []
        for block in top, *blocks:
            if type(path := value_at(block, "avro_dir")) is not str or "\0" in path:
                continue
            if os.path.isabs(path) and real_path(path, "config").is_relative_to(tree.top):
                shown = as_shown(tree.in_working_tree(os.path.join(project, name)))
                raise ReviewError("no-base", shown, _ABSOLUTE_AVRO_DIR)
            yield os.path.join(project, path)

"""Loads OLD and NEW of a `diff`, and resolves each beside the same neighbours."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError
from streamt_datahub.base.memo import Memo
from streamt_datahub.base.system import ReviewError, as_typed, real_path
from streamt_datahub.datahub.jsonfile import is_same_file
from streamt_datahub.datahub.read import MetadataFile, load, load_any
from streamt_datahub.model import Pipeline, ProjectId
from streamt_datahub.workspace.inputs import (
    NO_PROJECT,
    Failure,
    Progress,
    Side,
    Sides,
    distinct_pipelines,
    load_projects,
    projects_in,
    refuse_shared_ids,
    resolve_projects,
    silent,
)

if TYPE_CHECKING:
    from streamt_datahub.workspace.base_copy import BaseCopy
    from streamt_datahub.workspace.load import Project

_NO_NEIGHBOUR = "is no neighbour, since it has the catalog ID and fabric of OLD or NEW"


class _Loaded(NamedTuple):
    """One side, before it is resolved."""

    projects: "list[Project]"
    failures: list[Failure]
    file: MetadataFile | None = None

    @property
    def paths(self) -> list[str]:
        return [each.path for each in self.projects] + [each.path for each in self.failures]

    @property
    def of_file(self) -> list[Pipeline]:
        return distinct_pipelines([self.file] if self.file else [])


@contextmanager
def open_sides(
    paths: Sequence[str], base: str | None, env: str | None, progress: Progress = silent
) -> Iterator[Sides]:
    """Load what `diff` is given. Each side's `folders` can be read until the block ends.

    Without `base`, the first two paths are OLD and NEW.
    """
    if base is None:
        old, new, *others = paths
        yield load_sides(old, new, others, env, progress)
        return
    from streamt_datahub.workspace.base_copy import base_copy  # Two files need no YAML.

    with base_copy(paths or [os.curdir], base) as copy:
        yield _sides_of_base(copy, env, progress)


def load_sides(
    old: str, new: str, others: Sequence[str], env: str | None, progress: Progress = silent
) -> Sides:
    """OLD and NEW are each a folder or a file."""
    has_folder = any(map(os.path.isdir, (old, new, *others)))
    memo: Memo = {}

    def loaded(path: str) -> _Loaded:
        if os.path.isdir(path):
            return _Loaded(*load_projects(projects_in([path]), env, progress, memo))
        return _Loaded([], [], load(path, may_be_empty=True, beside_projects=has_folder))

    before, after = loaded(old), loaded(new)
    others = [
        path
        for path in others
        if os.path.isdir(path) or not (is_same_file(path, old) or is_same_file(path, new))
    ]
    sides = _resolved(before, after, others, has_folder, env, progress)
    if not before.file:
        sides = sides._replace(old=sides.old._replace(folders=[old, *before.paths]))
    if not after.file:
        sides = sides._replace(new=sides.new._replace(folders=[new, *after.paths]))
    if before.file or after.file:
        return sides

    def in_new(path: str) -> str:
        return os.path.normpath(os.path.join(new, os.path.relpath(path, old)))

    return sides._replace(old=_with_paths(sides.old, in_new))


def _sides_of_base(copy: "BaseCopy", env: str | None, progress: Progress) -> Sides:
    memo: Memo = {}
    before = _Loaded(*load_projects(copy.old, env, progress, memo))
    after = _Loaded(*load_projects(copy.new, env, progress, memo))
    before, after = _with_moved_and_deleted(before, after, copy, env, progress)
    if not before.paths and not after.paths:
        raise ReviewError("cannot-read", [*copy.new_folders, *copy.others][0], NO_PROJECT)
    sides = _resolved(before, after, copy.others, True, env, progress)
    failures = [e._replace(path=copy.as_in_working_tree(e.path)) for e in sides.old.failures]
    old = _with_paths(sides.old, copy.as_in_working_tree)._replace(
        failures=failures, folders=[*copy.old_folders, *before.paths], top=str(copy.base.root)
    )
    new = sides.new._replace(folders=[*copy.new_folders, *after.paths], top=str(copy.base.top))
    not_given = set(copy.not_given).difference(after.paths)
    return sides._replace(old=old, new=new, not_given=sorted([*not_given, *copy.lost_submodules]))


def _with_moved_and_deleted(
    before: _Loaded, after: _Loaded, copy: "BaseCopy", env: str | None, progress: Progress
) -> tuple[_Loaded, _Loaded]:
    """Follow projects into and out of the given folders, by their IDs.

    A deleted project is in no folder that `*/` could name. So it is compared if it lay beside a
    given folder, or shares a topic with a given project.
    """
    from streamt_datahub.workspace.base_copy import provide_projects

    had, has = ({each.id for each in side.projects} for side in (before, after))
    if not copy.departed and had <= has:
        return before, after
    arrived, _ = load_projects(copy.arrived, env, progress, compared={})
    elsewhere = {each.id for each in arrived}
    parents = set(map(os.path.dirname, copy.old_folders))
    topics = {dataset.physical_name for each in after.projects for dataset in each.catalog.datasets}
    provide_projects(copy.base, copy.departed)
    departed, failures = load_projects(copy.departed, env, progress, compared={})

    def is_compared(project: "Project") -> bool:
        if project.id in has or project.id in elsewhere:
            return project.id in has
        shares_topic = any(each.physical_name in topics for each in project.catalog.datasets)
        return shares_topic or os.path.dirname(project.path) in parents

    return (
        _Loaded(
            before.projects + list(filter(is_compared, departed)),
            before.failures + [each for each in failures if os.path.dirname(each.path) in parents],
        ),
        after._replace(projects=after.projects + [e for e in arrived if e.id in had - has]),
    )


def _resolved(
    old: _Loaded,
    new: _Loaded,
    others: Sequence[str],
    has_folder: bool,
    env: str | None,
    progress: Progress,
) -> Sides:
    own_ids = {each.id for each in old.projects + new.projects}
    own_ids |= {each.id for each in old.of_file + new.of_file}
    if new.file and not new.of_file:  # A file with OLD's flow is then the project by another name.
        own_ids = set()

    folders = list(filter(os.path.isdir, others))
    given = {real_path(path, "project_dir") for path in old.paths + new.paths}
    paths = [each for each in projects_in(folders) if real_path(each, "project_dir") not in given]
    projects, failures = load_projects(paths, env, progress)
    refused = [each.path for each in projects if each.id in own_ids]
    projects = [each for each in projects if each.id not in own_ids]
    own_files, files = [side.file for side in (old, new) if side.file], []
    for path in others:
        if path in folders:
            continue
        file = load_any(path, has_folder)
        if file.pipeline.id not in own_ids:
            files.append(file)
        elif all(file.proposals != each.proposals for each in own_files):
            refused.append(path)
    neighbours = distinct_pipelines(files)

    # The sides share most of their statements, and most of what those read.
    memo: Memo = {}

    def side(own: _Loaded) -> Side:
        resolved = resolve_projects(
            own.projects + projects, own.of_file + neighbours, progress, memo
        )
        count = len(own.projects)
        return Side(resolved[:count] + own.of_file, resolved[count:] + neighbours, own.failures)

    after = side(new._replace(failures=new.failures + failures))
    refuse_shared_ids(after.pipelines + after.neighbours)
    aspects = sorted({name for each in own_files for name in each.other_aspects})
    warnings = [Diagnostic(as_typed(path), "shared-catalog-id", _NO_NEIGHBOUR) for path in refused]
    return Sides(side(_one_for_each_id(old)), after, aspects, warnings)


def _one_for_each_id(old: _Loaded) -> _Loaded:
    """Count the second of two old projects with one ID as failed, so that a change can fix it."""
    firsts: dict[ProjectId, Project] = {}
    error = ExportError("project", "another project has the same catalog ID and fabric")
    seconds = [each for each in old.projects if firsts.setdefault(each.id, each) is not each]
    failures = old.failures + [Failure(each.path, error) for each in seconds]
    return old._replace(projects=list(firsts.values()), failures=failures)


def _with_paths(old: Side, in_new: Callable[[str], str]) -> Side:
    """Give each old project the path that it would have in NEW, by which the two can be paired."""
    return old._replace(pipelines=[each._replace(path=in_new(each.path)) for each in old.pipelines])

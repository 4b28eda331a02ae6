"""Loads what a review command is given: folders of projects and metadata files, mixed."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError, Place
from streamt_datahub.base.system import ReviewError, as_typed, real_path
from streamt_datahub.base.text import escape
from streamt_datahub.datahub.jsonfile import is_same_file
from streamt_datahub.datahub.read import MetadataFile, load, load_any
from streamt_datahub.model import Pipeline, ProjectId

if TYPE_CHECKING:
    from streamt_datahub.workspace.load import Project

# Is told of each step of long work.
Progress = Callable[[str], None]

_NO_PROJECT = "there is no stream_project.yml in or beneath this folder, hidden folders aside"
_NO_NEIGHBOUR = "is no neighbour, since it has the catalog ID and fabric of OLD or NEW"


class Failure(NamedTuple):
    """A project that does not build."""

    path: str
    error: ExportError


class Side(NamedTuple):
    """OLD or NEW of a comparison."""

    pipelines: list[Pipeline]
    neighbours: list[Pipeline]
    failures: list[Failure]


class Sides(NamedTuple):
    old: Side
    new: Side
    # The names of aspects in OLD or NEW that streamt does not write.
    other_aspects: list[str]
    warnings: list[Diagnostic]


def _silent(_: str) -> None:
    pass


def load_inputs(
    paths: Sequence[str], env: str | None, progress: Progress = _silent
) -> list[Pipeline]:
    """A Pipeline for each project and file. A project that does not build stops the command."""
    folders, file_paths = split_paths(paths)
    # Files of `retire` are passed over beside others, so that a glob works.
    files = [load_any(path, bool(folders)) for path in file_paths if len(paths) > 1]
    if not folders and not any(file.has_flow for file in files):
        files = [load(file_paths[0])]
    neighbours = distinct_pipelines(files)
    projects, failures = resolve_folders(folders, neighbours, env, progress)
    if failures:
        raise failure_error(failures[0])
    refuse_shared_ids(pipelines := projects + neighbours)
    return pipelines


def split_paths(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders and the files. No path stands for the current folder."""
    folders = [path for path in paths or [os.curdir] if os.path.isdir(path)]
    return folders, [path for path in paths if path not in folders]


def resolve_folders(
    folders: Sequence[str], files: Sequence[Pipeline], env: str | None, progress: Progress = _silent
) -> tuple[list[Pipeline], list[Failure]]:
    """Resolve the projects in these folders together, with the files as their neighbours."""
    projects, failures = _load_projects(_find_projects(folders), env, progress)
    return _resolve(projects, files, progress), failures


def load_sides(
    old: str,
    new: str,
    others: Sequence[str],
    env: str | None,
    progress: Progress = _silent,
    old_is_base: bool = False,
) -> Sides:
    """Load OLD and NEW, each a folder or a file, and resolve each beside the same neighbours.

    A base is a temporary copy of NEW's folder, and only one of the two need hold a project.
    """
    other_folders = [path for path in others if os.path.isdir(path)]
    has_folder = bool(other_folders) or os.path.isdir(old) or os.path.isdir(new)
    old_file, new_file = (
        None if os.path.isdir(path) else load(path, may_be_empty=True, beside_projects=has_folder)
        for path in (old, new)
    )
    old_paths = [] if old_file else _find_projects([old], may_be_empty=old_is_base)
    new_paths = (
        [] if new_file else _find_projects([new], may_be_empty=old_is_base and bool(old_paths))
    )
    old_projects, old_failures = _load_projects(old_paths, env, progress)
    new_projects, failures = _load_projects(new_paths, env, progress)
    old_own, new_own = (distinct_pipelines([each] if each else []) for each in (old_file, new_file))
    own_ids = {each.id for each in old_projects + new_projects}
    own_ids |= {each.id for each in old_own + new_own}
    if new_file and not new_own:  # A file with OLD's flow is then the project under another name.
        own_ids = set()

    given = {real_path(path, "project_dir") for path in old_paths + new_paths}
    paths = [p for p in _find_projects(other_folders) if real_path(p, "project_dir") not in given]
    projects, other_failures = _load_projects(paths, env, progress)
    refused = [each.path for each in projects if each.id in own_ids]
    projects = [each for each in projects if each.id not in own_ids]
    own_files, files = [each for each in (old_file, new_file) if each], []
    for path in others:
        if path in other_folders or is_same_file(path, old) or is_same_file(path, new):
            continue
        file = load_any(path, has_folder)
        if file.pipeline.id not in own_ids:
            files.append(file)
        elif all(file.proposals != each.proposals for each in own_files):
            refused.append(path)
    neighbours = distinct_pipelines(files)

    def side(own: "list[Project]", own_files: list[Pipeline], failed: list[Failure]) -> Side:
        resolved = _resolve(own + projects, own_files + neighbours, progress)
        return Side(resolved[: len(own)] + own_files, resolved[len(own) :] + neighbours, failed)

    after = side(new_projects, new_own, failures + other_failures)
    refuse_shared_ids(after.pipelines + after.neighbours)
    before = side(_one_for_each_id(old_projects, old_failures), old_own, old_failures)
    if not old_file and not new_file:
        before = _as_if_in(before, old, new, moves_failures=old_is_base)
    aspects = sorted({name for each in own_files for name in each.other_aspects})
    warnings = [Diagnostic(as_typed(path), "shared-catalog-id", _NO_NEIGHBOUR) for path in refused]
    return Sides(before, after, aspects, warnings)


def _one_for_each_id(projects: "list[Project]", failures: list[Failure]) -> "list[Project]":
    """Count the second of two old projects with one ID as failed, so that a change can fix it."""
    firsts: dict[ProjectId, Project] = {}
    for project in projects:
        if firsts.setdefault(project.id, project) is not project:
            error = ExportError("project", "another project has the same catalog ID and fabric")
            failures.append(Failure(project.path, error))
    return list(firsts.values())


def _as_if_in(side: Side, old: str, new: str, moves_failures: bool) -> Side:
    """Give each old project the path that it would have in NEW, by which the two can be paired."""

    def moved(path: str) -> str:
        return os.path.normpath(os.path.join(new, os.path.relpath(path, old)))

    return Side(
        [each._replace(path=moved(each.path)) for each in side.pipelines],
        side.neighbours,
        [e._replace(path=moved(e.path)) if moves_failures else e for e in side.failures],
    )


# A command on files alone needs neither YAML nor SQL, so these three import what they need.


def _find_projects(folders: Sequence[str], may_be_empty: bool = False) -> list[str]:
    if not folders:
        return []
    from streamt_datahub.workspace.load import find_projects

    for folder in () if may_be_empty else folders:
        if not find_projects([folder]):
            raise ReviewError("cannot-read", folder, _NO_PROJECT)
    return find_projects(folders)


def _load_projects(
    paths: Sequence[str], env: str | None, progress: Progress
) -> "tuple[list[Project], list[Failure]]":
    projects, failures = [], []
    for number, path in enumerate(paths, 1):
        from streamt_datahub.workspace.load import load_project

        progress(f"Reading project {number:,} of {len(paths):,}")
        try:
            projects.append(load_project(path, env))
        except ExportError as error:
            failures.append(Failure(path, error))
    return projects, failures


def _resolve(
    projects: "Sequence[Project]", files: Sequence[Pipeline], progress: Progress
) -> list[Pipeline]:
    if not projects:
        return []
    from streamt_datahub.workspace.resolve import resolve

    progress(f"Following the columns of {sum(len(each.job_ids) for each in projects):,} jobs")
    return resolve(projects, files, "project")


def distinct_pipelines(files: Sequence[MetadataFile]) -> list[Pipeline]:
    """A file that is given twice counts once, and one with no flow not at all."""
    firsts: dict[ProjectId, MetadataFile] = {}
    return [
        file.pipeline
        for file in files
        if file.has_flow
        and (
            (first := firsts.setdefault(file.pipeline.id, file)) is file
            or first.proposals != file.proposals
        )
    ]


def refuse_shared_ids(pipelines: Sequence[Pipeline]) -> None:
    """Refuse two Pipelines with one ID, since their jobs could not be told apart."""
    firsts: dict[ProjectId, Pipeline] = {}
    for pipeline in pipelines:
        if (first := firsts.setdefault(pipeline.id, pipeline)) is not pipeline:
            problem = f"{escape(as_typed(first.path))} has the same catalog ID and fabric"
            fix = "give only one of them"
            if first.origin == pipeline.origin == "project":
                fix = "give one of them another name, or a catalog_id of its own in datahub.yml"
            raise ReviewError("shared-catalog-id", pipeline.path, f"{problem}; {fix}")


def failure_error(failure: Failure) -> ExportError:
    """The error of a project that does not build, at its file and line."""
    path, error = failure
    where = path_and_line(path, error._places[0] if error._places else None)
    return ReviewError("invalid-project", where, f"{error.location}: {error.message}")


def path_and_line(folder: str, place: Place | None) -> str:
    """`folder/file:line`, which the user can open from the current folder."""
    line = f":{place.line}" if place and place.line else ""
    return file_of(folder, place) + line


def file_of(folder: str, place: Place | None) -> str:
    path = os.path.normpath(os.path.join(folder, place.file if place else ""))
    return as_typed(path).replace(os.sep, "/")

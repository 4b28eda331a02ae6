"""Loads what a review command is given: folders of projects and metadata files, mixed."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError, Place, TooLargeError
from streamt_datahub.base.memo import Memo
from streamt_datahub.base.system import ReviewError, as_typed
from streamt_datahub.base.text import escape
from streamt_datahub.datahub.read import MetadataFile, load, load_any
from streamt_datahub.model import Pipeline, ProjectId

if TYPE_CHECKING:
    from streamt_datahub.workspace.load import Project

# Is told of each step of long work.
Progress = Callable[[str], None]

NO_PROJECT = "there is no stream_project.yml in or beneath this folder, hidden folders aside"


class Failure(NamedTuple):
    """A project that does not build."""

    path: str
    error: ExportError


class Side(NamedTuple):
    """OLD or NEW of a comparison."""

    pipelines: list[Pipeline]
    neighbours: list[Pipeline]
    failures: list[Failure]
    # Where its files can be read: the given folders, and then each project's. In a base, a folder
    # that the change adds does not exist.
    folders: Sequence[str] = ()
    # With --base, the top of the repository or of its copy.
    top: str | None = None


class Sides(NamedTuple):
    old: Side
    new: Side
    # The names of aspects in OLD or NEW that streamt does not write.
    other_aspects: list[str]
    warnings: list[Diagnostic]
    # With --base, the folders of the repository's projects that are not compared.
    not_given: Sequence[str] = ()


def silent(_: str) -> None:
    pass


def load_inputs(
    paths: Sequence[str], env: str | None, progress: Progress = silent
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
    folders: Sequence[str], files: Sequence[Pipeline], env: str | None, progress: Progress = silent
) -> tuple[list[Pipeline], list[Failure]]:
    """Resolve the projects in these folders together, with the files as their neighbours."""
    projects, failures = load_projects(projects_in(folders), env, progress)
    return resolve_projects(projects, files, progress), failures


# A command on files alone needs neither YAML nor SQL, so these three import what they need.


def projects_in(folders: Sequence[str]) -> list[str]:
    """The projects in these folders, each of which must hold one."""
    if not folders:
        return []
    from streamt_datahub.workspace.load import find_projects

    for folder in folders:
        if not find_projects([folder]):
            raise ReviewError("cannot-read", folder, NO_PROJECT)
    return find_projects(folders)


def load_projects(
    paths: Sequence[str], env: str | None, progress: Progress, compared: Memo = None
) -> "tuple[list[Project], list[Failure]]":
    """With `compared`, which both sides of a `diff` share, they are loaded to be compared."""
    projects, failures = [], []
    for number, path in enumerate(paths, 1):
        from streamt_datahub.workspace.load import load_project
        from streamt_datahub.workspace.same_files import load_to_compare

        progress(f"Reading project {number:,} of {len(paths):,}")
        try:
            if compared is None:
                projects.append(load_project(path, env))
            else:
                projects.append(load_to_compare(path, env, compared))
        except ExportError as error:
            failures.append(Failure(path, error))
    return projects, failures


def resolve_projects(
    projects: "Sequence[Project]", files: Sequence[Pipeline], progress: Progress, memo: Memo = None
) -> list[Pipeline]:
    if not projects:
        return []
    from streamt_datahub.workspace.resolve import resolve

    progress(f"Following the columns of {sum(len(each.job_ids) for each in projects):,} jobs")
    try:
        pairs = zip(projects, resolve(projects, files, "project", memo), strict=True)
    except ExportError as error:
        if isinstance(error, TooLargeError):
            raise ReviewError("too-large", error.location, error.message) from None
        raise ReviewError("invalid-project", error.location, error.message) from None
    return [pipeline._replace(contents=project.contents) for project, pipeline in pairs]


def distinct_pipelines(files: Sequence[MetadataFile]) -> list[Pipeline]:
    """The files' Pipelines, without a repeated file and without any file that has no flow."""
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

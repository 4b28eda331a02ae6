"""Loads what a review command is given: folders of projects and metadata files, mixed."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from streamt_datahub.base.errors import Diagnostic, ExportError
from streamt_datahub.base.system import ReviewError, as_typed
from streamt_datahub.base.text import escape
from streamt_datahub.datahub.jsonfile import is_same_file
from streamt_datahub.datahub.read import MetadataFile, load, load_any
from streamt_datahub.model import Pipeline, ProjectId

if TYPE_CHECKING:
    from streamt_datahub.workspace.load import Failure

_NO_PROJECT = "there is no stream_project.yml in or beneath this folder, hidden folders aside"


class Inputs(NamedTuple):
    # Those of the projects, then those of the files.
    pipelines: list[Pipeline]
    # The projects that do not build, and so have no Pipeline.
    failures: "list[Failure]"


def load_inputs(paths: Sequence[str], env: str | None) -> list[Pipeline]:
    """A Pipeline for each project and file. A project that does not build stops the command."""
    folders, file_paths = split_paths(paths)
    # Files of `retire` are passed over beside others, so that a glob works.
    files = [load_any(path, bool(folders)) for path in file_paths if len(paths) > 1]
    if not folders and not any(file.has_flow for file in files):
        files = [load(file_paths[0])]
    pipelines, failures = resolve_inputs(folders, distinct_pipelines(files), env)
    if failures:
        raise failure_error(failures[0])
    refuse_shared_ids(pipelines)
    return pipelines


def load_versions(
    old_path: str, new_path: str, other_paths: Sequence[str]
) -> tuple[MetadataFile, MetadataFile, list[Pipeline], list[Diagnostic]]:
    """Two files of one project, and the new one's Pipeline with its neighbours."""
    old, new = load(old_path, may_be_empty=True), load(new_path, may_be_empty=True)
    files, warnings = [new], []
    # Once NEW is empty, a file with OLD's flow is the project under another file name.
    own = [each.pipeline.id for each in (old, new) if each.has_flow and new.has_flow]
    for path in other_paths:
        if is_same_file(path, old_path) or is_same_file(path, new_path):
            continue
        other = load_any(path)
        if other.pipeline.id not in own:
            files.append(other)
        elif other.proposals not in (old.proposals, new.proposals):
            message = "is no neighbour, since it has the catalog ID and fabric of OLD or NEW"
            warnings.append(Diagnostic(as_typed(path), "shared-catalog-id", message))
    refuse_shared_ids(pipelines := distinct_pipelines(files))
    return old, new, pipelines, warnings


def split_paths(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders and the files. No path stands for the current folder."""
    folders = [path for path in paths or [os.curdir] if os.path.isdir(path)]
    return folders, [path for path in paths if path not in folders]


def resolve_inputs(
    folders: Sequence[str], files: Sequence[Pipeline], env: str | None, may_be_empty: bool = False
) -> Inputs:
    """Resolve the projects in these folders together, with the files as their neighbours."""
    if not folders:
        return Inputs(list(files), [])
    # A command on files alone needs neither YAML nor SQL.
    from streamt_datahub.workspace.load import find_projects, load_folders
    from streamt_datahub.workspace.resolve import resolve

    for folder in () if may_be_empty else folders:
        if not find_projects([folder]):
            raise ReviewError("cannot-read", folder, _NO_PROJECT)
    projects, failures = load_folders(folders, env)
    return Inputs([*resolve(projects, files, "project"), *files], failures)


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


def failure_error(failure: "Failure") -> ExportError:
    """The error of a project that does not build, at its file and line."""
    path, error = failure
    file, line, _ = error._places[0] if error._places else ("", 0, 0)
    where = os.path.normpath(os.path.join(path, file)) + (f":{line}" if line else "")
    return ReviewError("invalid-project", where, f"{error.location}: {error.message}")

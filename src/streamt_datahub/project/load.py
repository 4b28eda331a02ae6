"""Reads a project's files into one set of declarations."""

from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.errors import error_at
from streamt_datahub.documents.content import read_utf8
from streamt_datahub.documents.fields import Fields, root_fields
from streamt_datahub.documents.keys import Keys
from streamt_datahub.documents.limits import Budget
from streamt_datahub.documents.yaml_reader import read_yaml
from streamt_datahub.project import keys
from streamt_datahub.project.declarations import (
    Model,
    Source,
    read_exposure,
    read_model,
    read_source,
)
from streamt_datahub.project.environments import has_gateway, select_environment
from streamt_datahub.project.layout import SECTIONS, find_layout
from streamt_datahub.project.macros import MacroLibrary

_API_VERSION = "streamt.dev/v1alpha1"
_ENTRY = "name: NAME"


class Project(NamedTuple):
    name: str
    description: str | None
    has_gateway: bool
    sources: list[Source]
    models: list[Model]
    exposure_count: int
    ignored: list[Diagnostic]
    has_skipped_files: bool
    # Each file's top level, the project file's first. Kept only for a build, which reads more keys.
    files: list[Fields]


def load_project(folder: Path, env: str | None, for_build: bool = False) -> Project:
    layout = find_layout(folder)
    environment_file = select_environment(layout.environment_files, env)
    budget = Budget()
    macros = MacroLibrary(folder, budget)
    warnings = list(layout.skipped)
    sources: list[Source] = []
    models: list[Model] = []
    exposures: list[str] = []
    files: list[Fields] = []

    def read(file: str, location: str) -> Fields:
        content = read_utf8(folder / file, file, location, budget)
        root = read_yaml(content, file, location, budget, keys.EVERY_KEY)
        return root_fields(root, file, location, warnings)

    def collect(top: Fields) -> None:
        sources.extend(map(read_source, top.entries("sources", _ENTRY)))
        models.extend(
            read_model(entry, macros.render, for_build) for entry in top.entries("models", _ENTRY)
        )
        exposures.extend(map(read_exposure, top.entries("exposures", _ENTRY)))
        if for_build:
            files.append(top)

    top = _checked_top(read(layout.project_file, "project"), keys.TOP)
    project = top.mapping("project", keys.PROJECT, "a mapping such as {name: my-project}")
    if project is None:
        raise top.error("project", "a project block with a name is required")
    name, description = project.name("name"), project.description()
    gateway = has_gateway(read(environment_file, "env") if environment_file else top)

    collect(top)
    for section in SECTIONS:
        for file in layout.section_files[section]:
            collect(_section_file(read(file, section), section))
    return Project(
        name,
        description,
        gateway,
        sources,
        models,
        len(exposures),
        warnings,
        bool(layout.skipped),
        files,
    )


def _checked_top(top: Fields, known: Keys) -> Fields:
    extensions = {key for key in top.members if key.startswith("x-")}
    top.check_keys(Keys(known.read, known.known | extensions))
    if top.text("apiVersion") not in (None, _API_VERSION):
        raise top.error("apiVersion", f"apiVersion must be {_API_VERSION}, or left out")
    return top


def _section_file(top: Fields, section: str) -> Fields:
    for key, node in top.members.items():
        if key in keys.TOP.read and key not in (section, "apiVersion"):
            home = (
                f"the {key} folder or the project file" if key in SECTIONS else "the project file"
            )
            problem = f"a file in the {section} folder holds '{key}', which belongs in {home}"
            raise error_at(section, problem, node.place(top.file))
    if "name" in top.members and section not in top.members:
        problem = f"a file holds a bare declaration; put it in a list under '{section}:'"
        raise error_at(section, problem, top.place)
    return _checked_top(top, Keys(keys.TOP.read, frozenset({section, "apiVersion"})))

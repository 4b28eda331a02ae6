"""Reads a project's files into one set of declarations."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, error_at, general_warning
from streamt_datahub.documents.content import Budget, check_total_size, read_utf8
from streamt_datahub.documents.fields import (
    Fields,
    Keys,
    Nested,
    errors_without_folded_names,
    find_nested,
    root_fields,
    value_at,
)
from streamt_datahub.documents.yaml_reader import read_yaml
from streamt_datahub.project import keys, lint
from streamt_datahub.project.declarations import (
    MacroRenderer,
    Model,
    Source,
    limit_dependencies,
    read_exposure,
    read_model,
    read_source,
)
from streamt_datahub.project.folder import find_layout, select_environment
from streamt_datahub.project.keys import SECTIONS

_API_VERSION = "streamt.dev/v1alpha1"
_ENTRY = "name: NAME"
_NO_RUNTIME = (
    "the environment's file has no runtime at its top level, and so no Gateway, which turns "
    "virtual topics into Flink jobs; put the environment's settings under 'runtime:'"
)

_MISPLACED_GATEWAY = (
    "a Gateway seems to be declared outside runtime.conduktor.gateway, and is ignored, so virtual "
    "topics become Flink jobs; check the indentation and spelling of these three keys"
)
_PROJECT_FILE_BLOCKS = keys.TOP.known - {*keys.SECTIONS, "project", "environments"}
_JOINED = ("conduktor.gateway", "conduktor_gateway", "conduktor-gateway")
# A far misspelling of gateway, or one of its settings that stands beside it.
_GATEWAY_WORDS = r"(?i)^g|gateway|admin|proxy|virtual"


class ProjectFiles(NamedTuple):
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
    # The warning to give if the lack of a runtime turns out to matter.
    no_runtime: Diagnostic | None
    environment: Fields | None
    # The text of each macro's template, and of each file that one includes.
    templates: dict[str, str]
    # Each file's bytes, by its name. Kept only for a build.
    contents: dict[str, bytes]


def read_project(folder: Path, env: str | None, for_build: bool = False) -> ProjectFiles:
    warnings: list[Diagnostic] = []
    with errors_without_folded_names(warnings):
        return _load(folder, env, for_build, warnings)


def _load(
    folder: Path, env: str | None, for_build: bool, warnings: list[Diagnostic]
) -> ProjectFiles:
    layout = find_layout(folder)
    warnings += layout.skipped
    environment_file = select_environment(layout.environment_files, env)
    check_total_size(folder, {layout.project_file: "project"} | layout.sections_by_file)
    budget = Budget()
    sources: list[Source] = []
    models: list[Model] = []
    exposures: list[str] = []
    files: list[Fields] = []
    templates: dict[str, str] = {}
    contents: dict[str, bytes] = {}
    from_entries = 0

    def read(file: str, location: str) -> Fields:
        content = read_utf8(folder / file, file, location, budget)
        if for_build:
            contents[file] = content
        root = read_yaml(content, file, location, budget, keys.EVERY_KEY)
        return root_fields(root, file, location, warnings)

    @cache
    def macros() -> MacroRenderer:
        from streamt_datahub.project.macros import MacroLibrary  # Jinja is slow to import.

        return MacroLibrary(folder, budget, templates).render

    def collect(top: Fields) -> None:
        nonlocal from_entries
        lint.check_top(top)
        sources.extend(map(read_source, top.entries("sources", _ENTRY)))
        for entry in top.entries("models", _ENTRY):
            model = read_model(entry, lambda model: macros()(model), connections, for_build)
            models.append(model)
            from_entries += len(model.from_entries)
            limit_dependencies(from_entries, model)
        exposures.extend(map(read_exposure, top.entries("exposures", _ENTRY)))
        if for_build:
            files.append(top)

    top = _checked_top(read(layout.project_file, "project"), keys.TOP)
    project = top.mapping("project", keys.PROJECT, "a mapping such as {name: my-project}")
    if project is None:
        raise top.error("project", "a project block with a name is required")
    name, description = project.name("name"), project.description()
    if description:
        lint.check_text(project, "description", description, keys.PROJECT)
    environment = read(environment_file, "env") if environment_file else None
    gateway, no_runtime = _read_runtime(environment or top)

    connections = value_at(top.members, "connections")
    collect(top)
    for file, section in layout.sections_by_file.items():
        collect(_section_file(read(file, section), section))
    if not for_build:
        warnings += lint.cluster_warnings({s.cluster: s.header.place for s in sources if s.cluster})
    return ProjectFiles(
        name,
        description,
        gateway,
        sources,
        models,
        len(exposures),
        warnings,
        any(warning.location != "env" for warning in layout.skipped),
        files,
        no_runtime,
        environment,
        templates,
        contents,
    )


def _read_runtime(top: Fields) -> tuple[bool, Diagnostic | None]:
    """Whether there is a Gateway, and the warning for an environment that lacks a runtime."""
    if is_environment := top.declaration == "env":
        lint.check_environment(top)
    if _has_gateway(top):
        return True, None
    if _warn_of_misplaced_gateway(top, is_environment) or top.has("runtime") or not is_environment:
        return False, None
    return False, general_warning("env", _NO_RUNTIME, top.place, "no-runtime")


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


def _has_gateway(top: Fields) -> bool:
    """Say whether the runtime has a Gateway. Its addresses and secrets are never looked at."""
    runtime = _checked_for(top, "runtime").mapping("runtime", None)
    conduktor = runtime and _checked_for(runtime, "conduktor").mapping("conduktor", None)
    return conduktor is not None and _checked_for(conduktor, "gateway").has("gateway")


def _checked_for(fields: Fields, wanted: str) -> Fields:
    """Refuse a misspelling of the one key that is read here. The others concern no export."""
    if wanted not in fields.members:
        for key in fields.members:
            fields.refuse_misspelling(key, (wanted,))
    return fields


def _warn_of_misplaced_gateway(top: Fields, is_environment: bool) -> bool:
    """Warn of a Gateway outside runtime.conduktor.gateway, and say whether there was one."""
    wanted = {"conduktor", "gateway", *_JOINED}
    blocks = {key for key in top.members if not key.startswith("x-")}
    if is_environment:  # In the project file, unknown keys have their own warning.
        nested = [Nested(key, top.members[key], top.members, ()) for key in sorted(wanted & blocks)]
    else:
        nested, blocks = [], blocks & _PROJECT_FILE_BLOCKS
    misplaced = [
        each for each in nested + find_nested(top.members, blocks, wanted) if _is_misplaced(each)
    ]
    for each in misplaced:
        top.warn(_MISPLACED_GATEWAY, each.node, "misplaced-gateway")
    return bool(misplaced)


def _is_misplaced(found: Nested) -> bool:
    value, path = found.node.value, found.path
    if found.key != "conduktor":  # Flink has an SQL gateway, and a cluster may have any name.
        is_near = path[:1] in ((), ("runtime",)) and not {"flink", "clusters"} & {*path}
        return value is not None and is_near and (type(value) is dict or path == ("runtime",))
    if type(value) is not dict:  # Indented alone, its line leaves what it held beside it.
        return value is None and "gateway" in found.siblings
    if path == ("runtime",):
        return any(key != "gateway" and re.search(_GATEWAY_WORDS, key) for key in value)
    return "gateway" in value

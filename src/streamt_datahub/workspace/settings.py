"""Finds and reads datahub.yml, and applies the selected environment."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from streamt_datahub.base.errors import (
    ExportError,
    error_at,
    general_warning,
    merge_repeats,
)
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import quote, some_names
from streamt_datahub.datahub import urns
from streamt_datahub.datahub.build import Choices, Coverage
from streamt_datahub.datahub.identities import OptionName, OptionNames, check_options, reported_at
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.documents.fields import Fields, root_fields, shape_problem
from streamt_datahub.documents.yaml_reader import Node, read_yaml
from streamt_datahub.workspace.problems import Problems
from streamt_datahub.workspace.settings_keys import (
    READERS,
    LabelRules,
    Settings,
    block,
    refuse_unknown_keys,
)

FILE_NAMES = ("datahub.yml", "datahub.yaml")
# Where virtual topics are, if no setting says and no DataHub file is written.
DEFAULT_GATEWAY = urns.namespace("gateway", None)

_DEFAULT_COVERAGES: dict[str, Coverage] = {"descriptions": "models", "schemas": "none"}
_DEFAULT_FABRIC = "PROD"
# Stands for a missing catalog ID until the project's name is known.
_UNNAMED = "unnamed"
_VARIABLE = (
    "a value in datahub.yml holds ${...}, which is never expanded and becomes part of a URN; "
    "write the value itself, under environments if it varies"
)
_LABELS = OptionNames(
    OptionName("config/catalog_id", "catalog_id"),
    OptionName("config/fabric", "fabric"),
    OptionName("config/kafka/instance", "kafka.instance"),
    OptionName("config/gateway/platform", "gateway.platform"),
    OptionName("config/gateway/platform", "gateway.instance in datahub.yml"),
    "give each cluster its own instance in kafka.clusters of datahub.yml",
)


def has_settings(folder: Path) -> bool:
    return not set(FILE_NAMES).isdisjoint(os.listdir(folder))


def with_default_id(settings: Settings, project_name: str) -> Settings:
    """Give settings that have no catalog ID the project's name for one."""
    if settings.catalog_id:
        return settings
    with reported_at(OptionName("project/name", "the project's name")):
        flow_urn = urns.flow_urn(project_name, settings.options.fabric)
    options = settings.options._replace(flow_urn=flow_urn)
    return settings._replace(catalog_id=project_name, options=options)


def default_settings() -> Settings:
    """What a review assumes of a project that has no datahub.yml."""
    return Settings(
        catalog_id="",
        options=check_options(_UNNAMED, _DEFAULT_FABRIC, None, None, None, _LABELS),
        clusters=None,
        gateway_sources={},
        owners=LabelRules(None, {}),
        tags=LabelRules("tag", {}),
        platforms={},
        sinks=[],
        all_sinks=[],
        choices=Choices("all", "all", True),
    )


def _find_config(folder: Path) -> Path:
    names = os.listdir(folder)  # So that a file system that ignores case gives the same answer.
    found = [name for name in FILE_NAMES if name in names]
    if not found:
        problem = "the project has no datahub.yml; `streamt-datahub init` writes one"
        raise ExportError("config", problem)
    if len(found) > 1:
        raise ExportError("config", "both datahub.yml and datahub.yaml exist; keep one")
    return folder / found[0]


def read_settings(
    folder: Path,
    config: str | os.PathLike[str] | None,
    env: str | None,
    project_has_environments: bool,
    among_others: bool,
    problems: Problems,
) -> tuple[Settings, str | None]:
    """The settings, and the environment that the project is read in."""
    path = _find_config(folder) if config is None else Path(config)
    top = _read_top(path, config is None)
    values = {key: read(top, key) for key, read in READERS.items()}
    environments = _read_environments(top)
    all_sinks = [
        entry for each in (values, *environments.values()) for entry in each.get("sinks", ())
    ]
    if among_others and not environments and not project_has_environments:
        env = None
    try:
        env = selected = _select(sorted(environments), env, project_has_environments)
    except ExportError as error:
        problems.stop_build(error)
        selected = None  # A review goes on with the top-level keys.
    if selected is not None:
        values |= environments[selected]
    fabric, kafka, gateway, avro_dir = map(values.pop, ("fabric", "kafka", "gateway", "avro_dir"))
    catalog_id = values.pop("catalog_id")
    gateway_ids = gateway.platform, gateway.instance
    try:
        options = check_options(catalog_id, fabric, kafka.instance, *gateway_ids, _LABELS)
    except ExportError as error:
        problems.stop_build(error)
        identity = catalog_id or _UNNAMED, fabric or _DEFAULT_FABRIC
        options = check_options(*identity, kafka.instance, *gateway_ids, _LABELS)
    _check_format(top)
    coverages = {key: value for key in _DEFAULT_COVERAGES if (value := values.pop(key))}
    settings = Settings(
        catalog_id=catalog_id or "",
        options=options,
        clusters=kafka.clusters,
        gateway_sources=gateway.sources,
        all_sinks=all_sinks,
        choices=Choices(
            **_DEFAULT_COVERAGES | coverages, column_lineage=values.pop("column_lineage")
        ),
        set_choices=frozenset(coverages),
        environment=selected,
        avro_dir=avro_dir and path.parent / avro_dir,
        **values,
    )
    if settings.avro_dir and not os.path.isdir(settings.avro_dir):
        problem = "avro_dir names no folder; its path starts at the folder of datahub.yml"
        raise top.error("avro_dir", problem)
    variables = _variables(top.members.values())
    problems.warnings += merge_repeats(
        general_warning("config", _VARIABLE, node.place(top.file), "unexpanded-variable")
        for node in variables
    )
    return settings, env


def _check_format(top: Fields) -> None:
    """Accept `format: 1` and `format: 2`, which stored settings hold and which change nothing."""
    if top.get("format", str, "1 or 2") not in (None, "1", "2"):
        problem = "format must be 1 or 2; a later one needs a newer streamt-datahub"
        raise top.error("format", problem)


def _variables(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        if type(node.value) is dict:
            yield from _variables(node.value.values())
        elif type(node.value) is list:
            yield from _variables(node.value)
        elif type(node.value) is str and "${" in node.value:
            yield node


def _read_top(path: Path, is_default: bool) -> Fields:
    budget, file = Budget(), path.name
    content = read_utf8(
        path, file, "config", budget, "datahub.yml" if is_default else "the file of --config"
    )
    root = read_yaml(content, file, "config", budget, READERS)
    if root.value is not None and type(root.value) is not dict:
        problem = shape_problem("datahub.yml", root, "a mapping with catalog_id and fabric")
        raise error_at("config", problem, root.place(file))
    top = root_fields(root, file, "config", [])
    # As in a project, a key that starts with x- may hold anchors.
    members = {key: node for key, node in top.members.items() if not key.startswith("x-")}
    top = replace(top, members=members, location="config")
    refuse_unknown_keys(top, (*READERS, "environments", "format"))
    return top


def _read_environments(top: Fields) -> dict[str, dict[str, Any]]:
    """Read the keys that each environment replaces.

    All are checked, so that a mistake shows before that environment is built.
    """
    listed = top.mapping("environments", None, "a mapping such as {prod: {}}")
    if listed is None:
        return {}
    blocks = {name: block(listed, name, tuple(READERS)) for name in listed.members}
    return {
        name: {key: READERS[key](fields, key) for key in fields.members if fields.has(key)}
        for name, fields in blocks.items()
    }


def _select(listed: list[str], env: str | None, project_has_environments: bool) -> str | None:
    if not listed and not project_has_environments:
        if env is not None:
            problem = "--env is given, but neither the project nor datahub.yml has environments"
            raise ExportError("env", problem)
        return None
    selected = as_typed(os.environ.get("STREAMT_ENV", "")) if env is None else env
    if selected in listed:
        return selected
    if not listed:
        problem = "the project has environments, so datahub.yml must list those that you publish"
        raise ExportError("env", f"{problem}, as in 'environments: {{prod: {{}}}}'")
    if env is not None:
        problem = f"environments in datahub.yml does not list {quote(env)}; add it, or give"
    elif selected:  # A variable's value is never echoed.
        problem = "environments in datahub.yml does not list STREAMT_ENV's value; give"
    else:
        problem = "no environment of datahub.yml is selected; give"
    raise ExportError("env", f"{problem} --env one of: {some_names(listed)}")

"""Joins the reader to the renderer."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.errors import ExportError, internal_error
from streamt_datahub.mcp.canonical import canonical_bytes
from streamt_datahub.mcp.options import Label, Labels, Options, check_options
from streamt_datahub.mcp.render import omissions, render
from streamt_datahub.mcp.validate import validate

FLAGS = Labels(
    Label("catalog_id", "--catalog-id"),
    Label("fabric", "--fabric"),
    Label("kafka_platform_instance", "--kafka-platform-instance"),
    Label("gateway_platform", "--gateway-platform-id"),
    Label("gateway_platform", "--gateway-platform-instance"),
)


@dataclass(frozen=True)
class Export:
    """`content` is the metadata file, and `proposals` is the same array as plain JSON values."""

    proposals: list[dict[str, Any]]
    warnings: list[Diagnostic]
    content: bytes


def export(
    project_dir: str | os.PathLike[str],
    *,
    catalog_id: str,
    fabric: str,
    kafka_platform_instance: str | None = None,
    gateway_platform_id: str | None = None,
    gateway_platform_instance: str | None = None,
    env: str | None = None,
) -> Export:
    """Export the streamt project in `project_dir`, or raise ExportError. Writes nothing.

    The arguments are the options of `streamt docs datahub`. Without `env`, a project that has
    environments takes the one named by STREAMT_ENV.
    """
    options = check_options(
        catalog_id,
        fabric,
        kafka_platform_instance,
        gateway_platform_id,
        gateway_platform_instance,
        FLAGS,
    )
    try:
        return _export(Path(project_dir), options, env)
    except MemoryError:
        pass  # Leaving this block frees what was built, which makes room for the error.
    raise ExportError("project", "the project needs more memory than this process may use")


def _export(folder: Path, options: Options, env: str | None) -> Export:
    # Imported here, so that the review commands start without YAML.
    from streamt_datahub.project.compile import compile_project
    from streamt_datahub.project.load import load_project

    catalog, warnings = compile_project(load_project(folder, env))
    proposals = render(catalog, options)
    if validate(proposals):
        raise internal_error()
    return Export(proposals, sorted([*warnings, *omissions(catalog)]), canonical_bytes(proposals))

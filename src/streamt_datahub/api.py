"""export() and build(): each joins the reader to its renderer.

Both import what they need when they are called, so that no command pays for another's code.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from streamt_datahub.base.errors import Diagnostic, ExportError, internal_error
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.identities import Label, Labels, Options, check_options
from streamt_datahub.datahub.plain import omissions, render
from streamt_datahub.datahub.validate import validate

FLAGS = Labels(
    Label("catalog_id", "--catalog-id"),
    Label("fabric", "--fabric"),
    Label("kafka_platform_instance", "--kafka-platform-instance"),
    Label("gateway_platform", "--gateway-platform-id"),
    Label("gateway_platform", "--gateway-platform-instance"),
    "export them separately, since one export covers one instance",
)

_ORDER = attrgetter("location", "code", "message")  # As a Diagnostic sorts, but much faster.
_Rendering = tuple[list[dict[str, Any]], list[Diagnostic]]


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
    gateway = gateway_platform_id, gateway_platform_instance
    options = check_options(catalog_id, fabric, kafka_platform_instance, *gateway, FLAGS)
    return _checked_export(lambda: _render_plain(Path(project_dir), options, env), validate)


def build(
    project_dir: str | os.PathLike[str],
    *,
    env: str | None = None,
    config: str | os.PathLike[str] | None = None,
) -> Export:
    """Build the streamt project in `project_dir`, or raise ExportError. Writes nothing.

    The arguments are the options of `streamt datahub build`. `config` is the path of a file to read
    in place of the project's datahub.yml.
    """
    from streamt_datahub.datahub.validate.built import validate_build

    return _checked_export(lambda: _render_build(Path(project_dir), env, config), validate_build)


def _checked_export(
    make: Callable[[], _Rendering], find_faults: Callable[[object], list[Diagnostic]]
) -> Export:
    def run() -> Export:
        proposals, warnings = make()
        if findings := find_faults(proposals):
            raise internal_error(findings)
        return Export(proposals, sorted(warnings, key=_ORDER), canonical_bytes(proposals))

    try:
        return run()
    except MemoryError:
        pass  # Leaving this block frees what was built, which makes room for the error.
    raise ExportError("project", "the project needs more memory than this process may use")


def _render_plain(folder: Path, options: Options, env: str | None) -> _Rendering:
    from streamt_datahub.documents.fields import errors_without_folded_names
    from streamt_datahub.project.compile import compile_project
    from streamt_datahub.project.reader import load_project

    catalog, warnings = compile_project(load_project(folder, env))
    with errors_without_folded_names(warnings):
        return render(catalog, options), [*warnings, *omissions(catalog)]


def _render_build(
    folder: Path, env: str | None, config: str | os.PathLike[str] | None
) -> _Rendering:
    from streamt_datahub.datahub.build import build_proposals
    from streamt_datahub.documents.fields import errors_without_folded_names
    from streamt_datahub.workspace.load import load_for_build
    from streamt_datahub.workspace.resolve import resolve

    project = load_for_build(folder, env, config)
    with errors_without_folded_names(project.warnings):
        [pipeline] = resolve(
            [project], [], "format 1" if project.settings.format == 1 else "format 2"
        )
    proposals, warnings = build_proposals(pipeline, project.settings.choices)
    return proposals, [*pipeline.warnings, *warnings]

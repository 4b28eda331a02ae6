"""export() and build(): each joins the reader to its renderer.

Both import what they need when they are called, so that no command pays for another's code.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from streamt_datahub.base.errors import Diagnostic, ExportError, internal_error
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.identities import OptionName, OptionNames, Options, check_options
from streamt_datahub.datahub.plain import omissions, render
from streamt_datahub.datahub.validate import validate

FLAGS = OptionNames(
    OptionName("catalog_id", "--catalog-id"),
    OptionName("fabric", "--fabric"),
    OptionName("kafka_platform_instance", "--kafka-platform-instance"),
    OptionName("gateway_platform", "--gateway-platform-id"),
    OptionName("gateway_platform", "--gateway-platform-instance"),
    "export them separately, since one export covers one instance",
)

_ORDER = attrgetter("location", "code", "message")  # As a Diagnostic sorts, but much faster.
_Rendering = tuple[list[dict[str, Any]], list[Diagnostic]]


@dataclass(frozen=True)
class Export:
    """The result of an export or a build.

    `content` is the metadata file, and `proposals` is the same array as plain JSON values.
    """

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
    return _export(lambda: _render_plain(Path(project_dir), options, env))


def build(
    project_dir: str | os.PathLike[str],
    *,
    env: str | None = None,
    config: str | os.PathLike[str] | None = None,
    neighbours: Iterable[str | os.PathLike[str]] = (),
) -> Export:
    """Build the streamt project in `project_dir`, or raise ExportError. Writes nothing.

    The arguments are the options of `streamt-datahub build`. `config` is the path of a file to read
    in place of the project's datahub.yml. Each of `neighbours` is a folder of projects, or a build.
    """
    from streamt_datahub.workspace.builds import build_project

    if isinstance(neighbours, (str, os.PathLike)):
        raise TypeError("neighbours must be a list of paths, not one path")
    paths = [os.fspath(each) for each in neighbours]
    return _export(lambda: build_project(project_dir, env, config, paths)[1:3])


def _export(make: Callable[[], _Rendering]) -> Export:
    def run() -> Export:
        proposals, warnings = make()
        return Export(proposals, sorted(warnings, key=_ORDER), canonical_bytes(proposals))

    try:
        return run()
    except MemoryError:
        pass  # Leaving this block frees what was built, which makes room for the error.
    raise ExportError("project", "the project needs more memory than this process may use")


def _render_plain(folder: Path, options: Options, env: str | None) -> _Rendering:
    from streamt_datahub.documents.fields import errors_without_folded_names
    from streamt_datahub.project.compile import compile_project
    from streamt_datahub.project.reader import read_project

    catalog, warnings = compile_project(read_project(folder, env))
    with errors_without_folded_names(warnings):
        proposals = render(catalog, options)
    if findings := validate(proposals):
        raise internal_error(findings)
    return proposals, [*warnings, *omissions(catalog)]

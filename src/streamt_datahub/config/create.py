"""Writes a project's first datahub.yml."""

import os
from contextlib import suppress
from pathlib import Path

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed, os_cause
from streamt_datahub.base.text import FLAW_WORDING, name_flaw
from streamt_datahub.config.read import FILE_NAMES
from streamt_datahub.config.template import Identity, first_config
from streamt_datahub.project.details import environment_names, load_details


def create_config(project_dir: str, identity: Identity, env: str | None) -> tuple[str, str | None]:
    """Gives the new file's path, and the environment that it lists."""
    folder = Path(project_dir)
    environments = environment_names(folder)
    if any(os.path.lexists(folder / name) for name in FILE_NAMES):
        raise ExportError(
            "config", "the project already has a datahub.yml; edit it, or delete it first"
        )
    if env is not None and (flaw := name_flaw(env)):
        raise ExportError("env", f"--env {FLAW_WORDING[flaw]}")
    catalog, details, _ = load_details(folder, None if environments is None else env)
    if environments is not None and env is None:
        env = as_typed(os.environ["STREAMT_ENV"])  # The project has loaded, so this selected one.
    path = folder / FILE_NAMES[0]
    text = first_config(identity, catalog, details, env, environments or [])
    try:
        _create(path, text.encode())
    except OSError as error:
        raise ExportError("config", f"cannot write datahub.yml: {os_cause(error)}") from None
    return str(path), env


def _create(path: Path, content: bytes) -> None:
    stream = path.open("xb")
    try:
        with stream:
            stream.write(content)
    except BaseException:  # Half a file would block the next attempt.
        with suppress(OSError):
            path.unlink()
        raise

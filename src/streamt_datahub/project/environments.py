"""Selects the environment whose runtime applies."""

import os
from pathlib import PurePosixPath

from streamt_datahub.base.errors import ExportError, Place
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import quote, some_names
from streamt_datahub.documents.fields import Fields


def select_environment(files: list[str] | None, env: str | None) -> str | None:
    """The selected environment's file, or None for a project without environments."""
    if files is None:
        if env is not None:
            raise ExportError(
                "env", "--env needs an environments folder, and this project has none"
            )
        return None
    by_name: dict[str, str] = {}
    for file in files:
        name = as_typed(PurePosixPath(file).stem)
        if by_name.setdefault(name, file) != file:
            problem = f"the environment {quote(name)} has a .yml and a .yaml file; keep one"
            raise ExportError("env", problem, (Place(by_name[name]), Place(file)))
    if not by_name:
        raise ExportError("env", "the environments folder holds no .yml or .yaml file to select")

    selected = as_typed(os.environ.get("STREAMT_ENV", "")) if env is None else env
    if selected in by_name:
        return by_name[selected]
    if env is not None:
        problem = f"there is no environment named {quote(env)}"
    elif selected:
        problem = "STREAMT_ENV names no environment"  # A variable's value is never echoed.
    else:
        problem = "no environment is selected"
    raise ExportError("env", f"{problem}; give --env one of: {some_names(sorted(by_name))}")


def has_gateway(top: Fields) -> bool:
    """The only fact that a runtime gives. Its addresses and secrets are never looked at."""
    runtime = _checked_for(top, "runtime").mapping("runtime", None)
    conduktor = runtime and _checked_for(runtime, "conduktor").mapping("conduktor", None)
    return conduktor is not None and _checked_for(conduktor, "gateway").has("gateway")


def _checked_for(fields: Fields, wanted: str) -> Fields:
    """Refuse a misspelling of the one key that is read here. The others concern no export."""
    if wanted not in fields.members:
        for key in fields.members:
            fields.refuse_misspelling(key, (wanted,))
    return fields

"""How a command's result, warnings and failure reach the user."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from streamt_datahub.cli.settings import Settings
from streamt_datahub.cli.streams import write_stderr, write_stdout
from streamt_datahub.errors import ExportError, ExportWarning, Place
from streamt_datahub.system import as_typed
from streamt_datahub.text import escape

Json = dict[str, Any]


def envelope(command: str, data: Json, errors: list[Json], warnings: list[Json]) -> bytes:
    status = "error" if errors else "ok"
    body = {
        "status": status,
        "command": command,
        "data": data,
        "errors": errors,
        "warnings": warnings,
    }
    return (json.dumps(body, indent=2) + "\n").encode()


def as_json(problem: ExportError | ExportWarning) -> Json:
    return {"code": problem.code, "message": problem.message, "location": problem.location}


def report_warnings(warnings: Iterable[ExportWarning], settings: Settings) -> None:
    lines = [
        _line("WARNING", warning, [warning._place] if settings.verbose and warning._place else [])
        for warning in warnings
    ]
    write_stderr("".join(lines))


def report_error(command: str, error: ExportError, settings: Settings) -> None:
    write_stderr(_line("ERROR", error, list(error._places) if settings.verbose else []))
    if settings.as_json and not settings.quiet and error.location != "stdout":
        with suppress(ExportError):  # The first error is the one to tell.
            write_stdout(envelope(command, {}, [as_json(error)], []))


def _line(label: str, problem: ExportError | ExportWarning, places: list[Place]) -> str:
    line = f"{label}: {problem.code} {problem.location}: {problem.message}"
    if places:
        files = (f"{as_typed(file)}:{row}" if row else as_typed(file) for file, row, _ in places)
        line += f" [{', '.join(files)}]"
    return (line if line.isascii() and not places else escape(line)) + "\n"

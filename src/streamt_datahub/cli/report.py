"""How a command's result, warnings and failure reach the user."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from streamt_datahub.cli.settings import Settings
from streamt_datahub.cli.streams import write_stderr, write_stdout
from streamt_datahub.errors import ExportError, ExportWarning
from streamt_datahub.system import as_typed
from streamt_datahub.text import escape

Json = dict[str, Any]

_SHOWN_PLACES = 10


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
    write_stderr("".join([_line("WARNING", warning, settings) for warning in warnings]))


def report_error(command: str, error: ExportError, settings: Settings) -> None:
    write_stderr(_line("ERROR", error, settings))
    if settings.as_json and not settings.quiet and error.location != "stdout":
        with suppress(ExportError):  # The first error is the one to tell.
            write_stdout(envelope(command, {}, [as_json(error)], []))


def _line(label: str, problem: ExportError | ExportWarning, settings: Settings) -> str:
    line = f"{label}: {problem.code} {problem.location}: {problem.message}"
    if settings.verbose and problem._places:
        places = problem._places[:_SHOWN_PLACES]
        files = (f"{as_typed(file)}:{row}" if row else as_typed(file) for file, row, _ in places)
        more = ", ..." if len(problem._places) > _SHOWN_PLACES else ""
        line += f" [{', '.join(files)}{more}]"
    return escape(line) + "\n"
